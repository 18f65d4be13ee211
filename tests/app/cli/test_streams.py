"""Commands whose standard streams are closed or full."""

import subprocess
import sys

import pytest

from tests.support.data import CHECKOUT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")


def shell(redirection, *arguments):
    command = ["sh", "-c", f'"$@" {redirection}', "sh", sys.executable, "main.py", *arguments]
    return subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("closed", [">&-", "<&- >&- 2>&-"])
def test_output_to_a_closed_stream_is_dropped(two_colours, closed):
    result = shell(closed, "info", two_colours)
    assert (result.returncode, result.stderr) == (0, "")


def test_output_that_does_not_fit_is_an_error(two_colours):
    result = shell(">/dev/full", "info", two_colours)
    assert result.returncode == 1
    assert result.stderr == "Could not read or write: No space left on device.\n"
    assert "Error" not in shell(">/dev/full", "--help").stderr


@pytest.mark.parametrize("broken", ["2>&-", "2>/dev/full"])
def test_messages_that_cannot_be_written_change_neither_output_nor_status(two_colours, broken):
    listed = shell(broken, "review", two_colours, "--format", "jsonl")  # says that it is empty
    assert (listed.returncode, listed.stdout) == (0, "")
    refused = shell(broken, "info", "nowhere.handful")
    assert (refused.returncode, refused.stdout) == (1, "")
