import re
import zipfile

import pytest
from PIL import Image

from handful.core.common.layouts import AmbiguousLayout
from handful.core.common.names import clean_name
from handful.core.errors import HandfulError
from handful.core.images.finding import find_classes
from tests.support.trees import JPEG, folder_or_zip, tree, write


def expanded(pattern):
    """Braces as a shell reads them; `*3` stands for three pictures."""
    if found := re.search(r"\{([^{}]*)\}", pattern):
        before, after = pattern[: found.start()], pattern[found.end() :]
        return [path for part in found[1].split(",") for path in expanded(before + part + after)]
    folder, star, count = pattern.partition("*")
    return [f"{folder}{n}.jpg" for n in range(int(count))] if star else [pattern]


def shop(tmp_path, files):
    return tree(tmp_path / "shop", *(path for part in files.split() for path in expanded(part)))


def read(items, **options):
    """Such as "a:2+1 b:2 -1": pictures to learn from, those held out, and those left out."""
    classes = find_classes(items, **options)
    words = [
        f"{one.name}:{sum(not source.problem for source in one.train)}"
        + (f"+{len(one.test)}" if one.test else "")
        for one in classes
    ]
    left_out = sum(bool(source.problem) for one in classes for source in one.train)
    return " ".join(words + ([f"-{left_out}"] if left_out else []))


WRAPPERS = [
    *("DCIM/100CANON", "DCIM/{100_BTCF,101_BTCF}", "DCIM/100ABCDE", "DCIM/Camera", "100NIKON"),
    *("images", "{jpg,raw}", "Photos/JPEG", "New_folder_(2)", "{card1,card2}/DCIM/100MEDIA"),
    *("{2024-05-01,2024-05-02}", "{20240501,20240502}", "{01.05.2024,2.5.2024}", "2024/{05,06}/01"),
    *("{May_2024,1_June_2024}", "{2023,2024}", "{batch1,batch2}", "closeups"),
]
HALVES = [
    *("train test", "Training Validation", "training_set test_set", "seg_train seg_test"),
    *("train eval", "train dev", "TrainData TestData", "train2017 val2017", "train held-out"),
    *("seg_train/seg_train seg_test/seg_test", "images/train images/val", "fruit_train holdout"),
    *("train/images test/images", "trn tst", "Trainingsdaten Testdaten", "trainimages testimages"),
]


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_wrappers_cards_and_dates_are_no_classes(tmp_path, wrapper):
    root = shop(tmp_path, f"{{kiwi,mango}}/{wrapper}/*2")
    each = 2 * len(expanded(wrapper))
    assert read([root]) == read([root / "kiwi", root / "mango"]) == f"kiwi:{each} mango:{each}"
    if wrapper not in ("{2023,2024}", "{batch1,batch2}", "closeups", "{card1,card2}/DCIM/100MEDIA"):
        assert read([root / "mango"]) == f"mango:{each}"


@pytest.mark.parametrize("wrapper", ["DCIM/100CANON", "images", "2024-05-01", "train", "day1"])
def test_wrappers_given_themselves_take_the_names_above_them(tmp_path, wrapper):
    root = shop(tmp_path, f"{{kiwi,mango}}/{wrapper}/*2")
    assert read(sorted(root.glob(f"*/{wrapper}"))) == "kiwi:2 mango:2"
    assert read(sorted(root.rglob("*.jpg"))) == "kiwi:2 mango:2"


@pytest.mark.parametrize("halves", HALVES)
def test_a_test_half_is_held_out_however_it_is_named_and_given(tmp_path, halves):
    train, test = halves.split()
    root = shop(tmp_path, f"{train}/{{a,b}}/*3 {test}/{{a,b}}/*1")
    write(root / "README.txt", b"Fruit")
    assert read([root]) == read(sorted(root.iterdir())) == "a:3+1 b:3+1"
    assert read([root / train, root / test]) == "a:3+1 b:3+1"
    assert read([root / test]) == "a:1 b:1"
    if train != "fruit_train":
        assert (
            read([root / half / name for half in (train, test) for name in "ab"]) == "a:3+1 b:3+1"
        )


