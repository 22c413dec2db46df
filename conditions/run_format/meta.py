"""meta.json: all that is needed to describe a run, and to go on with it."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from conditions.errors import NumboothError
from conditions.run_format.names import RunFiles
from conditions.tables.decoding import read_bytes

FORMAT_VERSION = 1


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
    task_code_sha256: str | None = None  # Of a lab's own task.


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

    def to_bytes(self) -> bytes:
        return self.model_dump_json(indent=2).encode("utf-8") + b"\n"


def read_meta(path: Path) -> Meta:
    try:
        meta = Meta.model_validate_json(read_bytes(path).removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        fault = error.errors()[0]
        raise NumboothError(f"{path} is damaged: {' '.join(map(str, (*fault['loc'], fault['msg'])))}.") from None
    if meta.format_version > FORMAT_VERSION:
        raise NumboothError(f"{path} is in format {meta.format_version}, from a later Numbooth. Upgrade to read it.")
    return meta


def meta_beside(path: Path, run_id: object = None) -> Meta | None:
    """The meta.json of the run that a file is named after, where there is one."""
    files = RunFiles.of(path)
    meta = read_meta(files.meta) if files and files.meta.exists() else None
    return meta if meta and run_id in (None, meta.run_id) else None
