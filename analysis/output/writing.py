"""Writing a results folder. It replaces earlier results of ours, and nothing else."""

import contextlib
import json
import re
from collections.abc import Collection, Mapping
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from analysis.records.results_folder import MANIFEST, earlier_outputs
from conditions.errors import NumboothError, reason
from conditions.tables.disk_calls import delete, move
from conditions.tables.writing import csv_line, draft_of, spreadsheet_safe

_PLAIN = re.compile(r"([\w/][\w /\\.:+-]*)?", re.ASCII)  # Text that needs no quotes and no apostrophe.
_P_VALUES = ("p", "p_holm")  # Rounded, a small one would read as 0.


def table_text(frame: pd.DataFrame, delimiter: str = ",", missing: str = "") -> str:
    """A table in which no text can run as a formula. Arrow joins the cells, since `to_csv` is slow on long tables."""
    header = csv_line(map(spreadsheet_safe, frame.columns), delimiter)
    if frame.empty:
        return header
    columns = [_cells(column, delimiter, missing) for _, column in frame.items()]
    lines = pc.binary_join_element_wise(*columns, _large(delimiter))
    body = pc.binary_join(pa.LargeListArray.from_arrays([0, len(lines)], lines), _large("\n"))
    return f"{header}{body[0].as_py()}\n"


def _cells(column: pd.Series, delimiter: str, missing: str) -> pa.Array:
    if pd.api.types.is_float_dtype(column):
        values = column.to_numpy(dtype=float, na_value=np.nan)
        values = values if column.name in _P_VALUES else values.round(6) + 0  # No −0.
        texts = pa.array(values, from_pandas=True).cast(pa.large_string())
        # With its point, a column of whole numbers is still read back as floats.
        with_point = pc.binary_join_element_wise(texts, _large(".0"), _large(""))
        return pc.if_else((values == np.floor(values)) & (abs(values) < 1e10), with_point, texts).fill_null(missing)
    places, distinct = pd.factorize(column)
    return pa.array([missing, *(_text(one, delimiter) for one in distinct.tolist())], pa.large_string()).take(
        places + 1
    )


def _large(text: str) -> pa.Scalar:
    return pa.scalar(text, pa.large_string())


def _text(value: object, delimiter: str) -> str:
    if not isinstance(value, str) or _PLAIN.fullmatch(value):
        return str(value)
    # A file's name can hold bytes that are no letter.
    return csv_line([spreadsheet_safe(value)], delimiter)[:-1].encode("utf-8", "replace").decode("utf-8")


def write_files(folder: Path, files: Mapping[str, str | bytes], remove: Collection[str] = ()) -> None:
    """All or nothing. Everything is written under other names first, and a failure puts the old files back."""
    path, drafts, set_aside, placed = folder, [], [], []
    try:
        for name, content in files.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            drafts.append(draft_of(path))
            drafts[-1].write_bytes(content if isinstance(content, bytes) else content.encode("utf-8", "replace"))
        for name in (*files, *remove):
            if (path := folder / name).is_file():
                move(path, _old(path))
                set_aside.append(path)
        for name in files:
            move(draft_of(path := folder / name), path)
            placed.append(path)
    except (OSError, KeyboardInterrupt) as error:
        for written in (*drafts, *placed):
            with contextlib.suppress(OSError):
                delete(written)
        for old in set_aside:
            move(_old(old), old)
        if isinstance(error, KeyboardInterrupt):
            raise
        if isinstance(error, FileExistsError | NotADirectoryError):
            raise NumboothError(f"{folder} cannot be a folder, because a file has that name.") from None
        way_on = " Is it open in another program?" if isinstance(error, PermissionError) else ""
        raise NumboothError(f"{path} cannot be written: {reason(error)}.{way_on} No file was changed.") from None
    for old in set_aside:
        with contextlib.suppress(OSError):
            delete(_old(old))


def _old(path: Path) -> Path:
    return path.with_name(f".{path.name}.old")


def json_text(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False, default=str) + "\n"


def write_results(folder: Path, files: Mapping[str, str | bytes], record: Mapping[str, object]) -> None:
    earlier = earlier_outputs(folder)
    for name in (*files, MANIFEST):
        if name not in earlier and (folder / name).exists():
            raise NumboothError(f"{folder / name} exists and is not an earlier result. Choose another --out.")
    manifest = {"numbooth": version("numbooth"), **record, "files": sorted(files)}
    write_files(folder, {MANIFEST: json_text(manifest), **files}, remove=earlier - {*files, MANIFEST})
