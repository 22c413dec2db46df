"""The plots and tables of `analyze --by`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import pandas as pd

from analysis.report import charts
from analysis.report.formatting import Table, decimals_for, heading, mean_to_show, with_interval
from analysis.report.section import Section
from analysis.report.style import Chart, Look
from analysis.scorer import Score
from analysis.statistics.levels import Levels

MOST_LEVELS = 30
EMPTY_LEVEL = "(empty)"


@dataclass(frozen=True)
class _Breakdown:
    """Holds what one section shows for one column of `--by`."""

    levels: Levels
    rows: pd.DataFrame  # For each run that counts and each `level`, with the run's `timepoint` and `arm`.
    scores: list[Score]  # Those that have a value.

    @property
    def level_count(self) -> int:
        return int(self.rows["level"].nunique())


def level_plots(section: Section, all_levels: Iterable[Levels], looks: Mapping[str, Look]) -> list[Chart]:
    """Plot each score by each column of `--by`, with a panel for each timepoint."""
    plots = []
    for breakdown in _breakdowns(section, all_levels):
        if breakdown.level_count > MOST_LEVELS:
            continue
        has_several_timepoints = breakdown.rows["timepoint"].nunique() > 1
        rows_by_panel = {}
        for timepoint, rows in breakdown.rows.groupby("timepoint", sort=False):
            title = timepoint if has_several_timepoints else ""
            rows_by_panel[title] = dict(list(rows.groupby("arm", sort=False)))
        column = breakdown.levels.factor.label
        for score in breakdown.scores:
            plots.append(charts.plot_levels(score, column, rows_by_panel, looks, section.sample.simulated))
    return plots


def level_tables(section: Section, all_levels: Iterable[Levels]) -> list[Table]:
    """Return a table of means for each column of `--by`."""
    return [_table_of_means(breakdown) for breakdown in _breakdowns(section, all_levels)]


def _breakdowns(section: Section, all_levels: Iterable[Levels]) -> list[_Breakdown]:
    """Return a breakdown for each column of `--by` in which this section's trials have a level."""
    if not section.key_timepoints:
        return []
    breakdowns = []
    for levels in all_levels:
        if levels.task.scorer is not section.measure.scorer:
            continue
        rows = _rows_of_section(section, levels)
        if (rows["level"] != EMPTY_LEVEL).any():
            after_trial_count = levels.measures[1:]
            scores = [score for score in after_trial_count if rows[score.name].notna().any()]
            breakdowns.append(_Breakdown(levels, rows, scores))
    return breakdowns


def _rows_of_section(section: Section, levels: Levels) -> pd.DataFrame:
    counted_rows = levels.counted_rows
    tables = []
    for timepoint, runs_by_arm in section.runs_by_timepoint_and_arm().items():
        for arm, runs in runs_by_arm.items():
            group_rows = counted_rows[counted_rows["run_index"].isin(runs.index)]
            tables.append(group_rows.assign(timepoint=timepoint, arm=arm))
    rows = pd.concat(tables)
    used_levels = rows["level"].cat.remove_unused_categories()
    return rows.assign(level=used_levels.cat.rename_categories({**levels.factor.words, "": EMPTY_LEVEL}))


def _table_of_means(breakdown: _Breakdown) -> Table:
    column = breakdown.levels.factor.label
    if breakdown.level_count > MOST_LEVELS:
        file = f"{breakdown.levels.file_stem}.csv"
        message = f"Its {breakdown.level_count} levels are too many to plot. They are in {file}."
        return Table(f"By {column}", [""], [[message]])

    rows = breakdown.rows
    varying_keys = [key for key in ("timepoint", "arm") if rows[key].nunique() > 1]
    decimals = {score.name: decimals_for(score.name, rows[score.name]) for score in breakdown.scores}
    table_rows = []
    for _, group_rows in rows.groupby(["timepoint", "arm"], sort=False):
        for level, level_rows in group_rows.groupby("level", observed=True):
            cells = [level_rows[key].iloc[0] for key in varying_keys]
            cells += [level, len(level_rows)]
            for score in breakdown.scores:
                mean = mean_to_show(level_rows[score.name], score.is_share)
                cells.append(with_interval(mean, "mean", decimals[score.name]))
            table_rows.append(cells)

    text_headings = [key.capitalize() for key in varying_keys] + [column]
    header = [*text_headings, "n", *(heading(score) for score in breakdown.scores)]
    caption = f"By {column}: means over participants [95% interval]"
    return Table(caption, header, table_rows, text_columns=len(text_headings))
