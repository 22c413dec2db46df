"""The tables of the findings: cells, effects, follow_ups, comparisons, cases and zero_tests."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace

import pandas as pd

from analysis.scorer import Score
from analysis.scoring.summary_columns import PARTICIPANT, PROTOCOL, SIMULATED
from analysis.statistics.cells import CELL_SCORES, RUN_FACTORS
from analysis.statistics.effects import Anova
from analysis.statistics.findings import Findings
from analysis.statistics.grouping import common_step
from analysis.statistics.score_tests import VisitScore
from analysis.statistics.table_columns import COMMON_STEP, INTERVAL, SCORE, TASK, VISIT_NAME, N, Row, table_of

_WHICH_RUNS = (TASK, PROTOCOL, COMMON_STEP, VISIT_NAME)
_WHICH_ANALYSIS = (
    Score("analysis", "Its place among the analyses of the plan and the options, from 1.", int),
    *_WHICH_RUNS,
)
_MEASURE = Score("measure", "What was analysed.", str)
_EFFECT = Score("effect", "A factor, or the factors of an interaction joined by a colon.", str)
_T_TEST = (*INTERVAL, Score("t", "The estimate over its standard error."), Score("df", "Its degrees of freedom."))
_P = Score("p", "The two-sided test, uncorrected.")
_NOTE = Score("note", "Why there is no test.", str)

EFFECT_COLUMNS = (
    *_WHICH_ANALYSIS,
    _MEASURE,
    _EFFECT,
    N,
    Score("df1", "The effect's degrees of freedom, uncorrected.", int),
    Score("df2", "The error's degrees of freedom, uncorrected.", int),
    Score("f", "F, from type III sums of squares. Empty where there is no error to test against."),
    Score("epsilon", "Greenhouse and Geisser's epsilon. It is 1 where nothing needs correcting."),
    Score("p", "The test of F, with both degrees of freedom multiplied by epsilon."),
    Score("partial_eta_squared", "The effect's sum of squares, as a share of that and its own error's."),
    Score("generalised_eta_squared", "The effect's sum of squares, as a share of that and every error's."),
    Score("n_empty_cell", "Participants who were left out for a cell with no value.", int),
    Score("n_no_group", "Other participants who were left out, for having no group.", int),
    SIMULATED,
)
FOLLOW_UP_COLUMNS = (
    *_WHICH_ANALYSIS,
    _MEASURE,
    _EFFECT,
    Score("factor", "The factor whose levels are compared.", str),
    Score("level", "One of its levels.", str),
    Score("reference", "The level that it is compared with.", str),
    Score("at", "For a simple effect, the levels of the other factors, such as size=large.", str),
    Score("estimate", "The level's mean minus the reference's, averaged over the factors that are not named."),
    *_T_TEST,
    _P,
    Score("p_holm", "With Holm's correction, over this factor's comparisons for this effect."),
    SIMULATED,
)
COMPARISON_COLUMNS = (
    *_WHICH_RUNS,
    SCORE,
    Score("factor", "The column that makes the groups.", str),
    Score("group", "One group.", str),
    Score("reference", "The group that it is compared with.", str),
    Score("n_group", "Participants of the group in the test.", int),
    Score("n_reference", "The same for the reference.", int),
    Score("estimate", "The group's mean minus the reference's, adjusted for any covariates."),
    *_T_TEST,
    _P,
    Score("p_holm", "With Holm's correction, over all the comparisons."),
    Score("hedges_g", "The estimate over the two groups' pooled SD, corrected for small samples."),
    _NOTE,
    SIMULATED,
)
CASE_COLUMNS = (
    PARTICIPANT,
    *_WHICH_RUNS,
    SCORE,
    Score("value", "The participant's score."),
    Score("n_controls", "Controls who have this score.", int),
    Score("controls_mean", "Their mean."),
    Score("controls_sd", "Their SD."),
    Score("t", "Crawford and Howell's t."),
    Score("df", "Its degrees of freedom.", int),
    _P,
    Score("z_cc", "The distance from the controls' mean, in their SDs."),
    Score("below_pct", "The estimated share of the controls' population with a lower score."),
    Score("below_low_pct", "Lower end of its 95% interval."),
    Score("below_high_pct", "Upper end of its 95% interval."),
    _NOTE,
    SIMULATED,
)
ZERO_TEST_COLUMNS = (
    *_WHICH_RUNS,
    SCORE,
    Score("factor", "The column that makes the groups. Empty for everyone together.", str),
    Score("group", "The group. Empty for everyone together.", str),
    N,
    Score("estimate", "The score's mean."),
    *_T_TEST,
    _P,
    Score("cohens_d", "The mean over the SD."),
    SIMULATED,
)


def _each_anova(all_findings: Iterable[Findings]) -> Iterator[tuple[Anova, Row]]:
    """Yield each analysis of variance, with the cells that say which it is."""
    for findings in all_findings:
        for anova in findings.anovas:
            run_set = anova.cells.run_set
            protocols = {measure.protocol for measure in run_set.measures}
            which = {
                "analysis": anova.number,
                "task": run_set.task.scorer.name,
                "protocol": protocols.pop() if len(protocols) == 1 else None,
                "step": common_step(run_set.runs),
                "timepoint": run_set.timepoint,
                "simulated": findings.sample.simulated,
            }
            yield anova, which


def _which_score(of: VisitScore, findings: Findings) -> Row:
    return {
        "task": of.measure.task,
        "protocol": of.measure.protocol,
        "step": common_step(of.measure.runs_at(of.timepoint)),
        "timepoint": of.timepoint,
        "score": of.score.name,
        "simulated": findings.sample.simulated,
    }


def cell_columns(all_findings: Sequence[Findings]) -> list[Score]:
    """Describe cells.csv, whose columns depend on the factors and measures."""
    factors = {}
    scores = {score.name: score for score in CELL_SCORES}
    for anova, _ in _each_anova(all_findings):
        for factor in anova.factors:
            if factor.name not in RUN_FACTORS:
                name = _column_of_factor(factor.name, anova)
                factors[name] = Score(name, "A factor's level. Empty in the rows of an analysis without it.", str)
        for score in anova.cells.measures:
            scores.setdefault(score.name, replace(score, kind=float))
    return [PARTICIPANT, *_WHICH_ANALYSIS, *factors.values(), *scores.values(), SIMULATED]


def _column_of_factor(name: str, anova: Anova) -> str:
    taken = [column.name for column in (PARTICIPANT, *_WHICH_ANALYSIS, *CELL_SCORES, *anova.cells.measures, SIMULATED)]
    return f"{name}_level" if name in taken and name not in RUN_FACTORS else name


def cells_table(all_findings: Sequence[Findings]) -> pd.DataFrame:
    """Make cells.csv. It also has the cells of those who were left out of an analysis."""
    rows = []
    for anova, which in _each_anova(all_findings):
        cells = anova.cells
        score_names = list(dict.fromkeys(score.name for score in (*CELL_SCORES, *cells.measures)))
        within_names = [_column_of_factor(factor.name, anova) for factor in cells.within]
        table = cells.means[score_names].rename_axis(["participant", *within_names]).reset_index()
        for grouping in anova.groupings:
            table[_column_of_factor(grouping.factor.name, anova)] = table["participant"].map(grouping.group_of)
        for name, factor in zip(within_names, cells.within, strict=True):
            table[name] = pd.Categorical(table[name], factor.levels)
        rows += [which | row for row in table.sort_values(["participant", *within_names]).to_dict("records")]
    return table_of(rows, cell_columns(all_findings))


def effects_table(all_findings: Iterable[Findings]) -> pd.DataFrame:
    """Make effects.csv."""
    rows = []
    for anova, which in _each_anova(all_findings):
        for measure in anova.measures:
            of_measure = {
                "measure": measure.score.name,
                "n": len(measure.cell_means.values) if measure.cell_means else 0,
                "n_empty_cell": len(measure.with_empty_cell),
                "n_no_group": len(measure.without_group),
            }
            for effect in measure.effects:
                rows.append({**which, **of_measure, **asdict(effect), "effect": ":".join(effect.factors)})
    return table_of(rows, EFFECT_COLUMNS)


def follow_ups_table(all_findings: Iterable[Findings]) -> pd.DataFrame:
    """Make follow_ups.csv."""
    rows = []
    for anova, which in _each_anova(all_findings):
        for measure in anova.measures:
            for comparison in measure.follow_ups:
                cells = {
                    "measure": measure.score.name,
                    "effect": ":".join(comparison.effect),
                    "factor": comparison.factor,
                    "level": comparison.level,
                    "reference": comparison.reference,
                    "at": "; ".join(f"{name}={level}" for name, level in comparison.at.items()) or None,
                    "p_holm": comparison.p_holm,
                }
                rows.append({**which, **cells, **asdict(comparison.test)})
    return table_of(rows, FOLLOW_UP_COLUMNS)


def comparisons_table(all_findings: Iterable[Findings]) -> pd.DataFrame:
    """Make comparisons.csv."""
    rows = []
    for findings in all_findings:
        for comparison in findings.comparisons:
            cells = {
                "factor": comparison.factor.name,
                "group": comparison.group,
                "reference": comparison.reference,
                "n_group": len(comparison.group_values),
                "n_reference": len(comparison.reference_values),
                "p_holm": comparison.p_holm,
                "hedges_g": comparison.hedges_g,
                "note": comparison.why_none or None,
            }
            test = asdict(comparison.test) if comparison.test else {}
            rows.append({**_which_score(comparison.of, findings), **cells, **test})
    return table_of(rows, COMPARISON_COLUMNS)


def cases_table(all_findings: Iterable[Findings]) -> pd.DataFrame:
    """Make cases.csv."""
    rows = []
    for findings in all_findings:
        for case in findings.cases:
            cells = {
                "participant": case.participant,
                "value": case.value,
                "n_controls": len(case.controls),
                "controls_mean": case.controls.mean(),
                "controls_sd": case.controls.std(),
                "note": case.why_none or None,
            }
            test = asdict(case.test) if case.test else {}
            rows.append({**_which_score(case.of, findings), **cells, **test})
    return table_of(rows, CASE_COLUMNS)


def zero_tests_table(all_findings: Iterable[Findings]) -> pd.DataFrame:
    """Make zero_tests.csv."""
    rows = []
    for findings in all_findings:
        for zero_test in findings.zero_tests:
            cells = {
                "factor": zero_test.factor.name if zero_test.factor else None,
                "group": zero_test.group,
                "n": len(zero_test.values),
                "cohens_d": zero_test.cohens_d,
            }
            rows.append({**_which_score(zero_test.of, findings), **cells, **asdict(zero_test.test)})
    return table_of(rows, ZERO_TEST_COLUMNS)
