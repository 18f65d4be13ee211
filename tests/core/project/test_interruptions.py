import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from handful.core.project import Project
from tests.support.data import CHECKOUT
from tests.support.projects import answers, pictures

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs fork and resource limits")


def interrupted(scenario, project, path):
    lesson = project.prepare(pictures("yellow", 8), "yellow")
    result = subprocess.run(
        [sys.executable, "-m", "tests.core.project.interruptions", scenario, path],
        input=pickle.dumps(lesson),
        capture_output=True,
        cwd=CHECKOUT,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout.decode()


def test_killed_at_100_moments_the_project_is_as_before_or_after(taught_project):
    taught_project.teach(pictures("blue", 5), "blue")
    counts = interrupted("kill", taught_project, taught_project.store.path)
    before, after, mid_transaction = map(int, counts.split())
    assert before + after == 100
    assert mid_transaction > 0


def test_a_full_disk_is_named_and_loses_nothing(taught_project, tmp_path):
    before = taught_project.snapshot(), answers(taught_project)
    assert interrupted("full", taught_project, taught_project.store.path).count("disk is full") == 2
    assert (taught_project.snapshot(), answers(taught_project)) == before
    assert [path.name for path in tmp_path.iterdir()] == ["colours.handful"]


def test_a_read_only_folder_is_named_and_loses_nothing(taught_project):
    with tempfile.TemporaryDirectory() as folder:  # pytest's own is closed to other users
        path = shutil.copy(taught_project.store.path, folder)
        Path(folder).chmod(0o555)
        teaching, exporting = interrupted("read-only", taught_project, path).splitlines()
        assert "may not write" in teaching
        assert "Permission denied" in exporting
        with Project.open(path) as project:
            assert answers(project) == answers(taught_project)
        Path(folder).chmod(0o755)
