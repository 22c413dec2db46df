"""Reading a batch of files of any kind, and passing those that hold trials on to the check."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.reading.check_queue import CheckQueue
from analysis.reading.checked_rows import CheckedRows
from analysis.reading.column_map import ColumnMap
from analysis.reading.discovery import Source
from analysis.reading.empty_runs import meta_of_empty_run
from analysis.reading.headless import NO_HEADINGS, is_a_row_of_data, with_headings
from analysis.reading.mapping import MappedTable, apply_map
from analysis.reading.validation import without_summary_rows
from analysis.reading.which_task import TaskFinder
from analysis.records.files import is_our_trials_table
from analysis.records.problems import Problems
from analysis.records.run_format.meta import Meta
from analysis.records.run_format.names import PREFIX
from analysis.records.run_format.torn_rows import decode_without_debris, torn_message, unended_row_number, whole_pieces
from analysis.scorer import Scorer
from analysis.scoring.loading import importers_for
from conditions.columns import Column
from conditions.errors import NumboothError
from conditions.tables import eprime, workbooks
from conditions.tables.decoding import read_unzipped
from conditions.tables.importing import Imported
from conditions.tables.reading import expected_headings, refuse_doubled_columns, table_of
from conditions.tables.splitting import MAYBE_A_HEADER, Header, Piece, count_expected
from conditions.tables.table import Table, plain_name

# What stands under one header of a file. A CSV file gives pieces, and a workbook or an importer gives tables.
Part = Piece | Table


@dataclass(frozen=True)
class Batch:
    """Holds everything that was read from the files."""

    checked: CheckedRows
    refused_sources: set[int]  # Files of which no row may be used, though `checked` may have some.
    empty_runs: dict[str, dict[Path, Meta]]  # By task and trials file.
    totals: dict[str, Mapping[str, float]]  # By file, the scores that its own program gave.


class BatchReader:
    """Reads files one by one. Call `read` for each of the sources, and then `finish`."""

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
        self._sources = sources
        self._problems = problems
        self._map = column_map
        self._finder = TaskFinder(scorers, task)
        self._queue = CheckQueue(CheckedRows(sources, scorers, self._finder, every_column))

        self._columns: list[Column] = []
        self._importers = importers_for(scorers)
        for scorer in scorers.values():
            self._columns += scorer.columns
        map_names = column_map.required_names if column_map else []
        self._expected = tuple(dict.fromkeys([*map_names, *expected_headings(self._columns)]))

        self._sources_with_header: set[int] = set()  # Files that have some task's header.
        self._refusals: dict[int, NumboothError] = {}
        self._totals: dict[str, Mapping[str, float]] = {}
        self._map_was_used = False
        self._matched_selectors: set[str] = set()  # Those of the map's selectors that some file has.

    def read(self, index: int) -> None:
        """Read the source with this index. If it is refused, `finish` reports that."""
        try:
            for number, part in enumerate(self._parts(index), 1):
                holds_trials = self._pass_on(part, index)
                if number == 1 and not holds_trials:
                    return
        except NumboothError as error:
            self._refusals[index] = error

    def finish(self) -> Batch:
        """Wait for the check, and report the files that gave no trials."""
        checked = self._queue.finish()
        self._problems.found += checked.problems.found
        refusals = self._refusals | checked.refusals
        for index, error in refusals.items():
            self._problems.add("error", self._sources[index].path, str(error))

        empty_runs: dict[str, dict[Path, Meta]] = defaultdict(dict)
        for index in sorted(self._sources_with_header - checked.sources_with_rows - set(refusals)):
            path = self._sources[index].path
            meta = meta_of_empty_run(path)
            if meta:
                empty_runs[meta.task][path] = meta
            else:
                self._problems.add("warning", path, "It has a header but no trials.")

        self._warn_of_unmatched_selectors()
        return Batch(checked, set(refusals), empty_runs, self._totals)

    def _parts(self, index: int) -> Iterator[Part]:
        """Yield the parts of a file, whatever kind of file it is."""
        source = self._sources[index]
        data = read_unzipped(source.path)
        if workbooks.is_workbook(data):
            yield from workbooks.tables_of(data, self._expected, index)
            return
        text = decode_without_debris(data)
        del data  # A combined file may be hundreds of megabytes.
        if source.should_hold_trials and (not text or text.isspace()):
            raise NumboothError("The file is empty.")

        imported = self._import(text)
        if imported:
            for warning in imported.warnings:
                self._problems.add("warning", source.path, warning)
            self._totals[str(source.path)] = imported.totals
            yield imported.to_table(index)
        elif eprime.is_log(text):
            message = (
                "It is an E-Prime log, but not of a task that Numbooth can import, or it ends before the task began."
            )
            self._problems.add("error" if source.should_hold_trials else "warning", source.path, message)
        else:
            yield from self._csv_pieces(text, index)

    def _import(self, text: str) -> Imported | None:
        for importer in self._importers:
            imported = importer(text)
            if imported:
                return imported
        return None

    def _csv_pieces(self, text: str, index: int) -> Iterator[Piece]:
        path = self._sources[index].path
        for piece, torn_line in whole_pieces(text, self._expected, index):
            # The piece goes first, so that nothing is said about the last line of a file that holds no trials.
            yield piece
            if torn_line:
                self._problems.add("error", path, torn_message(torn_line), torn_line)
                continue
            unended_line = unended_row_number(piece)
            if unended_line and self._ends_in_needed_number(piece.header):
                message = "The last line has no line end, so its last number may be cut short. It was used."
                self._problems.add("warning", path, message, unended_line)

    def _ends_in_needed_number(self, header: Header) -> bool:
        last_name = plain_name(header.headings[-1])
        return any(
            column.name == last_name and column.role == "needed" and column.kind in (int, float)
            for column in self._columns
        )

    def _pass_on(self, part: Part, index: int) -> bool:
        """Queue a part for the check, through the map if that applies. Return False if it is not a table of trials."""
        source = self._sources[index]
        if self._map and self._lacks_headings(part, self._map):
            part = self._with_maps_headings(part, self._map, index)
        headings = _headings_of(part)
        column_map = None if is_our_trials_table(headings) else self._map  # Our own files need no map.
        lacking = column_map.names_lacking_in(headings) if column_map else []
        map_faults = {}
        if column_map and not lacking:
            mapped = self._apply_map(column_map, part, source)
            part = mapped.table
            map_faults = mapped.faults
            if mapped.dropped:
                self._queue.add_dropped(mapped.dropped, column_map.file.task)
        elif source.path.name.startswith(PREFIX) and source.path.stem.endswith(("_events", "_beh")):
            self._problems.add(
                "error" if source.should_hold_trials else "note", source.path, "Skipped: not a trials table."
            )
            return False
        elif column_map and len(lacking) < len(column_map.required_names):
            # Read without the map, it might pass with the wrong keys or units.
            raise NumboothError(f"It lacks the column(s) {', '.join(lacking)}, which the map names.")

        fitting_tasks = self._fitting_tasks(part, index)
        if not fitting_tasks:
            return False
        if lacking and index not in self._sources_with_header:
            message = "It has none of the map's columns, and was scored as it is, without the map."
            self._problems.add("warning", source.path, message)
        self._sources_with_header.add(index)
        if isinstance(part, Table):
            self._queue.add_table(part, fitting_tasks, map_faults)
        else:
            self._queue.add_piece(part, fitting_tasks)
        return True

    def _lacks_headings(self, part: Part, column_map: ColumnMap) -> bool:
        """Say whether a table's first row is data. A table that has headings may have numbers among them."""
        headings = _headings_of(part)
        expected = (*self._expected, *map(plain_name, column_map.file.headings))
        return is_a_row_of_data(headings) and count_expected(headings, expected) < MAYBE_A_HEADER

    def _with_maps_headings(self, part: Part, column_map: ColumnMap, index: int) -> Table:
        if not column_map.file.headings:
            raise NumboothError(NO_HEADINGS)
        table = table_of(part) if isinstance(part, Piece) else part
        first_line = part.first_line - 1 if isinstance(part, Piece) else 1
        return with_headings(table, column_map.file.headings, first_line, source=index)

    def _fitting_tasks(self, part: Part, index: int) -> tuple[str, ...]:
        """Return the tasks that a part can be scored as. If there are none, report why."""
        source = self._sources[index]
        headings = _headings_of(part)
        fitting_tasks = self._finder.fitting_tasks(headings, source.named_task)
        if not fitting_tasks:
            severity, message = self._finder.why_none_fits(headings, source)
            if index in self._sources_with_header:  # An earlier part held trials, so these rows are likely lost ones.
                severity = "error"
            self._problems.add(severity, source.path, message)
            if not self._map and len(headings) > 1 and severity not in self._problems.map_starts:
                self._problems.map_starts[severity] = self._finder.start_of_a_map(headings, source)
        return fitting_tasks

    def _apply_map(self, column_map: ColumnMap, part: Part, source: Source) -> MappedTable:
        table = table_of(part) if isinstance(part, Piece) else part
        refuse_doubled_columns(table.names, column_map.required_names)
        table = without_summary_rows(table, self._sources, self._problems)
        mapped = apply_map(column_map, table, source.path)
        self._map_was_used = True
        self._matched_selectors |= mapped.matched_selectors

        for near_miss in mapped.near_misses:
            message = f"Rows with {near_miss} were dropped, though the map keeps a value much like it. Is that a slip?"
            self._problems.add("warning", source.path, message)
        if mapped.n_dropped:
            n_kept = len(mapped.table)
            message = f"The map's keep and drop rules took {n_kept} row(s), and not the other {mapped.n_dropped}."
            self._problems.add("note" if n_kept else "warning", source.path, message)
        return mapped

    def _warn_of_unmatched_selectors(self) -> None:
        if not (self._map and self._map_was_used):
            return
        for words in self._map.selectors:
            if words not in self._matched_selectors:
                message = (
                    f"The map names {words}, which no file has. If that is a slip, the wrong rows or keys were used."
                )
                self._problems.add("warning", "map", message)


def _headings_of(part: Part) -> tuple[str, ...]:
    return part.header.headings if isinstance(part, Piece) else tuple(part.headings)
