import csv
import io
import json
import subprocess
import sys

import pytest

from handful.app.cli.main import main
from tests.support.data import CHECKOUT
from tests.support.projects import class_folders


@pytest.fixture
def handful(capsys):
    def run(*arguments, status=0):
        assert main([str(argument) for argument in arguments]) == status, capsys.readouterr().err
        return capsys.readouterr()

    return run


@pytest.fixture
def shop(handful, tmp_path, tiny_backbone):
    path = tmp_path / "shop.handful"
    handful("new", path, "--backbone", tiny_backbone)
    handful("teach", path, class_folders(tmp_path / "shots", ("red", "green"), 4))
    return path


@pytest.fixture
def unseen(tmp_path):
    return class_folders(tmp_path / "unseen", ("red", "green", "blue"), 2, first=50)


def info(handful, project):
    return json.loads(handful("info", project, "--format", "json").out)


def test_info_lists_classes_and_sessions(handful, shop, unseen):
    assert "New: sky" in handful("teach", shop, unseen / "blue", "--name", "sky").out
    record = info(handful, shop)
    assert [one["name"] for one in record["classes"]] == ["green", "red", "sky"]
    assert [one["classes"] for one in record["sessions"]] == [["green", "red"], ["sky"]]
    assert record["method"] == "default"
    assert "8 examples" in handful("info", shop).out


def test_classify_gives_a_row_for_every_image_and_fails_for_a_broken_one(handful, shop, unseen):
    (unseen / "broken.jpg").write_bytes(b"not a picture")
    result = handful("classify", shop, unseen, "--format", "jsonl", status=1)
    rows = {row["path"]: row for row in map(json.loads, result.out.splitlines())}
    red, blue, broken = (
        rows[str(unseen / name)] for name in ("red/50.png", "blue/50.png", "broken.jpg")
    )
    assert len(rows) == 7
    assert " ".join(red) == "path label best confidence error familiarity box code verdict objects"
    assert (red["familiarity"] > blue["familiarity"], red["box"]) == (True, None)
    assert (red["label"], red["error"], blue["label"], broken["best"]) == ("red", None, None, None)
    assert blue["best"] is not None
    assert broken["error"] in result.err


def test_names_stay_text_in_csv_and_on_a_terminal(handful, shop, unseen):
    handful("rename", shop, "red", "=1+1")
    handful("rename", shop, "green", "\x1b[2J緑")
    table = handful("classify", shop, unseen).out
    assert "\x1b" not in table
    assert "(unknown)" in table
    rows = csv.DictReader(
        io.StringIO(handful("classify", shop, unseen / "red", "--format=csv").out)
    )
    assert [row["label"] for row in rows] == ["'=1+1"] * 2


def test_evaluate_scores_known_classes_and_names_the_others(handful, shop, unseen):
    result = handful("evaluate", shop, unseen, "--format", "json")
    record = json.loads(result.out)
    assert (record["accuracy"], record["images"], record["foreign"]) == (1, 4, ["blue"])
    assert "100.0%" in handful("evaluate", shop, unseen).out


def test_edits_and_their_history(handful, shop):
    handful("delete", shop, "red")
    assert "Undone: Delete red" in handful("undo", shop).err
    handful("redo", shop)
    handful("set", shop, "--strictness", "0.7")
    handful("clear-history", shop)
    record = info(handful, shop)
    assert (len(record["classes"]), record["strictness"]) == (1, 0.7)
    assert "nothing to undo" in handful("undo", shop, status=1).err


def test_refit_does_what_a_large_project_put_off(handful, shop, large_above, monkeypatch):
    assert "already" in handful("refit", shop).err
    large_above(1)
    monkeypatch.setattr("handful.core.learning.updating.CHANGE_DUE", 1)
    for _ in range(2):
        handful("remove", shop, handful("examples", shop).out.splitlines()[1].split()[0])
    assert "Fitted in full" in handful("refit", shop).err
    assert "Undone: Refit" in handful("undo", shop).err


def test_a_project_exports_as_a_base_and_as_onnx(handful, shop, tmp_path):
    handful("export", shop, tmp_path / "base.handful")
    assert "agrees" in handful("export", shop, tmp_path / "shop.onnx").err
    handful("new", tmp_path / "next.handful", "--base", tmp_path / "base.handful")
    assert [one["session"] for one in info(handful, tmp_path / "next.handful")["classes"]] == [0, 0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["new", "shop.handful"], "exists already"),
        (["new", "other.handful", "--base", "nowhere"], "grocery"),
        (["new", "missing/other.handful"], "Could not write"),
        (["info", "missing.handful"], "no project at"),
        (["teach", "shop.handful", "missing", "--name", "x"], "not found"),
        (["teach", "shop.handful", "shots", "--name", " "], "needs a name"),
        (["classify", "shop.handful", "empty"], "No images"),
        (["delete", "shop.handful", "blue"], "no class called"),
        (["set", "shop.handful", "--strictness", "nan"], "from 0 to 1"),
    ],
)
def test_a_mistake_gets_a_sentence(handful, shop, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    result = handful(*arguments, status=1)
    assert message in result.err
    assert result.out == ""


WATCHED = """
import platform, runpy, sys
platform.uname()  # on Windows, Python's first answer takes a process
def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "subprocess.Popen"):
        raise SystemExit(f"{event} {arguments}")
    if event == "import" and arguments[0] in ("torch", "PySide6", "sklearn"):
        raise SystemExit(f"imported {arguments[0]}")
sys.addaudithook(watch)
sys.argv = sys.argv[1:]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.mark.usefixtures("default_backbone")
def test_daily_work_makes_no_connection_and_imports_neither_torch_nor_qt(
    tmp_path, unseen, monkeypatch
):
    monkeypatch.setenv("HANDFUL_DEVICE", "cpu")
    project = tmp_path / "p.handful"
    for arguments in (
        ["new", project, "--base", "grocery"],
        ["teach", project, unseen],
        ["classify", project, unseen],
        ["info", project],
    ):
        command = [sys.executable, "-c", WATCHED, CHECKOUT / "main.py", *arguments]
        result = subprocess.run(command, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
    assert "blue" in result.stdout


def test_the_python_example_in_the_manual_runs(tmp_path, tiny_backbone, monkeypatch, capsys):
    example = (CHECKOUT / "docs" / "commands.md").read_text("utf-8").split("```python")[1]
    example = example.split("```")[0].replace(
        '.handful")', f'.handful", backbone={tiny_backbone!r})'
    )
    monkeypatch.chdir(tmp_path)
    class_folders(tmp_path / "photos", ("red", "green"), 3)
    class_folders(tmp_path / "inbox", ["red"], 1, first=9)
    exec(example, {})
    assert "9.png red" in capsys.readouterr().out
