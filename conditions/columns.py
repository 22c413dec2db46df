"""Declaring a table's columns once, on the dataclass that holds its rows."""

import dataclasses
import functools
from dataclasses import dataclass
from typing import Any, Literal, get_args, get_type_hints

# `needed`: scoring cannot do without the column. `used`: scoring reads it where present. `extra`: a record.
Role = Literal["needed", "used", "extra"]
NO_COLUMN = {"is_column": False}  # The metadata of a field that is in no table.
OTHER_DECIMALS = 6  # How many decimals are saved of a number that is not a time.
_UNITS = {"_ms": "ms", "_s": "s", "_pct": "%"}


@dataclass(frozen=True)
class Column:
    name: str
    kind: type
    about: str
    role: Role = "extra"
    levels: tuple[str, ...] = ()
    minimum: float | None = None
    may_be_empty: bool = True
    whole: bool = False  # For a float column in which only other labs' data have fractions.
    since: int = 1  # The format that added it.

    @functools.cached_property
    def unit(self) -> str:
        return unit_of(self.name)


def unit_of(name: str) -> str:
    return next((unit for suffix, unit in _UNITS.items() if name.endswith(suffix)), "")


def column(
    about: str,
    role: Role = "extra",
    *,
    levels: tuple[str, ...] = (),
    minimum: float | None = None,
    default: object = dataclasses.MISSING,
    whole: bool = False,
    since: int = 1,
) -> Any:
    """A dataclass field that is also a CSV column. `| None` in its type lets a cell be empty."""
    facts = {"about": about, "role": role, "levels": levels, "minimum": minimum, "whole": whole, "since": since}
    return dataclasses.field(default=default, metadata=facts)


def columns_of(row: type) -> tuple[Column, ...]:
    columns, types = [], get_type_hints(row)
    for field in dataclasses.fields(row):
        if field.metadata == NO_COLUMN:
            continue
        kinds = get_args(types[field.name]) or (types[field.name],)
        kind = next(kind for kind in kinds if kind is not type(None))
        columns.append(Column(field.name, kind, may_be_empty=type(None) in kinds, **field.metadata))
    return tuple(columns)
