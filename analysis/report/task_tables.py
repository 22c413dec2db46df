"""The tables of a task's section, and the cautions that stand above them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from analysis.report.formatting import (
    DASH,
    Table,
    blank_repeated_first_cells,
    decimals_for,
    format_number,
    format_p,
    heading,
    in_a_sentence,
    mean_to_show,
    with_interval,
)
from analysis.report.headline import adjusted_for
from analysis.report.section import NO_ARM, Section
from analysis.scorer import Score
from analysis.statistics.contrasts import Contrast
from conditions.errors import in_words


def section_tables(section: Section, results: Mapping[str, pd.DataFrame]) -> list[Table]:
    """Return a section's tables, of which some may have no rows. `results` has the tables of `analyze`, by name."""
    if not section.arms:
        return []
    measure = section.measure
    tables = [
        _contrasts_table(section),
        _means_table(section),
        _change_table(section, measure.rows_of(results["change"])),
        _reliability_table(section, measure.rows_of(results["reliability"])),
    ]
    if not measure.level:
        tables.append(_retest_table(section, measure.rows_of(results["retest"])))
    if measure.scorer.tabulated:
        tables.append(_detail_table(section, measure.scorer.tabulated))
    return tables


def section_cautions(section: Section) -> list[str]:
    """Return what a reader must know before they trust the section's scores."""
    measure = section.measure
    cautions = []
    if measure.level:
        cautions.append(
            f"This task adapts to the participant, so progress is the {in_a_sentence(measure.level.label)} reached. "
            "Times rise and accuracy can fall as the trials get harder: neither shows whether someone improved."
        )
    if measure.scorer.caution:
        cautions.append(measure.scorer.caution)
    with_cutoffs = [score for score in section.scores if score.cutoffs]
    if with_cutoffs and measure.scorer.cutoffs_apply(measure.runs):
        phrases = [
            f"{in_a_sentence(heading(score))} {in_words(f'{at:g}' for at in score.cutoffs)}" for score in with_cutoffs
        ]
        cautions.append(f"The result screen's cut-offs are not norms, and make no diagnosis: {'; '.join(phrases)}.")
    for score in section.scores:
        if not score.unsure:
            continue
        is_unsure = measure.runs[score.unsure].dropna()
        if len(is_unsure):
            how_many = f"{is_unsure.sum()} of {len(is_unsure)} runs"
            cautions.append(f"{score.label}: in {how_many} the 95% interval spans a cut-off, so the band is unsure.")
    return cautions


def _contrasts_table(section: Section) -> Table:
    control = section.sample.control
    contrasts = [contrast for contrast in section.comparison.contrasts if contrast.measure is section.measure]
    footnotes = list(dict.fromkeys(contrast.note for contrast in contrasts if contrast.note))
    rows = [_contrast_row(section, contrast, footnotes) for contrast in contrasts]
    note = f"Counts are for the arm and for {control}."
    for position, footnote in enumerate(footnotes, start=1):
        note += f" ({position}) {footnote}"
    return Table(
        f"Each arm minus {control}, adjusted for {adjusted_for(section.comparison)}",
        ["Score", "Timepoint", "Arm", "n", "Lost", "Difference [95% interval]", "Hedges' g", "p", "Holm's p"],
        blank_repeated_first_cells(rows),
        text_columns=3,
        note=note,
    )


def _contrast_row(section: Section, contrast: Contrast, footnotes: Sequence[str]) -> list[str]:
    sample = section.sample
    arm_count = len(contrast.scores_of(contrast.arm))
    control_count = len(contrast.scores_of(sample.control))
    arm_lost = sample.allocated(contrast.arm) - arm_count
    control_lost = sample.allocated(sample.control or "") - control_count
    row = [
        heading(contrast.score),
        contrast.timepoint,
        contrast.arm,
        f"{arm_count} / {control_count}",
        f"{arm_lost} / {control_lost}",
    ]

    footnote_mark = f" ({footnotes.index(contrast.note) + 1})" if contrast.note else ""
    effect = contrast.effect
    if effect:
        difference = with_interval(asdict(effect), "estimate", section.decimals(contrast.score))
        row += [difference + footnote_mark, format_number(effect.hedges_g, decimals=2), format_p(effect.p)]
    else:
        row += [f"refused{footnote_mark}", DASH, DASH]
    # Only secondary contrasts are corrected. For the others, the last column names their role.
    row.append(format_p(contrast.p_holm) if contrast.role == "secondary" else contrast.role)
    return row


