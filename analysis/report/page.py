"""Putting the report and its figures together."""

import base64
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from markupsafe import Markup, escape

from analysis.reading.progress import track
from analysis.records.problems import Problems
from analysis.records.results_folder import FIGURES
from analysis.report import checks
from analysis.report.baseline import baseline_table, correlation_table
from analysis.report.by_level import level_plots, level_tables
from analysis.report.flow import FlowChart, build_flow_chart, describe_design
from analysis.report.formatting import Table
from analysis.report.headline import first_primary_contrast, primary_sentences
from analysis.report.method import method_section
from analysis.report.participant_pages import build_participant_pages
from analysis.report.procedures import read_metas
from analysis.report.results import ResultPart, result_parts, zero_tests_table
from analysis.report.section import NO_ARM, Section
from analysis.report.style import Chart, Look, arm_looks
from analysis.report.task_plots import score_plot, section_plots
from analysis.report.task_tables import section_cautions, section_tables
from analysis.scoring.quality import all_flags
from analysis.statistics.contrasts import Comparison
from analysis.statistics.findings import Findings
from analysis.statistics.levels import Levels
from analysis.statistics.plan import Plan
from analysis.statistics.sample import Sample
from conditions.config.code_identity import code_identity, describe_code
from conditions.tables.lab_columns import tidy_name
from conditions.tables.table import unused_name

LONGEST_FILE_NAME = 80
_STATISTICAL_SYMBOL = re.compile(r"\b([Ftr](?=\(\d)|([pMNngd]|SD)(?= (=|&lt;|&gt;) ))")


@dataclass(frozen=True)
class Picture:
    """Holds a plot as the page shows it."""

    title: str
    source: str  # The whole SVG as a data URL, so that the page needs no other file.
    file: str  # Its path in the results folder, without the suffix.


@dataclass(frozen=True)
class ResultContent:
    """Holds one part of the results, with its plots as the page shows them."""

    part: ResultPart
    pictures: Sequence[Picture]


@dataclass(frozen=True)
class StudyContent:
    """Holds what report.html says of one sample as a whole."""

    simulated: bool
    design: str
    flow: FlowChart
    baseline: Table
    primary_sentences: Sequence[str]
    primary_picture: Picture | None
    results: Sequence[ResultContent]
    correlations: Table
    method: Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class SectionContent:
    """Holds what report.html shows of one task under one protocol."""

    title: str
    simulated: bool
    cautions: Sequence[str]
    pictures: Sequence[Picture]
    tables: Sequence[Table]


class FigureFolder:
    """Gathers the files of the figures folder, as the plots are made."""

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self.lacks_letters = False

    def add(self, chart: Chart, name: str, simulated: bool) -> Picture:
        """Add a plot as SVG and PNG under an unused name, and return it for the page."""
        stem = tidy_name(name)[:LONGEST_FILE_NAME]
        if simulated:
            stem = f"simulated_{stem}"
        taken_stems = {Path(file).stem for file in self.files}
        path = f"{FIGURES}/{unused_name(stem, taken_stems)}"
        self.files[f"{path}.svg"] = chart.svg
        self.files[f"{path}.png"] = chart.png
        if chart.lacks_letters:
            self.lacks_letters = True
        source = "data:image/svg+xml;base64," + base64.b64encode(chart.svg).decode("ascii")
        return Picture(chart.title, source, path)


def render(
    comparisons: Sequence[Comparison],
    results: Mapping[str, pd.DataFrame],
    *,
    findings: Sequence[Findings],
    levels: Sequence[Levels],
    plan: Plan,
    flags: Mapping[str, str],
    problems: Problems,
    progress: bool,
) -> dict[str, str | bytes]:
    """Return report.html, participants.html and the figures, by file name.

    Args:
        comparisons: One for the real participants and one for the models, where there are any.
        results: The tables of `analyze`, by name.
        findings: One for each of `comparisons`.
        levels: The breakdowns of `--by`.
        plan: The analysis plan.
        flags: The meaning of each flag.
        problems: What was wrong with the input. More may be added.
        progress: Whether to show a progress bar.
    """
    samples = [comparison.sample for comparison in comparisons]
    sections = _sections_in_order(comparisons)
    findings_by_sample = dict(zip(samples, findings, strict=True))
    looks = _looks_of_all_arms(samples)
    metas = {section.measure: read_metas(section.measure.all_runs, problems) for section in sections}
    figures = FigureFolder()

    studies = []
    for comparison, samples_findings in zip(comparisons, findings, strict=True):
        method = method_section(comparison, samples_findings, metas, flags, problems)
        studies.append(_study_content(comparison, samples_findings, method, results["reliability"], looks, figures))
    section_contents = []
    for section in track(sections, "Report", progress):
        section_contents.append(
            _section_content(section, findings_by_sample[section.sample], results, levels, looks, figures)
        )
    if figures.lacks_letters:
        message = (
            "No font here has all the letters of the study's names, so some PNG files show boxes. Use the SVG files."
        )
        problems.add("warning", FIGURES, message)

    on_both_pages = {
        "study_name": _study_name(samples),
        "made_by": f"{describe_code(code_identity())}, {date.today().isoformat()}",
        "has_simulated_data": any(sample.simulated for sample in samples),
        "has_real_data": any(not sample.simulated for sample in samples),
        "flag_meanings": all_flags(section.measure.scorer for section in sections),
    }
    # The report is forwarded, so it is given nothing that names a participant or that was typed about one.
    report = _fill_template(
        "report.html",
        **on_both_pages,
        error_count=len(problems.errors),
        departures=plan.departures,
        studies=studies,
        arm_colours={arm: look.colour for arm, look in looks.items()},
        sections=section_contents,
        runs_read=checks.runs_read_table(sections),
        timing=checks.timing_table(sections, metas),
        flag_counts=checks.flag_counts_table(sections),
    )
    for_the_lab = _fill_template(
        "participants.html",
        **on_both_pages,
        problems=checks.problems_table(problems),
        flagged_runs=checks.flagged_runs_table(sections),
        exclusions=checks.exclusions_table(samples),
        amendments=checks.amendments_table(samples),
        pages=build_participant_pages(sections),
    )
    return {"report.html": report, "participants.html": for_the_lab, **figures.files}


