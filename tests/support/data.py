"""Real images from the archives beside the checkout, where they are present."""

import functools
import tarfile
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
ARCHIVES = CHECKOUT.parent / "shared" / "data"


@pytest.fixture(scope="session")
def real_data(tmp_path_factory):
    """`real_data("steel")` is the unpacked folder; the test skips without the archive."""

    @functools.cache
    def unpacked(name):
        archive = ARCHIVES / f"{name}.tar.xz"
        if not archive.exists():
            pytest.skip(f"needs ../shared/data/{archive.name}")
        folder = tmp_path_factory.mktemp(name)
        with tarfile.open(archive) as tar:
            tar.extractall(folder, filter="data")
        return folder / name

    return unpacked
