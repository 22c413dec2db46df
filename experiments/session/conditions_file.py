"""A run's conditions file: checked against the settings and the trigger codes, and explained to the operator."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from analysis.records.run_format.meta import ListDesign
from conditions.config.toml_files import validated
from conditions.errors import NumboothError, closest, counted_as, nearest
from conditions.listing import ListRules, TrialList
from conditions.settings import ListSettings, TaskSettings
from conditions.study.trial_lists import DESIGN_COLUMNS, MOST_ROWS, ListFile, read_list
from conditions.tables.lab_columns import tidy_name
from experiments.booth.triggers import CODES, TASK_CODES

LIKE_A_STEERING_NAME = 0.7
OTHER_WORDS = {"marker": "trigger", "code": "trigger", "ttl": "trigger", "practice": "phase"}


@dataclass(frozen=True)
class OwnList:
    trials: TrialList[Any]
    design: ListDesign
    lab_columns: list[str]
    codes: dict[str, int]  # The run's whole table.
    briefing: list[str]


def refuse_idle_settings(settings: TaskSettings) -> None:
    """For a run with no conditions file."""
    if isinstance(settings, ListSettings) and (settings.repetitions != 1 or settings.max_in_a_row_by):
        raise NumboothError(
            "The settings repetitions and max_in_a_row_by apply to a conditions file, and this run has none. Give one, "
            "or remove them."
        )


def load_list(
    path: Path,
    rules: ListRules,
    settings: TaskSettings,
    *,
    chosen: Collection[str],
    saved: Collection[str],
    codes: Mapping[str, int],
    obeys_design_columns: bool,
) -> OwnList:
    """`chosen` are the settings that someone has changed, and `saved` the columns of the task's trials file."""
    timings = list(rules.timings(settings))
    file = read_list(path, rules.row, timings=timings, saved=saved, obeys_design_columns=obeys_design_columns)
    trials: TrialList[Any] = TrialList(
        path=path, items=file.items, has_phase="phase" in file.steering, **_ordering(path, file, settings)
    )
    if (count := len(trials.test) * trials.repetitions) > MOST_ROWS:
        raise NumboothError(f"{path.name} and repetitions make {count} trials, and the limit is {MOST_ROWS}.")
    _check_timings(trials, settings)
    in_effect = {}
    if rules.practice_setting and trials.has_phase:
        in_effect[rules.practice_setting] = len(trials.practice)
    if rules.blocks_setting and file.block_names:
        in_effect[rules.blocks_setting] = len(trials.blocks)
    design = ListDesign(
        steering=file.steering,
        carried=[name for name, heading in file.carried.items() if heading not in file.steering],
        timings=[name for name in timings if name in file.steering],
        test_rows=len(trials.test),
        blocks=len(trials.blocks),
        in_effect=in_effect,
    )
    briefing = [
        *_columns_explained(file, trials, design),
        *_overruled(trials, design, settings, [name for name in rules.drawing_settings if name in chosen]),
        *_doubts(file, trials, design, settings, timings),
    ]
    table = _code_table(trials, rules, settings, codes)
    return OwnList(trials, design, list(file.carried), table, briefing if obeys_design_columns else [])


def _ordering(path: Path, file: ListFile, settings: TaskSettings) -> dict[str, Any]:
    if not isinstance(settings, ListSettings):
        return {}
    names = [*file.steering, *file.carried, *file.carried.values()]
    limits = {tidy_name(name): most for name, most in settings.max_in_a_row_by.items()}
    for name in limits:
        if name not in names:
            raise NumboothError(f"max_in_a_row_by names '{name}', which {path.name} lacks. {nearest(name, names)}")
    return {"shuffle": settings.shuffle_conditions, "repetitions": settings.repetitions, "max_in_a_row_by": limits}


def _check_timings(trials: TrialList[Any], settings: TaskSettings) -> None:
    first_with = {tuple(item.listing.timings.items()): item.listing for item in reversed(trials.items)}
    for listing in reversed(first_with.values()):
        if listing.timings:
            validated(
                type(settings), {**settings.model_dump(), **listing.timings}, f"{trials.path}, row {listing.line}"
            )


