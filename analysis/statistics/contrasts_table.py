"""contrasts.csv: a row for each contrast."""

from collections.abc import Iterable
from dataclasses import asdict

import pandas as pd

from analysis.scorer import Score
from analysis.scoring.summary_columns import PROTOCOL, SIMULATED
from analysis.statistics.contrasts import Comparison, Contrast
from analysis.statistics.grouping import common_step
from analysis.statistics.table_columns import COMMON_STEP, INTERVAL, SCORE, TASK, Row, table_of

CONTRAST_COLUMNS = (
    TASK,
    PROTOCOL,
    COMMON_STEP,
    SCORE,
    Score("timepoint", "The later timepoint.", str),
    Score("arm", "The arm that is compared with the control.", str),
    Score("control", "The control arm.", str),
    Score("n_arm", "The arm's people in the model.", int),
    Score("n_control", "The control's people in the model.", int),
    Score("change_arm", "Their mean change from the baseline, unadjusted."),
    Score("change_control", "The same for the control."),
    Score("estimate", "Arm minus control, adjusted for the baseline and any covariates. Empty if refused."),
    *INTERVAL,
    Score("p", "Two-sided, from the t distribution."),
    Score("p_holm", "Holm's correction over the secondary contrasts; empty for the others."),
    Score("hedges_g", "The estimate over the two arms' pooled baseline SD, corrected for small samples."),
    Score("primary", "1 for the plan's primary outcome.", bool),
    Score("t", "The estimate over its standard error."),
    Score("df", "Residual degrees of freedom.", int),
    Score("lost_arm", "The arm's people who are not in the model.", int),
    Score("lost_control", "The same for the control.", int),
    Score("baseline", "The timepoint that is adjusted for.", str),
    Score("covariates", "The covariates, separated by spaces.", str),
    SIMULATED,
    Score("note", "Why the model was refused, or what to beware of.", str),
)


def contrasts_table(comparisons: Iterable[Comparison]) -> pd.DataFrame:
    """Make contrasts.csv: each arm against the control, at every timepoint after the baseline."""
    rows = []
    for comparison in comparisons:
        rows += [_row(comparison, contrast) for contrast in comparison.contrasts]
    return table_of(rows, CONTRAST_COLUMNS)


def _row(comparison: Comparison, contrast: Contrast) -> Row:
    sample = comparison.sample
    measure = contrast.measure
    control = sample.control
    assert control  # Without a control there is no contrast.
    n_arm = len(contrast.scores_of(contrast.arm))
    n_control = len(contrast.scores_of(control))
    row = {
        "task": measure.task,
        "protocol": measure.protocol,
        "step": common_step(measure.runs_at(sample.baseline), measure.runs_at(contrast.timepoint)),
        "score": contrast.score.name,
        "timepoint": contrast.timepoint,
        "arm": contrast.arm,
        "control": control,
        "n_arm": n_arm,
        "n_control": n_control,
        "change_arm": contrast.change(contrast.arm),
        "change_control": contrast.change(control),
        "p_holm": contrast.p_holm,
        "primary": contrast.role == "primary",
        "lost_arm": sample.allocated(contrast.arm) - n_arm,
        "lost_control": sample.allocated(control) - n_control,
        "baseline": sample.baseline,
        "covariates": " ".join(comparison.covariates.columns) or None,
        "simulated": sample.simulated,
        "note": contrast.note or None,
    }
    if contrast.effect:
        row.update(asdict(contrast.effect))
    return row
