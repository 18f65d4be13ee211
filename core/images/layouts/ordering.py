"""The order of classes, from `class_order.txt`."""

import difflib
import re
from collections.abc import Container, Sequence
from dataclasses import replace
from pathlib import PurePath

from handful.core.common.names import ByName, name_key
from handful.core.errors import HandfulError
from handful.core.images.labels.text_files import text_of
from handful.core.images.layouts.classes import Sorting, refused
from handful.core.images.sources import Source

# Such as `3 mango`, `3. "mango",` and `mango/`.
_DRESSED = re.compile(r"""^(?:\d+[.):,;]?\s+)?["']?(.*?)["']?[\s,;/\\]*$""")


def in_order(sorting: Sorting, orders: Sequence[Source], known: Container[str]) -> Sorting:
    """Each list orders the classes that have pictures below its own folder, where they stand."""
    names, notes = [one.name for one in sorting.classes], Sorting()
    for order in reversed(orders):  # so that an outer list has the last word
        folder = order.path.removesuffix(PurePath(order.path).name)
        below = {name_key(e.name) for e in sorting.examples if e.source.path.startswith(folder)}
        if len(below) > 1:
            listed, unmatched = _ordered([n for n in names if name_key(n) in below], order, known)
            names = [listed.pop(0) if name_key(name) in below else name for name in names]
            for line in unmatched:
                notes += refused([order], f"{line} names no class here.", on_purpose=True)
    places = {name_key(name): place for place, name in enumerate(names)}
    examples = sorted(sorting.examples, key=lambda one: places[name_key(one.name)])
    return replace(sorting, examples=tuple(examples)) + notes


def _ordered(names: list[str], order: Source, known: Container[str]) -> tuple[list[str], list[str]]:
    """Classes that the list lacks come last. Also gives the lines that name no class."""
    here, listed, unmatched = ByName((name, name) for name in names), {}, {}
    for number, line in enumerate(map(str.strip, text_of(order).splitlines()), 1):
        bare = _DRESSED.sub(r"\1", line)
        if name := here.get(line) or here.get(bare):
            listed[name] = number
        elif bare and not (line.startswith("#") or line in known or bare in known):
            unmatched[number] = line
    unlisted = [name for name in names if name not in listed]
    if unmatched and unlisted:  # the line was probably meant for that class
        number, line = min(unmatched.items())
        (closest,) = difflib.get_close_matches(line, unlisted, n=1, cutoff=0)
        raise HandfulError(
            f"Line {number} of {order.path}, '{line}', names no class here, and '{closest}' is "
            "not in that list. Correct the line, or remove the file."
        )
    return [*listed, *unlisted], [f"Line {at}, '{line}'," for at, line in unmatched.items()]