def _means_table(section: Section) -> Table:
    """Return each score's means. With several arms and several timepoints, each arm has rows of its own."""
    groups = section.runs_by_timepoint_and_arm()
    timepoints = list(groups)
    caption = "Means [95% interval]"
    if len(section.arms) == 1:
        arm = section.arms[0]
        runs_by_timepoint = {timepoint: groups[timepoint][arm] for timepoint in timepoints if arm in groups[timepoint]}
        header = ["Score", *runs_by_timepoint]
        rows = _mean_rows(section, list(runs_by_timepoint.values()))
        text_columns = 1
    elif len(timepoints) == 1:
        runs_by_arm = groups[timepoints[0]]
        caption = f"Means at {timepoints[0]} [95% interval]"
        header = ["Score", *runs_by_arm]
        rows = _mean_rows(section, list(runs_by_arm.values()))
        text_columns = 1
    else:
        header = ["Score", "Arm", *timepoints]
        rows = _mean_rows_by_arm(section, groups)
        text_columns = 2

    constant_scores = [score for score in section.scores if score not in section.varying_scores]
    note = _note_on_constants(constant_scores, section.measure.runs, "run")
    return Table(caption, header, blank_repeated_first_cells(rows), text_columns, note)


def _mean_rows(section: Section, runs_of_each_column: Sequence[pd.DataFrame]) -> list[list[str]]:
    rows = [["Participants", *(_count_cell(runs) for runs in runs_of_each_column)]]
    for score in section.varying_scores:
        cells = [_mean_cell(section, score, runs) for runs in runs_of_each_column]
        rows.append([heading(score), *cells])
    return rows


def _mean_rows_by_arm(section: Section, groups: Mapping[str, Mapping[str, pd.DataFrame]]) -> list[list[str]]:
    rows = []
    for arm in section.arms:
        cells = [_count_cell(runs_by_arm.get(arm)) for runs_by_arm in groups.values()]
        rows.append(["Participants", arm, *cells])
    for score in section.varying_scores:
        for arm in section.arms:
            cells = [_mean_cell(section, score, runs_by_arm.get(arm)) for runs_by_arm in groups.values()]
            rows.append([heading(score), arm, *cells])
    return rows


def _count_cell(runs: pd.DataFrame | None) -> str:
    return DASH if runs is None else str(len(runs))


def _mean_cell(section: Section, score: Score, runs: pd.DataFrame | None) -> str:
    """Return a mean with its interval, and with the count if some of the runs lack the score."""
    if runs is None:
        return DASH
    mean = mean_to_show(runs[score.name], score.is_share)
    cell = with_interval(mean, "mean", section.decimals(score))
    if 0 < mean["n"] < len(runs):
        cell += f" (n = {mean['n']:g})"
    return cell


def _note_on_constants(constant_scores: Sequence[Score], table: pd.DataFrame, what_a_row_is: str) -> str:
    """Give the value of each score that is left out of a table because it never varies."""
    if not constant_scores:
        return ""
    phrases = []
    for score in constant_scores:
        value = table[score.name].dropna().iloc[0]
        phrases.append(f"{in_a_sentence(heading(score))} {value:g}")
    return f"The same in every {what_a_row_is}: {'; '.join(phrases)}."


def _change_table(section: Section, change: pd.DataFrame) -> Table:
    shown = change[change["comparable"] == 1]
    if len(section.key_timepoints) < len(section.timepoints):
        is_arms_last = shown["second_session"] == shown.groupby("arm")["second_session"].transform("max")
        shown = shown[is_arms_last | shown["second_timepoint"].isin(section.key_timepoints)]
    return _table_by_pair_of_visits(section, "Unadjusted change [95% interval]", shown, "change")


def _retest_table(section: Section, retest: pd.DataFrame) -> Table:
    return _table_by_pair_of_visits(section, "Test-retest correlation [95% interval]", retest, "r")


