"""meta.json: all that is needed to describe a run, and to go on with it."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from analysis.records.run_format.names import RunFiles
from analysis.records.run_format.versions import FORMAT_VERSION, file_columns, migrated
from conditions.columns import Column
from conditions.errors import NumboothError
from conditions.tables.decoding import read_bytes
from conditions.trial import Trial


def moment_of(text: str) -> datetime:
    """One that was typed without a zone is taken as local time."""
    try:
        moment = datetime.fromisoformat(text.replace("Z", "+00:00"))
        # Windows knows no local time before 1970, and a shared dataset's dates are earlier.
        return moment if moment.tzinfo and moment.year <= 1970 else moment.astimezone()
    except (ValueError, OSError):
        raise ValueError(f"'{text}' should be of the form 2026-03-01T09:30:00+01:00") from None


def _checked(text: str) -> str:
    moment_of(text)
    return text


Moment = Annotated[str, AfterValidator(_checked)]


class _Record(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)


class _AnyFormat(_Record):
    format_version: int = Field(default=1, ge=1)


class Segment(_Record):
    segment: int
    started_at: Moment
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
    task_files_sha256: dict[str, str] | None = None  # Of each of its files that can change the procedure.
    timing_caveats: list[str] = []
    sound: dict[str, Any] | None = None  # The output, and the SHA-256 of each file, in a run that has sound.

    @property
    def trigger_kinds(self) -> list[str]:
        """The kind of each trigger output, such as serial, without its port."""
        return [output.partition(":")[0] for output in (self.trigger_device or "").split(" and ") if output]


class ListDesign(_Record):
    """What a conditions file made of the run."""

    steering: list[str]  # Its columns that steered,
    carried: list[str]  # and those that were only saved.
    timings: list[str]  # The settings that it gave row by row.
    test_rows: int
    blocks: int
    in_effect: dict[str, int]  # The counts that it put in the place of settings.


class Meta(_Record):
    format_version: int = FORMAT_VERSION  # That of the run's files.
    status: Literal["running", "complete", "aborted"] = "running"
    trials_saved: int | None = None  # When the run last ended in good order.
    participant: str
    session: int
    run: int
    run_id: str
    started_at: Moment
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
    conditions_design: ListDesign | None
    trigger_codes: dict[str, int]
    lab_columns: list[str]
    # The run_id of each of this person's runs of the task that the folder held when this one began, without those
    # that were excluded. Unlike a clock it cannot be set back. None in format 1.
    earlier_runs: list[str] | None
    segments: list[Segment] = []

    def columns(self, row: type[Trial]) -> tuple[Column, ...]:
        """Those of the run's trials file."""
        return file_columns(row, self.format_version, self.lab_columns)

    def to_bytes(self) -> bytes:
        return self.model_dump_json(indent=2).encode("utf-8") + b"\n"


def read_meta(path: Path) -> Meta:
    """In any format up to today's."""
    try:
        content = _AnyFormat.model_validate_json(read_bytes(path).removeprefix(b"\xef\xbb\xbf"))
        version = content.format_version
        if version > FORMAT_VERSION:
            raise NumboothError(f"{path} is in format {version}, from a later Numbooth. Upgrade to read it.")
        return Meta.model_validate(migrated(content.model_dump(), version))
    except ValidationError as error:
        fault = error.errors()[0]
        cause = " ".join(map(str, (*fault["loc"], fault["msg"].removeprefix("Value error, "))))
        raise NumboothError(f"{path} is damaged: {cause}.") from None


def meta_beside(path: Path, run_id: object = None) -> Meta | None:
    """The meta.json of the run that a file is named after, where there is one."""
    files = RunFiles.of(path)
    meta = read_meta(files.meta) if files and files.meta.exists() else None
    return meta if meta and run_id in (None, meta.run_id) else None
