"""sourcedata: the study file, the settings, a lab's own tasks and the study's records, without what was typed in."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd
import tomlkit

from analysis.bids import allowed
from analysis.bids.dates import EARLIEST_DAY
from analysis.bids.runs import BidsRun
from analysis.bids.source_runs import shared_list_text
from analysis.output.writing import table_text
from analysis.records.amendments import Amendment
from analysis.records.corrections import Correction
from analysis.records.data_folder import Records
from analysis.records.files import AMENDMENTS, CORRECTIONS, ROSTER
from analysis.records.location import DATA_IN_AN_EXPORT
from analysis.records.problems import Problems
from analysis.records.run_format.names import PREFIX
from analysis.scorer import Scorer
from conditions.config.ids import folded
from conditions.config.toml_files import path_from, read_toml
from conditions.errors import NumboothError
from conditions.registry import lab_tasks
from conditions.study.fingerprints import task_files
from conditions.study.folder import STUDY_FILE
from conditions.study.study_file import Step, Study
from conditions.tables.decoding import decode, read_bytes
from conditions.tables.lab_columns import tidy_name
from conditions.tables.reading import expected_headings

SOURCE_FOLDER = DATA_IN_AN_EXPORT.parent.as_posix()
NOT_SHARED = "not shared"  # Stands in for each reason that the lab typed.
_STAND_IN_FILE = "files/not-shared.txt"
_STAND_IN_TEXT = "Not shared\n\nThis step was a page or a consent form. Its text stays in the lab.\n"


def study_files(study: Study, scorers: Mapping[str, Scorer], problems: Problems) -> dict[str, str]:
    """Return the study file, without its comments and paths, and the lists that its steps name."""
    files = {}
    shared_steps = {}
    for number, (name, step) in enumerate(study.file.steps.items(), start=1):
        if step.page or step.consent:
            shared_steps[name] = {"page": _STAND_IN_FILE}
            files[_STAND_IN_FILE] = _STAND_IN_TEXT
            continue
        # A questionnaire is known by the name of its file. Any other list gets a name that says nothing.
        list_file = f"files/{step.scored_as}.csv" if step.questionnaire else f"files/list-{number}.csv"
        shared_steps[name] = _shared_step(step, list_file)
        list_text = _list_text(step, study, scorers, problems)
        if list_text is not None:
            files[list_file] = list_text

    _warn_of_groups_that_stay(study, problems)
    as_written = study.file.model_dump(mode="json", exclude_unset=True, exclude_none=True)
    content = allowed.keep_only(as_written, allowed.STUDY_KEYS)
    content["steps"] = shared_steps
    content.get("analysis", {}).pop("case", None)  # The case may be someone who is not in the dataset.
    files[STUDY_FILE] = tomlkit.dumps(content)
    return {f"{SOURCE_FOLDER}/{name}": text for name, text in files.items()}


def _warn_of_groups_that_stay(study: Study, problems: Problems) -> None:
    """Say so if the plan compares groups whose column is not shared. A diagnosis must not leave unasked."""
    shared = [*allowed.ROSTER_COLUMNS, *(tidy_name(name) for name in study.file.share.columns)]
    needed: list[str] = []
    for design in study.file.analysis.designs if study.file.analysis else ():
        needed += [name for name in design.between if tidy_name(name) not in shared]
    for name in dict.fromkeys(needed):
        message = f"Its plan needs {name}, so nobody can repeat that analysis. To share it, add it to [share] columns."
        problems.add("warning", study.folder / STUDY_FILE, message)


def _shared_step(step: Step, list_file: str) -> dict[str, Any]:
    """Return the step of a task or a questionnaire as the shared study file has it."""
    shared_step: dict[str, Any] = {}
    if not step.questionnaire:
        shared_step["task"] = step.task
        shared_step["protocol"] = step.protocol
    shared_step["settings"] = allowed.without_paths(step.settings)
    if step.conditions:
        key = "questionnaire" if step.questionnaire else "conditions"
        shared_step[key] = list_file
    return shared_step


def _list_text(step: Step, study: Study, scorers: Mapping[str, Scorer], problems: Problems) -> str | None:
    """Return what may leave of a step's conditions file or questionnaire, or None if there is none to read."""
    if not step.conditions:
        return None
    path = path_from(step.conditions, study.folder)
    headings = expected_headings(scorers[step.task].columns) if step.task in scorers else ()
    try:
        return shared_list_text(path, headings, is_questionnaire=bool(step.questionnaire))
    except NumboothError as error:
        problems.add("warning", path, f"{error} It is not in the dataset.")
        return None


def tasks_named_in(study: Study) -> set[str]:
    """Return the tasks of all the steps that a study file defines or that its visits name."""
    step_names = list(study.file.steps)
    for arm in study.file.arms:
        for visit in study.visits(arm):
            step_names += visit.steps
    return {study.step(name).task for name in step_names}


