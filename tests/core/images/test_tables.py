import shutil

import pytest

from handful.core.common.boxes import Box
from handful.core.common.layouts import AmbiguousLayout
from handful.core.errors import HandfulError
from handful.core.images.labelling import classes_in
from handful.core.jobs import UNWATCHED
from handful.core.outputs.tables import save_csv
from tests.support.trees import folder_or_zip, names, summary, tree, write

LABELS = {"café": ["1.jpg", "3.jpg"], "kiwi, gold": ["2.jpg"]}
CLEAN = 'path,label\n1.jpg,café\n2.jpg,"kiwi, gold"\n3.jpg,café\n'


@pytest.fixture
def root(tmp_path):
    return tree(tmp_path / "flat", "1.jpg", "2.jpg", "3.jpg")


def table(folder, text, name="labels.csv", encoding="utf-8"):
    write(folder / name, text.encode(encoding))
    return folder / name


def read(*items, name=None, **options):
    return classes_in(items, name, UNWATCHED, **options)


def labels(classes):
    """In lower case, since a disk that ignores case finds a file as the table spells it."""
    found = {one.name: names(s for s in one.train if not s.problem) for one in classes}
    return {name: [file.lower() for file in files] for name, files in found.items()}


def left_out(classes):
    return [source for one in classes for source in one.train if source.problem]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8-sig"),
        ("File Name;Class\r\n1.jpg;café\r\n2.jpg;kiwi, gold\r\n3.jpg;CAFÉ \r\n;\r\n", "utf-8"),
        ("label\tfilename\ncafé\t1.JPG\nkiwi, gold\t.\\2.jpg\ncafé\t3\n", "utf-16"),
        ("sep=,\nMy labels,,\n\n" + CLEAN.replace(",c", " , c") + "path,label\n", "utf-8"),
        (CLEAN.replace("path,label", "Photo,Product"), "utf-8"),
        (CLEAN.removeprefix("path,label\n").replace("\n", "\r"), "utf-8"),
        (CLEAN.replace("\n", "\nC:\\Users\\me\\flat\\", 3), "utf-8"),
    ],
)
def test_a_table_reads_alike_however_it_was_saved_and_given(root, text, encoding):
    file = table(root, text, encoding=encoding)
    for items in ([file], [root], sorted(root.iterdir()), [file, root]):
        assert labels(classes := read(*items)) == LABELS
        assert not left_out(classes)


def test_a_spreadsheets_text_file_is_a_table(root):
    text = "filename\tlabel\n1.jpg\tcafé\n2.jpg\tkiwi, gold\n3.jpg\tcafé\n"
    assert labels(read(table(root, text, "Sheet1.txt", "utf-16"))) == LABELS
    table(root, "0 café\n1 kiwi\n", "labels.txt")
    assert list(labels(read(root))) == ["flat"]
    table(root, text, "labels.txt")
    assert labels(read(root)) == LABELS


@pytest.mark.parametrize("title", ["RelativePath", "Folder"])
def test_a_column_of_folders_tells_namesakes_apart(tmp_path, title):
    tree(tmp_path, "gate/1.jpg", "pond/may/1.jpg", "1.jpg")
    text = f"File,{title},Species\n1.jpg,gate,fox\n1.jpg,pond\\may,elk\n1.jpg,,owl\n"
    homes = {one.name: one.train[0].path for one in read(table(tmp_path, text))}
    places = {"fox": "gate/1.jpg", "elk": "pond/may/1.jpg", "owl": "1.jpg"}
    assert homes == {name: str(tmp_path / place) for name, place in places.items()}


def test_among_ranks_the_species_is_the_label(root):
    text = "file,class,order,species\n1.jpg,Mammalia,Carnivora,fox\n2.jpg,Mammalia,Rodentia,rat\n"
    assert labels(read(table(root, text))) == {"fox": ["1.jpg"], "rat": ["2.jpg"]}


@pytest.mark.parametrize("cells", [("Art", "Fuchs", "Reh"), ("fox,elk", "1,0", "0,1")])
def test_labels_under_unknown_titles_are_not_passed_over(root, cells):
    rows = "".join(f"{n}.jpg,{cells[1 + n % 2]}\n" for n in range(4))
    table(root, f"Datei,{cells[0]}\n{rows}", "Sheet1.csv")
    with pytest.raises(HandfulError, match="'label' or 'class'"):
        read(root)
    table(root, "Datei,Gramm\n0.jpg,5\n1.jpg,5\n2.jpg,7\n3.jpg,7\n", "Sheet1.csv")
    assert list(labels(read(root))) == ["flat"]


@folder_or_zip
def test_bare_file_names_are_found_in_a_folder_below_the_table(tmp_path, packed):
    root = tree(tmp_path / "set", "images/1.jpg", "images/2.jpg", "images/3.jpg")
    assert labels(read(table(root, CLEAN))) == labels(read(packed(root))) == LABELS


def test_a_missing_file_is_named_and_never_replaced_by_its_namesake(tmp_path):
    tree(tmp_path, "a/1.jpg", "a/2.jpg")
    for start in ("", "/moved/"):
        classes = read(table(tmp_path, f"path,label\n{start}a/1.jpg,x\n{start}b/2.jpg,y\n"))
        assert labels(classes) == {"x": ["1.jpg"]}
        assert "Line 3" in left_out(classes)[0].problem


