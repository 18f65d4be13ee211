from importlib import metadata

import pytest

from installer import gpl, notices
from installer.stand_ins import without_encoder


def entry(folder, name, content=b""):
    (folder / name).write_bytes(content)
    return name, str(folder / name), "BINARY"


def libraries_of(package):
    return [
        (str(file), str(file.locate()), "BINARY")
        for file in metadata.files(package)
        if file.name.startswith(("libheif", "libx265", "libde265"))
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("libreadline.so.8", b""),
        ("libx264.164.dylib", b""),
        ("libQt6VirtualKeyboard.so.6", b""),
        ("Qt6Charts.dll", b""),
        ("libavcodec.so.61", b"\0libavcodec license: GPL version 3 or later\0"),
        ("decoders.dll", b"\0Copyleft - http://www.videolan.org/x264.html\0"),
    ],
)
def test_a_gpl_library_is_found_by_its_name_or_within_another(tmp_path, name, content):
    (finding,) = gpl.in_files([entry(tmp_path, name, content)])
    assert finding.startswith(name)


def test_lgpl_libraries_pass(tmp_path):
    ffmpeg = entry(tmp_path, "libavcodec.so.63", b"libavcodec license: LGPL version 2.1 or later")
    others = [entry(tmp_path, name) for name in ("libQt6Core.so.6", "QtGui.pyd", "libde265.so.0")]
    assert list(gpl.in_files([ffmpeg, *others])) == []


@pytest.mark.parametrize(
    ("stated", "refused"),
    [
        ("License-Expression: GPL-3.0-only", True),
        ("License-Expression: MIT AND AGPL-3.0-or-later", True),
        ("Classifier: License :: OSI Approved :: GNU General Public License v2 (GPLv2)", True),
        ("License-Expression: LGPL-3.0-only OR GPL-2.0-only", False),
        ("License-Expression: GPL-3.0-or-later WITH GCC-exception-3.1", False),
    ],
)
def test_a_package_is_refused_only_if_it_leaves_no_other_choice(tmp_path, stated, refused):
    (tmp_path / "METADATA").write_text(f"Name: some\n{stated}\n")
    findings = list(gpl.in_packages([metadata.PathDistribution(tmp_path)]))
    assert findings == ["some is under the GPL"] * refused


def test_the_real_heif_wheel_passes_only_without_its_encoder(tmp_path):
    wheel = libraries_of("pillow-heif")
    assert ["x265" in finding for finding in gpl.in_files(wheel)] == [True]
    carried = without_encoder(wheel, tmp_path)
    assert len(carried) == len(wheel)
    assert list(gpl.in_files(carried)) == []


def test_what_is_carried_is_listed_with_its_text(tmp_path, monkeypatch):
    from handful.app import licences

    files = libraries_of("pillow-heif")
    packages = notices.carried_packages([("pillow_heif.misc", "", "PYMODULE"), *files])
    monkeypatch.setattr(licences, "CARRIED", tmp_path / "carried.json")
    notices.write(licences.CARRIED, packages, files)
    texts = {n.name.split()[0]: n.text for n in licences.notices() if n.kind == "Library"}
    assert texts.keys() == {"libheif", "pillow_heif", "PyInstaller's", "Python"}
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in texts["libheif"]
    assert "Redistribution and use" in texts["pillow_heif"]
    assert "PYTHON SOFTWARE FOUNDATION LICENSE" in texts["Python"]
