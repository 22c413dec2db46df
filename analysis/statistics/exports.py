"""Tables for other software: people.csv, long.csv and correlations.csv."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.scorer import Score
from analysis.scoring.summary_columns import WHO
from analysis.statistics import groups
from analysis.statistics.people import PLACE, detail_columns
from analysis.statistics.sample import Measure, Sample
from analysis.summary import typed
from conditions.tables.table import unused_name

PARTICIPANT, SESSION, RUN = WHO
TASK, PROTOCOL, SIMULATED, ARM = groups.KEYS
TIMEPOINT = Score("timepoint", "The visit's name in the study, or else its session.", str)
WHY_NOT = Score("not_counted_because", "Why the person is in no figure. Empty if they count.", str)
LONG_COLUMNS = (
    PARTICIPANT,
    SESSION,
    TASK,
    Score("step", "The step's name in the study.", str),
    Score("score", "The summary column.", str),
    Score("value", "The score, in the unit that its name ends in."),
    PROTOCOL,
    ARM,
    TIMEPOINT,
    RUN,
    SIMULATED,
)
CORRELATION_COLUMNS = (
    *(
        replace(column, name=f"{column.name}_{side}")
        for side in (1, 2)
        for column in (TASK, PROTOCOL, groups.STEP, groups.SCORE_AND_N[0])
    ),
    Score("n", "Participants with both scores, over all arms.", int),
    Score("r", "Pearson's r."),
    *groups.INTERVAL,
    Score("reliability_1", "The first score's reliability, as in reliability.csv. Empty with --no-report."),
    Score("reliability_2", "The same for the second."),
    TIMEPOINT,
    SIMULATED,
)


def _score_columns(sample: Sample) -> Iterator[tuple[Score, pd.Series]]:
    taken = {PARTICIPANT.name, SIMULATED.name, WHY_NOT.name, *sample.people}
    for measure in sample.measures:
        outcomes = sample.outcomes(measure)
        scores = [one for one in measure.scorer.scores if one.main or one.is_answer or one in outcomes]
        for score, timepoint in itertools.product(scores, sample.timepoints):
            if len(values := measure.answers(score, timepoint)):
                taken.add(name := unused_name(measure.column(score.name, timepoint), taken))
                yield Score(name, f"{measure.title}, at {timepoint}: {score.about}", score.kind), values


def people_table(samples: Sequence[Sample]) -> tuple[pd.DataFrame, list[Score]]:
    """With its columns. A run that is in no group figure leaves its cells empty."""
    if not samples:
        return groups.table_of([], (PARTICIPANT, *PLACE, SIMULATED)), [PARTICIPANT, *PLACE, SIMULATED]
    parts, scores = [], dict[str, Score]()
    for sample in samples:
        own = list(_score_columns(sample))
        scores |= {score.name: score for score, _ in own}
        values = [one.reindex(sample.people.index).rename(score.name) for score, one in own]
        people = sample.people.assign(participant=sample.people.index, simulated=sample.simulated)
        people[WHY_NOT.name] = sample.why_not_counted
        parts.append(pd.concat([people, *values], axis=1))
    details = detail_columns(pd.concat([sample.people for sample in samples]))
    columns = [PARTICIPANT, *PLACE, SIMULATED, *details, *scores.values(), WHY_NOT]
    return typed(pd.concat(parts, ignore_index=True), columns), columns


def long_table(samples: Iterable[Sample]) -> pd.DataFrame:
    """Every numeric score that has a value, of the runs that count."""
    parts = []
    for measure in (measure for sample in samples for measure in sample.measures):
        names = [score.name for score in measure.scorer.scores if score.kind is not str]
        values = measure.runs[names].to_numpy(dtype=float, na_value=np.nan)
        rows, scores = np.nonzero(~np.isnan(values))
        runs = measure.runs.assign(task=measure.task, step=measure.runs["_step"], timepoint=measure.runs["visit_name"])
        part = typed(runs.assign(score=None, value=np.nan), LONG_COLUMNS).take(rows)
        parts.append(part.assign(score=pd.Series(names).array.take(scores), value=values[rows, scores]))
    return pd.concat(parts, ignore_index=True) if parts else groups.table_of([], LONG_COLUMNS)


def baseline_scores(sample: Sample) -> list[tuple[Measure, Score, pd.Series]]:
    """The main scores that vary."""
    found = [
        (measure, score, measure.values(score.name, sample.baseline))
        for measure in sample.measures
        for score in measure.scorer.scores
        if score.main
    ]
    return [one for one in found if one[2].nunique() > 1]


def correlations(sample: Sample, reliability: pd.DataFrame | None) -> Iterator[dict[str, Any]]:
    sides = []
    for measure, score, values in baseline_scores(sample):
        step = groups.common_step(measure.at(sample.baseline))
        facts = {"task": measure.task, "protocol": measure.protocol, "step": step, "score": score.name}
        facts["reliability"] = None if reliability is None else reliability_of(reliability, sample, measure, score)
        sides.append((facts, values.reindex(sample.people.index).to_numpy()))
    for (first, x), (second, y) in itertools.combinations(sides, 2):
        row = {f"{name}_{side}": value for side, facts in ((1, first), (2, second)) for name, value in facts.items()}
        yield row | groups.correlation_interval(x, y) | {"timepoint": sample.baseline, "simulated": sample.simulated}


def reliability_of(table: pd.DataFrame, sample: Sample, measure: Measure, score: Score) -> Any:
    own = measure.own(table)
    own = own[(own["score"] == score.name) & own["session"].isin(measure.at(sample.baseline)["visit_number"])]
    return own["reliability"].iloc[0] if len(own) else np.nan
