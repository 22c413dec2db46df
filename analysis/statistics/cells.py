"""Each participant's mean in each cell of a design, made from the runs and the times that count."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.cohort.task_cohort import TaskCohort
from analysis.runs import Array
from analysis.scorer import BREAKDOWN, Score
from analysis.statistics.ancova import Unsupported
from analysis.statistics.descriptives import numbers
from analysis.statistics.factors import Factor, as_level, as_levels, column_meant, filled_columns, make_factor
from analysis.statistics.sample import Measure, Sample
from conditions.errors import did_you_mean
from conditions.study.analysis_plan import AnovaDesign
from conditions.study.lab_code import mistakes_named
from conditions.tables.lab_columns import tidy_name

RUN_FACTORS = {"step": "_step", "timepoint": "visit_name"}  # Each one's column in the runs.
MEDIAN_TIME = Score("median_rt_ms", "Median time of right answers.", label="Median time")
CELL_SCORES = (*BREAKDOWN, MEDIAN_TIME)
_USUAL_MEASURES = ("mean_rt_ms", "accuracy_pct")


@dataclass(frozen=True, eq=False)
class RunSet:
    """Holds the runs that go into one analysis. They are of several measures only where `step` is a factor."""

    measures: Sequence[Measure]
    timepoint: str | None  # None where the analysis spans the visits.
    runs: pd.DataFrame

    @property
    def task(self) -> TaskCohort:
        """Return the task that all the runs are of."""
        return self.measures[0].cohort

    @property
    def title(self) -> str:
        """Name the task, with its protocol and step where all the runs share them."""
        return self.measures[0].title if len(self.measures) == 1 else self.task.scorer.title


@dataclass(frozen=True, eq=False)
class Cells:
    """Holds the cell means of one set of runs.

    Attributes:
        within: The factors that make the cells.
        only: For each column that limits the trials, the levels that were taken.
        means: A column for each of `scores`. Its index is the participant and then the level of each factor.
        scores: CELL_SCORES, and any other measure that the task offers.
        measures: The scores that are to be analysed.
    """

    run_set: RunSet
    within: Sequence[Factor]
    only: Sequence[Factor]
    means: pd.DataFrame
    scores: Sequence[Score]
    measures: Sequence[Score]


def trial_columns_of(design: AnovaDesign) -> list[str]:
    """Name the columns that a task's trials must have for this design."""
    names = [tidy_name(name) for name in (*design.within, *design.only)]
    return [name for name in names if name not in RUN_FACTORS]


def run_sets(sample: Sample, design: AnovaDesign) -> Iterator[RunSet]:
    """Yield a set of runs for each task, protocol, step and visit that a design applies to and has as no factor."""
    within = [tidy_name(name) for name in design.within]
    for task in sample.tasks:
        if not _fits(task, design):
            continue
        measures = [measure for measure in sample.measures if measure.cohort is task]
        measures = [measure for measure in measures if design.protocol in (None, measure.variant.protocol)]
        pooled_measures = [measures] if "step" in within else [[measure] for measure in measures]
        for pooled in filter(None, pooled_measures):
            runs = pd.concat([measure.runs for measure in pooled])
            if design.step:
                runs = runs[runs["_step"] == design.step]
            if design.timepoint:
                runs = runs[runs["visit_name"] == design.timepoint]
            yield from _split_by_visit(sample, pooled, runs, within)


def _fits(task: TaskCohort, design: AnovaDesign) -> bool:
    scorer = task.scorer
    if design.task:
        is_meant = design.task == scorer.name
    else:
        is_meant = scorer.step_kind.measures_performance and scorer.has_results
    return is_meant and all(column_meant(task, name) for name in trial_columns_of(design))


def _split_by_visit(
    sample: Sample, measures: Sequence[Measure], runs: pd.DataFrame, within: Sequence[str]
) -> Iterator[RunSet]:
    # In a crossover each step comes once, at a visit that differs between the arms.
    is_crossover = "step" in within and not runs.duplicated(["participant", "_step"]).any()
    spans_visits = runs["visit_name"].nunique() > 1 and is_crossover
    if "timepoint" in within or spans_visits:
        if len(runs):
            yield RunSet(measures, None, runs)
        return
    for timepoint in sample.timepoints:
        runs_of_visit = runs[runs["visit_name"] == timepoint]
        if len(runs_of_visit):
            yield RunSet(measures, timepoint, runs_of_visit)


def build_cells(sample: Sample, run_set: RunSet, design: AnovaDesign) -> Cells:
    """Work out the cell means, or raise Unsupported."""
    task = run_set.task
    names = [tidy_name(name) for name in design.within]
    names = [name if name in RUN_FACTORS else str(column_meant(task, name)) for name in names]
    is_taken, only = _trials_taken(sample, run_set, design, names)
    keys = _keys_of_trials(run_set, names, is_taken)
    values, scores = _values_of_trials(task, is_taken)

    by_cell = values.groupby(keys)
    means = by_cell.mean().assign(trials=by_cell.size(), median_rt_ms=by_cell["mean_rt_ms"].median())
    has_every_level = (means.index.to_frame() != "").all(axis=1)
    means = means[has_every_level]
    usual = [name for name in _USUAL_MEASURES if means[name].notna().any()]
    usual += [score.name for score in scores[len(CELL_SCORES) :]]
    if not trial_columns_of(design):
        means, scores, usual = _with_scores_of_runs(run_set, names, means, scores)

    within = []
    for position, name in enumerate(names, start=1):
        order = sample.timepoints if name == "timepoint" else _steps_in_order(sample)
        levels = means.index.unique(position)
        if name in RUN_FACTORS:
            within.append(make_factor(name, levels, sample.plan.written, order=order))
        else:
            within.append(make_factor(name, levels, sample.plan.written, scorer=task.scorer))
    return Cells(run_set, within, only, means, scores, _measures_meant(design.measures or usual, scores))


