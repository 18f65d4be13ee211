"""Class names: how they are tidied, and when two are the same."""

import unicodedata
from functools import lru_cache

from handful.core.errors import HandfulError

LONGEST_NAME = 255
_LOOK_ALIKES = str.maketrans("0оοкκν", "oookkn")  # zero, and Cyrillic and Greek letters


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


def means_unknown(text: str) -> bool:
    """Whether a reader could take it for the answer unknown: "UNKNOWN", "(unknown)", "_unknown"."""
    letters = unicodedata.normalize("NFKD", text).casefold().translate(_LOOK_ALIKES)
    return "".join(filter(str.isalnum, letters)) == "unknown"


@lru_cache(1 << 15)
def name_key(text: str) -> str:
    """Names that differ only in case, spacing or Unicode form share a key, and so a class."""
    return tidy(tidy(text).casefold())


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(printable(text).replace("\0", "").split()))
