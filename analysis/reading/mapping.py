"""Applying a `--map` to another program's table, so that it has our columns."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from analysis.reading.column_map import (
    ColumnMap,
    as_list,
    as_text,
)
from analysis.reading.dropped_rows import Dropped, DroppedRows, answer_names
from analysis.reading.map_columns import TableBuilder, comparable_set, is_among
from conditions.config.ids import lookalike_key
from conditions.errors import NumboothError
from conditions.tables.table import Array, Table, plain_name

NEARLY_EVERY = 0.9
FEWEST_GAPS = 3  # With fewer trials, dropped ones could lie between all of them by chance.


@dataclass(frozen=True)
class MappedTable:
    """Holds a table with our columns, and what there is to say about how the map fitted it."""

    table: Table
    n_dropped: int  # By the keep and drop rules.
    dropped: DroppedRows | None  # Those rows, in a task where the order of the trials matters.
    faults: dict[int, str]  # By row number, why that row could not be mapped.
    matched_selectors: set[str]  # Those of the map's selectors that some row had.
    near_misses: list[str]  # Values that were dropped, but are much like a value to keep.


def apply_map(column_map: ColumnMap, table: Table, path: Path) -> MappedTable:
    """Map a table that has all the columns which the map requires. `path` is the table's file."""
    dropped_by = _dropping_columns(column_map, table)
    is_kept = dropped_by == ""
    builder = TableBuilder(column_map, table.where(is_kept))
    builder.make_columns(path)
    ids = builder.ids()  # A group lists IDs as they are before any recode.
    builder.change_values()

    dropped = None
    if column_map.scorer.depends_on_order and not is_kept.all():
        dropped = _mapped_dropped_rows(column_map, table, dropped_by, path)
    return MappedTable(
        table=builder.to_table(),
        n_dropped=int(np.sum(~is_kept)),
        dropped=dropped,
        faults=builder.faults,
        matched_selectors=_matched_selectors(column_map, table, ids),
        near_misses=_near_misses(column_map, table),
    )


def _dropping_columns(column_map: ColumnMap, table: Table) -> Array:
    """Name, for each row, their column whose rule drops it. A row that is kept has an empty name.

    Where several rules apply, one on the answer comes last, since the others tell more about what the row was.
    """
    rules = [(plain_name(heading), values, True) for heading, values in column_map.file.keep.items()]
    rules += [(plain_name(heading), values, False) for heading, values in column_map.file.drop.items()]
    dropped_by = np.full(len(table), "", dtype=object)
    for name, values, keeps in sorted(rules, key=lambda rule: _holds_the_answer(column_map, rule[0])):
        is_dropped = is_among(table.texts(name), as_list(values)) != keeps
        dropped_by[is_dropped & (dropped_by == "")] = name
    return dropped_by


def _holds_the_answer(column_map: ColumnMap, their_name: str) -> bool:
    our_names = {plain_name(theirs): plain_name(ours) for theirs, ours in column_map.file.rename.items()}
    return our_names.get(their_name, their_name) in answer_names(column_map.scorer)


def _mapped_dropped_rows(column_map: ColumnMap, table: Table, dropped_by: Array, path: Path) -> DroppedRows:
    """Map the dropped rows too, and judge what they were. Rows with the same value in the same column go together."""
    is_dropped = dropped_by != ""
    dropped = table.where(is_dropped)
    builder = TableBuilder(column_map, dropped)
    builder.make_columns(path)
    with_answer = builder.rows_with_a_value_in(answer_names(column_map.scorer))
    with_time = builder.rows_with_a_value_in(["rt_ms"])
    builder.change_values()

    cells_by_name = {name: dropped.texts(name) for name in set(dropped_by[is_dropped])}
    rows_by_cause = defaultdict(list)
    for row, name in enumerate(dropped_by[is_dropped]):
        rows_by_cause[name, cells_by_name[name][row]].append(row)
    kept_rows_before = np.cumsum(~is_dropped)[is_dropped]
    kept_count = int(np.sum(~is_dropped))

    kinds = np.full(len(dropped), Dropped.TRIAL_OR_PRACTICE)
    for (name, value), rows in rows_by_cause.items():
        if _holds_the_answer(column_map, name):
            kinds[rows] = Dropped.TRIAL
        elif with_answer.isdisjoint(rows):
            kinds[rows] = Dropped.OTHER_SCREEN
        elif _come_with_every_trial(kept_rows_before[rows], kept_count):
            look_like_trials = len(with_time.intersection(rows)) > len(rows) / 2 and builder.has_stimuli_in(rows)
            if look_like_trials and not column_map.file.dropped_rows_are:
                raise NumboothError(
                    f"The map drops a row with {name} '{value}' after nearly every trial, and those rows have times. "
                    'At the top of the map, say what they are: dropped_rows_are = "screens" or "trials".'
                )
            if not look_like_trials or column_map.file.dropped_rows_are == "screens":
                kinds[rows] = Dropped.OTHER_SCREEN
    return DroppedRows(builder.to_table(), kinds)


def _come_with_every_trial(kept_rows_before: Array, kept_count: int) -> bool:
    """Say whether some dropped rows lie between nearly every two kept ones, as fixation crosses do."""
    gap_count = kept_count - 1
    filled_gaps = set(kept_rows_before.tolist()) - {0, kept_count}
    return gap_count >= FEWEST_GAPS and len(filled_gaps) >= NEARLY_EVERY * gap_count


def _matched_selectors(column_map: ColumnMap, table: Table, ids: Sequence[str]) -> set[str]:
    values_by_column: dict[str | None, set[str]] = {None: comparable_set(ids)}
    matched = set()
    for words, selector in column_map.selectors.items():
        if selector.column is not None and selector.column not in values_by_column:
            values_by_column[selector.column] = comparable_set(table.texts(selector.column))
        if selector.value in values_by_column[selector.column]:
            matched.add(words)
    return matched


def _near_misses(column_map: ColumnMap, table: Table) -> list[str]:
    columns_with_selector = {selector.column for selector in column_map.selectors.values()}
    near_misses = []
    for heading, values in column_map.file.keep.items():
        if plain_name(heading) not in columns_with_selector:  # The rule keeps only missing values.
            continue
        kept = comparable_set(as_text(value) for value in as_list(values))
        kept_skeletons = {lookalike_key(value) for value in kept}
        dropped = comparable_set(table.texts(plain_name(heading))) - kept
        near_misses += [f"{heading} '{value}'" for value in sorted(dropped) if lookalike_key(value) in kept_skeletons]
    return near_misses
