"""Saying in sentences how two designs of a study differ."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from analysis.cohort.timepoints import in_series
from analysis.report.formatting import span
from conditions.errors import in_words
from conditions.settings import comparable_settings
from conditions.study.study_file import Visit
from experiments.visits.design import Design, StepDesign


def changes_between(before: Design, now: Design, new_arm_names: Mapping[str, str]) -> list[str]:
    """List every change. An arm in `new_arm_names` is compared with the arm that it has become."""
    changes = list(_changed_values("The study's", before.settings, now.settings))
    arms_before = {new_arm_names.get(arm, arm): visits for arm, visits in before.arms.items()}
    changes += [f"The arm {old} is now called {new}." for old, new in new_arm_names.items()]
    changes += [f"The arm {arm} was taken out." for arm in arms_before if arm not in now.arms]
    changes += [f"The arm {arm} was added." for arm in now.arms if arm not in arms_before]

    arms_with = defaultdict(list)
    for arm in (arm for arm in now.arms if arm in arms_before):
        for change in _changed_visits(arms_before[arm], now.arms[arm]):
            arms_with[change].append(arm)
    for change, arms in arms_with.items():
        changes.append(f"In {'every arm' if len(arms) == len(now.arms) else f'the arm {in_words(arms)}'}, {change}.")

    for name in (name for name in now.steps if name in before.steps):
        changes += _changed_step(name, before.steps[name], now.steps[name])
    # A new file changes nothing by itself: it is another language, or what uses it has changed too.
    for file, checksum in before.files.items():
        if now.files.get(file) != checksum:
            changes.append(f"The file {file} {'was changed' if file in now.files else 'is no longer used'}.")
    return changes


def _changed_values(whose: str, before: Mapping[str, object], now: Mapping[str, object]) -> Iterator[str]:
    for name in (name for name in now if name in before and before[name] != now[name]):
        was, value = (json.dumps(values[name], ensure_ascii=False) for values in (before, now))
        yield f"{whose} {name} was {was} and is now {value}."


def _changed_visits(before: Sequence[Visit], now: Sequence[Visit]) -> Iterator[str]:
    names_before, names_now = ([visit.timepoint for visit in visits] for visits in (before, now))
    pairs = list(zip(before, now, strict=False))
    if names_before != names_now:
        yield f"the visits were {_listed(names_before)}, and are now {_listed(names_now)}"
        pairs = [(before[names_before.index(one.timepoint)], one) for one in now if one.timepoint in names_before]
    visits_with = defaultdict(list)
    for old, new in pairs:
        if old.steps != new.steps:
            change = f"the steps were {in_words(old.steps)}, and are now {in_words(new.steps)}"
            visits_with[change].append(new.timepoint)
        for option in ("fixed_order", "overview"):
            if getattr(old, option) != getattr(new, option):
                visits_with[f"{option} is now {json.dumps(getattr(new, option))}"].append(new.timepoint)
    for change, names in visits_with.items():
        yield f"at {_listed(names)} {change}"


def _listed(timepoints: Sequence[str]) -> str:
    return in_words(map(span, in_series(timepoints)))


def _changed_step(name: str, before: StepDesign, now: StepDesign) -> Iterator[str]:
    whose = f"In the step {name},"
    kinds = [{"the task": step.task, "the protocol": step.protocol} for step in (before, now)]
    if kinds[0] != kinds[1]:
        yield from _changed_values(whose, *kinds)
        return
    settings = [comparable_settings(step.task, step.protocol, step.settings) for step in (before, now)]
    yield from _changed_values(whose, *settings)
    if before.file_sha256 == now.file_sha256:
        return
    if before.file_name == now.file_name:
        yield f"{whose} the file {now.file_name} was changed."
    else:
        yield f"{whose} the file was {before.file_name or 'none'} and is now {now.file_name or 'none'}."
