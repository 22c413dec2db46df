"""The report's plots, as SVG data URIs."""

import base64
import io
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from analysis.report.formatting import heading
from analysis.scorer import Curve, Score
from analysis.statistics.groups import mean_interval, numbers

# Okabe and Ito's palette, which readers with any colour vision can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "numbooth",
    "font.size": 9,
    "font.sans-serif": ["Segoe UI", "Helvetica", "Arial", "DejaVu Sans"],
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8892a0",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "legend.frameon": False,
    "legend.fontsize": 7.5,
}
SIZE_IN = (3.5, 2.9)
LEGEND_CHARACTERS = 54
LONGEST_LABEL = 16
MOST_VECTOR_POINTS = 500
Chart = tuple[str, str]  # Its title and its picture.


def _axes(title: str, simulated: bool) -> Any:
    figure = Figure(figsize=SIZE_IN)
    figure.subplots_adjust(left=0.17, right=0.93, top=0.8, bottom=0.19)
    axes = figure.add_subplot()
    axes.set_title(title, pad=27)
    if simulated:
        figure.text(0.99, 0.01, "simulated", ha="right", fontsize=7, color="#8a5a00")
    return axes


def _finished(axes: Any, is_share: bool = True) -> Chart:
    """A percentage is kept between 0 and 100, unless it is no share of anything."""
    labels = axes.get_legend_handles_labels()[1]
    if len(labels) > 1:
        across = max(1, LEGEND_CHARACTERS // (max(map(len, labels)) + 4))
        spacing = {"borderaxespad": 0, "borderpad": 0.2, "columnspacing": 0.8, "handlelength": 1, "labelspacing": 0.1}
        axes.legend(ncols=across, loc="lower left", bbox_to_anchor=(0, 1), handletextpad=0.4, **spacing)
    if "%" in axes.get_title("left") + axes.get_ylabel() and is_share:
        axes.set_ylim(max(-2, axes.get_ylim()[0]), min(102, axes.get_ylim()[1]))
    picture = io.BytesIO()
    axes.figure.savefig(picture, format="svg", dpi=200, metadata=dict.fromkeys(("Date", "Creator", "Type", "Format")))
    return axes.get_title("left"), "data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode("ascii")


def _errors(means: Sequence[Mapping[str, float]]) -> Any:
    return np.nan_to_num([one["ci_high"] - one["mean"] for one in means])


def strip(score: Score, groups: Mapping[str, pd.DataFrame], simulated: bool) -> Chart:
    """Every participant as a dot, the group's mean and interval, and the cut-offs."""
    with matplotlib.rc_context(STYLE):
        axes, rng = _axes(heading(score), simulated), np.random.default_rng(0)
        arms = list(dict.fromkeys(str(group["arm"].iloc[0]) for group in groups.values()))
        for place, group in enumerate(groups.values()):
            values, colour = numbers(group[score.name]), COLOURS[arms.index(str(group["arm"].iloc[0])) % len(COLOURS)]
            across = place - 0.08 + rng.uniform(-0.14, 0.14, len(values))
            axes.scatter(
                across, values, 13, colour, alpha=0.5, linewidths=0, rasterized=len(values) > MOST_VECTOR_POINTS
            )
            mean = mean_interval(values)
            axes.errorbar(place + 0.2, mean["mean"], _errors([mean]), fmt="o", color="#1b2430", markersize=4, capsize=3)
        for cutoff in score.cutoffs:
            axes.axhline(cutoff, color="#8892a0", linestyle="--", linewidth=0.8, zorder=0)
            axes.annotate(f" {cutoff:g}", (1, cutoff), xycoords=("axes fraction", "data"), va="center", fontsize=7)
        axes.set_xticks(range(len(groups)), [name.replace(", ", "\n") for name in groups], fontsize=8)
        axes.set_xlim(-0.6, len(groups) - 0.4)
        return _finished(axes)


def lines(curve: Curve, series: Mapping[str, pd.DataFrame], simulated: bool) -> Chart:
    """The mean over participants at each x, with its 95% interval."""
    with matplotlib.rc_context(STYLE):
        axes = _axes(curve.title, simulated)
        for at, (name, rows) in enumerate(series.items()):
            points = {x: mean_interval(numbers(part[curve.y])) for x, part in rows.groupby(curve.x, observed=True)}
            means, colour = list(points.values()), COLOURS[at % len(COLOURS)]
            axes.errorbar(
                list(points),
                [one["mean"] for one in means],
                _errors(means),
                fmt="o-",
                color=colour,
                markersize=3,
                linewidth=1.3,
                elinewidth=0.6,
                label=name,
            )
        if all(pd.api.types.is_numeric_dtype(rows[curve.x]) for rows in series.values()):
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        else:
            axes.margins(x=0.3)
        axes.set(xlabel=curve.x_label, ylabel=curve.y_label)
        return _finished(axes)


def by_level(
    score: Score, column: str, levels: Sequence[str], groups: Mapping[str, pd.DataFrame], simulated: bool
) -> Chart:
    """At each level, every participant as a dot, and each group's mean and interval."""
    with matplotlib.rc_context(STYLE):
        axes, rng = _axes(f"{heading(score)} by {_shortened(column)}", simulated), np.random.default_rng(0)
        width = 0.7 / len(groups)
        for at, (name, rows) in enumerate(groups.items()):
            colour, places = COLOURS[at % len(COLOURS)], np.arange(len(levels)) + width * (at + 0.5) - 0.35
            across = places[rows["level"].cat.codes] - width * rng.uniform(0.1, 0.35, len(rows))
            is_crowded = len(rows) > MOST_VECTOR_POINTS
            axes.scatter(across, rows[score.name], 9, colour, alpha=0.4, linewidths=0, rasterized=is_crowded)
            means = [mean_interval(numbers(rows.loc[rows["level"] == level, score.name])) for level in levels]
            heights = [one["mean"] for one in means]
            axes.errorbar(places + width / 8, heights, _errors(means), fmt="o", color=colour, markersize=4, label=name)
        labels = [_shortened(level) for level in levels]
        is_tight = len(labels) * (max(map(len, labels)) + 1) > LEGEND_CHARACTERS * 0.75
        axes.set_xticks(range(len(levels)), labels, fontsize=6.5 if is_tight else 8, rotation=90 if is_tight else 0)
        axes.set_xlim(-0.6, len(levels) - 0.4)
        if is_tight:
            axes.figure.subplots_adjust(bottom=0.32)
        return _finished(axes, is_share=not any((rows[score.name] < 0).any() for rows in groups.values()))


def _shortened(text: str) -> str:
    return text if len(text) <= LONGEST_LABEL else text[: LONGEST_LABEL - 1] + "…"


def sparkline(values: Sequence[float]) -> Iterator[str]:
    """Points for an SVG polyline in a 100 by 20 box."""
    low, span = min(values), max(values) - min(values)
    for at, value in enumerate(values):
        yield f"{2 + 96 * at / (len(values) - 1):.1f},{18 - 16 * ((value - low) / span if span else 0.5):.1f}"
