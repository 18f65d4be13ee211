import os

import pytest

import main  # noqa: F401  (registers the `handful` package)

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if "PYTEST_XDIST_WORKER" in os.environ:  # idle threads would spin on the other workers' cores
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

pytest_plugins = [
    "tests.support.backbones",
    "tests.support.data",
    "tests.support.gpu",
    "tests.support.large",
    "tests.support.objects",
    "tests.support.projects",
    "tests.support.review",
    "tests.support.window",
    "tests.support.windows",
]


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """Keep settings, caches and logs out of the real ones."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HANDFUL_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker takes a whole file, and all files that load `default`, to spare fixtures."""
    groups = {
        path: "default" if "default_backbone" in path.read_text("utf-8") else path.stem
        for path in {item.path for item in items}
    }
    for item in items:
        item.add_marker(pytest.mark.xdist_group(groups[item.path]))
