"""Declaring a table's columns once, on the dataclass that holds its rows."""

import dataclasses
import functools
from dataclasses import dataclass
from typing import Any, Literal, get_args, get_type_hints

# `needed`: scoring cannot do without the column. `used`: scoring reads it where present. `extra`: a record.
Role = Literal["needed", "used", "extra"]
NO_COLUMN = {"is_column": False}  # The metadata of a field that is in no table.
OTHER_DECIMALS = 6  # How many decimals are saved of a number that is not a time.
_UNIT_BY_SUFFIX = {"_ms": "ms", "_s": "s", "_pct": "%"}


@dataclass(frozen=True)
class Column:
    """One column of a table. `kind` is the type of its cells, and the function `column` explains the other fields."""

    name: str
    kind: type
    about: str
    role: Role = "extra"
    levels: tuple[str, ...] = ()
    minimum: float | None = None
    may_be_empty: bool = True
    whole: bool = False
    since: int = 1
    label: str = ""
    words: tuple[str, ...] = ()

    @functools.cached_property
    def unit(self) -> str:
        return unit_of(self.name)


def unit_of(name: str) -> str:
    """Return the unit that a name ends in, such as "ms" for `rt_ms`. A name with no unit gives ""."""
    for suffix, unit in _UNIT_BY_SUFFIX.items():
        if name.endswith(suffix):
            return unit
    return ""


def column(
    about: str,
    role: Role = "extra",
    *,
    levels: tuple[str, ...] = (),
    minimum: float | None = None,
    default: object = dataclasses.MISSING,
    whole: bool = False,
    since: int = 1,
    label: str = "",
    words: tuple[str, ...] = (),
) -> Any:
    """Declare a dataclass field that is also a column of a CSV file.

    The field's type is the column's: `int`, `float`, `bool` or `str`. Add `| None` to let a cell be empty. A name that
    ends in `_ms`, `_s` or `_pct` gives the column that unit.

    Args:
        about: A sentence that says what the column holds.
        role: "needed" if scoring cannot do without the column, "used" if scoring reads it where a file has it, and
            "extra", the default, if it is only a record.
        levels: The only values that a text column may have. By default it may have any.
        minimum: The lowest value that a number may have, in the column's unit. By default there is no limit.
        default: The field's value where none is given. Without a default, every row must give a value.
        whole: True for a float column that usually holds whole numbers. Those are then saved without decimals.
        since: The version of Numbooth's data format that added the column. A lab's task leaves it at 1.
        label: What the report calls the column when it is a factor. By default, its name with spaces.
        words: What the report calls each of `levels`, or 0 and 1 in a `bool` column. By default, these are the levels
            themselves, or no and yes.

    Example:
        @dataclass(frozen=True, kw_only=True)
        class Row(Trial):
            digit: int = column("The digit shown.", "needed", minimum=1)
            response: str | None = column("The answer; empty if the time ran out.", "needed", levels=("odd", "even"))
    """
    metadata = {
        "about": about,
        "role": role,
        "levels": levels,
        "minimum": minimum,
        "whole": whole,
        "since": since,
        "label": label,
        "words": words,
    }
    return dataclasses.field(default=default, metadata=metadata)


def columns_of(row: type) -> tuple[Column, ...]:
    """Return the columns that a dataclass declares with `column`, in the order of its fields."""
    return _columns_of(row)


@functools.cache  # Each saved row is checked against its columns, and reading the annotations is slow.
def _columns_of(row: type) -> tuple[Column, ...]:
    annotations = get_type_hints(row)
    columns = []
    for field in dataclasses.fields(row):
        if field.metadata == NO_COLUMN:
            continue
        annotation = annotations[field.name]
        allowed_types = get_args(annotation) or (annotation,)  # `int | None` allows two types, and `int` one.
        cell_types = [allowed for allowed in allowed_types if allowed is not type(None)]
        may_be_empty = type(None) in allowed_types
        columns.append(Column(field.name, cell_types[0], may_be_empty=may_be_empty, **field.metadata))
    return tuple(columns)