def _steps_in_order(sample: Sample) -> list[str]:
    return list(sample.study.file.steps) if sample.study else []


def _trials_taken(
    sample: Sample, run_set: RunSet, design: AnovaDesign, within: Sequence[str]
) -> tuple[Array, list[Factor]]:
    """Return a mask of the task's trials that go into the cells, and the limits that picked them."""
    task = run_set.task
    with mistakes_named(task.scorer.scored):
        is_taken = task.scorer.scored(task.runs) & np.isin(task.runs.index, run_set.runs.index)

    wanted_by_column: dict[str, Sequence[str]] = {}
    if trial_columns_of(design):
        for name, usual in task.scorer.usual_trials.items():
            would_leave_one_level = name in within and len(usual) == 1
            if name in filled_columns(task) and not would_leave_one_level:
                wanted_by_column[name] = usual
    planned = {str(column_meant(task, tidy_name(name))): wanted for name, wanted in design.only.items()}
    for name, wanted in planned.items():
        wanted_by_column[name] = [as_level(value) for value in (wanted if isinstance(wanted, tuple) else [wanted])]

    only = []
    for name, wanted_levels in wanted_by_column.items():
        if name not in filled_columns(task):
            raise Unsupported("`only` takes columns of the trials. For a step or a visit, give `step` or `timepoint`")
        levels = as_levels(task.runs.trials[filled_columns(task)[name]])
        present = list(levels[is_taken].unique())
        for level in wanted_levels:
            if name in planned and level not in present:
                raise Unsupported(f"no trial's {name} is '{level}'. {did_you_mean(level, present)}")
        is_taken = is_taken & levels.isin(wanted_levels).to_numpy()
        only.append(make_factor(name, wanted_levels, sample.plan.written, scorer=task.scorer))
    return is_taken, only


def _keys_of_trials(run_set: RunSet, names: Sequence[str], is_taken: Array) -> list[Array]:
    """Return the participant of each trial that is taken, and then its level of each factor."""
    task = run_set.task
    run_of_trial = task.runs.index[is_taken]
    keys = [as_levels(run_set.runs["participant"]).loc[run_of_trial].to_numpy()]
    for name in names:
        if name in RUN_FACTORS:
            levels = as_levels(run_set.runs[RUN_FACTORS[name]]).loc[run_of_trial]
        else:
            levels = as_levels(task.runs.trials[filled_columns(task)[name]])[is_taken]
        keys.append(levels.to_numpy())
    return keys


def _values_of_trials(task: TaskCohort, is_taken: Array) -> tuple[pd.DataFrame, list[Score]]:
    """Return what is averaged, with a row for each trial that is taken, and describe the means."""
    runs = task.runs.where(is_taken)
    columns = {
        "accuracy_pct": 100 * runs["correct"],
        "mean_rt_ms": np.where(task.eligible_times[is_taken], runs["rt_ms"], np.nan),
    }
    times_count = task.all_runs["times_count"].to_numpy(dtype=bool)[runs.index]
    with mistakes_named(task.scorer.level_values):
        scorers_measures = task.scorer.level_values(runs)
    for score, values in scorers_measures.items():
        columns[score.name] = np.where(times_count | score.counts_for_a_guesser, values, np.nan)
    return pd.DataFrame(columns), [*CELL_SCORES, *scorers_measures]


def _with_scores_of_runs(
    run_set: RunSet, names: Sequence[str], means: pd.DataFrame, scores: Sequence[Score]
) -> tuple[pd.DataFrame, list[Score], list[str]]:
    """Where a cell is a whole run, add the run's own scores. Return the means, their scores, and the usual measures."""
    runs = run_set.runs
    of_runs = [score for score in run_set.task.scorer.scores if score.kind is not str and score.name != "trials"]
    keys = [as_levels(runs[column]).to_numpy() for column in ("participant", *(RUN_FACTORS[name] for name in names))]
    run_scores = pd.DataFrame({score.name: numbers(runs[score.name]) for score in of_runs}).groupby(keys).mean()
    means = means.assign(**run_scores.reindex(means.index))

    by_name: Mapping[str, Score] = {score.name: score for score in (*scores, *of_runs)}
    measure = run_set.measures[0]
    usual = [name for name in _USUAL_MEASURES if name in run_scores and not measure.level]
    if "accuracy_pct" not in usual:  # Such a task is judged by scores of its own, such as a span.
        usual += [score.name for score in measure.outcomes if score.name not in usual]
    return means, list(by_name.values()), [name for name in usual if means[name].notna().any()]


def _measures_meant(names: Sequence[str], scores: Sequence[Score]) -> list[Score]:
    by_name = {score.name: score for score in scores if score.name != "trials"}
    for name in names:
        if name not in by_name:
            raise Unsupported(f"its cells have no measure '{name}'. {did_you_mean(name, by_name)}")
    return [by_name[name] for name in dict.fromkeys(names)]
