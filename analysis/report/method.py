"""The Method section: what was done, as the study file, the roster and the runs record it."""

from collections.abc import Mapping

from analysis.records.problems import Problems
from analysis.records.run_format.meta import Meta
from analysis.report import method_analysis, method_design
from analysis.report.apparatus import apparatus_paragraph
from analysis.report.method_findings import findings_paragraph
from analysis.report.procedures import MetaByRun, answer_keys_sentence, procedure_paragraphs
from analysis.report.references import references_cited
from analysis.statistics.contrasts import Comparison
from analysis.statistics.findings import Findings
from analysis.statistics.sample import Measure


def method_section(
    comparison: Comparison,
    findings: Findings,
    metas: Mapping[Measure, MetaByRun],
    flag_meanings: Mapping[str, str],
    problems: Problems,
) -> dict[str, list[str]]:
    """Return the paragraphs of the Method section, by heading. A heading with nothing to say is left out."""
    sample = comparison.sample
    # The section describes only the runs that count.
    counted_metas = {}
    all_counted_metas: list[Meta] = []
    for measure in sample.measures:
        if len(measure.runs):
            counted_metas[measure] = {run: meta for run, meta in metas[measure].items() if run in measure.runs.index}
            all_counted_metas += counted_metas[measure].values()

    paragraphs = {
        "Participants": [method_design.participants_paragraph(comparison, findings)],
        "Randomisation": [method_design.randomisation_paragraph(sample)],
        "Schedule": method_design.schedule_paragraphs(sample),
        "Amendments": method_design.amendment_paragraphs(sample),
        "Apparatus": [apparatus_paragraph(sample, all_counted_metas)],
    }
    for measure, meta_by_run in counted_metas.items():
        task_paragraphs = paragraphs.setdefault(measure.title, [])
        task_paragraphs += procedure_paragraphs(measure.scorer, measure.runs, meta_by_run, problems)
        task_paragraphs.append(answer_keys_sentence(measure.scorer, meta_by_run))
    paragraphs["Exclusions"] = [method_analysis.exclusions_paragraph(comparison, flag_meanings)]
    paragraphs["Analysis"] = [findings_paragraph(findings), *method_analysis.analysis_paragraphs(comparison)]

    whole_text = " ".join(" ".join(texts) for texts in paragraphs.values())
    paragraphs["References"] = references_cited(whole_text, [measure.scorer for measure in sample.measures])

    section = {}
    for title, texts in paragraphs.items():
        if any(texts):
            section[title] = [text for text in texts if text]
    return section
