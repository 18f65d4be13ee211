"""How an example is drawn in a grid."""

from pathlib import PurePath

from handful.app.widgets.lists import Tile
from handful.core.common.snapshots import ExampleInfo


def example_tile(example: ExampleInfo, likelier: str = "") -> Tile:
    """`likelier` is the class that it probably belongs to instead."""
    notes = [example.source]
    if example.held_out:
        notes.append("A test image: it measures accuracy, and is not learned from.")
    if likelier:
        notes.append(f"Probably mislabelled: it looks like “{likelier}”.")
    return Tile(
        example.thumbnail,
        f"{likelier}?" if likelier else PurePath(example.source).name,
        tone="warning" if likelier else "accent",
        badge="warning" if likelier else "evaluate" * example.held_out,
        tip="\n".join(notes),
        boxes=example.boxes,
    )
