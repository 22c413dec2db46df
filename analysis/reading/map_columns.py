"""Building our columns from the rows of another program's table, as a map says."""

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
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
from analysis.reading.dropped_rows import stimulus_names
from conditions.columns import Column
from conditions.errors import NumboothError
from conditions.tables.cells import LONGEST_QUOTED_CELL, MISSING_TEXTS, convert
from conditions.tables.decoding import unzipped_name
from conditions.tables.table import Array, Table, plain_name, unused_name

_WORDS_FOR_NOTHING = ("None", "null", "undefined")  # In a sequence, they would pass for letters.
_NUMBER = r"[-−]?\d+(?:[.,]\d+)?"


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


class TableBuilder:
    """Builds our columns from their table, one part of the map at a time."""

    def __init__(self, column_map: ColumnMap, theirs: Table) -> None:
        self._map = column_map
        self._theirs = theirs
        self._columns: dict[str, list[str]] = {}  # Ours, by name.
        self._unanswered_rows: set[int] = set()
        self.faults: dict[int, str] = {}  # By row number, the first reason why that row could not be mapped.

    def make_columns(self, path: Path) -> None:
        """Make the columns that come from `rename`, `set`, `file_name`, `split` and `choose`, and carry the rest."""
        file = self._map.file
        for heading, our_name in file.rename.items():
            self._columns[plain_name(our_name)] = self._their_texts(heading)
        constants = {plain_name(name): as_text(value) for name, value in file.set.items()}
        constants |= self._parts_of_file_name(path)
        for name, text in constants.items():
            self._columns[name] = [text] * len(self._theirs)
        for heading, pattern in file.split.items():
            self._split(self._their_texts(heading), pattern)
        for name, heading_by_value in file.choose.items():
            self._columns[plain_name(name)] = self._chosen(heading_by_value)
        self._carry_other_columns()
        self._unpack_lists()
        for name, values in file.missing.items():
            texts = self._columns[plain_name(name)]
            is_unanswered = is_among(texts, as_list(values))
            self._columns[plain_name(name)] = np.where(is_unanswered, "", texts).tolist()
            if plain_name(name) in ("rt_ms", self._map.scorer.answer) and "correct" in self._columns:
                self._unanswered_rows.update(np.flatnonzero(is_unanswered).tolist())

    def rows_with_a_value_in(self, names: Iterable[str]) -> set[int]:
        """Find the rows that have something in any of these columns of ours."""
        rows = set()
        for name in names:
            rows |= {row for row, text in enumerate(self._columns.get(name, ())) if text.lower() not in MISSING_TEXTS}
        return rows

    def has_stimuli_in(self, rows: Sequence[int]) -> bool:
        """Say whether any of these rows has all the columns that a trial needs."""
        filled = [
            self.rows_with_a_value_in([name]) for name in stimulus_names(self._map.scorer) if name in self._columns
        ]
        return bool(set(rows).intersection(*filled))

    def change_values(self) -> None:
        """Recode, convert seconds, and name the task."""
        self._recode()
        self._convert_seconds()
        self._name_the_task()
        if self._map.file.missing:
            self._take_no_answer_for_no_press()
        correct = self._map.our_columns.get("correct")
        if correct and correct.role == "needed":  # In other tasks, the scorer works it out from the answer.
            for row in self._unanswered_rows:
                self._columns["correct"][row] = "0"

    def _chosen(self, heading_by_value: Mapping[str, str]) -> list[str]:
        """Give each row the first value whose column of theirs is filled there."""
        chosen = [""] * len(self._theirs)
        for value, heading in heading_by_value.items():
            for row, text in enumerate(self._their_texts(heading)):
                if not chosen[row] and text.lower() not in (*MISSING_TEXTS, "[]"):
                    chosen[row] = value
        return chosen

    def _unpack_lists(self) -> None:
        """Undo the lists in which Builder stores keys and times, and list the items of sequences with no separator."""
        item_length = self._map.file.characters_per_item
        for name, column in self._map.our_columns.items():
            if name not in self._columns:
                continue
            texts = self._columns[name]
            if name not in self._map.scorer.sequence_columns:
                # The first key decides a choice. The keys of a typed answer stay as they are, for the check to name.
                first_decides = name == "rt_ms" or name in self._map.recoded_names or bool(column.levels)
                self._columns[name] = [_out_of_list(text, first_decides) for text in texts]
                continue
            texts = ["" if text in _WORDS_FOR_NOTHING else text for text in texts]
            if item_length:
                texts = [self._as_list(row, text, item_length) for row, text in enumerate(texts)]
            self._columns[name] = texts

    def _as_list(self, row: int, text: str, item_length: int) -> str:
        if not text.isalnum() or text.lower() in MISSING_TEXTS:
            return text
        if len(text) % item_length:
            self._add_fault(row, f"'{text}' cannot be cut into items of {item_length} characters.")
        return f"[{', '.join(textwrap.wrap(text, item_length))}]"

    def _take_no_answer_for_no_press(self) -> None:
        """Where the answer is whether a key was pressed, a value that is declared missing means that none was."""
        column = self._map.scorer.answer_column
        if column and column.kind is bool and column.name in map(plain_name, self._map.file.missing):
            self._columns[column.name] = [text or "0" for text in self._columns[column.name]]

    def _carry_other_columns(self) -> None:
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

    def _recode(self) -> None:
        """Replace their values by ours. A group's recode goes before the recode for everyone."""
        groups = self._map.file.groups
        if groups and "participant" not in self._columns:
            raise NumboothError("The map has groups, but gives no participant. Rename their column, or use file_name.")
        memberships = [self._is_in_group(group) for group in groups]
        for name in self._map.recoded_names:
            self._recode_column(name, memberships)

    def _convert_seconds(self) -> None:
        """Turn the columns that are in seconds into milliseconds."""
        for heading in self._map.file.seconds:
            name = plain_name(heading)
            self._columns[name] = _in_milliseconds(self._columns[name], self._theirs)

    def _name_the_task(self) -> None:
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
        match = regex.fullmatch(Path(unzipped_name(path.name)).stem) or regex.fullmatch(path.name)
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
            is_member &= is_among(self._their_texts(heading), as_list(values))
        if isinstance(group.participants, list):
            is_member &= is_among(self.ids(), group.participants)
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


def _out_of_list(text: str, first_decides: bool) -> str:
    """Turn `['left']` into `left`, and `[]` into nothing. Any other text stays as it is."""
    if not (text.startswith("[") and text.endswith("]")):
        return text
    first, *others = re.split(r",\s+|(?<=['\"]),", text[1:-1].strip())
    if others and not first_decides:
        return text
    return first.strip("'\"")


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


def comparable_set(texts: Iterable[str]) -> set[str]:
    """Return some texts in the form in which a map compares them."""
    return {comparable(text) for text in texts}


def is_among(texts: Sequence[str], values: Sequence[Value]) -> Array:
    """Say for each text whether it is one of a map's values."""
    wanted = comparable_set(as_text(value) for value in values)
    return np.array([comparable(text) in wanted for text in texts], dtype=bool)


def _in_milliseconds(texts: Sequence[str], table: Table) -> list[str]:
    """Convert a column of a table from seconds. What is not a number stays as it is, for the check to name."""
    one_column = replace(table, headings=["seconds"], columns=[pa.array(texts, pa.string())])
    times_s = convert(one_column, [Column("seconds", float, "")]).values["seconds"].to_pylist()
    return [text if time_s is None else f"{1000 * time_s:.6f}" for text, time_s in zip(texts, times_s, strict=True)]
