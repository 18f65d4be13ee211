import shutil

import pytest
from PIL import ExifTags, Image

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


@pytest.mark.parametrize("cells", [("Art", "Fuchs", "Reh"), ("fox,elk", "1,1", "0,1")])
def test_labels_under_unknown_titles_are_not_passed_over(root, cells):
    rows = "".join(f"{n}.jpg,{cells[1 + n % 2]}\n" for n in range(1, 5))
    table(root, f"Datei,{cells[0]}\n{rows}", "a.csv")
    with pytest.raises(AmbiguousLayout, match="'label' or 'class'"):
        read(root)
    table(root, "Datei,Gramm\n1.jpg,5\n2.jpg,7\n3.jpg,7\n", "a.csv")
    assert list(labels(read(root))) == ["flat"]
    assert labels(read(root, layout="table:gramm")) == {"5": ["1.jpg"], "7": ["2.jpg", "3.jpg"]}


@pytest.mark.parametrize("title", ["img_name", "Datei", ""])
@pytest.mark.parametrize("first", [0, 1])
def test_the_column_of_file_names_counts_whatever_its_title(root, title, first):
    rows = ["3.jpg,café", "1.jpg,café", '2.jpg,"kiwi, gold"']
    text = f"id,{title},label\n" + "".join(f"{n},{row}\n" for n, row in enumerate(rows, first))
    expected = {"café": ["3.jpg", "1.jpg"], "kiwi, gold": ["2.jpg"]}
    assert labels(read(table(root, text))) == labels(read(root)) == expected


@pytest.mark.parametrize("title", ["img_name", "name"])
def test_row_numbers_are_no_file_names_where_those_lack_extensions(root, title):
    table(root, f"id,{title},label\n1,3,a\n2,1,b\n3,2,c\n")
    assert labels(read(root)) == {"a": ["3.jpg"], "b": ["1.jpg"], "c": ["2.jpg"]}


@pytest.mark.parametrize(
    "written",
    ["/data/upload/7/9f8e7d6c-my_{}.jpg", "/data/local-files/?d=photos/my%20{}.jpg"],
)
def test_label_studios_table_finds_the_files_that_were_uploaded(tmp_path, written):
    root = tree(tmp_path / "photos", "my 1.jpg", "my 2.jpg", "my 3.jpg")
    choices = ["a", "b", '"{""choices"": [""a"", ""b""]}"']
    rows = (f"{n},1,{one},{4 - n},{written.format(n)}\n" for n, one in enumerate(choices, 1))
    file = table(root, "annotation_id,annotator,choice,id,image\n" + "".join(rows), "project.csv")
    for classes in (read(root), read(file)):
        assert labels(classes) == {"a": ["my 1.jpg"], "b": ["my 2.jpg"]}
        assert "several classes" in left_out(classes)[0].problem


def test_a_table_that_matches_no_file_is_never_dropped_in_silence(root, tmp_path):
    text = "path,label\n7.jpg,a\n8.jpg,b\n"
    for given in (table(root, text, "sheet.csv"), root):
        with pytest.raises(HandfulError, match=r"sheet.csv matches none .* '7.jpg'"):
            read(given)
    shop = tree(tmp_path / "shop", "a/1.jpg", "b/2.jpg")
    table(shop, "name,category,price\na,fruit,2\nb,fruit,3\n", "products.csv")
    assert list(labels(read(shop))) == list(labels(read(*sorted(shop.iterdir())))) == ["a", "b"]
    table(shop, text)
    with pytest.raises(AmbiguousLayout, match="matches none"):
        read(shop)


def test_a_halfs_table_means_that_halfs_namesakes(tmp_path):
    root = tree(tmp_path / "set", "train/1.jpg", "val/1.jpg")
    table(root, "path,label\n1.jpg,a\n", "train.csv")
    table(root, "path,label\n1.jpg,a\n", "val.csv")
    (one,) = read(root)
    assert [s.path for s in one.train + one.test] == [str(p) for p in sorted(root.glob("*/1.jpg"))]
    assert summary([one]) == [("a", 1, 1)]


@pytest.mark.parametrize("name", ["_classes.csv", "sheet.csv"])
def test_a_column_for_each_class(root, name):
    table(
        root,
        "filename, defect, good, Unlabeled\n1.jpg, 1, 0, 0\n2.jpg, 0, 1, 0\n3.jpg, 0, 0, 1",
        name,
    )
    assert labels(classes := read(root)) == {"defect": ["1.jpg"], "good": ["2.jpg"]}
    assert names(left_out(classes)) == ["3.jpg"]


