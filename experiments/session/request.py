"""Everything about a run that can be decided, and refused, before a window opens."""

import contextlib
import hashlib
import random
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from numbers import Integral
from pathlib import Path
from typing import Any

from analysis.records.run_format.meta import Meta
from analysis.records.run_format.names import RunFiles
from analysis.records.run_format.saved_run import saved_rows
from analysis.records.run_format.versions import DESIGN_COLUMNS_SINCE
from analysis.scorer import Scorer
from analysis.scoring.loading import scorer_for
from conditions.config.booth_file import BoothFile
from conditions.config.ids import valid_id
from conditions.config.toml_files import merged
from conditions.config.wording import FORM_STEPS, Wording, load_wording
from conditions.errors import NumboothError, TaskMistake, gathered_notices
from conditions.pictures import RunPictures
from conditions.registry import SCRIPTS, is_form, lab_tasks
from conditions.seeds import SEED_LIMIT
from conditions.settings import STANDARD_PROTOCOL, TaskSettings, load_settings
from conditions.speech.sounds import Sound
from conditions.study.fingerprints import procedure_fingerprints
from conditions.study.lab_code import code_sha256, mistakes_named
from conditions.tables.decoding import read_bytes
from conditions.trial import Trial
from experiments.booth.adapters.speaker import CardSpeaker
from experiments.booth.drawing.fonts import check_glyphs
from experiments.booth.triggers import CODES
from experiments.booth.voice.voice_input import VoiceInput
from experiments.history import History, runs_to_build_on
from experiments.session.claims import check_writable
from experiments.session.conditions_file import ConditionsFile, load_conditions_file, refuse_settings_that_need_a_file
from experiments.session.resume import (
    UnfinishedRun,
    claim_unfinished,
    find_conditions,
    find_unfinished,
    refuse_changed_pictures,
    refuse_changes,
)
from experiments.task import AnyTask, Plan, Run, load_task

DEFAULT_LANGUAGE = "en"
MAX_STIMULUS_SHARE = 0.66  # Of the screen's height. A larger stimulus would reach the buttons.


@dataclass(frozen=True)
class Request:
    """The run that a command or a study's step asks for. On a resume, what is left out is taken from the saved run.

    Attributes:
        participant: The ID.
        out: The data folder.
        session: The session's number.
        protocol: The protocol's name. Left out, it is the standard protocol.
        seed: The seed of the plan. Left out, a random one is drawn.
        overrides: The settings that `--set` or the step changes.
        conditions: A conditions file, or a form's file.
        language: The code of the participant's language. Left out, it is English.
        study_folder: The study folder, whose `conditions/` is laid over the shipped one.
        resume: Whether to go on with an unfinished run, and not begin a new one.
        simulated: Whether a model participant answers.
        arm, timepoint, step: The run's place in a study.
        key_mapping: The mapping that a study has allocated, for a task whose keys are counterbalanced.
    """

    participant: str
    out: Path
    session: int = 1
    protocol: str | None = None
    seed: int | None = None
    overrides: Mapping[str, Any] = field(default_factory=dict)
    conditions: Path | None = None
    language: str | None = None
    study_folder: Path | None = None
    resume: bool = False
    simulated: bool = False
    arm: str | None = None
    timepoint: str | None = None
    step: str | None = None
    key_mapping: str | None = None


@dataclass(frozen=True)
class PreparedRun:
    """A run that has been checked and planned, and is ready for `perform`.

    Attributes:
        task: The task's declaration.
        scorer: Its scorer.
        code_sha256: The checksum of the code of a lab's own task. None for one of our tasks.
        task_files_sha256: For a lab's own task, the checksum of each file that can change the procedure.
        data_folder: Where the run is saved.
        study_folder: The study folder, if there is one.
        meta: The run's meta.json so far. That of a new run has no run number or segment yet.
        run: What the task's functions are given.
        plan: What the task's `plan` returned.
        unfinished: The files of the run that is being resumed. None for a new run.
        remarks: Lines for the operator's console.
        conditions_content: The content of the conditions file, for the run's own copy.
    """

    task: AnyTask
    scorer: Scorer
    code_sha256: str | None
    task_files_sha256: dict[str, str] | None
    data_folder: Path
    study_folder: Path | None
    meta: Meta
    run: Run[Any, Any]
    plan: Plan
    unfinished: RunFiles | None
    remarks: Sequence[str]
    conditions_content: bytes

    @property
    def sounds(self) -> list[Sound]:
        """Every sound that the run may play."""
        return list(self.task.sounds(self.plan))

    @property
    def uses_microphone(self) -> bool:
        """Whether the run takes spoken answers."""
        with mistakes_named(self.task.uses_microphone):
            return self.task.uses_microphone(self.run.settings)

    @property
    def notices(self) -> list[str]:
        """The warnings that the operator should see before the run."""
        notices = list(self.run.text.notices)
        if self.unfinished and self.meta.segments[-1].task_code_sha256 != self.code_sha256:
            notices.append(
                f"The code of {self.task.name} has changed since this run stopped. If its trials have changed too, "
                "press Escape and start a new run."
            )
        return notices


