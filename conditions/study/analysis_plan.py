"""The study file's [analysis] table: what will be analysed, written down before the data exist."""

from pydantic import Field

from conditions.config.toml_files import Model

DEFAULT_CONTROL = "control"


class Outcome(Model):
    """Picks rows of contrasts.csv. What is left out may be anything."""

    task: str
    score: str
    timepoint: str | None = None
    protocol: str | None = None
    step: str | None = None
    arm: str | None = None

    def __str__(self) -> str:
        when, where = self.timepoint and f"at {self.timepoint}", self.step and f"in step {self.step}"
        return " ".join(filter(None, (self.task, self.protocol, self.score, where, when)))


class AnalysisPlan(Model):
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
        return [outcome for outcome in (self.primary, *(self.secondary or ())) if outcome]

    @property
    def control_arm(self) -> str:
        return self.control or DEFAULT_CONTROL
