"""A list of class names, as people type one or paste it from elsewhere."""

import re

from handful.core.common.names import name_key, tidy

_BULLET = re.compile(r"^\s*(?:[-*•–·]|\d{1,4}[.)])\s+")
_BEFORE_DESCRIPTION = re.compile(r"\t|:\s")
_HEADERS = {"name", "names", "class", "classes", "label", "labels"}


def listed_names(text: str) -> dict[str, str]:
    """Each name with its description, which follows a tab or a colon and may be empty.

    One name a line. A single line of three or more may have commas, semicolons or tabs instead.
    """
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if len(lines) == 1 and ": " not in lines[0]:
        parts = re.split(r"[,;]\s|;|\t|(?<!\d),", lines[0])
        lines = parts if len(parts) > 2 else lines
    names: dict[str, tuple[str, str]] = {}
    for number, line in enumerate(lines):
        name, *rest = _BEFORE_DESCRIPTION.split(_BULLET.sub("", line), maxsplit=1)
        name, words = _bare(name), _bare("".join(rest))
        is_header = number == 0 and len(lines) > 1 and words.lower() == "description"
        if name and not (is_header and name.lower() in _HEADERS):
            first, earlier = names.get(name_key(name), (name, ""))
            names[name_key(name)] = first, earlier or words
    return dict(names.values())


def _bare(cell: str) -> str:
    cell = tidy(cell).rstrip(",;:")
    return cell[1:-1].strip() if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell
