"""The study's design in a sentence, and the flow of participants through it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from analysis.cohort import timepoints
from analysis.cohort.tally import runs_sentences
from analysis.report.formatting import first_to_last
from analysis.report.headline import first_primary_contrast
from analysis.statistics.contrasts import Comparison, Contrast
from analysis.statistics.sample import WHY_NOT_IN_THE_SAMPLE, Sample
from conditions.errors import counted_as, in_words

# Why a participant's run at a timepoint gives no score, in words that follow a number and come before "at pre".
_WHY_NO_SCORE = {
    "excluded_by_lab": "with an excluded run",
    "excluded_by_flag": "with an excluded run",
    "incomplete": "with an incomplete run",
    "other_procedure": "with another procedure",
    "unscored": "with spoken answers still to be entered",
    "chance_accuracy": "who could not be told from guessing",
    "not_done": "who did not do the task",
}
EVERYONE = "All"  # Heads the only column of a study without arms.


@dataclass(frozen=True)
class FlowBox:
    """Holds one box of the flow chart."""

    count: str
    note: str = ""


@dataclass(frozen=True)
class FlowStage:
    """Holds one row of the flow chart."""

    name: str
    boxes: Sequence[FlowBox | None]  # For each arm. None where the arm has no such visit.


@dataclass(frozen=True)
class FlowChart:
    """Shows how many participants of each arm were allocated, came to each visit, and were analysed."""

    arms: list[str]
    stages: list[FlowStage]
    analysed: list[FlowBox]  # For each arm, those in the primary analysis. Empty if there is none.
    note: str


def describe_design(sample: Sample) -> str:
    """Say how many participants, arms and visits the study has."""
    participants = counted_as(len(sample.members), "participant")
    visits_by_arm = {arm: _describe_visits(names) for arm, names in _timepoints_by_arm(sample).items() if names}
    schedules = list(visits_by_arm.values())
    if len(sample.arms) < 2:
        visits = schedules[0] if schedules else _describe_visits(sample.timepoints)
        return f"{participants}, with {visits}."

    in_arms = f"{participants} in {len(sample.arms)} arms, {in_words(sample.arms)}"
    if len(set(schedules)) == 1:
        return f"{in_arms}, each with {schedules[0]}."
    sentences = [f"The {arm} arm has {visits}." for arm, visits in visits_by_arm.items()]
    return f"{in_arms}. {' '.join(sentences)}"


def _describe_visits(names: Sequence[str]) -> str:
    """Return a phrase such as "12 visits (pre, day1 to day10 and post)"."""
    series_names = [first_to_last(series) for series in timepoints.in_series(names)]
    return f"{counted_as(len(names), 'visit')} ({in_words(series_names)})"


def _timepoints_by_arm(sample: Sample) -> dict[str, list[str]]:
    """Return each arm's timepoints: as the study file plans them, or else as its runs have them."""
    with_runs = {arm: set(runs["visit_name"]) for arm, runs in sample.runs.groupby("arm")}
    by_arm = {}
    for arm in sample.arms:
        if sample.study and arm in sample.study.file.arms:
            by_arm[arm] = timepoints.visits_of_arm(sample.study, arm)
        else:
            by_arm[arm] = [name for name in sample.timepoints if name in with_runs.get(arm, ())]
    return by_arm


def participants_by_arm(sample: Sample) -> dict[str, pd.Index]:
    """Return each arm's participants, or everyone as one group where there are no arms."""
    if not sample.arms:
        return {EVERYONE: sample.people.index}
    return {arm: sample.in_arm(arm) for arm in sample.arms}


def build_flow_chart(comparison: Comparison) -> FlowChart:
    """Count each arm's participants at each stage of the study."""
    sample = comparison.sample
    groups = participants_by_arm(sample)

    allocated = [FlowBox(str(len(members) + sample.deleted.count(arm))) for arm, members in groups.items()]
    counted = [_counted_box(sample, arm, members) for arm, members in groups.items()]
    stages = [
        FlowStage("Allocated" if len(sample.arms) > 1 else "Participants", allocated),
        *_visit_stages(sample, groups),
        FlowStage("Counted", counted),
    ]
    primary = first_primary_contrast(comparison)
    analysed = [_analysed_box(comparison, primary, arm) for arm in groups] if primary else []
    return FlowChart(list(groups), stages, analysed, _flow_note(sample))


