"""One section of the report: a task under one protocol, real or simulated."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from analysis.report import charts
from analysis.report.formatting import DASH, Table, heading, number, occasion, text, with_interval
from analysis.scorer import Curve, Score
from analysis.statistics.groups import included, main_sessions, mean_interval, numbers, split_by, with_strands
from analysis.summary import Scored


@dataclass(frozen=True)
class Cohort:
    scored: Scored
    protocol: str | None
    simulated: bool
    strand: str = ""

    def own(self, table: pd.DataFrame) -> pd.DataFrame:
        """The rows of any results table that belong here."""
        kept = (table["protocol"].fillna("") == (self.protocol or "")) & (table["simulated"] == self.simulated)
        if "strand" in table:
            kept &= table["strand"] == self.strand
        elif "arm" in table:
            kept &= self.scored.strands(table) == self.strand
        else:
            kept &= self.scored.pooled_strands(table["step"]) == self.strand
        return table[kept & (table["task"] == self.scored.scorer.name) if "task" in table else kept]

    @property
    def title(self) -> str:
        return ", ".join(filter(None, (self.scored.scorer.title, self.protocol, self.strand and f"step {self.strand}")))

    @property
    def runs(self) -> pd.DataFrame:
        return self.own(with_strands(self.scored))

    @property
    def scores(self) -> dict[str, Score]:
        chosen = self.own(included(self.scored))
        return {
            one.name: one
            for one in self.scored.scorer.scores
            if one.label and one.kind is not str and chosen[one.name].notna().any()
        }

    def groups(self) -> dict[str, pd.DataFrame]:
        """Each arm's first and last main session. The tables on disk have those between."""
        groups = {}
        for keys, arm in split_by(self.own(included(self.scored)), ["arm"]):
            for session in dict.fromkeys(main_sessions(arm)[at] for at in (0, -1)):
                for _, rows in split_by(arm[arm["session"] == session], ["timepoint"]):
                    name = ", ".join(filter(None, (keys["arm"], occasion(rows.iloc[0]))))
                    groups[f"{name} ({session})" if name in groups else name] = rows
        return groups


def plots(cohort: Cohort) -> Iterator[charts.Chart]:
    groups, chosen, scored = cohort.groups(), cohort.own(included(cohort.scored)), cohort.scored
    if not groups:
        return
    for score in cohort.scores.values():
        if score.main:
            shown = score if scored.scorer.cutoffs_apply(chosen) else replace(score, cutoffs=())
            yield charts.strip(shown, groups, cohort.simulated)
    if chosen["session"].nunique() > 1:
        arms = {text(keys["arm"], "all"): rows for keys, rows in split_by(chosen, ["arm"])}
        for score in cohort.scores.values():
            if score.across_days:
                curve = Curve(
                    f"{score.label} across days",
                    detail="",
                    x="session",
                    y=score.name,
                    x_label="Session",
                    y_label=heading(score),
                )
                yield charts.lines(curve, arms, cohort.simulated)
    first = chosen[chosen["session"] == main_sessions(chosen, latest=False)[0]]
    for curve in scored.scorer.curves:
        detail = scored.details[curve.detail]
        if curve.series:
            rows = detail[detail["run_index"].isin(first.index)]
            series = {str(key): part for key, part in rows.groupby(curve.series, observed=True)}
            curve = replace(curve, x_label=f"{curve.x_label} ({occasion(first.iloc[0])})")
        else:
            series = {name: detail[detail["run_index"].isin(rows.index)] for name, rows in groups.items()}
        if any(rows[curve.y].notna().any() for rows in series.values()):
            yield charts.lines(curve, series, cohort.simulated)


def tables(cohort: Cohort, results: Mapping[str, pd.DataFrame]) -> Iterator[Table]:
    groups, scores = cohort.groups(), cohort.scores
    label = {score.name: heading(score) for score in cohort.scored.scorer.scores}

    def records(name: str) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = cohort.own(results[name]).to_dict("records")
        return rows

    def span(row: Mapping[str, Any]) -> str:
        return " to ".join(
            text(row[f"{end}_timepoint"], f"session {row[f'{end}_session']}") for end in ("first", "second")
        )

    def mean(rows: pd.DataFrame, name: str) -> str:
        found = mean_interval(numbers(rows[name]))
        return with_interval(found, "mean", name) + (f" (n = {found['n']:g})" if 0 < found["n"] < len(rows) else "")

    yield Table(
        "Group means [95% interval]",
        ["Score", *(f"{name} (n = {len(rows)})" for name, rows in groups.items())],
        [[label[name], *(mean(rows, name) for rows in groups.values())] for name in scores],
    )
    methods = {"alpha": "Cronbach's alpha", "split_half": "Split-half, Spearman-Brown"}
    yield Table(
        "Reliability in the first session [middle 95% of random splits]",
        ["Score", "Method", "n", "Reliability"],
        [
            [label[row["score"]], methods[row["method"]], row["n"], with_interval(row, "reliability")]
            for row in records("reliability")
        ],
        2,
    )
    yield Table(
        "Test-retest correlation [95% interval]",
        ["Score", "Arm", "Sessions", "n", "r"],
        [
            [label[row["score"]], text(row["arm"]), span(row), row["n"], with_interval(row, "r")]
            for row in records("retest")
        ],
        3,
    )
    changes = sorted(records("change"), key=lambda row: list(label).index(row["score"]))
    yield Table(
        "Change by arm [95% interval]",
        ["Score", "Arm", "Sessions", "n", "Before", "After", "Change"],
        [
            [
                label[row["score"]],
                row["arm"],
                span(row),
                row["n"],
                *(number(row[end], row["score"]) for end in ("pre", "post")),
                with_interval(row, "change", row["score"]),
            ]
            for row in changes
        ],
        3,
    )
    if cohort.scored.scorer.tabulated and groups:
        yield _detail_table(cohort, cohort.scored.scorer.tabulated)


def _detail_table(cohort: Cohort, name: str) -> Table:
    columns, chosen = cohort.scored.scorer.detail_columns[name], cohort.own(included(cohort.scored))
    keys = [column.name for column in columns[: [column.name for column in columns].index("trials")]]
    detail = cohort.scored.details[name]
    grouped = detail[detail["run_index"].isin(chosen.index)].groupby(keys, observed=True)
    figures = grouped.mean(numeric_only=True).assign(trials=grouped["trials"].sum()).reset_index()
    rows = [
        [number(int(row[one.name]) if one.kind is int else row[one.name], one.name) or DASH for one in columns]
        for row in figures.to_dict("records")
    ]
    return Table(
        f"By {keys[-1]}: means over the runs of all sessions", [heading(one) for one in columns], rows, len(keys)
    )


def uncertainty(cohort: Cohort) -> Iterator[str]:
    runs = cohort.runs
    if cohort.scored.scorer.caution:
        yield cohort.scored.scorer.caution
    for score in cohort.scores.values():
        if score.unsure and (spans := runs[score.unsure]).notna().any():
            runs_unsure = f"{spans.sum()} of {spans.count()} runs"
            yield f"{score.label}: in {runs_unsure} the 95% interval spans a cut-off, so the band is unsure."
