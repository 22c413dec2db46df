"""Loading a run's conditions file, and checking it against the settings and the trigger codes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from analysis.records.run_format.meta import ListDesign
from conditions.config.toml_files import validated
from conditions.errors import NumboothError, did_you_mean
from conditions.listing import ListRules, TrialList
from conditions.pictures import RunPictures
from conditions.settings import ListSettings, TaskSettings
from conditions.study.trial_lists import MOST_ROWS, ListFile, read_list, text_and_picture_columns
from conditions.tables.lab_columns import tidy_name
from experiments.booth.triggers import CODES, TASK_CODES
from experiments.session.conditions_remarks import remarks_on_file
from experiments.session.shown_columns import with_shown_parts

PRACTICE_PREFIX = "practice/"  # In front of the name of a trigger code that is sent in practice.


@dataclass(frozen=True)
class ConditionsFile:
    """What a conditions file gives a run.

    Attributes:
        trials: Its rows, for the task.
        design: What it made of the run, for meta.json.
        lab_columns: The names under which its carried columns are saved.
        trigger_codes: The run's whole table of codes, with the file's own.
        remarks: What the operator is told about it.
    """

    trials: TrialList[Any]
    design: ListDesign
    lab_columns: list[str]
    trigger_codes: dict[str, int]
    remarks: list[str]


def refuse_settings_that_need_a_file(settings: TaskSettings) -> None:
    """Refuse settings that would do nothing, in a run that has no conditions file."""
    if isinstance(settings, ListSettings) and (settings.repetitions != 1 or settings.max_in_a_row_by):
        raise NumboothError(
            "The settings repetitions and max_in_a_row_by apply to a conditions file, and this run has none. Give one, "
            "or remove them."
        )


def load_conditions_file(
    path: Path,
    rules: ListRules,
    settings: TaskSettings,
    *,
    changed_settings: Collection[str],
    saved_columns: Collection[str],
    task_codes: Mapping[str, int],
    pictures: RunPictures,
    obeys_design_columns: bool,
) -> ConditionsFile:
    """Read a conditions file for a run, or refuse it.

    Args:
        path: The file.
        rules: How the task takes such a file.
        settings: The run's settings.
        changed_settings: The names of the settings that someone has changed.
        saved_columns: The names of the columns of the task's trials file.
        task_codes: The task's own trigger codes.
        pictures: Where the run's pictures are checked and kept.
        obeys_design_columns: False for a run that began in an old format, in which only the task's columns count.
    """
    timings = list(rules.timings(settings))
    file = read_list(
        path,
        rules.row,
        timings=timings,
        saved=saved_columns,
        shown_columns=rules.shown_columns,
        in_one_cell=rules.in_one_cell,
        obeys_design_columns=obeys_design_columns,
    )
    trials: TrialList[Any] = TrialList(path=path, items=file.items, has_phase="phase" in file.design_columns)
    if isinstance(settings, ListSettings):
        trials = _with_order_settings(trials, file, settings)
    trial_count = len(trials.test) * trials.repetitions
    if trial_count > MOST_ROWS:
        raise NumboothError(f"{path.name} and repetitions make {trial_count} trials, and the limit is {MOST_ROWS}.")
    _check_timings(trials, settings)
    if rules.shown_columns and obeys_design_columns:
        trials = with_shown_parts(trials, rules.shown_columns, pictures, settings.look.font)

    design = _design_of(file, trials, rules, timings)
    remarks = []
    if obeys_design_columns:
        changed_drawing_settings = [name for name in rules.drawing_settings if name in changed_settings]
        remarks = remarks_on_file(
            file,
            trials,
            design,
            settings,
            [*timings, *text_and_picture_columns(rules.shown_columns)],
            changed_drawing_settings,
        )
    return ConditionsFile(
        trials=trials,
        design=design,
        lab_columns=list(file.carried),
        trigger_codes=_code_table(trials, rules, settings, task_codes),
        remarks=remarks,
    )


def _with_order_settings(trials: TrialList[Any], file: ListFile, settings: ListSettings) -> TrialList[Any]:
    """Give the list the settings that order it. Refuse a limit on a column that the file lacks."""
    column_names = [*file.design_columns, *file.carried, *file.carried.values()]
    limits = {tidy_name(name): most for name, most in settings.max_in_a_row_by.items()}
    for name in limits:
        if name not in column_names:
            raise NumboothError(
                f"max_in_a_row_by names '{name}', which {trials.path.name} lacks. {did_you_mean(name, column_names)}"
            )
    return replace(
        trials, shuffle=settings.shuffle_conditions, repetitions=settings.repetitions, max_in_a_row_by=limits
    )


def _check_timings(trials: TrialList[Any], settings: TaskSettings) -> None:
    """Refuse a row whose timings would not be allowed as settings."""
    # Each distinct set of timings is checked once. Going backwards leaves the first row that has it, for the message.
    listing_by_timings = {tuple(item.listing.timings.items()): item.listing for item in reversed(trials.items)}
    for listing in reversed(listing_by_timings.values()):
        if listing.timings:
            values = {**settings.model_dump(), **listing.timings}
            validated(type(settings), values, f"{trials.path}, row {listing.line}")


def _design_of(file: ListFile, trials: TrialList[Any], rules: ListRules, timings: Sequence[str]) -> ListDesign:
    counts_in_effect = {}
    if rules.practice_setting and trials.has_phase:
        counts_in_effect[rules.practice_setting] = len(trials.practice)
    if rules.blocks_setting and file.block_names:
        counts_in_effect[rules.blocks_setting] = len(trials.blocks)
    return ListDesign(
        steering=file.design_columns,
        carried=[name for name, heading in file.carried.items() if heading not in file.design_columns],
        timings=[name for name in timings if name in file.design_columns],
        test_rows=len(trials.test),
        blocks=len(trials.blocks),
        in_effect=counts_in_effect,
    )


def _code_table(
    trials: TrialList[Any], rules: ListRules, settings: TaskSettings, task_codes: Mapping[str, int]
) -> dict[str, int]:
    """Return all the run's trigger codes by name. The file may take a task's code only if this run never sends it."""
    sent_names = _task_codes_sent(trials, rules, settings, task_codes)
    reserved = {task_codes[name]: name for name in sent_names if name in task_codes}
    reserved |= {code: name for name, code in CODES.items()}

    file_codes = {}  # From each code to its name.
    for item in (*trials.practice, *trials.test):
        code = item.listing.trigger
        if code is None:
            continue
        if code in reserved or code not in TASK_CODES:
            fault = f"is reserved for {reserved[code]}" if code in reserved else "is out of range"
            free_codes = _as_ranges([number for number in TASK_CODES if number not in reserved])
            raise trials.refusal(item, f"the trigger {code} {fault}. In this run these are free: {free_codes}")
        prefix = PRACTICE_PREFIX if item.listing.is_practice else ""
        file_codes[code] = f"{prefix}stimulus/{code}"

    table = {name: code for name, code in task_codes.items() if code not in file_codes}
    table |= {name: code for code, name in sorted(file_codes.items())}
    return table | CODES


def _task_codes_sent(
    trials: TrialList[Any], rules: ListRules, settings: TaskSettings, task_codes: Mapping[str, int]
) -> list[str]:
    """List the names of the task's own codes that this run may send, in the test or in practice."""

    def sent_for(rows: Sequence[Any]) -> Collection[str]:
        rows_without_a_code = [row for row in rows if row.listing.trigger is None]
        names = rules.own_codes(settings, rows_without_a_code)
        if names is None:
            return [name for name in task_codes if not name.startswith(PRACTICE_PREFIX)]
        return names

    sent_in_practice: Collection[str] = []
    if trials.practice:
        sent_in_practice = sent_for(trials.practice)
    if not trials.has_phase:
        # The task then draws its own practice, which may send any code, unless it is set to have none.
        has_no_practice = rules.practice_setting and not getattr(settings, rules.practice_setting)
        if not has_no_practice:
            sent_in_practice = list(task_codes)
    return [*sent_for(trials.test), *(PRACTICE_PREFIX + name for name in sent_in_practice)]


def _as_ranges(numbers: Sequence[int]) -> str:
    """Write rising numbers briefly, such as "1 to 10, 15, 20 to 99"."""
    firsts = [number for number in numbers if number - 1 not in numbers]
    lasts = [number for number in numbers if number + 1 not in numbers]
    ranges = [f"{first} to {last}" if first < last else str(first) for first, last in zip(firsts, lasts, strict=True)]
    return ", ".join(ranges)
