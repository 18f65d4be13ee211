"""What an embedding is of: a picture, a view of it and a network; or a class's words."""

import hashlib
import json
from functools import lru_cache
from typing import NamedTuple

from handful.core.storage.state import DIGEST_BYTES

WHOLE = "whole"
SHEET = "sheet"
WORDS = "words"


class VectorKey(NamedTuple):
    digest: bytes
    view: str
    network: str  # its fingerprint


@lru_cache(1 << 15)
def words_digest(name: str, description: str) -> bytes:
    return hashlib.sha256(json.dumps([name, description]).encode()).digest()[:DIGEST_BYTES]
