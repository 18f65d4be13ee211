"""Whether PyTorch is installed, and what to say if not. The standalone app has none."""

from importlib.util import find_spec

from handful.core.errors import HandfulError


def has_torch() -> bool:
    """Found without importing it, which takes seconds."""
    return find_spec("torch") is not None


def torch_advice(work: str) -> str:
    return (
        f"{work} needs PyTorch, which this copy of Handful does not have. Handful's Python package "
        "brings it: with Python 3.11 or later, run `pip install .` in Handful's source folder, "
        "then `handful`. It opens the same projects. See Installing, in the manual."
    )


def require_torch(work: str) -> None:
    """`work` begins a sentence, as "Training from scratch" does."""
    if not has_torch():
        raise HandfulError(torch_advice(work))
