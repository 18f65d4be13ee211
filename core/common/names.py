"""Class names: how they are tidied, and when two are the same."""

import unicodedata

from handful.core.errors import HandfulError

LONGEST_NAME = 255


def printable(text: str) -> str:
    """Spell out the bytes of a file name that are not Unicode, so that it can be stored."""
    return text.encode("utf-8", "backslashreplace").decode()


def clean_name(text: str) -> str:
    """The name as it is stored: composed, on one line, without space at its ends."""
    name = _tidy(text)
    if not name:
        raise HandfulError("A class needs a name. Type one, or put its images in a named folder.")
    if len(name) > LONGEST_NAME:
        raise HandfulError(f"A class name can have {LONGEST_NAME} characters at most. Shorten it.")
    return name


def name_key(text: str) -> str:
    """Names that differ only in case, spacing or Unicode form share a key, and so a class."""
    return _tidy(_tidy(text).casefold())


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(printable(text).replace("\0", "").split()))
