import json
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest
from PIL import Image

from handful.core.outputs.sidecars import _by_stem, _sidecars_of
from handful.core.outputs.xmp import BLANK
from handful.core.project import Project
from tests.support.windows import require_program

THEIRS = """<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><!-- kept -->
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
 <rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="4"
  xmlns:crs="http://ns.adobe.com/camera-raw-settings/1.0/" crs:Exposure2012="+0.35"
  xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/" photoshop:Headline="Två&#xA;rader"/>
 <rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/"
  xmlns:lr="http://ns.adobe.com/lightroom/1.0/" xmlns:digiKam="http://www.digikam.org/ns/1.0/">
  <dc:subject><rdf:Bag><rdf:li>Oslo</rdf:li><rdf:li>red</rdf:li></rdf:Bag></dc:subject>
  <lr:hierarchicalSubject><rdf:Bag><rdf:li>Places|Oslo</rdf:li></rdf:Bag></lr:hierarchicalSubject>
  <digiKam:TagsList><rdf:Seq><rdf:li>Places/Oslo</rdf:li></rdf:Seq></digiKam:TagsList>
 </rdf:Description>
</rdf:RDF></x:xmpmeta>
<?xpacket end="w"?>"""


@pytest.fixture
def project(two_colours):
    with Project.open(two_colours) as opened:
        yield opened


def read(sidecar):
    require_program("exiftool")
    command = ["exiftool", "-json", "-struct", "-XMP:all", "-Warning", "-Error", sidecar]
    (tags,) = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return {name: value for name, value in tags.items() if name not in ("SourceFile", "AddedBy")}


def test_the_class_becomes_a_keyword_and_follows_a_correction(project, pile):
    pictures = [pile / "red 0.png", pile / "blue 0.png"]
    before = {path: path.read_bytes() for path in pile.iterdir()}
    project.rename("red", "<röd> & 猫")
    project.review.sort(pictures)
    assert project.outputs.write_sidecars().written == 1
    assert set(pile.iterdir()) - set(before) == {sidecar := pile / "red 0.png.xmp"}
    assert read(sidecar) == {"Subject": ["<röd> & 猫"]}
    again = project.outputs.write_sidecars()
    assert (again.written, again.unchanged) == (0, 1)
    project.correct(pictures[:1], "green")
    project.outputs.write_sidecars()
    assert read(sidecar) == {"Subject": ["green"]}
    assert all(path.read_bytes() == content for path, content in before.items())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_existing_sidecar_loses_nothing(project, pile, encoding):
    sidecar = pile / "red 0.xmp"
    sidecar.write_text(THEIRS, encoding="utf-8")
    theirs = read(sidecar)
    sidecar.write_text(THEIRS, encoding=encoding)
    project.review.sort([pile / "red 0.png"])
    assert project.outputs.write_sidecars().unchanged == 1  # the user had that keyword already
    for old, new in (("red", "first"), ("first", "a/b")):
        project.rename(old, new)
        project.outputs.write_sidecars()
    assert read(sidecar) == theirs | {
        "Subject": ["Oslo", "red", "a/b"],
        "HierarchicalSubject": ["Places|Oslo", "a/b"],
        "TagsList": ["Places/Oslo", "a∕b"],
    }
    assert all(part in sidecar.read_text(encoding="utf-8") for part in ("<!-- kept", 'end="w"'))


def test_each_project_takes_back_only_its_own_keywords(two_colours, tiny_backbone, pile, tmp_path):
    picture, other = pile / "red 0.png", tmp_path / "other.handful"
    with Project.create(other, backbone=tiny_backbone) as second:
        second.teach({"ripe": [pile / "red 1.png"], "raw": [pile / "green 1.png"]})

    def keywords_after(path, *renaming):
        with Project.open(path) as project:
            if renaming:
                project.rename(*renaming)
            project.review.sort([picture])
            project.outputs.write_sidecars()
        return read(pile / "red 0.png.xmp")["Subject"]

    assert keywords_after(two_colours) == ["red"]
    assert keywords_after(other) == ["red", "ripe"]
    assert keywords_after(other, "ripe", "red") == ["red"]
    moved = two_colours.rename(tmp_path / "moved.handful")
    assert keywords_after(moved, "red", "crimson") == ["red", "crimson"]
    assert keywords_after(other, "red", "ripe") == ["crimson", "ripe"]


