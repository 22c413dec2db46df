"""Independent random streams from one seed, so that a resumed run keeps its plan."""

import hashlib
from random import Random

SEED_LIMIT = 10**9  # Short enough for a spreadsheet to keep every digit.


def derive(seed: int, *labels: object) -> int:
    digest = hashlib.sha256(repr((seed, *labels)).encode("utf-8")).digest()
    return int.from_bytes(digest[:8], "big") % SEED_LIMIT


def stream(seed: int, *labels: object) -> Random:
    return Random(derive(seed, *labels))
