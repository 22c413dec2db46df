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
from conditions.tables.numerals import readings
from conditions.tables.table import Array

_MONTH = "(jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*"
_SPREADSHEET_BAIT = re.compile(rf"\d+(-\d+)+|\d+e-?\d+|(\d+-?)?{_MONTH}-?\d*|true|false|wahr|falsch", re.IGNORECASE)


def restored(ids: pa.DictionaryArray, of_source: Array, sources: Sequence[Source], problems: Problems) -> pa.Array:
    names, codes = ids.dictionary.to_pylist(), ids.indices.fill_null(-1).to_numpy().copy()
    changes = np.flatnonzero((np.diff(codes, prepend=-2) != 0) | (np.diff(of_source, prepend=-1) != 0))
    in_file: dict[int, dict[str, int]] = defaultdict(dict)
    for source, code in zip(of_source[changes].tolist(), codes[changes].tolist(), strict=True):
        if code >= 0:
            in_file[source][names[code]] = code
    for index, found in in_file.items():
        if not (named := sources[index].named):
            continue
        path, true_id = sources[index].path, named.participant
        for cell, code in found.items():
            if cell == true_id or (folded(cell) == folded(true_id) and not _SPREADSHEET_BAIT.fullmatch(true_id)):
                continue
            if _is_mangled(cell, true_id, alone=len(found) == 1):
                if true_id not in names:
                    names.append(true_id)
                codes[(of_source == index) & (codes == code)] = names.index(true_id)
                problems.add("warning", path, f"The ID '{cell}' was restored to '{true_id}' from the file's name.")
            elif len(found) == 1:
                problems.add("warning", path, f"The file is named for '{true_id}' but holds '{cell}', which was used.")
    return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), pa.array(names, pa.string()))


def _is_mangled(cell: str, true_id: str, alone: bool) -> bool:
    if not (true_id.isascii() and true_id.isdigit()):
        return alone and bool(_SPREADSHEET_BAIT.fullmatch(true_id) or not true_id.isascii())
    if len(true_id) > 15 and cell[:1] == true_id.lstrip("0")[:1]:  # A spreadsheet keeps only 15 digits.
        return True
    tolerance = 0.01 if "e" in cell.lower() else 1e-14
    return any(math.isclose(value, int(true_id), rel_tol=tolerance) for value in readings(cell))
