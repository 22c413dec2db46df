"""Drawing the three kinds of plot: a score by participant, a curve of means, and a score by level."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from analysis.cohort.timepoints import FEWEST_IN_A_SERIES, stem_and_number
from analysis.report.formatting import column_label, heading, mean_to_show
from analysis.report.style import MOST_PANELS_ACROSS, Chart, Look, Panels, open_panels, shortened
from analysis.runs import Array
from analysis.scorer import Curve, Score
from analysis.statistics.descriptives import numbers
from conditions.columns import unit_of

MOST_VECTOR_POINTS = 3000  # More points are drawn as pixels, even in the SVG.
FEWEST_FOR_A_BAND = 3
MOST_BANDS = 4  # In one panel. More would hide the lines.
BAND_ROOM = 0.5  # How far past the means the axis goes for an interval's sake, as a share of the means' range.
MOST_LEVELS_SIDE_BY_SIDE = 3  # With more levels, each panel takes the whole width.
ARMS_WIDTH = 0.7  # The share of the distance between two levels that the arms at one level take together.

RowsByLine = Mapping[str, pd.DataFrame]  # The rows of one panel, by the name of their line or arm.


@dataclass(frozen=True)
class NumberedAxis:
    """Places a series of timepoints, such as day1 to day10, on an axis of numbers."""

    label: str  # Such as Day.
    places: Sequence[int]  # For each timepoint.


def numbered_axis(timepoints: Sequence[str]) -> NumberedAxis | None:
    """Return an axis of numbers for the timepoints, or None unless they are all of one numbered series."""
    stems = []
    places = []
    for timepoint in timepoints:
        parsed = stem_and_number(timepoint)
        if parsed is None:
            return None
        stem, place = parsed
        stems.append(stem)
        places.append(place)
    if len(timepoints) < FEWEST_IN_A_SERIES or len(set(stems)) != 1 or not stems[0]:
        return None
    return NumberedAxis(stems[0].capitalize(), places)


def plot_participants(
    score: Score, tables_by_arm: Mapping[str, pd.DataFrame], looks: Mapping[str, Look], simulated: bool
) -> Chart:
    """Plot each participant's score, with each arm's mean and 95% interval.

    Each arm's table has a row for each participant, and the same column for each timepoint.
    """
    all_scores = pd.concat(tables_by_arm.values())
    timepoints = list(all_scores.columns)
    has_panel_per_arm = len(timepoints) > 1 and len(tables_by_arm) > 1
    titles = list(tables_by_arm) if has_panel_per_arm else [""]
    with open_panels(titles, simulated) as panels:
        if len(timepoints) == 1:
            x_label = _draw_arms_side_by_side(panels, score, tables_by_arm, timepoints[0], looks)
        else:
            x_label = _draw_arms_over_time(panels, score, tables_by_arm, timepoints, looks)
        draw_zero_for_an_effect(panels, score)
        finish_y_axis(panels, heading(score), all_scores.to_numpy(dtype=float), whole_ticks=score.kind is int)
        return panels.finish(heading(score), x_label, heading(score))


def _draw_arms_side_by_side(
    panels: Panels, score: Score, tables_by_arm: Mapping[str, pd.DataFrame], timepoint: str, looks: Mapping[str, Look]
) -> str:
    """Draw one timepoint, with each arm's participants to the left of its mean. Return the label of the x axis."""
    axes = panels.axes[0]
    rng = np.random.default_rng(0)
    for place, (arm, table) in enumerate(tables_by_arm.items()):
        values = table.to_numpy(dtype=float)
        x = _jittered(np.array([place - 0.1]), len(values), rng)
        axes.scatter(x, values, s=12, c=looks[arm].colour, linewidths=0, **pale_style(values))
        draw_means(axes, [place + 0.15], _means_of(values.T, score.is_share), looks[arm], linewidth=1.8, elinewidth=1.2)
    if len(tables_by_arm) == 1:
        panels.label_categories([timepoint])
        return ""
    panels.label_categories(list(tables_by_arm))
    return timepoint


