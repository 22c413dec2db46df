"""The study file's [analysis] table: what will be analysed, written down before the data exist."""

from typing import Any

from pydantic import Field, model_validator

from conditions.config.toml_files import Model

DEFAULT_CONTROL = "control"
MOST_WITHIN = 3
MOST_BETWEEN = 2
Level = bool | int | float | str  # A factor's level, as someone may write it in TOML.


class Outcome(Model):
    """A score that the analysis plan names. It picks rows of contrasts.csv, and a field left out matches any row."""

    task: str
    score: str
    timepoint: str | None = None
    protocol: str | None = None
    step: str | None = None
    arm: str | None = None

    def __str__(self) -> str:
        words = [word for word in (self.task, self.protocol, self.score) if word]
        if self.step:
            words.append(f"in step {self.step}")
        if self.timepoint:
            words.append(f"at {self.timepoint}")
        return " ".join(words)


class AnovaDesign(Model):
    """One analysis of variance. Without a task, it is made of every task that has its factors.

    Attributes:
        within: Factors that vary within each participant: columns of the trials, `step` or `timepoint`.
        between: Factors that divide the participants: `arm`, or columns of participants.tsv.
        measures: What is analysed. By default, the mean time and the accuracy.
        only: For some columns of the trials, the values whose trials are taken.
    """

    task: str | None = None
    within: tuple[str, ...] = ()
    between: tuple[str, ...] = ()
    measures: tuple[str, ...] = ()
    only: dict[str, Level | tuple[Level, ...]] = Field(default_factory=dict)
    protocol: str | None = None
    step: str | None = None
    timepoint: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _one_name_as_a_list(cls, values: Any) -> Any:
        return _with_lists(values, ("within", "between", "measures"))

    @model_validator(mode="after")
    def _check(self) -> "AnovaDesign":
        if not self.factors:
            raise ValueError("it needs a factor, under within or between")
        check_factors(self.within, self.between)
        return self

    @property
    def factors(self) -> tuple[str, ...]:
        """The names of all its factors."""
        return (*self.within, *self.between)

    def for_any_task(self) -> "AnovaDesign":
        """Return the same analysis, without its limit to one task."""
        return self.model_copy(update={"task": None})


def check_factors(within: tuple[str, ...], between: tuple[str, ...]) -> None:
    """Raise ValueError for too many factors, or for a factor that is named twice."""
    if len(within) > MOST_WITHIN or len(between) > MOST_BETWEEN:
        raise ValueError(f"an analysis has at most {MOST_WITHIN} factors within people and {MOST_BETWEEN} between them")
    factors = [*within, *between]
    for name in factors:
        if factors.count(name) > 1:
            raise ValueError(f"the factor {name} is named twice. Name it once, as within or as between")


def _with_lists(values: Any, keys: tuple[str, ...]) -> Any:
    """Let `between = "group"` stand for `between = ["group"]`."""
    if not isinstance(values, dict):
        return values
    return {key: [value] if key in keys and isinstance(value, str) else value for key, value in values.items()}


class Pair(Model):
    """Two scores or details that are to be correlated, by their names in people.csv."""

    x: str
    y: str


class AnalysisPlan(Model):
    """The analysis plan. docs/reference/study-file.md explains each key."""

    baseline: str | None = None
    control: str | None = None
    primary: Outcome | None = None
    secondary: tuple[Outcome, ...] | None = None  # Left out, it is every other main score.
    covariates: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    alike: tuple[str, ...] = ()  # Steps and tasks whose runs are pooled although their procedure differed.
    min_rt_ms: float | None = Field(default=None, gt=0)
    max_rt_ms: float | None = Field(default=None, gt=0)
    trim_sd: float | None = Field(default=None, gt=0)
    within: tuple[str, ...] = ()
    between: tuple[str, ...] = ()
    effects: tuple[AnovaDesign, ...] = ()
    case: tuple[str, ...] = ()
    reference: dict[str, Level] = Field(default_factory=dict)  # For a factor between people, its control group.
    levels: dict[str, tuple[Level, ...] | dict[str, str]] = Field(default_factory=dict)  # Their order, and any names.
    correlations: tuple[Pair, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _one_name_as_a_list(cls, values: Any) -> Any:
        return _with_lists(values, ("within", "between", "case"))

    @model_validator(mode="after")
    def _check(self) -> "AnalysisPlan":
        check_factors(self.within, self.between)
        for factor, levels in self.levels.items():
            names = list(levels.values() if isinstance(levels, dict) else levels)
            if len(set(names)) < len(names):
                raise ValueError(f"two levels of {factor} have the same name")
        return self

    @property
    def designs(self) -> list[AnovaDesign]:
        """Every analysis of variance that the plan asks for."""
        if self.within or self.between:
            return [AnovaDesign(within=self.within, between=self.between), *self.effects]
        return list(self.effects)

    @property
    def outcomes(self) -> list[Outcome]:
        """The outcomes that the plan names, with the primary one first."""
        outcomes = []
        if self.primary:
            outcomes.append(self.primary)
        if self.secondary:
            outcomes.extend(self.secondary)
        return outcomes

    @property
    def control_arm(self) -> str:
        """The arm with which the others are compared."""
        return self.control or DEFAULT_CONTROL
