"""Writing a run's files. They stay open, only ever grow, and are synced to disk away from the frame loop."""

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
from analysis.records.run_format.rows import header_line, row_line
from conditions.columns import Column
from conditions.errors import NumboothError, cause_of
from conditions.tables.writing import replace_file
from experiments.booth.saving import disk

BRIEF_WAIT_S = 0.004  # Long enough for a quick disk to finish a write, so that it costs no further frame.


class _GrowingFile:
    """A table that is only added to. Append to `chunks`, and `flush` writes what is new."""

    def __init__(self, path: Path, columns: Sequence[Column], is_new: bool, durable: bool) -> None:
        self.path = path
        self._durable = durable
        self._file = path.open("x+b" if is_new else "r+b", buffering=0)
        # All that belongs in the file stays in memory too, so that a rescue needs nothing from a failed disk.
        content = self._file.readall()
        self.chunks = [content]
        self._saved_chunks = 1
        self._saved_bytes = len(content)
        if not content:
            self.chunks.append(header_line(columns))

    @property
    def unsaved(self) -> list[bytes]:
        return self.chunks[self._saved_chunks :]

    def flush(self, up_to_chunk: int | None = None) -> None:
        """Write the unsaved chunks before this index, or all of them. If that fails, leave no part of them behind."""
        chunks = self.chunks[self._saved_chunks : up_to_chunk]
        data = b"".join(chunks)
        written_bytes = 0
        try:
            while written_bytes < len(data):
                written_bytes += self._file.write(data[written_bytes:])
            if self._durable and written_bytes:
                os.fsync(self._file.fileno())
                self.path.stat()  # An open file takes writes even after its folder was deleted. This fails then.
        except OSError:
            with contextlib.suppress(OSError):
                self._file.truncate(self._saved_bytes)
            raise
        self._saved_chunks += len(chunks)
        self._saved_bytes += written_bytes

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._file.close()


