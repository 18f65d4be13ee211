"""A table of the sites' coordinates."""

import re
from datetime import timedelta, timezone
from itertools import islice
from typing import NamedTuple

from handful.core.common.cells import DELIMITERS, LINES_ABOVE_HEADER, records, title_key
from handful.core.common.names import ByName, name_key, tidy
from handful.core.errors import HandfulError
from handful.core.images.labels.text_files import text_of
from handful.core.images.sources import Source

_TITLES = {
    "site": "site(name|id)?|location(name)?|station|camera|name",
    "latitude": "(decimal)?lat(itude)?",
    "longitude": "(decimal)?(long?(itude)?|lng)",
    "utc_offset": "utc(offset)?",
}


class Place(NamedTuple):
    latitude: float
    longitude: float
    zone: timezone | None


def read_places(source: Source) -> ByName[Place]:
    """A site whose coordinates are blank has no place."""
    text = text_of(source)
    for delimiter in DELIMITERS:
        for start, header in islice(records(text, delimiter), LINES_ABOVE_HEADER):
            at = {
                role: place
                for role, titles in _TITLES.items()
                for place, title in reversed([*enumerate(header)])
                if re.fullmatch(titles, title_key(title))
            }
            if at.keys() >= {"site", "latitude", "longitude"}:
                body = records(text, delimiter, strict_in=source.path)
                rows = [(line, cells) for line, cells in body if line > start]
                return _places(source, rows, at, len(header))
    raise HandfulError(f"{source.path} needs a header with site, latitude and longitude.")


def _places(
    source: Source, rows: list[tuple[int, list[str]]], at: dict[str, int], width: int
) -> ByName[Place]:
    found: dict[str, tuple[str, Place]] = {}
    for line, cells in rows:
        where = f"Line {line} of {source.path}"
        if any(cells[width:]):
            raise HandfulError(f"{where} has more cells than the header. Write 51.5, not 51,5.")
        name, north, east, offset = (
            (cells + [""] * width)[at[role]] if role in at else "" for role in _TITLES
        )
        if north or east:
            hours = _number(re.sub(r":(00|30|45)$", _fraction, offset), 14, where) if offset else 0
            zone = timezone(timedelta(minutes=round(60 * hours))) if offset else None
            place = Place(_number(north, 90, where), _number(east, 180, where), zone)
            if found.setdefault(name_key(name), (tidy(name), place))[1] != place:
                raise HandfulError(f"{where} gives '{name}' a second place. Keep one of them.")
    return ByName(found.values())


def _fraction(minutes: re.Match[str]) -> str:
    return f"{int(minutes[1]) / 60}"[1:]


def _number(cell: str, most: int, where: str) -> float:
    written = cell.replace(",", ".").replace("−", "-").removesuffix("°")
    if not re.fullmatch(r"[-+]?\d+\.?\d*", written) or abs(float(written)) > most:
        raise HandfulError(f"{where} has '{cell}'. Give a decimal number from -{most} to {most}.")
    return float(written)
