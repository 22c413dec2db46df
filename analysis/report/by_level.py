"""The plots and tables of `analyze --by`."""

from collections.abc import Iterable, Iterator

import pandas as pd

from analysis.report import charts
from analysis.report.formatting import Table, heading, with_interval
from analysis.report.sections import Cohort
from analysis.scorer import Score
from analysis.statistics.groups import mean_interval, numbers
from analysis.statistics.levels import Levels

MOST_LEVELS = 30
EMPTY = "(empty)"


def _shown(cohort: Cohort, every: Iterable[Levels]) -> Iterator[tuple[Levels, dict[str, pd.DataFrame], list[Score]]]:
    """Each column that this cohort has, with its rows by group and the measures that have a value."""
    for levels in every:
        if levels.scored.scorer is cohort.scored.scorer:
            rows = levels.rows.assign(level=levels.rows["level"].cat.rename_categories(lambda text: text or EMPTY))
            groups = {name: rows[rows["run_index"].isin(runs.index)] for name, runs in cohort.groups().items()}
            if groups and ((own := pd.concat(groups.values()))["level"] != EMPTY).any():
                kept = own["level"].cat.remove_unused_categories().dtype
                groups = {
                    name: part.assign(level=part["level"].astype(object).astype(kept)) for name, part in groups.items()
                }
                yield levels, groups, [one for one in levels.measures[1:] if own[one.name].notna().any()]


def _names(groups: dict[str, pd.DataFrame]) -> list[str]:
    return list(next(iter(groups.values()))["level"].cat.categories)


def plots(cohort: Cohort, every: Iterable[Levels]) -> Iterator[charts.Chart]:
    for levels, groups, measures in _shown(cohort, every):
        for measure in measures if len(_names(groups)) <= MOST_LEVELS else ():
            yield charts.by_level(measure, levels.name, _names(groups), groups, cohort.simulated)


def tables(cohort: Cohort, every: Iterable[Levels]) -> Iterator[Table]:
    for levels, groups, measures in _shown(cohort, every):
        if (count := len(_names(groups))) > MOST_LEVELS:
            message = f"Its {count} levels are too many to plot. They are in {levels.file_stem}.csv."
            yield Table(f"By {levels.name}", [""], [[message]])
            continue
        rows = [
            [
                level,
                name,
                len(part),
                *(with_interval(mean_interval(numbers(part[one.name])), "mean", one.name) for one in measures),
            ]
            for name, group in groups.items()
            for level, part in group.groupby("level", observed=True)
        ]
        header = [levels.name, "Group", "n", *map(heading, measures)]
        yield Table(f"By {levels.name}: means over participants [95% interval]", header, rows, 2)
