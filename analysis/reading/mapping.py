"""Applying a `--map` to another program's table, so that it has our columns."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from analysis.reading.column_map import (
    PLACEHOLDER,
    ColumnMap,
    Group,
    Recodes,
    Value,
    as_list,
    as_text,
    comparable,
    placeholder_names,
)
from conditions.columns import Column
from conditions.config.ids import lookalike_key
from conditions.errors import NumboothError
from conditions.tables.cells import LONGEST_QUOTED_CELL, MISSING_TEXTS, convert
from conditions.tables.table import Array, Table, plain_name, unused_name

_NUMBER = r"[-−]?\d+(?:[.,]\d+)?"


@dataclass(frozen=True)
class MappedTable:
    """Holds a table with our columns, and what there is to say about how the map fitted it."""

    table: Table
    n_dropped: int  # By the keep and drop rules.
    faults: dict[int, str]  # By row number, why that row could not be mapped.
    matched_selectors: set[str]  # Those of the map's selectors that some row had.
    near_misses: list[str]  # Values that were dropped, but are much like a value to keep.


def apply_map(column_map: ColumnMap, table: Table, path: Path) -> MappedTable:
    """Map a table that has all the columns which the map requires. `path` is the table's file."""
    kept_rows = _kept_rows(column_map, table)
    builder = _TableBuilder(column_map, kept_rows)
    builder.make_columns(path)
    builder.carry_other_columns()
    ids = builder.ids()  # A group lists IDs as they are before any recode.
    builder.recode()
    builder.convert_seconds()
    builder.name_the_task()
    return MappedTable(
        table=builder.to_table(),
        n_dropped=len(table) - len(kept_rows),
        faults=builder.faults,
        matched_selectors=_matched_selectors(column_map, table, ids),
        near_misses=_near_misses(column_map, table),
    )


def _kept_rows(column_map: ColumnMap, table: Table) -> Table:
    for heading, values in column_map.file.keep.items():
        table = table.where(_is_among(table.texts(plain_name(heading)), as_list(values)))
    for heading, values in column_map.file.drop.items():
        table = table.where(~_is_among(table.texts(plain_name(heading)), as_list(values)))
    return table


def _matched_selectors(column_map: ColumnMap, table: Table, ids: Sequence[str]) -> set[str]:
    values_by_column: dict[str | None, set[str]] = {None: _comparable_set(ids)}
    matched = set()
    for words, selector in column_map.selectors.items():
        if selector.column is not None and selector.column not in values_by_column:
            values_by_column[selector.column] = _comparable_set(table.texts(selector.column))
        if selector.value in values_by_column[selector.column]:
            matched.add(words)
    return matched


def _near_misses(column_map: ColumnMap, table: Table) -> list[str]:
    columns_with_selector = {selector.column for selector in column_map.selectors.values()}
    near_misses = []
    for heading, values in column_map.file.keep.items():
        if plain_name(heading) not in columns_with_selector:  # The rule keeps only missing values.
            continue
        kept = _comparable_set(as_text(value) for value in as_list(values))
        kept_skeletons = {lookalike_key(value) for value in kept}
        dropped = _comparable_set(table.texts(plain_name(heading))) - kept
        near_misses += [f"{heading} '{value}'" for value in sorted(dropped) if lookalike_key(value) in kept_skeletons]
    return near_misses


class _Recode:
    """Looks up our value for one of theirs.

    Any letter case will do, since Caps Lock may have been on, unless the map itself tells the cases apart.
    """

    def __init__(self, recodes: Recodes, name: str) -> None:
        self._exact: dict[str, str] = {}
        for heading, values in recodes.items():
            if plain_name(heading) == name:
                self._exact |= {theirs: as_text(ours) for theirs, ours in values.items()}
        self._by_comparable_form = {comparable(theirs): ours for theirs, ours in self._exact.items()}

    def our_value(self, text: str) -> str | None:
        if text in self._exact:
            return self._exact[text]
        return self._by_comparable_form.get(comparable(text))