@folder_or_zip
@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("*2", "shop:2"),
        ("*2 more/*3", "shop:5"),
        ("a/*1 b/*1 b/deep/*1", "a:1 b:2"),
        ("{a,b}/{front,back}/*1", "a:2 b:2"),
        ("train/{a,b}/*1 Test/A/*1 val/a/*1", "A:1+2 b:1"),
        ("{train,test}/*1", "shop:1+1"),
        ("a/{train,test}/*1 b/*1", "a:1+1 b:1"),
        ("{a,b}_{train,test}/*1", "a:1+1 b:1+1"),
        ("train/{a,b}/*1", "a:1 b:1"),
        ("{val,test}/{a,b}/*1", "a:2 b:2"),
        ("{2024-05-01,2024-05-02}/{a,b}/*1", "a:2 b:2"),
        ("{cam1,cam2}/{a,b}/*1", "a:2 b:2"),
        ("{site_A,site_B}/{a,b}/*1", "a:2 b:2"),
        ("{StationA,StationB}/{a,b}/*1", "a:2 b:2"),
        ("{StationA,StationB}/a/*1", "a:2"),
        ("{Monday,Tuesday}/{a,b}/*1", "a:2 b:2"),
        ("{a,b}/*2 test/{a,b}/*1", "a:2+1 b:2+1"),
        ("{a,b}/*2 {a,b}/test/*1", "a:2+1 b:2+1"),
        ("{pred,prey}/*1", "pred:1 prey:1"),
        ("a/*2 unsorted/*9", "a:2 -9"),
        ("{a,b}/*2 to_sort/*9", "a:2 b:2 -9"),
        ("{a,b}/unsorted/*2", "a:2 b:2"),
        ("caf\u00e9/*1 CAFE\u0301/x.jpg z/*1", "CAFE\u0301:2 z:1"),
        ("{a,b,.Trash-1000/files,.cache,$RECYCLE.BIN,lost+found}/*1", "a:1 b:1"),
        # Names that only look like halves, wrappers, cards or dates.
        ("{bus,train}/*1", "bus:1 train:1"),
        ("{invalid,valid}/*1", "invalid:1 valid:1"),
        ("{test_tube,toy_train}/*1", "test_tube:1 toy_train:1"),
        ("{cooked,raw}/*1", "cooked:1 raw:1"),
        ("{250GRAMS,500GRAMS}/*1", "250GRAMS:1 500GRAMS:1"),
        ("{20240115,55501234}/*1", "20240115:1 55501234:1"),
        ("{0,1,.22}/*1", "0:1 1:1 .22:1"),
        ("{100_kiwi,101_apple,102_fuji}/*1", "100_kiwi:1 101_apple:1 102_fuji:1"),
        ("{glass,trash}/*1", "glass:1 trash:1"),
        ("{mask,plain}/*2", "mask:2 plain:2"),
        ("train/{a,b}/1_jpg.rf.{0f,1e}.jpg valid/a/{1,2}_jpg.rf.2d.jpg", "a:1+1 b:1 -3"),
        # Pictures in no class.
        ("{a,b}/*1 cover.jpg", "a:1 b:1 -1"),
        ("{a,b}/*2 DCIM/100CANON/*1", "a:2 b:2 -1"),
        ("train/{a,b}/*1 test/*5", "a:1 b:1 -5"),
        ("{train,test}/{a,b}/*1 masks/*5", "a:1+1 b:1+1 -5"),
        ("{a,b,Unknown}/*1", "a:1 b:1 -1"),
    ],
)
def test_layouts(tmp_path, packed, files, expected):
    assert read([packed(shop(tmp_path, files))]) == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("{a,b,$RECYCLE.BIN}/*2 cover.jpg", "a:2 b:2 -1"),
        ("{a,b}/*2 DCIM/*1", "a:2 b:2 -1"),
        ("{2024-05-01,2024-05-02}/*1", "shop:2"),
        ("{day1,day2}/*1", "day1:1 day2:1"),
        ("{bus,train}/*1", "bus:1 train:1"),
        ("{a,b}/*2 test/{a,b}/*1", "a:2+1 b:2+1"),
        ("{a,b}/*3 a/more/*2", "a:5 b:3"),
        ("{a,b}/{Monday,Tuesday}/*1", "a:2 b:2"),
        ("{a,b}/{station_1,station_2}/*1", "a:2 b:2"),
        ("fruit/{a,b}/*1 veg/{c,d}/*1", "a:1 b:1 c:1 d:1"),
    ],
)
def test_everything_in_a_folder_given_one_by_one(tmp_path, files, expected):
    assert read(sorted(shop(tmp_path, files).iterdir())) == expected


