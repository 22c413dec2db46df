"""Turning tables into text, and writing a set of files so that a failure changes none of them."""

import contextlib
import json
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from analysis.records.results_folder import MANIFEST, earlier_outputs
from conditions.config.code_identity import code_identity
from conditions.errors import NumboothError, cause_of
from conditions.tables.disk_calls import delete, move
from conditions.tables.writing import csv_line, draft_of, spreadsheet_safe

DECIMALS = 6
_P_VALUES = ("p", "p_holm")  # These are not rounded, since a small one would read as 0.
_WITH_EXPONENT_FROM = 1e10  # Arrow writes a number of this size as 1e+10.
_PLAIN_TEXT = re.compile(r"([\w/][\w /\\.:+-]*)?", re.ASCII)  # Text that needs no quotes and no apostrophe.


def json_text(value: object) -> str:
    """Return a value as the text of a JSON file. What JSON has no type for, such as a path, becomes text."""
    return json.dumps(value, indent=2, ensure_ascii=False, default=str) + "\n"


def table_text(frame: pd.DataFrame, delimiter: str = ",", missing: str = "") -> str:
    """Return a table as the text of a CSV file, in which no cell can run as a formula. `missing` fills empty cells."""
    # Arrow makes and joins the cells, since `to_csv` is slow on long tables: for 100,000 rows of 26 columns it took
    # 1.0 s, and this 0.3 s.
    header = csv_line(map(spreadsheet_safe, frame.columns), delimiter)
    if frame.empty:
        return header
    columns = []
    for _, column in frame.items():
        if pd.api.types.is_float_dtype(column):
            columns.append(_float_cells(column, missing))
        else:
            columns.append(_other_cells(column, delimiter, missing))
    lines = pc.binary_join_element_wise(*columns, _arrow_text(delimiter))
    one_list_of_all_lines = pa.LargeListArray.from_arrays([0, len(lines)], lines)
    body = pc.binary_join(one_list_of_all_lines, _arrow_text("\n"))[0].as_py()
    return f"{header}{body}\n"


def _float_cells(column: pd.Series, missing: str) -> pa.Array:
    values = column.to_numpy(dtype=float, na_value=np.nan)
    if column.name not in _P_VALUES:
        values = values.round(DECIMALS) + 0  # Adding 0 turns −0 into 0.
    texts = pa.array(values, from_pandas=True).cast(pa.large_string())
    # Arrow writes 2.0 as 2. With its point, a column of whole numbers is still read back as floats.
    lacks_point = (values == np.floor(values)) & (abs(values) < _WITH_EXPONENT_FROM)
    with_point = pc.binary_join_element_wise(texts, _arrow_text(".0"), _arrow_text(""))
    return pc.if_else(lacks_point, with_point, texts).fill_null(missing)


def _other_cells(column: pd.Series, delimiter: str, missing: str) -> pa.Array:
    """Return the text of each cell, working it out once for each distinct value."""
    codes, distinct_values = pd.factorize(column)
    texts = [_cell_text(value, delimiter) for value in distinct_values.tolist()]
    return pa.array([missing, *texts], pa.large_string()).take(codes + 1)  # An empty cell's code is -1.


def _cell_text(value: object, delimiter: str) -> str:
    if not isinstance(value, str) or _PLAIN_TEXT.fullmatch(value):
        return str(value)
    quoted = csv_line([spreadsheet_safe(value)], delimiter).removesuffix("\n")
    return quoted.encode("utf-8", "replace").decode("utf-8")  # A file's name can hold bytes that are no letter.


def _arrow_text(text: str) -> pa.Scalar:
    return pa.scalar(text, pa.large_string())


def write_files(folder: Path, files: Mapping[str, str | bytes], remove: Collection[str] = ()) -> None:
    """Write some files into a folder, and delete those named in `remove`. Either all of that happens or none of it.

    Everything is written under other names first, and a failure puts the old files back.
    """
    written: list[Path] = []  # Drafts, and then the new files.
    set_aside: list[Path] = []
    path = folder  # The file being worked on, which the message names after a failure.
    try:
        for name, content in files.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            written.append(draft_of(path))
            draft_of(path).write_bytes(content if isinstance(content, bytes) else content.encode("utf-8", "replace"))
        for name in (*files, *remove):
            path = folder / name
            if path.is_file():
                move(path, _backup_of(path))
                set_aside.append(path)
        for name in files:
            path = folder / name
            move(draft_of(path), path)
            written.append(path)
    except KeyboardInterrupt:
        _undo(written, set_aside)
        raise
    except OSError as error:
        _undo(written, set_aside)
        if isinstance(error, FileExistsError | NotADirectoryError):
            raise NumboothError(f"{folder} cannot be a folder, because a file has that name.") from None
        hint = " Is it open in another program?" if isinstance(error, PermissionError) else ""
        raise NumboothError(f"{path} cannot be written: {cause_of(error)}.{hint} No file was changed.") from None
    _delete_if_possible(_backup_of(path) for path in set_aside)


def _backup_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.old")


def _undo(written: Iterable[Path], set_aside: Iterable[Path]) -> None:
    _delete_if_possible(written)
    for path in set_aside:
        move(_backup_of(path), path)


def _delete_if_possible(paths: Iterable[Path]) -> None:
    for path in paths:
        with contextlib.suppress(OSError):
            delete(path)


def replace_results(folder: Path, files: Mapping[str, str | bytes], record: Mapping[str, object]) -> None:
    """Write results and their manifest, which holds `record`. They replace only earlier results of ours."""
    earlier = earlier_outputs(folder)
    for name in (*files, MANIFEST):
        if name not in earlier and (folder / name).exists():
            raise NumboothError(f"{folder / name} exists and is not an earlier result. Choose another --out.")
    manifest = {**code_identity(), **record, "files": sorted(files)}
    outdated = earlier - {*files, MANIFEST}
    write_files(folder, {MANIFEST: json_text(manifest), **files}, remove=outdated)
