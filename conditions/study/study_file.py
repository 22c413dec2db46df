"""The study file: arms, their visits, the steps of each visit, and the analysis plan."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any

from pydantic import Field, model_validator

from conditions.config.toml_files import Model, path_from, read_toml, validated
from conditions.errors import NumboothError, closest, did_you_mean
from conditions.forms.naming import questionnaire_name
from conditions.registry import FORMS, is_form, task_names
from conditions.settings import STANDARD_PROTOCOL, Count
from conditions.step_kinds import FORM_STEP, TASK_STEP, StepKind
from conditions.study.analysis_plan import AnalysisPlan

USUAL_DATA_FOLDER = "data"
ONLY_ARM = "everyone"  # The arm of a study whose file has none.
# The name of an arm or a timepoint. It starts with a letter, so that a spreadsheet leaves it alone.
Name = Annotated[str, Field(pattern=r"^[^\W\d_][\w-]*$")]


class Step(Model):
    """A task with its protocol, conditions file and changed settings, or a form with its file.

    For a form, the study file gives `page`, `consent` or `questionnaire` in place of a task. `task` then holds that
    word, and `conditions` holds the form's file, so that a form is run and saved like a task.
    """

    task: str
    protocol: str = STANDARD_PROTOCOL
    conditions: str | None = None
    settings: dict[str, Any] = Field(default_factory=dict)
    page: str | None = None
    consent: str | None = None
    questionnaire: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _form_as_task(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        forms = [form for form in FORMS if values.get(form) is not None]
        if not forms:
            return values
        form = forms[0]
        if len(forms) > 1 or "task" in values or "conditions" in values:
            raise ValueError(f"a step is one task, page, consent or questionnaire. Give the {form} its own")
        return {**values, "task": form, "conditions": values[form]}

    @property
    def is_form(self) -> bool:
        """Whether the step is a page, a consent form or a questionnaire."""
        return any(getattr(self, form) is not None for form in FORMS)

    @property
    def kind(self) -> StepKind:
        """What the step needs, such as trigger codes or a rest before it."""
        return FORM_STEP if self.is_form else TASK_STEP

    @property
    def scored_as(self) -> str:
        """The name that the results use: the task's name, or a questionnaire's own."""
        if self.questionnaire:
            return questionnaire_name(PureWindowsPath(self.questionnaire))  # Such a path may have either slash.
        return self.task


class Visit(Model):
    """One visit of an arm or, with `repeat`, several like visits.

    Attributes:
        timepoint: The visit's name, such as "pre".
        steps: The names of its steps.
        repeat: How many such visits follow one another.
        fixed_order: Whether everyone gets the tasks in the order of `steps`. Otherwise they are counterbalanced.
        overview: Whether the participant sees an overview of their results at the end.
        min_days: The fewest calendar days since the visit before.
    """

    timepoint: Name
    steps: tuple[str, ...] = Field(min_length=1)
    repeat: int = Field(default=1, ge=1, le=1000)
    fixed_order: bool = False
    overview: bool = False
    min_days: int = Field(default=0, ge=0, le=3650)


class Arm(Model):
    """The visits that one group of participants makes, in their order."""

    visits: tuple[Visit, ...] = Field(min_length=1)


class Sharing(Model):
    """The study file's [share] table: what `bids` may export beside the tasks' own columns."""

    columns: tuple[str, ...] = ("age", "sex", "handedness")  # Of participants.tsv.
    trial_columns: tuple[str, ...] = ()  # Of other programs' files.


class StudyFile(Model):
    """The content of a study file. The files in conditions/config/templates/studies are examples."""

    name: str
    seed: int
    language: str = "en"
    data: str = USUAL_DATA_FOLDER
    show_results: bool = False
    rest_s: Count = 0
    per_arm_in_block: int = Field(default=2, ge=1, le=100)
    stratify_by: tuple[str, ...] = ()  # Columns of participants.tsv.
    steps: dict[str, Step] = Field(default_factory=dict)
    arms: dict[Name, Arm] = Field(min_length=1)
    analysis: AnalysisPlan | None = None
    share: Sharing = Field(default_factory=Sharing)

    @model_validator(mode="before")
    @classmethod
    def _visits_as_one_arm(cls, values: Any) -> Any:
        if not isinstance(values, dict) or "visits" not in values:
            return values
        if "arms" in values:
            raise ValueError("there are both visits and arms. Give each arm its visits, or leave the arms out")
        without_visits = {key: value for key, value in values.items() if key != "visits"}
        return {**without_visits, "arms": {ONLY_ARM: {"visits": values["visits"]}}}

    @model_validator(mode="after")
    def _check(self) -> "StudyFile":
        if "age" in self.stratify_by:
            raise ValueError("stratify_by needs a few categories. For age, add a column of bands to participants.tsv")
        for arm in self.arms.values():
            if arm.visits[0].min_days and arm.visits[0].repeat == 1:
                raise ValueError("min_days counts from the visit before, so put it on the later visit")
        return self


@dataclass(frozen=True)
class Study:
    """A study file's content, and the study folder from which its paths count."""

    file: StudyFile
    folder: Path

    @property
    def data(self) -> Path:
        """The study's data folder."""
        return path_from(self.file.data, self.folder)

    def step(self, name: str) -> Step:
        """Return the step that the file defines under this name. Any other name means a task's standard protocol."""
        return self.file.steps.get(name) or Step(task=name)

    def with_arms_named(self, name_for: Callable[[str], str]) -> "Study":
        """Return the same study with each arm under the name that `name_for` gives it."""
        arms = {name_for(name): arm for name, arm in self.file.arms.items()}
        return Study(self.file.model_copy(update={"arms": arms}), self.folder)

    def tasks_of(self, visit: Visit) -> list[str]:
        """List the names of a visit's steps that are not forms. Only these are counterbalanced."""
        return [name for name in visit.steps if self.step(name).kind.is_counterbalanced]

    def opening(self, arm: str | None = None) -> tuple[str, ...]:
        """Return the steps of the first visit up to its last consent form, or none if it has no consent form.

        They come before the allocation, so they are the same in every arm, and `arm` can be left out.
        """
        first_arm, *_ = self.file.arms
        steps = self.file.arms[arm or first_arm].visits[0].steps
        consent_places = [place for place, name in enumerate(steps, start=1) if self.step(name).consent]
        return steps[: max(consent_places, default=0)]

    @property
    def questionnaires(self) -> dict[str, Path]:
        """The file of each questionnaire, by its name in the results."""
        steps = self.file.steps.values()
        return {step.scored_as: path_from(step.questionnaire, self.folder) for step in steps if step.questionnaire}

    def visits(self, arm: str) -> list[Visit]:
        """List an arm's visits, one for each session. A repeated visit is numbered, as day1, day2 and so on."""
        visits = []
        for visit in self.file.arms[arm].visits:
            if visit.repeat == 1:
                visits.append(visit)
                continue
            for number in range(1, visit.repeat + 1):
                visits.append(visit.model_copy(update={"timepoint": f"{visit.timepoint}{number}"}))
        return visits


