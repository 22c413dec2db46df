"""Placing each run in the study: which visit it belongs to, and which steps must be told apart."""

from collections.abc import Mapping

import pandas as pd

from analysis.cohort.timepoints import visit_names, visit_numbers
from analysis.reading.trials import TaskData
from conditions.study.study_file import Study


def visit_columns(tasks: Mapping[str, TaskData], study: Study | None) -> dict[str, pd.DataFrame]:
    """Give each task's runs these columns.

    visit_name: the visit's name, or else its session. visit_number: the visit's place in its arm. _step: the step.
    step_in_arm: the step, where the run's arm has two alike in one visit and so must tell them apart; otherwise empty.
    step_in_any_arm: the same, if any arm must.
    """
    if not tasks:
        return {}
    # The tasks are named together, since a visit's number among those of its name depends on all of them.
    columns = ["participant", "simulated", "arm", "session", "timepoint"]
    runs = pd.concat({name: data.runs[columns] for name, data in tasks.items()}).astype({"session": int})
    index, runs = runs.index, runs.reset_index(drop=True)
    runs["visit_name"] = visit_names(runs)
    runs["visit_number"] = visit_numbers(runs, study)
    visits = runs[["visit_name", "visit_number"]].set_axis(index)
    return {name: visits.loc[name].join(_strands(data.runs)) for name, data in tasks.items()}


def _strands(runs: pd.DataFrame) -> pd.DataFrame:
    visit = ["arm", "session", "timepoint", "protocol", "simulated"]
    steps = runs.dropna(subset="step").drop_duplicates([*visit, "step"])
    paired = steps.loc[steps.duplicated(visit, keep=False), ["arm", "step"]].astype(object).fillna("")
    strands = pd.DataFrame({"_step": runs["step"], "step_in_arm": "", "step_in_any_arm": ""}, dtype=object)
    if len(paired):
        own = runs[["arm", "step"]].astype(object).fillna("")
        is_paired = pd.MultiIndex.from_frame(own).isin(pd.MultiIndex.from_frame(paired))
        strands["step_in_arm"] = own["step"].where(is_paired, "")
        strands["step_in_any_arm"] = own["step"].where(own["step"].isin(paired["step"]), "")
    return strands
