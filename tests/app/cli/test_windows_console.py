"""Commands under a shell that expands nothing, with pipes that are not UTF-8."""

import os
import subprocess
import sys

from handful.core.common.child import Child
from tests.support.data import CHECKOUT
from tests.support.projects import picture

WESTERN = {"PYTHONIOENCODING": "cp1252", "PYTHONUTF8": "0"}


def start(*arguments):
    return subprocess.Popen(
        [sys.executable, "main.py", *map(str, arguments)],
        cwd=CHECKOUT,
        env=os.environ | WESTERN,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )


def test_a_pattern_finds_any_name_and_the_pipe_gets_utf8(two_colours, tmp_path):
    picture("red", 9).save(photo := tmp_path / "猫 🐈.png")
    output, messages = start("classify", two_colours, tmp_path / "*.png").communicate()
    assert (str(photo) in output.decode(), messages) == (True, b"")


def test_a_reader_that_has_left_is_no_error_to_report(two_colours):
    with start("info", two_colours) as command:
        command.stdout.close()
        assert command.stderr.read() == b""


def test_a_library_may_print_anything_in_a_child():
    child = Child(**WESTERN)
    try:
        assert child.call(print, "✅") is None
    finally:
        child.stop()
