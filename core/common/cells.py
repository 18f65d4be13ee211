"""The cells of a spreadsheet saved as text. None must ever run as a formula."""

import csv
import io
import re
from collections.abc import Iterator

from handful.core.errors import HandfulError

DELIMITERS = ",;\t|"
LINES_ABOVE_HEADER = 20
# Not "None" or "Na": one is a kind of defect, and the other an element.
NO_VALUE = re.compile(r"(?i:n/a|n\.a\.|unlabell?ed)|<?NA>?|NaN|nan|NULL|null|[?\s]*|[-–—]+")

Record = tuple[int, list[str]]  # with the number of its line

# Apostrophes count too, so that a name that really starts `'=` comes back as it was.
_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]")


def guarded(text: str) -> str:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(cell: str) -> str:
    """The inverse of `guarded`. A cell whose apostrophe a spreadsheet dropped is right already."""
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def records(text: str, delimiter: str, *, strict_in: str = "") -> Iterator[Record]:
    """Those that are not empty. With `strict_in`, the file's name, a stray quote is refused."""
    # Spaces round a quoted cell are a typist's, and would be an error to a strict reader.
    text = re.sub(rf'" +(?={re.escape(delimiter)}|\r|\n|$)', '"', text)
    stream = io.StringIO(text, newline="")
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True, strict=bool(strict_in))
    try:
        for record in reader:
            if any(cells := [unguarded(cell.strip()) for cell in record]):
                yield reader.line_num, cells
    except csv.Error as error:
        if strict_in:
            raise HandfulError(
                f"{strict_in} is not a well-formed table: {error}. Look for a stray quotation mark."
            ) from error


def title_key(title: str) -> str:
    """A column's title without case or punctuation."""
    return re.sub(r"[\W_]", "", title.casefold())