class Recorder:
    """Writes one run's trials, events and meta.json.

    If it is `durable`, each write is synced to disk, on a thread of its own. Otherwise it is done on the spot.
    """

    def __init__(self, files: RunFiles, meta: Meta, columns: Sequence[Column], durable: bool) -> None:
        """Create the run's files, or for a later segment open them at their end."""
        self.files = files
        self._meta = meta
        self._columns = columns
        self._durable = durable
        is_new = len(meta.segments) == 1
        self._trials = _GrowingFile(files.trials, columns, is_new, durable)
        self._events = _GrowingFile(files.events, EVENT_COLUMNS, is_new, durable)
        self._trials.flush()
        self._events.flush()
        replace_file(files.meta, meta.to_bytes(), durable)
        self._unsaved_recordings: dict[Path, bytes] = {}
        self._failure: OSError | None = None
        self._writer = disk.DiskThread() if durable else None
        self._latest: Future[None] | None = None  # The job that was last given to the writer.
        self._busy_since_s = 0.0  # When the writer began its work, or last made progress.

    def write(self, events: Sequence[Mapping[str, object]], row: Mapping[str, object] | None = None) -> None:
        """Begin to write these events, and then the row if there is one."""
        line = row_line(row, self._columns) if row else b""  # This comes first, since a task's row may be refused.
        self._events.chunks.append(b"".join(row_line(event, EVENT_COLUMNS) for event in events))
        self._trials.chunks.append(line)
        self._start(self._flush)

    def write_recording(self, trial: int, wav: bytes) -> None:
        """Begin to write a trial's sound. It reaches the disk before any row that is written after it."""
        path = self.files.recording(trial, segment=len(self._meta.segments))
        self._unsaved_recordings[path] = wav
        self._start(lambda: self._save_recording(path))

    def note_lost_sync(self, caveats: Sequence[str]) -> None:
        """Say in meta.json that this segment is not frame locked after all, and why."""
        *earlier_segments, segment = self._meta.segments
        segment = segment.model_copy(update={"frame_locked": False, "timing_caveats": list(caveats)})
        self._meta = self._meta.model_copy(update={"segments": [*earlier_segments, segment]})
        self._start(self._save_meta)

    def is_all_saved(self) -> bool:
        """Wait briefly, and say whether every row is on disk. Raise if a row could not be put there."""
        is_idle = self._is_idle_within(BRIEF_WAIT_S)
        self._raise_known_failure()
        return is_idle

    def raise_if_failed(self) -> None:
        """Raise if a write has failed or hangs. This never waits."""
        self._is_idle_within(0)
        self._raise_known_failure()

    def close(self, status: str, trials: int) -> None:
        """Finish writing and close the files. If that fails, save the run elsewhere and raise to say where."""
        final_meta = self._meta.model_copy(update={"status": status, "trials_saved": trials})
        self._start(lambda: self._finish(final_meta))
        while not self._is_idle_within(BRIEF_WAIT_S):
            if self._has_hung:
                break
        if self._writer:
            self._writer.end()
        if self._failure:
            cause = cause_of(self._failure)
            where_rescued = self._rescue(final_meta)
            raise NumboothError(f"The run stopped: {self.files.folder} cannot be written ({cause}). {where_rescued}")

    @property
    def _has_hung(self) -> bool:
        return isinstance(self._failure, TimeoutError)

    def _raise_known_failure(self) -> None:
        if self._failure:
            raise NumboothError(f"{self.files.trials} cannot be written: {cause_of(self._failure)}.")

    def _start(self, job: Callable[[], None]) -> None:
        if not self._writer:
            job()
            return
        if not self._latest or self._latest.done():
            self._busy_since_s = time.perf_counter()
        self._latest = self._writer.submit(job)

    def _is_idle_within(self, seconds: float) -> bool:
        """Wait up to so long for the writer to finish. If it has long made no progress, count that as a failure."""
        if not self._latest or wait([self._latest], seconds).done:
            return True
        if time.perf_counter() - self._busy_since_s > disk.GIVE_UP_S:
            self._failure = disk.timeout_error()
        return False

    def _flush(self) -> None:
        # Events go first, so that a row on disk always has its events there too. In a stream, more rows can come
        # while the events are being written, and those rows must wait for the next job.
        row_chunk_count = len(self._trials.chunks)
        try:
            self._flush_file(self._events, up_to_chunk=None)
            self._flush_file(self._trials, up_to_chunk=row_chunk_count)
        except OSError as error:
            self._failure = error

    def _flush_file(self, file: _GrowingFile, up_to_chunk: int | None) -> None:
        if not self._failure:  # After a hang, the run may since have been resumed.
            file.flush(up_to_chunk)
            self._busy_since_s = time.perf_counter()

    def _save_recording(self, path: Path) -> None:
        if self._failure:
            return
        try:
            path.parent.mkdir(exist_ok=True)
            replace_file(path, self._unsaved_recordings[path], self._durable)
            del self._unsaved_recordings[path]
        except OSError as error:
            self._failure = error

    def _save_meta(self) -> None:
        if not self._failure:
            with contextlib.suppress(OSError):  # Closing writes it again, and reports what fails then.
                replace_file(self.files.meta, self._meta.to_bytes(), self._durable)

    def _finish(self, final_meta: Meta) -> None:
        if self._failure:
            # Files that lack a row must stay open to a resume.
            final_meta = self._meta.model_copy(update={"status": "aborted"})
        try:
            # After a hang the run may have been resumed, and its meta.json is no longer ours to write.
            if not self._has_hung:
                replace_file(self.files.meta, final_meta.to_bytes(), self._durable)
        except OSError as error:
            self._failure = self._failure or error
        self._trials.close()
        self._events.close()

    def _rescue(self, meta: Meta) -> str:
        """Save the whole run in another folder, or else print its unsaved rows. Return a sentence that says which."""
        contents = {file.path.name: b"".join(file.chunks) for file in (self._trials, self._events)}
        contents[self.files.meta.name] = meta.to_bytes()
        contents |= {path.name: wav for path, wav in self._unsaved_recordings.copy().items()}
        for find_parent in (Path.home, tempfile.gettempdir):
            with contextlib.suppress(OSError, RuntimeError):
                save = functools.partial(_save_in_new_folder, Path(find_parent()), contents)
                folder = disk.run_with_timeout(save)  # The home folder may be on the share that hangs.
                return f"The whole run so far, with the unsaved rows, is in {folder}."
        unsaved = b"".join([*self._trials.unsaved, *self._events.unsaved])
        print(unsaved.decode("utf-8"), file=sys.stderr)
        return "No other folder could be written either, so the unsaved rows are printed above."


def _save_in_new_folder(parent: Path, contents: Mapping[str, bytes]) -> Path:
    folder = parent / f"numbooth-rescue-{datetime.now():%Y%m%dT%H%M%S}-{secrets.token_hex(2)}"
    folder.mkdir()
    for name, content in contents.items():
        replace_file(folder / name, content)
    return folder
