"""What the live view shows, worked out from the files that a run is saving. It writes nothing."""

import contextlib
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import ValidationError

from analysis.reading.trials import TaskData, read_trials, usable_scorers
from analysis.records.problems import Problems
from analysis.report.formatting import DASH
from analysis.runs import Array
from conditions.errors import NumboothError
from conditions.step_kinds import FORM_STEP, TASK_STEP, StepKind
from experiments.booth.saving.live_note import LIVE_NOTE_PATTERN, LiveState, note_path

RECENT_TRIALS = 20
ABOVE_CHANCE_PCT = 5  # Recent accuracy that is no further above chance than this raises an alert.
FEWEST_TRIALS_FOR_PACE = 4
LONGEST_SILENCE_S = {"trials": 45, "form": 300, "page": 180, "notice": math.inf}  # By what the booth is showing.
SILENCE_IN_MINUTES_FROM_S = 120
_PAUSE_ALERTS = {
    "key": "Paused. Space goes on.",
    "focus": "Paused: the task's window has lost the focus. Click on it.",
    "port": "Paused: the trigger port has stopped working.",
    "box": "Paused: the response box has stopped working.",
    "microphone": "Paused: the microphone has stopped working.",
}
_PORT_IN_WORDS = {"unused": "not used", "working": "working", "lost": "LOST"}


@dataclass(frozen=True)
class RecentTrial:
    """Says how one of the last few trials went."""

    is_correct: bool | None  # None where no answer is right or wrong.
    rt_ms: float | None  # None where no answer was given.


@dataclass(frozen=True)
class Glance:
    """Holds all that the live view shows at one moment. The defaults are for when no run is going on."""

    who: str = ""
    step: str = "No run is going on"
    share_done: float = 0
    figures: dict[str, str] = field(default_factory=dict)  # By their headings.
    recent: Sequence[RecentTrial] = ()
    alerts: Sequence[str] = ()


@dataclass(frozen=True)
class _Progress:
    """Sums up the rows that one run has saved so far."""

    done: int = 0
    unit: str = "Trials"  # What `done` counts.
    practice_rows: int = 0
    is_practice: bool = False
    answers: int = 0  # Rows with a press.
    time_left_s: float | None = None
    recent: Sequence[RecentTrial] = ()
    chance_pct: float | None = None  # Given only if the recent trials are no better than it.
    dropped_frames: int = 0
    step_kind: StepKind = TASK_STEP


class Watcher:
    """Follows a participant's run in the data folder `out` or, with no participant, whoever's run is the latest.

    `now` gives the time in seconds.
    """

    def __init__(
        self, study_folder: Path | None, out: Path, participant: str | None, now: Callable[[], float] = time.monotonic
    ) -> None:
        self._data_folder = out
        self._participant = participant
        self._now = now
        self._scorers = usable_scorers(study_folder, Problems())
        self._live: LiveState | None = None
        self._progress = _Progress()
        self._path_read: Path | None = None  # The trials file that `_progress` is of.
        self._size_read: int | None = None  # Its size when it was read.
        self._last_sign_of_life_s = now()

    def glance(self) -> Glance:
        """Look at the run's files again, and say how it is going."""
        live = self._read_live_note()
        if live != self._live:
            self._live = live
            self._last_sign_of_life_s = self._now()
        if not live:
            return Glance()

        answers_before = self._progress.answers
        self._update_progress(live)
        progress = self._progress
        if progress.answers != answers_before:
            self._last_sign_of_life_s = self._now()

        share_done = 0.0
        if live.trials_file and live.trials_planned:
            share_done = min(1, progress.done / live.trials_planned)
        return Glance(
            who=" · ".join(part for part in (live.participant, live.visit) if part),
            step=f"Step {live.step} of {live.steps}: {live.title}" if live.steps else live.title,
            share_done=share_done,
            figures=_figures(live, progress),
            recent=progress.recent,
            alerts=_alerts(live, progress, silent_s=self._now() - self._last_sign_of_life_s),
        )

    def _read_live_note(self) -> LiveState | None:
        try:
            if self._participant:
                path = note_path(self._data_folder, self._participant)
            else:
                path = max(self._data_folder.glob(LIVE_NOTE_PATTERN), key=lambda note: note.stat().st_mtime)
            return LiveState.model_validate_json(path.read_bytes())
        except (FileNotFoundError, ValidationError, ValueError):  # `max` raises ValueError if there is no note.
            return None
        except OSError:
            return self._live  # Windows refuses to read the note in the instant that it is replaced.

    def _update_progress(self, live: LiveState) -> None:
        """Read the run's trials again, but only if their file has grown."""
        path = self._data_folder / live.trials_file if live.trials_file else None
        if path != self._path_read:
            self._path_read = path
            self._size_read = None
            self._progress = _Progress()
        if not path:
            return
        with contextlib.suppress(OSError, NumboothError):
            size = path.stat().st_size
            if size != self._size_read:
                self._size_read = size
                for data in read_trials([path], self._scorers, Problems()).values():
                    self._progress = _progress_of(data, live.trials_planned)


