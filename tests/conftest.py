import os

import pytest

import main  # noqa: F401  (registers the `handful` package)

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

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
