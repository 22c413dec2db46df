"""The names and texts of carried columns: a lab's own, from a conditions file or in other programs' data."""

import re
from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc

from conditions.tables.table import Table, plain_name
from conditions.tables.writing import unescaped

# Columns that `analyze`, BIDS and `align` put beside a trial's.
ADDED_LATER = """
    onset duration response_time sample value trial_type event recorded trigger_status recording recording_sample
    corrected_onset corrected_sample display_lag_ms trial_counts time_counts
""".split()  # noqa: SIM905
_EMPTY_OR_DECIMAL_COMMA_NUMBER = r"^(-?\d+(,\d+)?)?$"


def tidy_name(heading: str) -> str:
    """Turn a heading into a name that any statistics program takes: `RT (ms)` becomes `rt_ms`."""
    return re.sub(r"[\W_]+", "_", plain_name(heading)).strip("_")


def carried_name(table: Table, index: int, our_names: Collection[str]) -> str:
    """Return the name that a column is carried under. It gets `lab_` in front where we use that name ourselves."""
    name = tidy_name(table.headings[index]) or f"column_{index + 1}"
    if name in our_names or name in ADDED_LATER:
        return f"lab_{name}"
    return name


def carried_texts(table: Table, index: int) -> pa.Array:
    """Return a carried column's cells, null where empty. A column of numbers gets a dot for its decimal comma."""
    cells = table.distinct(index)
    texts = cells.texts
    if table.delimiter == ";":
        holds_only_numbers = pc.all(pc.match_substring_regex(texts, _EMPTY_OR_DECIMAL_COMMA_NUMBER)).as_py()
        if holds_only_numbers:
            texts = pc.replace_substring(texts, ",", ".")
    meanings = pa.array([unescaped(text) or None for text in texts.to_pylist()], pa.string())
    return meanings.dictionary_encode().take(cells.of_row)