def timestamp_now() -> str:
    """Return the local time in ISO 8601 with its zone, as meta.json has it."""
    return datetime.now().astimezone().isoformat(timespec="microseconds")


def prepare(task: AnyTask, request: Request) -> PreparedRun:
    """Load a run's settings, text and conditions file, and make its plan. Refuse a run that cannot be done.

    No run is saved or changed, so this can also be used just to check a request.
    """
    request = replace(request, participant=valid_id(request.participant))
    unfinished = None
    if request.resume:
        unfinished = find_unfinished(
            request.out,
            request.participant,
            session=request.session,
            task=task.name,
            simulated=request.simulated,
            step=request.step,
        )
        request = _filled_in_from(unfinished, request)
    if request.conditions and not (task.takes_conditions or task.lists):
        raise NumboothError(f"{task.name} takes no conditions file. These tasks do: {_tasks_with_lists()}.")

    settings = _load_settings(task, request)
    text = _load_text(task, request, settings)
    scorer = scorer_for(task.name, request.study_folder)
    lab_task_folder = lab_tasks(request.study_folder).get(task.name)
    conditions_content = read_bytes(request.conditions) if request.conditions else b""

    meta = _new_meta(task, request, settings, conditions_content)
    rows: list[Trial] = []
    if unfinished:
        standard_settings = {} if lab_task_folder else _standard_settings(task, None)
        refuse_changes(unfinished, meta, standard_settings)
        meta = unfinished.meta
        with claim_unfinished(unfinished.files, meta, scorer.row, mend=False):
            rows = saved_rows(unfinished.files, scorer.row)

    pictures = RunPictures(_picture_folders(request, meta, lab_task_folder))
    with pictures.planning():
        conditions_file = _load_conditions_file(task, request, settings, meta, scorer, pictures)
    if conditions_file and not unfinished:
        meta = _with_conditions_design(meta, conditions_file)
    run = Run(
        settings=settings,
        text=text,
        seed=meta.seed,
        conditions=request.conditions,
        attempt=len(meta.segments),
        saved=rows,
        history=History(request.out, meta, settings, scorer.row),
        listed=conditions_file.trials if conditions_file else None,
        study_folder=request.study_folder,
        picture=pictures,
    )
    with gathered_notices() as plan_remarks, pictures.planning():
        plan = _make_plan(task, run)
    if unfinished:
        refuse_changed_pictures(unfinished, pictures.checksums)
    file_remarks = conditions_file.remarks if conditions_file else []
    return PreparedRun(
        task=task,
        scorer=scorer,
        code_sha256=code_sha256(lab_task_folder) if lab_task_folder else None,
        task_files_sha256=procedure_fingerprints(lab_task_folder) if lab_task_folder else None,
        data_folder=request.out,
        study_folder=request.study_folder,
        meta=meta,
        run=run,
        plan=plan,
        unfinished=unfinished.files if unfinished else None,
        remarks=file_remarks + plan_remarks,
        conditions_content=conditions_content,
    )


def _tasks_with_lists() -> str:
    ours = [name for name in SCRIPTS if load_task(name).lists]
    return f"{', '.join(ours)}, and any of your own that has `lists` in its Task"


def _filled_in_from(unfinished: UnfinishedRun, request: Request) -> Request:
    """Return the request with whatever it leaves out taken from the run that it resumes."""
    saved = unfinished.meta
    possible_study_folders = [request.study_folder or Path(), request.out.parent]
    return replace(
        request,
        protocol=request.protocol or saved.protocol,
        seed=saved.seed if request.seed is None else request.seed,
        overrides=merged(saved.overrides, request.overrides),
        conditions=request.conditions or find_conditions(unfinished, possible_study_folders),
        language=request.language or saved.language,
        key_mapping=saved.settings.get("key_mapping"),
    )


def _load_settings(task: AnyTask, request: Request) -> TaskSettings:
    protocol = request.protocol or STANDARD_PROTOCOL
    settings: TaskSettings = load_settings(
        task.settings,
        task.name,
        protocol,
        request.overrides,
        request.study_folder,
        has_conditions_file=bool(request.conditions),
    )
    return settings.for_participant(request.participant, request.key_mapping)


def _standard_settings(task: AnyTask, study_folder: Path | None) -> dict[str, Any]:
    """Return the task's settings as they are before a study folder, a protocol or `--set` has changed any."""
    if task.name not in lab_tasks(study_folder):
        study_folder = None  # Only a lab's own task has its standard settings there.
    # They are only compared with, so no trials need come of them.
    settings: TaskSettings = load_settings(
        task.settings, task.name, study_folder=study_folder, has_conditions_file=True
    )
    return settings.model_dump(mode="json")


