"""The study file: arms, their visits, the steps of each visit, and the analysis plan."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any

from pydantic import Field, model_validator

from conditions.config.toml_files import Model, path_from, read_toml, validated
from conditions.errors import NumboothError, nearest
from conditions.forms.naming import name_of
from conditions.registry import FORMS, is_form, task_names
from conditions.settings import Count
from conditions.step_kinds import FORM_STEP, TASK_STEP, StepKind
from conditions.study.analysis_plan import AnalysisPlan

USUAL_DATA_FOLDER = "data"
# Starts with a letter, so that a spreadsheet leaves it alone.
Name = Annotated[str, Field(pattern=r"^[^\W\d_][\w-]*$")]


class Step(Model):
    task: str
    protocol: str = "standard"
    conditions: str | None = None
    settings: dict[str, Any] = Field(default_factory=dict)
    # In place of a task, one of these names a form's file.
    page: str | None = None
    consent: str | None = None
    questionnaire: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _form_as_task(cls, values: Any) -> Any:
        kinds = [kind for kind in FORMS if isinstance(values, dict) and values.get(kind) is not None]
        if not kinds:
            return values
        if len(kinds) > 1 or "task" in values or "conditions" in values:
            raise ValueError(f"a step is one task, page, consent or questionnaire. Give the {kinds[0]} its own")
        return {**values, "task": kinds[0], "conditions": values[kinds[0]]}

    @property
    def is_form(self) -> bool:
        return any(getattr(self, kind) is not None for kind in FORMS)

    @property
    def kind(self) -> StepKind:
        return FORM_STEP if self.is_form else TASK_STEP

    @property
    def scored_as(self) -> str:
        """What the results call it."""
        return name_of(PureWindowsPath(self.questionnaire)) if self.questionnaire else self.task


class Visit(Model):
    timepoint: Name
    steps: tuple[str, ...] = Field(min_length=1)
    repeat: int = Field(default=1, ge=1, le=1000)
    fixed_order: bool = False
    overview: bool = False


class Arm(Model):
    visits: tuple[Visit, ...] = Field(min_length=1)


class Sharing(Model):
    """What `bids` may export beside the tasks' own columns."""

    columns: tuple[str, ...] = ("age", "sex", "handedness")  # Of participants.tsv.
    trial_columns: tuple[str, ...] = ()  # Of other programs' files.


class StudyFile(Model):
    name: str
    seed: int
    language: str = "en"
    data: str = USUAL_DATA_FOLDER
    show_results: bool = False
    rest_s: Count = 0
    per_arm_in_block: int = Field(default=2, ge=1, le=100)
    steps: dict[str, Step] = Field(default_factory=dict)
    arms: dict[Name, Arm] = Field(min_length=1)
    analysis: AnalysisPlan | None = None
    share: Sharing = Field(default_factory=Sharing)


@dataclass(frozen=True)
class Study:
    file: StudyFile
    folder: Path

    @property
    def data(self) -> Path:
        return path_from(self.file.data, self.folder)

    def step(self, name: str) -> Step:
        """A step that the file defines, or a task's standard protocol."""
        return self.file.steps.get(name) or Step(task=name)

    def with_arms_named(self, name_for: Callable[[str], str]) -> "Study":
        """The same study with other names for its arms."""
        arms = {name_for(name): arm for name, arm in self.file.arms.items()}
        return Study(self.file.model_copy(update={"arms": arms}), self.folder)

    def tasks_of(self, visit: Visit) -> list[str]:
        """Its steps that are not forms. Only these change places."""
        return [name for name in visit.steps if self.step(name).kind.is_counterbalanced]

    def opening(self, arm: str | None = None) -> tuple[str, ...]:
        """The first visit up to its last consent. It comes before the allocation, so it is the same in every arm."""
        steps = self.file.arms[arm or next(iter(self.file.arms))].visits[0].steps
        return steps[: max((at for at, name in enumerate(steps, 1) if self.step(name).consent), default=0)]

    @property
    def questionnaires(self) -> dict[str, Path]:
        """Their files, by their names in the results."""
        steps = self.file.steps.values()
        return {one.scored_as: path_from(one.questionnaire, self.folder) for one in steps if one.questionnaire}

    def visits(self, arm: str) -> list[Visit]:
        """One per session. Repeats are numbered, as day1, day2 and so on."""
        return [
            visit if visit.repeat == 1 else visit.model_copy(update={"timepoint": f"{visit.timepoint}{count}"})
            for visit in self.file.arms[arm].visits
            for count in range(1, visit.repeat + 1)
        ]


def data_folder_named_in(path: Path) -> Path:
    """Read only where a study file keeps its data, so that a mistake in its steps stops no single run."""
    return path_from(str(read_toml(path).get("data", USUAL_DATA_FOLDER)), path.parent)


def load_study(path: Path) -> Study:
    file, tasks = validated(StudyFile, read_toml(path), str(path)), task_names(path.parent)
    for name, step in file.steps.items():
        if is_form(step.task, path.parent) and not step.is_form:
            raise NumboothError(f'In {path}, step {name} needs {step.task} = "FILE" in place of its task.')
        if step.task not in tasks and not step.is_form:
            raise NumboothError(f"In {path}, step {name} has no task '{step.task}'. {nearest(step.task, tasks)}")
    known = [*file.steps, *tasks]
    for visit in (visit for arm in file.arms.values() for visit in arm.visits):
        where = f"In {path}, visit {visit.timepoint}"
        if len(set(visit.steps)) < len(visit.steps):
            raise NumboothError(f"{where} lists a step twice; define it again under another name.")
        for name in visit.steps:
            if name not in known:
                raise NumboothError(f"{where} has no step '{name}'. {nearest(name, known)}")
    study = Study(file, path.parent)
    if mistake := next(_form_mistakes(study, tasks), None):
        raise NumboothError(f"In {path}, {mistake}")
    return study


def _form_mistakes(study: Study, tasks: Sequence[str]) -> Iterator[str]:
    # Without underscores, as BIDS has them.
    owners = dict.fromkeys([*tasks, *FORMS], "a task or a kind of step")
    for name, step in study.file.steps.items():
        if step.is_form and not step.conditions:
            yield f"step {name} names no file."
        if step.is_form and step.task in tasks:
            yield f"step {name} cannot be a {step.task}, since the folder has a task of that name. Rename the task."
        if step.questionnaire:
            file = str(path_from(step.questionnaire, study.folder))
            if not step.scored_as[:1].isalpha():
                yield f"the name of {file} is the questionnaire's name in the results, so begin it with a letter."
            if (owner := owners.setdefault(step.scored_as.replace("_", ""), file)) != file:
                yield f"{file} would be called {step.scored_as} in the results, and so is {owner}. Rename the file."
    for arm in study.file.arms:
        opening = [study.step(name) for name in study.opening(arm)]
        if not all(step.page or step.consent for step in opening):
            yield f"arm {arm} collects data before consent. In the first visit, only pages may come before it."
        if study.opening(arm) != study.opening():
            yield "the arms differ up to the consent, which comes before the allocation. Begin them all alike."
