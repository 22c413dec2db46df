"""Tests of whole runs' scores: groups against each other, a case against the controls, and effects against zero."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.scorer import Score
from analysis.statistics.ancova import Unsupported, adjusted_differences, covariate_terms
from analysis.statistics.factors import Factor
from analysis.statistics.natural_groups import Grouping
from analysis.statistics.sample import Measure, Sample
from analysis.statistics.t_tests import CaseTest, TTest, case_test, hedges_g, holm, one_sample_test, welch_test

FEWEST_PER_GROUP = 2
FEWEST_CONTROLS = 3
FEWEST_AGAINST_ZERO = 3


@dataclass(frozen=True, eq=False)
class VisitScore:
    """Holds the values of one score at one visit."""

    measure: Measure
    score: Score
    timepoint: str
    values: pd.Series  # By participant.


@dataclass(frozen=True, eq=False)
class GroupComparison:
    """Holds one group's comparison with another, on one score."""

    of: VisitScore
    factor: Factor
    group: str
    reference: str
    group_values: pd.Series  # Of those who are in the test.
    reference_values: pd.Series
    test: TTest | None = None
    hedges_g: float = np.nan
    p_holm: float = np.nan
    why_none: str = ""  # Words that follow "because".


@dataclass(frozen=True, eq=False)
class Case:
    """Holds one participant's comparison with the controls, on one score."""

    of: VisitScore
    participant: str
    controls: pd.Series
    test: CaseTest | None = None
    why_none: str = ""  # Words that follow "because".

    @property
    def value(self) -> float:
        """Return the participant's score, or NaN if they have none that counts."""
        return float(self.of.values.get(self.participant, np.nan))


@dataclass(frozen=True, eq=False)
class ZeroTest:
    """Holds the test of whether an effect's mean is zero, in everyone or in one group."""

    of: VisitScore
    values: pd.Series
    test: TTest
    factor: Factor | None = None
    group: str | None = None

    @property
    def cohens_d(self) -> float:
        """Return the mean over the SD."""
        return float(self.test.t / np.sqrt(len(self.values)))


def _at_each_visit(sample: Sample, measure: Measure, scores: Sequence[Score]) -> Iterator[VisitScore]:
    for timepoint, score in itertools.product(sample.timepoints, scores):
        values = measure.values(score.name, timepoint)
        if len(values):
            yield VisitScore(measure, score, timepoint, values)


def _main_scores(sample: Sample) -> Iterator[VisitScore]:
    for measure in sample.measures:
        yield from _at_each_visit(sample, measure, sample.outcomes(measure))


def compare_groups(sample: Sample, groupings: Sequence[Grouping], covariates: pd.DataFrame) -> list[GroupComparison]:
    """Compare each pair of groups on every main score. Holm's correction is over all the comparisons."""
    comparisons: list[GroupComparison] = []
    for grouping, visit_score in itertools.product(groupings, _main_scores(sample)):
        comparisons += _compare_on_score(visit_score, grouping, covariates)
    corrected = holm([comparison.test.p if comparison.test else np.nan for comparison in comparisons])
    return [replace(comparison, p_holm=p) for comparison, p in zip(comparisons, corrected, strict=True)]


def _compare_on_score(of: VisitScore, grouping: Grouping, covariates: pd.DataFrame) -> Iterator[GroupComparison]:
    with_every_covariate = covariates.dropna().index
    people = of.values.index.intersection(grouping.group_of.index).intersection(with_every_covariate)
    values = of.values[people]
    groups = grouping.group_of[people]
    reference_first = sorted(grouping.factor.levels, key=lambda level: level != grouping.reference)
    for reference, group in itertools.combinations(reference_first, 2):
        comparison = GroupComparison(
            of, grouping.factor, group, reference, values[groups == group], values[groups == reference]
        )
        try:
            test = _test_pair(comparison, values, groups, covariates.loc[people])
        except Unsupported as refusal:
            yield replace(comparison, why_none=str(refusal))
            continue
        g = hedges_g(test.estimate, comparison.group_values.to_numpy(), comparison.reference_values.to_numpy())
        yield replace(comparison, test=test, hedges_g=g)


def _test_pair(pair: GroupComparison, values: pd.Series, groups: pd.Series, covariates: pd.DataFrame) -> TTest:
    """Make Welch's test of two groups. With covariates, fit a linear model over all the groups instead."""
    for name, of_group in ((pair.group, pair.group_values), (pair.reference, pair.reference_values)):
        if len(of_group) < FEWEST_PER_GROUP:
            raise Unsupported(f"the group '{name}' has {len(of_group)} with this score, and needs {FEWEST_PER_GROUP}")
    if len(covariates.columns):
        return adjusted_differences(values, groups, covariate_terms(covariates), pair.reference, "group")[pair.group]
    if pair.group_values.nunique() == 1 and pair.reference_values.nunique() == 1:
        raise Unsupported("the score does not vary within either group")
    return welch_test(pair.group_values.to_numpy(), pair.reference_values.to_numpy())


def compare_case(sample: Sample, participant: str, controls: pd.Index) -> list[Case]:
    """Test one participant against the controls, on every main score of the runs that they did."""
    cases = []
    for of in _main_scores(sample):
        all_runs = of.measure.all_runs
        if not ((all_runs["participant"] == participant) & (all_runs["visit_name"] == of.timepoint)).any():
            continue
        case = Case(of, participant, of.values[of.values.index.intersection(controls)])
        if np.isnan(case.value):
            case = replace(case, why_none="the case has no such score that counts")
        elif len(case.controls) < FEWEST_CONTROLS:
            case = replace(case, why_none=f"it needs {FEWEST_CONTROLS} controls, and has {len(case.controls)}")
        elif case.controls.nunique() == 1:
            case = replace(case, why_none="all the controls have the same score")
        else:
            case = replace(case, test=case_test(case.value, case.controls.to_numpy()))
        cases.append(case)
    return cases


def compare_with_zero(sample: Sample, groupings: Sequence[Grouping]) -> list[ZeroTest]:
    """Test each score that is an effect against zero: in everyone, and then in each group."""
    tests = []
    for measure in sample.measures:
        effects = [score for score in measure.scorer.scores if score.is_effect]
        for of in _at_each_visit(sample, measure, effects):
            tests += _against_zero(of, of.values)
            for grouping in groupings:
                group_of = grouping.group_of.reindex(of.values.index)
                for group in grouping.factor.levels:
                    tests += _against_zero(of, of.values[group_of == group], grouping.factor, group)
    return tests


def _against_zero(
    of: VisitScore, values: pd.Series, factor: Factor | None = None, group: str | None = None
) -> list[ZeroTest]:
    """Return the test, or nothing if there are too few values or they are all the same."""
    if len(values) < FEWEST_AGAINST_ZERO or values.nunique() == 1:
        return []
    return [ZeroTest(of, values, one_sample_test(values.to_numpy()), factor, group)]
