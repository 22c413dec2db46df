"""Each run's quality measures and flags. The cohort decides what follows from them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from analysis.guessing import CHANCE_P, is_not_above_chance
from analysis.runs import Array, Runs
from analysis.scorer import Score, Scorer
from analysis.scoring.trimming import LAPSE_OVER_MEDIANS, LAPSE_OVER_S

ANTICIPATION_MS = 200
ANTICIPATIONS_OVER_PCT = 5
DROPPED_OVER_PCT = 5

FLAGS = {
    "incomplete": "fewer test trials were done than planned",
    "chance_accuracy": f"accuracy is not above chance (one-sided test, p ≥ {CHANCE_P})",
    "not_done": "the task was not done at all (such as nothing right, or one answer throughout)",
    "lapse": f"a trial took far too long (over {LAPSE_OVER_S} s, and over {LAPSE_OVER_MEDIANS} times the run's median)",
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
)


def all_flags(scorers: Iterable[Scorer]) -> dict[str, str]:
    return FLAGS | {
        score.name: score.about.removeprefix("1 ").rstrip(".")
        for one in scorers
        for score in one.scores
        if score.name in one.own_flags
    }


@dataclass(frozen=True)
class Quality:
    """Each array has one value for each run."""

    measures: Mapping[str, Array]
    flags: Mapping[str, Array]
    guessed: Array  # A short run with most answers right has the flag chance_accuracy too, but is not among these.


def assess(scorer: Scorer, runs: Runs, complete: Array, is_lapse: Array) -> Quality:
    """Measure and flag each run, from its untrimmed test trials. `is_lapse` has a value for each of those."""
    rt_ms, dropped, speeded = runs["rt_ms"], runs["dropped_frames"], scorer.speeded(runs)
    measures = {
        "anticipations_pct": runs.percent(rt_ms < ANTICIPATION_MS, speeded & ~np.isnan(rt_ms)),
        "dropped_trials_pct": runs.percent(dropped > 0, ~np.isnan(dropped)),
        "hardware_timed_pct": 100 * runs.mean(runs["hardware_timed"], speeded),
        "frame_locked": 1 - runs.max(1 - runs["frame_locked"]),
        "interrupted_trials": np.where(
            np.isnan(runs.max(runs["interrupted"])), np.nan, runs.count(runs["interrupted"] == 1)
        ),
    }
    if scorer.step_kind.has_reaction_times:
        guessed = np.asarray(scorer.guessed(runs), dtype=bool)
        not_done = np.asarray(scorer.not_done(runs), dtype=bool)
    else:
        guessed = not_done = np.zeros(runs.size, dtype=bool)
        measures |= {name: np.full(runs.size, np.nan) for name in measures if name != "interrupted_trials"}
    flags = {
        "incomplete": ~complete,
        "chance_accuracy": guessed | is_not_above_chance(runs, scorer.chance(runs)),
        "not_done": not_done & ~guessed,  # One flag is enough, so that one --include brings the run back.
        "lapse": runs.count(is_lapse) > 0,
        "anticipations": measures["anticipations_pct"] > ANTICIPATIONS_OVER_PCT,
        "dropped_frames": measures["dropped_trials_pct"] > DROPPED_OVER_PCT,
        "no_hardware_timing": (measures["frame_locked"] == 0) | (measures["hardware_timed_pct"] < 100),
    }
    return Quality(measures, flags, guessed)
