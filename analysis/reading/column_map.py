"""`--map`: turning another program's table into our columns. The shipped maps explain each part."""

import functools
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, cast

import numpy as np
import pyarrow as pa
from pydantic import Field

from analysis.scorer import Scorer
from conditions.columns import Column
from conditions.config.ids import folded, skeleton
from conditions.config.toml_files import Model, flattened, read_toml, validated
from conditions.errors import NumboothError, closest, nearest
from conditions.tables.cells import MISSING, convert
from conditions.tables.table import Table, plain, unused_name

Value = str | bool | int | float
Recodes = dict[str, dict[str, Value]]  # By our column, their values and ours.
Cells = dict[str, list[str]]  # By column.
_PART = re.compile(r"\{(\w*)\}")
_NUMBER = r"[-−]?\d+(?:[.,]\d+)?"


class Group(Model):
    participants: Literal["odd", "even"] | list[str | int] | None = None
    where: dict[str, list[Value] | Value] = Field(default_factory=dict)
    recode: Recodes


class MapFile(Model):
    task: str
    file_name: str | None = None
    keep: dict[str, list[Value] | Value] = Field(default_factory=dict)
    drop: dict[str, list[Value] | Value] = Field(default_factory=dict)
    rename: dict[str, str] = Field(default_factory=dict)
    set: dict[str, Value] = Field(default_factory=dict)
    split: dict[str, str] = Field(default_factory=dict)
    recode: Recodes = Field(default_factory=dict)
    groups: list[Group] = Field(default_factory=list)
    seconds: list[str] = Field(default_factory=list)


@dataclass
class Mapped:
    table: Table
    dropped: int
    faults: dict[int, str] = field(default_factory=dict)  # By row number, why that row could not be mapped.
    matched: set[str] = field(default_factory=set)  # Which of the map's `choices` some row had.
    near_misses: list[str] = field(default_factory=list)  # Values that were dropped, but are much like one to keep.


def load_map(path: Path, scorers: Mapping[str, Scorer]) -> "ColumnMap":
    values = dict(read_toml(path))
    for name in ("keep", "drop", "rename", "split"):
        if isinstance(values.get(name), Mapping):
            values[name] = flattened(values[name])  # So that key_resp.keys needs no quotes.
    file = validated(MapFile, values, str(path))
    if file.task not in scorers:
        raise NumboothError(f"In {path}, there is no task '{file.task}'. {nearest(file.task, scorers)}")
    column_map = ColumnMap(file, {column.name: column for column in scorers[file.task].columns})
    made = column_map.made
    for name in made:
        if name not in column_map.ours and (meant := closest(name, column_map.ours, likeness=0.85)):
            raise NumboothError(
                f"In {path}, did you mean '{meant}' by '{name}'? If it is a column of your own, call it lab_{name}."
            )
        if made.count(name) > 1:
            raise NumboothError(f"In {path}, the column '{name}' is made twice. Keep one way of getting it.")
    changed = [*map(plain, file.seconds), *column_map.recoded]
    for theirs, ours in file.rename.items():
        if plain(theirs) in changed and plain(theirs) not in made:
            raise NumboothError(f"In {path}, '{theirs}' is renamed. Under seconds and recode, call it '{ours}'.")
    return column_map