@pytest.mark.parametrize(
    ("files", "given", "choices"),
    [
        ("*6 {a,b}/*5", ".", {"subfolders": "a:5 b:5 -6", "folders": "shop:16"}),
        ("{2023,2024}/*1", ".", {"subfolders": "2023:1 2024:1", "folders": "shop:2"}),
        ("{x,y}/{a,b}/*1", "x y", {"subfolders": "a:2 b:2", "folders": "x:2 y:2"}),
        (
            "0.jpg a/*2",
            "0.jpg a",
            {"likeliest": "shop:3", "folders": "shop:1 a:2", "subfolders": "a:2 -1"},
        ),
        ("{edited,raw}/*1", ".", {"subfolders": "edited:1 raw:1", "folders": "shop:2"}),
        (
            "{invalid,train,valid}/*1",
            ".",
            {
                "folders": "shop:2+1",
                "subfolders": "invalid:1 train:1 valid:1",
                "innermost": "invalid:1 -2",
            },
        ),
        (
            "{x,y}/{a,b,c}/*1",
            ".",
            {"subfolders": "x:3 y:3", "folders": "shop:6", "innermost": "a:2 b:2 c:2"},
        ),
        (
            "ford/{a,b}/*1 ridge/b/*1 pond/{a,b}/*1 pond/0.jpg",
            ".",
            {
                "subfolders": "ford:2 pond:3 ridge:1",
                "folders": "shop:6",
                "innermost": "a:2 b:3 -1",
            },
        ),
        ("{x,y}/*3 x/{a,b}/*3", "x y", {"folders": "x:9 y:3", "subfolders": "a:3 b:3 y:3 -3"}),
        ("x/a/*1 y/b/*1", "x y", {"folders": "x:1 y:1", "subfolders": "a:1 b:1"}),
        (
            "{x,y}/*1 z/{a,b}/*1",
            "x y z",
            {"folders": "x:1 y:1 z:2", "subfolders": "x:1 y:1 a:1 b:1"},
        ),
        ("train/{cat,dog}.*2", "train", {"filenames": "cat:2 dog:2", "folders": "train:4"}),
        (
            "{images,masks}/{a,b}/*1",
            ".",
            {"subfolders": "images:2 masks:2", "folders": "shop:4", "innermost": "a:2 b:2"},
        ),
    ],
)
def test_a_real_doubt_stops_and_names_the_choices(tmp_path, files, given, choices):
    items = [shop(tmp_path, files) / name for name in given.split()]
    with pytest.raises(AmbiguousLayout) as stop:
        find_classes(items)
    assert list(stop.value.choices) == list(choices)
    for layout, expected in choices.items():
        assert f"--layout {layout}" in str(stop.value)
        assert read(items, layout=layout) == expected
    assert read(items, layout="likeliest") == next(iter(choices.values()))


def test_the_projects_classes_settle_a_doubt_or_raise_one(tmp_path):
    root = shop(tmp_path, "{x,y}/{a,b}/*1")
    assert read([root / "x", root / "y"], known=["A"]) == "a:2 b:2"
    assert read([root / "x", root / "y"], known=["x", "y"]) == "x:2 y:2"
    assert read([root / "x"], known=["other"]) == "a:1 b:1"
    with pytest.raises(AmbiguousLayout, match="'x' is a class already"):
        find_classes([root / "x"], known=["x"])


