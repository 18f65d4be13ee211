import sqlite3

from handful.core.storage.review_table import migrate_from_1

FIRST_RELEASE = """
CREATE TABLE review_images (id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, stamp TEXT NOT NULL,
    digest BLOB, backbone TEXT, error TEXT);
CREATE TABLE review_embeddings (id INTEGER PRIMARY KEY, vector BLOB NOT NULL);
CREATE TABLE review_version (id INTEGER PRIMARY KEY, version TEXT NOT NULL);
INSERT INTO review_images VALUES (4, '/card/site 1/a.jpg', '1 2', x'01', 'net', NULL),
    (7, '/card/site 2/b.jpg', '3 4', NULL, 'net', 'Damaged.');
INSERT INTO review_embeddings VALUES (4, x'0102');
"""


def test_a_review_of_the_first_release_becomes_one_batch():
    database = sqlite3.connect(":memory:")
    database.executescript(FIRST_RELEASE)
    migrate_from_1(database)
    query = """SELECT path, root, name, digest, error, vector FROM review_images
        JOIN review_batches ON batch = number LEFT JOIN review_embeddings USING (id)"""
    assert database.execute(query).fetchall() == [
        ("/card/site 1/a.jpg", "/card", "card", b"\1", None, b"\1\2"),
        ("/card/site 2/b.jpg", "/card", "card", None, "Damaged.", None),
    ]
    database.close()
