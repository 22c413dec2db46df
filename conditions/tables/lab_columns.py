"""The names and texts under which a lab's own columns travel, from a conditions file or with other programs' data."""

import re
from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc

from conditions.tables.table import Table, plain
from conditions.tables.writing import unescaped

# Columns that `analyze`, BIDS and `align` put beside a trial's.
ADDED_LATER = """
    onset duration response_time sample value trial_type event recorded trigger_status recording recording_sample
    corrected_onset corrected_sample display_lag_ms trial_counts time_counts
""".split()  # noqa: SIM905


def tidy_name(heading: str) -> str:
    """A name that any statistics program takes."""
    return re.sub(r"[\W_]+", "_", plain(heading)).strip("_")


def lab_name(table: Table, at: int, ours: Collection[str]) -> str:
    name = tidy_name(table.headings[at]) or f"column_{at + 1}"
    return f"lab_{name}" if name in ours or name in ADDED_LATER else name


def lab_texts(table: Table, at: int) -> pa.Array:
    """Null where empty. A column of numbers gets a dot for its decimal comma."""
    cells = table.distinct(at)
    texts = cells.texts
    if table.delimiter == ";" and pc.all(pc.match_substring_regex(texts, r"^(-?\d+(,\d+)?)?$")).as_py():
        texts = pc.replace_substring(texts, ",", ".")
    meanings = pa.array([unescaped(text) or None for text in texts.to_pylist()], pa.string())
    return meanings.dictionary_encode().take(cells.of_row)
