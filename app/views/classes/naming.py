"""Checking a typed name while its dialog is still open, so that a refusal loses nothing."""

from handful.core.common.names import ByName, clean_name
from handful.core.common.snapshots import ClassInfo, Snapshot
from handful.core.errors import HandfulError


def class_called(snapshot: Snapshot | None, name: str) -> ClassInfo | None:
    classes = snapshot.classes if snapshot else ()
    return ByName((info.name, info) for info in classes).get(name)


def name_problem(snapshot: Snapshot | None, name: str) -> str:
    """Why that can be the name of no class, present or new. Empty if it can."""
    try:
        class_called(snapshot, name) or clean_name(name)
    except HandfulError as error:
        return str(error) if name.strip() else "A class needs a name."
    return ""
