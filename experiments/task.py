"""What a task script declares, and what it is given."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any, Generic, Protocol, TypeVar

from analysis.summary import Scored
from conditions.config.wording import Wording
from conditions.registry import SCRIPTS, known_task
from conditions.settings import TaskSettings
from conditions.trial import Trial
from experiments.booth.booth import Booth
from experiments.booth.card import Card
from experiments.booth.layout import Layout
from experiments.booth.model_input import Responder
from experiments.booth.screens import Element
from experiments.session.history import History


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
    takes_conditions: bool = False


AnyTask = Task[Any, Any, Any]


def load_task(name: str) -> AnyTask:
    task: AnyTask = importlib.import_module(f"experiments.{SCRIPTS[known_task(name)]}").TASK
    return task
