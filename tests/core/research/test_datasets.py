import pickle
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from handful.core.errors import HandfulError
from handful.core.jobs import UNWATCHED
from handful.core.research.data.datasets import read_dataset
from handful.core.research.data.inputs import read_pixels
from handful.core.research.data.protocol import Protocol, make_plan
from handful.core.research.data.session_lists import read_session_lists
from tests.support.datasets import write_dataset


def write_cifar(root, labels):
    root.mkdir()
    data = np.random.default_rng(0).integers(0, 256, (len(labels), 3072), np.uint8)
    half = {b"data": data, b"fine_labels": labels}
    names = {b"fine_label_names": [b"c%d" % index for index in range(max(labels) + 1)]}
    for name, content in (("train", half), ("test", half), ("meta", names)):
        (root / name).write_bytes(pickle.dumps(content, protocol=3))
    return data


def write_mini_imagenet(root, train, test):
    (root / "split").mkdir(parents=True)
    (root / "images").mkdir()
    for half, rows in (("train", train), ("test", test)):
        lines = ["filename,label", *(f"{name},{label}" for name, label in rows)]
        (root / "split" / f"{half}.csv").write_text("\n".join(lines))


def write_cub(root, images):
    """`images` are (class number, path, is for training)."""
    root.mkdir()
    for column, table in enumerate(("image_class_labels", "images", "train_test_split")):
        lines = [f"{number} {image[column]}\n" for number, image in enumerate(images, 1)]
        (root / f"{table}.txt").write_text("".join(lines))


def names(sources):
    return [Path(source.path).name for source in sources]


def test_cifars_archive_gives_its_pixels_under_their_row_numbers(tmp_path):
    data = write_cifar(tmp_path / "cifar-100-python", [1, 0, 3, 2, 1, 0, 3, 2])
    dataset = read_dataset(tmp_path)
    assert (dataset.name, dataset.side, dataset.base_classes) == ("CIFAR-100", 32, 2)
    assert names(dataset.classes[1].train) == ["0", "4"]
    pixels, _ = read_pixels(dataset.classes[1].train, 32, UNWATCHED)
    assert np.array_equal(pixels[1, :, :, 2].ravel(), data[4, 2048:])


def test_an_archive_that_holds_anything_but_data_is_refused(tmp_path):
    write_cifar(tmp_path / "cifar", [0, 1])
    (tmp_path / "cifar" / "train").write_bytes(pickle.dumps({b"data": Path("a")}))
    with pytest.raises(HandfulError, match="refers to pathlib"):
        read_dataset(tmp_path / "cifar")


def test_mini_imagenets_classes_arrive_in_the_order_of_its_table(tmp_path):
    root = tmp_path / "miniimagenet"
    write_mini_imagenet(root, [("b1.jpg", "n9"), ("a1.jpg", "n1")], [("a2.jpg", "n1")])
    Image.new("RGB", (100, 90), "red").save(root / "images" / "a2.jpg")
    dataset = read_dataset(tmp_path)
    assert [each.name for each in dataset.classes] == ["n9", "n1"]
    pixels, unreadable = read_pixels(dataset.classes[1].test, dataset.side, UNWATCHED)
    assert (pixels.shape, unreadable) == ((1, 84, 84, 3), {})


def test_a_table_may_be_typed_loosely(tmp_path):
    write_mini_imagenet(tmp_path, [], [])
    (tmp_path / "split" / "train.csv").write_text("Filename, Label\na.jpg, n1\n  \n,\nb.jpg,n2\n")
    assert [names(each.train) for each in read_dataset(tmp_path).classes] == [["a.jpg"], ["b.jpg"]]


def test_a_table_with_other_separators_names_the_line(tmp_path):
    write_mini_imagenet(tmp_path, [], [])
    (tmp_path / "split" / "train.csv").write_text("filename;label\na.jpg;n1\n")
    with pytest.raises(HandfulError, match=r"Line 2 .* commas"):
        read_dataset(tmp_path)


def test_cub_is_split_by_its_three_tables(tmp_path):
    images = [(10, "010.B/x.jpg", 1), (2, "002.A/y.jpg", 0), (2, "002.A/z.jpg", 1)]
    write_cub(tmp_path / "CUB_200_2011", images)
    dataset = read_dataset(tmp_path)
    first = dataset.classes[0]
    assert (first.name, names(first.train), names(first.test)) == ("002.A", ["z.jpg"], ["y.jpg"])
    assert (dataset.ways, dataset.side) == (10, 224)


