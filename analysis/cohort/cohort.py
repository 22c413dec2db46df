"""From checked trials to the cohort. Whatever shows or averages runs comes through here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.cohort.counting import judge_runs, reason_in_words
from analysis.cohort.identities import Identities, identify
from analysis.cohort.rules import Rules
from analysis.cohort.task_cohort import TaskCohort, build_task_cohort
from analysis.cohort.visit_columns import visit_columns
from analysis.reading.trials import TaskData
from analysis.records.data_folder import Records
from analysis.records.problems import Problems
from analysis.summary import score_task, warn_of_differing_totals
from conditions.errors import NumboothError, counted_as
from conditions.study.lab_code import mistakes_named
from conditions.study.study_file import Study


@dataclass(frozen=True)
class Cohort:
    """Holds every task's scored runs, with the verdict on which count, and who did them."""

    tasks: Mapping[str, TaskCohort]
    identities: Identities


def build_cohort(
    read: Mapping[str, TaskData],
    paths: Sequence[Path],
    records: Records,
    problems: Problems,
    *,
    rules: Rules,
    study: Study | None = None,
) -> Cohort:
    """Score the runs that were read from these paths, and decide which count. `problems` is told of the others.

    A mistake in one task's scorer keeps only that task out.
    """
    identities = identify(read, paths, records, problems, study=study, trust_ids="shared_id" in rules.include)
    visits_by_task = visit_columns(identities.tasks, study)
    baseline = study.file.analysis.baseline if study and study.file.analysis else None
    tasks = {}
    for name, data in identities.tasks.items():
        visits = visits_by_task[name]
        try:
            with mistakes_named(type(data.scorer)):
                scored = score_task(data, rules)
                verdict = judge_runs(scored, visits, identities, rules)
                task = build_task_cohort(scored, visits, verdict, rules, baseline)
        except NumboothError as error:
            problems.add("error", name, f"No {name} run was scored. {error}")
            continue
        tasks[name] = task
        warn_of_differing_totals(scored, problems)
        _note_runs_that_do_not_count(task, problems)
        _warn_of_other_procedures(task, problems)
        if task.scorer.takes_spoken_answers:
            _warn_of_reviews_to_do(task, problems)
    return Cohort(tasks, identities)


def _note_runs_that_do_not_count(task: TaskCohort, problems: Problems) -> None:
    columns = ["participant", "session", "run", "file", "not_counted_because", "_details"]
    left_out = task.all_runs.loc[task.all_runs["run_counts"] == 0, columns]
    for participant, session, run, file, reason, details in left_out.itertuples(index=False):
        which_run = f"Participant {participant}'s {task.scorer.name} run {run} of session {session}"
        problems.add("note", file, f"{which_run} is in no figure across people: {reason_in_words(reason, details)}.")


def _warn_of_other_procedures(task: TaskCohort, problems: Problems) -> None:
    differing = task.all_runs[task.all_runs["not_counted_because"] == "other_procedure"]
    for (step, differences), runs in differing.fillna({"_step": ""}).groupby(["_step", "_details"]):
        where = "that protocol"
        remedy = "give --include other_procedure"
        if step:
            where = f"step {step}"
            remedy = f'write alike = ["{step}"] under [analysis] in the study file, or {remedy}'
        message = (
            f"The procedure of {counted_as(len(runs), 'run')} differed from that of the other runs of {where}, in: "
            f"{differences}. Such runs are not pooled, so only the others count. If the difference does not matter, "
            f"{remedy}."
        )
        problems.add("warning", task.scorer.name, message)


def _warn_of_reviews_to_do(task: TaskCohort, problems: Problems) -> None:
    runs = task.scored.untrimmed
    unscored_counts = runs.count(runs["unscored"] == 1)
    unchecked_counts = runs.count(task.is_unchecked)
    for index, run in task.all_runs.iterrows():
        if run["not_counted_because"] == "unscored":
            answers = counted_as(unscored_counts[index], "spoken answer")
            message = f"This run has no scores, since nobody has entered {answers}. Do that with `numbooth review`."
            problems.add("warning", run["file"], message)
        elif run["times_count"] and unchecked_counts[index]:
            onsets = counted_as(unchecked_counts[index], "doubtful voice onset")
            message = f"This run has {onsets}. Such a time counts once you have checked it with `numbooth review`."
            problems.add("warning", run["file"], message)
