"""Writing a run's files. They stay open, only ever grow, and are synced away from the frame loop."""

import concurrent.futures
import contextlib
import os
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from conditions.columns import Column
from conditions.errors import NumboothError, reason
from conditions.run_format.events import EVENT_COLUMNS
from conditions.run_format.meta import Meta
from conditions.run_format.names import RunFiles
from conditions.run_format.rows import header, line
from conditions.tables.writing import replace_file

SETTLE_S = 0.004  # Long enough for a quick disk to cost no further frame.
GIVE_UP_S = 10


class _GrowingFile:
    def __init__(self, path: Path, columns: Sequence[Column], new: bool, durable: bool) -> None:
        self.path, self._durable, self._header = path, durable, header(columns)
        self._file = path.open("x+b" if new else "r+b", buffering=0)
        self._saved = self._file.seek(0, os.SEEK_END)
        # The frame loop adds at the end, and the writer takes from the front once it is on disk.
        self.waiting = [] if self._saved else [self._header]

    def flush(self) -> None:
        chunks = list(self.waiting)
        data, written = b"".join(chunks), 0
        try:
            while written < len(data):
                written += self._file.write(data[written:])
            if self._durable and written:
                os.fsync(self._file.fileno())
                self.path.stat()  # An open file takes writes even after its folder was deleted.
        except OSError:
            with contextlib.suppress(OSError):
                self._file.truncate(self._saved)
            raise
        self._saved += written
        del self.waiting[: len(chunks)]

    def everything(self, readable: bool) -> bytes:
        """The saved rows, if they can still be read, and the unsaved ones."""
        saved = self._header
        if readable:
            with contextlib.suppress(OSError):
                self._file.seek(0)
                saved = self._file.readall()[: self._saved]
        return saved + b"".join(self.waiting)

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._file.close()


class Recorder:
    def __init__(self, files: RunFiles, meta: Meta, columns: Sequence[Column], durable: bool) -> None:
        """Create the run's files, or for a later segment open them at their end."""
        self.files, self._meta, self._columns, self._durable = files, meta, columns, durable
        new = len(meta.segments) == 1
        self._trials = _GrowingFile(files.trials, columns, new, durable)
        self._events = _GrowingFile(files.events, EVENT_COLUMNS, new, durable)
        self._failure: OSError | None = None
        self._writer = concurrent.futures.ThreadPoolExecutor(1, "recorder") if durable else None
        self._latest: concurrent.futures.Future[None] | None = None
        self._trials.flush()
        self._events.flush()
        self._write_meta(meta)

    def write(self, events: Sequence[Mapping[str, object]], row: Mapping[str, object] | None = None) -> None:
        trial = line(row, self._columns) if row else b""  # First, since a task's row may be refused.
        self._events.waiting.append(b"".join(line(event, EVENT_COLUMNS) for event in events))
        self._trials.waiting.append(trial)
        if self._writer:
            self._latest = self._writer.submit(self._flush)
        else:
            self._flush()

    def settled(self) -> bool:
        """Whether every row is on disk. Raises if one could not be put there."""
        if not self._idle_within(SETTLE_S):
            return False
        if self._failure:
            raise NumboothError(f"{self.files.trials} cannot be written: {reason(self._failure)}.")
        return True

    def close(self, status: str, trials: int) -> None:
        responding = self._idle_within(GIVE_UP_S)
        if self._writer:
            self._writer.shutdown(wait=False)
        ended = self._meta.model_copy(update={"status": status, "trials_saved": trials})
        try:
            if not responding:
                raise TimeoutError(f"no answer for {GIVE_UP_S} s")
            # Files that lack a row must stay open to a resume.
            self._write_meta(self._meta.model_copy(update={"status": "aborted"}) if self._failure else ended)
        except OSError as error:
            self._failure = self._failure or error
        rescued = self._failure and f"({reason(self._failure)}). {self._rescue(ended, responding)}"
        if responding:
            self._trials.close()
            self._events.close()
        if rescued:
            raise NumboothError(f"The run stopped: {self.files.folder} cannot be written {rescued}")

    def _idle_within(self, seconds: float) -> bool:
        return not self._latest or bool(concurrent.futures.wait([self._latest], seconds).done)

    def _flush(self) -> None:
        try:
            if not self._failure:
                # Events first: a row on disk then always has its events there too.
                self._events.flush()
                self._trials.flush()
        except OSError as error:
            self._failure = error

    def _write_meta(self, meta: Meta) -> None:
        replace_file(self.files.meta, meta.to_bytes(), self._durable)

    def _rescue(self, meta: Meta, readable: bool) -> str:
        contents = {file.path.name: file.everything(readable) for file in (self._trials, self._events)}
        for parent in (Path.home, tempfile.gettempdir):
            with contextlib.suppress(OSError, RuntimeError):
                folder = Path(tempfile.mkdtemp(prefix="numbooth-rescue-", dir=str(parent())))
                for name, content in (contents | {self.files.meta.name: meta.to_bytes()}).items():
                    replace_file(folder / name, content)
                return f"The unsaved rows, with all that could still be read, are in {folder}."
        print(b"".join([*self._trials.waiting, *self._events.waiting]).decode("utf-8"), file=sys.stderr)
        return "No other folder could be written either, so the unsaved rows are printed above."
