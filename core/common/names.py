"""Class names: how they are tidied, and when two are the same."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import TypeVar

from handful.core.errors import HandfulError

LONGEST_NAME = 255
_LOOK_ALIKES = str.maketrans("0оοкκν", "oookkn")  # zero, and Cyrillic and Greek letters
# One hyphen or underscore between words. In "A-", "-5" and "1-2" it means something.
_JOINER = re.compile(r"(?<=[^\W\d_])[-‐‑–_](?=[^\W_])|(?<=\d)[-‐‑–_](?=[^\W\d_])")

Named = TypeVar("Named")


def printable(text: str) -> str:
    """Spell out the bytes of a file name that are not Unicode, so that it can be stored."""
    return text.encode("utf-8", "backslashreplace").decode()


def clean_name(text: str) -> str:
    """The name as it is stored: composed, on one line, without space at its ends."""
    name = tidy(text)
    if not name:
        raise HandfulError("A class needs a name. Type one, or put its images in a named folder.")
    if len(name) > LONGEST_NAME:
        raise HandfulError(f"A class name can have {LONGEST_NAME} characters at most. Shorten it.")
    if means_unknown(name):
        raise HandfulError(
            f"A class can't be called '{name}': that is the answer for a picture of no class. "
            "Choose another name, such as 'Other'."
        )
    return name


def means_empty(name: str) -> bool:
    """Whether a class is that of a camera trap's frames with no animal."""
    return name.casefold().strip("()_ ") in ("empty", "blank", "nothing", "no animal")


def means_unknown(text: str) -> bool:
    """Whether a reader could take it for the answer unknown: "UNKNOWN", "(unknown)", "_unknown"."""
    letters = unicodedata.normalize("NFKD", text).casefold().translate(_LOOK_ALIKES)
    return "".join(filter(str.isalnum, letters)) == "unknown"


@lru_cache(1 << 15)
def name_key(text: str) -> str:
    """Names that differ only in case, spacing or Unicode form share a key, and so a class."""
    return tidy(tidy(text).casefold())


@lru_cache(1 << 15)
def loose_key(text: str) -> str:
    """As `name_key`, and the same for "Granny Smith", "Granny-Smith" and "granny_smith"."""
    return _JOINER.sub(" ", name_key(text))


class ByName(Mapping[str, Named]):
    """Finds a class however the words of its name are joined.

    A stored project may hold two such spellings as two classes, so the exact one comes first.
    """

    def __init__(self, named: Iterable[tuple[str, Named]] = ()) -> None:
        self._values = {name_key(name): value for name, value in named}
        self._alike = {loose_key(key): key for key in reversed(self._values)}

    def key(self, name: str) -> str:
        """Equal for the names that mean one class, be it here yet or not."""
        if (exact := name_key(name)) in self._values:
            return exact
        return self._alike.get(loose_key(name), loose_key(name))

    def __getitem__(self, name: str) -> Named:
        return self._values[self.key(name)]

    def __setitem__(self, name: str, value: Named) -> None:
        self._values[self.key(name)] = value

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(printable(text).replace("\0", "").split()))
