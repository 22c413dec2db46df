"""Saying where each run stands in the study: which visit it belongs to, and which steps must be told apart."""

from collections.abc import Mapping

import pandas as pd

from analysis.cohort.timepoints import visit_names, visit_numbers
from analysis.reading.trials import TaskData
from conditions.study.study_file import Study


def visit_columns(tasks: Mapping[str, TaskData], study: Study | None) -> dict[str, pd.DataFrame]:
    """Return a table for each task, with a row for each of its runs and these columns.

    - visit_name: the visit's timepoint, or else such as "session 2".
    - visit_number: the visit's place in its arm.
    - _step: the step's name.
    - step_in_arm: the step's name, if the run's arm has two like steps in one visit and so must tell them apart.
      Otherwise "". Steps are alike if they have the same task and protocol.
    - step_in_any_arm: the step's name, if any arm must tell it from a like step. Otherwise "".

    A column that is added here must also be named in WORKING_COLUMNS, so that no score can take its name.
    """
    if not tasks:
        return {}
    # The tasks are named together, since a visit's number among those of its name depends on all of them.
    columns = ["participant", "simulated", "arm", "session", "timepoint"]
    runs_by_task = pd.concat({name: data.runs[columns] for name, data in tasks.items()}).astype({"session": int})
    runs = runs_by_task.reset_index(drop=True)
    runs["visit_name"] = visit_names(runs)
    runs["visit_number"] = visit_numbers(runs, study)
    visits_by_task = runs[["visit_name", "visit_number"]].set_axis(runs_by_task.index)
    return {name: visits_by_task.loc[name].join(_step_columns(data.runs)) for name, data in tasks.items()}


def _step_columns(runs: pd.DataFrame) -> pd.DataFrame:
    """Return `_step`, `step_in_arm` and `step_in_any_arm` for one task's runs."""
    visit_and_protocol = ["arm", "session", "timepoint", "protocol", "simulated"]
    steps = runs.dropna(subset="step").drop_duplicates([*visit_and_protocol, "step"])
    shares_its_visit = steps.duplicated(visit_and_protocol, keep=False)
    paired = steps.loc[shares_its_visit, ["arm", "step"]].astype(object).fillna("")

    columns = pd.DataFrame({"_step": runs["step"], "step_in_arm": "", "step_in_any_arm": ""}, dtype=object)
    if len(paired):
        arm_and_step = runs[["arm", "step"]].astype(object).fillna("")
        step = arm_and_step["step"]
        is_paired_in_arm = pd.MultiIndex.from_frame(arm_and_step).isin(pd.MultiIndex.from_frame(paired))
        is_paired_in_any_arm = step.isin(paired["step"])
        columns["step_in_arm"] = step.where(is_paired_in_arm, "")
        columns["step_in_any_arm"] = step.where(is_paired_in_any_arm, "")
    return columns
