"""correlations.csv: how the main scores at the baseline, and the participants' numeric details, go together."""

import contextlib
import itertools
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.scorer import Score
from analysis.scoring.summary_columns import PROTOCOL, SIMULATED
from analysis.statistics.ancova import Unsupported
from analysis.statistics.descriptives import correlation_interval, numbers
from analysis.statistics.grouping import common_step
from analysis.statistics.people import describe_details, impossible_numbers
from analysis.statistics.sample import Measure, Sample
from analysis.statistics.t_tests import two_sided_p
from analysis.statistics.table_columns import COMMON_STEP, INTERVAL, TASK, VISIT_NAME, Row, table_of
from conditions.errors import did_you_mean
from conditions.study.analysis_plan import Pair
from conditions.tables.lab_columns import tidy_name

_WHICH_SCORE = (
    replace(TASK, about="The task. Empty for a detail from participants.tsv."),
    PROTOCOL,
    COMMON_STEP,
    Score("score", "The summary column, or the detail.", str),
)
CORRELATION_COLUMNS = (
    *(replace(column, name=f"{column.name}_1") for column in _WHICH_SCORE),
    *(replace(column, name=f"{column.name}_2") for column in _WHICH_SCORE),
    Score("n", "Participants with both scores, over all arms and groups.", int),
    Score("r", "Pearson's r."),
    *INTERVAL,
    Score("reliability_1", "The first score's reliability, as in reliability.csv. Empty with --no-report."),
    Score("reliability_2", "The same for the second."),
    VISIT_NAME,
    SIMULATED,
    Score("p", "The two-sided test of r, uncorrected."),
)


class BaselineScore(NamedTuple):
    """Holds the values of one main score at the baseline."""

    measure: Measure
    score: Score
    values: pd.Series  # By participant.


@dataclass(frozen=True, eq=False)
class Correlate:
    """Holds one side of a correlation."""

    measure: Measure | None  # None for a detail from participants.tsv.
    score: Score
    values: pd.Series  # For every participant of the sample, with NaN for those who have none that counts.


@dataclass(frozen=True, eq=False)
class Correlation:
    """Holds one correlation that the plan names."""

    x: Correlate
    y: Correlate

    @property
    def figures(self) -> dict[str, float]:
        """Return `n` and `r`, and where there is an r, `ci_low`, `ci_high` and `p`."""
        figures = correlation_interval(numbers(self.x.values), numbers(self.y.values))
        r = figures["r"]
        if not np.isnan(r):
            df = figures["n"] - 2
            figures["p"] = two_sided_p(r * np.sqrt(df / (1 - r**2)), df) if abs(r) < 1 else 0
        return figures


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


def planned_correlation(sample: Sample, pair: Pair) -> Correlation:
    """Find the two sides of a correlation in the plan, or raise Unsupported."""
    by_name = {detail.score.name: detail for detail in _numeric_details(sample)}
    for measure in sample.measures:
        for score in measure.scorer.scores:
            if score.kind is not str:
                values = measure.values(score.name, sample.baseline).reindex(sample.people.index)
                # The visit's name may be left off.
                for timepoint in ("", sample.baseline):
                    by_name[measure.column(score.name, timepoint)] = Correlate(measure, score, values)
    for name in (tidy_name(pair.x), tidy_name(pair.y)):
        if name not in by_name:
            raise Unsupported(
                f"'{name}' is neither a score at {sample.baseline} nor a column of numbers in participants.tsv. "
                f"{did_you_mean(name, by_name)}"
            )
    return Correlation(by_name[tidy_name(pair.x)], by_name[tidy_name(pair.y)])


def _numeric_details(sample: Sample) -> list[Correlate]:
    """Return the numeric details of those who count, without numbers that cannot be meant."""
    details = []
    for detail in describe_details(sample.people):
        if detail.kind is not str:
            values = sample.people[detail.name].where(sample.why_not_counted.isna())
            is_impossible = values.index.isin(impossible_numbers(detail.name, values).index)
            details.append(Correlate(None, detail, values.mask(is_impossible)))
    return details


def correlations_table(samples: Iterable[Sample], reliability: pd.DataFrame | None) -> pd.DataFrame:
    """Make correlations.csv. `reliability` is reliability.csv, if that was made."""
    rows = []
    for sample in samples:
        correlates = _correlates(sample)
        cells = {correlate: _cells_of(correlate, sample, reliability) for correlate in correlates}
        for first, second in itertools.combinations(correlates, 2):
            row: Row = {"timepoint": sample.baseline, "simulated": sample.simulated}
            row.update({f"{name}_1": cell for name, cell in cells[first].items()})
            row.update({f"{name}_2": cell for name, cell in cells[second].items()})
            row.update(Correlation(first, second).figures)
            rows.append(row)
    return table_of(rows, CORRELATION_COLUMNS)


def _correlates(sample: Sample) -> list[Correlate]:
    """List the main scores, the numeric details that vary, and any other score that the plan correlates."""
    correlates = []
    for measure, score, values in baseline_scores(sample):
        correlates.append(Correlate(measure, score, values.reindex(sample.people.index)))
    correlates += [detail for detail in _numeric_details(sample) if detail.values.nunique() > 1]
    for pair in sample.plan.written.correlations:
        with contextlib.suppress(Unsupported):  # problems.csv has the reason already.
            correlation = planned_correlation(sample, pair)
            correlates += [correlation.x, correlation.y]
    each_once = {(correlate.measure, correlate.score.name): correlate for correlate in correlates}
    return list(each_once.values())


def _cells_of(correlate: Correlate, sample: Sample, reliability: pd.DataFrame | None) -> Row:
    """Describe one side of a correlation. The columns' names lack the _1 or _2."""
    measure = correlate.measure
    if not measure:
        return {"score": correlate.score.name}
    return {
        "task": measure.task,
        "protocol": measure.protocol,
        "step": common_step(measure.runs_at(sample.baseline)),
        "score": correlate.score.name,
        "reliability": None if reliability is None else reliability_of(reliability, sample, measure, correlate.score),
    }


def reliability_of(table: pd.DataFrame, sample: Sample, measure: Measure, score: Score) -> Any:
    """Look up a score's reliability at the baseline in reliability.csv. It is NaN if the table has none."""
    rows = measure.rows_of(table)
    is_at_baseline = rows["session"].isin(measure.runs_at(sample.baseline)["visit_number"])
    rows = rows[(rows["score"] == score.name) & is_at_baseline]
    return rows["reliability"].iloc[0] if len(rows) else np.nan
