"""The Method section's paragraphs on the participants, the randomisation, the schedule and the amendments.

A paragraph is empty where there is nothing to say.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping

import pandas as pd

from analysis.cohort import timepoints
from analysis.report.baseline import MOST_CATEGORIES, as_categories, details_to_describe, natural_groups
from analysis.report.flow import describe_design
from analysis.report.formatting import column_label, format_number, in_a_sentence
from analysis.statistics.contrasts import Comparison
from analysis.statistics.findings import Findings
from analysis.statistics.sample import Sample
from conditions.config.ids import folded
from conditions.errors import counted_as, in_words
from conditions.study.allocation import arm_sequence, stream_of_stratum
from conditions.study.study_file import Study, Visit


def participants_paragraph(comparison: Comparison, findings: Findings) -> str:
    """Say how many took part, who they were, and whether they consented."""
    sample = comparison.sample
    sentences = list(_size_sentences(sample))
    group_sizes = [f"{name} (n = {len(members)})" for name, members in natural_groups(findings).items()]
    if len(group_sizes) > 1:
        sentences.append(f"The groups were {in_words(group_sizes)}.")
    return " ".join([*sentences, *_detail_sentences(comparison), *_consent_sentences(sample)])


def _size_sentences(sample: Sample) -> Iterator[str]:
    noun = "simulated participant" if sample.simulated else "participant"
    participants = counted_as(len(sample.members), noun)
    if len(sample.arms) > 1:
        arm_sizes = [f"{len(sample.counted(sample.in_arm(arm)))} in the {arm} arm" for arm in sample.arms]
        yield f"The sample had {participants}, {in_words(arm_sizes)}."
    else:
        yield f"The sample had {participants}."

    withdrawn_count = len(sample.withdrawn & set(sample.members.index))
    if withdrawn_count:
        yield f"Of these, {withdrawn_count} withdrew, and their data until then were kept."
    left_out = sample.left_out(sample.enrolled)
    if left_out:
        yield f"Not in the sample: {'; '.join(left_out)}."
    if sample.deleted:
        yield f"Another {len(sample.deleted)} withdrew after the allocation and had their data deleted."


def _detail_sentences(comparison: Comparison) -> Iterator[str]:
    for name, values in details_to_describe(comparison).items():
        known = values.dropna()
        unknown_count = len(values) - len(known)
        ending = f", and was not recorded for {unknown_count}." if unknown_count else "."
        if pd.api.types.is_float_dtype(values):
            mean = format_number(known.mean(), decimals=1)
            sd = format_number(known.std(), decimals=1)
            yield f"{column_label(name)} ranged from {known.min():g} to {known.max():g} (M = {mean}, SD = {sd}){ending}"
        else:
            counts = as_categories(known).value_counts()
            if len(counts) <= MOST_CATEGORIES:
                phrases = [f"{category} for {count}" for category, count in counts.items()]
                yield f"{column_label(name)} was {in_words(phrases)}{ending}"


def _consent_sentences(sample: Sample) -> Iterator[str]:
    consents = sample.consents
    agreed = consents[(consents["consented"] == 1) & consents["participant"].isin(sample.members.index)]
    if len(agreed):
        agreed_count = agreed["participant"].nunique()
        how_many = "All" if agreed_count == len(sample.members) else f"{agreed_count} of the {len(sample.members)}"
        text_versions = sorted(set(agreed["text_version"]))
        yield f"{how_many} gave consent on the screen (text version {in_words(text_versions)})."
    if sample.declined_at_the_start:
        yield f"Another {sample.declined_at_the_start} declined."


def randomisation_paragraph(sample: Sample) -> str:
    """Say how participants were allocated. Claim randomisation only where the roster is the seed's own sequence."""
    if len(sample.arms) < 2:
        return ""
    study = sample.study
    if not study or not sample.rosters:
        return "How participants were allocated is not described, since the study file or its roster was not found."

    block_size = study.file.per_arm_in_block * len(study.file.arms)
    in_blocks = f"in equal shares, from randomly permuted blocks of {block_size} (seed {study.file.seed})"
    if study.file.stratify_by:
        in_blocks += f", within strata of {in_words(study.file.stratify_by)}"
    everyone_is_on_a_roster = sample.members["order"].notna().all()
    if not (_rosters_follow_the_seed(sample, study) and everyone_is_on_a_roster):
        return (
            f"The study file has Numbooth allocate arms {in_blocks}, but the roster is not that sequence or lacks some "
            "participants. Rows were typed, sorted or removed, or the study file was changed: describe the allocation "
            "here."
        )

    paragraph = f"At their first visit, Numbooth allocated each participant to an arm, {in_blocks}."
    roster_count = len(sample.rosters)
    if roster_count == 1:
        return paragraph
    sequence_count = len({roster.stream for roster in sample.rosters})
    if sequence_count == roster_count:
        return (
            f"{paragraph} Each of {roster_count} booths had a sequence of its own, so the allocation was stratified by "
            "booth."
        )
    how_many = "Each" if sequence_count == 1 else "Some"
    return f"{paragraph} {how_many} of {roster_count} rosters began that sequence afresh."