def test_of_unsigned_keywords_a_project_takes_back_its_classes(project, pile):
    bag = "<rdf:Bag><rdf:li>green</rdf:li><rdf:li>ripe</rdf:li></rdf:Bag>"
    lists = f"<dc:subject>{bag}</dc:subject><handful:Added>{bag}</handful:Added></rdf:D"
    (sidecar := pile / "red 0.png.xmp").write_bytes(BLANK.replace(b"</rdf:D", lists.encode()))
    project.review.sort([pile / "red 0.png"])
    project.outputs.write_sidecars()
    assert read(sidecar)["Subject"] == ["ripe", "red"]


@pytest.mark.parametrize("suffix", [".jpg", ".tif", ".png", ".webp"])
def test_a_new_sidecar_starts_from_what_the_picture_says(project, pile, suffix):
    require_program("exiftool")
    Image.open(pile / "red 0.png").save(picture := pile / f"photo{suffix}")
    tags = ["XMP:Subject=Oslo", "XMP:Rating=4", "XMP:HierarchicalSubject=Places|Oslo"]
    tags += ["EXIF:Artist=Åse", "EXIF:UserComment=猫", "EXIF:ImageDescription=At dusk"]
    expected = {
        "Subject": ["Oslo", "red"],
        "Rating": 4,
        "HierarchicalSubject": ["Places|Oslo", "red"],
        "Creator": ["Åse"],
        "UserComment": "猫",
        "Description": "At dusk",
    }
    if suffix in (".jpg", ".tif"):
        tags += ["IPTC:Keywords=Oslo", "IPTC:Keywords=høst", "IPTC:City=Tromsø"]
        expected |= {"Subject": ["Oslo", "høst", "red"], "City": "Tromsø"}
    command = ["exiftool", "-q", "-overwrite_original", "-@", "-", picture]
    subprocess.run(command, input="".join(f"-{tag}\n" for tag in tags).encode(), check=True)
    project.review.sort([picture])
    assert project.outputs.write_sidecars().written == 1
    found = read(pile / f"photo{suffix}.xmp")
    assert {name: found.get(name) for name in expected} == expected


def test_what_has_no_place_or_is_not_understood_is_named_and_left(project, pile, tmp_path):
    odd = {
        pile / "red 0.png.xmp": THEIRS[:400],
        pile / "red 1.png.xmp": "<notes/>",
        pile / "red 2.png.xmp": THEIRS.replace("<x:xmpmeta", "<!DOCTYPE x []><x:xmpmeta"),
        pile / "red 3.png.xmp": THEIRS.replace("rdf:Bag", "rdf:Alt"),
    }
    for path, text in odd.items():
        path.write_text(text, encoding="utf-8")
    with zipfile.ZipFile(
        shutil.make_archive(tmp_path / "z", "zip", pile, "green 0.png")
    ) as archive:
        project.review.sort([*(path.with_suffix("") for path in odd), archive.filename])
    report = project.outputs.write_sidecars()
    assert [Path(one.path) for one in report.skipped] == [*odd, tmp_path / "z.zip" / "green 0.png"]
    assert {path: path.read_text(encoding="utf-8") for path in odd} == odd


@pytest.mark.parametrize(
    ("others", "picture", "sidecars"),
    [
        ("1.JPG", "1.CR2", "1.xmp"),
        ("1.CR2 1.xmp", "1.JPG", "1.JPG.xmp"),
        ("1.png 1.xmp", "1.jpg", "1.jpg.xmp"),
        ("1.CR2.xmp", "1.CR2", "1.CR2.xmp"),
        ("1.XMP 1.jpg.xmp", "1.jpg", "1.jpg.xmp 1.XMP"),
    ],
)
def test_a_sidecar_is_never_that_of_a_namesake(tmp_path, others, picture, sidecars):
    for name in (*others.split(), picture):
        (tmp_path / name).touch()
    found = _sidecars_of(tmp_path / picture, _by_stem(tmp_path))
    assert [path.name for path in found] == sidecars.split()
