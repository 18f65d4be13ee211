import csv
import io
import json

import pytest

from handful.core.common.cells import guarded, unguarded
from handful.core.errors import HandfulError
from handful.core.outputs.tables import FORMATS, save_csv, write_csv

NAMES = ["=1+1", " @SUM(A1)", "-x", "+1", '猫, "a"\nb', "Ünï 🥭", "<b>"]


def test_a_saved_csv_is_marked_utf8_and_holds_no_formula(tmp_path):
    path = tmp_path / "out.csv"
    save_csv(path, ["=name", "cosine", "none"], ([name, -0.5, None] for name in NAMES))
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    with path.open(encoding="utf-8-sig", newline="") as stream:
        header, *rows = csv.reader(stream)
    assert header[0] == "'=name"
    assert [row[0] for row in rows] == [f"'{name}" for name in NAMES[:4]] + NAMES[4:]
    assert rows[0][1:] == ["-0.5", ""]


def test_a_stream_that_is_no_file_gets_no_mark():
    stream = io.StringIO()
    write_csv(stream, ["path"], [["a"]])
    assert stream.getvalue() == "path\na\n"


def test_json_lines_keep_names_exactly(tmp_path):
    FORMATS["jsonl"].save(tmp_path / "out.jsonl", ["label"], ([name] for name in [*NAMES, None]))
    lines = (tmp_path / "out.jsonl").read_text().splitlines()
    assert [json.loads(line)["label"] for line in lines] == [*NAMES, None]


def test_a_missing_folder_gets_a_plain_error(tmp_path):
    with pytest.raises(HandfulError, match="Could not write"):
        save_csv(tmp_path / "nowhere" / "out.csv", ["a"], [])


@pytest.mark.parametrize("name", [*NAMES, "'=1", "''-x", "'s-Hertogenbosch", "'"])
def test_a_guarded_cell_reads_back_as_it_was(name):
    assert unguarded(guarded(name)) == name


def test_a_box_is_one_cell_and_a_carriage_return_starts_no_row():
    stream = io.StringIO()
    write_csv(stream, ["path", "box"], [["a\r=1+1", [0.0, 0.25, 0.5, 1.0]]])
    _, row = csv.reader(io.StringIO(stream.getvalue(), newline=""))
    assert row == ["a\r=1+1", "[0.0, 0.25, 0.5, 1.0]"]
