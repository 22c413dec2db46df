"""Answering the questions of the plan and the options, and saying which of them the data cannot answer.

An option that can be followed in no sample is refused, with nothing written. A question in the written plan goes into
problems.csv instead, since the rest of the results are still wanted while a study is under way.
"""

from collections.abc import Sequence

import pandas as pd

from analysis.records.problems import Problems
from analysis.records.run_format.names import PREFIX
from analysis.statistics.ancova import Unsupported
from analysis.statistics.cells import RUN_FACTORS, run_sets, trial_columns_of
from analysis.statistics.correlations import planned_correlation
from analysis.statistics.covariates import covariates_of
from analysis.statistics.effects import analyse_runs
from analysis.statistics.factors import column_meant, columns_to_offer
from analysis.statistics.findings import Findings, Unanswered
from analysis.statistics.findings_warnings import warnings_about
from analysis.statistics.natural_groups import Grouping, group_by, planned_references
from analysis.statistics.sample import WHY_NOT_IN_THE_SAMPLE, Sample
from analysis.statistics.score_tests import (
    compare_case,
    compare_groups,
    compare_with_zero,
)
from conditions.config.ids import folded
from conditions.errors import NumboothError, did_you_mean, in_words
from conditions.study.analysis_plan import AnovaDesign
from conditions.tables.lab_columns import tidy_name

MOST_REFUSALS_SHOWN = 6  # An option can be refused once for each task and visit.


def find_all(samples: Sequence[Sample], problems: Problems) -> list[Findings]:
    """Answer every question for each sample."""
    all_findings = [_find(sample) for sample in samples]
    _refuse_options_that_fit_no_sample(all_findings)
    for findings in all_findings:
        # Model participants that lie among real ones are seldom what a question is about.
        is_main_sample = findings is all_findings[0]
        _report_problems(findings, problems, is_main_sample)
    return all_findings


def _find(sample: Sample) -> Findings:
    findings = Findings(sample)
    for name in planned_references(sample):
        if name not in sample.people and name not in sample.plan.between:
            why = f"nobody has a value of {name}. {did_you_mean(name, sample.people.columns)}"
            findings.unanswered.append(Unanswered(f"The choice of a reference for {name}", why))
    groupings = {}
    why_no_groups = {}
    for name in sample.plan.between:
        try:
            groupings[name] = group_by(sample, name)
        except Unsupported as refusal:
            why_no_groups[name] = str(refusal)

    for number, design in enumerate(sample.plan.designs, start=1):
        between = [tidy_name(name) for name in design.between]
        faults = [why_no_groups[name] for name in between if name in why_no_groups]
        if faults:
            findings.unanswered.append(Unanswered(_question_of(design), faults[0], design))
        else:
            _add_anovas(findings, design, number, [groupings[name] for name in between])
    findings.groupings = list(groupings.values())
    _add_comparisons(findings, findings.groupings)
    _add_cases(findings)
    findings.zero_tests = compare_with_zero(sample, findings.groupings)
    for pair in sample.plan.written.correlations:
        try:
            findings.correlations.append(planned_correlation(sample, pair))
        except Unsupported as refusal:
            findings.unanswered.append(Unanswered(f"The correlation of {pair.x} with {pair.y}", str(refusal)))
    return findings


def _question_of(design: AnovaDesign, of_what: str = "") -> str:
    subject = of_what or design.task
    return f"The analysis{f' of {subject}' if subject else ''} by {in_words(design.factors)}"


def _add_anovas(findings: Findings, design: AnovaDesign, number: int, groupings: Sequence[Grouping]) -> None:
    sample = findings.sample
    all_run_sets = list(run_sets(sample, design))
    if not all_run_sets:
        findings.unanswered.append(_why_no_runs(sample, design))
        return
    # An option may ask for what the plan already has for some task.
    planned_tasks = [one.task for one in sample.plan.written.designs if one.task and one.for_any_task() == design]
    anovas = []
    refusals = {}
    for run_set in all_run_sets:
        if run_set.task.scorer.name in planned_tasks:
            continue
        try:
            anovas.append(analyse_runs(sample, run_set, design, number, groupings))
        except Unsupported as refusal:
            visit = f" at {run_set.timepoint}" if run_set.timepoint and len(sample.timepoints) > 1 else ""
            refusals[_question_of(design, run_set.task.scorer.name + visit)] = str(refusal)
    findings.anovas += anovas
    # A design that fits one task or visit need not fit the others.
    findings.unanswered += [Unanswered(question, why, design, not anovas) for question, why in refusals.items()]


