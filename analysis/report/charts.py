"""The kinds of plot."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from analysis.cohort.timepoints import FEWEST_IN_A_SERIES, stem_and_number
from analysis.report.formatting import heading
from analysis.report.style import Chart, Look, Panels, panels, shortened
from analysis.scorer import Curve, Score
from analysis.statistics.groups import mean_interval, numbers

MOST_VECTOR_POINTS = 3000
FEWEST_FOR_A_BAND = 3
MOST_BANDS = 4  # In one panel. More would hide the lines.
BAND_ROOM = 0.5  # How far past the means the axis goes for an interval's sake, as a share of the means' range.
Lines = Mapping[str, pd.DataFrame]  # Rows by the name of their line.


def _means(columns: Sequence[Any]) -> pd.DataFrame:
    return pd.DataFrame([mean_interval(numbers(pd.Series(values))) for values in columns], dtype=float)


def _mean_and_bar(axes: Any, places: Any, means: pd.DataFrame, look: Look, **style: Any) -> None:
    has_mean = means["mean"].notna().to_numpy()
    places, means = np.asarray(places)[has_mean], means[has_mean]
    margins = (means["ci_high"] - means["mean"]).fillna(0)
    edge = {"markeredgecolor": "white", "markeredgewidth": 0.5, "markersize": 5}
    axes.errorbar(places, means["mean"], margins, marker=look.marker, color=look.colour, zorder=4, **edge, **style)


def _limit_y(figure: Panels, y_label: str, values: Any, is_whole: bool = False) -> None:
    axes = figure.axes[0]
    low, high = axes.get_ylim()
    if "%" in y_label and np.nanmin(values) >= 0 and np.nanmax(values) <= 100:
        margin = 0.04 * (min(high, 100) - max(low, 0))
        axes.set_ylim(max(low, -margin), min(high, 100 + margin))
    axes.yaxis.set_major_locator(MaxNLocator(6, integer=is_whole, steps=[1, 2, 5, 10], min_n_ticks=3))


def time_axis(timepoints: Sequence[str]) -> tuple[str, list[Any]]:
    """The label and each timepoint's place: Day, and numbers, for day1 to day10; or else no label, and the names."""
    parts = [part for name in timepoints if (part := stem_and_number(name))]
    if len(parts) == len(timepoints) >= FEWEST_IN_A_SERIES and len({stem for stem, _ in parts}) == 1:
        return parts[0][0].capitalize(), [number for _, number in parts]
    return "", list(timepoints)