@dataclass(frozen=True)
class ColumnMap:
    file: MapFile
    ours: Mapping[str, Column]

    @functools.cached_property
    def made(self) -> list[str]:
        """The columns that the map gives."""
        file = self.file
        parts = [name for pattern in (file.file_name or "", *file.split.values()) for name in _PART.findall(pattern)]
        return [plain(name) for name in (*file.rename.values(), *file.set, *parts) if name]

    @functools.cached_property
    def needs(self) -> list[str]:
        """The columns that a file must have for the map to apply."""
        file, groups = self.file, self.file.groups
        theirs = [*file.keep, *file.drop, *file.rename, *file.split, *(name for one in groups for name in one.where)]
        changed = [*self.recoded, *map(plain, file.seconds)]
        names = [*map(plain, theirs), *(name for name in changed if name not in self.made)]
        return list(dict.fromkeys(names))

    @functools.cached_property
    def recoded(self) -> list[str]:
        names = [*self.file.recode, *(name for one in self.file.groups for name in one.recode)]
        return list(dict.fromkeys(map(plain, names)))

    @functools.cached_property
    def choices(self) -> dict[str, tuple[str, str]]:
        """Each value that picks rows or people, in words, with its column. One that fits nothing may be misspelt."""
        file = self.file
        rules = [*file.keep.items(), *file.drop.items(), *(rule for one in file.groups for rule in one.where.items())]
        pairs = [(name, value) for name, values in rules for value in _listed(values)]
        pairs += [("", who) for one in file.groups if isinstance(one.participants, list) for who in one.participants]
        return {
            f"{name or 'participant'} '{value}'": (plain(name), _form(_text(value)))
            for name, value in pairs
            if _text(value).lower() not in MISSING
        }

    def applied(self, table: Table, path: Path) -> Mapped:
        file, before = self.file, len(table)
        seen = {name: set(map(_form, table.texts(name))) for name, _ in self.choices.values() if name}
        for rules, stays in ((file.keep, True), (file.drop, False)):
            for name, values in rules.items():
                table = table.where(np.array(_among(table.texts(plain(name)), values), dtype=bool) == stays)
        theirs = {name: table.texts(name) for name in self.needs}
        mapped = Mapped(table, dropped=before - len(table), near_misses=self._near_misses(seen))

        def fault(row: int, why: str) -> None:
            mapped.faults.setdefault(int(table.lines[row]), f"Row {table.lines[row]}: {why}")

        cells: Cells = {plain(ours): theirs[plain(name)] for name, ours in file.rename.items()}
        given = {plain(name): _text(value) for name, value in file.set.items()} | self._from_file_name(path)
        cells |= {name: [text] * len(table) for name, text in given.items()}
        for name, pattern in file.split.items():
            cells |= self._split(theirs[plain(name)], pattern, fault)
        used_up = {plain(name) for name in file.rename}
        for at, name in enumerate(table.names[: table.width]):
            if name not in used_up:
                # Their column steps aside where the map makes one of that name.
                own = f"lab_{name}" if name in self.made else name or f"column_{at + 1}"
                cells[unused_name(own, cells)] = table.texts(at)
        seen[""] = set(map(_form, cells.get("participant", ())))
        mapped.matched = {words for words, (name, value) in self.choices.items() if value in seen[name]}
        self._recode(cells, theirs, fault)
        for name in map(plain, file.seconds):
            cells[name] = _in_ms(cells[name], table)
        cells["task"], lab_task = [file.task] * len(table), cells.get("task")
        if lab_task:
            cells[unused_name("lab_task", cells)] = lab_task
        columns = [pa.array(texts, pa.string()) for texts in cells.values()]
        surplus = table.columns[table.width :]
        mapped.table = replace(table, headings=[*cells, *[""] * len(surplus)], columns=[*columns, *surplus])
        return mapped

    def _near_misses(self, seen: Mapping[str, set[str]]) -> list[str]:
        found = []
        for name, values in self.file.keep.items():
            wanted = {_form(_text(value)) for value in _listed(values)}
            others = sorted(seen.get(plain(name), set()) - wanted)
            found += [f"{name} '{one}'" for one in others if skeleton(one) in map(skeleton, wanted)]
        return found

    def _regex(self, pattern: str) -> re.Pattern[str]:
        """Spaces are free, and a part that is one of our numbers takes only a number, unless it is recoded."""
        pieces, kinds = [], {name: one.kind for name, one in self.ours.items() if name not in self.recoded}
        for at, piece in enumerate(_PART.split(pattern)):
            if at % 2 == 0:
                pieces.append(r"\s*".join(re.escape(word) for word in re.split(r"\s+", piece)))
            else:
                is_number = kinds.get(plain(piece)) in (int, float)
                pieces.append(f"({_NUMBER if is_number else '.+?'})" if piece else ".*?")
        return re.compile("".join(pieces), re.IGNORECASE)

    def _from_file_name(self, path: Path) -> dict[str, str]:
        pattern = self.file.file_name
        if not pattern:
            return {}
        regex = self._regex(pattern)
        if not (match := regex.fullmatch(path.stem) or regex.fullmatch(path.name)):
            raise NumboothError(
                f"Its name is not of the form '{pattern}', as the map says. Rename it, or change the map."
            )
        return dict(zip(_parts(pattern), match.groups(), strict=True))

    def _split(self, texts: Sequence[str], pattern: str, fault: Callable[[int, str], None]) -> Cells:
        regex, names = self._regex(pattern), _parts(pattern)
        matches = [regex.fullmatch(text) for text in texts]
        for row, match in enumerate(matches):
            if not match:
                fault(row, f"'{texts[row][:60]}' is not of the form '{pattern}'. Drop such rows, or change the map.")
        return {name: [match[at] if match else "" for match in matches] for at, name in enumerate(names, 1)}

    def _recode(self, cells: Cells, theirs: Cells, fault: Callable[[int, str], None]) -> None:
        """A value with no rule is a fault: their key `f` must never pass for our F."""
        if self.file.groups and "participant" not in cells:
            raise NumboothError("The map has groups, but gives no participant. Rename their column, or use file_name.")
        groups = [(_by_plain_name(group.recode), _members(group, cells, theirs)) for group in self.file.groups]
        for name in self.recoded:
            for_all = _lookup(_by_plain_name(self.file.recode).get(name, {}))
            by_group = [(_lookup(recodes[name]), members) for recodes, members in groups if name in recodes]
            recoded = []
            for row, text in enumerate(cells[name]):
                found = {lookup(text) for lookup, members in by_group if members[row]} - {None}
                if len(found) > 1:
                    fault(row, f"two of the map's groups give different values for {name} '{text[:60]}'.")
                value = found.pop() if found else for_all(text)
                if value is None and text.lower() not in MISSING:
                    fault(row, f"the map has no value for {name} '{text[:60]}' here. Add it under recode.")
                recoded.append(value or "")
            cells[name] = recoded