@pytest.mark.parametrize(
    "text",
    [
        "filename,width,height,class,xmin,ymin,xmax,ymax\n1.jpg,200,100,a,50,0,100,50\n",
        "image,label,x1,y1,x2,y2\n1.jpg,a,50,0,1.0E+02,50\n1.jpg,a,NA,NA,NA,NA\n",
        "image_name,label_name,bbox_x,bbox_y,bbox_width,bbox_height\n1.jpg,a,50,0,50,50\n",
        "1.jpg,50,0,100,50,a\n",
        'image,label\n1.jpg,"[{""x"":25,""y"":0,""width"":25,""height"":50,'
        '""rectanglelabels"":[""a""]}]"',
    ],
)
@pytest.mark.parametrize("turned", [False, True])
def test_boxes_in_pixels_are_of_the_upright_picture(tmp_path, text, turned):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6 if turned else 1
    Image.new("RGB", (100, 200) if turned else (200, 100)).save(tmp_path / "1.jpg", exif=exif)
    (one,) = read(table(tmp_path, text))
    assert (one.name, *one.boxes.values()) == ("a", (Box(0.25, 0, 0.5, 0.5),))


def test_the_user_chooses_among_columns_that_could_hold_the_labels(root):
    text = "filename,category,Product name\n1.jpg,fruit,kiwi\n2.jpg,fruit,fig\n3.jpg,veg,leek\n"
    products = {"kiwi": ["1.jpg"], "fig": ["2.jpg"], "leek": ["3.jpg"]}
    for given in (table(root, text), root):
        for layout in (None, "table"):
            with pytest.raises(AmbiguousLayout, match='--layout "table:Product name"') as stop:
                read(given, layout=layout)
            assert stop.value.choices["table:category"] == ("fruit", "veg")
        assert labels(read(given, layout="table:Product name")) == products
        assert labels(read(given, known=["Kiwi"])) == products
        with pytest.raises(HandfulError, match="column 'price'"):
            read(given, layout="table:price")
    assert list(labels(read(table(root, text.replace("category", "label"))))) == ["fruit", "veg"]


@pytest.mark.parametrize("none", ["N/A", "n/a", "NA", "?", "NaN", "nan", "null", "-"])
def test_words_for_no_label_make_no_class(root, none):
    classes = read(table(root, f"path,label\n1.jpg,None\n2.jpg,{none}\n3.jpg,Na\n"))
    assert labels(classes) == {"None": ["1.jpg"], "Na": ["3.jpg"]}
    assert [source.on_purpose for source in left_out(classes)] == [True]


def test_minus_is_a_class_beside_plus(root):
    assert list(labels(read(table(root, "path,label\n1.jpg,+\n2.jpg,-\n")))) == ["+", "-"]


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
    with pytest.raises(HandfulError, match="none of the pictures"):
        read(tree(tmp_path / "other", "9.jpg"), boxes=boxes)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Bild,Art\n1.jpg,a\n", "no header"),
        ("path,label\n1.jpg,café\n", "Line 2 .* not UTF-8"),
        ("path,label\n1.jpg,a\n1.jpg,b\n", "'a' .Line 2 .* 'b' .Line 3"),
        ("path,label\n1.jpg,kiwi, gold\n", "Line 2 .* more cells"),
        ('path,label\n1.jpg,"a\n2.jpg,b\n', "quotation mark"),
        ("path,label\n1.jpg,#N/A\n", "spreadsheet error"),
        ("path,label,left,top,right\n1.jpg,a,0,0,1\n", "no column 'bottom'"),
        ("path,label,left,top,right,bottom\n1.jpg,a,10,10,90,90\n", "Line 2 .* outside"),
        ("path,label,left,top,right,bottom\n1.jpg,a,0,0,.5,1.5\n", "Line 2 .* per cent"),
        ("path,label,left,top,right,bottom\n1.jpg,a,.6,0,.2,1\n", "Line 2 .* empty mark"),
    ],
)
def test_a_table_that_cannot_be_trusted_names_the_cause(root, text, cause):
    for given in (table(root, text, encoding="cp1252"), root):
        with pytest.raises(HandfulError, match=cause):
            read(given)
