"""The fast way in: trials files exactly as we wrote them, parsed many at a time.

It only recognises clean files. Anything in doubt is handed back to `any_table`, which owns every message.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from conditions.columns import Column
from conditions.run_format.names import RunFiles
from conditions.run_format.versions import ADDED_IN

_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


@dataclass(frozen=True)
class Candidate:
    source: int
    header: bytes
    data: bytes
    rows: int


def recognise(source: int, named: RunFiles, data: bytes, columns: Sequence[Column]) -> Candidate | None:
    """A file with a header like ours whose every line is whole and starts with the ID in its name."""
    header = data[: data.find(b"\n") + 1]
    if not (_has_columns(header, tuple(columns)) and data.endswith(b"\n")):
        return None
    rows = data.count(b"\n") - 1
    line_start = f"\n{named.participant},".encode("utf-8", "replace")
    return Candidate(source, header, data, rows) if rows and data.count(line_start) == rows else None


@functools.lru_cache(maxsize=64)
def _has_columns(header: bytes, columns: tuple[Column, ...]) -> bool:
    names = header.decode("utf-8", "replace").removesuffix("\n").split(",")
    return (
        names[0] == "participant"
        and names[-1] == "simulated"
        and all(names.count(one.name) == 1 for one in columns if one.name in names or one.name not in ADDED_IN)
    )


def parse(task: str, columns: Sequence[Column], files: Sequence[Candidate]) -> tuple[list[pa.Table], list[Candidate]]:
    """Tables of the clean files, with `_source` and `_row`, and the files that were not clean."""
    start, counts = len(files[0].header), [file.rows for file in files]
    options = csv.ConvertOptions(
        column_types={column.name: _TYPES[column.kind] for column in columns},
        include_columns=[column.name for column in columns],
        include_missing_columns=True,
        null_values=[""],
        strings_can_be_null=True,
        true_values=["1"],
        false_values=["0"],
    )
    try:
        joined = b"".join([files[0].header, *(memoryview(file.data)[start:] for file in files)])
        table = csv.read_csv(
            pa.BufferReader(joined), csv.ReadOptions(use_threads=len(files) > 1), convert_options=options
        )
        checks = [replace(column, levels=(task,)) if column.name == "task" else column for column in columns]
        clean = table.num_rows == sum(counts) and all(_is_clean(table[column.name], column) for column in checks)
    except pa.ArrowInvalid:
        clean = False
    if clean:
        rows = np.concatenate([np.arange(2, count + 2) for count in counts])
        sources = np.repeat([file.source for file in files], counts)
        return [
            as_floats(table)
            .append_column("_source", pa.array(sources, pa.int64()))
            .append_column("_row", pa.array(rows, pa.int64()))
        ], []
    if len(files) == 1:
        return [], list(files)
    first, second = (parse(task, columns, half) for half in (files[: len(files) // 2], files[len(files) // 2 :]))
    return first[0] + second[0], first[1] + second[1]


def as_floats(table: pa.Table) -> pa.Table:
    """Every number and flag as a float, so that NaN can stand for an empty cell."""
    fields = [(field.name, pa.string() if field.type == pa.string() else pa.float64()) for field in table.schema]
    return table.cast(pa.schema(fields), safe=False)


def _is_clean(values: pa.ChunkedArray, column: Column) -> bool:
    if values.null_count and not column.may_be_empty:
        return False
    if column.levels:
        return set(pc.unique(values).to_pylist()) <= {*column.levels, None}
    if column.kind is float and pc.all(pc.is_finite(values)).as_py() is False:
        return False
    return column.minimum is None or values.null_count == len(values) or pc.min(values).as_py() >= column.minimum
