"""The study file's [analysis] table: what will be analysed, written down before the data exist."""

from pydantic import Field

from conditions.config.toml_files import Model

DEFAULT_CONTROL = "control"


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


class AnalysisPlan(Model):
    """The analysis plan. docs/paper.md explains each key."""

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