def people_and_means(
    score: Score, arms: Mapping[str, pd.DataFrame], looks: Mapping[str, Look], simulated: bool
) -> Chart:
    """Each arm's table has a row per participant and a column per timepoint. A person's points are joined."""
    timepoints = list(next(iter(arms.values())))
    is_once = len(timepoints) == 1
    titles = [""] if is_once or len(arms) == 1 else list(arms)
    x_label, places = time_axis(timepoints)
    with panels(titles, simulated) as figure:
        rng = np.random.default_rng(0)
        for at, (arm, table) in enumerate(arms.items()):
            axes, look, values = figure.axes[0 if is_once else at], looks[arm], table.to_numpy(dtype=float)
            if is_once:  # The arms stand side by side, each with its people to the left of its mean.
                people_x, mean_x = np.array([at - 0.1]), np.array([at + 0.15])
            else:
                people_x = mean_x = np.array(places if x_label else range(len(places)), dtype=float)
            x = people_x + rng.uniform(-0.1, 0.1, (len(values), 1))
            pale = {"alpha": float(np.clip(1.5 / np.sqrt(len(values)), 0.12, 0.45))}
            pale["rasterized"] = values.size > MOST_VECTOR_POINTS
            paths = [np.column_stack([own, y])[~np.isnan(y)] for own, y in zip(x, values, strict=True)]
            if not is_once:
                axes.add_collection(LineCollection(paths, colors=look.colour, linewidths=0.5, **pale))
            axes.scatter(x, values, 12 if is_once else 5, look.colour, linewidths=0, **pale)
            _mean_and_bar(axes, mean_x, _means(list(values.T)), look, linewidth=1.8, elinewidth=1.2)
            if x_label:
                axes.xaxis.set_major_locator(MaxNLocator(12 // len(titles), integer=True))
        if is_once:
            figure.name_places(list(arms) if len(arms) > 1 else timepoints)
            x_label = timepoints[0] if len(arms) > 1 else ""
        elif not x_label:
            figure.name_places(timepoints)
        low, high = figure.axes[0].get_ylim()
        for cutoff in (one for one in score.cutoffs if abs(one - np.clip(one, low, high)) < (high - low) / 2):
            for axes in figure.axes:
                axes.axhline(cutoff, color="#6b7480", linestyle="--", linewidth=0.7, zorder=1)
            axes.annotate(f" {cutoff:g}", (1, cutoff), xycoords=("axes fraction", "data"), va="center", fontsize=7)
        _limit_y(figure, heading(score), pd.concat(arms.values()).to_numpy(dtype=float), score.kind is int)
        return figure.finished(heading(score), x_label, heading(score))


def curves(
    curve: Curve,
    by_panel: Mapping[str, Lines],
    looks: Mapping[str, Look],
    simulated: bool,
    *,
    across: int | None = None,
    is_whole: bool = False,
) -> Chart:
    """The mean over participants at each x, in a band of its 95% interval. The axis follows the means."""
    every = pd.concat([rows[curve.x] for lines in by_panel.values() for rows in lines.values()])
    names = None if pd.api.types.is_numeric_dtype(every) else list(every.groupby(every, observed=True).groups)
    with panels(list(by_panel), simulated, across) as figure:
        drawn = []
        for axes, lines in zip(figure.axes, by_panel.values(), strict=True):
            for name, rows in lines.items():
                points = dict(list(rows.dropna(subset=curve.y).groupby(curve.x, observed=True)[curve.y]))
                if not points:
                    continue
                x, means, look = (
                    [names.index(x) if names else x for x in points],
                    _means([*points.values()]),
                    looks[name],
                )
                means.loc[(means["n"] < FEWEST_FOR_A_BAND) | (len(lines) > MOST_BANDS), ["ci_low", "ci_high"]] = np.nan
                if len(x) == 1:
                    _mean_and_bar(axes, x, means, look, elinewidth=1)
                axes.fill_between(x, means["ci_low"], means["ci_high"], color=look.colour, alpha=0.14, linewidth=0)
                axes.plot(x, means["mean"], marker=look.marker, color=look.colour, markersize=2.8, lw=1.1, label=name)
                drawn.append(means)
            if not names:
                across_panel = 8 // min(3, len(by_panel)) + 1
                axes.xaxis.set_major_locator(MaxNLocator(across_panel, integer=bool((every % 1 == 0).all())))
                margin = 0.06 * (every.max() - every.min()) or 1
                axes.set_xlim(every.min() - margin, every.max() + margin)
        if names:
            figure.name_places([str(name).replace("_", " ") for name in names])
        means = pd.concat(drawn)
        if reach := means["mean"].max() - means["mean"].min():
            low = np.clip(means[["mean", "ci_low"]].min(axis=None), means["mean"].min() - BAND_ROOM * reach, None)
            high = np.clip(means[["mean", "ci_high"]].max(axis=None), None, means["mean"].max() + BAND_ROOM * reach)
            figure.axes[0].set_ylim(low - 0.05 * reach, high + 0.05 * reach)
        _limit_y(figure, curve.y_label, means["mean"], is_whole)
        figure.add_legend(curve.series.replace("_", " ").capitalize() if curve.series else "")
        return figure.finished(curve.title, curve.x_label, curve.y_label)


def by_level(
    score: Score, column: str, by_panel: Mapping[str, Lines], looks: Mapping[str, Look], simulated: bool
) -> Chart:
    """At each level, every participant as a dot, and each arm's mean and interval."""
    every = pd.concat([rows for arms in by_panel.values() for rows in arms.values()])
    levels = list(every["level"].cat.categories)
    with panels(list(by_panel), simulated, 1 if len(levels) > 3 else None) as figure:
        rng = np.random.default_rng(0)
        for axes, arms in zip(figure.axes, by_panel.values(), strict=True):
            width = 0.7 / len(arms)
            for at, (arm, rows) in enumerate(arms.items()):
                places = np.arange(len(levels)) + width * (at + 0.5) - 0.35
                x = places[rows["level"].cat.codes] - width * rng.uniform(0.1, 0.35, len(rows))
                is_crowded = len(rows) > MOST_VECTOR_POINTS
                axes.scatter(x, rows[score.name], 8, looks[arm].colour, alpha=0.4, linewidths=0, rasterized=is_crowded)
                means = _means([rows.loc[rows["level"] == level, score.name] for level in levels])
                _mean_and_bar(axes, places + width / 8, means, looks[arm], linestyle="", elinewidth=1.2, label=arm)
        figure.name_places(levels)
        figure.add_legend()
        _limit_y(figure, heading(score), numbers(every[score.name]))
        return figure.finished(f"{heading(score)} by {shortened(column)}", shortened(column, 30), heading(score))
