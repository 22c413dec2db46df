"""Counting what was left out, in sentences. The terminal, `status` and the Method section all use these."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from analysis.cohort.rules import REASONS, TIME_REASONS
from analysis.cohort.task_cohort import TaskCohort
from conditions.errors import counted_as


def runs_sentences(tasks: Sequence[TaskCohort], simulated: int) -> Iterator[str]:
    """Say how many runs of the real people, or of the models, count, and why the others do not."""
    reasons = Counter[str]()
    total = 0
    for task in tasks:
        own = task.every[task.every["simulated"] == simulated]
        total += len(own)
        reasons.update(own["not_counted_because"].dropna())
    left_out = {reason: reasons[reason] for reason in REASONS if reasons[reason] and reason not in TIME_REASONS}
    accuracy_only = {reason: reasons[reason] for reason in TIME_REASONS if reasons[reason]}
    if left_out:
        yield f"Of {counted_as(total, 'run')}, {total - sum(left_out.values())} counted. Left out: {_listed(left_out)}."
    else:
        yield f"All {total} runs counted." if total > 1 else "The one run counted."
    if accuracy_only:
        yield (
            f"In {counted_as(sum(accuracy_only.values()), 'run')} only the accuracy counted, and no times, slopes or "
            f"fits: {_listed(accuracy_only)}."
        )


def _listed(counts: dict[str, int]) -> str:
    return "; ".join(f"{REASONS[reason]} ({count})" for reason, count in counts.items())


def times_sentences(tasks: Sequence[TaskCohort], simulated: int) -> Iterator[str]:
    """Give each task's share of times that were left out as lapses or by trimming, if any task has some."""
    parts = []
    any_left_out = False
    for task in tasks:
        is_own = (task.every["simulated"] == simulated).to_numpy(dtype=bool)[task.runs.index]
        eligible = task.eligible_times & is_own
        if not eligible.any():
            continue
        total = int(eligible.sum())
        left_out = int((eligible & np.isnan(task.runs["rt_ms"])).sum())
        lapses = int((eligible & task.is_lapse).sum())
        among_them = f", with {counted_as(lapses, 'lapse')}" if lapses else ""
        parts.append(f"{task.scorer.title} {100 * left_out / total:.2f}% ({left_out} of {total}{among_them})")
        any_left_out |= left_out > 0
    if any_left_out:
        yield f"Times left out, of those that would have counted: {'; '.join(parts)}."
