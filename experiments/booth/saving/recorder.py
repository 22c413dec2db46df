"""Writing a run's files. They stay open, only ever grow, and are synced away from the frame loop."""

import contextlib
import functools
import os
import secrets
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from datetime import datetime
from pathlib import Path

from analysis.records.run_format.events import EVENT_COLUMNS
from analysis.records.run_format.meta import Meta
from analysis.records.run_format.names import RunFiles
from analysis.records.run_format.rows import header, line
from conditions.columns import Column
from conditions.errors import NumboothError, reason
from conditions.tables.writing import replace_file
from experiments.booth.saving import disk

SETTLE_S = 0.004  # Long enough for a quick disk to cost no further frame.


class _GrowingFile:
    def __init__(self, path: Path, columns: Sequence[Column], new: bool, durable: bool) -> None:
        self.path, self._durable = path, durable
        self._file = path.open("x+b" if new else "r+b", buffering=0)
        # All that belongs in the file stays in memory too, so that a rescue needs nothing from a failed disk.
        self.chunks = [self._file.readall()]
        self._saved_chunks, self._saved_bytes = 1, len(self.chunks[0])
        if not self._saved_bytes:
            self.chunks.append(header(columns))

    @property
    def unsaved(self) -> list[bytes]:
        return self.chunks[self._saved_chunks :]

    def flush(self, count: int | None = None) -> None:
        """Up to this many chunks in all."""
        chunks = self.chunks[self._saved_chunks : count]
        data, written = b"".join(chunks), 0
        try:
            while written < len(data):
                written += self._file.write(data[written:])
            if self._durable and written:
                os.fsync(self._file.fileno())
                self.path.stat()  # An open file takes writes even after its folder was deleted.
        except OSError:
            with contextlib.suppress(OSError):
                self._file.truncate(self._saved_bytes)
            raise
        self._saved_chunks, self._saved_bytes = self._saved_chunks + len(chunks), self._saved_bytes + written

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
        self._trials.flush()
        self._events.flush()
        replace_file(files.meta, meta.to_bytes(), durable)
        self._failure: OSError | None = None
        self._writer = disk.DiskThread() if durable else None
        self._latest: Future[None] | None = None
        self._busy_since_s = 0.0

    def write(self, events: Sequence[Mapping[str, object]], row: Mapping[str, object] | None = None) -> None:
        trial = line(row, self._columns) if row else b""  # First, since a task's row may be refused.
        self._events.chunks.append(b"".join(line(event, EVENT_COLUMNS) for event in events))
        self._trials.chunks.append(trial)
        self._start(self._flush)

    def unlock_frames(self, caveats: Sequence[str]) -> None:
        *earlier, last = self._meta.segments
        last = last.model_copy(update={"frame_locked": False, "timing_caveats": list(caveats)})
        self._meta = self._meta.model_copy(update={"segments": [*earlier, last]})
        self._start(self._save_meta)

    def _save_meta(self) -> None:
        if not self._failure:
            with contextlib.suppress(OSError):  # Closing writes it again, and reports what fails then.
                replace_file(self.files.meta, self._meta.to_bytes(), self._durable)

    def settled(self) -> bool:
        """Whether every row is on disk. Raises if one could not be put there."""
        is_idle = self._idle_within(SETTLE_S)
        self._raise_failure()
        return is_idle

    def check(self) -> None:
        """As `settled`, for where nothing may wait."""
        self._idle_within(0)
        self._raise_failure()

    def _raise_failure(self) -> None:
        if self._failure:
            raise NumboothError(f"{self.files.trials} cannot be written: {reason(self._failure)}.")

    def close(self, status: str, trials: int) -> None:
        ended = self._meta.model_copy(update={"status": status, "trials_saved": trials})
        self._start(lambda: self._finish(ended))
        while not self._idle_within(SETTLE_S) and not isinstance(self._failure, TimeoutError):
            pass
        if self._writer:
            self._writer.end()
        if self._failure:
            cause = reason(self._failure)
            raise NumboothError(
                f"The run stopped: {self.files.folder} cannot be written ({cause}). {self._rescue(ended)}"
            )

    def _start(self, job: Callable[[], None]) -> None:
        if not self._writer:
            job()
            return
        if not self._latest or self._latest.done():
            self._busy_since_s = time.perf_counter()
        self._latest = self._writer.submit(job)

    def _idle_within(self, seconds: float) -> bool:
        if not self._latest or wait([self._latest], seconds).done:
            return True
        if time.perf_counter() - self._busy_since_s > disk.GIVE_UP_S:
            self._failure = disk.no_answer()
        return False

    def _flush(self) -> None:
        try:
            # Events first: a row on disk then always has its events there too. In a stream, more can come meanwhile.
            count = len(self._trials.chunks)
            for file, chunks in ((self._events, None), (self._trials, count)):
                if not self._failure:  # After a hang, the run may since have been resumed.
                    file.flush(chunks)
                    self._busy_since_s = time.perf_counter()
        except OSError as error:
            self._failure = error

    def _finish(self, ended: Meta) -> None:
        # Files that lack a row must stay open to a resume.
        meta = self._meta.model_copy(update={"status": "aborted"}) if self._failure else ended
        try:
            # After a hang the run may have been resumed, and its meta.json is no longer ours to write.
            if not isinstance(self._failure, TimeoutError):
                replace_file(self.files.meta, meta.to_bytes(), self._durable)
        except OSError as error:
            self._failure = self._failure or error
        self._trials.close()
        self._events.close()

    def _rescue(self, meta: Meta) -> str:
        contents = {file.path.name: b"".join(file.chunks) for file in (self._trials, self._events)}
        contents[self.files.meta.name] = meta.to_bytes()
        for parent in (Path.home, tempfile.gettempdir):
            # The home folder may be on the share that hangs.
            with contextlib.suppress(OSError, RuntimeError):
                folder = disk.within_patience(functools.partial(_saved_under, Path(parent()), contents))
                return f"The whole run so far, with the unsaved rows, is in {folder}."
        print(b"".join([*self._trials.unsaved, *self._events.unsaved]).decode("utf-8"), file=sys.stderr)
        return "No other folder could be written either, so the unsaved rows are printed above."


def _saved_under(parent: Path, contents: Mapping[str, bytes]) -> Path:
    folder = parent / f"numbooth-rescue-{datetime.now():%Y%m%dT%H%M%S}-{secrets.token_hex(2)}"
    folder.mkdir()
    for name, content in contents.items():
        replace_file(folder / name, content)
    return folder