def _table_by_pair_of_visits(section: Section, caption: str, results: pd.DataFrame, value_column: str) -> Table:
    """Lay out results that each belong to a score, an arm and a pair of visits, such as "pre to post"."""
    scores = {score.name: score for score in section.varying_scores}
    shown_results = results[results["score"].isin(list(scores))].sort_values("second_session")
    cells: dict[str, dict[tuple[str, str], str]] = defaultdict(dict)  # By score, and then by arm and pair.
    pairs = []
    for result in shown_results.to_dict("records"):
        decimals = 2 if value_column == "r" else section.decimals(scores[result["score"]])
        arm = NO_ARM if pd.isna(result["arm"]) else result["arm"]
        pair = _name_pair(result)
        cells[result["score"]][arm, pair] = f"{with_interval(result, value_column, decimals)} (n = {result['n']})"
        if pair not in pairs:
            pairs.append(pair)
    scores_with_cells = [score for score in scores.values() if score.name in cells]

    rows = []
    if len(pairs) == 1 and len(section.arms) > 1:
        # With only one pair, the arms are the columns.
        for score in scores_with_cells:
            arm_cells = [cells[score.name].get((arm, pairs[0]), DASH) for arm in section.arms]
            rows.append([heading(score), *arm_cells])
        return Table(f"{caption}, {pairs[0]}", ["Score", *section.arms], rows)

    for score in scores_with_cells:
        for arm in section.arms:
            pair_cells = [cells[score.name].get((arm, pair), DASH) for pair in pairs]
            if any(cell != DASH for cell in pair_cells):
                rows.append([heading(score), arm, *pair_cells])
    if len(section.arms) == 1:
        rows_without_arm = [[label, *pair_cells] for label, _, *pair_cells in rows]
        return Table(caption, ["Score", *pairs], rows_without_arm)
    return Table(caption, ["Score", "Arm", *pairs], blank_repeated_first_cells(rows), text_columns=2)


def _name_pair(result: Mapping[str, Any]) -> str:
    first = _timepoint_or_session(result["first_timepoint"], result["first_session"])
    second = _timepoint_or_session(result["second_timepoint"], result["second_session"])
    return f"{first} to {second}"


def _timepoint_or_session(timepoint: Any, session: int) -> str:
    return str(timepoint) if pd.notna(timepoint) else f"session {session}"


def _reliability_table(section: Section, reliability: pd.DataFrame) -> Table:
    results = reliability.dropna(subset="reliability").to_dict("records")
    if not results:
        return Table("", [], [])
    first = results[0]
    visit_name = _timepoint_or_session(first["timepoint"], first["session"])
    method = "Cronbach's alpha" if first["method"] == "alpha" else "Split-half [middle 95% of random splits]"
    rows = []
    for result in results:
        score = section.measure.score(result["score"])
        rows.append([heading(score), result["n"], with_interval(result, "reliability")])
    return Table(f"Reliability at {visit_name}", ["Score", "n", method], rows)


def _detail_table(section: Section, detail_name: str) -> Table:
    """Return one of the scorer's breakdowns by condition, averaged over the runs that count."""
    # The columns before `trials` name the condition, and those after it are scores.
    columns = section.measure.scorer.detail_columns[detail_name]
    column_names = [column.name for column in columns]
    trials_position = column_names.index("trials")
    condition_names = column_names[:trials_position]
    score_columns = columns[trials_position + 1 :]

    detail = section.measure.cohort.counted_details[detail_name]
    counted_rows = detail[detail["run_index"].isin(section.measure.runs.index)]
    by_condition = counted_rows.groupby(condition_names, observed=True)
    means = by_condition.mean(numeric_only=True).assign(trials=by_condition["trials"].sum()).reset_index()

    constant_columns = [column for column in score_columns if len(means) > 1 and means[column.name].nunique() == 1]
    shown_columns = [column for column in columns if column not in constant_columns]
    rows = []
    for condition in means.to_dict("records"):
        rows.append([_detail_cell(condition[column.name], column, means) for column in shown_columns])
    return Table(
        f"By {condition_names[-1]}: means over the runs that count",
        [heading(column) for column in shown_columns],
        rows,
        text_columns=len(condition_names),
        note=_note_on_constants(constant_columns, means, "row"),
    )


def _detail_cell(value: Any, column: Score, means: pd.DataFrame) -> str:
    if column.kind is str:
        return format_number(value) or DASH
    if column.kind is int:
        return format_number(value, decimals=0)
    return format_number(value, decimals=decimals_for(column.name, means[column.name]))