def _sections_in_order(comparisons: Sequence[Comparison]) -> list[Section]:
    """Put real runs before simulated runs, and the tests before the training, which has no baseline."""
    sections = []
    for comparison in comparisons:
        sections += [Section(comparison, measure) for measure in comparison.sample.measures]

    def sort_key(section: Section) -> tuple[bool, bool]:
        lacks_baseline = section.measure.runs_at(section.sample.baseline).empty
        return section.sample.simulated, lacks_baseline

    return sorted(sections, key=sort_key)


def _looks_of_all_arms(samples: Sequence[Sample]) -> dict[str, Look]:
    arms = []
    for sample in samples:
        arms += sample.arms
    distinct_arms = list(dict.fromkeys([*arms, NO_ARM]))
    controls = [sample.control for sample in samples if sample.control]
    return arm_looks(distinct_arms, controls[0] if controls else None)


def _study_name(samples: Sequence[Sample]) -> str:
    for sample in samples:
        if sample.study:
            return sample.study.file.name
    return "Numbooth report"


def _study_content(
    comparison: Comparison,
    findings: Findings,
    method: Mapping[str, Sequence[str]],
    reliability: pd.DataFrame,
    looks: Mapping[str, Look],
    figures: FigureFolder,
) -> StudyContent:
    sample = comparison.sample
    primary_picture = None
    primary = first_primary_contrast(comparison)
    if primary:
        chart = score_plot(Section(comparison, primary.measure), primary.score, looks)
        primary_picture = figures.add(chart, "primary", sample.simulated)
    results = []
    for part in result_parts(findings):
        pictures = [
            figures.add(plot, f"result_{plot.title.replace('%', 'pct')}", sample.simulated) for plot in part.plots
        ]
        results.append(ResultContent(part, pictures))
    return StudyContent(
        simulated=sample.simulated,
        design=describe_design(sample),
        flow=build_flow_chart(comparison),
        baseline=baseline_table(comparison, findings),
        primary_sentences=primary_sentences(comparison) if len(sample.arms) > 1 else [],
        primary_picture=primary_picture,
        results=results,
        correlations=correlation_table(sample, reliability),
        method=method,
    )


def _section_content(
    section: Section,
    findings: Findings,
    results: Mapping[str, pd.DataFrame],
    levels: Sequence[Levels],
    looks: Mapping[str, Look],
    figures: FigureFolder,
) -> SectionContent:
    pictures = []
    for chart in level_plots(section, levels, looks) + section_plots(section, looks):
        # The file is named like a column of people.csv: by the task, its protocol and step, and what is shown.
        name = section.measure.column(chart.title.replace("%", "pct"), "")
        pictures.append(figures.add(chart, name, section.sample.simulated))
    tables = level_tables(section, levels) + section_tables(section, results)
    tables.append(zero_tests_table(findings, section.measure, section.key_timepoints))
    return SectionContent(
        title=section.measure.title,
        simulated=section.sample.simulated,
        cautions=section_cautions(section),
        pictures=pictures,
        tables=[table for table in tables if table.rows],
    )


def _with_italic_symbols(sentence: str) -> Markup:
    """Return a sentence as HTML, with its statistical symbols set as APA style has them."""
    html = _STATISTICAL_SYMBOL.sub(r"<i>\g<0></i>", str(escape(sentence)))
    return Markup(html.replace("ηp² =", "η<sub>p</sub>² =").replace("zcc =", "<i>z</i><sub>cc</sub> ="))


def _fill_template(template_name: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["apa"] = _with_italic_symbols
    return environment.get_template(template_name).render(values)
