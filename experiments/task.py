"""What a task script declares, and what it is given."""

import importlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any, Generic, Protocol, TypeVar

from analysis.summary import Scored
from conditions.config.wording import Wording
from conditions.errors import NumboothError
from conditions.listing import Listable, ListRules, TrialList
from conditions.pictures import RunPictures
from conditions.registry import LAB_SCRIPT, SCRIPTS, is_form, known_task, lab_tasks
from conditions.settings import TaskSettings
from conditions.speech.sounds import Sound
from conditions.study.lab_code import load_declared, place_of_assignment
from conditions.trial import Trial
from experiments.booth.booth import Booth
from experiments.booth.card import Card, Tile, accuracy_and_time
from experiments.booth.layout import Layout
from experiments.booth.model_input import Responder
from experiments.booth.screens import Element
from experiments.booth.triggers import CODES, TASK_CODES, TASK_START
from experiments.history import History


class Plan(Protocol):
    """A run's trials, in whatever form suits the task. Numbooth asks only for `trials_planned`."""

    @property
    def trials_planned(self) -> int:
        """How many test rows a complete run has."""


S = TypeVar("S", bound=TaskSettings)
R = TypeVar("R", bound=Trial)
P = TypeVar("P", bound=Plan)


@dataclass(frozen=True)
class Run(Generic[S, R]):
    """What a task's functions are told about the present run. Numbooth makes it.

    Attributes:
        settings: The task's settings, with the protocol and every other change applied.
        text: The participant text. `run.text("title")` is the string called title, in the run's language.
        seed: The seed to give to `stream`. It stays the same when the run is resumed.
        conditions: The conditions file, or None if the run has none.
        attempt: How many breaks the run has had: 0 at first, and one more each time it is resumed.
        saved: The rows saved so far, including those from before a break. `booth.record` adds to it.
        history: The participant's earlier runs of this task, for training that goes on across days.
        notes: Lines for the operator, which the plan may add. They are printed before the run.
        listed: The rows of the conditions file, in a task that has `lists`. Otherwise None.
        study_folder: The study folder, or None outside one.
        picture: `run.picture("fingers/3.png")` checks a picture file, and returns it for a `Picture`. The name counts
            from the conditions file's folder, the task's folder or the study folder. The plan must call it for every
            picture that the run may show.

    Example:
        def procedure(booth: Booth, run: Run[Settings, Row], plan: Plan) -> None:
            booth.page(run.text("title"), run.text("test_body"))
            for digit in plan.test[len(run.saved) :]:  # A resumed run skips what it has saved.
                trial(booth, run.settings, digit)
    """

    settings: S
    text: Wording
    seed: int
    conditions: Path | None
    attempt: int
    saved: list[R]
    history: History[S, R]
    notes: list[str] = field(default_factory=list)
    listed: TrialList[Any] | None = None
    study_folder: Path | None = None
    picture: RunPictures = field(default_factory=RunPictures)


@dataclass(frozen=True)
class Person:
    """A model participant in one run. Numbooth makes it, and gives it to the task's `model`.

    Attributes:
        ability: A standard normal score, which is the same for this model participant in every task.
        traits: A random number generator that gives the same draws in each of their runs of this task. Draw from it
            whatever should be stable, such as their usual speed.
        noise: A random number generator that is different in each run. Draw from it on every trial.
        experience: How many runs of this task they have done before.

    Example:
        def model(person: Person) -> Responder:
            usual_ms = person.traits.gauss(600, 60) - 50 * person.ability
            return lambda digit: Reply(parity(digit), rt_ms=usual_ms * person.noise.lognormvariate(0, 0.15))
    """

    ability: float
    traits: Random
    noise: Random
    experience: int


