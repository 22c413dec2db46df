"""Saying where a run that counts is still missing from a group table, or is kept apart in it."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from analysis.cohort.task_cohort import TaskCohort
from analysis.records.problems import Problems
from analysis.statistics.grouping import (
    NEVER_POOLED,
    compared_sessions,
    counted_runs,
    ids_in_words,
    labelled_score_names,
    main_sessions,
    split_by,
)
from conditions.errors import in_words


def explain_group_tables(tasks: Iterable[TaskCohort], problems: Problems) -> None:
    """Add a note for each run and each participant that a table of means or of change passes over."""
    for task in tasks:
        _explain_runs_without_scores(task, problems)
        _explain_change(task, problems)
        if task.paired_steps:
            message = (
                f"The steps {in_words(sorted(task.paired_steps))} share a visit, and the group tables tell them "
                "apart. In wide.csv each has columns of its own; the plain ones hold whichever was run first."
            )
            problems.add("note", task.scorer.name, message)


def _explain_runs_without_scores(task: TaskCohort, problems: Problems) -> None:
    if not task.scorer.has_results or any(score.is_answer for score in task.scorer.scores):
        return  # A questionnaire may have no scale, and its answers count all the same.
    has_no_score = task.counted[labelled_score_names(task)].isna().all(axis=1)
    for run in task.counted[has_no_score].itertuples():
        which_run = f"Participant {run.participant}'s {task.scorer.name} run {run.run} of session {run.session}"
        problems.add("note", run.file, f"{which_run} is in no figure across people: it has no score that is averaged.")


def _explain_change(task: TaskCohort, problems: Problems) -> None:
    runs = counted_runs(task).dropna(subset="arm")
    if runs.empty:
        return
    # For each run, how many sessions its arm has with its protocol, whatever their steps.
    sessions_of_arm = runs.groupby(["protocol", "simulated", "arm"], dropna=False)["session"].transform("nunique")
    for keys, group in split_by(runs, [*NEVER_POOLED, "arm"]):
        where = _group_in_words(keys)
        sessions = compared_sessions(task, group)
        if len(sessions) >= 2:
            first = sessions[0]
            last = sessions[-1]
            omissions = _omissions_in_words(group, first, last)
            if omissions:
                message = f"{where}, change.csv compares sessions {first} and {last}. {omissions}"
                problems.add("note", task.scorer.name, message)
        elif task.paired_steps and sessions_of_arm[group.index].max() > 1:
            message = f"{where}, change.csv has no row: only one session has a step of this name."
            problems.add("note", task.scorer.name, message)


def _group_in_words(keys: Mapping[str, Any]) -> str:
    text = f"In arm {keys['arm']}"
    protocol_and_step = [str(keys[name]) for name in ("protocol", "step_in_arm") if keys[name]]
    if protocol_and_step:
        text += f" ({', '.join(protocol_and_step)})"
    return text


def _omissions_in_words(runs: pd.DataFrame, first: int, last: int) -> str:
    """Say which sessions and participants a comparison of two sessions leaves out. The text is empty if none."""
    sentences = []
    # A main session before the plan's baseline is left out by choice, and needs no note.
    earliest = min(first, main_sessions(runs)[0])
    outside = sorted(int(session) for session in runs["session"].unique() if not earliest <= session <= last)
    if outside:
        sentences.append(f"Fewer than half of the arm have session {in_words(outside)}.")

    has_first = set(runs.loc[runs["session"] == first, "participant"])
    has_last = set(runs.loc[runs["session"] == last, "participant"])
    lacking = sorted(set(runs["participant"]) - (has_first & has_last))
    if lacking:
        sentences.append(
            f"That comparison leaves out the {len(lacking)} who lack one of them: {ids_in_words(lacking)}."
        )
    return " ".join(sentences)
