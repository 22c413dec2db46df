"""Independent random streams from one seed, so that a resumed run keeps its plan."""

import hashlib
from random import Random

SEED_LIMIT = 10**9  # Seeds stay below this, so that a spreadsheet keeps every digit.


def derive(seed: int, *labels: object) -> int:
    """Return a new seed that depends only on this seed and these labels, and is the same on every computer."""
    digest = hashlib.sha256(repr((seed, *labels)).encode("utf-8")).digest()
    return int.from_bytes(digest[:8], "big") % SEED_LIMIT


def stream(seed: int, *labels: object) -> Random:
    """Return a random number generator for one part of a plan.

    The same seed and labels always give the same draws, so a resumed run keeps its plan. Other labels give independent
    draws, so adding a practice trial does not change the test trials.

    Args:
        seed: The run's seed, `run.seed`.
        labels: Any number of texts or whole numbers that name the part. Their `repr` is what counts, so it must be
            the same in every run.

    Example:
        digits = [1, 2, 3, 4]
        stream(run.seed, "test", block_number).shuffle(digits)
    """
    return Random(derive(seed, *labels))
