"""From checked trials to the cohort. Whatever shows or averages runs comes through here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.cohort.counting import judge, reason_in_words
from analysis.cohort.identities import Identities, identify
from analysis.cohort.rules import Rules
from analysis.cohort.task_cohort import TaskCohort, task_cohort
from analysis.cohort.visit_columns import visit_columns
from analysis.reading.trials import TaskData
from analysis.records.data_folder import Records
from analysis.records.problems import Problems
from analysis.summary import compare_totals, score_task
from conditions.errors import NumboothError, counted_as
from conditions.study.lab_code import mistakes_named
from conditions.study.study_file import Study


@dataclass(frozen=True)
class Cohort:
    tasks: Mapping[str, TaskCohort]
    identities: Identities


def cohort_of(
    read: Mapping[str, TaskData],
    paths: Sequence[Path],
    records: Records,
    problems: Problems,
    *,
    rules: Rules,
    study: Study | None = None,
) -> Cohort:
    """Score the runs that were read from these paths, and decide which count. `problems` is told of the others."""
    identities = identify(read, paths, records, problems, study=study, trust_ids="shared_id" in rules.include)
    places = visit_columns(identities.tasks, study)
    baseline = study.file.analysis.baseline if study and study.file.analysis else None
    tasks = {}
    for name, data in identities.tasks.items():
        try:
            with mistakes_named(type(data.scorer)):
                scored = score_task(data, rules)
                verdict = judge(scored, places[name], identities, rules)
                tasks[name] = task_cohort(scored, places[name], verdict, rules, baseline)
        except NumboothError as error:
            problems.add("error", name, f"No {name} run was scored. {error}")
            continue
        compare_totals(scored, problems)
        _say_what_does_not_count(tasks[name], problems)
        _warn_of_other_procedures(tasks[name], problems)
    return Cohort(tasks, identities)


def _say_what_does_not_count(task: TaskCohort, problems: Problems) -> None:
    columns = ["participant", "session", "run", "file", "not_counted_because", "_details"]
    left_out = task.every.loc[task.every["run_counts"] == 0, columns]
    for participant, session, run, file, reason, details in left_out.itertuples(index=False):
        who = f"Participant {participant}'s {task.scorer.name} run {run} of session {session}"
        problems.add("note", file, f"{who} is in no group figure: {reason_in_words(reason, details)}.")


def _warn_of_other_procedures(task: TaskCohort, problems: Problems) -> None:
    unlike = task.every[task.every["not_counted_because"] == "other_procedure"]
    for (step, differences), runs in unlike.fillna({"_step": ""}).groupby(["_step", "_details"]):
        others = f"step {step}" if step else "that protocol"
        way_on = f'write alike = ["{step}"] under [analysis] in the study file, or ' if step else ""
        message = (
            f"The procedure of {counted_as(len(runs), 'run')} differed from that of the other runs of {others}, in: "
            f"{differences}. Such runs are not pooled, so only the others count. If the difference does not matter, "
            f"{way_on}give --include other_procedure."
        )
        problems.add("warning", task.scorer.name, message)
