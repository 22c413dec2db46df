"""Counting what was left out, in sentences. The terminal, `status` and the Method section all use these.

`simulated` picks whose runs are counted: 1 for the model participants', and 0 for the real ones'.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from analysis.cohort.rules import REASONS, TIME_REASONS, WHOLE_RUN_REASONS
from analysis.cohort.task_cohort import TaskCohort
from conditions.errors import counted_as


def runs_sentences(tasks: Sequence[TaskCohort], simulated: int) -> Iterator[str]:
    """Say how many runs count, and why the others do not."""
    runs_with_reason = Counter[str]()
    n_runs = 0
    for task in tasks:
        runs = task.all_runs[task.all_runs["simulated"] == simulated]
        n_runs += len(runs)
        runs_with_reason.update(runs["not_counted_because"].dropna())
    left_out = {reason: runs_with_reason[reason] for reason in WHOLE_RUN_REASONS if reason in runs_with_reason}
    accuracy_only = {reason: runs_with_reason[reason] for reason in TIME_REASONS if reason in runs_with_reason}

    if left_out:
        n_counted = n_runs - sum(left_out.values())
        yield f"Of {counted_as(n_runs, 'run')}, {n_counted} counted. Left out: {_reasons_in_words(left_out)}."
    elif n_runs > 1:
        yield f"All {n_runs} runs counted."
    else:
        yield "The one run counted."
    if accuracy_only:
        yield (
            f"In {counted_as(sum(accuracy_only.values()), 'run')} only the accuracy counted, and no times, slopes or "
            f"fits: {_reasons_in_words(accuracy_only)}."
        )


def _reasons_in_words(runs_with_reason: Mapping[str, int]) -> str:
    return "; ".join(f"{REASONS[reason]} ({count})" for reason, count in runs_with_reason.items())


def times_sentences(tasks: Sequence[TaskCohort], simulated: int) -> Iterator[str]:
    """Say what share of each task's times was left out as lapses or by trimming. Say nothing if none was."""
    shares = []
    n_left_out_in_all = 0
    for task in tasks:
        is_chosen_run = (task.all_runs["simulated"] == simulated).to_numpy(dtype=bool)
        is_eligible = task.eligible_times & is_chosen_run[task.runs.index]
        n_eligible = int(is_eligible.sum())
        if not n_eligible:
            continue
        n_left_out = int((is_eligible & np.isnan(task.runs["rt_ms"])).sum())
        n_lapses = int((is_eligible & task.is_lapse).sum())
        counts = f"{n_left_out} of {n_eligible}"
        if n_lapses:
            counts += f", with {counted_as(n_lapses, 'lapse')}"
        n_unchecked = int((is_eligible & task.is_unchecked).sum())
        if n_unchecked:
            counts += f", with {counted_as(n_unchecked, 'doubtful voice onset')} that nobody checked"
        shares.append(f"{task.scorer.title} {100 * n_left_out / n_eligible:.2f}% ({counts})")
        n_left_out_in_all += n_left_out
    if n_left_out_in_all:
        yield f"Times left out, of those that would have counted: {'; '.join(shares)}."
