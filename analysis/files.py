"""The three files of a run: their names, the events' columns and meta.json."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from conditions.columns import column
from conditions.errors import NumboothError
from conditions.tables.decoding import read_bytes

FORMAT_VERSION = 1
_NAME = re.compile(r"sub-(.+)_ses-(\d+)_task-(\w+?)_run-(\d+)_(?:trials|events|meta)")


@dataclass(frozen=True)
class RunFiles:
    folder: Path
    participant: str
    session: int
    task: str
    run: int

    @classmethod
    def of(cls, path: Path) -> "RunFiles | None":
        """The run that a file is named after, if it is."""
        match = _NAME.match(path.name)
        return cls(path.parent, match[1], int(match[2]), match[3], int(match[4])) if match else None

    @property
    def stem(self) -> str:
        return f"sub-{self.participant}_ses-{self.session}_task-{self.task}_run-{self.run}"

    @property
    def trials(self) -> Path:
        return self.folder / f"{self.stem}_trials.csv"

    @property
    def events(self) -> Path:
        return self.folder / f"{self.stem}_events.csv"

    @property
    def meta(self) -> Path:
        return self.folder / f"{self.stem}_meta.json"


@dataclass(kw_only=True)
class Event:
    """A row of events.csv. It is filled in as the screen ends and as its code goes out."""

    trial: int | None = column("The trial it belongs to; empty between trials.", default=None)
    event: str = column("stimulus, response, or a plain name for another screen or press.", "needed")
    onset_s: float = column("The flip or the press, from the start of the segment.", "needed")
    duration_s: float | None = column("From this flip to the one that replaced the screen.", default=None)
    frames_planned: int | None = column("The refreshes asked for, or allowed.", default=None)
    frames_shown: int | None = column("The refreshes that passed.", default=None)
    trigger: int | None = column("Its trigger code.", "needed", default=None)
    trigger_s: float | None = column("When the code went out; empty with no port.", default=None)
    trigger_status: str | None = column("Empty with no port.", levels=("sent", "deferred", "failed"), default=None)
    value: str | None = column("What a press meant.", default=None)
    segment: int = column("1, then one more after each resume.", default=1)
    simulated: bool = column("1 if a model, not a person, gave the answers.", default=False)


class _Record(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)


class Segment(_Record):
    segment: int
    started_at: str
    versions: dict[str, str]
    booth_name: str
    booth: dict[str, Any]
    screen: dict[str, Any]
    refresh_hz: float
    frame_locked: bool
    keyboard_backend: str
    trigger_device: str | None
    stimulus: dict[str, float | None]


class Meta(_Record):
    format_version: int = FORMAT_VERSION
    status: Literal["running", "complete", "aborted"] = "running"
    trials_saved: int | None = None  # When the run last ended in good order.
    participant: str
    session: int
    run: int
    run_id: str
    started_at: str
    task: str
    protocol: str
    simulated: bool
    seed: int
    language: str
    arm: str | None = None
    timepoint: str | None = None
    step: str | None = None
    overrides: dict[str, Any]
    settings: dict[str, Any]
    conditions_file: str | None
    conditions_sha256: str | None
    trigger_codes: dict[str, int]
    segments: list[Segment] = []


def read_meta(path: Path) -> Meta:
    try:
        meta = Meta.model_validate_json(read_bytes(path).removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        fault = error.errors()[0]
        raise NumboothError(f"{path} is damaged: {' '.join(map(str, (*fault['loc'], fault['msg'])))}.") from None
    if meta.format_version > FORMAT_VERSION:
        raise NumboothError(f"{path} is in format {meta.format_version}, from a later Numbooth. Upgrade to read it.")
    return meta
