"""The scores, and the sentences of the Method section, that the two Eucalculia modes share."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from analysis.runs import Array, Runs
from analysis.scorer import USUAL_SCORES, Score, bad_flashes, listed, usual_scores
from analysis.scoring.sequences import trials_missing_before

SHARED_SCORES = (
    *USUAL_SCORES,
    Score("best_streak", "The most right answers in a row.", int, "Best streak"),
    Score("level", "The level of the last trial.", int, "Level", across_days=True, is_level=True),
    Score("max_value", "The top of that level's value range.", int),
    Score("bad_flashes", "Flashes that dropped a frame or were repeated.", int),
)


def streaks(trials: pd.DataFrame, is_right: pd.Series) -> Array:
    """Count the right answers in a row that end with each trial. A missing trial ends a streak."""
    rows = pd.DataFrame(
        {
            "run": trials["run_index"].to_numpy(),
            "is_practice": (trials["phase"] == "practice").to_numpy(),
            "is_right": is_right.to_numpy(dtype=bool),
            "follows_gap": trials_missing_before(trials, []) > 0,
        }
    )
    begins_streak = ~rows["is_right"] | rows["follows_gap"]
    streak_number = begins_streak.groupby([rows["run"], rows["is_practice"]]).cumsum()
    lengths: Array = rows.groupby(["run", "is_practice", streak_number])["is_right"].cumsum().to_numpy(dtype=float)
    return lengths


def shared_scores(runs: Runs) -> dict[str, Array]:
    """Work out each of SHARED_SCORES for each run."""
    return {
        **usual_scores(runs),
        "best_streak": runs.max(runs["_streak"]),
        "level": runs.last(runs["level"]),
        "max_value": runs.last(runs["max_value"]),
        "bad_flashes": bad_flashes(runs),
    }


def starting_settings(settings: Mapping[str, Any]) -> tuple[str, ...]:
    """Name the settings that only say where training begins. A run that does not adapt has none."""
    if settings.get("training") and settings.get("adaptive"):
        return ("start_level", "exposure_ms")
    return ()


def describe_flashes(settings: Mapping[str, Any]) -> str:
    """Describe how the quantities were shown and how that adapted, for the Method section."""
    opening = (
        "The task is an independent implementation of Alberto Flaño Lombardo's Eucalculia. Quantities were drawn "
        f"as {listed(settings['formats'])}, after {settings['fixation_ms']} ms of fixation"
    )
    if settings.get("until_response"):
        return f"{opening}, and stayed until the response."

    if settings["training"] and settings["adaptive"]:
        adaptation = (
            f"Exposure began at {settings['exposure_ms']} ms and adapted between {settings['min_exposure_ms']} and "
            f"{settings['max_exposure_ms']} ms, in steps of {settings['shorter_ms']} ms down and "
            f"{settings['longer_ms']} ms up. The largest value rose by level from {settings['levels'][0]} to "
            f"{settings['levels'][-1]}, and progress carried over between runs."
        )
    else:
        adaptation = (
            f"Level and exposure did not adapt (set to level {settings['start_level']} and "
            f"{settings['exposure_ms']} ms)."
        )
    return f"{opening} and before a {settings['mask_ms']} ms mask. {adaptation}"
