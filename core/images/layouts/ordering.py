"""The order of classes, from `class_order.txt`."""

import difflib
import re
from collections.abc import Collection
from dataclasses import replace

from handful.core.common.names import name_key
from handful.core.errors import HandfulError
from handful.core.images.layouts.classes import Sorting, refused
from handful.core.images.layouts.text_files import text_of
from handful.core.images.sources import Source

# Such as `3 mango`, `3. "mango",` and `mango/`.
_DRESSED = re.compile(r"""^(?:\d+[.):,;]?\s+)?["']?(.*?)["']?[\s,;/\\]*$""")


def ordered(sorting: Sorting, order: Source, known: Collection[str]) -> Sorting:
    """Classes that the list lacks come last. `known` holds the keys of classes taught before."""
    names = {name_key(one.name): one.name for one in sorting.classes}
    rank: dict[str, int] = {}
    unmatched: list[tuple[int, str]] = []
    for number, line in enumerate(map(str.strip, text_of(order).splitlines()), 1):
        keys = [name_key(line), name_key(_DRESSED.sub(r"\1", line))]
        if key := next((key for key in keys if key in names), None):
            rank.setdefault(key, number)
        elif keys[1] and not line.startswith("#") and not any(key in known for key in keys):
            unmatched.append((number, line))
    unlisted = [name for key, name in names.items() if key not in rank]
    if unmatched and unlisted:  # the line was probably meant for that class
        number, line = unmatched[0]
        (closest,) = difflib.get_close_matches(line, unlisted, n=1, cutoff=0)
        raise HandfulError(
            f"Line {number} of {order.path}, '{line}', names no class here, and '{closest}' is "
            "not in that list. Correct the line, or remove the file."
        )
    notes = (
        refused([order], f"Line {number}, '{line}', names no class here.", on_purpose=True)[0]
        for number, line in unmatched
    )
    classes = sorted(sorting.classes, key=lambda one: rank.get(name_key(one.name), float("inf")))
    return replace(sorting, classes=tuple(classes), left_out=(*sorting.left_out, *notes))
