"""Bringing a file of an earlier format up to date. The caller holds the one transaction."""

import hashlib
import json
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import PureWindowsPath

from handful.core.storage import review_table, schema
from handful.core.storage.vectors import WHOLE

# Two of format 1's backbone names now stand for larger backbones.
_RENAMED = {"default": "quick", "accurate": "dinov2-b"}


def version_of(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def migrate(database: sqlite3.Connection) -> None:
    for version in range(version_of(database), schema.FORMAT_VERSION):
        _STEPS[version](database)
        database.execute(f"PRAGMA user_version = {version + 1}")


def _from_1(database: sqlite3.Connection) -> None:
    network = _backbone_from_1(database)
    _rebuild(
        database,
        "classes",
        "id, name, session, carried_mean, carried_digests, '', '', 0, x'', '', born, died",
    )
    # A base model's images have no pictures to find scenes in. Corrections show in the history.
    _rebuild(
        database,
        "images",
        """id, class_id, session, role, source, digest, CASE source WHEN '' THEN id ELSE 0 END,
        born IN (SELECT number FROM revisions WHERE label LIKE 'Correct %'), '[]', 0, '[]',
        born, died""",
    )
    _rebuild(database, "embeddings", "digest, ?, ?, vector", WHOLE, network)
    database.execute("ALTER TABLE pictures ADD COLUMN taken TEXT")
    # These scored a frame by its own burst. They are worked out again from the rows.
    database.execute("DROP TABLE figures")
    database.execute(schema.creation_of("figures"))
    database.execute("DELETE FROM arrays WHERE name = 'scorecard'")
    for statement in schema.INDEXES:
        database.execute(statement)
    review_table.migrate_from_1(database)


def _from_2(database: sqlite3.Connection) -> None:
    for statement in (schema.creation_of("fit_rows"), *schema.INDEXES_SINCE_3):
        database.execute(statement)


def _from_3(database: sqlite3.Connection) -> None:
    """The head is fitted again when the project opens, and the scenes are looked for again."""
    database.execute("DELETE FROM arrays WHERE name IN ('head', 'lens', 'scorecard')")
    database.execute("DELETE FROM fit_rows")
    database.executemany("UPDATE images SET role = 'shot' WHERE id = ?", zip(_set_aside(database)))
    database.execute(
        """UPDATE images SET scene = 0 WHERE source != '' AND scene IN
        (SELECT scene FROM images GROUP BY scene HAVING count(DISTINCT id) > 1)"""
    )
    # The default of this setting has changed.
    database.execute(
        """UPDATE settings SET value = json_remove(value, '$.glance_doubt')
        WHERE key = 'method' AND json_extract(value, '$.glance_doubt') = 0.1"""
    )


def _from_4(database: sqlite3.Connection) -> None:
    kept = "id, class_id, session, role, source, digest, scene, picked, boxes"
    _rebuild(database, "images", f"{kept}, 0, '[]', born, died")
    review_table.migrate_from_4(database)
    kept = "id, name, session, carried_mean, carried_digests, description, code, by_name, cover"
    _rebuild(database, "classes", f"{kept}, '', born, died")
    for statement in (schema.creation_of("parts"), *schema.INDEXES, *schema.INDEXES_SINCE_5):
        database.execute(statement)
    # A close look's head is fitted again when the project opens.
    database.execute(
        """DELETE FROM arrays WHERE name IN ('head', 'scorecard')
        AND EXISTS (SELECT 1 FROM settings WHERE key = 'look' AND value = '"close"')"""
    )


def _set_aside(database: sqlite3.Connection) -> list[int]:
    """The ids of the taught pictures that format 3 kept as tests.

    They were numbered among their lesson's examples, and came from the same folders. The user's own
    test pictures were numbered after those.
    """
    query = """SELECT id, class_id, session, role = 'held out', source, min(born) FROM images
        WHERE source != '' AND NOT picked GROUP BY id ORDER BY id"""
    lessons: dict[tuple[int, int], tuple[dict[int, str], ...]] = defaultdict(lambda: ({}, {}))
    for number, class_id, session, held_out, source, _ in database.execute(query):
        lessons[class_id, session][held_out][number] = str(PureWindowsPath(source).parent)
    found = []
    for learned, held in lessons.values():
        if learned and held and min(held) < max(learned) and {*held.values()} & {*learned.values()}:
            folders = {*learned.values(), *(held[it] for it in held if it < max(learned))}
            run = max(learned)
            while held.get(run + 1) in folders:
                run += 1
            found += [number for number in held if number <= run]
    return found


def _backbone_from_1(database: sqlite3.Connection) -> str:
    """Make the one network a list of one. Returns its fingerprint, as format 1 defined it."""
    (text,) = database.execute("SELECT value FROM settings WHERE key = 'backbone'").fetchone()
    network = json.loads(text)
    name = _RENAMED.get(network["name"], network["name"]) if network["repo"] else network["name"]
    backbone = {"name": name, "title": network["title"], "networks": [network]}
    database.execute("UPDATE settings SET value = ? WHERE key = 'backbone'", [json.dumps(backbone)])
    labels = ("name", "title", "repo", "revision", "download_bytes")
    essence = {key: value for key, value in dict(network).items() if key not in labels}
    return hashlib.sha256(json.dumps(essence, sort_keys=True).encode()).hexdigest()[:20]


def _rebuild(database: sqlite3.Connection, table: str, columns: str, *values: str) -> None:
    database.execute(f"ALTER TABLE {table} RENAME TO outgoing")
    database.execute(schema.creation_of(table))
    database.execute(f"INSERT INTO {table} SELECT {columns} FROM outgoing", values)
    database.execute("DROP TABLE outgoing")


_STEPS: Mapping[int, Callable[[sqlite3.Connection], None]] = dict(
    enumerate((_from_1, _from_2, _from_3, _from_4), start=1)
)
