"""A small hidden file that says what the booth is doing now. The live view reads it beside the run's own files."""

import contextlib
import hashlib
from collections.abc import Iterator
from concurrent.futures import wait
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from conditions.config.ids import folded
from conditions.tables.disk_calls import delete
from conditions.tables.writing import replace_file
from experiments.booth.saving.disk import GIVE_UP_S, DiskThread

LIVE_NOTE_PATTERN = ".live-*.json"


class LiveState(BaseModel):
    """What a live note says. It never names the step, since that name can give the arm away."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    participant: str
    visit: str = ""
    step: int = 0  # Counted from 1, among `steps`. 0 where the count is not known.
    steps: int = 0
    title: str = ""
    trials_file: str | None = None  # Its path from the data folder.
    trials_planned: int = 0
    activity: Literal["page", "notice", "trials", "form"] = "page"
    pause: Literal["key", "focus", "port", "box", "microphone"] | None = None  # Why the run is paused, if it is.
    port: Literal["unused", "working", "lost"] = "unused"


def private_name(participant: str) -> str:
    """Return a stand-in for an ID, for hidden files that can outlast a crash and should then name nobody."""
    return hashlib.sha256(folded(participant).encode("utf-8")).hexdigest()[:12]


def note_path(data_folder: Path, participant: str) -> Path:
    """Return where a participant's live note is written."""
    return data_folder / LIVE_NOTE_PATTERN.replace("*", private_name(participant))


class LiveNote:
    """Writes the live note. Nothing waits for a write, and a failure to write stops nothing."""

    def __init__(self) -> None:
        self._live: LiveState | None = None
        self._path = Path()
        self._writer: DiskThread | None = None

    def set(self, **facts: Any) -> None:
        """Change some fields of `LiveState`, and write the note if that changed it. Outside `kept`, do nothing."""
        if not (self._live and self._writer):
            return
        if all(getattr(self._live, name) == value for name, value in facts.items()):
            return
        live = self._live.model_copy(update=facts)
        self._live = live
        self._writer.submit(lambda: replace_file(self._path, live.model_dump_json().encode("utf-8"), durable=False))

    @contextlib.contextmanager
    def kept(self, data_folder: Path, participant: str) -> Iterator[None]:
        """Keep a note for this participant during the block, and delete it afterwards."""
        self._path = note_path(data_folder, participant)
        self._live = LiveState(participant=participant)
        writer = DiskThread()
        self._writer = writer
        try:
            yield
        finally:
            self._live = None
            self._writer = None
            deletion = writer.submit(lambda: delete(self._path))
            wait([deletion], GIVE_UP_S)
            writer.end()
