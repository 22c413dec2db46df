"""Everything about a run that can be decided, and refused, before a window opens."""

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
from conditions.config.wording import FORM_STEPS, load_wording
from conditions.errors import NumboothError, TaskMistake, gathered_notices
from conditions.registry import is_form, lab_tasks
from conditions.seeds import SEED_LIMIT
from conditions.settings import TaskSettings, load_settings
from conditions.speech.sounds import Sound
from conditions.study.fingerprints import procedure_fingerprints
from conditions.study.lab_code import code_sha256, mistakes_named
from conditions.tables.decoding import read_bytes
from experiments.booth.adapters.speaker import CardSpeaker
from experiments.booth.drawing.fonts import check_glyphs
from experiments.booth.triggers import CODES
from experiments.history import History, runs_to_build_on
from experiments.session.claims import check_writable
from experiments.session.own_list import OwnList, load_list, refuse_idle_settings
from experiments.session.resume import claim_unfinished, find_conditions, find_unfinished, refuse_changes
from experiments.task import AnyTask, Plan, Run

MAX_STIMULUS_SHARE = 0.66  # Larger would reach the buttons.


@dataclass(frozen=True)
class Request:
    """What was asked for. On a resume, whatever is left out is taken from the saved run."""

    participant: str
    out: Path
    session: int = 1
    protocol: str | None = None
    seed: int | None = None
    overrides: Mapping[str, Any] = field(default_factory=dict)
    conditions: Path | None = None
    language: str | None = None
    study_folder: Path | None = None  # A study folder, whose `conditions/` is laid over the shipped one.
    resume: bool = False
    simulated: bool = False
    arm: str | None = None
    timepoint: str | None = None
    step: str | None = None
    key_mapping: str | None = None


@dataclass(frozen=True)
class Prepared:
    task: AnyTask
    scorer: Scorer
    code_sha256: str | None  # Of a lab's own task.
    task_files_sha256: dict[str, str] | None  # Of each of its files that can change the procedure.
    out: Path
    study_folder: Path | None
    meta: Meta
    run: Run[Any, Any]
    plan: Plan
    unfinished: RunFiles | None
    remarks: Sequence[str]  # For the operator's console.
    conditions: bytes  # The file's content, for the run's own copy.

    @property
    def sounds(self) -> list[Sound]:
        return list(self.task.sounds(self.plan))

    @property
    def notices(self) -> list[str]:
        """What the operator should see before the run."""
        notices = list(self.run.text.notices)
        if self.unfinished and self.meta.segments[-1].task_code_sha256 != self.code_sha256:
            notices.append(
                f"The code of {self.task.name} has changed since this run stopped. If its trials have changed too, "
                "press Escape and start a new run."
            )
        return notices


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="microseconds")


