"""Roboflow saves a picture several times, turned and tinted, under names alike up to `.rf.`."""

import re
from collections import defaultdict
from dataclasses import replace

from handful.core.images.layouts.classes import Sorting, refused
from handful.core.images.sources import Source

_COPY = re.compile(r"([^/\\]+)\.rf\.\w+\.\w+$")


def without_copies(sorting: Sorting) -> Sorting:
    """Copies would weigh as several pictures, and one in the test half would be no test."""
    classes: dict[Source, set[str]] = defaultdict(set)
    for one in sorted(sorting.examples, key=lambda one: one.held_out):
        if ".rf." in one.source.path:
            classes[one.source].add(one.name)
    first: dict[tuple[str, frozenset[str]], Source] = {}
    copies = {
        source: None
        for source, names in classes.items()
        if (found := _COPY.search(source.path))
        and first.setdefault((found[1], frozenset(names)), source) != source
    }
    kept = tuple(one for one in sorting.examples if one.source not in copies)
    reason = "It is one of Roboflow's altered copies of a picture that is used."
    return replace(sorting, examples=kept) + refused(copies, reason, on_purpose=True)