def _rosters_follow_the_seed(sample: Sample, study: Study) -> bool:
    study_as_it_began = study.with_arms_named(sample.identities.records.arm_at_first)
    for roster in sample.rosters:
        for stratum in set(roster.strata):
            arms = [arm for arm, its_stratum in zip(roster.arms, roster.strata, strict=True) if its_stratum == stratum]
            sequence = arm_sequence(study_as_it_began, stream_of_stratum(roster.stream, stratum))
            if arms != list(itertools.islice(sequence, len(arms))):
                return False
        if study.file.stratify_by and None in roster.strata:
            return False
    return True


def schedule_paragraphs(sample: Sample) -> list[str]:
    """Say which tasks each visit had, in which order, and how far apart the visits were."""
    paragraphs = []
    if sample.study:
        paragraphs.append(_visits_paragraph(sample, sample.study))
        paragraphs.append(" ".join(_order_sentences(sample.study)))
        paragraphs.append(" ".join(_waiting_sentences(sample, sample.study)))
    elif len(sample.timepoints) > 1:
        paragraphs.append(describe_design(sample))
    paragraphs.append(" ".join(_interval_sentences(sample)))
    return paragraphs


def _visits_paragraph(sample: Sample, study: Study) -> str:
    task_titles = {measure.task: in_a_sentence(measure.scorer.title) for measure in sample.measures}
    for name in study.questionnaires:
        task_titles[name] = f"the {name.replace('_', ' ')} questionnaire"
    schedule_by_arm = {arm: _describe_arms_visits(study, arm, task_titles) for arm in study.file.arms}
    schedules = list(schedule_by_arm.values())
    if len(set(schedules)) == 1:
        return f"Participants had {schedules[0]}"
    return " ".join(f"The {arm} arm had {schedule}" for arm, schedule in schedule_by_arm.items())


def _describe_arms_visits(study: Study, arm: str, task_titles: Mapping[str, str]) -> str:
    """Return the words that follow "The arm had". Visits with the same tasks are described together."""
    visits = study.file.arms[arm].visits
    names_by_tasks = defaultdict(list)
    for visit in visits:
        names_by_tasks[_describe_tasks(study, visit, task_titles)].append(_name_visit(visit))
    visit_count = counted_as(len(study.visits(arm)), "visit")
    if len(study.visits(arm)) == 1:
        return f"{visit_count}, in which they did {next(iter(names_by_tasks))}."
    all_names = in_words(_name_visit(visit) for visit in visits)
    sentences = [f"At {in_words(names)} they did {tasks}." for tasks, names in names_by_tasks.items()]
    return f"{visit_count}: {all_names}. {' '.join(sentences)}"