def task_sources(study_folder: Path, tasks: Collection[str]) -> dict[str, str]:
    """Return the study folder's settings for these tasks, and the code of those that are the lab's own."""
    paths = [study_folder / "conditions" / task / "settings.toml" for task in tasks]
    for task, task_folder in lab_tasks(study_folder).items():
        if task in tasks:
            paths += [*task_files(task_folder), task_folder / "scoring.py", task_folder / "settings.toml"]

    files = {}
    for path in paths:
        if not path.is_file() or path.suffix not in allowed.TASK_FILE_SUFFIXES:
            continue
        if path.suffix == ".py":
            text = _checked_code(path, study_folder)
        else:
            text = tomlkit.dumps(allowed.without_paths(read_toml(path)))
        files[f"{SOURCE_FOLDER}/{path.relative_to(study_folder).as_posix()}"] = text
    return files


def _checked_code(path: Path, study_folder: Path) -> str:
    """Return a file of code as it is. Code cannot be rewritten safely, so refuse it if it names a folder of the lab."""
    code = decode(read_bytes(path))[0]
    lab_folders = [study_folder.resolve(), Path.home()]
    # A path as short as /data would be found in code that does not mean it.
    folder_names = [folder.as_posix().casefold() for folder in lab_folders if len(folder.parts) > 2]
    for number, line in enumerate(code.splitlines(), start=1):
        with_forward_slashes = line.replace("\\\\", "/").replace("\\", "/").casefold()
        if any(name in with_forward_slashes for name in folder_names):
            raise NumboothError(
                f"Line {number} of {path} names a folder of this computer, which would be shared with the code. Count "
                "the path from Path(__file__).parent, or take it out."
            )
    return code


def record_files(runs: Sequence[BidsRun], records: Records, problems: Problems) -> dict[str, str]:
    """Return as much of the roster, the corrections and the amendments as the figures depend on."""
    rows_by_file = {
        ROSTER: _roster_rows(runs, records, problems),
        CORRECTIONS: [asdict(exclusion) for exclusion in _shared_exclusions(runs, records)],
        AMENDMENTS: [asdict(amendment) for amendment in _shared_amendments(records)],
    }
    files = {}
    for name, rows in rows_by_file.items():
        if rows:
            files[(DATA_IN_AN_EXPORT / name).as_posix()] = table_text(pd.DataFrame(rows, dtype=object), "\t")
    return files


def _roster_rows(runs: Sequence[BidsRun], records: Records, problems: Problems) -> list[dict[str, Any]]:
    """Return a row for each of these runs' participants, from the first roster that has them."""
    labels_to_find = {folded(run.participant): run.label for run in runs}
    rows = []
    for data_folder in records.folders:
        try:
            roster = records.roster_in(data_folder)
        except NumboothError as error:
            message = f"{error} Its orders and key mappings are not in the dataset."
            problems.add("warning", data_folder / ROSTER, message)
            continue
        for folded_id, entry in roster.items():
            if folded_id in labels_to_find:
                label = labels_to_find.pop(folded_id)
                shared_cells = allowed.keep_only(asdict(entry), allowed.ROSTER_COLUMNS)
                rows.append({"participant_id": PREFIX + label, **shared_cells})
    return rows


def _shared_exclusions(runs: Sequence[BidsRun], records: Records) -> list[Correction]:
    """Return a correction for each excluded participant or run, without its time and its reason."""
    exclusions = []
    for run in runs:
        if not run.is_excluded:
            continue
        excludes_all_runs = bool(records.person(run.participant).exclusion)
        exclusion = Correction(
            participant_id=PREFIX + run.label,
            time=None,
            action="exclude",
            reason=NOT_SHARED,
            run_ids=None if excludes_all_runs else run.run_id,
        )
        exclusions.append(exclusion)
    return list(dict.fromkeys(exclusions))  # An excluded participant needs one row, however many runs they have.


def _shared_amendments(records: Records) -> list[Amendment]:
    """Return the amendments that renamed or closed an arm, without their dates, reasons and other changes."""
    shared_amendments = []
    for position, amendment in enumerate(records.amendments):
        if not (amendment.arms_renamed or amendment.arms_closed):
            continue
        changes = [f"The arm {old} is now called {new}." for old, new in amendment.new_arm_names.items()]
        changes += [f"The arm {arm} was taken out." for arm in (amendment.arms_closed or "").split()]
        made_up_day = EARLIEST_DAY.replace(year=EARLIEST_DAY.year + position)  # It keeps only their order.
        shared_amendments.append(
            Amendment(
                time=made_up_day.isoformat(),
                reason=NOT_SHARED,
                changes=" ".join(changes),
                enrolled=amendment.enrolled,
                arms_renamed=amendment.arms_renamed,
                arms_closed=amendment.arms_closed,
            )
        )
    return shared_amendments
