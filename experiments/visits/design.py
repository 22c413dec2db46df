"""design.json in a data folder: the study as it stood at its first participant, or at its last amendment."""

import codecs
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from analysis.records.files import DESIGN
from conditions.columns import columns_of
from conditions.config.toml_files import path_from
from conditions.errors import NumboothError, reason
from conditions.forms.questionnaire import COLUMNS as QUESTIONNAIRE_COLUMNS
from conditions.registry import lab_tasks
from conditions.settings import load_settings
from conditions.study.fingerprints import file_fingerprint, table_fingerprint, task_files
from conditions.study.study_file import Study, Visit
from conditions.tables.decoding import read_bytes
from conditions.tables.reading import names_of
from conditions.tables.writing import replace_file
from experiments.task import AnyTask, load_task
from experiments.visits.schedule import step_request


class StepDesign(BaseModel):
    task: str  # For a questionnaire, its name.
    protocol: str
    settings: dict[str, Any]
    file_name: str | None  # Of its conditions file, page, consent or questionnaire.
    file_sha256: str | None


class Design(BaseModel):
    """All that decides what a participant meets. The analysis plan and the language are not part of it."""

    settings: dict[str, int]  # The study file's own.
    arms: dict[str, list[Visit]]  # With a visit for each session.
    steps: dict[str, StepDesign]
    files: dict[str, str]  # Checksums of the folder's text, speech and own tasks, by their paths in it.


def design_of(study: Study) -> Design:
    """Describe the study as its folder has it now."""
    arms = {arm: study.visits(arm) for arm in study.file.arms}
    names = dict.fromkeys(name for visits in arms.values() for visit in visits for name in visit.steps)
    return Design(
        settings=study.file.model_dump(include={"seed", "per_arm_in_block", "rest_s"}),
        arms=arms,
        steps={name: _step_design(study, name) for name in names},
        files=_shared_files(study, {study.step(name).task for name in names}),
    )


def _step_design(study: Study, name: str) -> StepDesign:
    step = study.step(name)
    task = load_task(step.task, study.folder)
    overrides = step_request(study, name, participant="", out=Path()).overrides
    settings = load_settings(task.settings, task.name, step.protocol, overrides, study.folder).model_dump(mode="json")
    settings["look"]["font"] = Path(settings["look"]["font"]).name  # Its folder differs between computers.
    file = path_from(step.conditions, study.folder) if step.conditions else None
    return StepDesign(
        task=step.scored_as,
        protocol=step.protocol,
        settings=settings,
        file_name=file.name if file else None,
        file_sha256=_content_of(file, task, is_questionnaire=bool(step.questionnaire)) if file else None,
    )


def _content_of(file: Path, task: AnyTask, is_questionnaire: bool) -> str:
    if is_questionnaire:
        headings = names_of(QUESTIONNAIRE_COLUMNS)
        return table_fingerprint(file, headings, in_order=True, only=headings)
    if task.lists:
        return table_fingerprint(file, names_of(columns_of(task.lists.row)), in_order=True)
    return file_fingerprint(file)


def _shared_files(study: Study, tasks: set[str]) -> dict[str, str]:
    conditions = study.folder / "conditions"
    paths = [*conditions.glob("language/*.toml"), *conditions.glob("speech/*/*.wav")]
    for folder in (folder for task, folder in lab_tasks(study.folder).items() if task in tasks):
        paths += task_files(folder)
    files = sorted(path for path in paths if path.is_file() and not path.name.startswith((".", "~$")))
    return {path.relative_to(study.folder).as_posix(): file_fingerprint(path) for path in files}


def saved_design(out: Path) -> Design | None:
    """Read the design that the data folder holds the study to, if it has one yet."""
    if not (out / DESIGN).exists():
        return None
    try:
        return Design.model_validate_json(read_bytes(out / DESIGN).removeprefix(codecs.BOM_UTF8))
    except ValidationError:
        raise NumboothError(
            f"{out / DESIGN} is damaged. Restore it from a backup, or delete it to go on with the study as it is now."
        ) from None


def save_design(out: Path, design: Design) -> None:
    try:
        replace_file(out / DESIGN, design.model_dump_json(indent=2).encode("utf-8") + b"\n")
    except OSError as error:
        raise NumboothError(f"{out / DESIGN} cannot be written: {reason(error)}.") from None