@dataclass(frozen=True)
class Task(Generic[S, R, P]):
    """Everything that Numbooth needs to run a task. A task's script sets `TASK` to one of these.

    The last five attributes are optional.

    Attributes:
        name: The task's name, which is that of its folder.
        settings: The class of its settings, based on `TaskSettings`.
        codes: Its trigger codes by name, from 1 to 99. `with_practice` adds those for practice, which are 100 higher.
        plan: `plan(run)` returns the run's trials, as any object that has `trials_planned`. It is called before the
            window opens, so that an impossible design is refused there.
        procedure: `procedure(booth, run, plan)` shows the screens and records the trials.
        results: `results(run, plan, scored)` returns the `Card` for the participant's result screen.
        model: `model(person)` returns the function that gives a model participant's `Reply` to each trial.
        heaviest: `heaviest(layout, size, run, plan)` returns the elements of the largest and costliest screen, for a
            stimulus `size` that is a share of the window's height. It is checked to fit, and `numbooth check` times it.
        takes_conditions: True for a task that reads `run.conditions` by itself.
        highlights: `highlights(text, score)` returns a run's scores as up to three `Tile`s in plain words, for the
            handout and the overview. None of them may give away an arm. By default they are accuracy and mean time.
        lists: The `ListRules` of a task whose trials a conditions file can give.
        sounds: `sounds(plan)` returns every sound that the run may play. If there are any, it needs a sound output.
        uses_microphone: `uses_microphone(settings)` says whether a run takes spoken answers. By default none does.

    Example:
        TASK = Task(
            name="parity",
            settings=Settings,
            codes=with_practice({"odd": 11, "even": 12}),
            plan=plan_run,
            procedure=procedure,
            results=results,
            model=model,
            heaviest=heaviest,
        )
    """

    name: str
    settings: type[S]
    codes: Mapping[str, int]
    plan: Callable[[Run[S, R]], P]
    procedure: Callable[[Booth, Run[S, R], P], None]
    results: Callable[[Run[S, R], P, Scored], Card]
    model: Callable[[Person], Responder]
    heaviest: Callable[[Layout, float, Run[S, R], P], Sequence[Element]]
    takes_conditions: bool = False
    highlights: Callable[[Wording, Mapping[str, Any]], Sequence[Tile]] = accuracy_and_time
    lists: ListRules | None = None
    sounds: Callable[[P], Iterable[Sound]] = lambda plan: ()
    uses_microphone: Callable[[S], bool] = lambda settings: False


AnyTask = Task[Any, Any, Any]


def load_task(name: str, study_folder: Path | None = None) -> AnyTask:
    """Import the script of a form, of a lab's own task or of one of our tasks, and return its `TASK`."""
    if is_form(name, study_folder):
        return _task_in(f"experiments.form_scripts.{name}")
    known_task(name, study_folder)
    lab_task_folder = lab_tasks(study_folder).get(name)
    if lab_task_folder:
        script = lab_task_folder / LAB_SCRIPT
        task = load_declared(script, "TASK", Task)
    else:
        script = Path(__file__).with_name(f"{SCRIPTS[name]}.py")
        task = _task_in(f"experiments.{SCRIPTS[name]}")
    mistake = _mistake_in_declaration(task, name) or _mistake_in_codes(task.codes)
    if mistake:
        raise NumboothError(f"{place_of_assignment(script, 'TASK')}: {mistake}")
    return task


def _task_in(module: str) -> AnyTask:
    task: AnyTask = importlib.import_module(module).TASK
    return task


def _mistake_in_declaration(task: AnyTask, folder_name: str) -> str | None:
    if task.name != folder_name:
        return f"the name must be that of the task's folder, '{folder_name}'."
    if not (isinstance(task.settings, type) and issubclass(task.settings, TaskSettings)):
        return "the settings must be a class that is based on TaskSettings."
    if not isinstance(task.codes, Mapping):
        return "the codes must be a dict of names and numbers."
    if task.lists and not (isinstance(task.lists, ListRules) and issubclass(task.lists.row, Listable)):
        return "lists must be ListRules, with a row that is based on Listable."
    return None


def _mistake_in_codes(codes: Mapping[str, int]) -> str | None:
    names_by_code: dict[int, str] = {}
    for name, code in codes.items():
        if name in (*CODES, TASK_START):
            return f"the code name '{name}' is Numbooth's own."
        if not isinstance(code, int) or code not in TASK_CODES:
            return f"the code '{name}' is {code!r}. A task's codes run from 1 to 99, and in practice 100 higher."
        if code in names_by_code:
            return f"the codes '{names_by_code[code]}' and '{name}' are both {code}."
        names_by_code[code] = name
    return None
