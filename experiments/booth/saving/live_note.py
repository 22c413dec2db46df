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

PATTERN = ".live-*.json"


class Live(BaseModel):
    """It has no step's name, since that can give the arm away."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    participant: str
    visit: str = ""
    step: int = 0  # Counted from 1, among `steps`. 0 where the count is not known.
    steps: int = 0
    title: str = ""
    trials_file: str | None = None  # From the data folder.
    trials_planned: int = 0
    activity: Literal["page", "notice", "trials", "form"] = "page"
    pause: Literal["key", "focus", "port"] | None = None
    port: Literal["unused", "working", "lost"] = "unused"


def private_name(participant: str) -> str:
    """For hidden files that can outlast a crash, and should then name nobody."""
    return hashlib.sha256(folded(participant).encode("utf-8")).hexdigest()[:12]


def note_path(out: Path, participant: str) -> Path:
    return out / PATTERN.replace("*", private_name(participant))


class LiveNote:
    """Nothing waits for it, and a failure to write it stops nothing. Outside `kept`, it writes nothing."""

    def __init__(self) -> None:
        self._live: Live | None = None
        self._path = Path()
        self._writer: DiskThread | None = None

    def set(self, **facts: Any) -> None:
        if self._live and self._writer and any(getattr(self._live, name) != value for name, value in facts.items()):
            self._live = live = self._live.model_copy(update=facts)
            self._writer.submit(lambda: replace_file(self._path, live.model_dump_json().encode("utf-8"), durable=False))

    @contextlib.contextmanager
    def kept(self, out: Path, participant: str) -> Iterator[None]:
        self._path, self._live = note_path(out, participant), Live(participant=participant)
        self._writer = writer = DiskThread()
        try:
            yield
        finally:
            self._live = self._writer = None
            wait([writer.submit(lambda: delete(self._path))], GIVE_UP_S)
            writer.end()