def _why_no_runs(sample: Sample, design: AnovaDesign) -> Unanswered:
    tasks = [task for task in sample.tasks if design.task in (None, task.scorer.name)]
    names = trial_columns_of(design)
    question = _question_of(design)
    if tasks and not any(all(column_meant(task, name) for name in names) for task in tasks):
        for name in names:
            if any(column_meant(task, name) for task in tasks) and name not in sample.people:
                continue
            if name in sample.people:
                return Unanswered(
                    question, f"{name} divides the participants. Give it as a factor between people", design
                )
            hint = did_you_mean(name, [*columns_to_offer(tasks), *RUN_FACTORS])
            return Unanswered(question, f"no test trials have a column '{name}'. {hint}", design)
        return Unanswered(question, "no one task has all of these columns", design)
    return Unanswered(
        question, "no run that counts is of the task, protocol, step and visit that it needs", design, False
    )


def _add_comparisons(findings: Findings, groupings: Sequence[Grouping]) -> None:
    if not groupings:
        return
    try:
        findings.covariates = covariates_of(findings.sample)
    except Unsupported as refusal:
        findings.unanswered.append(Unanswered("The comparison of the groups", str(refusal)))
        return
    findings.comparisons = compare_groups(findings.sample, groupings, findings.covariates)


def _add_cases(findings: Findings) -> None:
    sample = findings.sample
    spellings = {folded(participant): participant for participant in sample.people.index}
    participants = {asked: spellings.get(folded(asked.removeprefix(PREFIX))) for asked in sample.plan.cases}
    for asked, participant in participants.items():
        try:
            if participant is None:
                raise Unsupported(f"there is no participant {asked}. {did_you_mean(asked, spellings.values())}")
            if sample.why_not_counted[participant]:
                words = WHY_NOT_IN_THE_SAMPLE[sample.why_not_counted[participant]]
                raise Unsupported(f"{participant} is in no figure, as someone {words}")
            controls = _controls(sample).difference([other for other in participants.values() if other])
        except Unsupported as refusal:
            # A rehearsal cannot have the real case that the plan names.
            is_error = not sample.simulated or asked in sample.plan.cases_asked
            findings.unanswered.append(Unanswered("The test of a single case", str(refusal), asked, is_error))
            continue
        if not any(case.participant == participant for case in findings.cases):
            findings.cases += compare_case(sample, participant, controls)


def _controls(sample: Sample) -> pd.Index:
    """Return those in the plan's reference group, or else everyone who counts."""
    controls = sample.counted(sample.people.index)
    for name, reference in planned_references(sample).items():
        group_of = group_by(sample, name).group_of
        controls = controls.intersection(group_of.index[group_of == reference])
    return controls


def _refuse_options_that_fit_no_sample(all_findings: Sequence[Findings]) -> None:
    if not all_findings:
        return
    plan = all_findings[0].sample.plan
    for asked in filter(None, [plan.design_asked, *plan.cases_asked]):
        refusals = []
        for findings in all_findings:
            refusals.append([item.message for item in findings.unanswered if item.is_error and item.about == asked])
        if all(refusals):
            raise NumboothError("\n".join(refusals[0][:MOST_REFUSALS_SHOWN]))


def _report_problems(findings: Findings, problems: Problems, is_main_sample: bool) -> None:
    sample = findings.sample
    file = sample.plan.path or "effects"
    whose = "" if is_main_sample else "For the simulated participants: "
    for item in findings.unanswered:
        problems.add("error" if item.is_error and is_main_sample else "warning", file, whose + item.message)

    for warning in dict.fromkeys(warnings_about(findings)):
        problems.add("warning", file, whose + warning)