class _TableBuilder:
    """Builds our columns from their table, one part of the map at a time."""

    def __init__(self, column_map: ColumnMap, theirs: Table) -> None:
        self._map = column_map
        self._theirs = theirs
        self._columns: dict[str, list[str]] = {}  # Ours, by name.
        self.faults: dict[int, str] = {}  # By row number, the first reason why that row could not be mapped.

    def make_columns(self, path: Path) -> None:
        """Make the columns that come from `rename`, `set`, `file_name` and `split`."""
        file = self._map.file
        for heading, our_name in file.rename.items():
            self._columns[plain_name(our_name)] = self._their_texts(heading)
        constants = {plain_name(name): as_text(value) for name, value in file.set.items()}
        constants |= self._parts_of_file_name(path)
        for name, text in constants.items():
            self._columns[name] = [text] * len(self._theirs)
        for heading, pattern in file.split.items():
            self._split(self._their_texts(heading), pattern)

    def carry_other_columns(self) -> None:
        """Add each of their columns that was not renamed."""
        renamed = {plain_name(heading) for heading in self._map.file.rename}
        for index, name in enumerate(self._theirs.names[: self._theirs.width]):
            if name in renamed:
                continue
            if name in self._map.made_names:  # Their column steps aside for the one that the map makes.
                name = f"lab_{name}"
            elif not name:
                name = f"column_{index + 1}"
            self._columns[unused_name(name, self._columns)] = self._theirs.texts(index)

    def ids(self) -> list[str]:
        """List each row's participant, or nothing if no column gives one."""
        return self._columns.get("participant", [])

    def recode(self) -> None:
        """Replace their values by ours. A group's recode goes before the recode for everyone."""
        groups = self._map.file.groups
        if groups and "participant" not in self._columns:
            raise NumboothError("The map has groups, but gives no participant. Rename their column, or use file_name.")
        memberships = [self._is_in_group(group) for group in groups]
        for name in self._map.recoded_names:
            self._recode_column(name, memberships)

    def convert_seconds(self) -> None:
        """Turn the columns that are in seconds into milliseconds."""
        for heading in self._map.file.seconds:
            name = plain_name(heading)
            self._columns[name] = _in_milliseconds(self._columns[name], self._theirs)

    def name_the_task(self) -> None:
        """Fill the `task` column with the map's task. A column of theirs with that name is carried."""
        their_task = self._columns.get("task")
        self._columns["task"] = [self._map.file.task] * len(self._theirs)
        if their_task:
            self._columns[unused_name("lab_task", self._columns)] = their_task

    def to_table(self) -> Table:
        """Return our table. Cells past their header stay past ours, for the check to name."""
        past_header = self._theirs.columns[self._theirs.width :]
        headings = list(self._columns) + [""] * len(past_header)
        columns = [pa.array(texts, pa.string()) for texts in self._columns.values()]
        return replace(self._theirs, headings=headings, columns=[*columns, *past_header])

    def _their_texts(self, heading: str) -> list[str]:
        return self._theirs.texts(plain_name(heading))

    def _add_fault(self, row: int, why: str) -> None:
        line = int(self._theirs.lines[row])
        self.faults.setdefault(line, f"Row {line}: {why}")

    def _parts_of_file_name(self, path: Path) -> dict[str, str]:
        pattern = self._map.file.file_name
        if not pattern:
            return {}
        regex = _regex_for(pattern, self._map)
        match = regex.fullmatch(path.stem) or regex.fullmatch(path.name)
        if not match:
            raise NumboothError(
                f"Its name is not of the form '{pattern}', as the map says. Rename it, or change the map."
            )
        return dict(zip(placeholder_names(pattern), match.groups(), strict=True))

    def _split(self, texts: Sequence[str], pattern: str) -> None:
        """Make a column for each of a pattern's placeholders."""
        regex = _regex_for(pattern, self._map)
        matches = [regex.fullmatch(text) for text in texts]
        for row, match in enumerate(matches):
            if not match:
                shown = texts[row][:LONGEST_QUOTED_CELL]
                self._add_fault(row, f"'{shown}' is not of the form '{pattern}'. Drop such rows, or change the map.")
        for number, name in enumerate(placeholder_names(pattern), 1):
            self._columns[name] = [match[number] if match else "" for match in matches]

    def _is_in_group(self, group: Group) -> Array:
        """Say for each row whether it meets all of a group's conditions."""
        is_member = np.ones(len(self._theirs), dtype=bool)
        for heading, values in group.where.items():
            is_member &= _is_among(self._their_texts(heading), as_list(values))
        if isinstance(group.participants, list):
            is_member &= _is_among(self.ids(), group.participants)
        elif group.participants:
            digits = "13579" if group.participants == "odd" else "02468"
            last_digit = re.compile(rf"[{digits}]\D*$")
            matches = [last_digit.search(comparable(participant)) for participant in self.ids()]
            is_member &= np.array([match is not None for match in matches], dtype=bool)
        return is_member

    def _recode_column(self, name: str, memberships: Sequence[Array]) -> None:
        """Recode one column. A value with no rule is a fault: their key `f` must never pass for our F."""
        for_everyone = _Recode(self._map.file.recode, name)
        for_groups = [_Recode(group.recode, name) for group in self._map.file.groups]
        recoded = []
        for row, text in enumerate(self._columns[name]):
            shown = text[:LONGEST_QUOTED_CELL]
            group_values = set()
            for recode, is_member in zip(for_groups, memberships, strict=True):
                if is_member[row]:
                    group_values.add(recode.our_value(text))
            group_values.discard(None)
            if len(group_values) > 1:
                self._add_fault(row, f"two of the map's groups give different values for {name} '{shown}'.")

            value = group_values.pop() if group_values else for_everyone.our_value(text)
            if value is None and text.lower() not in MISSING_TEXTS:
                self._add_fault(row, f"the map has no value for {name} '{shown}' here. Add it under recode.")
            recoded.append(value or "")
        self._columns[name] = recoded


