"""Telling a run from guessing, and from not doing the task at all. Scorers declare their own rules with these.

Throughout, `chance` is each row's chance of a right guess, and NaN for a row that cannot be guessed. Each public
function returns True or False for each run.
"""

import numpy as np
import pandas as pd
import scipy

from analysis.runs import Array, Runs

CHANCE_P = 0.05
SHORT_UP_TO = 20  # Answers. With so few, a test against chance fails many people who did the task well enough.


def is_not_above_chance(runs: Runs, chance: Array) -> Array:
    """Find the runs whose right answers are not above chance, by a one-sided binomial test."""
    answers, right_answers = _count_answers_and_right_answers(runs, chance)
    # bdtrc(k, n, p) is the chance of more than k right. It is what scipy.stats.binom.sf gives, but importing
    # scipy.stats takes 0.7 s more, which the first result screen would wait for.
    p_of_as_many = scipy.special.bdtrc(np.maximum(right_answers - 1, 0), answers, runs.mean(chance))
    p_of_luck = np.where(right_answers > 0, p_of_as_many, 1)
    is_not_above: Array = (answers > 0) & (p_of_luck >= CHANCE_P)
    return is_not_above


def is_short_and_mostly_right(runs: Runs, chance: Array) -> Array:
    """Find the short runs in which over half of the answers are right, and more than luck would give."""
    answers, right_answers = _count_answers_and_right_answers(runs, chance)
    right_by_luck = np.round(answers * runs.mean(chance), 6)
    is_mostly_right: Array = (right_answers > answers / 2) & (right_answers > right_by_luck)
    return is_mostly_right & (answers <= SHORT_UP_TO)


def is_like_guessing(runs: Runs, chance: Array) -> Array:
    """Find the runs that are not above chance, except for short ones with most answers right."""
    like_guessing: Array = is_not_above_chance(runs, chance) & ~is_short_and_mostly_right(runs, chance)
    return like_guessing


def has_nothing_right(runs: Runs) -> Array:
    """Find the runs that had right answers to give, and gave none."""
    wrong_answers = runs.count(runs["correct"] == 0)
    right_answers = runs.count(runs["correct"] == 1)
    nothing_right: Array = (wrong_answers > 0) & (right_answers == 0)
    return nothing_right


def has_one_answer(runs: Runs, column: str, chance: Array) -> Array:
    """Find the runs that gave the same answer to every choice, even where it was wrong."""
    is_choice = _is_choice(runs, chance)
    answer_codes = pd.factorize(runs.trials[column])[0].astype(float)  # An empty cell is -1.
    has_answered = runs.max(answer_codes, is_choice) >= 0
    is_always_the_same = has_answered & ~runs.varies(answer_codes, is_choice)
    is_sometimes_wrong = runs.count(is_choice & (runs["correct"] == 0)) > 0
    one_answer: Array = is_always_the_same & is_sometimes_wrong & ~is_short_and_mostly_right(runs, chance)
    return one_answer


def _is_choice(runs: Runs, chance: Array) -> Array:
    """Return a mask of the rows that can be guessed, and that are either right or wrong."""
    is_choice: Array = ~np.isnan(chance) & ~np.isnan(runs["correct"])
    return is_choice


def _count_answers_and_right_answers(runs: Runs, chance: Array) -> tuple[Array, Array]:
    is_choice = _is_choice(runs, chance)
    return runs.count(is_choice), runs.count(is_choice & (runs["correct"] == 1))