@pytest.mark.parametrize(("ordered", "base"), [(True, 3), (False, 0)])
def test_folders_have_a_base_only_if_their_classes_have_an_order(tmp_path, ordered, base):
    assert read_dataset(write_dataset(tmp_path, 6, 1, 1, ordered=ordered)).base_classes == base


def test_a_folder_without_classes_is_refused(tmp_path):
    with pytest.raises(HandfulError, match="fewer than two classes"):
        read_dataset(tmp_path)


@pytest.fixture
def listed(tmp_path):
    dataset = read_dataset(write_dataset(tmp_path / "data", 4, 3, 1))

    def read(**lists):
        for name, text in lists.items():
            (tmp_path / f"{name}.txt").write_bytes(text.encode())
        sessions = read_session_lists(tmp_path, dataset, base_classes=2)
        return [{index: names(shots) for index, shots in each.items()} for each in sessions]

    return read


def test_lists_fix_the_order_of_classes_and_their_shots(listed):
    sessions = listed(
        session_2="\ufeffx\\class 3\\2.png\r\n\r\n class 3/0.png \r\n", session_3="class 2/1.png"
    )
    assert sessions == [{3: ["2.png", "0.png"]}, {2: ["1.png"]}]


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        ({}, "no session_2.txt"),
        ({"session_2": "class 2/0.png", "session_4": "class 3/0.png"}, "no session_3.txt"),
        ({"session_2": "class 2/0.png\n29774"}, "Line 2 .* no training image"),
        ({"session_2": "class 1/0.png"}, "earlier session"),
        ({"session_2": "class 2/0.png\nclass 2/0.png"}, "repeats an image"),
        ({"session_2": "\n"}, "is empty"),
    ],
)
def test_a_wrong_list_is_named(listed, lists, message):
    with pytest.raises(HandfulError, match=message):
        listed(**lists)


def test_the_standard_cub_lists_give_ten_sessions_of_ten_classes(tmp_path, real_data):
    lists = real_data("index_list") / "cub200"
    shots = [line.split("/", 2)[2] for it in lists.iterdir() for line in it.read_text().split()]
    folders = {path.split("/")[0] for path in shots} | {f"{n:03}.Base" for n in range(1, 101)}
    images = [(int(path[:3]), path, 1) for path in shots]
    images += [(int(name[:3]), f"{name}/{half}.jpg", half) for name in folders for half in (0, 1)]
    write_cub(tmp_path / "CUB_200_2011", images)
    plan = make_plan(read_dataset(tmp_path), Protocol(lists=lists))
    (sessions,) = plan.draws
    assert len(plan.base.names) == 100
    assert [(len(each.names), len(each.train.rows)) for each in sessions] == [(10, 50)] * 10
    assert sessions[0].names[0] == "101.White_Pelican"


def test_the_standard_mini_imagenet_lists_give_eight_sessions_of_five(tmp_path, real_data):
    lists = real_data("index_list") / "mini_imagenet"
    lines = [line for it in sorted(lists.iterdir()) for line in it.read_text().split()]
    train = [(f"{n}.jpg", f"base{n}") for n in range(60)]
    train += [(line.split("/")[-1], line.split("/")[-2]) for line in lines]
    write_mini_imagenet(tmp_path, train, [(f"test{name}", label) for name, label in train])
    (sessions,) = make_plan(read_dataset(tmp_path), Protocol(lists=lists)).draws
    assert [(len(each.names), len(each.train.rows)) for each in sessions] == [(5, 25)] * 8


def test_cifars_lists_are_rows_of_its_archive(tmp_path):
    write_cifar(tmp_path / "cifar-100-python", [1, 0, 3, 2, 1, 0, 3, 2])
    (tmp_path / "session_2.txt").write_text("6\n3\n2\n")
    plan = make_plan(read_dataset(tmp_path), Protocol(lists=tmp_path))
    ((session,),) = plan.draws
    assert names(plan.sources[row] for row in session.train.rows) == ["3", "6", "2"]
    assert session.train.labels.tolist() == [2, 3, 3]
