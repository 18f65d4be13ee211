import subprocess
import sys

import pytest

from tests.support.data import CHECKOUT

SCRIPT = """
import ctypes, os, sys, main
from handful.core.backbones import torch_import
plain, load, loaded = ctypes.CDLL, torch_import._load, []
torch_import._load = lambda library: load(library) and loaded.append(os.path.basename(library))
torch_import.import_torch()
import torch
assert torch.ones(3).sum() == 3
assert loaded.index("libtorch_global_deps.so") < loaded.index("libtorch.so")
assert ctypes.CDLL is plain
assert not any(type(finder).__module__ == torch_import.__name__ for finder in sys.meta_path)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux loads them ahead")
def test_torchs_libraries_are_loaded_ahead_in_its_own_order():
    subprocess.run([sys.executable, "-c", SCRIPT], cwd=CHECKOUT, check=True, timeout=120)
