"""The tables of a task's section."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from analysis.report.formatting import (
    DASH,
    Table,
    decimals_for,
    heading,
    in_a_sentence,
    number,
    p_value,
    with_interval,
)
from analysis.report.headline import adjustment
from analysis.report.section import NO_ARM, Section
from analysis.scorer import Score
from analysis.statistics.contrasts import Contrast
from analysis.statistics.groups import mean_interval, numbers


def tables(section: Section, results: Mapping[str, pd.DataFrame]) -> Iterator[Table]:
    measure = section.measure
    if not section.arms:
        return
    yield _contrasts(section)
    yield _means(section)
    yield _changes(section, measure.own(results["change"]))
    yield _reliability(section, measure.own(results["reliability"]))
    if not measure.level:
        yield _retest(section, measure.own(results["retest"]))
    if measure.scorer.tabulated:
        yield _detail_table(section, measure.scorer.tabulated)


def _grouped(rows: Sequence[list[Any]]) -> list[list[Any]]:
    """A first cell is shown once for the rows that share it."""
    return [["" if at and row[0] == rows[at - 1][0] else row[0], *row[1:]] for at, row in enumerate(rows)]


def _contrasts(section: Section) -> Table:
    sample, own = section.sample, [one for one in section.comparison.contrasts if one.measure is section.measure]
    notes = list(dict.fromkeys(one.note for one in own if one.note))

    def row(one: Contrast) -> list[Any]:
        counts = [len(one.of(arm)) for arm in (one.arm, sample.control)]
        allocated = [sample.allocated(arm or "") for arm in (one.arm, sample.control)]
        lost = [all_of_them - n for all_of_them, n in zip(allocated, counts, strict=True)]
        mark = f" ({notes.index(one.note) + 1})" if one.note else ""
        figures = [f"refused{mark}", DASH, DASH]
        if effect := one.effect:
            difference = with_interval(vars(effect), "estimate", section.decimals(one.score))
            figures = [difference + mark, number(effect.hedges_g, decimals=2), p_value(effect.p)]
        people = [" / ".join(map(str, pair)) for pair in (counts, lost)]
        corrected = p_value(one.p_holm) if one.role == "secondary" else one.role
        return [heading(one.score), one.timepoint, one.arm, *people, *figures, corrected]

    return Table(
        f"Each arm minus {sample.control}, adjusted for {adjustment(section.comparison)}",
        ["Score", "Timepoint", "Arm", "n", "Lost", "Difference [95% interval]", "Hedges' g", "p", "Holm's p"],
        _grouped([row(one) for one in own]),
        3,
        " ".join(
            [
                f"Counts are for the arm and for {sample.control}.",
                *(f"({at}) {note}" for at, note in enumerate(notes, 1)),
            ]
        ),
    )


def _means(section: Section) -> Table:
    groups, arms = section.groups(), list(section.arms)
    varying = [score for score in section.scores if not section.is_constant(score)]

    def mean(runs: pd.DataFrame | None, score: Score | None) -> str:
        if runs is None or score is None:
            return DASH if runs is None else str(len(runs))
        found = mean_interval(numbers(runs[score.name]))
        fewer = f" (n = {found['n']:g})" if 0 < found["n"] < len(runs) else ""
        return with_interval(found, "mean", section.decimals(score)) + fewer

    labelled = [("Participants", None), *((heading(score), score) for score in varying)]
    if len(groups) == 1 or len(arms) == 1:
        cells = [(arm if len(arms) > 1 else name, runs) for name, own in groups.items() for arm, runs in own.items()]
        header = ["Score", *(name for name, _ in cells)]
        rows = [[label, *(mean(runs, score) for _, runs in cells)] for label, score in labelled]
    else:
        header = ["Score", "Arm", *groups]
        rows = [
            [label, arm, *(mean(own.get(arm), score) for own in groups.values())]
            for label, score in labelled
            for arm in arms
        ]
    constants = [
        f"{in_a_sentence(heading(score))} {section.measure.runs[score.name].dropna().iloc[0]:g}"
        for score in section.scores
        if score not in varying
    ]
    when = f" at {next(iter(groups))}" if len(groups) == 1 < len(arms) else ""
    note = f"The same in every run: {'; '.join(constants)}." if constants else ""
    text_columns = 2 if header[1] == "Arm" else 1
    return Table(f"Means{when} [95% interval]", header, _grouped(rows), text_columns, note)


def _span(row: Mapping[str, Any]) -> str:
    ends = (
        row[f"{end}_timepoint"] if pd.notna(row[f"{end}_timepoint"]) else f"session {row[f'{end}_session']}"
        for end in ("first", "second")
    )
    return " to ".join(ends)


def _pivoted(section: Section, caption: str, table: pd.DataFrame, value: str) -> Table:
    """A row for each score and arm, and a column for each pair of sessions."""
    cells, scores = {}, {score.name: score for score in section.scores if not section.is_constant(score)}
    for row in table[table["score"].isin(list(scores))].sort_values("second_session").to_dict("records"):
        decimals = 2 if value == "r" else section.decimals(scores[row["score"]])
        arm = NO_ARM if pd.isna(row["arm"]) else row["arm"]
        cells[row["score"], arm, _span(row)] = f"{with_interval(row, value, decimals)} (n = {row['n']})"
    spans = list(dict.fromkeys(span for _, _, span in cells))
    rows = [
        [heading(score), arm, *(cells.get((name, arm, span), DASH) for span in spans)]
        for name, score in scores.items()
        for arm in section.arms
        if any((name, arm, span) in cells for span in spans)
    ]
    if len(spans) == 1 < len(section.arms):
        names = [name for name in scores if any(key[0] == name for key in cells)]
        rows = [
            [heading(scores[one]), *(cells.get((one, arm, spans[0]), DASH) for arm in section.arms)] for one in names
        ]
        return Table(f"{caption}, {spans[0]}", ["Score", *section.arms], rows)
    if len(section.arms) == 1:
        return Table(caption, ["Score", *spans], [[row[0], *row[2:]] for row in rows])
    return Table(caption, ["Score", "Arm", *spans], _grouped(rows), 2)


def _changes(section: Section, change: pd.DataFrame) -> Table:
    shown = change[change["comparable"] == 1]
    if len(section.key_timepoints) < len(section.timepoints):
        is_last = shown["second_session"] == shown.groupby("arm")["second_session"].transform("max")
        shown = shown[is_last | shown["second_timepoint"].isin(section.key_timepoints)]
    return _pivoted(section, "Unadjusted change [95% interval]", shown, "change")


def _retest(section: Section, retest: pd.DataFrame) -> Table:
    return _pivoted(section, "Test-retest correlation [95% interval]", retest, "r")


def _reliability(section: Section, reliability: pd.DataFrame) -> Table:
    rows = reliability.dropna(subset="reliability").to_dict("records")
    if not rows:
        return Table("", [], [])
    when = rows[0]["timepoint"] if pd.notna(rows[0]["timepoint"]) else f"session {rows[0]['session']}"
    method = "Cronbach's alpha" if rows[0]["method"] == "alpha" else "Split-half [middle 95% of random splits]"
    cells = [
        [heading(section.measure.score(row["score"])), row["n"], with_interval(row, "reliability")] for row in rows
    ]
    return Table(f"Reliability at {when}", ["Score", "n", method], cells)


def _detail_table(section: Section, name: str) -> Table:
    columns = section.measure.scorer.detail_columns[name]
    detail = section.measure.cohort.counted_details[name]
    keys = [column.name for column in columns[: [column.name for column in columns].index("trials")]]
    grouped = detail[detail["run_index"].isin(section.measure.runs.index)].groupby(keys, observed=True)
    figures = grouped.mean(numeric_only=True).assign(trials=grouped["trials"].sum()).reset_index()
    is_constant = {one: len(figures) > 1 and figures[one.name].nunique() == 1 for one in columns[len(keys) + 1 :]}
    shown = [one for one in columns if not is_constant.get(one)]

    def cell(value: Any, column: Score) -> str:
        if column.kind is str:
            return number(value) or DASH
        return number(value, decimals=0 if column.kind is int else decimals_for(column.name, figures[column.name]))

    constants = [
        f"{in_a_sentence(heading(one))} {figures[one.name].dropna().iloc[0]:g}" for one in columns if one not in shown
    ]
    return Table(
        f"By {keys[-1]}: means over the runs that count",
        [heading(one) for one in shown],
        [[cell(row[one.name], one) for one in shown] for row in figures.to_dict("records")],
        len(keys),
        f"The same in every row: {'; '.join(constants)}." if constants else "",
    )


def cautions(section: Section) -> Iterator[str]:
    scorer, runs = section.measure.scorer, section.measure.runs
    if level := section.measure.level:
        yield (
            f"This task adapts to the participant, so progress is the {in_a_sentence(level.label)} reached. Times rise "
            "and accuracy can fall as the trials get harder: neither shows whether someone improved."
        )
    if scorer.caution:
        yield scorer.caution
    for score in section.scores:
        if score.unsure and (spans := runs[score.unsure]).notna().any():
            runs_unsure = f"{spans.sum()} of {spans.count()} runs"
            yield f"{score.label}: in {runs_unsure} the 95% interval spans a cut-off, so the band is unsure."