def _load_text(task: AnyTask, request: Request, settings: TaskSettings) -> Wording:
    section = FORM_STEPS if is_form(task.name, request.study_folder) else task.name
    language = request.language or DEFAULT_LANGUAGE
    return load_wording(language, section, request.study_folder, settings.is_for_children)


def _new_meta(task: AnyTask, request: Request, settings: TaskSettings, conditions_content: bytes) -> Meta:
    """Describe the run as it would be if it began now."""
    return Meta(
        participant=request.participant,
        session=request.session,
        run=0,  # Decided when the files are made.
        run_id=f"r{secrets.token_hex(8)}",
        started_at=timestamp_now(),
        task=task.name,
        protocol=request.protocol or STANDARD_PROTOCOL,
        simulated=request.simulated,
        seed=secrets.randbelow(SEED_LIMIT) if request.seed is None else request.seed,
        language=request.language or DEFAULT_LANGUAGE,
        arm=request.arm,
        timepoint=request.timepoint,
        step=request.step,
        overrides=dict(request.overrides),
        settings=settings.model_dump(mode="json"),
        conditions_file=str(request.conditions.resolve()) if request.conditions else None,
        conditions_sha256=hashlib.sha256(conditions_content).hexdigest() if request.conditions else None,
        conditions_design=None,
        lab_columns=[],
        earlier_runs=runs_to_build_on(request.out, request.participant, task.name),
        trigger_codes={**task.codes, **CODES},
    )


def _load_conditions_file(
    task: AnyTask, request: Request, settings: TaskSettings, meta: Meta, scorer: Scorer, pictures: RunPictures
) -> ConditionsFile | None:
    """Read the run's conditions file. Return None if it has none, or if the task reads the file by itself."""
    if not (request.conditions and task.lists):
        refuse_settings_that_need_a_file(settings)
        return None
    standard_settings = _standard_settings(task, request.study_folder)
    not_standard = [name for name, value in standard_settings.items() if meta.settings.get(name, value) != value]
    return load_conditions_file(
        request.conditions,
        task.lists,
        settings,
        changed_settings=[*not_standard, *request.overrides],
        saved_columns=[column.name for column in scorer.columns],
        task_codes=task.codes,
        pictures=pictures,
        obeys_design_columns=meta.format_version >= DESIGN_COLUMNS_SINCE,
    )


def _with_conditions_design(meta: Meta, conditions_file: ConditionsFile) -> Meta:
    return meta.model_copy(
        update={
            "conditions_design": conditions_file.design,
            "lab_columns": conditions_file.lab_columns,
            "trigger_codes": conditions_file.trigger_codes,
        }
    )


def _picture_folders(request: Request, meta: Meta, lab_task_folder: Path | None) -> list[Path]:
    """List the folders from which a picture's name may count."""
    folders = []
    if request.conditions:
        # The two differ where a run is resumed from its own copy of the conditions file.
        folders += [request.conditions.parent, Path(meta.conditions_file or "").parent]
    if lab_task_folder:
        folders.append(lab_task_folder)
    folders.append(request.study_folder or Path())
    return folders


def _make_plan(task: AnyTask, run: Run[Any, Any]) -> Plan:
    """Call the task's `plan`, and refuse a plan that could not be resumed or does not count its trials."""
    with mistakes_named(task.plan):
        random_state_before = random.getstate()
        plan: Plan = task.plan(run)
        if random.getstate() != random_state_before:
            raise TaskMistake(
                "The plan draws from `random`, so a resumed run would get another. Use stream(seed, ...)."
            )
        if not isinstance(getattr(plan, "trials_planned", None), Integral):
            raise TaskMistake("The plan needs `trials_planned`: how many test rows a complete run has.")
    return plan


def check_for_booth(prepared: PreparedRun, booth: BoothFile) -> None:
    """Refuse a run that the booth's real screen, sound card, microphone or disk cannot take."""
    settings = prepared.run.settings
    check_glyphs(settings.look.font, prepared.run.text.strings)
    stimulus_share = booth.screen_share(settings.stimulus_deg)
    if stimulus_share is not None and stimulus_share > MAX_STIMULUS_SHARE:
        raise NumboothError(
            f"stimulus_deg = {settings.stimulus_deg:g} does not fit the booth's screen. Lower it, or distance_cm."
        )
    if prepared.sounds:
        CardSpeaker(booth.sound_device).close()  # Opening the sound output is the test.
    if prepared.uses_microphone:
        with contextlib.closing(VoiceInput(booth.microphone)) as voice:
            voice.connect()
    meta = prepared.meta
    check_writable(prepared.data_folder, meta.participant, meta.task, records_voice=prepared.uses_microphone)
