"""What the live view shows, worked out from the files that a run is saving. It writes nothing."""

import contextlib
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from analysis.reading.trials import TaskData, read_trials, usable_scorers
from analysis.records.problems import Problems
from analysis.report.formatting import DASH
from conditions.errors import NumboothError
from conditions.step_kinds import FORM_STEP, TASK_STEP, StepKind
from experiments.booth.saving.live_note import PATTERN, Live, note_path

RECENT = 20  # Trials.
ABOVE_CHANCE_PCT = 5  # Recent accuracy that is no further above chance raises an alert.
FEWEST_FOR_PACE = 4
SILENCE_S = {"trials": 45, "form": 300, "page": 180, "notice": math.inf}
_PAUSES = {
    "key": "Paused. Space goes on.",
    "focus": "Paused: the task's window has lost the focus. Click on it.",
    "port": "Paused: the trigger port has stopped working.",
}
_PORTS = {"unused": "not used", "working": "working", "lost": "LOST"}


@dataclass(frozen=True)
class Progress:
    """Of one run."""

    done: int = 0
    practice: int = 0
    is_practice: bool = False
    answers: int = 0  # Rows with a press.
    left_s: float | None = None
    recent: Sequence[tuple[bool | None, float | None]] = ()  # Whether each trial was right, and its time in ms.
    chance_pct: float | None = None  # Where the recent trials are at chance.
    dropped: int = 0
    step_kind: StepKind = TASK_STEP
    unit: str = "Trials"


@dataclass(frozen=True)
class Glance:
    who: str = ""
    step: str = "No run is going on"
    share_done: float = 0
    figures: dict[str, str] = field(default_factory=dict)
    recent: Sequence[tuple[bool | None, float | None]] = ()
    alerts: Sequence[str] = ()


class Watcher:
    def __init__(
        self, study_folder: Path | None, out: Path, participant: str | None, now: Callable[[], float] = time.monotonic
    ) -> None:
        self._out, self._participant, self._now = out, participant, now
        self._scorers = usable_scorers(study_folder, Problems())
        self._live: Live | None = None
        self._read: tuple[Path, int] | None = None  # The file that `_progress` is of, and its size then.
        self._progress, self._heard_s = Progress(), now()

    def glance(self) -> Glance:
        live = self._note()
        if live != self._live:
            self._live, self._heard_s = live, self._now()
        if not live:
            return Glance()
        answers = self._progress.answers
        self._follow(live)
        if self._progress.answers != answers:
            self._heard_s = self._now()
        progress, place = self._progress, f"Step {live.step} of {live.steps}: " if live.steps else ""
        return Glance(
            who=" · ".join(filter(None, (live.participant, live.visit))),
            step=place + live.title,
            share_done=min(1, progress.done / live.trials_planned) if live.trials_file and live.trials_planned else 0,
            figures=_figures(live, progress),
            recent=progress.recent,
            alerts=_alerts(live, progress, silent_s=self._now() - self._heard_s),
        )

    def _note(self) -> Live | None:
        try:
            paths = [note_path(self._out, self._participant)] if self._participant else self._out.glob(PATTERN)
            return Live.model_validate_json(max(paths, key=lambda path: path.stat().st_mtime).read_bytes())
        except (FileNotFoundError, ValidationError, ValueError):
            return None
        except OSError:
            return self._live  # On Windows, in the instant that it is replaced.

    def _follow(self, live: Live) -> None:
        """The trials are read again only when their file has grown."""
        path = self._out / live.trials_file if live.trials_file else None
        if not path or (self._read and self._read[0] != path):
            self._read, self._progress = None, Progress()
        with contextlib.suppress(OSError, NumboothError):
            if path and (state := (path, path.stat().st_size)) != self._read:
                self._read = state
                for data in read_trials([path], self._scorers, Problems()).values():
                    self._progress = _progress(data, live.trials_planned)


def _progress(data: TaskData, planned: int) -> Progress:
    scorer, runs, rows = data.scorer, data.test_runs(), data.trials
    counted = scorer.counted_so_far(runs)
    done, left_s = int(counted.sum()), None
    # Times start again after a break.
    onsets = runs["onset_s"][counted & (runs["segment"] == rows["segment"].max())]
    if len(onsets) >= FEWEST_FOR_PACE:
        left_s = max(0, planned - done) * float(np.ptp(onsets)) / (len(onsets) - 1)
    chance, correct = scorer.chance(runs), runs["correct"]
    guessable = np.flatnonzero(~np.isnan(chance + correct))[-RECENT:]
    chance_pct = None
    if len(guessable) == RECENT and round(100 * np.mean(correct[guessable] - chance[guessable]), 6) <= ABOVE_CHANCE_PCT:
        chance_pct = 100 * float(chance[guessable].mean())
    # During practice, that is all there is to show.
    latest = (runs.trials if len(runs.trials) else rows).tail(RECENT if scorer.step_kind.measures_performance else 0)
    recent = [
        (None if math.isnan(right) else bool(right), None if math.isnan(rt_ms) else rt_ms)
        for right, rt_ms in latest[["correct", "rt_ms"]].to_numpy(dtype=float).tolist()
    ]
    return Progress(
        done=done,
        practice=len(rows) - len(runs.trials),
        is_practice=not len(runs.trials),
        answers=int(rows["rt_ms"].count()),
        left_s=left_s,
        recent=recent,
        chance_pct=chance_pct,
        dropped=int(rows["dropped_frames"].sum()),
        step_kind=scorer.step_kind,
        unit=scorer.counted_as_words,
    )


def _figures(live: Live, progress: Progress) -> dict[str, str]:
    judged = [right for right, _ in progress.recent if right is not None]
    times = [rt_ms for _, rt_ms in progress.recent if rt_ms is not None]
    done = f"{progress.done} of {live.trials_planned}" if live.trials_file else DASH
    if progress.is_practice:
        done = f"practice {progress.practice}"
    left = DASH
    if progress.left_s is not None:
        left = f"about {round(progress.left_s / 60)} min" if progress.left_s >= 60 else "under 1 min"
    is_form = FORM_STEP.activity in (live.activity, progress.step_kind.activity)
    return {
        "Answers given" if is_form else f"{progress.unit} done": done,
        "Time left in this step": left,
        "Trigger port": _PORTS["lost" if live.pause == "port" else live.port],
        "Recent accuracy": f"{100 * np.mean(judged):.0f}%" if judged else DASH,
        "Recent median time": f"{np.median(times):.0f} ms" if times else DASH,
        "Dropped frames": DASH if is_form or not live.trials_file else str(progress.dropped),
    }


def _alerts(live: Live, progress: Progress, silent_s: float) -> list[str]:
    alerts = [_PAUSES[live.pause]] if live.pause else []
    if live.activity == "notice":
        alerts.append("The booth's screen has a notice for you.")
    if live.port == "lost" and live.pause != "port":
        alerts.append("The trigger port is lost, and no codes are being sent.")
    if progress.chance_pct is not None:
        alerts.append(f"The last {RECENT} answers are no better than guessing ({progress.chance_pct:.0f}%).")
    if not live.pause and silent_s >= SILENCE_S[live.activity]:
        length = f"{silent_s:.0f} s" if silent_s < 120 else f"{silent_s // 60:.0f} min"
        alerts.append(f"No answer for {length}.")
    return alerts