def prepare(task: AnyTask, request: Request) -> Prepared:
    request = replace(request, participant=valid_id(request.participant))
    files, saved = None, None
    if request.resume:
        files, saved = find_unfinished(
            request.out,
            request.participant,
            session=request.session,
            task=task.name,
            simulated=request.simulated,
            step=request.step,
        )
        request = _filled_in(request, files, saved)
    if request.conditions and not (task.takes_conditions or task.lists):
        raise NumboothError(f"{task.name} takes no conditions file. A task that does has `lists` in its Task.")

    protocol, language = request.protocol or "standard", request.language or "en"
    settings = load_settings(task.settings, task.name, protocol, request.overrides, request.study_folder)
    settings = settings.for_participant(request.participant, request.key_mapping)
    section = FORM_STEPS if is_form(task.name, request.study_folder) else task.name
    text = load_wording(language, section, request.study_folder, settings.is_for_children)
    scorer, folder = scorer_for(task.name, request.study_folder), lab_tasks(request.study_folder).get(task.name)
    content = read_bytes(request.conditions) if request.conditions else b""
    meta = Meta(
        participant=request.participant,
        session=request.session,
        run=0,  # Decided when the files are made.
        run_id=f"r{secrets.token_hex(8)}",
        started_at=now(),
        task=task.name,
        protocol=protocol,
        simulated=request.simulated,
        seed=secrets.randbelow(SEED_LIMIT) if request.seed is None else request.seed,
        language=language,
        arm=request.arm,
        timepoint=request.timepoint,
        step=request.step,
        overrides=dict(request.overrides),
        settings=settings.model_dump(mode="json"),
        conditions_file=str(request.conditions.resolve()) if request.conditions else None,
        conditions_sha256=hashlib.sha256(content).hexdigest() if request.conditions else None,
        conditions_design=None,
        lab_columns=[],
        earlier_runs=runs_to_build_on(request.out, request.participant, task.name),
        trigger_codes={**task.codes, **CODES},
    )
    row, rows = scorer.row, []
    if files and saved:
        refuse_changes(files, saved, meta, {} if folder else _standard(task, None))
        with claim_unfinished(files, saved, row, mend=False):
            meta, rows = saved, saved_rows(files, row)
    own = _own_list(task, request, settings, meta, scorer)
    if own and not saved:
        facts = {"conditions_design": own.design, "lab_columns": own.lab_columns, "trigger_codes": own.codes}
        meta = meta.model_copy(update=facts)
    history = History(request.out, meta, settings, row)
    run = Run(
        settings=settings,
        text=text,
        seed=meta.seed,
        conditions=request.conditions,
        attempt=len(meta.segments),
        saved=rows,
        history=history,
        listed=own.trials if own else None,
        study_folder=request.study_folder,
    )
    with mistakes_named(task.plan), gathered_notices() as notices:
        state = random.getstate()
        plan = task.plan(run)
        if folder and random.getstate() != state:
            raise TaskMistake(
                "The plan draws from `random`, so a resumed run would get another. Use stream(seed, ...)."
            )
        if not isinstance(getattr(plan, "trials_planned", None), Integral):
            raise TaskMistake("The plan needs `trials_planned`: how many test rows a complete run has.")
    return Prepared(
        task=task,
        scorer=scorer,
        code_sha256=code_sha256(folder) if folder else None,
        task_files_sha256=procedure_fingerprints(folder) if folder else None,
        out=request.out,
        study_folder=request.study_folder,
        meta=meta,
        run=run,
        plan=plan,
        unfinished=files,
        remarks=[*(own.briefing if own else []), *notices],
        conditions=content,
    )


def _standard(task: AnyTask, study_folder: Path | None) -> dict[str, Any]:
    """The task's settings before a study folder, a protocol or `--set` has changed any."""
    own_folder = study_folder if task.name in lab_tasks(study_folder) else None
    values: dict[str, Any] = load_settings(task.settings, task.name, study_folder=own_folder).model_dump(mode="json")
    return values


def _own_list(task: AnyTask, request: Request, settings: TaskSettings, meta: Meta, scorer: Scorer) -> OwnList | None:
    if not (request.conditions and task.lists):
        refuse_idle_settings(settings)
        return None
    changed = [
        name for name, value in _standard(task, request.study_folder).items() if meta.settings.get(name, value) != value
    ]
    return load_list(
        request.conditions,
        task.lists,
        settings,
        chosen=[*changed, *request.overrides],
        saved=[column.name for column in scorer.columns],
        codes=task.codes,
        obeys_design_columns=meta.format_version >= DESIGN_COLUMNS_SINCE,
    )


def _filled_in(request: Request, files: RunFiles, saved: Meta) -> Request:
    return replace(
        request,
        protocol=request.protocol or saved.protocol,
        seed=saved.seed if request.seed is None else request.seed,
        overrides=merged(saved.overrides, request.overrides),
        conditions=request.conditions
        or find_conditions(files, saved, request.study_folder or Path(), request.out.parent),
        language=request.language or saved.language,
        key_mapping=saved.settings.get("key_mapping"),
    )


def check_for_booth(prepared: Prepared, booth: BoothFile) -> None:
    """What only matters with a real screen, sound card and disk."""
    settings = prepared.run.settings
    check_glyphs(settings.look.font, prepared.run.text.strings)
    if (booth.screen_share(settings.stimulus_deg) or 0) > MAX_STIMULUS_SHARE:
        raise NumboothError(
            f"stimulus_deg = {settings.stimulus_deg:g} does not fit the booth's screen. Lower it, or distance_cm."
        )
    if prepared.sounds:
        CardSpeaker(booth.sound_device).close()
    check_writable(prepared.out, prepared.meta.participant, prepared.meta.task)
