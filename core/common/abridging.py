"""Shortening names without losing what tells them apart."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

_WORD = re.compile(r"[^\W_]{1,12}[\W_]*|[\W_]+")


def abridged(names: Sequence[str], fits: Callable[[str], bool]) -> list[str]:
    """A name that is too long drops words from its end, but none at which it parts from another."""
    split = [tuple(_WORD.findall(name)) for name in names]
    sharing = Counter(words[:end] for words in split for end in range(len(words) + 1))

    def shortened(words: tuple[str, ...]) -> str:
        kept, text = list(words), "".join(words)
        spare = [at for at in range(len(words)) if sharing[words[: at + 1]] == sharing[words[:at]]]
        while spare and not fits(text):
            kept[spare.pop()] = "…"
            text = re.sub("…+", "…", "".join(kept))
        return text

    return [shortened(words) for words in split]