def _by_plain_name(recodes: Recodes) -> Recodes:
    merged: Recodes = {}
    for name, values in recodes.items():
        merged[plain(name)] = merged.get(plain(name), {}) | values
    return merged


def _parts(pattern: str) -> list[str]:
    return [plain(name) for name in _PART.findall(pattern) if name]


def _text(value: Value) -> str:
    return str(value).strip()


def _listed(values: Sequence[Value] | Value) -> Sequence[Value]:
    return values if isinstance(values, list) else [cast(Value, values)]


@functools.lru_cache(maxsize=4096)
def _form(text: str) -> str:
    """The form in which values are compared: in one letter case, and with `1`, `01` and `1.0` alike."""
    whole = re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", folded(text))
    return re.sub(r"(?<![\d.,])0+(?=\d)", "", whole)


def _among(texts: Sequence[str], values: Sequence[Value] | Value) -> list[bool]:
    wanted = {_form(_text(value)) for value in _listed(values)}
    return [_form(text) in wanted for text in texts]


def _lookup(values: Mapping[str, Value]) -> Callable[[str], str | None]:
    """In any letter case, since Caps Lock may have been on, unless the map itself tells the cases apart."""
    exact = {key: _text(value) for key, value in values.items()}
    by_form = {_form(key): value for key, value in exact.items()}
    return lambda text: exact.get(text, by_form.get(_form(text)))


def _members(group: Group, cells: Cells, theirs: Cells) -> list[bool]:
    ids = cells.get("participant", [])
    tests = [_among(theirs[plain(name)], values) for name, values in group.where.items()]
    if isinstance(group.participants, list):
        tests.append(_among(ids, group.participants))
    elif group.participants:
        digits = "13579" if group.participants == "odd" else "02468"
        tests.append([bool(re.search(rf"[{digits}]\D*$", _form(one))) for one in ids])
    return [all(results) for results in zip([True] * len(ids), *tests, strict=False)]


def _in_ms(texts: Sequence[str], table: Table) -> list[str]:
    """What is not a number stays as it is, for the shared check to name."""
    alone = replace(table, headings=["seconds"], columns=[pa.array(texts, pa.string())])
    seconds = convert(alone, [Column("seconds", float, "")]).values["seconds"].to_pylist()
    return [text if value is None else f"{1000 * value:.6f}" for text, value in zip(texts, seconds, strict=True)]
