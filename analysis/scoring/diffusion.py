"""EZ-diffusion (Wagenmakers, van der Maas and Grasman, 2007), for speeded tasks with two answers."""

import numpy as np

from analysis.runs import Array, Runs, ratio
from analysis.scorer import Score

NOISE = 0.1  # The model's s, which only sets the scale.
FEWEST_TIMES = 10
SMALLEST_VARIANCE = 1e-12  # In squared seconds. Below it, the times differ only by rounding.
EZ_SCORES = (
    Score("ez_drift", "EZ-diffusion: how fast evidence gathers. Empty where the data cannot support the model."),
    Score("ez_boundary", "EZ-diffusion: how much evidence is waited for."),
    Score("ez_nondecision_ms", "EZ-diffusion: the time for seeing and pressing."),
)


def ez_scores(runs: Runs, answered: Array) -> dict[str, Array]:
    """Return EZ_SCORES, from the accuracy of the `answered` rows and the mean and variance of their correct times.

    A run gets NaN if it has too few such times or no spread in them, if it is at exactly chance, or if the equations
    leave less than no time for seeing and pressing.
    """
    is_answered = answered & ~np.isnan(runs["correct"])
    is_right = is_answered & (runs["correct"] == 1)
    rt_s = runs["rt_ms"] / 1000
    is_timed = is_right & ~np.isnan(rt_s)

    n_times = runs.count(is_timed)
    mean_s = runs.mean(rt_s, is_timed)
    variance = ratio(runs.sum((rt_s - mean_s[runs.index]) ** 2, is_timed), n_times - 1)
    n_answers = runs.count(is_answered)
    n_right = np.minimum(runs.count(is_right), n_answers - 0.5)  # A perfect run is given half an error.
    accuracy = ratio(n_right, n_answers)
    accuracy[(n_times < FEWEST_TIMES) | (accuracy == 0.5) | (variance < SMALLEST_VARIANCE)] = np.nan

    logit = np.log(accuracy / (1 - accuracy))
    under_the_root = ratio(logit * (logit * accuracy * (accuracy - 1) + accuracy - 0.5), variance)
    drift = np.sign(logit) * NOISE * under_the_root**0.25
    boundary = NOISE**2 * logit / drift
    decision_s = boundary / (2 * drift) * np.tanh(logit / 2)
    nondecision_s = mean_s - decision_s

    is_possible = nondecision_s >= 0
    return {
        "ez_drift": np.where(is_possible, drift, np.nan),
        "ez_boundary": np.where(is_possible, boundary, np.nan),
        "ez_nondecision_ms": np.where(is_possible, 1000 * nondecision_s, np.nan),
    }