def _regex_for(pattern: str, column_map: ColumnMap) -> re.Pattern[str]:
    """Turn a pattern into a regular expression with a group for each named placeholder. Spaces are free."""
    regex = ""
    # Splitting gives the literal text and the placeholders' names in turn.
    for index, part in enumerate(PLACEHOLDER.split(pattern)):
        is_literal = index % 2 == 0
        if is_literal:
            regex += r"\s*".join(re.escape(word) for word in re.split(r"\s+", part))
        elif not part:
            regex += ".*?"
        elif _takes_only_a_number(plain_name(part), column_map):
            regex += f"({_NUMBER})"
        else:
            regex += "(.+?)"
    return re.compile(regex, re.IGNORECASE)


def _takes_only_a_number(name: str, column_map: ColumnMap) -> bool:
    """Say whether a column is one of our numbers, and has no recode that could turn a word into one."""
    column = column_map.our_columns.get(name)
    return column is not None and column.kind in (int, float) and name not in column_map.recoded_names


def _comparable_set(texts: Iterable[str]) -> set[str]:
    return {comparable(text) for text in texts}


def _is_among(texts: Sequence[str], values: Sequence[Value]) -> Array:
    wanted = _comparable_set(as_text(value) for value in values)
    return np.array([comparable(text) in wanted for text in texts], dtype=bool)


def _in_milliseconds(texts: Sequence[str], table: Table) -> list[str]:
    """Convert a column of a table from seconds. What is not a number stays as it is, for the check to name."""
    one_column = replace(table, headings=["seconds"], columns=[pa.array(texts, pa.string())])
    times_s = convert(one_column, [Column("seconds", float, "")]).values["seconds"].to_pylist()
    return [text if time_s is None else f"{1000 * time_s:.6f}" for text, time_s in zip(texts, times_s, strict=True)]
