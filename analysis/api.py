"""The functions behind `numbooth analyze`, for notebooks."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from analysis.cohort.rules import Rules
from analysis.cohort.task_cohort import TaskCohort
from analysis.output.result_tables import result_tables
from analysis.output.writing import replace_results, table_text
from analysis.records.problems import Problems
from analysis.scoring.quality import all_flags
from analysis.statistics import findings_tables
from analysis.statistics.contrasts_table import contrasts_table
from analysis.statistics.correlations import correlations_table
from analysis.statistics.exports import long_table, people_table
from analysis.statistics.group_tables import change_table, groups_table, retest_table
from analysis.statistics.levels import levels_by
from analysis.statistics.pipeline import AnalysisRequest, Pipeline, run_pipeline
from analysis.statistics.wide import wide_table
from conditions.config.toml_files import read_toml
from conditions.errors import NumboothError, did_you_mean

PathLike = str | os.PathLike[str]


class Results:
    """Gives the tables of an analysis. `load` and `analyze` return one.

    Each table equals the CSV file of the same name. It is made afresh each time, so it is safe to change.

    Example:
        results = analysis.load("data")
        print(results.problems)
        counted = results.summary("relational").query("run_counts == 1")
    """

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline

    @property
    def tasks(self) -> list[str]:
        """Name the tasks that have at least one run."""
        return list(self._pipeline.cohort.tasks)

    @property
    def problems(self) -> pd.DataFrame:
        """Return all that was skipped or repaired. Look at it: a file that cannot be read raises nothing."""
        return self._pipeline.problems.frame()

    def summary(self, task: str) -> pd.DataFrame:
        """Return one row per run: its own scores, whether it counts in figures across people, and if not, why."""
        return self._task(task).summary.copy()

    def trials(self, task: str) -> pd.DataFrame:
        """Return one row per trial, practice included, untrimmed. `time_counts` marks the times in our means."""
        return self._task(task).all_trials()

    def by(self, task: str, column: str) -> pd.DataFrame:
        """Return one row per run and level of a column of the trials, with its accuracy and mean time."""
        (levels,) = levels_by([self._task(task)], [column], self._pipeline.plan.written, Problems())
        return levels.table()

    def wide(self) -> pd.DataFrame:
        """Return one row per participant and session, with every task's scores side by side."""
        return wide_table(self._pipeline.tasks)

    def groups(self) -> pd.DataFrame:
        """Return the mean of each score for each arm and session, with its 95% interval."""
        return groups_table(self._pipeline.tasks)

    def reliability(self) -> pd.DataFrame:
        """Return the split-half reliability or alpha of each main score."""
        return self._pipeline.reliability.copy()

    def retest(self) -> pd.DataFrame:
        """Return the correlation of each main score between the first two sessions."""
        return retest_table(self._pipeline.tasks)

    def change(self) -> pd.DataFrame:
        """Return each arm's change from its first session to each later visit that half of the arm has."""
        return change_table(self._pipeline.tasks)

    def contrasts(self) -> pd.DataFrame:
        """Return each arm's difference from the control at every later timepoint, adjusted for the baseline."""
        return contrasts_table(self._pipeline.comparisons)

    def cells(self) -> pd.DataFrame:
        """Return each participant's means in each cell of every analysis of variance."""
        return findings_tables.cells_table(self._pipeline.findings)

    def effects(self) -> pd.DataFrame:
        """Return the test of each main effect and interaction."""
        return findings_tables.effects_table(self._pipeline.findings)

    def follow_ups(self) -> pd.DataFrame:
        """Return the paired comparisons and simple effects that follow up the significant effects."""
        return findings_tables.follow_ups_table(self._pipeline.findings)

    def comparisons(self) -> pd.DataFrame:
        """Return the comparison of each pair of groups on every main score."""
        return findings_tables.comparisons_table(self._pipeline.findings)

    def cases(self) -> pd.DataFrame:
        """Return each single case's test against the controls on every main score."""
        return findings_tables.cases_table(self._pipeline.findings)

    def zero_tests(self) -> pd.DataFrame:
        """Return the test against zero of each score that is an effect, such as a slope."""
        return findings_tables.zero_tests_table(self._pipeline.findings)

    def people(self) -> pd.DataFrame:
        """Return one row per participant: arm, details, and each main score at each timepoint."""
        return people_table(self._pipeline.samples).rows

    def long(self) -> pd.DataFrame:
        """Return one row per participant, session, task, step and score."""
        return long_table(self._pipeline.samples)

    def consent(self) -> pd.DataFrame:
        """Return one row for each time that a participant agreed or declined."""
        return self._pipeline.cohort.identities.consents.copy()

    def correlations(self) -> pd.DataFrame:
        """Return the correlations between the main scores at the baseline and the participants' numeric details."""
        return correlations_table(self._pipeline.samples, self._pipeline.reliability)

    def _task(self, task: str) -> TaskCohort:
        """Return a task's runs. The refusal tells a mistyped name from a task that has no runs."""
        if task in self._pipeline.cohort.tasks:
            return self._pipeline.cohort.tasks[task]
        known = [name for name, scorer in self._pipeline.scorers.items() if scorer.step_kind.measures_performance]
        if task in known:
            raise NumboothError(f"No {task} runs were read. The data hold: {', '.join(self.tasks) or 'nothing'}.")
        raise NumboothError(f"There is no task '{task}'. {did_you_mean(task, [*known, *self.tasks])}")


