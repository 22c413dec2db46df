"""Saying in sentences how two designs of a study differ."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence

from analysis.cohort.timepoints import in_series
from analysis.report.formatting import first_to_last
from conditions.errors import in_words
from conditions.settings import comparable_settings
from conditions.study.study_file import Visit
from experiments.visits.design import Design, StepDesign


def changes_between(before: Design, now: Design, new_arm_names: Mapping[str, str]) -> list[str]:
    """List every change. An arm in `new_arm_names` is compared with the arm that it has become."""
    changes = _changed_values("The study's", before.settings, now.settings)
    changes += _changed_values("The study's", {"stratify_by": before.stratify_by}, {"stratify_by": now.stratify_by})
    changes += _changed_arms(before, now, new_arm_names)
    for name, step in now.steps.items():
        if name in before.steps:
            changes += _changed_step(name, before.steps[name], step)
    changes += _changed_files(before.files, now.files)
    return changes


def _changed_values(opening_words: str, before: Mapping[str, object], now: Mapping[str, object]) -> list[str]:
    changes = []
    for name, value in now.items():
        if name in before and before[name] != value:
            old_text = json.dumps(before[name], ensure_ascii=False)
            new_text = json.dumps(value, ensure_ascii=False)
            changes.append(f"{opening_words} {name} was {old_text} and is now {new_text}.")
    return changes


def _changed_arms(before: Design, now: Design, new_arm_names: Mapping[str, str]) -> list[str]:
    arms_before = {new_arm_names.get(arm, arm): visits for arm, visits in before.arms.items()}
    changes = [f"The arm {old} is now called {new}." for old, new in new_arm_names.items()]
    changes += [f"The arm {arm} was taken out." for arm in arms_before if arm not in now.arms]
    changes += [f"The arm {arm} was added." for arm in now.arms if arm not in arms_before]

    # A change that several arms share is said once.
    arms_by_change = defaultdict(list)
    for arm, visits in now.arms.items():
        if arm in arms_before:
            for change in _changed_visits(arms_before[arm], visits):
                arms_by_change[change].append(arm)
    for change, arms in arms_by_change.items():
        where = "every arm" if len(arms) == len(now.arms) else f"the arm {in_words(arms)}"
        changes.append(f"In {where}, {change}.")
    return changes


def _changed_visits(before: Sequence[Visit], now: Sequence[Visit]) -> list[str]:
    """List the changes to one arm's visits, as clauses of a sentence."""
    timepoints_before = [visit.timepoint for visit in before]
    timepoints_now = [visit.timepoint for visit in now]
    changes = []
    if timepoints_before == timepoints_now:
        pairs = list(zip(before, now, strict=True))
    else:
        changes.append(f"the visits were {_listed(timepoints_before)}, and are now {_listed(timepoints_now)}")
        kept_visits = [visit for visit in now if visit.timepoint in timepoints_before]
        pairs = [(before[timepoints_before.index(visit.timepoint)], visit) for visit in kept_visits]

    # A change that several visits share is said once.
    timepoints_by_change = defaultdict(list)
    for old_visit, new_visit in pairs:
        for change in _changed_visit(old_visit, new_visit):
            timepoints_by_change[change].append(new_visit.timepoint)
    for change, timepoints in timepoints_by_change.items():
        changes.append(f"at {_listed(timepoints)} {change}")
    return changes


def _changed_visit(before: Visit, now: Visit) -> list[str]:
    changes = []
    if before.steps != now.steps:
        changes.append(f"the steps were {in_words(before.steps)}, and are now {in_words(now.steps)}")
    if before.fixed_order != now.fixed_order:
        changes.append(f"fixed_order is now {json.dumps(now.fixed_order)}")
    if before.min_days != now.min_days:
        changes.append(f"min_days was {before.min_days} and is now {now.min_days}")
    if before.overview != now.overview:
        changes.append(f"overview is now {json.dumps(now.overview)}")
    return changes


def _listed(timepoints: Sequence[str]) -> str:
    """List timepoints in prose, with a numbered series such as day1, day2 and day3 as one span."""
    return in_words(first_to_last(series) for series in in_series(timepoints))


def _changed_step(name: str, before: StepDesign, now: StepDesign) -> list[str]:
    opening_words = f"In the step {name},"
    kind_before = {"the task": before.task, "the protocol": before.protocol}
    kind_now = {"the task": now.task, "the protocol": now.protocol}
    if kind_before != kind_now:
        return _changed_values(opening_words, kind_before, kind_now)

    settings_before = comparable_settings(before.task, before.protocol, before.settings)
    settings_now = comparable_settings(now.task, now.protocol, now.settings)
    changes = _changed_values(opening_words, settings_before, settings_now)
    if before.file_sha256 == now.file_sha256:
        return changes
    if before.file_name == now.file_name:
        changes.append(f"{opening_words} the file {now.file_name} was changed.")
    else:
        old_file = before.file_name or "none"
        new_file = now.file_name or "none"
        changes.append(f"{opening_words} the file was {old_file} and is now {new_file}.")
    return changes


def _changed_files(checksums_before: Mapping[str, str], checksums_now: Mapping[str, str]) -> list[str]:
    # A new file changes nothing by itself: it is another language, or what uses it has changed too.
    changes = []
    for file, checksum in checksums_before.items():
        if file not in checksums_now:
            changes.append(f"The file {file} is no longer used.")
        elif checksums_now[file] != checksum:
            changes.append(f"The file {file} was changed.")
    return changes
