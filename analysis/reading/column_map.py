"""The file given to `--map`, which says how another program's table becomes our columns.

The maps in conditions/config/templates/maps explain each part. `mapping` applies a map to a table.
"""

import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import Field

from analysis.scorer import Scorer
from conditions.columns import Column
from conditions.config.ids import folded
from conditions.config.toml_files import Model, flattened, read_toml, validated
from conditions.errors import NumboothError, closest, did_you_mean
from conditions.tables.cells import MISSING_TEXTS
from conditions.tables.table import plain_name

Value = str | bool | int | float
Recodes = dict[str, dict[str, Value]]  # By our column: from their value to ours.
PLACEHOLDER = re.compile(r"\{(\w*)\}")  # Such as {participant} in a pattern, or {} for a part that is skipped.
_MISSPELLING_LIKENESS = 0.85  # A new column's name that is this like one of ours is taken for a slip.


class Group(Model):
    """Describes some participants or rows that have recodes of their own, as with counterbalanced keys."""

    participants: Literal["odd", "even"] | list[str | int] | None = None
    where: dict[str, list[Value] | Value] = Field(default_factory=dict)
    recode: Recodes


class MapFile(Model):
    """Holds a map as it is written."""

    task: str
    file_name: str | None = None
    headings: list[str] = Field(default_factory=list)
    keep: dict[str, list[Value] | Value] = Field(default_factory=dict)
    drop: dict[str, list[Value] | Value] = Field(default_factory=dict)
    rename: dict[str, str] = Field(default_factory=dict)
    set: dict[str, Value] = Field(default_factory=dict)
    split: dict[str, str] = Field(default_factory=dict)
    choose: dict[str, dict[str, str]] = Field(default_factory=dict)
    missing: dict[str, list[Value] | Value] = Field(default_factory=dict)
    recode: Recodes = Field(default_factory=dict)
    groups: list[Group] = Field(default_factory=list)
    seconds: list[str] = Field(default_factory=list)
    dropped_rows_are: Literal["screens", "trials"] | None = None
    characters_per_item: int | None = Field(default=None, ge=1)


@dataclass(frozen=True)
class Selector:
    """Holds a value by which a map picks rows or participants. One that fits no file may be misspelt."""

    column: str | None  # Their column, or None for an ID in a group's list of participants.
    value: str  # In its comparable form.


@dataclass(frozen=True)
class ColumnMap:
    """Holds a map with its task's scorer, and says which columns the map reads and makes."""

    file: MapFile
    scorer: Scorer

    @functools.cached_property
    def our_columns(self) -> Mapping[str, Column]:
        """Return the task's columns by name."""
        return {column.name: column for column in self.scorer.columns}

    @functools.cached_property
    def made_names(self) -> list[str]:
        """List the columns that the map makes. A column that is made in two ways comes twice."""
        names = [plain_name(name) for name in (*self.file.rename.values(), *self.file.set, *self.file.choose) if name]
        for pattern in (self.file.file_name or "", *self.file.split.values()):
            names += placeholder_names(pattern)
        return names

    @functools.cached_property
    def recoded_names(self) -> list[str]:
        """List the columns that are recoded, for everyone or for a group."""
        names = list(self.file.recode)
        for group in self.file.groups:
            names += group.recode.keys()
        return list(dict.fromkeys(plain_name(name) for name in names))

    @functools.cached_property
    def changed_names(self) -> list[str]:
        """List the columns whose values the map changes: by a recode, as missing, or from seconds."""
        return self.recoded_names + [plain_name(name) for name in (*self.file.seconds, *self.file.missing)]

    @functools.cached_property
    def required_names(self) -> list[str]:
        """List the columns that a file must have for the map to apply."""
        headings = [*self.file.keep, *self.file.drop, *self.file.rename, *self.file.split]
        for group in self.file.groups:
            headings += group.where.keys()
        for heading_by_value in self.file.choose.values():
            headings += heading_by_value.values()
        names = [plain_name(heading) for heading in headings]
        names += [name for name in self.changed_names if name not in self.made_names]
        return list(dict.fromkeys(names))

    @functools.cached_property
    def selectors(self) -> dict[str, Selector]:
        """Return the map's selectors, by the words that name each in a message, such as `format 'digit'`."""
        rules = [*self.file.keep.items(), *self.file.drop.items()]
        for group in self.file.groups:
            rules += group.where.items()
        named_values: list[tuple[str | None, Value]] = []
        for heading, values in rules:
            named_values += [(heading, value) for value in as_list(values)]
        for group in self.file.groups:
            if isinstance(group.participants, list):
                named_values += [(None, participant) for participant in group.participants]

        selectors = {}
        for name, value in named_values:
            if as_text(value).lower() not in MISSING_TEXTS:
                column = plain_name(name) if name else None
                selectors[f"{name or 'participant'} '{value}'"] = Selector(column, comparable(as_text(value)))
        return selectors

    def names_lacking_in(self, headings: Sequence[str]) -> list[str]:
        """List the required columns that a table with these headings lacks."""
        names = {plain_name(heading) for heading in headings}
        return [name for name in self.required_names if name not in names]


