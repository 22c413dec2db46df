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
    "unscored": "some spoken answers have not been entered yet",
    "chance_accuracy": f"accuracy is not above chance (one-sided test, p ≥ {CHANCE_P})",
    "not_done": "the task was not done at all (such as nothing right, or one answer throughout)",
    "lapse": f"a trial took far too long (over {LAPSE_OVER_S} s, and over {LAPSE_OVER_MEDIANS} times the run's median)",
    "doubtful_onset": "the onset of a spoken answer is doubtful, and nobody has checked it",
    "anticipations": f"over {ANTICIPATIONS_OVER_PCT}% of answers came within {ANTICIPATION_MS} ms",
    "dropped_frames": f"over {DROPPED_OVER_PCT}% of trials dropped a frame",
    "no_hardware_timing": "the display had no vertical sync, or an answer had no time from its own device",
}
# What the operator sees each flag called. A task's own flag is shown by its name.
FLAG_LABELS = {
    "incomplete": "incomplete",
    "unscored": "answers to enter",
    "chance_accuracy": "at chance",
    "not_done": "task not done",
    "lapse": "very slow answer",
    "doubtful_onset": "onsets to check",
    "anticipations": "too fast",
    "dropped_frames": "late frames",
    "no_hardware_timing": "rough timing",
}
MEASURES = (
    Score("anticipations_pct", f"Share of answers within {ANTICIPATION_MS} ms."),
    Score("dropped_trials_pct", "Share of test trials that dropped a frame."),
    Score("hardware_timed_pct", "Share of answers timed by their own device."),
    Score("frame_locked", "1 if every onset was stamped at the display's refresh.", bool),
    Score("interrupted_trials", "Test trials that a pause or lost focus preceded or broke.", int),
    Score("trimmed_trials", "Times left out by the trimming rules.", int),
    Score("flags", "The quality flags raised, separated by spaces.", str),
)


def all_flags(scorers: Iterable[Scorer]) -> dict[str, str]:
    """Return the meaning of each flag by its name: those of every task, and these scorers' own."""
    flags = dict(FLAGS)
    for scorer in scorers:
        for score in scorer.scores:
            if score.name in scorer.own_flags:
                flags[score.name] = score.about.removeprefix("1 ").rstrip(".")
    return flags


def flag_labels(flags: str | None) -> str:
    """Put a run's `flags` into a few words each, such as "at chance, too fast"."""
    return ", ".join(FLAG_LABELS.get(flag, flag.replace("_", " ")) for flag in (flags or "").split())


def unchecked_onsets(scorer: Scorer, runs: Runs) -> Array:
    """Return a mask of the rows whose time rests on a doubtful voice onset that nobody has reviewed."""
    if not scorer.takes_spoken_answers:
        return np.zeros(len(runs.index), dtype=bool)
    is_unchecked: Array = (runs["onset_doubtful"] == 1) & (runs["reviewed"] != 1) & ~np.isnan(runs["rt_ms"])
    return is_unchecked


@dataclass(frozen=True)
class Quality:
    """Holds the quality of a task's runs. Each array has one value for each run."""

    measures: Mapping[str, Array]
    flags: Mapping[str, Array]
    guessed: Array  # A short run with most answers right has the flag chance_accuracy too, but is not among these.


def assess_quality(
    scorer: Scorer, runs: Runs, *, scores: Mapping[str, Array], complete: Array, is_lapse: Array
) -> Quality:
    """Measure and flag each run, from its untrimmed test trials.

    `scores` and `complete` have a value for each run, and `is_lapse` has a value for each trial.
    """
    measures = _timing_measures(scorer, runs)
    if scorer.step_kind.has_reaction_times:
        guessed = np.asarray(scorer.guessed(runs), dtype=bool)
        not_done = np.asarray(scorer.not_done(runs), dtype=bool)
    else:
        guessed = np.zeros(runs.size, dtype=bool)
        not_done = np.zeros(runs.size, dtype=bool)
        measures = {name: np.full(runs.size, np.nan) for name in measures}
    unscored = has_unscored_answers(scorer, runs)
    guessed = guessed & ~unscored
    measures["interrupted_trials"] = _count_interrupted_trials(runs)
    flags = {
        "incomplete": ~complete,
        "unscored": unscored,
        "chance_accuracy": guessed | (is_not_above_chance(runs, scorer.chance(runs)) & ~unscored),
        "not_done": not_done & ~guessed & ~unscored,  # One flag is enough, so that one --include brings the run back.
        "lapse": runs.count(is_lapse) > 0,
        "doubtful_onset": runs.count(unchecked_onsets(scorer, runs)) > 0,
        "anticipations": measures["anticipations_pct"] > ANTICIPATIONS_OVER_PCT,
        "dropped_frames": measures["dropped_trials_pct"] > DROPPED_OVER_PCT,
        "no_hardware_timing": (measures["frame_locked"] == 0) | (measures["hardware_timed_pct"] < 100),
    }
    for name in scorer.own_flags:
        flags[name] = scores[name] == 1
    return Quality(measures, flags, guessed)


def has_unscored_answers(scorer: Scorer, runs: Runs) -> Array:
    """Find the runs with a spoken answer that nobody has entered."""
    if not scorer.takes_spoken_answers:
        return np.zeros(runs.size, dtype=bool)
    has_any: Array = runs.count(runs["unscored"] == 1) > 0
    return has_any


def _timing_measures(scorer: Scorer, runs: Runs) -> dict[str, Array]:
    rt_ms = runs["rt_ms"]
    dropped_frames = runs["dropped_frames"]
    is_speeded = scorer.speeded(runs)
    was_ever_unlocked = runs.max(1 - runs["frame_locked"])
    return {
        "anticipations_pct": runs.percent(rt_ms < ANTICIPATION_MS, where=is_speeded & ~np.isnan(rt_ms)),
        "dropped_trials_pct": runs.percent(dropped_frames > 0, where=~np.isnan(dropped_frames)),
        "hardware_timed_pct": 100 * runs.mean(runs["hardware_timed"], where=is_speeded),
        "frame_locked": 1 - was_ever_unlocked,
    }


def _count_interrupted_trials(runs: Runs) -> Array:
    """Count each run's interrupted trials. A run whose `interrupted` is always empty gets NaN."""
    interrupted = runs["interrupted"]
    is_recorded = runs.count(~np.isnan(interrupted)) > 0
    return np.where(is_recorded, runs.count(interrupted == 1), np.nan)
