"""NA and its like in the columns that say whose run it is. R and spreadsheets write them for an empty cell."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis.reading.discovery import Source
from conditions.tables.cells import MISSING_TEXTS
from conditions.tables.table import Array, to_mask

# Fewer than for an ID, since an arm or a visit may well be called "none".
_NA_TEXTS = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL")
_LABEL_COLUMNS = ("arm", "run_id", "protocol", "timepoint", "step", "started_at")


def rows_without_an_id(ids: pa.DictionaryArray, source_of_row: Array, sources: Sequence[Source]) -> Array:
    """Find the rows whose ID stands for a missing value. In a file that is named for NA, NA is somebody's initials."""
    missing_texts = [text for text in ids.dictionary.to_pylist() if text.casefold() in MISSING_TEXTS]
    rows = []
    for row in np.flatnonzero(_is_among(ids, missing_texts)).tolist():
        named_run = sources[source_of_row[row]].named_run
        is_named_for_it = named_run is not None and named_run.participant == ids[row].as_py()
        if not is_named_for_it:
            rows.append(row)
    return np.array(rows, dtype=int)


def without_na_labels(values: Mapping[str, pa.Array]) -> dict[str, pa.Array]:
    """Return those label columns that hold an NA, with such cells emptied."""
    is_na = {}
    for name in _LABEL_COLUMNS:
        is_text_column = name in values and pa.types.is_dictionary(values[name].type)
        if is_text_column:
            is_na[name] = _is_among(values[name], _NA_TEXTS)
    if "arm" in is_na and "step" in is_na:
        # Only a study's own runs have a step, so there NA is an arm's name, such as "non-adaptive".
        has_no_step = is_na["step"] | to_mask(values["step"].is_null())
        is_na["arm"] &= has_no_step
    return {name: pc.if_else(mask, None, values[name]) for name, mask in is_na.items() if mask.any()}


def _is_among(column: pa.DictionaryArray, texts: Sequence[str]) -> Array:
    # Looking at the distinct texts first saves a pass over a million rows.
    if set(texts).isdisjoint(column.dictionary.to_pylist()):
        return np.zeros(len(column), dtype=bool)
    return to_mask(pc.is_in(column, pa.array(texts)))
