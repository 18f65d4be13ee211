"""The sentences that stand for a class's name, and the vector that they make."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from handful.core.common.arrays import Floats, unit

# The network reads "not a dog" as "a dog". "No. 5" and "non-stick pan" describe things.
_CATCH_ALL = re.compile(
    r"(not|no|without|neither|other) \D.*|non [^ ]+"
    r"|(any|every|some|no)(thing|one|body) else|all (else|others?)|(the )?(rest|others?)"
    r"|none( of .+)?|nothing|neither|misc\.?|miscellaneous|background|empty|negative",
    re.IGNORECASE,
)


def is_catch_all(name: str) -> bool:
    """Whether it says what its pictures are not, or means anything else."""
    return bool(_CATCH_ALL.fullmatch(_words(name)))


def _words(name: str) -> str:
    """Folders are named with hyphens and underscores where captions have spaces."""
    return " ".join(re.sub(r"[_-]", " ", name).split())


def prompts(name: str, description: str = "") -> tuple[str, ...]:
    words = _words(name)
    if description := " ".join(description.split()):
        return f"a photo of a {words}, {description}", description
    return f"a photo of a {words}.", words


def name_vector(
    embed: Callable[[Sequence[str]], Floats], name: str, description: str = ""
) -> Floats:
    return unit(np.mean(unit(embed(prompts(name, description))), axis=0))
