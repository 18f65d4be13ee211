"""A list of class names, as people type one, paste it, or save it from a till or a spreadsheet."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from handful.core.common.cells import DELIMITERS, LINES_ABOVE_HEADER, records, title_key
from handful.core.common.names import name_key, tidy
from handful.core.errors import HandfulError

_BULLET = re.compile(r"^\s*(?:[-*•–·]|\d{1,4}[.)])\s+")
_BEFORE_DESCRIPTION = re.compile(r"\t|:\s")
_THING = "(?:product|item|article|class|species)"
# The titles that each column may have, without case or punctuation; the surest first.
_TITLES = {
    "name": (f"(?:{_THING}|common)?names?", f"{_THING}(?:e?s)?|title|labels?"),
    "description": (f"{_THING}?desc(?:ription)?",),
    "code": (f"{_THING}?code|sku|plu", "barcode|ean|upc|gtin", f"{_THING}?(?:id|number|no)"),
    "price": ("(?:unit)?price.*",),
}


class Entry(NamedTuple):
    name: str
    description: str = ""
    code: str = ""


def listed_names(text: str) -> list[Entry]:
    """The rows of a table with a header, or else one name a line."""
    entries: dict[str, Entry] = {}
    for entry in _typed(text) if (rows := table_of_names(text)) is None else rows:
        name, words, code = entries.get(name_key(entry.name), entry)
        if code and entry.code and code != entry.code:
            raise HandfulError(
                f"'{name}' is listed with two codes, {code} and {entry.code}. "
                "Give each its own name, or keep one."
            )
        if name and not name.startswith("```"):  # a chat's code fence
            entries[name_key(name)] = Entry(name, words or entry.description, code or entry.code)
    return [*entries.values()]


def table_of_names(text: str) -> list[Entry] | None:
    """None unless a line near the top is a header with a column of names."""
    headers = [
        (len(places), -line, len(cells), delimiter, places)
        for delimiter in DELIMITERS
        for number, (line, cells) in enumerate(islice(records(text, delimiter), LINES_ABOVE_HEADER))
        if "name" in (places := _places(cells))
        and (len(places) > 1 or (number == 0 and _is_a_title(cells, places["name"], delimiter)))
    ]
    if not headers or len(text.strip().splitlines()) < 2:
        return None
    _, above, width, delimiter, places = max(headers, key=lambda one: one[:3])
    if width == 1:
        return [*_typed("\n".join(text.splitlines()[-above:]))]
    rows = []
    for line, cells in records(text, delimiter, strict_in="The list"):
        if line > -above and any(cells[width:]):
            raise HandfulError(
                f"Line {line} of the list has more cells than the header. "
                f"Put quotation marks round a cell that holds {delimiter!r}."
            )
        if line > -above and _places(cells) != places:  # joined tables repeat their header
            found = {role: tidy(cells[at]) for role, at in places.items() if at < len(cells)}
            rows.append(Entry(*(found.get(role, "") for role in Entry._fields)))
    sums = rows and not rows[-1].code and title_key(rows[-1].name) in ("total", "grandtotal")
    return rows[:-1] if sums else rows


def _is_a_title(cells: list[str], place: int, delimiter: str) -> bool:
    """One title alone could be a class, also before a tab and its description."""
    thing = title_key(cells[place]) in ("label", "title", "item", "article")
    return not thing or (len(cells) > 1 and delimiter != "\t")


def _places(header: list[str]) -> dict[str, int]:
    keys, places = [*map(title_key, header)], {}
    for role, titles in _TITLES.items():
        fitting = (at for one in titles for at, key in enumerate(keys) if re.fullmatch(one, key))
        if (at := next(fitting, None)) is not None:
            places[role] = at
    if "name" not in places and places.keys() >= {"description", "code"}:  # as a till calls it
        places["name"] = places.pop("description")
    return places


def _typed(text: str) -> Iterator[Entry]:
    """A description follows a tab or a colon. One line of three or more names may have commas."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if len(lines) == 1 and ": " not in lines[0]:
        parts = re.split(r"[,;]\s|;|\t|(?<!\d),", lines[0])
        lines = parts if len(parts) > 2 else lines
    for line in lines:
        name, *rest = _BEFORE_DESCRIPTION.split(_BULLET.sub("", line), maxsplit=1)
        if (name_key(name), name_key("".join(rest))) != ("name", "description"):
            yield Entry(_bare(name), _bare("".join(rest)))


def _bare(cell: str) -> str:
    cell = tidy(cell).rstrip(",;:")
    return cell[1:-1].strip() if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell
