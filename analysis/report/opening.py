"""What the report says of the study as a whole: its design, the flow of participants, and the baseline."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.cohort import timepoints
from analysis.cohort.tally import runs_sentences
from analysis.records.participants import DETAILS
from analysis.report.formatting import DASH, Table, decimals_for, heading, label_of, number, span
from analysis.statistics.contrasts import Comparison, Contrast
from analysis.statistics.exports import baseline_scores, reliability_of
from analysis.statistics.groups import MIN_FOR_CORRELATION, correlation, numbers
from analysis.statistics.people import impossible_numbers, slips_among_numbers
from analysis.statistics.sample import WHY_NOT_IN_THE_SAMPLE, Sample
from conditions.errors import counted_as, in_words

# Why someone's run at a timepoint gives no score, in words that follow a number and come before "at pre".
_RUN_LOSSES = {
    "excluded_by_lab": "with an excluded run",
    "excluded_by_flag": "with an excluded run",
    "incomplete": "with an incomplete run",
    "other_procedure": "with another procedure",
    "chance_accuracy": "who could not be told from guessing",
    "not_done": "who did not do the task",
}
MOST_CATEGORIES = 8
MOST_CORRELATED = 16
_ONE_OR_TWO_WORDS = r"[^\s,;(]+( [^\s,;(]+)?"
EVERYONE = "All"


@dataclass(frozen=True)
class Box:
    figure: str
    note: str = ""


@dataclass(frozen=True)
class Flow:
    arms: list[str]
    stages: list[tuple[str, list[Box | None]]]
    analysed: list[Box]  # In the primary analysis.
    note: str


def schedules(sample: Sample) -> dict[str, list[str]]:
    """Each arm's timepoints: as planned, or else as found."""
    found = {arm: set(runs["visit_name"]) for arm, runs in sample.runs.groupby("arm")}
    return {
        arm: timepoints.planned(sample.study, arm)
        if sample.study and arm in sample.study.file.arms
        else [name for name in sample.timepoints if name in found.get(arm, ())]
        for arm in sample.arms
    }


def design(sample: Sample) -> str:
    def visits(names: list[str]) -> str:
        return f"{counted_as(len(names), 'visit')} ({in_words(map(span, timepoints.in_series(names)))})"

    own = {arm: visits(names) for arm, names in schedules(sample).items() if names}
    people = counted_as(len(sample.members), "participant")
    if len(sample.arms) < 2:
        return f"{people}, with {next(iter(own.values()), visits(list(sample.timepoints)))}."
    text = f"{people} in {len(sample.arms)} arms, {in_words(sample.arms)}"
    if len(set(own.values())) == 1:
        return f"{text}, each with {next(iter(own.values()))}."
    return f"{text}. " + " ".join(f"The {arm} arm has {schedule}." for arm, schedule in own.items())


def groups_of(sample: Sample) -> dict[str, pd.Index]:
    """Each arm's people, or everyone where there are no arms."""
    return {arm: sample.in_arm(arm) for arm in sample.arms} or {EVERYONE: sample.people.index}


def flow(comparison: Comparison) -> Flow:
    sample, groups = comparison.sample, groups_of(comparison.sample)
    came = {name: set(runs["participant"]) for name, runs in sample.runs.groupby("visit_name")}
    planned = schedules(sample)

    def attendance(arm: str, series: list[str]) -> Box | None:
        people, due = set(groups[arm]), [name for name in series if name in planned.get(arm, series)]
        if not due:
            return None
        every, some = (people & join(*(came[name] for name in due)) for join in (set.intersection, set.union))
        notes = [f"{len(some - every)} came to some"] if some - every else []
        notes += [f"{len(people - some)} without data"] if people - some else []
        return Box(f"{len(every)} came to all {len(due)}" if len(due) > 1 else str(len(every)), "; ".join(notes))

    def counted(arm: str) -> Box:
        deleted, people = sample.deleted.count(arm), sample.counted(groups[arm])
        notes = sample.left_out(groups[arm])
        notes += [f"{deleted} withdrew and had their data deleted"] if deleted else []
        note = f"Left out: {'; '.join(notes)}." if notes else ""
        if kept := len(sample.withdrawn & set(people)):
            note += f" Includes {kept} who withdrew and whose data were kept."
        return Box(str(len(people)), note.strip())

    stages: list[tuple[str, list[Box | None]]] = [
        (
            "Allocated" if sample.arms else "Participants",
            [Box(str(len(groups[arm]) + sample.deleted.count(arm))) for arm in groups],
        )
    ]
    for series in timepoints.in_series(sample.timepoints):
        if any(boxes := [attendance(arm, series) for arm in groups]):
            stages.append((span(series), boxes))
    stages.append(("Counted", [counted(arm) for arm in groups]))
    analysed = [
        Box(str(len(contrast.of(arm))), lost and f"Left out: {lost}.")
        for contrast in comparison.with_role("primary")[:1]
        for arm, lost in ((arm, losses(comparison, contrast, arm)) for arm in groups)
    ]
    outside = int(sample.people["arm"].isna().sum()) if sample.arms else 0
    note = f"Not shown: {counted_as(outside, 'participant')} in no arm, or in more than one." if outside else ""
    if sample.declined_at_the_start:
        note = f"Before the allocation, {sample.declined_at_the_start} declined to take part. {note}"
    runs = " ".join(runs_sentences(sample.tasks, sample.simulated))
    return Flow(list(groups), stages, analysed, f"{note} {runs}".strip())