def _draw_arms_over_time(
    panels: Panels,
    score: Score,
    tables_by_arm: Mapping[str, pd.DataFrame],
    timepoints: Sequence[str],
    looks: Mapping[str, Look],
) -> str:
    """Draw each arm in its own panel, with each participant's points joined. Return the label of the x axis."""
    time_axis = numbered_axis(timepoints)
    places = np.array(time_axis.places if time_axis else range(len(timepoints)), dtype=float)
    rng = np.random.default_rng(0)
    for axes, (arm, table) in zip(panels.axes, tables_by_arm.items(), strict=True):
        values = table.to_numpy(dtype=float)
        x = _jittered(places, len(values), rng)
        paths = []
        for participant_x, participant_values in zip(x, values, strict=True):
            points = np.column_stack([participant_x, participant_values])
            paths.append(points[~np.isnan(participant_values)])
        axes.add_collection(LineCollection(paths, colors=looks[arm].colour, linewidths=0.5, **pale_style(values)))
        axes.scatter(x, values, s=5, c=looks[arm].colour, linewidths=0, **pale_style(values))
        draw_means(axes, places, _means_of(values.T, score.is_share), looks[arm], linewidth=1.8, elinewidth=1.2)
        if time_axis:
            axes.xaxis.set_major_locator(MaxNLocator(12 // len(panels.axes), integer=True))
    if time_axis:
        return time_axis.label
    panels.label_categories(timepoints)
    return ""


def _jittered(places: Array, participant_count: int, rng: np.random.Generator) -> Array:
    """Return a row of places for each participant, moved a little sideways so that equal scores can be told apart."""
    jittered: Array = places + rng.uniform(-0.1, 0.1, (participant_count, 1))
    return jittered


def pale_style(values: Array) -> dict[str, Any]:
    """Return how to draw participants: the more there are, the paler."""
    alpha = float(np.clip(1.5 / np.sqrt(len(values)), 0.12, 0.45))
    return {"alpha": alpha, "rasterized": values.size > MOST_VECTOR_POINTS}


def draw_zero_for_an_effect(panels: Panels, score: Score) -> None:
    """Draw a line at zero, which also brings zero into view, if the score is a difference or a slope."""
    if score.is_effect:
        for axes in panels.axes:
            axes.axhline(0, color="#6b7480", linewidth=0.7, zorder=1)
            axes.update_datalim([(0, 0)], updatex=False)
            axes.autoscale_view(scalex=False)


def plot_curves(
    curve: Curve,
    rows_by_panel: Mapping[str, RowsByLine],
    looks: Mapping[str, Look],
    simulated: bool,
    *,
    column_count: int | None = None,
    whole_ticks: bool = False,
) -> Chart:
    """Plot the mean over participants at each x, in a band of its 95% interval. The y axis follows the means."""
    all_x = pd.concat([rows[curve.x] for rows in _all_tables(rows_by_panel)])
    categories = []
    if not pd.api.types.is_numeric_dtype(all_x):
        categories = list(all_x.groupby(all_x, observed=True).groups)  # Those that occur, in their own order.

    with open_panels(list(rows_by_panel), simulated, column_count) as panels:
        drawn_means = []
        for axes, rows_by_line in zip(panels.axes, rows_by_panel.values(), strict=True):
            drawn_means += _draw_lines(axes, curve, rows_by_line, looks, categories)
            if not categories:
                _set_numeric_x_axis(axes, all_x, len(panels.axes))
        if categories:
            panels.label_categories([str(category).replace("_", " ") for category in categories])
        all_means = pd.concat(drawn_means)
        _fit_y_axis_to_means(panels, all_means)
        finish_y_axis(panels, curve.y_label, all_means["mean"], whole_ticks)
        panels.add_legend(column_label(curve.series) if curve.series else "")
        return panels.finish(curve.title, curve.x_label, curve.y_label)


def _draw_lines(
    axes: Any, curve: Curve, rows_by_line: RowsByLine, looks: Mapping[str, Look], categories: Sequence[Any]
) -> list[pd.DataFrame]:
    """Draw the lines of one panel, and return the means of each. `categories` is empty if x is a number."""
    drawn_means = []
    for name, rows in rows_by_line.items():
        values_by_x = dict(list(rows.dropna(subset=curve.y).groupby(curve.x, observed=True)[curve.y]))
        if not values_by_x:
            continue
        places = [categories.index(x) for x in values_by_x] if categories else list(values_by_x)
        means = _means_of(values_by_x.values(), is_share=unit_of(curve.y) == "%" and rows[curve.y].min() >= 0)
        has_no_band = (means["n"] < FEWEST_FOR_A_BAND) | (len(rows_by_line) > MOST_BANDS)
        means.loc[has_no_band, ["ci_low", "ci_high"]] = np.nan

        look = looks[name]
        if len(places) == 1:  # A band around a single point would have no width.
            draw_means(axes, places, means, look, elinewidth=1)
        axes.fill_between(places, means["ci_low"], means["ci_high"], color=look.colour, alpha=0.14, linewidth=0)
        axes.plot(
            places, means["mean"], marker=look.marker, color=look.colour, markersize=2.8, linewidth=1.1, label=name
        )
        drawn_means.append(means)
    return drawn_means


def _set_numeric_x_axis(axes: Any, all_x: pd.Series, panel_count: int) -> None:
    most_intervals = 8 // min(MOST_PANELS_ACROSS, panel_count) + 1
    are_whole_numbers = bool((all_x % 1 == 0).all())
    axes.xaxis.set_major_locator(MaxNLocator(most_intervals, integer=are_whole_numbers))
    x_range = all_x.max() - all_x.min()
    margin = 0.06 * x_range if x_range else 1
    axes.set_xlim(all_x.min() - margin, all_x.max() + margin)


def _fit_y_axis_to_means(panels: Panels, means: pd.DataFrame) -> None:
    """Show all the means, and their bands only as far as BAND_ROOM allows."""
    lowest_mean = means["mean"].min()
    highest_mean = means["mean"].max()
    means_range = highest_mean - lowest_mean
    if means_range == 0:
        return
    low = max(means[["mean", "ci_low"]].min(axis=None), lowest_mean - BAND_ROOM * means_range)
    high = min(means[["mean", "ci_high"]].max(axis=None), highest_mean + BAND_ROOM * means_range)
    panels.axes[0].set_ylim(low - 0.05 * means_range, high + 0.05 * means_range)


def plot_levels(
    score: Score, column: str, rows_by_panel: Mapping[str, RowsByLine], looks: Mapping[str, Look], simulated: bool
) -> Chart:
    """Plot, at each level of a column, every participant as a dot, and each arm's mean and 95% interval."""
    all_rows = pd.concat(_all_tables(rows_by_panel))
    levels = list(all_rows["level"].cat.categories)
    column_count = 1 if len(levels) > MOST_LEVELS_SIDE_BY_SIDE else None
    with open_panels(list(rows_by_panel), simulated, column_count) as panels:
        rng = np.random.default_rng(0)
        for axes, rows_by_arm in zip(panels.axes, rows_by_panel.values(), strict=True):
            arm_width = ARMS_WIDTH / len(rows_by_arm)
            for index, (arm, rows) in enumerate(rows_by_arm.items()):
                look = looks[arm]
                # At each level, the arm's dots lie to the left of its centre, and its mean lies to the right.
                centres = np.arange(len(levels)) + arm_width * (index + 0.5) - ARMS_WIDTH / 2
                x = centres[rows["level"].cat.codes] - arm_width * rng.uniform(0.1, 0.35, len(rows))
                is_crowded = len(rows) > MOST_VECTOR_POINTS
                axes.scatter(x, rows[score.name], s=8, c=look.colour, alpha=0.4, linewidths=0, rasterized=is_crowded)
                means = _means_of([rows.loc[rows["level"] == level, score.name] for level in levels], score.is_share)
                draw_means(axes, centres + arm_width / 8, means, look, linestyle="", elinewidth=1.2, label=arm)
        panels.label_categories(levels)
        panels.add_legend()
        draw_zero_for_an_effect(panels, score)
        finish_y_axis(panels, heading(score), numbers(all_rows[score.name]))
        title = f"{heading(score)} by {shortened(column)}"
        return panels.finish(title, shortened(column, most_characters=30), heading(score))


def _all_tables(rows_by_panel: Mapping[str, RowsByLine]) -> list[pd.DataFrame]:
    tables: list[pd.DataFrame] = []
    for rows_by_line in rows_by_panel.values():
        tables.extend(rows_by_line.values())
    return tables


def _means_of(groups_of_values: Iterable[Any], is_share: bool) -> pd.DataFrame:
    """Return a row for each group of values, with `n`, `mean`, `ci_low` and `ci_high`."""
    return pd.DataFrame([mean_to_show(values, is_share) for values in groups_of_values], dtype=float)


def draw_means(axes: Any, places: Any, means: pd.DataFrame, look: Look, **line_style: Any) -> None:
    """Draw each mean as a marker, with its interval as a bar."""
    has_mean = means["mean"].notna().to_numpy()
    shown = means[has_mean]
    axes.errorbar(
        np.asarray(places)[has_mean],
        shown["mean"],
        yerr=[(shown["mean"] - shown["ci_low"]).fillna(0), (shown["ci_high"] - shown["mean"]).fillna(0)],
        color=look.colour,
        marker=look.marker,
        markersize=5,
        markeredgecolor="white",
        markeredgewidth=0.5,
        zorder=4,
        **line_style,
    )


def finish_y_axis(panels: Panels, y_label: str, values: Any, whole_ticks: bool = False) -> None:
    """Set the ticks of the shared y axis, and keep an axis of percentages close to the range from 0 to 100."""
    axes = panels.axes[0]
    low, high = axes.get_ylim()
    if "%" in y_label and np.nanmin(values) >= 0 and np.nanmax(values) <= 100:
        margin = 0.04 * (min(high, 100) - max(low, 0))
        axes.set_ylim(max(low, -margin), min(high, 100 + margin))
    axes.yaxis.set_major_locator(MaxNLocator(6, integer=whole_ticks, steps=[1, 2, 5, 10], min_n_ticks=3))
