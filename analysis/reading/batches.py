"""From files to checked columns. Files with the same header are split and checked together, which is what makes
ten thousand of them quick, however they were saved."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa

from analysis.reading.column_map import ColumnMap
from analysis.reading.discovery import Source
from analysis.reading.problems import Problems
from analysis.reading.validation import FAULTY, BadCell, first_bad_cells, lab_values, validated, without_summary_rows
from analysis.reading.which_task import TaskFinder
from analysis.scorer import Scorer
from conditions.errors import NumboothError
from conditions.run_format.names import PREFIX
from conditions.run_format.torn_rows import open_line, text_of, torn_message, whole_pieces
from conditions.tables import eprime, workbooks
from conditions.tables.decoding import read_bytes
from conditions.tables.importing import Imported
from conditions.tables.reading import names_of, refuse_doubles, table_of
from conditions.tables.splitting import Header, Piece, split, split_together
from conditions.tables.table import Table, plain

BATCH_CHARACTERS = 12_000_000


class Batches:
    def __init__(
        self,
        sources: Sequence[Source],
        scorers: Mapping[str, Scorer],
        problems: Problems,
        *,
        every_column: bool,
        task: str | None,
        column_map: ColumnMap | None,
    ) -> None:
        self._sources, self._scorers, self._problems = sources, scorers, problems
        self._every_column, self._map, self._finder = every_column, column_map, TaskFinder(scorers, task)
        self._columns = [column for scorer in scorers.values() for column in scorer.columns]
        self._expected = tuple(dict.fromkeys([*(column_map.needs if column_map else ()), *names_of(self._columns)]))
        self._waiting: dict[tuple[Header, tuple[str, ...]], list[Piece]] = defaultdict(list)
        self._waiting_size = 0
        self._seen: set[int] = set()  # Files with a task's header.
        self._with_rows: set[int] = set()
        self.tables: dict[str, list[pa.Table]] = defaultdict(list)
        self.bad_cells: dict[str, list[BadCell]] = defaultdict(list)
        self.refused: set[int] = set()  # Files of which no row may be used, though some may have been taken.
        self.totals: dict[str, Mapping[str, float]] = {}  # By file, the scores that its own program gave.

    def read(self, index: int) -> None:
        try:
            for at, part in enumerate(self._parts(index)):
                if not self._offer(part, index) and at == 0:
                    return
                if self._waiting_size > BATCH_CHARACTERS:
                    self._flush()
        except NumboothError as error:
            self._refuse(index, error)

    def finish(self) -> None:
        self._flush()
        for index in sorted(self._seen - self._with_rows - self.refused):
            self._problems.add("warning", self._sources[index].path, "It has a header but no trials.")

    def _refuse(self, index: int, error: NumboothError) -> None:
        if index not in self.refused:
            self.refused.add(index)
            self._problems.add("error", self._sources[index].path, str(error))

    def _parts(self, index: int) -> Iterator[Piece | Table]:
        """Whatever kind of file it is, as text under a header."""
        source = self._sources[index]
        data = read_bytes(source.path)
        if workbooks.is_workbook(data):
            yield from workbooks.tables_of(data, self._expected, index)
            return
        text = text_of(data)
        del data  # A combined file may be hundreds of megabytes.
        if source.expected and (not text or text.isspace()):
            raise NumboothError("The file is empty.")
        for importer in (importer for scorer in self._scorers.values() for importer in scorer.importers):
            if imported := importer(text):
                yield self._imported(imported, index)
                return
        if eprime.is_log(text):
            message = (
                "It is an E-Prime log, but not of a task that Numbooth can import, or it ends before the task began."
            )
            self._problems.add("error" if source.expected else "warning", source.path, message)
            return
        for piece, torn_row in whole_pieces(text, self._expected, index):
            yield piece
            if torn_row:
                self._problems.add("error", source.path, torn_message(torn_row), torn_row)
            elif (line := open_line(piece)) and self._ends_in_needed_number(piece.header):
                message = "The last line has no line end, so its last number may be cut short. It was used."
                self._problems.add("warning", source.path, message, line)

    def _ends_in_needed_number(self, header: Header) -> bool:
        last = plain(header.headings[-1])
        return any(one.name == last and one.role == "needed" and one.kind in (int, float) for one in self._columns)

    def _imported(self, imported: Imported, index: int) -> Table:
        path, names = self._sources[index].path, list({name: None for _, row in imported.rows for name in row})
        for warning in imported.warnings:
            self._problems.add("warning", path, warning)
        self.totals[str(path)] = imported.totals
        rows = [
            (line, ["" if row.get(name) is None else str(row[name]) for name in names]) for line, row in imported.rows
        ]
        return Table.from_rows(names, rows, index)

    def _offer(self, part: Piece | Table, index: int) -> bool:
        """False if it is not a table of trials."""
        source, faults = self._sources[index], dict[int, str]()
        headings = tuple(part.header.headings if isinstance(part, Piece) else part.headings)
        lacking = [name for name in self._map.needs if name not in map(plain, headings)] if self._map else []
        if self._map and not lacking and "trials_planned" not in headings:
            part, faults = self._mapped(table_of(part) if isinstance(part, Piece) else part, source, self._map)
            headings = tuple(part.headings)
        elif source.path.name.startswith(PREFIX) and source.path.stem.endswith(("_events", "_beh")):
            self._problems.add("error" if source.expected else "note", source.path, "Skipped: not a trials table.")
            return False
        elif self._map and len(lacking) < len(self._map.needs) and "trials_planned" not in headings:
            # Read without the map, it might pass with the wrong keys or units.
            raise NumboothError(f"It lacks the column(s) {', '.join(lacking)}, which the map names.")
        fitting = self._finder.fitting(headings, source.named.task if source.named else None)
        if not fitting:
            severity, message = self._finder.why_none_fits(headings, source)
            self._problems.add("error" if index in self._seen else severity, source.path, message)
            return False
        self._seen.add(index)
        if isinstance(part, Table):
            self._take(part, fitting, faults)
        elif part.text:
            self._waiting[part.header, fitting].append(part)
            self._waiting_size += len(part.text)
        return True

    def _mapped(self, table: Table, source: Source, column_map: ColumnMap) -> tuple[Table, dict[int, str]]:
        refuse_doubles(table.names, column_map.needs)
        mapped = column_map.applied(without_summary_rows(table, self._sources, self._problems), source.path)
        if mapped.dropped:
            message = (
                f"The map's keep and drop rules took {len(mapped.table)} row(s), and not the other {mapped.dropped}."
            )
            self._problems.add("note" if len(mapped.table) else "warning", source.path, message)
        return mapped.table, mapped.faults

    def _flush(self) -> None:
        for (_, fitting), pieces in self._waiting.items():
            for table in self._split(pieces):
                self._take(table, fitting, {})
        self._waiting.clear()
        self._waiting_size = 0

    def _split(self, pieces: Sequence[Piece]) -> Iterator[Table]:
        """All at once where that works; otherwise in halves, down to the piece that is irregular."""
        if (table := split_together(pieces)) is not None:
            yield table
        elif len(pieces) > 1:
            yield from self._split(pieces[: len(pieces) // 2])
            yield from self._split(pieces[len(pieces) // 2 :])
        else:
            try:
                yield split(pieces[0])
            except NumboothError as error:
                self._refuse(pieces[0].source, error)

    def _take(self, table: Table, fitting: Sequence[str], faults: Mapping[int, str]) -> None:
        """`faults` are an importer's, by row number."""
        table = without_summary_rows(table, self._sources, self._problems)
        self._with_rows.update(np.unique(table.sources).tolist())
        for task, rows in self._finder.rows_by_task(table, fitting) if len(table) else ():
            try:
                if isinstance(task, NumboothError):
                    raise task
                refuse_doubles(rows.names, names_of(self._scorers[task].columns))
                self._check(rows, self._scorers[task], faults)
            except NumboothError as error:
                for index in np.unique(rows.sources).tolist():
                    self._problems.add("error", self._sources[index].path, str(error))

    def _check(self, table: Table, scorer: Scorer, faults: Mapping[int, str]) -> None:
        columns = [
            column
            for column in scorer.columns
            if self._every_column or scorer.uses_every_column or column.role != "extra" or column.name == "correct"
        ]
        values, bad_cells = validated(table, columns, self._sources, self._problems)
        if len(rows := np.flatnonzero(np.isin(table.lines, list(faults)))):
            values["_state"][rows] = np.maximum(values["_state"][rows], FAULTY)
            # Our own complaints about the same rows would only follow from the importer's.
            bad_cells = [cell for cell in bad_cells if cell.line not in faults]
            bad_cells += first_bad_cells(int(table.sources[0]), rows, table.lines, lambda row: faults[table.lines[row]])
        if self._every_column:
            values |= lab_values(table, names_of(scorer.columns))
        self.tables[scorer.name].append(pa.table(values))
        self.bad_cells[scorer.name] += bad_cells
