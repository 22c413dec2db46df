"""The columns that every task's trials file has."""

from dataclasses import dataclass

from conditions.columns import Column, column, columns_of


@dataclass(frozen=True, kw_only=True)
class Stamp:
    """The same on every row of a segment."""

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
    """The base of each task's row. The booth fills these fields in when it records one."""

    phase: str = column("Only test rows are scored.", "used", levels=("practice", "test"), default="test")
    trial: int | None = column("Trial number, from 1 through the whole run.", "used", default=None)
    correct: bool | None = column("1 if the answer was right.", default=None)
    rt_ms: float | None = column("Time from onset_s to the first press.", "needed", minimum=0, default=None)
    onset_s: float | None = column("The flip that opened the response window.", default=None)
    response_key: str | None = column("The key that ended the answer.", default=None)
    response_device: str | None = column(
        "keyboard (hardware queue), window (window events), mouse (click or tap) or model.", default=None
    )
    hardware_timed: bool | None = column("1 if rt_ms rests on the key queue's own time.", "used", default=None)
    dropped_frames: int | None = column("Refreshes missed during the trial.", "used", minimum=0, default=None)
    interrupted: bool | None = column("1 if a pause or lost focus preceded or broke it.", "used", default=None)


def trial_columns(row: type[Trial]) -> tuple[Column, ...]:
    """A task's columns in file order.

    The last is one character wide and never empty, so a row torn by a power cut always lacks a cell and
    cannot pass for a whole one with a shorter number.
    """
    own = columns_of(row)
    # A task written for format 1 may have a `step` of its own. The study's is then in meta.json alone.
    stamp = [column for column in columns_of(Stamp) if all(column.name != one.name for one in own)]
    return (*stamp[:-2], *own, *stamp[-2:])
