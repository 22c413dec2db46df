"""Telling the operator how a conditions file was understood, and what in it may be a slip."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from analysis.records.run_format.meta import ListDesign
from conditions.errors import closest, counted_as
from conditions.listing import TrialList
from conditions.settings import TaskSettings
from conditions.study.trial_lists import DESIGN_COLUMNS, ListFile

DESIGN_COLUMN_LIKENESS = 0.7  # A heading that is this like a design column's name may have been meant as that.
DESIGN_COLUMN_SYNONYMS = {"marker": "trigger", "code": "trigger", "ttl": "trigger", "practice": "phase"}


def remarks_on_file(
    file: ListFile,
    trials: TrialList[Any],
    design: ListDesign,
    settings: TaskSettings,
    tasks_design_columns: Sequence[str],
    changed_drawing_settings: Sequence[str],
) -> list[str]:
    """Return the sentences for the operator: what the file has, which settings it overrules, and any doubts.

    `tasks_design_columns` are those that this task adds to the usual ones, such as its timings.
    `changed_drawing_settings` are settings that someone has changed, but that shape only the trials which the task
    would draw without a file.
    """
    remarks = [_summary(file, trials, design)]
    overruled = _overruled_settings(trials, design, settings, changed_drawing_settings)
    if overruled:
        remarks.append(f"The file overrules {', '.join(overruled)}.")
    for name in design.carried:
        heading = file.carried[name]
        remarks += _doubts_about_heading(heading, file, settings, tasks_design_columns)
        remarks += _doubts_about_spellings(heading, [item.listing.carried.get(name) for item in trials.items])
    remarks += _doubts_about_practice(trials)
    return remarks


def _summary(file: ListFile, trials: TrialList[Any], design: ListDesign) -> str:
    test = counted_as(design.test_rows, "test row")
    if design.blocks > 1:
        test += f" in {design.blocks} blocks ({', '.join(file.block_names)})"
    if trials.repetitions > 1:
        test += f", each {trials.repetitions} times"
    practice = counted_as(len(trials.practice), "practice row") if trials.has_phase else "no phase column"
    carried = []
    for name in design.carried:
        heading = file.carried[name]
        carried.append(name if heading == name else f"{heading} (as {name})")
    return (
        f"{trials.path.name} has {test}, and {practice}. Columns that change the run: {', '.join(design.steering)}. "
        f"Columns that are only saved: {', '.join(carried) or 'none'}."
    )


def _overruled_settings(
    trials: TrialList[Any], design: ListDesign, settings: TaskSettings, changed_drawing_settings: Sequence[str]
) -> list[str]:
    """List each setting whose value the run will not have, as "name = value"."""
    values = settings.model_dump(mode="json")
    unused = [name for name in changed_drawing_settings if name not in design.in_effect]
    recounted = [name for name, count in design.in_effect.items() if values[name] != count]
    overruled = [f"{name} = {json.dumps(values[name])}" for name in dict.fromkeys(unused + recounted)]
    for name in design.timings:
        setting_ms = values[name]
        differing_rows = [item for item in trials.items if item.listing.timings.get(name, setting_ms) != setting_ms]
        if differing_rows:
            overruled.append(f"{name} = {setting_ms} (in {counted_as(len(differing_rows), 'row')})")
    return overruled


def _doubts_about_heading(
    heading: str, file: ListFile, settings: TaskSettings, tasks_design_columns: Sequence[str]
) -> list[str]:
    """Point out a carried column that was probably meant to change the run."""
    if heading in type(settings).model_fields:
        return [f"{heading} is a setting, but in this run a row cannot change it."]
    possible = [*(column.name for column in DESIGN_COLUMNS), *tasks_design_columns]
    meant = DESIGN_COLUMN_SYNONYMS.get(heading) or closest(heading, possible, DESIGN_COLUMN_LIKENESS)
    if meant and meant not in file.design_columns:
        return [f"{heading} changes nothing. If it should, call it {meant}."]
    return []


def _doubts_about_spellings(heading: str, cells: Sequence[str | None]) -> list[str]:
    """Point out the first two cells of a carried column that differ only in letter case."""
    spellings: dict[str, set[str]] = defaultdict(set)
    for cell in cells:
        if cell:
            spellings[cell.casefold()].add(cell)
    for texts in spellings.values():
        if len(texts) > 1:
            first, second, *_ = sorted(texts)
            return [f"{heading} has both '{first}' and '{second}', which count as two values."]
    return []


def _doubts_about_practice(trials: TrialList[Any]) -> list[str]:
    doubts = []
    practice_codes = {row.listing.trigger for row in trials.practice}
    test_codes = {row.listing.trigger for row in trials.test}
    shared_codes = (practice_codes & test_codes) - {None}
    if shared_codes:
        doubts.append(
            f"Practice and test rows share the trigger {min(shared_codes)}, so choose epochs by phase as well."
        )
    practice_blocks = {row.listing.values.get("block") for row in trials.practice}
    if len(practice_blocks) > 1:
        doubts.append("All practice comes before the first block, whatever its rows' block says.")
    return doubts
