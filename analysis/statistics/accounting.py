"""Saying where a run that counts is still missing from a group table, or is kept apart in it."""

from collections.abc import Iterable

import pandas as pd

from analysis.cohort.task_cohort import TaskCohort
from analysis.records.problems import Problems
from analysis.statistics import groups
from conditions.errors import in_words


def explain_group_tables(tasks: Iterable[TaskCohort], problems: Problems) -> None:
    """Add a note for each run and each person that a table of means or of change passes over."""
    for task in tasks:
        included = groups.included(task)
        _explain_runs_without_scores(task, included, problems)
        _explain_change(task, included, problems)
        if task.paired_steps:
            message = (
                f"The steps {in_words(sorted(task.paired_steps))} share a visit, and the group tables tell them "
                "apart. In wide.csv each has columns of its own; the plain ones hold whichever was run first."
            )
            problems.add("note", task.scorer.name, message)


def _explain_runs_without_scores(task: TaskCohort, included: pd.DataFrame, problems: Problems) -> None:
    if not task.scorer.has_results or any(score.is_answer for score in task.scorer.scores):
        return  # A questionnaire may have no scale, and its answers count all the same.
    for run in task.counted[included[groups.labelled_scores(task)].isna().all(axis=1)].itertuples():
        who = f"Participant {run.participant}'s {task.scorer.name} run {run.run} of session {run.session}"
        problems.add("note", run.file, f"{who} is in no group figure: it has no score that is averaged.")


def _explain_change(task: TaskCohort, included: pd.DataFrame, problems: Problems) -> None:
    included = included[included["arm"].notna()]
    if included.empty:
        return
    visits = included.groupby(["protocol", "simulated", "arm"], dropna=False)["session"].transform("nunique")
    for keys, arm in groups.split_by(included, [*groups.COHORT, "arm"]):
        which = ", ".join(str(keys[name]) for name in ("protocol", "step_in_arm") if keys[name])
        where = f"In arm {keys['arm']} ({which})" if which else f"In arm {keys['arm']}"
        if len(sessions := groups.compared_sessions(task, arm)) < 2:
            if task.paired_steps and visits[arm.index].max() > 1:
                message = f"{where}, change.csv has no row: like steps are compared by name, and it has one session."
                problems.add("note", task.scorer.name, message)
            continue
        first, last = sessions[0], sessions[-1]
        sentences = []
        earliest = min(first, groups.main_sessions(arm)[0])
        if outside := sorted({int(one) for one in arm["session"].unique() if not earliest <= one <= last}):
            sentences.append(f"Fewer than half of the arm have session {in_words(outside)}.")
        both = set.intersection(*(set(arm.loc[arm["session"] == one, "participant"]) for one in (first, last)))
        if lacking := sorted(set(arm["participant"]) - both):
            sentences.append(f"That comparison omits the {len(lacking)} who lack one of them: {groups.named(lacking)}.")
        if sentences:
            message = f"{where}, change.csv compares sessions {first} and {last}. {' '.join(sentences)}"
            problems.add("note", task.scorer.name, message)
