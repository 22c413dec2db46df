"""IDs that a spreadsheet made into numbers, dates or question marks, put back from the file's name."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from analysis.reading.discovery import Source
from analysis.records.problems import Problems
from conditions.config.ids import folded
from conditions.tables.numerals import possible_numbers
from conditions.tables.table import Array

_MONTH = "(jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*"
# IDs that are more than digits, and that a spreadsheet still takes for a value.
_TAKEN_FOR_A_VALUE = re.compile(
    rf"""
      \d+ (-\d+)+                   # 1-2 becomes a date,
    | (\d+-?)? {_MONTH} -? \d*      # and so does MAR1.
    | \d+ e -? \d+                  # 1e5 becomes 1.00E+05.
    | true | false | wahr | falsch
    """,
    re.IGNORECASE | re.VERBOSE,
)
_SPREADSHEET_DIGITS = 15  # A spreadsheet keeps no more digits of a number.
_EXPONENT_TOLERANCE = 0.01  # A number that is saved as 1.23E+11 keeps only three digits.
_ROUNDING_TOLERANCE = 1e-14
_EMPTY = -1  # The code of an empty cell.


def restore_ids(
    ids: pa.DictionaryArray, source_of_row: Array, sources: Sequence[Source], problems: Problems
) -> pa.Array:
    """Return the participant column with mangled IDs put back. Warn of each, and of a file named for another ID."""
    texts = ids.dictionary.to_pylist()
    codes = ids.indices.fill_null(_EMPTY).to_numpy().copy()  # For each row, an index into `texts`.
    for source, codes_in_file in _codes_by_source(codes, source_of_row).items():
        named_run = sources[source].named_run
        if not named_run:
            continue
        path = sources[source].path
        true_id = named_run.participant
        is_only_id = len(codes_in_file) == 1
        for code in codes_in_file:
            cell = texts[code]
            if _is_same_id(cell, true_id):
                continue
            if _is_mangled(cell, true_id, is_only_id):
                if true_id not in texts:
                    texts.append(true_id)
                codes[(source_of_row == source) & (codes == code)] = texts.index(true_id)
                problems.add("warning", path, f"The ID '{cell}' was restored to '{true_id}' from the file's name.")
            elif is_only_id:
                problems.add("warning", path, f"The file is named for '{true_id}' but holds '{cell}', which was used.")
    return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes == _EMPTY), pa.array(texts, pa.string()))


def _codes_by_source(codes: Array, source_of_row: Array) -> dict[int, list[int]]:
    """List the codes of the distinct IDs in each file."""
    # Of a million rows, only the few that differ from the row above need a look.
    differs_from_above = np.ones(len(codes), dtype=bool)
    differs_from_above[1:] = (np.diff(codes) != 0) | (np.diff(source_of_row) != 0)
    rows = np.flatnonzero(differs_from_above & (codes != _EMPTY))
    distinct_pairs = dict.fromkeys(zip(source_of_row[rows].tolist(), codes[rows].tolist(), strict=True))
    codes_by_source = defaultdict(list)
    for source, code in distinct_pairs:
        codes_by_source[source].append(code)
    return codes_by_source


def _is_same_id(cell: str, true_id: str) -> bool:
    """Say whether a cell needs no repair. Letter case counts only where a spreadsheet changes it, as in TRUE."""
    if cell == true_id:
        return True
    return folded(cell) == folded(true_id) and not _TAKEN_FOR_A_VALUE.fullmatch(true_id)


def _is_mangled(cell: str, true_id: str, is_only_id: bool) -> bool:
    """Say whether a spreadsheet may have made this cell of the true ID."""
    is_a_number = true_id.isascii() and true_id.isdigit()
    if not is_a_number:
        # A date or question marks cannot be traced back to an ID, so the file must hold no other.
        is_at_risk = bool(_TAKEN_FOR_A_VALUE.fullmatch(true_id)) or not true_id.isascii()
        return is_only_id and is_at_risk
    has_same_first_digit = cell[:1] == true_id.lstrip("0")[:1]
    if len(true_id) > _SPREADSHEET_DIGITS and has_same_first_digit:
        return True
    tolerance = _EXPONENT_TOLERANCE if "e" in cell.lower() else _ROUNDING_TOLERANCE
    return any(math.isclose(value, int(true_id), rel_tol=tolerance) for value in possible_numbers(cell))