def _progress_of(data: TaskData, trials_planned: int) -> _Progress:
    scorer = data.scorer
    all_rows = data.trials
    test_run = data.test_runs()
    test_rows = test_run.trials
    is_practice = len(test_rows) == 0
    is_counted = scorer.counted_so_far(test_run)
    done = int(is_counted.sum())

    # The clock starts again after a break, so the pace is taken from the latest segment alone.
    in_latest_segment = test_run["segment"] == all_rows["segment"].max()
    onsets_s = test_run["onset_s"][is_counted & in_latest_segment]

    recent = []
    if scorer.step_kind.measures_performance:
        recent = _recent_trials(all_rows if is_practice else test_rows)
    return _Progress(
        done=done,
        unit=scorer.counted_as_words,
        practice_rows=len(all_rows) - len(test_rows),
        is_practice=is_practice,
        answers=int(all_rows["rt_ms"].count()),
        time_left_s=_time_left_s(onsets_s, trials_left=max(0, trials_planned - done)),
        recent=recent,
        chance_pct=_chance_pct_if_guessing(test_run["correct"], scorer.chance(test_run)),
        dropped_frames=int(all_rows["dropped_frames"].sum()),
        step_kind=scorer.step_kind,
    )


def _time_left_s(onsets_s: Array, trials_left: int) -> float | None:
    if len(onsets_s) < FEWEST_TRIALS_FOR_PACE:
        return None
    elapsed_s = float(np.ptp(onsets_s))
    return trials_left * elapsed_s / (len(onsets_s) - 1)


def _chance_pct_if_guessing(correct: Array, chance: Array) -> float | None:
    """Return the chance level of the recent trials that could be guessed, if their accuracy is hardly above it."""
    could_be_guessed = ~np.isnan(chance) & ~np.isnan(correct)
    recent = np.flatnonzero(could_be_guessed)[-RECENT_TRIALS:]
    if len(recent) < RECENT_TRIALS:
        return None
    # It is rounded so that a floating-point error cannot decide a case that is right on the cut-off.
    above_chance_pct = round(100 * np.mean(correct[recent] - chance[recent]), 6)
    if above_chance_pct > ABOVE_CHANCE_PCT:
        return None
    return 100 * float(chance[recent].mean())


def _recent_trials(rows: pd.DataFrame) -> list[RecentTrial]:
    latest = rows.tail(RECENT_TRIALS)[["correct", "rt_ms"]]
    trials = []
    for correct, rt_ms in latest.to_numpy(dtype=float).tolist():
        is_correct = None if math.isnan(correct) else bool(correct)
        trials.append(RecentTrial(is_correct, None if math.isnan(rt_ms) else rt_ms))
    return trials


def _figures(live: LiveState, progress: _Progress) -> dict[str, str]:
    is_form = FORM_STEP.activity in (live.activity, progress.step_kind.activity)
    done_heading = "Answers given" if is_form else f"{progress.unit} done"
    port = "lost" if live.pause == "port" else live.port
    correct = [trial.is_correct for trial in progress.recent if trial.is_correct is not None]
    times_ms = [trial.rt_ms for trial in progress.recent if trial.rt_ms is not None]
    return {
        done_heading: _done_in_words(live, progress),
        "Time left in this step": _time_left_in_words(progress.time_left_s),
        "Trigger port": _PORT_IN_WORDS[port],
        "Recent accuracy": f"{100 * np.mean(correct):.0f}%" if correct else DASH,
        "Recent median time": f"{np.median(times_ms):.0f} ms" if times_ms else DASH,
        "Dropped frames": DASH if is_form or not live.trials_file else str(progress.dropped_frames),
    }


def _done_in_words(live: LiveState, progress: _Progress) -> str:
    if progress.is_practice:
        return f"practice {progress.practice_rows}"
    if live.trials_file:
        return f"{progress.done} of {live.trials_planned}"
    return DASH


def _time_left_in_words(time_left_s: float | None) -> str:
    if time_left_s is None:
        return DASH
    if time_left_s >= 60:
        return f"about {round(time_left_s / 60)} min"
    return "under 1 min"


def _alerts(live: LiveState, progress: _Progress, silent_s: float) -> list[str]:
    alerts = []
    if live.pause:
        alerts.append(_PAUSE_ALERTS[live.pause])
    if live.activity == "notice":
        alerts.append("The booth's screen has a notice for you.")
    if live.port == "lost" and live.pause != "port":
        alerts.append("The trigger port is lost, and no codes are being sent.")
    if progress.chance_pct is not None:
        alerts.append(f"The last {RECENT_TRIALS} answers are no better than guessing ({progress.chance_pct:.0f}%).")
    if not live.pause and silent_s >= LONGEST_SILENCE_S[live.activity]:
        length = f"{silent_s:.0f} s" if silent_s < SILENCE_IN_MINUTES_FROM_S else f"{silent_s // 60:.0f} min"
        alerts.append(f"No answer for {length}.")
    return alerts