def data_folder_named_in(path: Path) -> Path:
    """Read only where a study file keeps its data, so that a mistake in its steps stops no single run."""
    data_folder = read_toml(path).get("data", USUAL_DATA_FOLDER)
    return path_from(str(data_folder), path.parent)


def load_study(path: Path) -> Study:
    """Read a study file, and refuse it if its steps, visits and arms do not fit together."""
    content = read_toml(path)
    _check_visits_are_in_place(content, path)
    study = Study(validated(StudyFile, content, str(path)), path.parent)
    tasks = task_names(study.folder)
    try:
        _check_tasks_of_steps(study, tasks)
        _check_steps_of_visits(study, tasks)
        _check_forms(study, tasks)
        _check_consent_comes_first(study)
    except NumboothError as error:
        raise NumboothError(f"In {path}, {error}") from None
    return study


def _check_visits_are_in_place(content: Mapping[str, Any], path: Path) -> None:
    """Explain the commonest slip: in TOML, a line below a [table] belongs to that table."""
    steps = content.get("steps")
    tables = [content.get("analysis"), content.get("share"), *(steps.values() if isinstance(steps, dict) else ())]
    if any(isinstance(table, dict) and "visits" in table for table in tables):
        raise NumboothError(f"In {path}, move the line `visits = [...]` above the first line in square brackets.")
    if {"name", "seed"} <= content.keys() and not any(closest(key, ["arms", "visits"]) for key in content):
        raise NumboothError(
            f'{path} has no visits. Add a line such as visits = [{{ timepoint = "once", steps = ["dots"] }}].'
        )


def _check_tasks_of_steps(study: Study, tasks: Sequence[str]) -> None:
    for name, step in study.file.steps.items():
        if step.is_form:
            continue
        if is_form(step.task, study.folder):
            raise NumboothError(f'step {name} needs {step.task} = "FILE" in place of its task.')
        if step.task not in tasks:
            raise NumboothError(f"step {name} has no task '{step.task}'. {did_you_mean(step.task, tasks)}")


def _check_steps_of_visits(study: Study, tasks: Sequence[str]) -> None:
    known_steps = [*study.file.steps, *tasks]
    for arm in study.file.arms.values():
        for visit in arm.visits:
            if len(set(visit.steps)) < len(visit.steps):
                raise NumboothError(f"visit {visit.timepoint} lists a step twice; define it again under another name.")
            for name in visit.steps:
                if name not in known_steps:
                    raise NumboothError(
                        f"visit {visit.timepoint} has no step '{name}'. {did_you_mean(name, known_steps)}"
                    )


def _check_forms(study: Study, tasks: Sequence[str]) -> None:
    """Refuse a form that has no file, or whose name would be confused with another in the results."""
    # What each name in the results stands for. Names are compared without underscores, as BIDS has them.
    owners = dict.fromkeys([*tasks, *FORMS], "a task or a kind of step")
    for name, step in study.file.steps.items():
        if not step.is_form:
            continue
        if not step.conditions:
            raise NumboothError(f"step {name} names no file.")
        if step.task in tasks:
            raise NumboothError(
                f"step {name} cannot be a {step.task}, since the folder has a task of that name. Rename the task."
            )
        if step.questionnaire:
            file = str(path_from(step.questionnaire, study.folder))
            if not step.scored_as[:1].isalpha():
                raise NumboothError(
                    f"the name of {file} is the questionnaire's name in the results, so begin it with a letter."
                )
            owner = owners.setdefault(step.scored_as.replace("_", ""), file)
            if owner != file:
                raise NumboothError(
                    f"{file} would be called {step.scored_as} in the results, and so is {owner}. Rename the file."
                )


def _check_consent_comes_first(study: Study) -> None:
    for arm in study.file.arms:
        opening_steps = [study.step(name) for name in study.opening(arm)]
        if not all(step.page or step.consent for step in opening_steps):
            raise NumboothError(
                f"arm {arm} collects data before consent. In the first visit, only pages may come before it."
            )
        if study.opening(arm) != study.opening():
            raise NumboothError(
                "the arms differ up to the consent, which comes before the allocation. Begin them all alike."
            )
