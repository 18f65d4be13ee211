"""The project file's tables. docs/format.md describes them."""

FORMAT_VERSION = 5

# A row counts from revision `born` until revision `died`.
_LIFE = "born INTEGER NOT NULL, died INTEGER"

TABLES = {
    "settings": "key TEXT PRIMARY KEY, value TEXT NOT NULL",
    "arrays": "name TEXT PRIMARY KEY, checksum INTEGER NOT NULL, data BLOB NOT NULL",
    "revisions": "number INTEGER PRIMARY KEY, label TEXT NOT NULL",
    "classes": f"""id INTEGER NOT NULL, name TEXT NOT NULL, session INTEGER NOT NULL,
        carried_mean BLOB NOT NULL, carried_digests BLOB NOT NULL, description TEXT NOT NULL,
        code TEXT NOT NULL, by_name INTEGER NOT NULL, cover BLOB NOT NULL, verdict TEXT NOT NULL,
        {_LIFE}""",
    "images": f"""id INTEGER NOT NULL, class_id INTEGER NOT NULL, session INTEGER NOT NULL,
        role TEXT NOT NULL, source TEXT NOT NULL, digest BLOB NOT NULL, scene INTEGER NOT NULL,
        picked INTEGER NOT NULL, boxes TEXT NOT NULL, complete INTEGER NOT NULL,
        rejected TEXT NOT NULL, {_LIFE}""",
    "figures": f"id INTEGER NOT NULL, base TEXT NOT NULL, new TEXT NOT NULL, {_LIFE}",
    "embeddings": """digest BLOB NOT NULL, view TEXT NOT NULL, network TEXT NOT NULL,
        vector BLOB NOT NULL, PRIMARY KEY (digest, view, network)""",
    "pictures": """digest BLOB PRIMARY KEY, thumbnail BLOB NOT NULL, picture BLOB NOT NULL,
        taken TEXT""",
    "fit_rows": f"""kind TEXT NOT NULL, id INTEGER NOT NULL, {_LIFE}, checksum INTEGER NOT NULL,
        data BLOB NOT NULL""",
    "parts": """number INTEGER PRIMARY KEY, time TEXT NOT NULL, shift TEXT NOT NULL,
        path TEXT NOT NULL, verdict TEXT NOT NULL, label TEXT, confidence REAL, box TEXT,
        error TEXT, model TEXT NOT NULL, stamp TEXT NOT NULL""",
}
INDEXES = (
    "CREATE INDEX images_by_id ON images (id)",
    "CREATE INDEX classes_by_id ON classes (id)",
)
INDEXES_SINCE_3 = (
    "CREATE INDEX fit_rows_by_death ON fit_rows (died, kind, id)",
    "CREATE INDEX fit_rows_by_birth ON fit_rows (born)",
    # The times lie behind the pictures, all of which would have to be read.
    "CREATE INDEX pictures_by_time ON pictures (taken, digest) WHERE taken IS NOT NULL",
)
INDEXES_SINCE_5 = (
    "CREATE INDEX parts_by_shift ON parts (shift, verdict, label)",
    "CREATE INDEX parts_by_file ON parts (path, stamp)",
)


def creation_of(table: str) -> str:
    return f"CREATE TABLE {table} ({TABLES[table]})"


def statements() -> tuple[str, ...]:
    # It imports NumPy, and the start page imports this module before its first paint.
    from handful.core.storage import review_table

    indexes = *INDEXES, *INDEXES_SINCE_3, *INDEXES_SINCE_5
    return (*map(creation_of, TABLES), *indexes, *review_table.SCHEMA)
