"""EZ-diffusion (Wagenmakers, van der Maas and Grasman, 2007), for speeded tasks with two answers."""

import numpy as np

from analysis.runs import Array, Runs, ratio
from analysis.scorer import Score

NOISE = 0.1  # The model's s, which only sets the scale.
FEWEST_TIMES = 10
EZ_SCORES = (
    Score("ez_drift", "EZ-diffusion: how fast evidence gathers. Empty where the data cannot support the model."),
    Score("ez_boundary", "EZ-diffusion: how much evidence is waited for."),
    Score("ez_nondecision_ms", "EZ-diffusion: the time for seeing and pressing."),
)


def ez_scores(runs: Runs, answered: Array) -> dict[str, Array]:
    """From the accuracy of the answered trials, and the mean and variance of the correct times.

    Empty with too few such times, with no spread in them, at exactly chance, and where the equations leave less than no
    time for seeing and pressing.
    """
    answered = answered & ~np.isnan(runs["correct"])
    right, rt_s = answered & (runs["correct"] == 1), runs["rt_ms"] / 1000
    timed = right & ~np.isnan(rt_s)
    mean_s, times, trials = runs.mean(rt_s, timed), runs.count(timed), runs.count(answered)
    variance = ratio(runs.sum((rt_s - mean_s[runs.index]) ** 2, timed), times - 1)
    share = ratio(np.minimum(runs.count(right), trials - 0.5), trials)  # A perfect run is given half an error.
    share[(times < FEWEST_TIMES) | (share == 0.5) | (variance < 1e-12)] = np.nan
    logit = np.log(share / (1 - share))
    drift = np.sign(logit) * NOISE * ratio(logit * (logit * share * (share - 1) + share - 0.5), variance) ** 0.25
    boundary = NOISE**2 * logit / drift
    nondecision_s = mean_s - boundary / (2 * drift) * np.tanh(logit / 2)
    found = np.where(nondecision_s >= 0, [drift, boundary, 1000 * nondecision_s], np.nan)
    return {score.name: values for score, values in zip(EZ_SCORES, found, strict=True)}
