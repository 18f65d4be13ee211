import io

import pytest

from handful.app.cli.main import main
from handful.core.project import Project
from tests.support.review import write_swatches


@pytest.fixture
def project(tmp_path, tiny_worded_backbone):
    with Project.create(tmp_path / "p.handful", backbone=tiny_worded_backbone) as project:
        yield project


@pytest.fixture
def teach(project, capsys):
    def run(*arguments, status=0):
        assert main(["teach", str(project.snapshot().path), *map(str, arguments)]) == status
        return capsys.readouterr()

    return run


def classes(project):
    return [(one.name, one.examples, one.description) for one in project.snapshot().classes]


def test_classes_from_names_and_their_first_examples(project, teach, tmp_path, monkeypatch):
    teach("--name", "Mango", "--describe", "a yellow fruit")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"Kiwi: furry\r\nFig\r\n")))
    assert "New: Kiwi, Fig" in teach("--names", "-").out
    teach("--name", "fig", "--describe", "purple", *write_swatches(tmp_path / "x", "red", 2, 1))
    assert classes(project) == [
        ("Mango", 0, "a yellow fruit"),
        ("Kiwi", 0, "furry"),
        ("Fig", 2, "purple"),
    ]
    assert "another name" in teach("--name", "unknown", status=1).err


@pytest.mark.parametrize(
    "arguments", ["", "x --describe y", "x --names y", "--name x --boxes y", "x --layout y"]
)
def test_a_mistyped_command_is_refused(teach, arguments):
    with pytest.raises(SystemExit) as stop:
        teach(*arguments.split())
    assert stop.value.code == 2


def test_an_ambiguous_folder_teaches_nothing_until_a_layout_is_chosen(project, teach, tmp_path):
    for seed, (folder, count) in enumerate({"shop": 3, "shop/a": 2, "shop/b": 2}.items()):
        write_swatches(tmp_path / folder, "red", count, seed)
    assert "--layout subfolders" in teach(tmp_path / "shop", status=1).err
    assert classes(project) == []
    said = teach(tmp_path / "shop", "--layout", "subfolders", status=1).err
    assert said.count("belongs to no class") == 3
    assert classes(project) == [("a", 2, ""), ("b", 2, "")]


def test_a_table_gives_labels_and_marks_and_its_blank_rows_are_no_failure(project, teach, tmp_path):
    first, second, *rest = write_swatches(tmp_path, "red", 9, 1)
    table = tmp_path / "labels.csv"
    blanks = "".join(f"{path.name};\n" for path in rest)
    table.write_text(f"filename;class\n{first.name};a\n{second.name};b\n{blanks}")
    boxes = tmp_path / "boxes.csv"
    boxes.write_text(f"path,left,top,right,bottom\n{first.name},0,0.25,0.5,1\n")
    assert "Skipped 7 files" in teach(table, "--boxes", boxes).err
    assert [project.examples(name)[0].boxes for name in "ab"] == [((0, 0.25, 0.5, 1),), ()]


@pytest.mark.parametrize("option", [(), ("--names",)])
@pytest.mark.parametrize("third", ["price", "category"])
def test_a_product_list_gives_names_and_codes(project, teach, tmp_path, option, third):
    file = tmp_path / "products.csv"
    file.write_text(f"name,code,{third}\nGranny Smith,0412,2\nKiwi,77,3\n", "utf-8-sig")
    teach(*option, file)
    write_swatches(tmp_path / "Granny-Smith", "green", 2, 1)
    assert "Added to: Granny Smith" in teach(tmp_path / "Granny-Smith").out
    found = [(one.name, one.code, one.examples) for one in project.snapshot().classes]
    assert found == [("Granny Smith", "0412", 2), ("Kiwi", "77", 0)]


def test_a_column_of_labels_is_chosen_as_a_layout(project, teach, tmp_path):
    first, second = write_swatches(tmp_path, "red", 2, 1)
    table = tmp_path / "shelf.csv"
    table.write_text(f"filename,category,product\n{first.name},fruit,fig\n{second.name},fruit,plum")
    assert "--layout table:product" in teach(table, status=1).err
    teach(table, "--layout", "table:product")
    assert classes(project) == [("fig", 1, ""), ("plum", 1, "")]
