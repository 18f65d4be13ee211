import subprocess
import sys

from tests.support.data import CHECKOUT

SCRIPT = """
import sys, main
from handful.core.backbones import torch_import
loaded, load = [], torch_import._load
torch_import._load = lambda library, scope: (loaded.append(library.is_file()), load(library, scope))
torch_import.import_torch()
import torch
assert torch.ones(3).sum() == 3
assert loaded == ([True, True] if sys.platform == "linux" else [])
assert not any("Extension" in type(finder).__name__ for finder in sys.meta_path)
"""


def test_both_libraries_are_loaded_ahead_and_torch_then_works():
    subprocess.run([sys.executable, "-c", SCRIPT], cwd=CHECKOUT, check=True, timeout=120)
