"""Quality flags, and the optional rules that exclude runs and trim times."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import scipy

from analysis.runs import Array, Runs
from analysis.scorer import Score, Scorer
from conditions.errors import NumboothError, nearest

CHANCE_P = 0.05
ANTICIPATION_MS = 200
ANTICIPATIONS_OVER_PCT = 5
DROPPED_OVER_PCT = 5

FLAGS = {
    "incomplete": "fewer test trials were done than planned",
    "chance_accuracy": f"accuracy is not above chance (one-sided binomial test, p ≥ {CHANCE_P})",
    "anticipations": f"over {ANTICIPATIONS_OVER_PCT}% of answers came within {ANTICIPATION_MS} ms",
    "dropped_frames": f"over {DROPPED_OVER_PCT}% of trials dropped a frame",
    "no_hardware_timing": "the display had no vertical sync, or an answer was timed without the key queue",
}
MEASURES = (
    Score("anticipations_pct", f"Share of answers within {ANTICIPATION_MS} ms."),
    Score("dropped_trials_pct", "Share of test trials that dropped a frame."),
    Score("hardware_timed_pct", "Share of answers timed by the key queue."),
    Score("frame_locked", "1 if every onset was stamped at the display's refresh.", bool),
    Score("interrupted_trials", "Test trials that a pause or lost focus preceded or broke.", int),
    Score("trimmed_trials", "Times left out by the trimming rules.", int),
    Score("flags", "The quality flags raised, separated by spaces.", str),
    Score("excluded", "1 if an exclusion rule, or the lab's own exclusion, keeps the run out of group figures.", bool),
)


def all_flags(scorers: Iterable[Scorer]) -> dict[str, str]:
    return FLAGS | {
        score.name: score.about.removeprefix("1 ").rstrip(".")
        for one in scorers
        for score in one.scores
        if score.name in one.own_flags
    }


@dataclass(frozen=True)
class Rules:
    """All off by default, so that the summaries equal the result screens."""

    exclude: tuple[str, ...] = ()
    min_rt_ms: float | None = None
    max_rt_ms: float | None = None
    trim_sd: float | None = None

    def __post_init__(self) -> None:
        for name in ("min_rt_ms", "max_rt_ms", "trim_sd"):
            if (value := getattr(self, name)) is not None and not 0 < value < np.inf:
                raise NumboothError(f"{name} must be above 0, not {value:g}.")
        if (self.min_rt_ms or 0) >= (self.max_rt_ms or np.inf):
            raise NumboothError(f"min_rt_ms ({self.min_rt_ms:g}) must be below max_rt_ms ({self.max_rt_ms:g}).")

    def check_flags(self, flags: Mapping[str, str]) -> None:
        for flag in self.exclude:
            if flag not in flags:
                raise NumboothError(f"There is no flag '{flag}' to exclude by. {nearest(flag, flags)}")

    def sentences(self, flags: Mapping[str, str], by_hand: bool = False) -> str:
        limits = [f"under {self.min_rt_ms:g} ms"] if self.min_rt_ms else []
        limits += [f"over {self.max_rt_ms:g} ms"] if self.max_rt_ms else []
        limits += [f"more than {self.trim_sd:g} SDs from the run's mean correct time"] if self.trim_sd else []
        trimming = f"Times {' or '.join(limits)} were left out of time scores." if limits else "No times were trimmed."
        reasons = ", or if ".join(flags[flag] for flag in self.exclude)
        if reasons:
            return f"{trimming} A run was excluded if {reasons}."
        return trimming if by_hand else f"{trimming} No runs were excluded."

    def trimmed(self, runs: Runs) -> Runs:
        """The runs with outlying times emptied. Accuracy still counts those trials."""
        if not (self.min_rt_ms or self.max_rt_ms or self.trim_sd):
            return runs
        rt_ms = runs["rt_ms"]
        rt_ms = np.where((rt_ms < (self.min_rt_ms or 0)) | (rt_ms > (self.max_rt_ms or np.inf)), np.nan, rt_ms)
        if self.trim_sd:
            right = (runs["correct"] == 1) & ~np.isnan(rt_ms)
            away, n = rt_ms - runs.mean(rt_ms, right)[runs.index], runs.count(right)
            sd = np.sqrt(runs.sum(away**2, right) / np.where(n > 1, n - 1, np.nan))
            rt_ms = np.where(np.abs(away) > self.trim_sd * sd[runs.index], np.nan, rt_ms)
        return replace(runs, trials=runs.trials.assign(rt_ms=rt_ms), _cache={})


def assess(scorer: Scorer, runs: Runs, complete: Array) -> tuple[dict[str, Array], dict[str, Array]]:
    """Each run's quality measures and its flags."""
    chance, rt_ms, dropped = scorer.chance(runs), runs["rt_ms"], runs["dropped_frames"]
    choices, speeded = ~np.isnan(chance + runs["correct"]), scorer.speeded(runs)
    right, n = runs.count(choices & (runs["correct"] == 1)), runs.count(choices)
    measures = {
        "anticipations_pct": runs.percent(rt_ms < ANTICIPATION_MS, speeded & ~np.isnan(rt_ms)),
        "dropped_trials_pct": runs.percent(dropped > 0, ~np.isnan(dropped)),
        "hardware_timed_pct": 100 * runs.mean(runs["hardware_timed"], speeded),
        "frame_locked": 1 - runs.max(1 - runs["frame_locked"]),
        "interrupted_trials": np.where(
            np.isnan(runs.max(runs["interrupted"])), np.nan, runs.count(runs["interrupted"] == 1)
        ),
    }
    if not scorer.is_timed:
        measures |= {name: np.full(runs.size, np.nan) for name in measures if name != "interrupted_trials"}
    luck = np.where(right > 0, scipy.special.bdtrc(np.maximum(right - 1, 0), n, runs.mean(chance)), 1)
    return measures, {
        "incomplete": ~complete,
        "chance_accuracy": (n > 0) & (luck >= CHANCE_P),
        "anticipations": measures["anticipations_pct"] > ANTICIPATIONS_OVER_PCT,
        "dropped_frames": measures["dropped_trials_pct"] > DROPPED_OVER_PCT,
        "no_hardware_timing": (measures["frame_locked"] == 0) | (measures["hardware_timed_pct"] < 100),
    }
