"""One small set of boxes, written as each labelling tool writes it."""

import json
from pathlib import Path

import pytest

from handful.core.common.boxes import NO_OBJECT
from handful.core.common.layouts import AmbiguousLayout
from handful.core.errors import HandfulError
from handful.core.images.labelling import classes_in
from handful.core.jobs import UNWATCHED
from tests.support.trees import folder_or_zip, summary, tree, write

WIDTH, HEIGHT = 200, 100
NAMES = ["no", "écrou"]
LEFT, RIGHT = (0, 0, 50, 50), (100, 25, 200, 75)
# The halves have namesakes. The third picture shows two classes, and the fourth none.
SET = {
    "train": {
        "1": [(0, LEFT), (0, RIGHT)],
        "2": [(1, RIGHT)],
        "3": [(0, LEFT), (1, RIGHT)],
        "4": [],
    },
    "val": {"1": [(1, LEFT)]},
}
LEFT_SHARES, RIGHT_SHARES = (0, 0, 0.25, 0.5), (0.5, 0.25, 1, 0.75)
EXPECTED = {
    ("no", False, "1"): [LEFT_SHARES, RIGHT_SHARES],
    ("écrou", False, "2"): [RIGHT_SHARES],
    ("écrou", True, "1"): [LEFT_SHARES],
}


def each():
    return [(half, stem, things) for half, some in SET.items() for stem, things in some.items()]


def save(path, content):
    write(path, (content if isinstance(content, str) else json.dumps(content)).encode())


def yolo_lines(things, outline=False):
    lines = []
    for number, (x0, y0, x1, y1) in things:
        box = ((x0 + x1) / 2, (y0 + y1) / 2, x1 - x0, y1 - y0)
        values = (x0, y0, x1, y0, x1, y1) if outline else box
        shares = [str(value / (HEIGHT if at % 2 else WIDTH)) for at, value in enumerate(values)]
        lines.append(f"{number} {' '.join(shares)}\r\n")
    return "".join(lines)


def ultralytics(root):
    save(root / "data.yaml", "train: images/train\nval: images/val\nnames:\n  0: no\n  1: écrou\n")
    for half, stem, things in each():
        tree(root, f"images/{half}/{stem}.jpg")
        if things:
            save(root / f"labels/{half}/{stem}.txt", yolo_lines(things))


def roboflow_yolo(root):
    save(root / "data.yaml", "nc: 2\nnames: ['no', 'écrou']\n")
    save(root / "README.roboflow.txt", "5 images")
    for half, stem, things in each():
        for copy in "ab" if half == "train" else "c":
            name = f"{stem}_{half}_jpg.rf.{copy * 32}"
            tree(root, f"{half}/images/{name}.jpg")
            save(root / f"{half}/labels/{name}.txt", yolo_lines(things, outline=True))


def darknet(root):
    save(root / "obj.names", "no\nécrou\n")
    save(root / "train.txt", "".join(f"data/obj/{stem}_train.jpg\n" for stem in SET["train"]))
    save(root / "valid.txt", "data/obj/1_val.jpg\n")
    for half, stem, things in each():
        tree(root, f"obj/{stem}_{half}.jpg")
        save(root / f"obj/{stem}_{half}.txt", yolo_lines(things))


def coco(root, pictures="{}2017", file="annotations/instances_{}2017.json"):
    for half, some in SET.items():
        tree(root / pictures.format(half), *(f"{stem}.jpg" for stem in some))
        size = {"width": WIDTH, "height": HEIGHT}
        export = {
            "images": [{"id": int(stem), "file_name": f"{stem}.jpg", **size} for stem in some],
            "annotations": [
                {"image_id": int(stem), "category_id": 7 + n, "bbox": [x0, y0, x1 - x0, y1 - y0]}
                for stem, things in some.items()
                for n, (x0, y0, x1, y1) in things
            ],
            "categories": [{"id": at, "name": name} for at, name in enumerate(["all", *NAMES], 6)],
        }
        save(root / file.format(half), export)


