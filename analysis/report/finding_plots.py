"""Drawing the plots of the findings: a design's cell means, and a correlation."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from analysis.report import charts
from analysis.report.formatting import column_label, heading
from analysis.report.style import BLUE, Chart, Look, arm_looks, open_panels, shortened
from analysis.runs import Array
from analysis.statistics.anova import within_subject_margins
from analysis.statistics.correlations import Correlate, Correlation
from analysis.statistics.effects import MeasureAnova
from analysis.statistics.factors import Factor

MOST_PANELS = 12
LINES_WIDTH = 0.24  # The share of the distance between two levels over which the lines are set apart.
LONGEST_CODE = 3  # A group's name with no more characters than this is taken for a code.
_NO_FACTOR = Factor("", "", ("",))


def plot_cell_means(measure: MeasureAnova, simulated: bool) -> Chart | None:
    """Plot a design's means with their 95% intervals, over each participant's own points.

    The first factor within people runs along the x axis, and the second has a line for each level. The groups, and any
    third factor, have a panel each. Return None if that makes too many panels.
    """
    cells = measure.cell_means
    assert cells
    if not cells.within:
        return _plot_groups(measure, simulated)
    within = [measure.factors[name] for name in cells.within]
    x_factor, line_factor, panel_factor = [*within, _NO_FACTOR, _NO_FACTOR][:3]
    shape = [len(factor.levels) for factor in (x_factor, line_factor, panel_factor)]
    group_names = _names_of_groups(measure)
    if len(group_names) * len(panel_factor.levels) > MOST_PANELS:
        return None

    titles = []
    for group_name, level in itertools.product(group_names, panel_factor.levels):
        level_name = f"{panel_factor.label}: {panel_factor.word(level)}" if level else ""
        titles.append("\n".join(filter(None, [group_name, level_name])))
    looks = arm_looks(line_factor.levels, control=None)
    with open_panels(titles, simulated) as panels:
        panels_in_turn = iter(panels.axes)
        for group in range(len(group_names)):
            values = cells.values[cells.group_of_row == group]
            margins = within_subject_margins(values).reshape(shape)
            values = values.reshape(len(values), *shape)
            for panel in range(len(panel_factor.levels)):
                axes = next(panels_in_turn)
                for line, level in enumerate(line_factor.levels):
                    shift = LINES_WIDTH * ((line + 0.5) / len(line_factor.levels) - 0.5)
                    places = np.arange(len(x_factor.levels)) + shift
                    _draw_participants(axes, places, values[:, :, line, panel], looks[level])
                    means = _means_with(values[:, :, line, panel], margins[:, line, panel], measure)
                    charts.draw_means(axes, places, means, looks[level], linewidth=1.6, label=line_factor.word(level))
        panels.label_categories([x_factor.word(level) for level in x_factor.levels])
        panels.add_legend(column_label(line_factor.label))
        charts.draw_zero_for_an_effect(panels, measure.score)
        charts.finish_y_axis(panels, heading(measure.score), cells.values)
        return panels.finish(_title_of(measure), column_label(x_factor.label), heading(measure.score))


def _title_of(measure: MeasureAnova) -> str:
    return f"{heading(measure.score)} by {' × '.join(factor.label for factor in measure.factors.values())}"


def _names_of_groups(measure: MeasureAnova) -> list[str]:
    """Name each group, in the order of their numbers. Without groups, there is one name, which is empty."""
    assert measure.cell_means
    between = [measure.factors[name] for name in measure.cell_means.between]
    names = [_names_of_levels(factor) for factor in between]
    return [", ".join(combination) for combination in itertools.product(*names)]


def _names_of_levels(factor: Factor) -> list[str]:
    """Name a factor's levels. Codes such as "2" and "yes" say nothing by themselves, so they get the factor's name."""
    words = [factor.word(level) for level in factor.levels]
    if all(len(word) <= LONGEST_CODE for word in words):
        return [f"{factor.label}: {word}" for word in words]
    return words


def _draw_participants(axes: Any, places: Array, values: Array, look: Look) -> None:
    """Join each participant's points with a pale line. `values` has a row for each participant."""
    paths = [np.column_stack([places, row]) for row in values]
    style = charts.pale_style(values)
    axes.add_collection(LineCollection(paths, colors=look.colour, linewidths=0.4, **style))
    axes.scatter(np.tile(places, len(values)), values.ravel(), s=4, c=look.colour, linewidths=0, **style)


def _means_with(values: Array, margins: Array, measure: MeasureAnova) -> pd.DataFrame:
    means = values.mean(axis=0)
    table = pd.DataFrame({"mean": means, "ci_low": means - margins, "ci_high": means + margins})
    return table.clip(0, 100) if measure.score.is_share else table


def _plot_groups(measure: MeasureAnova, simulated: bool) -> Chart:
    """Plot a design that has only groups, with ordinary intervals."""
    cells = measure.cell_means
    assert cells
    label = " × ".join(column_label(factor.label) for factor in measure.factors.values())
    names = _names_of_groups(measure)
    tables = {name: pd.DataFrame({label: cells.values[cells.group_of_row == at, 0]}) for at, name in enumerate(names)}
    return charts.plot_participants(measure.score, tables, arm_looks(names, control=None), simulated)


def plot_correlation(correlation: Correlation, simulated: bool) -> Chart:
    """Plot each participant who has both values, with the least-squares line."""
    both = pd.DataFrame({"x": correlation.x.values, "y": correlation.y.values}).astype(float).dropna()
    x_label = _axis_label(correlation.x)
    y_label = _axis_label(correlation.y)
    with open_panels([""], simulated) as panels:
        axes = panels.axes[0]
        is_crowded = len(both) > charts.MOST_VECTOR_POINTS
        axes.scatter(both["x"], both["y"], s=14, c=BLUE, alpha=0.6, linewidths=0, rasterized=is_crowded)
        ends: Sequence[float] = [both["x"].min(), both["x"].max()]
        axes.plot(ends, np.polyval(np.polyfit(both["x"], both["y"], 1), ends), color=BLUE, linewidth=1.2)
        axes.xaxis.set_major_locator(MaxNLocator(6))
        charts.draw_zero_for_an_effect(panels, correlation.y.score)
        if correlation.x.score.is_effect:
            axes.axvline(0, color="#6b7480", linewidth=0.7, zorder=1)
        charts.finish_y_axis(panels, y_label, both["y"])
        title = f"{_with_task(correlation.y)} against {_with_task(correlation.x)}"
        return panels.finish(title, shortened(x_label, 50), shortened(y_label, 32))


def _axis_label(correlate: Correlate) -> str:
    return heading(correlate.score) if correlate.measure else column_label(correlate.score.name)


def _with_task(correlate: Correlate) -> str:
    return f"{correlate.measure.title}: {_axis_label(correlate)}" if correlate.measure else _axis_label(correlate)
