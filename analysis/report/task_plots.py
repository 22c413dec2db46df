"""Which plots a task's section has."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from analysis.cohort.timepoints import in_series
from analysis.report import charts
from analysis.report.formatting import heading
from analysis.report.section import Section
from analysis.report.style import MOST_PANELS_ACROSS, Chart, Look, series_looks
from analysis.scorer import Curve, Score
from analysis.statistics.descriptives import numbers
from analysis.statistics.factors import make_factor


def section_plots(section: Section, looks: Mapping[str, Look]) -> list[Chart]:
    """Plot a section's main scores, its progress across days and its curves, except any that is constant."""
    plots = []
    if not section.measure.level:
        plots += [score_plot(section, score, looks) for score in section.varying_scores if score.main]
    if len(section.timepoints) > 1:
        plots += [_progress_plot(section, score, looks) for score in section.varying_scores if score.across_days]
    for curve in section.measure.scorer.curves:
        plot = _curve_plot(section, curve, looks)
        if plot:
            plots.append(plot)
    return plots


def score_plot(section: Section, score: Score, looks: Mapping[str, Look]) -> Chart:
    """Plot one score for every participant: at each timepoint if they form one series, or else at the key ones."""
    is_one_series = len(in_series(section.timepoints)) == 1
    shown_timepoints = section.timepoints if is_one_series else section.key_timepoints
    tables_by_arm = {}
    for arm, runs in section.runs_by_arm.items():
        with_values = runs.assign(value=numbers(runs[score.name]))
        table = with_values.pivot(index="participant", columns="visit_name", values="value")
        table = table.reindex(columns=shown_timepoints).dropna(how="all")
        if len(table):
            tables_by_arm[arm] = table
    return charts.plot_participants(score, tables_by_arm, looks, section.sample.simulated)


def _progress_plot(section: Section, score: Score, looks: Mapping[str, Look]) -> Chart:
    """Plot each arm's mean of a score across all the timepoints."""
    time_axis = charts.numbered_axis(section.timepoints)
    rows_by_arm = {}
    for arm, runs in section.runs_by_arm.items():
        if time_axis:
            places = runs["visit_name"].map(dict(zip(section.timepoints, time_axis.places, strict=True)))
        else:
            places = pd.Categorical(runs["visit_name"], categories=section.timepoints)
        rows_by_arm[arm] = runs.assign(place=places)
    curve = Curve(
        title=f"{score.label} across days",
        detail="",
        x="place",
        y=score.name,
        x_label=time_axis.label if time_axis else "",
        y_label=heading(score),
    )
    return charts.plot_curves(curve, {"": rows_by_arm}, looks, section.sample.simulated, whole_ticks=score.kind is int)


def _curve_plot(section: Section, curve: Curve, looks: Mapping[str, Look]) -> Chart | None:
    """Plot one of the scorer's curves, with a panel for each timepoint. Return None if it is empty or constant."""
    detail = _ordered_detail(section, curve)
    rows_by_timepoint: dict[str, dict[str, pd.DataFrame]] = {}
    filled_tables = []
    for timepoint, runs_by_arm in section.runs_by_timepoint_and_arm().items():
        rows_by_timepoint[timepoint] = {}
        for arm, runs in runs_by_arm.items():
            rows = detail[detail["run_index"].isin(runs.index)]
            rows_by_timepoint[timepoint][arm] = rows
            if len(rows):
                filled_tables.append(rows)
    if not filled_tables:
        return None
    all_rows = pd.concat(filled_tables)
    if len(all_rows) > 1 and all_rows[curve.y].nunique() == 1:
        return None

    if curve.series and all_rows[curve.series].nunique() != 1:
        return _plot_with_line_per_series(section, curve, curve.series, rows_by_timepoint, all_rows)
    # Each line is an arm.
    has_several_timepoints = len(rows_by_timepoint) > 1
    rows_by_panel = {}
    for timepoint, rows_by_arm in rows_by_timepoint.items():
        title = timepoint if has_several_timepoints else ""
        rows_by_panel[title] = rows_by_arm
    return charts.plot_curves(replace(curve, series=None), rows_by_panel, looks, section.sample.simulated)


def _ordered_detail(section: Section, curve: Curve) -> pd.DataFrame:
    """Return the rows of a curve's table that have a value, with its text columns as categories in a set order.

    Their levels are in their natural order, and under the names that a reader knows.
    """
    detail = section.measure.cohort.counted_details[curve.detail].dropna(subset=curve.y).copy()
    for name in (curve.x, curve.series):
        if name and not pd.api.types.is_numeric_dtype(detail[name]):
            levels = detail[name].dropna().unique()
            factor = make_factor(name, levels, section.sample.plan.written, scorer=section.measure.scorer)
            in_order = pd.Categorical(detail[name].astype(object), categories=factor.levels)
            detail[name] = in_order.rename_categories(factor.words)
    return detail


def _plot_with_line_per_series(
    section: Section,
    curve: Curve,
    series_column: str,
    rows_by_timepoint: Mapping[str, Mapping[str, pd.DataFrame]],
    all_rows: pd.DataFrame,
) -> Chart:
    """Plot a curve whose lines are a series of the task's own. Each arm then has its own row of panels."""
    timepoint_count = len(rows_by_timepoint)
    no_rows = all_rows.iloc[:0]
    rows_by_panel = {}
    for arm in section.arms:
        for timepoint, rows_by_arm in rows_by_timepoint.items():
            title_lines = []
            if len(section.arms) > 1:
                title_lines.append(arm)
            if timepoint_count > 1:
                title_lines.append(timepoint)
            rows_by_panel["\n".join(title_lines)] = _split_into_lines(rows_by_arm.get(arm, no_rows), series_column)
    looks = series_looks(list(_split_into_lines(all_rows, series_column)))
    column_count = timepoint_count if 1 < timepoint_count <= MOST_PANELS_ACROSS else None
    return charts.plot_curves(curve, rows_by_panel, looks, section.sample.simulated, column_count=column_count)


def _split_into_lines(rows: pd.DataFrame, series_column: str) -> dict[str, pd.DataFrame]:
    rows_by_line = {}
    for level, level_rows in rows.groupby(series_column, observed=True):
        name = level if isinstance(level, str) else f"{level:g}"
        rows_by_line[name] = level_rows
    return rows_by_line
