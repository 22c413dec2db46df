"""Telling a run from guessing, and from not doing the task at all. Scorers declare their own rules with these."""

import numpy as np
import pandas as pd
import scipy

from analysis.runs import Array, Runs

CHANCE_P = 0.05
SHORT_UP_TO = 20  # Answers. With so few, a test against chance fails many people who did the task well enough.


def is_not_above_chance(runs: Runs, chance: Array) -> Array:
    """Test each run's right answers against chance, with a one-sided binomial test.

    `chance` is each row's chance of a right guess, and NaN for a row that has none.
    """
    answers, right = _answers_and_right_ones(runs, chance)
    p_of_luck = np.where(right > 0, scipy.special.bdtrc(np.maximum(right - 1, 0), answers, runs.mean(chance)), 1)
    not_above: Array = (answers > 0) & (p_of_luck >= CHANCE_P)
    return not_above


def is_short_and_mostly_right(runs: Runs, chance: Array) -> Array:
    """Find the short runs in which over half of the answers are right, and more than luck would give."""
    answers, right = _answers_and_right_ones(runs, chance)
    right_by_luck = np.round(answers * runs.mean(chance), 6)
    found: Array = (answers <= SHORT_UP_TO) & (right > answers / 2) & (right > right_by_luck)
    return found


def is_like_guessing(runs: Runs, chance: Array) -> Array:
    """Find the runs that are not above chance, except for short ones with most answers right."""
    like_guessing: Array = is_not_above_chance(runs, chance) & ~is_short_and_mostly_right(runs, chance)
    return like_guessing


def has_nothing_right(runs: Runs) -> Array:
    """Find the runs that had right answers to give, and gave none."""
    found: Array = (runs.count(runs["correct"] == 0) > 0) & (runs.count(runs["correct"] == 1) == 0)
    return found


def has_one_answer(runs: Runs, column: str, chance: Array) -> Array:
    """Find the runs that gave the same answer to every choice, even where it was wrong."""
    is_choice = ~np.isnan(chance + runs["correct"])
    codes = pd.factorize(runs.trials[column])[0].astype(float)  # An empty cell is -1.
    is_always_the_same = ~runs.varies(codes, is_choice) & (runs.max(codes, is_choice) >= 0)
    is_sometimes_wrong = runs.count(is_choice & (runs["correct"] == 0)) > 0
    found: Array = is_always_the_same & is_sometimes_wrong & ~is_short_and_mostly_right(runs, chance)
    return found


def _answers_and_right_ones(runs: Runs, chance: Array) -> tuple[Array, Array]:
    is_choice = ~np.isnan(chance + runs["correct"])
    return runs.count(is_choice), runs.count(is_choice & (runs["correct"] == 1))