def _describe_tasks(study: Study, visit: Visit, task_titles: Mapping[str, str]) -> str:
    titles = []
    for step_name in visit.steps:
        step = study.step(step_name)
        if step.page or step.consent:
            continue
        title = task_titles.get(step.scored_as, step.scored_as)
        if step.protocol != "standard":
            title += f" ({step.protocol})"
        titles.append(title)
    if not titles:
        return "no task"
    if visit.fixed_order and len(titles) > 1:
        return f"{in_words(titles)}, in that fixed order"
    return in_words(titles)


def _name_visit(visit: Visit) -> str:
    if visit.repeat == 1:
        return visit.timepoint
    return f"{visit.timepoint}1 to {visit.timepoint}{visit.repeat}"


def _order_sentences(study: Study) -> Iterator[str]:
    with_several_tasks = []
    for arm in study.file.arms.values():
        with_several_tasks += [visit for visit in arm.visits if len(study.tasks_of(visit)) > 1]
    counterbalanced = [visit for visit in with_several_tasks if not visit.fixed_order]
    if counterbalanced:
        exception = ", except where it is given as fixed" if len(counterbalanced) < len(with_several_tasks) else ""
        where = " within each arm" if len(study.file.arms) > 1 else ""
        yield f"The order of a visit's tasks followed a balanced Latin square{where}{exception}."
        if study.questionnaires:
            yield "Questionnaires kept their places."
    if with_several_tasks and study.file.rest_s:
        yield f"There was a rest of at least {study.file.rest_s} s between tasks."


def _waiting_sentences(sample: Sample, study: Study) -> Iterator[str]:
    """State each `min_days`, and how often the lab overrode one."""
    rules = []
    for arm in study.file.arms.values():
        rules += [
            f"{counted_as(visit.min_days, 'day')} before {_name_visit(visit)}" for visit in arm.visits if visit.min_days
        ]
    if rules:
        yield f"The study asked for a gap of at least {in_words(dict.fromkeys(rules))}."
    members = {folded(participant) for participant in sample.members.index}
    early_count = sum(who in members for who, _ in sample.identities.records.corrections.early_visits)
    if early_count:
        yield f"The lab began {counted_as(early_count, 'visit')} sooner."


def _interval_sentences(sample: Sample) -> Iterator[str]:
    """Say how many days after the baseline each later visit came. Of a series, only the last visit is named."""
    if sample.simulated or not sample.later:  # Model participants do a whole study in seconds.
        return
    runs = sample.runs[sample.runs["run_counts"] == 1]
    run_starts = pd.to_datetime(runs["started_at"], errors="coerce", utc=True, format="ISO8601")
    # A row for each participant, and a column for each visit.
    visit_starts = run_starts.groupby([runs["participant"], runs["visit_name"]]).min().unstack()
    baseline = sample.baseline
    for series in timepoints.in_series(sample.later):
        timepoint = series[-1]
        if timepoint not in visit_starts or baseline not in visit_starts:
            continue
        elapsed = visit_starts[timepoint] - visit_starts[baseline]
        days = (elapsed / pd.Timedelta(days=1)).dropna().round()
        if len(days):
            median = format_number(days.median(), decimals=0)
            fewest = format_number(days.min(), decimals=0)
            most = format_number(days.max(), decimals=0)
            yield f"The visit {timepoint} came a median of {median} days after {baseline} (range {fewest} to {most})."


def amendment_paragraphs(sample: Sample) -> list[str]:
    """Say when the study was amended, and what changed. The reason was typed, and so may name someone."""
    paragraphs = []
    for amendment in sample.identities.records.amendments:
        day = amendment.time[: len("YYYY-MM-DD")]
        enrolled = counted_as(amendment.enrolled, "participant")
        paragraphs.append(f"The study was amended on {day}, when {enrolled} had begun. {amendment.changes}")
    return paragraphs