def _code_table(
    trials: TrialList[Any], rules: ListRules, settings: TaskSettings, codes: Mapping[str, int]
) -> dict[str, int]:
    """A code of the task's is free for the lab only where this run never sends it."""

    def sent_for(rows: Sequence[Any]) -> Collection[str]:
        names = rules.own_codes(settings, [row for row in rows if row.listing.trigger is None])
        return [name for name in codes if not name.startswith("practice/")] if names is None else names

    in_practice: Collection[str] = sent_for(trials.practice) if trials.practice else []
    if not trials.has_phase and (not rules.practice_setting or getattr(settings, rules.practice_setting)):
        in_practice = list(codes)
    sent = [*sent_for(trials.test), *(f"practice/{name}" for name in in_practice)]
    reserved = {codes[name]: name for name in sent if name in codes} | {code: name for name, code in CODES.items()}
    listed = {}
    for item in (*trials.practice, *trials.test):
        if (code := item.listing.trigger) is None:
            continue
        if code in reserved or code not in TASK_CODES:
            fault = f"is reserved for {reserved[code]}" if code in reserved else "is out of range"
            free = _ranges([one for one in TASK_CODES if one not in reserved])
            raise trials.refusal(item, f"the trigger {code} {fault}. In this run these are free: {free}")
        listed[code] = f"{'practice/' if item.listing.is_practice else ''}stimulus/{code}"
    kept = {name: code for name, code in codes.items() if code not in listed}
    return kept | {name: code for code, name in sorted(listed.items())} | CODES


def _ranges(numbers: Sequence[int]) -> str:
    firsts = [number for number in numbers if number - 1 not in numbers]
    lasts = [number for number in numbers if number + 1 not in numbers]
    return ", ".join(f"{low} to {high}" if low < high else str(low) for low, high in zip(firsts, lasts, strict=True))


def _columns_explained(file: ListFile, trials: TrialList[Any], design: ListDesign) -> Iterator[str]:
    rows = counted_as(design.test_rows, "test row")
    if design.blocks > 1:
        rows += f" in {design.blocks} blocks ({', '.join(file.block_names)})"
    if trials.repetitions > 1:
        rows += f", each {trials.repetitions} times"
    practice = counted_as(len(trials.practice), "practice row") if trials.has_phase else "no phase column"
    carried = [name if file.carried[name] == name else f"{file.carried[name]} (as {name})" for name in design.carried]
    yield (
        f"{trials.path.name} has {rows}, and {practice}. Columns that steer the run: {', '.join(design.steering)}. "
        f"Only carried into the data: {', '.join(carried) or 'none'}."
    )


def _overruled(trials: TrialList[Any], design: ListDesign, settings: TaskSettings, idle: list[str]) -> Iterator[str]:
    values = settings.model_dump(mode="json")
    counts = [name for name, count in design.in_effect.items() if values[name] != count]
    names = dict.fromkeys((*(name for name in idle if name not in design.in_effect), *counts))
    parts = [f"{name} = {json.dumps(values[name])}" for name in names]
    for name in design.timings:
        if rows := sum(item.listing.timings.get(name, values[name]) != values[name] for item in trials.items):
            parts.append(f"{name} = {values[name]} (in {counted_as(rows, 'row')})")
    if parts:
        yield f"The file overrules {', '.join(parts)}."


def _doubts(
    file: ListFile, trials: TrialList[Any], design: ListDesign, settings: TaskSettings, timings: Sequence[str]
) -> Iterator[str]:
    offered = [*(column.name for column in DESIGN_COLUMNS), *timings]
    unused = [name for name in offered if name not in file.steering]
    for name in design.carried:
        heading = file.carried[name]
        if heading in type(settings).model_fields:
            yield f"{heading} is a setting, but in this run a row cannot change it."
        elif (meant := OTHER_WORDS.get(heading) or closest(heading, offered, LIKE_A_STEERING_NAME)) in unused:
            yield f"{heading} steers nothing. If it should, call it {meant}."
        spellings = defaultdict(set)
        for text in filter(None, (item.listing.carried.get(name) for item in trials.items)):
            spellings[text.casefold()].add(text)
        if mixed := next((sorted(texts) for texts in spellings.values() if len(texts) > 1), None):
            yield f"{heading} has both '{mixed[0]}' and '{mixed[1]}', which count as two values."
    practised, tested = ({row.listing.trigger for row in rows} - {None} for rows in (trials.practice, trials.test))
    if shared := practised & tested:
        yield f"Practice and test rows share the trigger {min(shared)}, so choose epochs by phase as well."
    if len({row.listing.values.get("block") for row in trials.practice}) > 1:
        yield "All practice comes before the first block, whatever its rows' block says."
