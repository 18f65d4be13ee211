"""Folders of tiny pictures, for tests of what is found in them."""

import io
import shutil
from pathlib import Path

import pytest
from PIL import Image

buffer = io.BytesIO()
Image.new("RGB", (4, 4)).save(buffer, "JPEG")
JPEG = buffer.getvalue()


def tree(root, *pictures):
    for name in pictures:
        write(root / name, JPEG)
    return root


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def names(sources):
    return [Path(source.path).name for source in sources]


def summary(classes):
    return [(one.name, len(one.train), len(one.test)) for one in classes]


def zipped(folder):
    return shutil.make_archive(str(folder), "zip", folder.parent, folder.name)


# Whatever holds for a folder holds for a zip of it.
folder_or_zip = pytest.mark.parametrize("packed", [Path, zipped], ids=["folder", "zip"])
