"""design.json in a data folder: the study as it stood at its first participant, or at its last amendment."""

import codecs
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from analysis.records.files import DESIGN
from conditions.columns import columns_of
from conditions.config.toml_files import path_from
from conditions.errors import NumboothError, cause_of
from conditions.forms.questionnaire import COLUMNS as QUESTIONNAIRE_COLUMNS
from conditions.registry import lab_tasks
from conditions.settings import load_settings
from conditions.study.fingerprints import file_fingerprint, table_fingerprint, task_files
from conditions.study.study_file import Study, Visit
from conditions.tables.decoding import read_bytes
from conditions.tables.disk_calls import scratch_folder
from conditions.tables.reading import expected_headings
from conditions.tables.writing import replace_file
from experiments.session.request import prepare
from experiments.task import AnyTask, load_task
from experiments.visits.steps import step_names, step_request


class StepDesign(BaseModel):
    """Describes one step of a study, with every setting written out."""

    task: str  # For a questionnaire, its name.
    protocol: str
    settings: dict[str, Any]
    file_name: str | None  # Of its conditions file, page, consent or questionnaire.
    file_sha256: str | None


class Design(BaseModel):
    """Holds all that decides what a participant meets. The analysis plan and the language are not part of it."""

    settings: dict[str, int]  # The study file's own.
    arms: dict[str, list[Visit]]  # With a visit for each session.
    steps: dict[str, StepDesign]
    stratify_by: list[str] = []
    files: dict[str, str]  # Checksums of the study folder's text, speech, own tasks and pictures, by their paths.


def current_design(study: Study) -> Design:
    """Describe the study as its folder has it now."""
    names = step_names(study)
    tasks = {study.step(name).task for name in names}
    return Design(
        settings=study.file.model_dump(include={"seed", "per_arm_in_block", "rest_s"}),
        stratify_by=sorted(study.file.stratify_by),
        arms={arm: study.visits(arm) for arm in study.file.arms},
        steps={name: _step_design(study, name) for name in names},
        files=_checksums_of_shared_files(study, tasks) | _checksums_of_listed_pictures(study, names),
    )


def _step_design(study: Study, name: str) -> StepDesign:
    step = study.step(name)
    task = load_task(step.task, study.folder)
    overrides = step_request(study, name, participant="", data_folder=Path()).overrides
    loaded = load_settings(
        task.settings, task.name, step.protocol, overrides, study.folder, has_conditions_file=bool(step.conditions)
    )
    settings = loaded.model_dump(mode="json")
    settings["look"]["font"] = Path(settings["look"]["font"]).name  # The font's folder differs between computers.

    file_name = None
    checksum = None
    if step.conditions:
        path = path_from(step.conditions, study.folder)
        file_name = path.name
        checksum = _checksum_of_step_file(path, task, is_questionnaire=bool(step.questionnaire))
    return StepDesign(
        task=step.scored_as, protocol=step.protocol, settings=settings, file_name=file_name, file_sha256=checksum
    )


def _checksum_of_step_file(path: Path, task: AnyTask, is_questionnaire: bool) -> str:
    """Return the checksum of a table's cells where its columns are known, and otherwise that of the file."""
    if is_questionnaire:
        headings = expected_headings(QUESTIONNAIRE_COLUMNS)
        return table_fingerprint(path, headings, in_order=True, only=headings)
    if task.lists:
        headings = expected_headings(columns_of(task.lists.row))
        return table_fingerprint(path, headings, in_order=True)
    return file_fingerprint(path)


def _checksums_of_shared_files(study: Study, tasks: set[str]) -> dict[str, str]:
    """Return the checksums of the language files, the speech, and the lab's own tasks that are among `tasks`."""
    conditions_folder = study.folder / "conditions"
    paths = [*conditions_folder.glob("language/*.toml"), *conditions_folder.glob("speech/*/*.wav")]
    for task, task_folder in lab_tasks(study.folder).items():
        if task in tasks:
            paths += task_files(task_folder)
    # Hidden files and the lock files of Office come and go.
    files = sorted(path for path in paths if path.is_file() and not path.name.startswith((".", "~$")))
    return {path.relative_to(study.folder).as_posix(): file_fingerprint(path) for path in files}


def _checksums_of_listed_pictures(study: Study, names: list[str]) -> dict[str, str]:
    """Return the checksums of the pictures that the steps' conditions files name."""
    checksums = {}
    for name in names:
        step = study.step(name)
        task = load_task(step.task, study.folder)
        if step.conditions and task.lists:
            with scratch_folder() as nowhere:
                # With one seed, a task that draws some of its pictures always draws the same ones.
                prepared = prepare(task, replace(step_request(study, name, "trial", nowhere), seed=1))
            for picture, checksum in prepared.run.picture.checksums.items():
                checksums[f"{picture} of the step {name}"] = checksum
    return checksums


def saved_design(data_folder: Path) -> Design | None:
    """Read the design that the data folder holds the study to, if it has one yet."""
    path = data_folder / DESIGN
    if not path.exists():
        return None
    try:
        return Design.model_validate_json(read_bytes(path).removeprefix(codecs.BOM_UTF8))
    except ValidationError:
        raise NumboothError(
            f"{path} is damaged. Restore it from a backup, or delete it to go on with the study as it is now."
        ) from None


def save_design(data_folder: Path, design: Design) -> None:
    """Write the design that the study is held to from now on."""
    path = data_folder / DESIGN
    try:
        replace_file(path, design.model_dump_json(indent=2).encode("utf-8") + b"\n")
    except OSError as error:
        raise NumboothError(f"{path} cannot be written: {cause_of(error)}.") from None
