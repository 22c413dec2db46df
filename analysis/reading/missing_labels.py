"""NA and its like in the columns that say whose run it is. R and spreadsheets write them for an empty cell."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis.reading.discovery import Source
from conditions.tables.cells import MISSING
from conditions.tables.table import Array

# Fewer than for an ID, since an arm or a visit may well be called "none".
_NO_LABEL = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL")
_LABELS = ("run_id", "protocol", "timepoint", "step", "started_at")


def rows_without_an_id(values: Mapping[str, pa.Array], of_source: Array, sources: Sequence[Source]) -> Array:
    """Find the rows whose ID stands for a missing value. In a file that is named for NA, NA is somebody's initials."""
    ids = values["participant"]
    no_ids = [text for text in ids.dictionary.to_pylist() if text.casefold() in MISSING]
    rows = []
    for row in np.flatnonzero(_is_among(ids, no_ids)).tolist():
        named = sources[of_source[row]].named
        if not (named and named.participant == ids[row].as_py()):
            rows.append(row)
    return np.array(rows, dtype=int)


def without_na_labels(values: Mapping[str, pa.Array]) -> dict[str, pa.Array]:
    """Give the label columns that hold an NA, with those cells emptied."""
    is_na = {name: _is_among(values[name], _NO_LABEL) for name in ("arm", *_LABELS) if _is_text(values.get(name))}
    if "arm" in is_na and "step" in is_na and is_na["arm"].any():
        # Only a study's own runs have a step, so there NA is an arm's name, such as "non-adaptive".
        is_na["arm"] &= is_na["step"] | values["step"].is_null().to_numpy(zero_copy_only=False)
    return {name: pc.if_else(mask, None, values[name]) for name, mask in is_na.items() if mask.any()}


def _is_text(column: pa.Array | None) -> bool:
    return column is not None and bool(pa.types.is_dictionary(column.type))


def _is_among(column: pa.DictionaryArray, texts: Sequence[str]) -> Array:
    # Looking at the distinct texts first saves a pass over a million rows.
    if not set(texts) & set(column.dictionary.to_pylist()):
        return np.zeros(len(column), dtype=bool)
    found: Array = pc.is_in(column, pa.array(texts)).to_numpy(zero_copy_only=False)
    return found
