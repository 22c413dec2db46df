"""From files to batches of text. Files with the same header are split and checked together, which is what makes
ten thousand of them quick, however they were saved."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from analysis.reading.checked_rows import CheckedRows
from analysis.reading.column_map import ColumnMap
from analysis.reading.discovery import Source
from analysis.reading.empty_runs import finished_without_trials
from analysis.reading.validation import without_summary_rows
from analysis.reading.which_task import TaskFinder
from analysis.records.files import is_our_trials_table
from analysis.records.problems import Problems
from analysis.records.run_format.meta import Meta
from analysis.records.run_format.names import PREFIX
from analysis.records.run_format.torn_rows import open_line, text_of, torn_message, whole_pieces
from analysis.scorer import Scorer
from conditions.errors import NumboothError
from conditions.tables import eprime, workbooks
from conditions.tables.decoding import read_bytes
from conditions.tables.importing import Imported
from conditions.tables.reading import names_of, refuse_doubles, table_of
from conditions.tables.splitting import Header, Piece
from conditions.tables.table import Table, plain

BATCH_CHARACTERS = 8_000_000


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
        self._map, self._finder = column_map, TaskFinder(scorers, task)
        self._columns = [column for scorer in scorers.values() for column in scorer.columns]
        self._expected = tuple(dict.fromkeys([*(column_map.needs if column_map else ()), *names_of(self._columns)]))
        self._waiting: dict[tuple[Header, tuple[str, ...]], list[Piece]] = defaultdict(list)
        self._waiting_size = 0
        self._helper = ThreadPoolExecutor(1, "checking")
        self._jobs: list[Future[None]] = []
        self._matched: dict[int, set[str]] = defaultdict(set)  # By mapped file, the map's choices that it has.
        self._seen: set[int] = set()  # Files with a task's header.
        self.checked = CheckedRows(sources, scorers, self._finder, every_column)  # Until `finish`, the helper's.
        self.refused: dict[int, NumboothError] = {}
        self.empty_runs: dict[str, dict[Path, Meta]] = defaultdict(dict)  # By task and trials file.
        self.totals: dict[str, Mapping[str, float]] = {}  # By file, the scores that its own program gave.

    def read(self, index: int) -> None:
        try:
            for at, part in enumerate(self._parts(index)):
                if not self._offer(part, index) and at == 0:
                    return
                if self._waiting_size > BATCH_CHARACTERS:
                    self._flush()
        except NumboothError as error:
            self.refused[index] = error

    def finish(self) -> None:
        self._flush()
        self._catch_up()
        self._helper.shutdown()
        self._problems.found += self.checked.problems.found
        self.refused |= self.checked.refused
        for index, error in self.refused.items():
            self._problems.add("error", self._sources[index].path, str(error))
        for index in sorted(self._seen - self.checked.with_rows - self.refused.keys()):
            path = self._sources[index].path
            if meta := finished_without_trials(path):
                self.empty_runs[meta.task][path] = meta
            else:
                self._problems.add("warning", path, "It has a header but no trials.")
        if self._map and self._matched:
            matched = set[str]().union(*self._matched.values())
            for words in (words for words in self._map.choices if words not in matched):
                message = (
                    f"The map names {words}, which no file has. If that is a slip, the wrong rows or keys were used."
                )
                self._problems.add("warning", "map", message)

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
        column_map = None if is_our_trials_table(headings) else self._map  # Our own files need no map.
        lacking = [name for name in column_map.needs if name not in map(plain, headings)] if column_map else []
        if column_map and not lacking:
            part, faults = self._mapped(table_of(part) if isinstance(part, Piece) else part, index, column_map)
            headings = tuple(part.headings)
        elif source.path.name.startswith(PREFIX) and source.path.stem.endswith(("_events", "_beh")):
            self._problems.add("error" if source.expected else "note", source.path, "Skipped: not a trials table.")
            return False
        elif column_map and len(lacking) < len(column_map.needs):
            # Read without the map, it might pass with the wrong keys or units.
            raise NumboothError(f"It lacks the column(s) {', '.join(lacking)}, which the map names.")
        fitting = self._finder.fitting(headings, source.named.task if source.named else None)
        if not fitting:
            severity, message = self._finder.why_none_fits(headings, source)
            self._problems.add("error" if index in self._seen else severity, source.path, message)
            return False
        if lacking and index not in self._seen:
            message = "It has none of the map's columns, and was scored as it is, without the map."
            self._problems.add("warning", source.path, message)
        self._seen.add(index)
        if isinstance(part, Table):
            self._catch_up()
            self._jobs.append(self._helper.submit(self.checked.take, part, fitting, faults))
        elif part.text:
            self._waiting[part.header, fitting].append(part)
            self._waiting_size += len(part.text)
        return True

    def _mapped(self, table: Table, index: int, column_map: ColumnMap) -> tuple[Table, dict[int, str]]:
        source = self._sources[index]
        refuse_doubles(table.names, column_map.needs)
        mapped = column_map.applied(without_summary_rows(table, self._sources, self._problems), source.path)
        self._matched[index] |= mapped.matched
        for words in mapped.near_misses:
            message = f"Rows with {words} were dropped, though the map keeps a value much like it. Is that a slip?"
            self._problems.add("warning", source.path, message)
        if mapped.dropped:
            message = (
                f"The map's keep and drop rules took {len(mapped.table)} row(s), and not the other {mapped.dropped}."
            )
            self._problems.add("note" if len(mapped.table) else "warning", source.path, message)
        return mapped.table, mapped.faults

    def _flush(self) -> None:
        """Arrow lets other threads run, so one batch is checked while the next is read."""
        self._catch_up()
        for (_, fitting), pieces in self._waiting.items():
            self._jobs.append(self._helper.submit(self.checked.take_pieces, pieces, fitting))
        self._waiting, self._waiting_size = defaultdict(list), 0

    def _catch_up(self) -> None:
        while self._jobs:
            self._jobs.pop().result()
