"""The plots and tables of `analyze --by`."""

from collections.abc import Iterable, Iterator, Mapping

import pandas as pd

from analysis.report import charts
from analysis.report.formatting import Table, decimals_for, heading, with_interval
from analysis.report.section import Section
from analysis.report.style import Chart, Look
from analysis.scorer import Score
from analysis.statistics.groups import mean_interval, numbers
from analysis.statistics.levels import Levels

MOST_LEVELS = 30
EMPTY = "(empty)"


def _shown(section: Section, every: Iterable[Levels]) -> Iterator[tuple[Levels, pd.DataFrame, list[Score]]]:
    """Each column that this section has, with its rows and the measures that have a value."""
    groups = section.groups()
    for levels in (one for one in every if one.task.scorer is section.measure.scorer and groups):
        counted = levels.counted_rows
        rows = pd.concat(
            counted[counted["run_index"].isin(runs.index)].assign(timepoint=name, arm=arm)
            for name, arms in groups.items()
            for arm, runs in arms.items()
        )
        names = rows["level"].cat.remove_unused_categories().cat.rename_categories(lambda text: text or EMPTY)
        if (names != EMPTY).any():
            yield levels, rows.assign(level=names), [one for one in levels.measures[1:] if rows[one.name].notna().any()]


def plots(section: Section, every: Iterable[Levels], looks: Mapping[str, Look]) -> Iterator[Chart]:
    for levels, rows, measures in _shown(section, every):
        is_once = rows["timepoint"].nunique() == 1
        by_panel = {
            "" if is_once else name: dict(list(own.groupby("arm", sort=False)))
            for name, own in rows.groupby("timepoint", sort=False)
        }
        for measure in measures if rows["level"].nunique() <= MOST_LEVELS else ():
            yield charts.by_level(measure, levels.name, by_panel, looks, section.sample.simulated)


def tables(section: Section, every: Iterable[Levels]) -> Iterator[Table]:
    for levels, rows, measures in _shown(section, every):
        if (count := rows["level"].nunique()) > MOST_LEVELS:
            message = f"Its {count} levels are too many to plot. They are in {levels.file_stem}.csv."
            yield Table(f"By {levels.name}", [""], [[message]])
            continue
        keys = [name for name in ("timepoint", "arm") if rows[name].nunique() > 1]
        decimals = {one.name: decimals_for(one.name, rows[one.name]) for one in measures}
        cells = [
            [
                *own[keys].iloc[0],
                level,
                len(own),
                *(with_interval(mean_interval(numbers(own[name])), "mean", decimals[name]) for name in decimals),
            ]
            for _, group in rows.groupby(["timepoint", "arm"], sort=False)
            for level, own in group.groupby("level", observed=True)
        ]
        header = [*map(str.capitalize, keys), levels.name, "n", *map(heading, measures)]
        yield Table(f"By {levels.name}: means over participants [95% interval]", header, cells, len(keys) + 1)