def test_a_picture_that_the_folders_table_lacks_is_reported(root):
    table(root, "path,label\n1.jpg,a\n2.jpg,b\n")
    assert names(left_out(read(root))) == ["3.jpg"]


def test_handfuls_own_export_teaches_its_labels(root, tmp_path):
    header = ("path", "label", "best", "confidence", "box", "copy")
    rows = [
        (str(root / "1.jpg"), "=sum", "a", 0.9, "[0, 0, 1, 1]", None),
        (str(root / "gone.jpg"), "b", "a", 0.9, None, str(root / "2.jpg")),
        (str(root / "3.jpg"), None, "a", 0.1, None, None),
    ]
    save_csv(tmp_path / "results.csv", header, rows)
    classes = read(tmp_path / "results.csv")
    assert labels(classes) == {"=sum": ["1.jpg"], "b": ["2.jpg"]}
    assert [source.on_purpose for source in left_out(classes)] == [True]
    assert not classes[0].boxes
    shutil.copy(tmp_path / "results.csv", root)
    for items in ([root], sorted(root.iterdir())):
        with pytest.raises(AmbiguousLayout, match="only answers"):
            read(*items)


def test_class_folders_yield_to_a_table_only_when_asked(tmp_path):
    root = tree(tmp_path / "set", "a/1.jpg", "a/2.jpg", "b/3.jpg")
    table(root, "path,label,xmin,ymin,xmax,ymax\na/1.jpg,0\na/2.jpg,0\nb/3.jpg,1,0,0,1,1\n")
    table(root, "day,rain\n1,2\n", "weather.csv")
    for items in ([root], sorted(root.iterdir())):
        assert [(one.name, len(one.boxes)) for one in read(*items)] == [("a", 0), ("b", 1)]
    table(root, "path,label\na/1.jpg,a\na/2.jpg,b\nb/3.jpg,b\n")
    with pytest.raises(AmbiguousLayout, match="different classes"):
        read(root)
    assert labels(read(root, layout="table")) == {"a": ["1.jpg"], "b": ["2.jpg", "3.jpg"]}


def test_tables_keep_their_test_half(root):
    file = table(root, "path,label,split\n1.jpg,a,train\n2.jpg,a,val\n3.jpg,a,\n")
    assert summary(read(file)) == [("a", 2, 1)]
    file.unlink()
    table(root, "path,label\n1.jpg,a\n", "train.csv")
    table(root, "path,label\n2.jpg,a\n3.jpg,a\n", "test.csv")
    assert summary(read(root)) == [("a", 1, 2)]


def test_one_picture_may_hold_marks_of_several_classes(root):
    text = "path;label;left;top;right;bottom\n1.jpg;a;0;0;0,5;50%\n1.jpg;b;.5;.5;1;1.001\n2.jpg;b"
    a, b = read(table(root, text))
    assert a.boxes == {str(root / "1.jpg"): (Box(0, 0, 0.5, 0.5),)}
    assert b.boxes == {str(root / "1.jpg"): (Box(0.5, 0.5, 1, 1),)}
    assert names(b.train) == ["1.jpg", "2.jpg"]


def test_a_table_of_marks_serves_folders_and_copies_of_them(tmp_path):
    root = tree(tmp_path / "set", "train/a/1.jpg", "train/b/1.jpg", "test/a/2.jpg")
    text = "path,left,top,right,bottom\ntrain/a/1.jpg,0,0,.5,.5\ntest/a/2.jpg,0,0,1,1\n"
    boxes = table(root, text, "boxes.csv")
    copy = shutil.copytree(root / "train", tmp_path / "shots")
    for folder in (root / "train", copy):
        a, b = read(folder, boxes=boxes)
        assert (a.boxes, b.boxes) == ({str(folder / "a/1.jpg"): (Box(0, 0, 0.5, 0.5),)}, {})
    with pytest.raises(HandfulError, match="no column 'label'"):
        read(boxes)
    (alone,) = read(boxes, layout="likeliest")
    assert (summary([alone]), len(alone.boxes)) == ([("a", 1, 1)], 2)
    assert read(boxes, name="x")[0].boxes == alone.boxes
    tree(root, "train/good/2.jpg")
    assert read(root / "train/good", name="good", boxes=boxes)[0].boxes == {}
    with pytest.raises(HandfulError, match="none of those pictures"):
        read(tree(tmp_path / "other", "9.jpg"), boxes=boxes)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Bild,Art\n1.jpg,a\n", "no header"),
        ("path,label\n1.jpg,café\n", "Line 2 .* not UTF-8"),
        ("path,label\n1.jpg,a\n1.jpg,b\n", "'a' on line 2 .* 'b' on line 3"),
        ("path,label\n1.jpg,kiwi, gold\n", "Line 2 .* more cells"),
        ('path,label\n1.jpg,"a\n2.jpg,b\n', "quotation mark"),
        ("path,label\n1.jpg,#N/A\n", "spreadsheet error"),
        ("path,label,left,top,right\n1.jpg,a,0,0,1\n", "no column 'bottom'"),
        ("path,label,left,top,right,bottom\n1.jpg,a,10,10,90,90\n", "Line 2 .* not pixels"),
        ("path,label,left,top,right,bottom\n1.jpg,a,.6,0,.2,1\n", "Line 2 .* empty mark"),
    ],
)
def test_a_table_that_cannot_be_trusted_names_the_cause(root, text, cause):
    for given in (table(root, text, encoding="cp1252"), root):
        with pytest.raises(HandfulError, match=cause):
            read(given)