def load_map(path: Path, scorers: Mapping[str, Scorer]) -> ColumnMap:
    """Read a map, and refuse one with a mistake that can be seen before any data are read."""
    content = dict(read_toml(path))
    for section in ("keep", "drop", "rename", "split"):
        if isinstance(content.get(section), Mapping):
            content[section] = flattened(content[section])  # So that key_resp.keys needs no quotes.
    file = validated(MapFile, content, str(path))
    if file.task not in scorers:
        raise NumboothError(f"In {path}, there is no task '{file.task}'. {did_you_mean(file.task, scorers)}")
    column_map = ColumnMap(file, scorers[file.task])
    if file.characters_per_item and not column_map.scorer.sequence_columns:
        raise NumboothError(f"In {path}, characters_per_item does nothing, since {file.task} has no sequences.")
    _refuse_misspelt_or_doubled_names(column_map, path)
    _refuse_names_from_before_renaming(column_map, path)
    return column_map


def _refuse_misspelt_or_doubled_names(column_map: ColumnMap, path: Path) -> None:
    for name in column_map.made_names:
        if name not in column_map.our_columns:
            meant = closest(name, column_map.our_columns, likeness=_MISSPELLING_LIKENESS)
            if meant:
                raise NumboothError(
                    f"In {path}, did you mean '{meant}' by '{name}'? If it is a column of your own, call it lab_{name}."
                )
        if column_map.made_names.count(name) > 1:
            raise NumboothError(f"In {path}, the column '{name}' is made twice. Keep one way of getting it.")


def _refuse_names_from_before_renaming(column_map: ColumnMap, path: Path) -> None:
    for theirs, ours in column_map.file.rename.items():
        old_name = plain_name(theirs)
        if old_name in column_map.changed_names and old_name not in column_map.made_names:
            raise NumboothError(
                f"In {path}, '{theirs}' is renamed. Under seconds, missing and recode, call it '{ours}'."
            )


def placeholder_names(pattern: str) -> list[str]:
    """List the columns that a pattern such as `{operand1} + {operand2}` makes."""
    return [plain_name(name) for name in PLACEHOLDER.findall(pattern) if name]


def as_text(value: Value) -> str:
    """Return a map's value as a cell would hold it."""
    return str(value).strip()


def as_list(values: list[Value] | Value) -> list[Value]:
    """Return a rule's values as a list. A map may write a single value without brackets."""
    return values if isinstance(values, list) else [values]


@functools.lru_cache(maxsize=4096)
def comparable(text: str) -> str:
    """Return the form in which values are compared: in one letter case, and with `1`, `01` and `1.0` alike."""
    without_zero_decimals = re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", folded(text))
    leading_zeros = r"(?<![\d.,])0+(?=\d)"
    return re.sub(leading_zeros, "", without_zero_decimals)
