"""Decisions that teach nothing, which undo takes back like any other, and the spot check's draw."""

import sqlite3
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from handful.core.storage.review_table import ReviewTable
from handful.core.storage.state import DIGEST_BYTES, State
from handful.core.storage.store import Change, Store

WITNESSES = 16

Decisions = Mapping[bytes, int | None]  # by digest: the class accepted, or None if ignored


class Drawn(NamedTuple):
    """The answer that a picture had when a spot check picked it."""

    class_id: int
    confidence: float


def read_decisions(store: Store) -> dict[bytes, int | None]:
    """Those in force. One for a deleted class is not, and one for a merged class follows it."""
    query = """SELECT digest, class_id FROM review_decisions
        WHERE born <= :at AND (died IS NULL OR died > :at)"""
    with store.reading() as database:
        heirs = _heirs(database, store.state)
        rows = database.execute(query, {"at": store.revision})
        return {digest: heirs.get(id) for digest, id in rows if id is None or id in heirs}


def decide(store: Store, label: str, made: Decisions, withdrawn: Iterable[bytes] = ()) -> None:
    with store.writing() as database:
        store.commit(Change(label, store.state))
        now = store.revision
        database.executemany(
            "UPDATE review_decisions SET died = ? WHERE digest = ? AND died IS NULL",
            ((now, digest) for digest in (*made, *withdrawn)),
        )
        database.executemany(
            "INSERT INTO review_decisions VALUES (?, ?, ?, NULL)",
            ((digest, class_id, now) for digest, class_id in made.items()),
        )
        _note_witnesses(database, store.state)


def read_draw(store: Store) -> dict[bytes, Drawn]:
    """Without those whose class has been deleted."""
    with store.reading() as database:
        heirs = _heirs(database, store.state)
        rows = database.execute("SELECT * FROM review_checks ORDER BY rowid")
        return {digest: Drawn(heirs[id], chance) for digest, id, chance in rows if id in heirs}


def write_draw(store: Store, draw: Mapping[bytes, Drawn]) -> None:
    with ReviewTable(store).writing() as database:
        database.execute("DELETE FROM review_checks")
        rows = [(digest, *drawn) for digest, drawn in draw.items()]
        database.executemany("INSERT INTO review_checks VALUES (?, ?, ?)", rows)
        _note_witnesses(database, store.state)


def read_heirs(store: Store) -> dict[int, int]:
    """For each class, and each that was merged since `note_witnesses`, its present id."""
    with store.reading() as database:
        return _heirs(database, store.state)


def note_witnesses(store: Store) -> None:
    with ReviewTable(store).writing() as database:
        _note_witnesses(database, store.state)


def _examples(state: State) -> dict[int, list[bytes]]:
    examples = {row.id: _split(row.carried_digests) for row in state.classes}
    for image in state.learned:
        examples[image.class_id].append(image.digest)
    return examples


def _split(digests: bytes) -> list[bytes]:
    return [digests[at : at + DIGEST_BYTES] for at in range(0, len(digests), DIGEST_BYTES)]


def _note_witnesses(database: sqlite3.Connection, state: State) -> None:
    """A few examples of each class. Should the class go, they show where it went."""
    database.executemany(
        "REPLACE INTO review_witnesses VALUES (?, ?)",
        ((class_id, b"".join(some[:WITNESSES])) for class_id, some in _examples(state).items()),
    )


def _heirs(database: sqlite3.Connection, state: State) -> dict[int, int]:
    heirs = {row.id: row.id for row in state.classes}
    witnesses = database.execute("SELECT class_id, digests FROM review_witnesses").fetchall()
    if gone := [(class_id, digests) for class_id, digests in witnesses if class_id not in heirs]:
        homes = {digest: home for home, some in _examples(state).items() for digest in some}
        for class_id, digests in gone:
            went = [homes[digest] for digest in _split(digests) if digest in homes]
            # Most of them, to one class: a stray that was moved before a deletion is no merge.
            if len(set(went)) == 1 and 2 * len(went) > len(digests) // DIGEST_BYTES:
                heirs[class_id] = went[0]
    return heirs
