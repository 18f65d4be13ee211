"""Text in a spreadsheet's cell, which must never run as a formula."""

import re

# Apostrophes count too, so that a name that really starts `'=` comes back as it was.
_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]")


def guarded(text: str) -> str:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(cell: str) -> str:
    """The inverse of `guarded`. A cell whose apostrophe a spreadsheet dropped is right already."""
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell
