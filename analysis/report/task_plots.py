"""Which plots a task's section has."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import pandas as pd

from analysis.cohort.timepoints import in_series
from analysis.report import charts
from analysis.report.formatting import heading
from analysis.report.section import Section
from analysis.report.style import Chart, Look, series_looks
from analysis.scorer import Curve, Score
from analysis.statistics.groups import numbers


def plots(section: Section, looks: Mapping[str, Look]) -> Iterator[Chart]:
    """None is of a constant."""
    varying = [score for score in section.scores if not section.is_constant(score)]
    for score in varying:
        if score.main and not section.measure.level:
            yield score_plot(section, score, looks)
    for score in varying:
        if score.across_days and len(section.timepoints) > 1:
            yield _progress(section, score, looks)
    for curve in section.measure.scorer.curves:
        if chart := _curve(section, curve, looks):
            yield chart


def score_plot(section: Section, score: Score, looks: Mapping[str, Look]) -> Chart:
    measure = section.measure
    shown = section.timepoints if len(in_series(section.timepoints)) == 1 else section.key_timepoints
    arms = {}
    for arm, runs in section.arms.items():
        table = runs.assign(value=numbers(runs[score.name])).pivot(
            index="participant", columns="visit_name", values="value"
        )
        if len(table := table.reindex(columns=shown).dropna(how="all")):
            arms[arm] = table
    if not measure.scorer.cutoffs_apply(measure.runs):
        score = replace(score, cutoffs=())
    return charts.people_and_means(score, arms, looks, section.sample.simulated)


def _progress(section: Section, score: Score, looks: Mapping[str, Look]) -> Chart:
    x_label, places = charts.time_axis(section.timepoints)
    curve = Curve(f"{score.label} across days", "", "place", score.name, x_label=x_label, y_label=heading(score))
    lines = {}
    for arm, runs in section.arms.items():
        x = runs["visit_name"].map(dict(zip(section.timepoints, places, strict=True)))
        lines[arm] = runs.assign(place=x if x_label else pd.Categorical(x, places))
    return charts.curves(curve, {"": lines}, looks, section.sample.simulated, is_whole=score.kind is int)


def _curve(section: Section, curve: Curve, looks: Mapping[str, Look]) -> Chart | None:
    """A panel for each timepoint. Where the lines are a series of the task's own, each arm has its row of panels."""
    detail = section.measure.cohort.counted_details[curve.detail].dropna(subset=curve.y)
    declared = {column.name: column.levels for column in section.measure.scorer.columns}
    for name in filter(None, (curve.x, curve.series)):
        if not pd.api.types.is_numeric_dtype(detail[name]):
            order = dict.fromkeys([*declared.get(name, ()), *sorted(detail[name].dropna().unique())])
            detail = detail.assign(**{name: pd.Categorical(detail[name].astype(object), list(order))})
    groups = {
        name: {arm: detail[detail["run_index"].isin(runs.index)] for arm, runs in arms.items()}
        for name, arms in section.groups().items()
    }
    parts = [rows for arms in groups.values() for rows in arms.values() if len(rows)]
    if not parts or (len(every := pd.concat(parts)) > 1 and every[curve.y].nunique() == 1):
        return None
    simulated, is_once = section.sample.simulated, len(groups) == 1
    if not curve.series or every[curve.series].nunique() == 1:
        by_panel = {"" if is_once else name: arms for name, arms in groups.items()}
        return charts.curves(replace(curve, series=None), by_panel, looks, simulated)
    by_panel = {}
    for arm in section.arms:
        for name, arms in groups.items():
            names = (arm if len(section.arms) > 1 else "", "" if is_once else name)
            by_panel["\n".join(filter(None, names))] = _by_series(arms.get(arm, every.iloc[:0]), curve.series)
    across = len(groups) if 1 < len(groups) <= 3 else None
    return charts.curves(curve, by_panel, series_looks(list(_by_series(every, curve.series))), simulated, across=across)


def _by_series(rows: pd.DataFrame, column: str) -> dict[str, pd.DataFrame]:
    return {key if isinstance(key, str) else f"{key:g}": own for key, own in rows.groupby(column, observed=True)}