def test_a_mistyped_path_is_reported_and_changes_no_class(tmp_path):
    root = shop(tmp_path, "mango/*2")
    assert read([root / "mango", root / "kiwii"]) == "mango:2 -1"
    assert read([root / "kiwii"]) == ":0 -1"


def test_folders_named_with_a_date_and_more_are_batches(tmp_path):
    root = shop(tmp_path, "a/{2024-05-01_shelf,01-05-24}/*1 b/{trip_20240507,07052024}/*1")
    assert read([root / "a", root / "b"]) == "a:2 b:2"


def test_loose_images_take_their_folders_name(tmp_path):
    tree(tmp_path, "a/1.jpg", "a/2.jpg")
    items = [tmp_path / "a/1.jpg", Image.new("RGB", (2, 2)), str(tmp_path / "a/2.jpg")]
    assert read(items) == "a:2 :1"


@folder_or_zip
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_class_order_survives_being_saved_on_windows(tmp_path, packed, encoding):
    root = shop(tmp_path, "{train,test}/{a,b,ç}/*1")
    write(root / "class_order.txt", 'Ç \r\n\r\n# then\r\n2. "b",\r\n'.encode(encoding))
    assert read([packed(root)]) == read(sorted(root.iterdir())) == "ç:1+1 b:1+1 a:1+1"


def test_a_line_of_class_order_that_matches_nothing_is_named(tmp_path):
    root = shop(tmp_path, "{kiwi,mango}/*1")
    write(root / "class_order.txt", b"mangoo\nkiwi\n")
    with pytest.raises(HandfulError, match=r"Line 1 .*'mangoo'.* 'mango'"):
        find_classes([root])
    write(root / "class_order.txt", b"mango\nfig\nkiwi\n")
    assert "Line 2, 'fig'" in find_classes([root])[0].train[-1].problem
    assert read([root], known=["fig"]) == "mango:1 kiwi:1"
    write(root / "class_order.txt", "kiwi\nmaçã\n".encode("cp1252"))
    with pytest.raises(HandfulError, match=r"Line 2 .* UTF-8"):
        find_classes([root])


@pytest.mark.parametrize("name", ["Unknown", " UNKNOWN", "(unknown)", "_unknown", "Ｕnknοwn?"])
def test_no_new_class_may_pass_for_the_answer_unknown(name):
    with pytest.raises(HandfulError, match="another name"):
        clean_name(name)
    assert clean_name("Unknown bird") == "Unknown bird"


def test_a_project_that_has_a_class_called_unknown_still_finds_its_folder(tmp_path):
    assert read([shop(tmp_path, "{a,Unknown}/*1")], known=["unknown"]) == "a:1 Unknown:1"


def test_an_exports_folders_lead_back_to_the_classes_whose_names_it_had_to_change(tmp_path):
    root = shop(tmp_path, "{1_2l,Dr_,a_b,x_y}/*1")
    (root / "x_y").rename(root / "x_y [7]")
    known = ["1/2l", "Dr.", "a:b", "a_b", "x?y"]
    assert read([root], known=known) == "1/2l:1 a_b:1 Dr.:1 x?y [7]:1"


def archive(path, *members):
    with zipfile.ZipFile(path, "w") as file:
        for member in members:
            file.writestr(member, JPEG if member.endswith(".jpg") else "{}")
    return path


def test_teachable_machine_files(tmp_path):
    samples = ["manifest.json", "Class 1-!-0.jpg", "Class 1-!-1.jpg", "on/off-!-0.jpg"]
    for name in ("project.tm", "project.zip"):
        assert read([archive(tmp_path / name, *samples)]) == "Class 1:2 on/off:1"
    assert read([tree(tmp_path / "unpacked", "a-!-0.jpg", "b-!-0.jpg")]) == "a:1 b:1"
    zips = [archive(tmp_path / f"{name}-samples.zip", "0.jpg") for name in ("cup", "pen")]
    assert read(zips) == "cup:1 pen:1"
    (model,) = find_classes([archive(tmp_path / "model.zip", "keras_model.h5", "labels.txt")])
    assert "Download project as file" in model.train[0].problem