def _visit_stages(sample: Sample, groups: Mapping[str, pd.Index]) -> list[FlowStage]:
    """Return a stage for each timepoint, or for each series of timepoints such as the days of training."""
    attendees = {name: set(runs["participant"]) for name, runs in sample.runs.groupby("visit_name")}
    timepoints_by_arm = _timepoints_by_arm(sample)
    stages = []
    for series in timepoints.in_series(sample.timepoints):
        boxes = []
        for arm, members in groups.items():
            due = [name for name in series if name in timepoints_by_arm.get(arm, series)]
            boxes.append(_attendance_box(set(members), [attendees[name] for name in due]))
        if any(boxes):
            stages.append(FlowStage(first_to_last(series), boxes))
    return stages


def _attendance_box(members: set[str], attendees_of_each_visit: Sequence[set[str]]) -> FlowBox | None:
    visit_count = len(attendees_of_each_visit)
    if visit_count == 0:
        return None
    came_to_all = members & set.intersection(*attendees_of_each_visit)
    came_to_any = members & set.union(*attendees_of_each_visit)
    came_to_some = came_to_any - came_to_all
    came_to_none = members - came_to_any

    notes = []
    if came_to_some:
        notes.append(f"{len(came_to_some)} came to some")
    if came_to_none:
        notes.append(f"{len(came_to_none)} without data")
    count = f"{len(came_to_all)} came to all {visit_count}" if visit_count > 1 else str(len(came_to_all))
    return FlowBox(count, "; ".join(notes))


def _counted_box(sample: Sample, arm: str, members: pd.Index) -> FlowBox:
    counted = sample.counted(members)
    left_out = sample.left_out(members)
    deleted_count = sample.deleted.count(arm)
    if deleted_count:
        left_out = [*left_out, f"{deleted_count} withdrew and had their data deleted"]
    withdrawn_count = len(sample.withdrawn & set(counted))

    notes = []
    if left_out:
        notes.append(f"Left out: {'; '.join(left_out)}.")
    if withdrawn_count:
        notes.append(f"Includes {withdrawn_count} who withdrew and whose data were kept.")
    return FlowBox(str(len(counted)), " ".join(notes))


def _analysed_box(comparison: Comparison, contrast: Contrast, arm: str) -> FlowBox:
    losses = describe_losses(comparison, contrast, arm)
    note = f"Left out: {'; '.join(losses)}." if losses else ""
    return FlowBox(str(len(contrast.scores_of(arm))), note)


def _flow_note(sample: Sample) -> str:
    note = ""
    without_arm = int(sample.people["arm"].isna().sum())
    if sample.arms and without_arm:
        note = f"Not shown: {counted_as(without_arm, 'participant')} in no arm, or in more than one."
    if sample.declined_at_the_start:
        note = f"Before the allocation, {sample.declined_at_the_start} declined to take part. {note}"
    about_runs = " ".join(runs_sentences(sample.tasks, sample.simulated))
    return f"{note} {about_runs}".strip()


def describe_losses(comparison: Comparison, contrast: Contrast, arm: str) -> list[str]:
    """Count an arm's participants who are not in a contrast, as phrases such as "2 with no score at post".

    Each participant is counted under the first reason that applies.
    """
    sample = comparison.sample
    phrases = []
    deleted_count = sample.deleted.count(arm)
    if deleted_count:
        phrases.append(f"{deleted_count} whose data were deleted")

    unexplained = set(sample.in_arm(arm)) - set(contrast.scores.index)
    for reason, participants in _participants_by_reason(comparison, contrast, arm).items():
        explained = unexplained & set(participants)
        if explained:
            phrases.append(f"{len(explained)} {reason}")
            unexplained -= explained
    return phrases


def _participants_by_reason(comparison: Comparison, contrast: Contrast, arm: str) -> dict[str, pd.Index]:
    """Return each reason to be missing from a contrast, in order, with the participants to whom it applies."""
    sample = comparison.sample
    members = sample.in_arm(arm)
    by_reason = {}
    for reason, words in WHY_NOT_IN_THE_SAMPLE.items():
        if reason != "no_run_counts":  # The runs themselves say more.
            by_reason[words] = members[sample.why_not_counted[members] == reason]

    all_runs = contrast.measure.all_runs
    for timepoint in (sample.baseline, contrast.timepoint):
        scores = contrast.measure.values(contrast.score.name, timepoint)
        unscored = members.difference(scores.index)
        their_runs = all_runs[(all_runs["visit_name"] == timepoint) & all_runs["participant"].isin(unscored)]
        for words, runs in their_runs.groupby(their_runs["not_counted_because"].map(_WHY_NO_SCORE)):
            by_reason[f"{words} at {timepoint}"] = pd.Index(runs["participant"])
        by_reason[f"who withdrew with no score at {timepoint}"] = unscored.intersection(list(sample.withdrawn))
        by_reason[f"with no score at {timepoint}"] = unscored

    for covariate, values in comparison.covariates.items():
        by_reason[f"with no {covariate}"] = values.index[values.isna()]
    return by_reason
