"""Tables for other software: people.csv, long.csv and correlations.csv."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.runs import Array
from analysis.scorer import Score
from analysis.scoring.summary_columns import ARM, PARTICIPANT, PROTOCOL, RUN, SESSION, SIMULATED, STEP
from analysis.statistics.descriptives import correlation_interval
from analysis.statistics.grouping import common_step
from analysis.statistics.people import ROSTER_COLUMNS, describe_details
from analysis.statistics.sample import Measure, Sample
from analysis.statistics.table_columns import COMMON_STEP, INTERVAL, SCORE, TASK, Row, table_of
from analysis.summary import typed_table
from conditions.tables.table import unused_name

_VISIT_NAME = Score("timepoint", "The visit's name in the study, or else its session.", str)
_WHY_NOT_COUNTED = Score("not_counted_because", "Why the person is in no figure. Empty if they count.", str)
LONG_COLUMNS = (
    PARTICIPANT,
    SESSION,
    TASK,
    STEP,
    SCORE,
    Score("value", "The score, in the unit that its name ends in."),
    PROTOCOL,
    ARM,
    _VISIT_NAME,
    RUN,
    SIMULATED,
)
_WHICH_SCORE = (TASK, PROTOCOL, COMMON_STEP, SCORE)
CORRELATION_COLUMNS = (
    *(replace(column, name=f"{column.name}_1") for column in _WHICH_SCORE),
    *(replace(column, name=f"{column.name}_2") for column in _WHICH_SCORE),
    Score("n", "Participants with both scores, over all arms.", int),
    Score("r", "Pearson's r."),
    *INTERVAL,
    Score("reliability_1", "The first score's reliability, as in reliability.csv. Empty with --no-report."),
    Score("reliability_2", "The same for the second."),
    _VISIT_NAME,
    SIMULATED,
)


@dataclass(frozen=True)
class PeopleTable:
    """Holds people.csv, whose columns depend on the data."""

    columns: Sequence[Score]
    rows: pd.DataFrame


def people_table(samples: Sequence[Sample]) -> PeopleTable:
    """Make people.csv, with a row for each participant. A run that is in no group figure leaves its cells empty."""
    leading_columns = [PARTICIPANT, *ROSTER_COLUMNS, SIMULATED]
    if not samples:
        return PeopleTable(leading_columns, table_of([], leading_columns))
    parts = []
    score_columns: dict[str, Score] = {}
    for sample in samples:
        people = sample.people.assign(
            participant=sample.people.index, simulated=sample.simulated, not_counted_because=sample.why_not_counted
        )
        scores = []
        for column, values in _scores_by_timepoint(sample).items():
            score_columns[column.name] = column
            scores.append(values.reindex(people.index).rename(column.name))
        parts.append(pd.concat([people, *scores], axis=1))
    detail_columns = describe_details(pd.concat([sample.people for sample in samples]))
    columns = [*leading_columns, *detail_columns, *score_columns.values(), _WHY_NOT_COUNTED]
    return PeopleTable(columns, typed_table(pd.concat(parts, ignore_index=True), columns))


def _scores_by_timepoint(sample: Sample) -> dict[Score, pd.Series]:
    """Return a column for each main score, answer and outcome at each timepoint, with its values by participant."""
    taken = {PARTICIPANT.name, SIMULATED.name, _WHY_NOT_COUNTED.name, *sample.people.columns}
    columns = {}
    for measure in sample.measures:
        outcomes = sample.outcomes(measure)
        scores = [score for score in measure.scorer.scores if score.main or score.is_answer or score in outcomes]
        for score, timepoint in itertools.product(scores, sample.timepoints):
            values = measure.answers(score, timepoint)
            if len(values):
                name = unused_name(measure.column(score.name, timepoint), taken)
                taken.add(name)
                columns[Score(name, f"{measure.title}, at {timepoint}: {score.about}", score.kind)] = values
    return columns


def long_table(samples: Iterable[Sample]) -> pd.DataFrame:
    """Make long.csv, with a row for each numeric score that has a value, in each run that counts."""
    parts = []
    for sample in samples:
        parts += [_long_rows(measure) for measure in sample.measures]
    if not parts:
        return table_of([], LONG_COLUMNS)
    return pd.concat(parts, ignore_index=True)


def _long_rows(measure: Measure) -> pd.DataFrame:
    """Return one measure's rows of long.csv, run by run."""
    runs = measure.runs
    score_names = [score.name for score in measure.scorer.scores if score.kind is not str]
    values = runs[score_names].to_numpy(dtype=float, na_value=np.nan)
    run_positions, score_positions = np.nonzero(~np.isnan(values))
    # Each run's cells are converted once, and then repeated for each of its scores.
    labelled = runs.assign(
        task=measure.task, step=runs["_step"], timepoint=runs["visit_name"], score=None, value=np.nan
    )
    rows = typed_table(labelled, LONG_COLUMNS).take(run_positions)
    return rows.assign(
        score=pd.Series(score_names).array.take(score_positions), value=values[run_positions, score_positions]
    )


class BaselineScore(NamedTuple):
    """Holds the values of one main score at the baseline."""

    measure: Measure
    score: Score
    values: pd.Series  # By participant.


def baseline_scores(sample: Sample) -> list[BaselineScore]:
    """Return the main scores that vary between participants at the baseline."""
    varying = []
    for measure in sample.measures:
        main_scores = [score for score in measure.scorer.scores if score.main]
        for score in main_scores:
            values = measure.values(score.name, sample.baseline)
            if values.nunique() > 1:
                varying.append(BaselineScore(measure, score, values))
    return varying


@dataclass(frozen=True)
class _Correlate:
    """One side of a correlation."""

    cells: Row  # They describe the score. Their columns' names lack the _1 or _2.
    values: Array  # One for each participant of the sample.


def correlations_table(samples: Iterable[Sample], reliability: pd.DataFrame | None) -> pd.DataFrame:
    """Make correlations.csv, of each pair of main scores at the baseline. `reliability` is reliability.csv, if made."""
    rows = []
    for sample in samples:
        for first, second in itertools.combinations(_correlates(sample, reliability), 2):
            row: Row = {"timepoint": sample.baseline, "simulated": sample.simulated}
            row.update({f"{name}_1": cell for name, cell in first.cells.items()})
            row.update({f"{name}_2": cell for name, cell in second.cells.items()})
            row.update(correlation_interval(first.values, second.values))
            rows.append(row)
    return table_of(rows, CORRELATION_COLUMNS)


def _correlates(sample: Sample, reliability: pd.DataFrame | None) -> list[_Correlate]:
    correlates = []
    for measure, score, values in baseline_scores(sample):
        cells = {
            "task": measure.task,
            "protocol": measure.protocol,
            "step": common_step(measure.runs_at(sample.baseline)),
            "score": score.name,
            "reliability": None if reliability is None else reliability_of(reliability, sample, measure, score),
        }
        correlates.append(_Correlate(cells, values.reindex(sample.people.index).to_numpy()))
    return correlates


def reliability_of(table: pd.DataFrame, sample: Sample, measure: Measure, score: Score) -> Any:
    """Look up a score's reliability at the baseline in reliability.csv. It is NaN if the table has none."""
    rows = measure.rows_of(table)
    is_at_baseline = rows["session"].isin(measure.runs_at(sample.baseline)["visit_number"])
    rows = rows[(rows["score"] == score.name) & is_at_baseline]
    return rows["reliability"].iloc[0] if len(rows) else np.nan