def load(
    paths: PathLike | Iterable[PathLike],
    *,
    exclude: Sequence[str] = (),
    min_rt_ms: float | None = None,
    max_rt_ms: float | None = None,
    trim_sd: float | None = None,
    progress: bool = False,
    study: PathLike | None = None,
    task: str | None = None,
    map_file: PathLike | None = None,
    control: str | None = None,
    free_text: bool = False,
    include: Sequence[str] = (),
    within: Sequence[str] = (),
    between: Sequence[str] = (),
    case: Sequence[str] = (),
) -> Results:
    """Read and score every run in some files or folders, writing nothing.

    By default, figures across people leave out incomplete runs, lapses, the times of a participant who guessed, runs
    whose procedure differed, and participants who withdrew. With no limits on times, the summaries equal the result
    screens. `include`, `exclude`, the limits and `control` are laid over the study file's analysis plan.

    Args:
        paths: A file or folder, or several.
        exclude: Quality flags whose runs do not count.
        min_rt_ms: Faster times are left out of the time scores.
        max_rt_ms: Slower times are left out of the time scores.
        trim_sd: Times further than so many SDs from their run's mean correct time are left out of the time scores.
        progress: Whether to show progress bars.
        study: The study file. By default, it is the one beside the data. A lab's own tasks come from the folder of
            `study`, or else from the study folder that this is called in.
        task: The task of any table whose columns fit several.
        map_file: A map for reading another program's tables.
        control: The control arm. By default, it is the analysis plan's, or else the arm called control.
        free_text: Whether to keep what participants typed into a questionnaire, which can name people.
        include: Flags whose runs count although they are left out by default, such as "incomplete".
        within: Up to three factors of an analysis of variance: columns of the trials, "step" or "timepoint".
        between: Up to two more factors: "arm", or columns of participants.tsv. Their groups are also compared.
        case: IDs of participants, each of whom is tested against the controls.

    Example:
        results = analysis.load("data", exclude=["anticipations"], trim_sd=2.5)
    """
    rules = Rules(
        exclude=_as_names(exclude),
        include=_as_names(include),
        min_rt_ms=min_rt_ms,
        max_rt_ms=max_rt_ms,
        trim_sd=trim_sd,
    )
    request = AnalysisRequest(
        paths=_as_paths(paths),
        rules=rules,
        control=control,
        within=_as_names(within),
        between=_as_names(between),
        cases=_as_names(case),
        study_file=Path(study) if study else None,
        task=task,
        map_file=Path(map_file) if map_file else None,
        free_text=free_text,
        progress=progress,
    )
    return Results(run_pipeline(request))


def analyze(
    paths: PathLike | Iterable[PathLike],
    out: PathLike,
    *,
    report: bool = True,
    exclude: Sequence[str] = (),
    min_rt_ms: float | None = None,
    max_rt_ms: float | None = None,
    trim_sd: float | None = None,
    progress: bool = False,
    study: PathLike | None = None,
    task: str | None = None,
    map_file: PathLike | None = None,
    by: Sequence[str] = (),
    control: str | None = None,
    free_text: bool = False,
    include: Sequence[str] = (),
    within: Sequence[str] = (),
    between: Sequence[str] = (),
    case: Sequence[str] = (),
) -> Results:
    """Do what `load` does, and write the tables and report.html into a folder. `load` describes the other arguments.

    Args:
        out: The folder for the results. Earlier results in it are replaced.
        report: False is the fast way. It skips the report, its figures, the all-trials tables and reliability. It also
            reads only the columns that scoring uses, so the result's `trials` has only those.
        by: Columns of the trials. Each adds a table and plots, with the scores at each of its levels.

    Example:
        analysis.analyze("data", "results", by=["layer"])
    """
    rules = Rules(
        exclude=_as_names(exclude),
        include=_as_names(include),
        min_rt_ms=min_rt_ms,
        max_rt_ms=max_rt_ms,
        trim_sd=trim_sd,
    )
    request = AnalysisRequest(
        paths=_as_paths(paths),
        rules=rules,
        control=control,
        within=_as_names(within),
        between=_as_names(between),
        cases=_as_names(case),
        by=_as_names(by),
        study_file=Path(study) if study else None,
        task=task,
        map_file=Path(map_file) if map_file else None,
        free_text=free_text,
        every_column=report,
        progress=progress,
    )
    pipeline = run_pipeline(request)
    write_results_folder(pipeline, Path(out), report=report)
    return Results(pipeline)


def write_results_folder(pipeline: Pipeline, folder: Path, *, report: bool) -> None:
    """Write an analysis's tables and analysis.json, and with `report` also the report, its figures and slow tables."""
    request = pipeline.request
    tables = result_tables(pipeline, with_slow_tables=report)
    files: dict[str, str | bytes] = {}
    if report:
        from analysis.report.page import render  # It brings matplotlib, which is slow to import.

        files = render(
            pipeline.comparisons,
            tables,
            findings=pipeline.findings,
            levels=pipeline.levels,
            plan=pipeline.plan,
            flags=all_flags(pipeline.scorers.values()),
            problems=pipeline.problems,
            progress=request.progress,
        )
    tables["problems"] = pipeline.problems.frame()  # Only now, since the report can add some.
    for name, table in tables.items():
        files[f"{name}.csv"] = table_text(table)
    record = {
        **pipeline.plan.record(),
        "task": request.task,
        "map": read_toml(request.map_file) if request.map_file else None,
    }
    replace_results(folder, files, record)


def _as_paths(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    """Accept either one path or several."""
    if isinstance(paths, str | os.PathLike):
        return [Path(paths)]
    return [Path(path) for path in paths]


def _as_names(names: Sequence[str]) -> tuple[str, ...]:
    """Accept either one name or several."""
    return (names,) if isinstance(names, str) else tuple(names)
