"""Checking tables as they are read, and gathering their rows by task."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from analysis.reading.bad_cells import BadCell
from analysis.reading.discovery import Source
from analysis.reading.dropped_rows import DroppedRows
from analysis.reading.validation import carried_values, check_table, with_map_faults, without_summary_rows
from analysis.reading.which_task import TaskFinder
from analysis.records.problems import Problems
from analysis.scorer import Scorer
from conditions.columns import Column
from conditions.errors import NumboothError
from conditions.tables.parsing import parse_irregular, parse_regular
from conditions.tables.reading import expected_headings, refuse_doubled_columns
from conditions.tables.splitting import MAYBE_A_HEADER, Expected, Piece, count_expected
from conditions.tables.table import Table


class CheckedRows:
    """Checks the tables that it is given, and holds their rows until every file is read."""

    def __init__(
        self, sources: Sequence[Source], scorers: Mapping[str, Scorer], finder: TaskFinder, every_column: bool
    ) -> None:
        self._sources = sources
        self._scorers = scorers
        self._finder = finder
        self._every_column = every_column
        self._tables: dict[str, list[pa.Table]] = defaultdict(list)  # By task.
        self._dropped: dict[str, list[pa.Table]] = defaultdict(list)  # By task.
        self.bad_cells: dict[str, list[BadCell]] = defaultdict(list)  # By task.
        self.problems = Problems()  # Apart from the reader's, since the check runs on a thread of its own.
        self.sources_with_rows: set[int] = set()
        self.refusals: dict[int, NumboothError] = {}  # For files of which no row may be used, though some were added.

    def add_pieces(self, pieces: Sequence[Piece], fitting_tasks: Sequence[str]) -> None:
        """Check pieces that have the same header, all at once if they are regular.

        Otherwise they are halved again and again, so that only an irregular piece is parsed in the slow way.
        """
        table = parse_regular(pieces)
        if table is not None:
            self.add_table(table, fitting_tasks, map_faults={})
        elif len(pieces) > 1:
            middle = len(pieces) // 2
            self.add_pieces(pieces[:middle], fitting_tasks)
            self.add_pieces(pieces[middle:], fitting_tasks)
        else:
            try:
                self.add_table(parse_irregular(pieces[0]), fitting_tasks, map_faults={})
            except NumboothError as error:
                self.refusals.setdefault(pieces[0].source, error)

    def add_table(self, table: Table, fitting_tasks: Sequence[str], map_faults: Mapping[int, str]) -> None:
        """Check a table, whose rows may be of several tasks. `map_faults` are a map's messages, by row number."""
        table = without_summary_rows(table, self._sources, self.problems)
        if not len(table):
            return
        self.sources_with_rows.update(np.unique(table.sources).tolist())
        for task, task_table in self._finder.split_by_task(table, fitting_tasks):
            try:
                self._finder.refuse_unless_scorable(task, task_table.names, fitting_tasks)
                self._add_rows_of_task(task_table, self._scorers[task], map_faults)
            except NumboothError as error:
                for source in np.unique(task_table.sources).tolist():
                    self.problems.add("error", self._sources[source].path, str(error))

    def add_dropped(self, dropped: DroppedRows, task: str) -> None:
        """Hold rows that a map dropped. Nothing is said about their cells, and a bad one is left empty."""
        table = dropped.table
        checked = check_table(table, self._columns_to_read(self._scorers[task]), self._sources, Problems())
        places = {"_source": table.sources, "_row": table.lines, "_dropped": dropped.kinds}
        self._dropped[task].append(pa.table(checked.values | places))

    def pop_dropped(self, task: str) -> pd.DataFrame | None:
        """Hand over the rows of a task that a map dropped, or None if there are none."""
        tables = self._dropped.pop(task, None)
        return pa.concat_tables(tables, promote_options="default").to_pandas() if tables else None

    def has_rows_of(self, task: str) -> bool:
        """Say whether any rows of a task are held."""
        return task in self._tables

    def pop_trials(self, task: str, refused_sources: Collection[int]) -> pd.DataFrame:
        """Hand over a task's trials in the order of their files and rows, without those of the refused files."""
        # Nothing else may hold Arrow's columns, so that each is freed as soon as pandas has its own copy.
        table = pa.concat_tables(self._tables.pop(task), promote_options="default")
        trials = table.to_pandas(split_blocks=True, self_destruct=True)
        del table
        pa.default_memory_pool().release_unused()

        if refused_sources:
            trials = trials[~trials["_source"].isin(sorted(refused_sources))]
        order = np.lexsort([trials["_row"].to_numpy(), trials["_source"].to_numpy()])  # The last key decides first.
        is_in_order = np.all(np.diff(order) == 1)
        return trials if is_in_order else trials.iloc[order]

    def _add_rows_of_task(self, table: Table, scorer: Scorer, map_faults: Mapping[int, str]) -> None:
        declared_names = expected_headings(scorer.columns)
        refuse_doubled_columns(table.names, declared_names)
        checked = check_table(table, self._columns_to_read(scorer), self._sources, self.problems)
        self._refuse_unknown_headers(table, checked.bad_cells, declared_names)
        checked = with_map_faults(checked, table, map_faults)

        values = checked.values | {"_source": table.sources, "_row": table.lines, "_state": checked.states}
        if self._every_column:
            values |= carried_values(table, declared_names)
        self._tables[scorer.name].append(pa.table(values))
        self.bad_cells[scorer.name] += checked.bad_cells

    def _columns_to_read(self, scorer: Scorer) -> Sequence[Column]:
        if self._every_column or scorer.uses_every_column:
            return scorer.columns
        # A file's own `correct` is always compared with ours.
        return [column for column in scorer.columns if column.role != "extra" or column.name == "correct"]

    def _refuse_unknown_headers(self, table: Table, bad_cells: Sequence[BadCell], expected: Expected) -> None:
        """Refuse a file in which a row of bad cells is really a header, since the rows under it cannot be trusted."""
        n_bad_cells = Counter((cell.source, cell.line) for cell in bad_cells)
        for (source, line), count in n_bad_cells.items():
            if count == 1:
                continue
            row = int(np.flatnonzero((table.sources == source) & (table.lines == line))[0])
            cells = [column[row].as_py() for column in table.columns]
            if count_expected(cells, expected) > MAYBE_A_HEADER:
                message = f"Row {line} looks like another header, with no participant column. Split the file there."
                self.refusals.setdefault(source, NumboothError(message))