def losses(comparison: Comparison, contrast: Contrast, arm: str) -> str:
    """Each person is counted under the first reason that applies."""
    sample, measure, reasons = comparison.sample, contrast.measure, dict[str, pd.Index]()
    people = sample.in_arm(arm)
    for reason, words in WHY_NOT_IN_THE_SAMPLE.items():
        if reason != "no_run_counts":  # The runs themselves say more.
            reasons[words] = people[sample.why_not_counted[people] == reason]
    for name in (sample.baseline, contrast.timepoint):
        unscored = people.difference(measure.values(contrast.score.name, name).index)
        runs = measure.every[(measure.every["visit_name"] == name) & measure.every["participant"].isin(unscored)]
        for words, own in runs.groupby(runs["not_counted_because"].map(_RUN_LOSSES)):
            reasons[f"{words} at {name}"] = pd.Index(own["participant"])
        reasons[f"who withdrew with no score at {name}"] = unscored.intersection(list(sample.withdrawn))
        reasons[f"with no score at {name}"] = unscored
    for name, values in comparison.covariates.items():
        reasons[f"with no {name}"] = values.index[values.isna()]
    left, deleted = set(people) - set(contrast.scores.index), sample.deleted.count(arm)
    parts = [f"{deleted} whose data were deleted"] if deleted else []
    for reason, ids in reasons.items():
        if own := left & set(ids):
            parts.append(f"{len(own)} {reason}")
            left -= own
    return "; ".join(parts)


def described(comparison: Comparison) -> dict[str, pd.Series]:
    """The details that describe a sample. A lab's other columns could identify people, unless they are covariates."""
    people = comparison.sample.members
    own = {name: people[name] for name in DETAILS if name in people}
    if "age" in own and pd.api.types.is_float_dtype(own["age"]):
        own["age"] = own["age"].mask(people.index.isin(impossible_numbers("age", own["age"]).index))
    own |= {name: values[people.index] for name, values in comparison.covariates.items() if name in people}
    return {
        name: values
        for name, values in own.items()
        if values.notna().any() and (pd.api.types.is_float_dtype(values) or not slips_among_numbers(values))
    }


def categories(values: pd.Series) -> pd.Series:
    """Spellings that differ only in letter case are one. A remark about one person is no category, and is not shown."""
    values = values.groupby(values.str.casefold()).transform("first").reindex(values.index)
    is_a_remark = ~values.str.fullmatch(_ONE_OR_TWO_WORDS, na=True) & ~values.duplicated(keep=False)
    return values.mask(is_a_remark, "another")


def baseline_table(comparison: Comparison) -> Table:
    sample = comparison.sample
    groups = {arm: sample.counted(people) for arm, people in groups_of(sample).items()}

    def mean_and_sd(values: pd.Series, name: str) -> Iterator[str]:
        decimals = decimals_for(name, values)
        for people in groups.values():
            own = values.reindex(people).dropna()
            spread = f" ({number(own.std(), decimals=decimals)})" if len(own) > 1 else ""
            fewer = f", n = {len(own)}" if 0 < len(own) < len(people) else ""
            yield number(own.mean(), decimals=decimals) + spread + fewer

    rows = [["Participants", "", *(str(len(people)) for people in groups.values())]]
    for name, values in described(comparison).items():
        label = name.replace("_", " ").capitalize()
        if pd.api.types.is_float_dtype(values):
            rows.append([label, "", *mean_and_sd(values, name)])
            continue
        values = categories(values)
        common = values.value_counts().index[:MOST_CATEGORIES]
        values = values.where(values.isin(common) | values.isna(), "another").fillna("not given")
        for at, level in enumerate(dict.fromkeys([*common, *values])):
            rows.append(["" if at else label, level, *(str((values[own] == level).sum()) for own in groups.values())])
    title = ""
    for measure, score, values in baseline_scores(sample):
        rows.append(["" if measure.title == title else measure.title, heading(score), *mean_and_sd(values, score.name)])
        title = measure.title
    return Table(f"At {sample.baseline}: counts, or mean (SD)", ["", "", *groups], rows, 2)


def correlation_table(sample: Sample, reliability: pd.DataFrame) -> Table:
    scores = [one for one in baseline_scores(sample) if len(one[2]) >= MIN_FOR_CORRELATION]
    caption = f"Pearson's r at {sample.baseline}, over all arms"
    if len(scores) > MOST_CORRELATED:
        return Table(caption, [""], [[f"The {len(scores)} main scores are too many to show. See correlations.csv."]])
    columns = [numbers(values.reindex(sample.people.index)) for _, _, values in scores]
    rows, title = [], ""
    for at, (measure, score, _) in enumerate(scores):
        cells = [number(correlation(columns[at], other), decimals=2) for other in columns[:at]]
        own = reliability_of(reliability, sample, measure, score)
        cells.append(DASH if np.isnan(own) else f"({number(own, decimals=2)})")
        cells = [cell.replace("0.", ".") for cell in cells] + [""] * (len(scores) - at - 1)
        rows.append(["" if measure.title == title else measure.title, f"{at + 1}. {label_of(score)}", *cells])
        title = measure.title
    note = (
        "Each score's reliability is in brackets; a score that is unreliable cannot correlate highly with anything. "
        "correlations.csv has the intervals and counts."
    )
    return Table(caption, ["", "", *map(str, range(1, len(scores) + 1))], rows if len(rows) > 1 else [], 2, note)
