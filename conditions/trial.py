"""The columns that every task's trials file has."""

from collections.abc import Sequence
from dataclasses import dataclass

from conditions.columns import Column, column, columns_of

# `frame_locked` and `simulated` end every row, after the task's columns and the carried ones.
CLOSING_COLUMN_COUNT = 2


@dataclass(frozen=True, kw_only=True)
class Stamp:
    """The columns that say whose run a row belongs to. They are the same on every row of a segment."""

    participant: str = column("Participant ID, as text.", "needed")
    session: int = column("Session number.", "used", minimum=0)
    run: int = column("Which of this participant's runs of the task in this session.", "used", minimum=0)
    run_id: str | None = column("Identifies the run across booths.", "used")
    started_at: str | None = column("When the run began, in ISO 8601 with its zone.", "used")
    task: str | None = column("The task's name.", "used")
    protocol: str | None = column("The protocol's name.", "used")
    arm: str | None = column("Study arm.", "used")
    timepoint: str | None = column("The visit's name in the study.", "used")
    step: str | None = column("The step's name in the study.", "used", since=2)
    segment: int = column("1, then one more after each resume. Times count from its start.")
    trials_planned: int | None = column("Test rows in a complete run.", "used", minimum=0)
    frame_locked: bool | None = column("1 if onsets were stamped at the display's refresh.", "used")
    simulated: bool = column("1 if a model, not a person, gave the answers.", "used")


@dataclass(frozen=True, kw_only=True)
class Trial:
    """The base class of the row that a task saves for each trial. Add the task's own columns with `column`.

    Leave the fields below alone: `booth.record` fills them in, and returns the finished row. `rt_ms` is in
    milliseconds, and `onset_s` is in seconds from the start of the segment.

    Example:
        @dataclass(frozen=True, kw_only=True)
        class Row(Trial):
            digit: int = column("The digit shown.", "needed")

        row = booth.record(Row(digit=7), answer)
        if not row.correct:
            errors += 1
    """

    phase: str = column("Only test rows are scored.", "used", levels=("practice", "test"), default="test")
    trial: int | None = column("Trial number, from 1 through the whole run.", "used", default=None)
    correct: bool | None = column("1 if the answer was right.", default=None)
    rt_ms: float | None = column("Time from onset_s to the first press.", "needed", minimum=0, default=None)
    onset_s: float | None = column("The flip that opened the response window.", default=None)
    response_key: str | None = column("The key that ended the answer.", default=None)
    response_device: str | None = column(
        "keyboard (hardware queue), window (window events), mouse (click or tap), box, voice or model.", default=None
    )
    hardware_timed: bool | None = column("1 if rt_ms rests on the device's own time.", "used", default=None)
    dropped_frames: int | None = column("Refreshes missed during the trial.", "used", minimum=0, default=None)
    interrupted: bool | None = column("1 if a pause or lost focus preceded or broke it.", "used", default=None)


@dataclass(frozen=True, kw_only=True)
class SpokenTrial(Trial):
    """The base class of the row of a task that can take spoken answers. The column `response` holds what was said.

    Leave the fields below alone too. `booth.record` fills them in, and they stay empty for any other kind of answer.

    Example:
        @dataclass(frozen=True, kw_only=True)
        class Row(SpokenTrial):
            digit: int = column("The digit shown.", "needed")
            response: int | None = column("The number said.", "needed")
    """

    expected_answer: str | None = column("The right spoken answer, for the review.", "used", default=None, since=4)
    unscored: bool | None = column("1 while nobody has entered what was said.", "used", default=None, since=4)
    spoilt: bool | None = column("1 if a cough or the like spoilt the time.", "used", default=None, since=4)
    reviewed: bool | None = column("1 once the trial was checked in a review.", "used", default=None, since=4)
    onset_doubtful: bool | None = column("1 if the voice's onset should be checked.", "used", default=None, since=4)
    voice_rt_ms: float | None = column("The time by the careful detector, even if spoilt.", default=None, since=4)
    live_rt_ms: float | None = column("The time by the detector that ended the trial.", default=None, since=4)
    recording_lead_ms: float | None = column("How long before onset_s the recording begins.", default=None, since=4)


def trial_columns(row: type[Trial]) -> tuple[Column, ...]:
    """Return the columns of a task's trials file, in the file's order.

    The last column is one character wide and never empty. So a row that a power cut tore always lacks a cell, and
    cannot pass for a whole row with a shorter number.
    """
    task_columns = columns_of(row)
    names_taken = {task_column.name for task_column in task_columns}
    # A task written for format 1 may have a `step` of its own. The study's step is then in meta.json alone.
    stamp_columns = [stamp_column for stamp_column in columns_of(Stamp) if stamp_column.name not in names_taken]
    return inserted_before_closing_columns(stamp_columns, task_columns)


def inserted_before_closing_columns(columns: Sequence[Column], added: Sequence[Column]) -> tuple[Column, ...]:
    """Return a trials file's columns with some more, which go before the columns that must end every row."""
    return (*columns[:-CLOSING_COLUMN_COUNT], *added, *columns[-CLOSING_COLUMN_COUNT:])
