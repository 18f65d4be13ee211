"""Changing a frozen record of settings by `name=value` texts, as typed on a command line."""

import dataclasses
import math
from collections.abc import Iterable
from typing import Any, TypeVar

from handful.core.errors import HandfulError

Settings = TypeVar("Settings")

_SWITCHES = {"true": True, "false": False, "on": True, "off": False}


def _parsed(name: str, text: str, current: Any) -> Any:
    try:
        value = _SWITCHES[text.lower()] if isinstance(current, bool) else type(current)(text)
        if isinstance(value, float) and not math.isfinite(value):
            raise ValueError(text)
    except (KeyError, ValueError):
        raise HandfulError(
            f"'{text}' is not a value for {name}. Give one like {str(current).lower()}."
        ) from None
    return value


def setting_name(assignment: str) -> str:
    return assignment.partition("=")[0].strip().replace("-", "_")


def with_settings(
    settings: Settings, assignments: Iterable[str], also: Iterable[str] = ()
) -> Settings:
    """A copy of the dataclass `settings`. Each value takes the type of the one it replaces.

    `also` names the settings that the caller has dealt with, for the message about a wrong one.
    """
    record: Any = settings
    names = [field.name for field in dataclasses.fields(record) if field.name != "name"]
    changes = {}
    for assignment in assignments:
        name, text = setting_name(assignment), assignment.partition("=")[2]
        if name not in names:
            raise HandfulError(
                f"There is no setting called '{name}'. "
                f"Write name=value with one of: {', '.join([*also, *names])}."
            )
        changes[name] = _parsed(name, text.strip(), getattr(record, name))
    return dataclasses.replace(record, **changes)
