"""The format's versions, and the migrations between them.

A migration happens in memory as a run is read. The files are never rewritten, and a resumed run goes on in the
format that it began in, so nothing that was saved can be damaged by an upgrade.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from conditions.columns import Column
from conditions.trial import Trial, inserted_before_closing_columns, trial_columns

FORMAT_VERSION = 4
DESIGN_COLUMNS_SINCE = 3  # In a run of an earlier format, a conditions file gives only the task's own columns.


def _from_1_to_2(meta: Mapping[str, Any]) -> dict[str, Any]:
    return {"lab_columns": [], "earlier_runs": None, **meta}


def _from_2_to_3(meta: Mapping[str, Any]) -> dict[str, Any]:
    return {"conditions_design": None, **meta}


def _from_3_to_4(meta: Mapping[str, Any]) -> dict[str, Any]:
    """Change nothing. Format 4 added columns, and keys of a segment that are None for a run without such a device."""
    return dict(meta)


# By the version that each one starts from.
_MIGRATIONS: dict[int, Callable[[Mapping[str, Any]], dict[str, Any]]] = {
    1: _from_1_to_2,
    2: _from_2_to_3,
    3: _from_3_to_4,
}


def migrated(meta: Mapping[str, Any], version: int) -> Mapping[str, Any]:
    """Return the content of a meta.json as today's format has it. `format_version` stays that of the files."""
    for from_version in range(version, FORMAT_VERSION):
        meta = _MIGRATIONS[from_version](meta)
    return meta


def lab_column(name: str) -> Column:
    """Describe a column that is carried from a lab's file into ours. Its cells are text."""
    return Column(name, str, "One of the lab's own columns.")


def file_columns(row: type[Trial], version: int, lab_columns: Sequence[str] = ()) -> tuple[Column, ...]:
    """Return the columns of a trials file in some version of the format, with the carried `lab_columns`.

    The carried columns go before the closing ones, so that a torn row still shows.
    """
    columns = [column for column in trial_columns(row) if column.since <= version]
    return inserted_before_closing_columns(columns, [lab_column(name) for name in lab_columns])
