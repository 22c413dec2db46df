"""meta.json: all that is needed to describe a run, and to go on with it."""

import codecs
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
    """Read an ISO 8601 time, or raise ValueError. A time that was typed without a zone is taken as local time."""
    try:
        moment = datetime.fromisoformat(text.replace("Z", "+00:00"))
        # Windows knows no local time before 1970, and a shared dataset's dates are earlier.
        if moment.tzinfo and moment.year <= 1970:
            return moment
        return moment.astimezone()
    except (ValueError, OSError):
        raise ValueError(f"'{text}' should be of the form 2026-03-01T09:30:00+01:00") from None


def _checked_moment(text: str) -> str:
    moment_of(text)
    return text


Moment = Annotated[str, AfterValidator(_checked_moment)]  # A time, kept as the text that was saved.


class _Record(BaseModel):
    """A part of meta.json. Keys that it does not declare are kept."""

    model_config = ConfigDict(extra="allow", defer_build=True)


class _AnyFormat(_Record):
    """A meta.json of which only the version is known so far."""

    format_version: int = Field(default=1, ge=1)


class Segment(_Record):
    """The booth and software of one segment: a stretch of a run between two breaks."""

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
    pictures: dict[str, str] | None = None  # The SHA-256 of each picture, by its name, in a run that has pictures.
    microphone: dict[str, Any] | None = None  # In a run that takes spoken answers.
    response_box: dict[str, Any] | None = None  # Its kind, and how its presses were timed.

    @property
    def trigger_kinds(self) -> list[str]:
        """The kind of each trigger output, such as serial, without its port."""
        outputs = (self.trigger_device or "").split(" and ")
        return [output.partition(":")[0] for output in outputs if output]


class ListDesign(_Record):
    """What a conditions file made of the run.

    Attributes:
        steering: Its design columns, which changed the run. The task's own columns are among them.
        carried: Its columns that were only saved.
        timings: The settings that it gave row by row.
        test_rows: How many test rows it has.
        blocks: How many blocks they form.
        in_effect: By setting, the count of practice trials or blocks that the file put in that setting's place.
    """

    steering: list[str]
    carried: list[str]
    timings: list[str]
    test_rows: int
    blocks: int
    in_effect: dict[str, int]


class Meta(_Record):
    """The content of a run's meta.json. See docs/reference/data-format.md."""

    format_version: int = FORMAT_VERSION  # That of the run's files.
    status: Literal["running", "complete", "aborted"] = "running"
    trials_saved: int | None = None  # How many rows there were when the run last ended in good order.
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
    # The run_id of each of this participant's runs of the task that the folder held when this run began, without
    # those that were excluded. It gives the order of runs and, unlike a clock, cannot be set back. None in format 1.
    earlier_runs: list[str] | None
    segments: list[Segment] = []

    def columns(self, row: type[Trial]) -> tuple[Column, ...]:
        """Return the columns of the run's trials file, given the class of the task's rows."""
        return file_columns(row, self.format_version, self.lab_columns)

    def to_bytes(self) -> bytes:
        """Return the content of the file."""
        return self.model_dump_json(indent=2).encode("utf-8") + b"\n"


def read_meta(path: Path) -> Meta:
    """Read a meta.json in any format up to today's, or refuse it."""
    data = read_bytes(path).removeprefix(codecs.BOM_UTF8)
    try:
        content = _AnyFormat.model_validate_json(data)
        version = content.format_version
        if version > FORMAT_VERSION:
            raise NumboothError(f"{path} is in format {version}, from a later Numbooth. Upgrade to read it.")
        return Meta.model_validate(migrated(content.model_dump(), version))
    except ValidationError as error:
        fault = error.errors()[0]
        keys = [str(key) for key in fault["loc"]]
        cause = " ".join([*keys, fault["msg"].removeprefix("Value error, ")])
        raise NumboothError(f"{path} is damaged: {cause}.") from None


def meta_beside(path: Path, run_id: object = None) -> Meta | None:
    """Read the meta.json of the run that a file is named after.

    Return None if there is none, or if `run_id` is given and the meta.json is another run's.
    """
    files = RunFiles.of(path)
    if files is None or not files.meta.exists():
        return None
    meta = read_meta(files.meta)
    if run_id is not None and run_id != meta.run_id:
        return None
    return meta
