"""Putting the report and its figures together."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from analysis.reading.progress import track
from analysis.records.problems import Problems
from analysis.records.results_folder import FIGURES
from analysis.report import by_level, checks, headline, opening, people, procedures, task_plots, task_tables
from analysis.report.method import method
from analysis.report.section import NO_ARM, Section
from analysis.report.style import Chart, Look, arm_looks
from analysis.scoring.quality import all_flags
from analysis.statistics.contrasts import Comparison
from analysis.statistics.levels import Levels
from analysis.statistics.plan import Plan
from conditions.tables.lab_columns import tidy_name
from conditions.tables.table import unused_name

LONGEST_FILE_NAME = 80


@dataclass
class Figures:
    """The files of the figures folder, gathered as the page shows them."""

    files: dict[str, bytes] = field(default_factory=dict)
    lack_letters: bool = False

    def shown(self, charts: Iterable[Chart], section: Section, name: str | None = None) -> list[dict[str, str]]:
        pictures = []
        for chart in charts:
            stem = tidy_name(name or section.measure.column(chart.title.replace("%", "pct"), ""))[:LONGEST_FILE_NAME]
            taken = {Path(file).stem for file in self.files}
            stem = unused_name(f"simulated_{stem}" if section.sample.simulated else stem, taken)
            self.files |= {f"{FIGURES}/{stem}.svg": chart.svg, f"{FIGURES}/{stem}.png": chart.png}
            self.lack_letters |= chart.lacks_letters
            source = "data:image/svg+xml;base64," + base64.b64encode(chart.svg).decode("ascii")
            pictures.append({"title": chart.title, "source": source, "file": f"{FIGURES}/{stem}"})
        return pictures


def render(
    comparisons: Sequence[Comparison],
    results: Mapping[str, pd.DataFrame],
    *,
    levels: Sequence[Levels],
    plan: Plan,
    flags: Mapping[str, str],
    problems: Problems,
    progress: bool,
) -> dict[str, str | bytes]:
    """Give report.html, participants.html and the figures, by file name."""
    samples = [comparison.sample for comparison in comparisons]
    sections = [Section(one, measure) for one in comparisons for measure in one.sample.measures]
    # The tests come before the training, which has no baseline.
    sections.sort(key=lambda one: (one.sample.simulated, one.measure.at(one.sample.baseline).empty))
    arms = list(dict.fromkeys([*(arm for sample in samples for arm in sample.arms), NO_ARM]))
    looks = arm_looks(arms, next((sample.control for sample in samples if sample.control), None))
    figures, metas = Figures(), {one.measure: procedures.metas_of(one.measure.every, problems) for one in sections}
    studies = [
        {
            **_opening(one, figures, looks),
            "correlations": opening.correlation_table(one.sample, results["reliability"]),
            "method": method(one, metas, flags, problems),
        }
        for one in comparisons
    ]
    parts = []
    for section in track(sections, "Report", progress):
        plots = [*by_level.plots(section, levels, looks), *task_plots.plots(section, looks)]
        tables = (*by_level.tables(section, levels), *task_tables.tables(section, results))
        parts.append(
            {
                "title": section.measure.title,
                "simulated": section.sample.simulated,
                "plots": figures.shown(plots, section),
                "tables": [table for table in tables if table.rows],
                "cautions": list(task_tables.cautions(section)),
            }
        )
    if figures.lack_letters:
        message = (
            "No font here has all the letters of the study's names, so some PNG files show boxes. Use the SVG files."
        )
        problems.add("warning", FIGURES, message)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    on_both = {
        "name": next((sample.study.file.name for sample in samples if sample.study), "Numbooth report"),
        "made": f"Numbooth {version('numbooth')}, {date.today().isoformat()}",
        "simulated": [sample.simulated for sample in samples],
        "flags": all_flags(section.measure.scorer for section in sections),
    }
    # The report is forwarded, so it is given nothing that names a person or that was typed about one.
    report = environment.get_template("report.html").render(
        on_both,
        departures=plan.departures,
        studies=studies,
        sections=parts,
        runs_read=checks.runs_read(sections),
        timing=checks.timing(sections, metas),
        flag_counts=checks.flag_counts(sections),
        errors=len(problems.errors),
    )
    for_the_lab = environment.get_template("participants.html").render(
        on_both,
        problems=checks.troubles(problems),
        flagged=checks.flagged(sections),
        excluded=checks.excluded(samples),
        people=people.pages(sections),
    )
    return {"report.html": report, "participants.html": for_the_lab, **figures.files}


def _opening(comparison: Comparison, figures: Figures, looks: Mapping[str, Look]) -> dict[str, Any]:
    sample, plots = comparison.sample, []
    for contrast in comparison.with_role("primary")[:1]:
        section = Section(comparison, contrast.measure)
        plots = figures.shown([task_plots.score_plot(section, contrast.score, looks)], section, "primary")
    return {
        "simulated": sample.simulated,
        "design": opening.design(sample),
        "flow": opening.flow(comparison),
        "colours": {arm: look.colour for arm, look in looks.items()},
        "baseline": opening.baseline_table(comparison),
        "result": headline.primary_sentences(comparison) if len(sample.arms) > 1 else [],
        "plots": plots,
    }