def roboflow_coco(root):
    coco(root, "{}", "{}/_annotations.coco.json")


def voc(root):
    for half, stem, things in each():
        tree(root, f"JPEGImages/{stem}_{half}.jpg", f"AnnotationsVisualization/{stem}_{half}.jpg")
        objects = "".join(
            f"<object><name>{NAMES[number]}</name><bndbox><xmin>{x0}</xmin><ymin>{y0}</ymin>"
            f"<xmax>{x1}</xmax><ymax>{y1}</ymax></bndbox></object>"
            for number, (x0, y0, x1, y1) in things
        )
        size = f"<size><width>{WIDTH}</width><height>{HEIGHT}</height></size>"
        text = f"<annotation><filename>old.jpg</filename>{size}{objects}</annotation>"
        save(root / f"Annotations/{stem}_{half}.xml", text)
    for half, some in SET.items():
        save(root / f"ImageSets/Main/{half}.txt", "".join(f"{stem}_{half}\n" for stem in some))


def labelme(root):
    for half, stem, things in each():
        tree(root, f"{half}/{stem}.jpg")
        shapes = [{"label": NAMES[n], "points": [box[2:], box[:2]]} for n, box in things]
        file = {"shapes": shapes, "imagePath": "x", "imageWidth": WIDTH, "imageHeight": HEIGHT}
        save(root / f"{half}/{stem}.json", file)


def label_studio(root):
    for half, some in SET.items():
        tree(root / half, *(f"{stem}.jpg" for stem in some))
        tasks = []
        for stem, things in some.items():
            values = [
                {"x": x0 / 2, "y": y0, "width": (x1 - x0) / 2, "height": y1 - y0}
                | {"rectanglelabels": [NAMES[number]]}
                for number, (x0, y0, x1, y1) in things
            ]
            result = [{"from_name": "label", "value": value} for value in values]
            data = {"image": f"/data/upload/1/0a1b2c3d-{stem}.jpg"}
            tasks.append({"data": data, "annotations": [{"result": result}]})
        save(root / half / "project-1.json", tasks)


def converted(root):
    labelme(root)
    roboflow_coco(root)


TOOLS = [ultralytics, roboflow_yolo, darknet, coco, roboflow_coco, voc, labelme, label_studio]


def read(*items, name=None, **options):
    return classes_in(items, name, UNWATCHED, **options)


def examples(classes):
    return {
        (one.name, source in one.test, Path(source.path).name[0]): [*one.boxes.get(source.path, ())]
        for one in classes
        for source in one.train + one.test
        if not source.problem
    }


@folder_or_zip
@pytest.mark.parametrize("tool", [*TOOLS, converted])
def test_an_export_gives_its_classes_boxes_and_split(tmp_path, packed, tool):
    tool(root := tmp_path / "export")
    classes = read(packed(root))
    assert examples(classes) == examples(read(*sorted(root.iterdir()))) == EXPECTED
    assert sum(not source.problem for one in classes for source in one.train + one.test) == 3
    left_out = [source for source in classes[0].train if source.problem]
    assert all(source.on_purpose for source in left_out)
    assert any("several classes" in source.problem for source in left_out)


@pytest.mark.parametrize("tool", TOOLS)
def test_where_every_object_counts_a_picture_may_show_several_classes(tmp_path, tool):
    tool(tmp_path)
    both = {("no", False, "3"): [LEFT_SHARES], ("écrou", False, "3"): [RIGHT_SHARES]}
    found = examples(read(tmp_path, every_object=True))
    # YOLO's empty file lists nothing. The others say that a picture shows no object.
    assert found.pop(("no", False, "4"), [NO_OBJECT]) == [NO_OBJECT]
    assert found == EXPECTED | both


