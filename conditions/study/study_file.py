"""The study file: arms, their visits, the steps of each visit, and the analysis plan."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from conditions.config.toml_files import Model, path_from, read_toml, validated
from conditions.errors import NumboothError, nearest
from conditions.registry import task_names
from conditions.settings import Count
from conditions.study.analysis_plan import AnalysisPlan

# Starts with a letter, so that a spreadsheet leaves it alone.
Name = Annotated[str, Field(pattern=r"^[^\W\d_][\w-]*$")]


class Step(Model):
    task: str
    protocol: str = "standard"
    conditions: str | None = None
    settings: dict[str, Any] = Field(default_factory=dict)


class Visit(Model):
    timepoint: Name
    steps: tuple[str, ...] = Field(min_length=1)
    repeat: int = Field(default=1, ge=1, le=1000)
    fixed_order: bool = False
    overview: bool = False


class Arm(Model):
    visits: tuple[Visit, ...] = Field(min_length=1)


class StudyFile(Model):
    name: str
    seed: int
    language: str = "en"
    data: str = "data"
    show_results: bool = False
    rest_s: Count = 0
    per_arm_in_block: int = Field(default=2, ge=1, le=100)
    steps: dict[str, Step] = Field(default_factory=dict)
    arms: dict[Name, Arm] = Field(min_length=1)
    analysis: AnalysisPlan | None = None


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

    def visits(self, arm: str) -> list[Visit]:
        """One per session. Repeats are numbered, as day1, day2 and so on."""
        return [
            visit if visit.repeat == 1 else visit.model_copy(update={"timepoint": f"{visit.timepoint}{count}"})
            for visit in self.file.arms[arm].visits
            for count in range(1, visit.repeat + 1)
        ]


def load_study(path: Path) -> Study:
    file, tasks = validated(StudyFile, read_toml(path), str(path)), task_names(path.parent)
    for name, step in file.steps.items():
        if step.task not in tasks:
            raise NumboothError(f"In {path}, step {name} has no task '{step.task}'. {nearest(step.task, tasks)}")
    known = [*file.steps, *tasks]
    for visit in (visit for arm in file.arms.values() for visit in arm.visits):
        where = f"In {path}, visit {visit.timepoint}"
        if len(set(visit.steps)) < len(visit.steps):
            raise NumboothError(f"{where} lists a step twice; define it again under another name.")
        for name in visit.steps:
            if name not in known:
                raise NumboothError(f"{where} has no step '{name}'. {nearest(name, known)}")
    return Study(file, path.parent)
