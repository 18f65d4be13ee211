"""Telling a product list from a table of labels, when either may be dropped."""

import os
import re
from contextlib import suppress

from handful.core.common.name_lists import table_of_names
from handful.core.errors import HandfulError
from handful.core.images import formats
from handful.core.images.labels.gathering import named_table
from handful.core.images.labels.tables import NoHeader, read_table
from handful.core.images.labels.text_files import text_of
from handful.core.images.sources import Source
from handful.core.images.walking import opened
from handful.core.jobs import Job

_OF_PRODUCTS = re.compile(r"(?:code|sku|plu|price|description)\b", re.IGNORECASE)


def list_of_names(given: object, job: Job) -> str | None:
    """The text of a file that was given alone, lists names under a header, and finds no picture."""
    path = given[0] if isinstance(given, list | tuple) and len(given) == 1 else given
    if not isinstance(path, str | os.PathLike):
        return None
    if formats.suffix_of(os.fspath(path)) not in (".csv", ".tab", ".tsv", ".txt"):
        return None
    if not isinstance(source := opened(path, job), Source):
        return None
    text = text_of(source)
    try:
        read_table(source)
    except NoHeader:
        return text if table_of_names(text) else None
    except HandfulError:
        return None
    if not _OF_PRODUCTS.search(text[:500]):  # a table of labels, even if its pictures are missing
        return None
    with suppress(HandfulError):
        named_table(source, (), job)
        return None
    return text if table_of_names(text) else None
