"""With this folder on PYTHONPATH, a process and its children lack what the standalone app lacks."""

import sys
from importlib.machinery import PathFinder

ABSENT = ("onnxscript", "timm", "torch", "torchvision")


class Blind(PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return None if name in ABSENT else super().find_spec(name, path, target)


sys.meta_path[sys.meta_path.index(PathFinder)] = Blind
