"""The sentences that stand for a class's name, and the vector that they make."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from handful.core.common.arrays import Floats, unit


def prompts(name: str, description: str = "") -> tuple[str, ...]:
    # Folders are named with hyphens and underscores where captions have spaces.
    words = " ".join(re.sub(r"[_-]", " ", name).split())
    if description := " ".join(description.split()):
        return f"a photo of a {words}, {description}", description
    return f"a photo of a {words}.", words


def name_vector(
    embed: Callable[[Sequence[str]], Floats], name: str, description: str = ""
) -> Floats:
    return unit(np.mean(unit(embed(prompts(name, description))), axis=0))
