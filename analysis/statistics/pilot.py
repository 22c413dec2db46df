"""Reading a pilot study, for the correlation and the effect that a sample size needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from analysis.statistics.ancova import FEWEST_PER_ARM, compare_arms
from analysis.statistics.descriptives import fisher_interval
from analysis.statistics.pipeline import AnalysisRequest, run_pipeline
from analysis.statistics.sample import Measure, Sample
from conditions.errors import NumboothError
from conditions.study.analysis_plan import Outcome

FEWEST_IN_A_PILOT = 8
_PERFECT_CORRELATION = 1 - 1e-9  # Anything above it differs from 1 only by rounding.


@dataclass(frozen=True)
class PilotEffect:
    """Holds one arm's effect in a pilot, in baseline SDs."""

    arm: str
    hedges_g: float
    ci_low: float
    ci_high: float


@dataclass(frozen=True)
class Pilot:
    """Holds the primary outcome at two timepoints, for the participants of a pilot study."""

    scores: pd.DataFrame  # By participant: arm, before and after.
    control: str | None
    description: str  # A sentence on who and what these scores are.

    @property
    def correlation(self) -> float:
        """Return the correlation of the earlier score with the later, within arms."""
        return float(self._centred_within_arms().corr().loc["before", "after"])

    @property
    def sd_ratio(self) -> float:
        """Return the later SD over the earlier, within arms."""
        centred = self._centred_within_arms()
        return float(centred["after"].std() / centred["before"].std())

    def correlation_interval(self) -> tuple[float, float]:
        """Return the correlation's 95% interval. Each arm's mean costs a degree of freedom."""
        degrees_of_freedom = len(self.scores) - self.scores["arm"].nunique() - 2
        return fisher_interval(self.correlation, max(1, degrees_of_freedom))

    def effect(self, arm: str | None) -> PilotEffect:
        """Return the effect of the named arm, or else the smallest of any arm."""
        n_by_arm = self.scores["arm"].value_counts()
        large_enough = list(n_by_arm.index[n_by_arm >= FEWEST_PER_ARM])
        candidates = [name for name in large_enough if name != self.control and arm in (None, name)]
        if not self.control or self.control not in large_enough or not candidates:
            raise NumboothError(
                f"The pilot gives no effect size, which needs {FEWEST_PER_ARM} people in the control and in another "
                "arm. Give --effect."
            )
        no_covariates = pd.DataFrame(index=self.scores.index)
        try:
            effects = compare_arms(self.scores, no_covariates, self.control)
        except NumboothError as error:
            raise NumboothError(f"The pilot gives no effect size, because {error}. Give --effect.") from None
        chosen_arm = min(candidates, key=lambda name: abs(effects[name].hedges_g))
        effect = effects[chosen_arm]
        # The interval is in the score's unit, and is scaled as the estimate was.
        low = effect.ci_low * effect.hedges_g / effect.estimate
        high = effect.ci_high * effect.hedges_g / effect.estimate
        return PilotEffect(chosen_arm, effect.hedges_g, low, high)

    def _centred_within_arms(self) -> pd.DataFrame:
        both = self.scores[["before", "after"]]
        return both - both.groupby(self.scores["arm"]).transform("mean")


def read_pilot(paths: Sequence[Path], study_file: Path | None, primary: Outcome | None) -> Pilot:
    """Read the primary outcome from a pilot's data. Refuse data that are faulty, simulated or too few."""
    if not primary:
        raise NumboothError("--pilot needs a study file whose [analysis] names the primary outcome.")
    sample = _real_sample(paths, study_file)
    measure = _repeated_measure(sample, primary)

    visits = [name for name in sample.timepoints if len(measure.runs_at(name))]
    first = sample.baseline if sample.baseline in visits[:-1] else visits[0]
    later = visits[visits.index(first) + 1 :]
    second = primary.timepoint if primary.timepoint and primary.timepoint in later else later[0]
    columns = {
        "arm": sample.people["arm"].fillna("no arm"),
        "before": measure.values(primary.score, first),
        "after": measure.values(primary.score, second),
    }
    scores = pd.concat(columns, axis=1, join="inner")

    description = f"The pilot has {len(scores)} people with {primary.score} at {first} and {second}."
    pilot = Pilot(scores, sample.control, description)
    if len(scores) < FEWEST_IN_A_PILOT:
        raise NumboothError(f"{description} It needs {FEWEST_IN_A_PILOT}.")
    if not abs(pilot.correlation) < _PERFECT_CORRELATION:  # NaN is refused too.
        raise NumboothError(f"{description} They do not vary enough to give a correlation.")
    return pilot


def _real_sample(paths: Sequence[Path], study_file: Path | None) -> Sample:
    pipeline = run_pipeline(AnalysisRequest(paths=paths, study_file=study_file))
    errors = pipeline.problems.errors
    if errors:
        raise NumboothError(f"Some of the pilot data cannot be used. {errors[0].file}: {errors[0].message}")
    for sample in pipeline.samples:
        if not sample.simulated:
            return sample
    raise NumboothError(
        "These data are simulated. Our simulated participants' effects and correlations were made up, so no sample "
        "size may rest on them. Use a pilot with people, or give --effect and --correlation."
    )


def _repeated_measure(sample: Sample, primary: Outcome) -> Measure:
    """Return the one measure that has the primary outcome at two visits or more."""
    # A pilot that was run outside the study does not have the study's steps.
    outcome = primary if sample.study else primary.model_copy(update={"step": None})
    measures = [
        measure for measure in sample.measures if measure.is_of(outcome) and measure.runs["visit_name"].nunique() > 1
    ]
    if len(measures) != 1:
        titles = "; ".join(measure.title for measure in measures) or "none"
        raise NumboothError(f"The pilot needs one kind of {primary.task} run that people did twice. It has: {titles}.")
    return measures[0]
