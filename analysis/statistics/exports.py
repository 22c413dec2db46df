"""Tables for other software: people.csv and long.csv."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.scorer import Score
from analysis.scoring.summary_columns import ARM, PARTICIPANT, PROTOCOL, RUN, SESSION, SIMULATED, STEP
from analysis.statistics.people import ROSTER_COLUMNS, describe_details
from analysis.statistics.sample import Measure, Sample
from analysis.statistics.table_columns import SCORE, TASK, VISIT_NAME, table_of
from analysis.summary import typed_table
from conditions.tables.table import unused_name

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
    VISIT_NAME,
    RUN,
    SIMULATED,
)


@dataclass(frozen=True)
class PeopleTable:
    """Holds people.csv, whose columns depend on the data."""

    columns: Sequence[Score]
    rows: pd.DataFrame


def _real_if_there_are_any(samples: Sequence[Sample]) -> Sequence[Sample]:
    """Leave out simulated participants beside real ones. Other software would analyse the two together."""
    return [sample for sample in samples if not sample.simulated] or samples


def people_table(samples: Sequence[Sample]) -> PeopleTable:
    """Make people.csv, with a row for each participant. A run that does not count leaves its cells empty."""
    samples = _real_if_there_are_any(samples)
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
    for sample in _real_if_there_are_any(list(samples)):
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
