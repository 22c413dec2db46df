"""The stages of an analysis, in order: files, checked trials, the cohort, the samples, and the tests on them.

To add a kind of analysis:

1. Write a module in this folder. It takes a `Sample`, tells `problems` what the data cannot give, and makes a table.
   contrasts.py and contrasts_table.py are an example.
2. Give `Pipeline` a field for its result, and fill that in at the end of `run_pipeline`.
3. Name its table in output/result_tables.py, which has it written and described in the dictionary.
4. Give `Results`, in api.py, a method that returns the table.
"""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from analysis.cohort.cohort import Cohort, build_cohort
from analysis.cohort.rules import Rules
from analysis.cohort.task_cohort import TaskCohort
from analysis.reading.column_map import load_map
from analysis.reading.progress import track
from analysis.reading.questionnaire_items import questionnaires_of
from analysis.reading.trials import TaskData, read_trials, usable_scorers
from analysis.records.data_folder import records_for
from analysis.records.location import data_in
from analysis.records.problems import Problems
from analysis.scorer import Scorer
from analysis.statistics.accounting import explain_group_tables
from analysis.statistics.answering import find_all
from analysis.statistics.cells import trial_columns_of
from analysis.statistics.contrasts import Comparison, compare
from analysis.statistics.findings import Findings
from analysis.statistics.levels import Levels, levels_by
from analysis.statistics.plan import Plan, build_plan, find_study, with_questions
from analysis.statistics.reliability import reliability_table
from analysis.statistics.sample import Sample, build_samples
from conditions.study.folder import study_folder_for


@dataclass(frozen=True, kw_only=True)
class AnalysisRequest:
    """Says what to analyse, and with which options. `analysis.load` describes them."""

    paths: Sequence[Path]
    rules: Rules = field(default_factory=Rules)  # They are laid over those of the analysis plan.
    control: str | None = None
    by: Sequence[str] = ()
    within: Sequence[str] = ()
    between: Sequence[str] = ()
    cases: Sequence[str] = ()
    study_file: Path | None = None
    task: str | None = None
    map_file: Path | None = None
    free_text: bool = False
    every_column: bool = True  # False reads only the columns that scoring uses, unless an analysis needs the others.
    progress: bool = False


@dataclass(frozen=True, kw_only=True, eq=False)
class Pipeline:
    """Holds the result of each stage of one analysis. Each stage is made from those above it."""

    request: AnalysisRequest
    scorers: Mapping[str, Scorer]  # Of every task that could be read, whether or not it has runs.
    plan: Plan
    trials: Mapping[str, TaskData]  # By task, as they were read. Only the cohort says which of them may be used.
    cohort: Cohort
    samples: Sequence[Sample]
    comparisons: Sequence[Comparison]  # One for each sample.
    findings: Sequence[Findings]  # One for each sample.
    levels: Sequence[Levels]  # One for each task and each column of `request.by`.
    problems: Problems  # Every stage adds to these, and so does the report.

    @property
    def tasks(self) -> list[TaskCohort]:
        """Return each task that has runs."""
        return list(self.cohort.tasks.values())

    @functools.cached_property
    def reliability(self) -> pd.DataFrame:
        """Return reliability.csv. It is slow to work out, so that is done only when it is first asked for."""
        return reliability_table(track(self.tasks, "Reliability", self.request.progress))


def run_pipeline(request: AnalysisRequest) -> Pipeline:
    """Read, score and test the data, writing nothing. A file that cannot be used goes into `problems`."""
    problems = Problems()
    paths = [data_in(path) for path in request.paths]
    scorers = usable_scorers(study_folder_for(request.study_file), problems)
    study, study_file = find_study(paths, request.study_file, problems)
    plan = build_plan(study, study_file, request.rules, scorers, control=request.control, by=request.by)
    plan = with_questions(plan, request.within, request.between, request.cases)
    needs_every_column = bool(request.by) or any(trial_columns_of(design) for design in plan.designs)

    trials = read_trials(
        paths,
        scorers,
        problems,
        every_column=request.every_column or needs_every_column,
        progress=request.progress,
        task=request.task,
        column_map=load_map(request.map_file, scorers) if request.map_file else None,
        questionnaires=questionnaires_of(study, problems),
        free_text=request.free_text,
    )
    if not trials and not problems.errors:
        problems.add("error", paths[0], "No trials were found.")

    records = records_for(paths, study_file)
    records.refuse_forked_rosters()
    cohort = build_cohort(trials, paths, records, problems, rules=plan.rules, study=study)
    explain_group_tables(cohort.tasks.values(), problems)
    samples = build_samples(paths, cohort, plan, problems)

    comparisons = [compare(sample, problems) for sample in samples]
    findings = find_all(samples, problems)
    levels = levels_by(cohort.tasks.values(), request.by, plan.written, problems)
    return Pipeline(
        request=request,
        scorers=scorers,
        plan=plan,
        trials=trials,
        cohort=cohort,
        samples=samples,
        comparisons=comparisons,
        findings=findings,
        levels=levels,
        problems=problems,
    )
