"""What was found in one sample, and which questions have no answer."""

from dataclasses import dataclass, field

import pandas as pd

from analysis.statistics.correlations import Correlation
from analysis.statistics.effects import Anova
from analysis.statistics.natural_groups import Grouping
from analysis.statistics.sample import Sample
from analysis.statistics.score_tests import (
    Case,
    GroupComparison,
    ZeroTest,
)
from conditions.study.analysis_plan import AnovaDesign


@dataclass(frozen=True)
class Unanswered:
    """Says why a question has no answer."""

    question: str  # Such as "The analysis by size". It names no participant, and so can go into the report.
    why: str  # Words that follow "because". They may name a participant.
    about: AnovaDesign | str | None = None  # The design or the case's ID, where it is one of those.
    is_error: bool = True

    @property
    def message(self) -> str:
        """Return the whole sentence."""
        ending = "" if self.why.endswith((".", "?")) else "."
        return f"{self.question} was not made, because {self.why}{ending}"


@dataclass(eq=False)
class Findings:
    """Holds the answers for one sample. `answering.find_all` fills it in."""

    sample: Sample
    groupings: list[Grouping] = field(default_factory=list)  # One for each factor between people.
    anovas: list[Anova] = field(default_factory=list)
    comparisons: list[GroupComparison] = field(default_factory=list)
    covariates: pd.DataFrame = field(default_factory=pd.DataFrame)  # Of the comparisons, by participant.
    cases: list[Case] = field(default_factory=list)
    zero_tests: list[ZeroTest] = field(default_factory=list)
    correlations: list[Correlation] = field(default_factory=list)
    unanswered: list[Unanswered] = field(default_factory=list)
