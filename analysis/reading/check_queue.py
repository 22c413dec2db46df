"""Gathering pieces of files into batches, and checking each batch on a second thread.

A call to Arrow or NumPy costs much the same for one run as for hundreds. So files with the same header are parsed and
checked together, however they were saved. For 1,000 runs that took 0.5 s, and a file at a time it took about 9 s.
Arrow lets other threads run, so one batch is checked while the next is read.
"""

from collections import defaultdict
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor

from analysis.reading.checked_rows import CheckedRows
from analysis.reading.dropped_rows import DroppedRows
from conditions.tables.splitting import Header, Piece
from conditions.tables.table import Table

BATCH_CHARACTERS = 8_000_000


class CheckQueue:
    """Passes pieces and tables to a `CheckedRows`, which no other code may touch until `finish` returns it."""

    def __init__(self, checked: CheckedRows) -> None:
        self._checked = checked
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="checking")
        self._jobs: list[Future[None]] = []
        # By their header and the tasks that it fits.
        self._waiting_pieces: dict[tuple[Header, tuple[str, ...]], list[Piece]] = defaultdict(list)
        self._waiting_characters = 0

    def add_piece(self, piece: Piece, fitting_tasks: tuple[str, ...]) -> None:
        """Keep a piece for the next batch, and start checking that batch once it is full."""
        if not piece.text:
            return
        self._waiting_pieces[piece.header, fitting_tasks].append(piece)
        self._waiting_characters += len(piece.text)
        if self._waiting_characters > BATCH_CHARACTERS:
            self._start_batch()

    def add_table(self, table: Table, fitting_tasks: tuple[str, ...], map_faults: Mapping[int, str]) -> None:
        """Start checking a table that is already split into cells."""
        self._wait_for_jobs()
        self._jobs.append(self._thread.submit(self._checked.add_table, table, fitting_tasks, map_faults))

    def add_dropped(self, dropped: DroppedRows, task: str) -> None:
        """Start checking the rows that a map dropped."""
        self._jobs.append(self._thread.submit(self._checked.add_dropped, dropped, task))

    def finish(self) -> CheckedRows:
        """Check whatever still waits, and return all that was checked."""
        self._start_batch()
        self._wait_for_jobs()
        self._thread.shutdown()
        return self._checked

    def _start_batch(self) -> None:
        self._wait_for_jobs()
        for (_, fitting_tasks), pieces in self._waiting_pieces.items():
            self._jobs.append(self._thread.submit(self._checked.add_pieces, pieces, fitting_tasks))
        self._waiting_pieces = defaultdict(list)
        self._waiting_characters = 0

    def _wait_for_jobs(self) -> None:
        """Wait for the check to catch up, so that unchecked text does not pile up in memory."""
        while self._jobs:
            self._jobs.pop().result()
