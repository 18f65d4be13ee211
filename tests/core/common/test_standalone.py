import os
import sys

import pytest

from handful.core.common import standalone


@pytest.mark.skipif(sys.platform == "win32", reason="its library path is not in the environment")
@pytest.mark.parametrize("users", [{}, {"LD_LIBRARY_PATH": "/opt/theirs"}])
def test_other_programs_get_the_users_library_path_and_no_qt_of_ours(monkeypatch, users):
    environment = {"LD_LIBRARY_PATH": "/app/_internal", "QT_PLUGIN_PATH": "/app/_internal/plugins"}
    environment |= {f"{name}_ORIG": path for name, path in users.items()}
    monkeypatch.setattr(os, "environ", environment)
    standalone.hide_own_libraries()
    assert environment == users | {"PYINSTALLER_RESET_ENVIRONMENT": "1"}