def test_part_of_an_export_may_be_given(tmp_path):
    taught = {key: boxes for key, boxes in EXPECTED.items() if not key[1]}
    roboflow_yolo(tmp_path / "yolo")
    assert examples(read(tmp_path / "yolo/data.yaml")) == EXPECTED
    assert examples(read(tmp_path / "yolo/train")) == taught
    assert examples(read(tmp_path / "yolo/val", name="x")) == {("x", False, "1"): [LEFT_SHARES]}
    coco(tmp_path / "coco")
    assert examples(read(tmp_path / "coco/annotations/instances_train2017.json")) == taught


def test_boxes_in_class_folders_are_their_marks(tmp_path):
    tree(tmp_path, "good/1.jpg", "bad/1.jpg", "bad/2.jpg")
    save(tmp_path / "classes.txt", "dent\nchip\n")
    save(tmp_path / "bad/1.txt", yolo_lines([(0, LEFT)]))
    assert examples(read(tmp_path)) == {
        ("bad", False, "1"): [LEFT_SHARES],
        ("bad", False, "2"): [],
        ("good", False, "1"): [],
    }
    save(tmp_path / "bad/2.txt", yolo_lines([(1, LEFT)]))
    with pytest.raises(AmbiguousLayout, match="different classes"):
        read(tmp_path)


def test_pictures_that_all_show_several_classes_are_not_named_after_their_folder(tmp_path):
    tree(tmp_path, "north/1.jpg", "south/2.jpg")
    save(tmp_path / "configs/data.yaml", "names: [a, b]")
    for file in ("north/1.txt", "south/2.txt"):
        save(tmp_path / file, yolo_lines([(0, LEFT), (1, RIGHT)]))
    with pytest.raises(AmbiguousLayout, match="several classes"):
        read(tmp_path)
    save(tmp_path / "classes.txt", "a\nb")
    ((left_out,),) = [one.train for one in read(tmp_path / "north")]
    assert "several classes" in left_out.problem


def test_other_files_beside_pictures_are_no_export(tmp_path):
    root = tree(tmp_path / "mango", "1.jpg", "2.jpg")
    save(root / "1.jpg.json", {"title": "1.jpg", "images": 2})
    save(root / "1.txt", "2024 05 01 12 30, a ripe one")
    save(root / "2.xml", "<metadata/>")
    assert summary(read(root)) == summary(read(*sorted(root.iterdir()))) == [("mango", 2, 0)]


@pytest.mark.parametrize(
    ("tool", "file", "text", "cause"),
    [
        (ultralytics, "data.yaml", "nc: 2", "no data.yaml or classes.txt names"),
        (ultralytics, "data.yaml", "names: [a", "not well-formed YAML"),
        (ultralytics, "labels/val/1.txt", "2 .5 .5 .1 .1", "Line 1 .* class 2"),
        (ultralytics, "labels/val/1.txt", "0 0,5 0,5 0,1 0,1", r"1.txt .* '0,5'"),
        (ultralytics, "labels/val/1.txt", "0 .5 .5 .1 .1\n0 50 50 9 9", "Line 2 .* pixels"),
        (voc, "Annotations/1_val.xml", "<annotation><object>", r"1_val.xml .* VOC"),
        (labelme, "val/1.json", '{"shapes": [{"points": []}]}', r"1.json .* lacks 'label'"),
    ],
)
def test_a_damaged_export_stops_and_names_the_cause(tmp_path, tool, file, text, cause):
    tool(root := tmp_path / "export")
    save(root / file, text)
    with pytest.raises(HandfulError, match=cause):
        read(root)
    assert [one.name for one in read(root, layout="folders")] == ["export"]


def test_labels_whose_picture_is_gone_are_named_and_take_no_other(tmp_path):
    ultralytics(tmp_path)
    (tmp_path / "images/val/1.jpg").rename(tmp_path / "images/val/9.jpg")
    classes = read(tmp_path)
    assert examples(classes) == {key: boxes for key, boxes in EXPECTED.items() if not key[1]}
    (failed,) = [one for one in classes[0].train if one.problem and not one.on_purpose]
    assert failed.path == str(tmp_path / "labels/val/1.txt")
