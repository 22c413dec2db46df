"""What a task script declares, and what it is given."""

import importlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any, Generic, Protocol, TypeVar

from analysis.summary import Scored
from conditions.config.wording import Wording
from conditions.errors import NumboothError
from conditions.listing import Listable, ListRules, TrialList
from conditions.registry import LAB_SCRIPT, SCRIPTS, is_form, known_task, lab_tasks
from conditions.settings import TaskSettings
from conditions.speech.sounds import Sound
from conditions.study.lab_code import load_declared, place_of
from conditions.trial import Trial
from experiments.booth.booth import Booth
from experiments.booth.card import Card, Tile, accuracy_and_time
from experiments.booth.layout import Layout
from experiments.booth.model_input import Responder
from experiments.booth.screens import Element
from experiments.booth.triggers import CODES, TASK_CODES, TASK_START
from experiments.history import History


class Plan(Protocol):
    @property
    def trials_planned(self) -> int: ...


S = TypeVar("S", bound=TaskSettings)
R = TypeVar("R", bound=Trial)
P = TypeVar("P", bound=Plan)


@dataclass(frozen=True)
class Run(Generic[S, R]):
    settings: S
    text: Wording
    seed: int
    conditions: Path | None
    attempt: int  # How many breaks the run has had.
    saved: list[R]  # Its rows so far, from before a break too. The booth adds to it.
    history: History[S, R]
    notes: list[str] = field(default_factory=list)  # For the operator, printed before the run.
    listed: TrialList[Any] | None = None  # The rows of `conditions`, in a task that has `lists`.
    study_folder: Path | None = None  # The study folder.


@dataclass(frozen=True)
class Person:
    """A model participant on one occasion."""

    ability: float  # A standard normal score that all tasks share.
    traits: Random  # The same on every occasion.
    noise: Random
    experience: int  # Earlier runs of this task.


@dataclass(frozen=True)
class Task(Generic[S, R, P]):
    name: str
    settings: type[S]
    codes: Mapping[str, int]
    # Called before the window opens, so that an impossible design is refused there.
    plan: Callable[[Run[S, R]], P]
    procedure: Callable[[Booth, Run[S, R], P], None]
    results: Callable[[Run[S, R], P, Scored], Card]
    model: Callable[[Person], Responder]
    # The costliest and largest screen at a stimulus size: checked to fit, and timed by `numbooth check`.
    heaviest: Callable[[Layout, float, Run[S, R], P], Sequence[Element]]
    takes_conditions: bool = False  # For a task that reads the file by itself.
    # A run's summary as up to three figures in plain words, for the handout and the overview. None may betray an arm.
    highlights: Callable[[Wording, Mapping[str, Any]], Sequence[Tile]] = accuracy_and_time
    lists: ListRules | None = None  # For a task whose design a conditions file can give.
    sounds: Callable[[P], Iterable[Sound]] = lambda plan: ()  # With any, the run needs a sound output.


AnyTask = Task[Any, Any, Any]


def load_task(name: str, study_folder: Path | None = None) -> AnyTask:
    if is_form(name, study_folder):
        form: AnyTask = importlib.import_module(f"experiments.form_scripts.{name}").TASK
        return form
    if folder := lab_tasks(study_folder).get(known_task(name, study_folder)):
        task = load_declared(folder / LAB_SCRIPT, "TASK", Task)
        if mistake := next(_mistakes(task, name), None):
            raise NumboothError(f"{place_of(folder / LAB_SCRIPT, 'TASK')}: {mistake}")
        return task
    ours: AnyTask = importlib.import_module(f"experiments.{SCRIPTS[name]}").TASK
    return ours


def _mistakes(task: AnyTask, name: str) -> Iterator[str]:
    if task.name != name:
        yield f"the name must be that of the task's folder, '{name}'."
    if not (isinstance(task.settings, type) and issubclass(task.settings, TaskSettings)):
        yield "the settings must be a class that is based on TaskSettings."
    if not isinstance(task.codes, Mapping):
        yield "the codes must be a dict of names and numbers."
    if task.lists and not (isinstance(task.lists, ListRules) and issubclass(task.lists.row, Listable)):
        yield "lists must be ListRules, with a row that is based on Listable."
    names: dict[int, str] = {}
    for code_name, code in task.codes.items():
        if code_name in (*CODES, TASK_START):
            yield f"the code name '{code_name}' is Numbooth's own."
        if not isinstance(code, int) or code not in TASK_CODES:
            yield f"the code '{code_name}' is {code!r}. A task's codes run from 1 to 99, and in practice 100 higher."
        if names.setdefault(code, code_name) != code_name:
            yield f"the codes '{names[code]}' and '{code_name}' are both {code}."
