"""The format's versions, and the migrations between them.

A migration happens in memory as a run is read. The files are never rewritten, and a resumed run goes on in the
format that it began in, so nothing that was saved can be damaged by an upgrade.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from conditions.columns import Column
from conditions.trial import Trial, trial_columns

FORMAT_VERSION = 3
DESIGN_COLUMNS_SINCE = 3  # In a run begun before, a conditions file gives only the task's own columns.


def _from_1_to_2(meta: Mapping[str, Any]) -> dict[str, Any]:
    return {"lab_columns": [], "earlier_runs": None, **meta}


def _from_2_to_3(meta: Mapping[str, Any]) -> dict[str, Any]:
    return {"conditions_design": None, **meta}


# By the version that each one starts from.
_MIGRATIONS: dict[int, Callable[[Mapping[str, Any]], dict[str, Any]]] = {1: _from_1_to_2, 2: _from_2_to_3}


def migrated(meta: Mapping[str, Any], version: int) -> Mapping[str, Any]:
    """The content of a meta.json as today's format has it. `format_version` stays that of the files."""
    for earlier in range(version, FORMAT_VERSION):
        meta = _MIGRATIONS[earlier](meta)
    return meta


def lab_column(name: str) -> Column:
    return Column(name, str, "One of the lab's own columns.")


def file_columns(row: type[Trial], version: int, lab_columns: Sequence[str] = ()) -> tuple[Column, ...]:
    """The columns of a trials file. A lab's own go before the last two, so that a torn row still shows."""
    columns = [one for one in trial_columns(row) if one.since <= version]
    return (*columns[:-2], *map(lab_column, lab_columns), *columns[-2:])
