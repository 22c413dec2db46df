"""The rows that have passed through the check so far, by task."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from analysis.reading.discovery import Source
from analysis.reading.validation import FAULTY, BadCell, first_bad_cells, lab_values, validated, without_summary_rows
from analysis.reading.which_task import TaskFinder
from analysis.records.problems import Problems
from analysis.scorer import Scorer
from conditions.errors import NumboothError
from conditions.tables.reading import names_of, refuse_doubles
from conditions.tables.splitting import Expected, Piece, hits, split, split_together
from conditions.tables.table import Table


class CheckedRows:
    def __init__(
        self, sources: Sequence[Source], scorers: Mapping[str, Scorer], finder: TaskFinder, every_column: bool
    ) -> None:
        self._sources, self._scorers, self._finder, self._every_column = sources, scorers, finder, every_column
        self.problems = Problems()
        self.tables: dict[str, list[pa.Table]] = defaultdict(list)
        self.bad_cells: dict[str, list[BadCell]] = defaultdict(list)
        self.with_rows: set[int] = set()
        self.refused: dict[int, NumboothError] = {}  # Files of which no row may be used, though some were taken.

    def take_pieces(self, pieces: Sequence[Piece], fitting: Sequence[str]) -> None:
        """All at once where that works; otherwise in halves, down to the piece that is irregular."""
        if (table := split_together(pieces)) is not None:
            self.take(table, fitting, {})
        elif len(pieces) > 1:
            self.take_pieces(pieces[: len(pieces) // 2], fitting)
            self.take_pieces(pieces[len(pieces) // 2 :], fitting)
        else:
            try:
                self.take(split(pieces[0]), fitting, {})
            except NumboothError as error:
                self.refused.setdefault(pieces[0].source, error)

    def take(self, table: Table, fitting: Sequence[str], faults: Mapping[int, str]) -> None:
        """`faults` are an importer's, by row number."""
        table = without_summary_rows(table, self._sources, self.problems)
        self.with_rows.update(np.unique(table.sources).tolist())
        for task, rows in self._finder.rows_by_task(table, fitting) if len(table) else ():
            try:
                if isinstance(task, NumboothError):
                    raise task
                refuse_doubles(rows.names, names_of(self._scorers[task].columns))
                self._check(rows, self._scorers[task], faults)
            except NumboothError as error:
                for index in np.unique(rows.sources).tolist():
                    self.problems.add("error", self._sources[index].path, str(error))

    def _check(self, table: Table, scorer: Scorer, faults: Mapping[int, str]) -> None:
        columns = [
            column
            for column in scorer.columns
            if self._every_column or scorer.uses_every_column or column.role != "extra" or column.name == "correct"
        ]
        values, bad_cells = validated(table, columns, self._sources, self.problems)
        self._refuse_unknown_headers(table, bad_cells, names_of(scorer.columns))
        if len(rows := np.flatnonzero(np.isin(table.lines, list(faults)))):
            values["_state"][rows] = np.maximum(values["_state"][rows], FAULTY)
            # Our own complaints about the same rows would only follow from the importer's.
            bad_cells = [cell for cell in bad_cells if cell.line not in faults]
            bad_cells += first_bad_cells(int(table.sources[0]), rows, table.lines, lambda row: faults[table.lines[row]])
        if self._every_column:
            values |= lab_values(table, names_of(scorer.columns))
        self.tables[scorer.name].append(pa.table(values))
        self.bad_cells[scorer.name] += bad_cells

    def _refuse_unknown_headers(self, table: Table, bad_cells: Sequence[BadCell], expected: Expected) -> None:
        """A header that was not known for one shows as a row of bad cells. The rows under it cannot be trusted."""
        counts = Counter((cell.source, cell.line) for cell in bad_cells)
        for source, line in (place for place, count in counts.items() if count > 1):
            row = int(np.flatnonzero((table.sources == source) & (table.lines == line))[0])
            if hits((cells[row].as_py() for cells in table.columns), expected) > 2:
                message = f"Row {line} looks like another header, with no participant column. Split the file there."
                self.refused.setdefault(source, NumboothError(message))
