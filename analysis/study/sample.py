"""The people of a study and their scores at each timepoint. Simulated people are a sample of their own."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from analysis.forms.records import warn_of_missing_consent, who_declined
from analysis.reading.corrections import Standing
from analysis.reading.problems import Problems
from analysis.scorer import Score
from analysis.statistics import groups, timepoints
from analysis.study.people import Roster, people_of
from analysis.study.plan import Plan, occasions_with
from analysis.summary import Scored
from conditions.errors import NumboothError, nearest
from conditions.study.analysis_plan import DEFAULT_CONTROL, Outcome
from conditions.study.ids import folded
from conditions.study.study_file import Study
from conditions.tables.lab_columns import tidy_name

_OF_A_RUN = [
    "participant",
    "simulated",
    "session",
    "arm",
    "occasion",
    "started_at",
    "complete",
    "excluded",
    "reason_excluded",
    "file",
]


@dataclass(frozen=True, eq=False)
class Measure:
    """A task under one protocol, and one step where a visit has two alike."""

    scored: Scored
    protocol: str | None
    strand: str
    every: pd.DataFrame  # All its runs.
    runs: pd.DataFrame  # Those that count, one for each participant and timepoint.
    excluded: pd.DataFrame  # Those that would have counted, but for an exclusion rule.

    @property
    def task(self) -> str:
        return self.scored.scorer.name

    @property
    def title(self) -> str:
        protocol = self.protocol if self.protocol != "standard" else None
        return ", ".join(filter(None, (self.scored.scorer.title, protocol, self.strand and f"step {self.strand}")))

    @functools.cached_property
    def level(self) -> Score | None:
        """Only where the difficulty adapted."""
        return groups.training_level(self.scored, self.runs)

    @property
    def outcomes(self) -> list[Score]:
        return [self.level] if self.level else [score for score in self.scored.scorer.scores if score.main]

    def score(self, name: str) -> Score:
        return next(score for score in self.scored.scorer.scores if score.name == name)

    @functools.cached_property
    def _by_occasion(self) -> dict[str, pd.DataFrame]:
        return {name: runs.set_index("participant") for name, runs in self.runs.groupby("occasion")}

    def at(self, timepoint: str) -> pd.DataFrame:
        """The runs, by participant."""
        if timepoint in self._by_occasion:
            return self._by_occasion[timepoint]
        return self.runs.iloc[:0].set_index("participant")

    def values(self, score: str, timepoint: str) -> pd.Series:
        runs = self.at(timepoint)
        return pd.Series(groups.numbers(runs[score]), runs.index.astype(object)).dropna()

    def answers(self, score: Score, timepoint: str) -> pd.Series:
        """As `values`, for a score that may be text."""
        if score.kind is not str:
            return self.values(score.name, timepoint)
        runs = self.at(timepoint)
        return pd.Series(runs[score.name].to_numpy(), runs.index.astype(object), dtype=object).dropna()

    def column(self, score: str, timepoint: str) -> str:
        """Its name in people.csv."""
        protocol = self.protocol if self.protocol != "standard" else None
        parts = (self.task, protocol, self.strand and f"step_{self.strand}", score, timepoint)
        return tidy_name("_".join(filter(None, parts)))

    def own(self, table: pd.DataFrame) -> pd.DataFrame:
        """Its rows of a table of results."""
        is_own = (table["task"] == self.task) & (table["protocol"].fillna("") == (self.protocol or ""))
        is_own &= table["simulated"] == self.every["simulated"].iloc[0]
        return table[is_own & (self.scored.pooled_strands(table["step"]) == self.strand)]

    def is_of(self, outcome: Outcome) -> bool:
        has_step = outcome.step is None or (self.runs["_step"] == outcome.step).any()
        # A questionnaire's scores are those of its saved rows, which may lack one that its file has now.
        has_score = outcome.task == self.task and outcome.score in self.every
        return has_score and outcome.protocol in (None, self.protocol or "standard") and bool(has_step)


@dataclass(frozen=True, eq=False)
class Sample:
    simulated: bool
    people: pd.DataFrame  # By participant: arm, order, key mapping and details.
    runs: pd.DataFrame  # Of every task, whether they count or not.
    measures: Sequence[Measure]
    timepoints: Sequence[str]  # Those that have a run, in order.
    plan: Plan
    rosters: Sequence[Roster]
    deleted: Sequence[str]  # The arm of each person who withdrew and had their data deleted.
    standing: Standing
    consents: pd.DataFrame  # Their rows of consent.csv.

    @property
    def members(self) -> pd.DataFrame:
        """The study's own people: where there are arms, those in one."""
        return self.people.dropna(subset="arm") if self.arms else self.people

    @functools.cached_property
    def withdrawn(self) -> set[str]:
        return {one for one in self.people.index if folded(one) in self.standing.withdrawn}

    @functools.cached_property
    def excluded_people(self) -> dict[str, str]:
        """With the lab's reasons."""
        reasons = self.standing.excluded_people
        return {one: reasons[folded(one)] for one in self.people.index if folded(one) in reasons}

    @functools.cached_property
    def declined(self) -> set[str]:
        return who_declined(self.consents)

    @functools.cached_property
    def study(self) -> Study | None:
        """The study file, if these data come from its arms."""
        study = self.plan.study
        return study if study and self.people["arm"].isin(list(study.file.arms)).any() else None

    @functools.cached_property
    def arms(self) -> list[str]:
        """In the study file's order, with the control last."""
        present = sorted(self.people["arm"].dropna().unique())
        named = [arm for arm in (self.study.file.arms if self.study else ()) if arm in present]
        return sorted(dict.fromkeys([*named, *present]), key=lambda arm: arm == self._control_asked)

    @property
    def _control_asked(self) -> str:
        return self.plan.control or DEFAULT_CONTROL

    @property
    def control(self) -> str | None:
        return self._control_asked if self._control_asked in self.arms else None

    @functools.cached_property
    def baseline(self) -> str:
        if self.plan.written.baseline and self.arms:
            return self.plan.written.baseline
        if self.study and self.plan.written.outcomes:
            # The plan was checked against the design, so a first visit whose data are missing must not move it.
            return timepoints.of_study(self.study)[0]
        return self.timepoints[0]

    @functools.cached_property
    def later(self) -> Sequence[str]:
        """The timepoints after the baseline. A run from outside the study adds none."""
        if self.baseline not in self.timepoints:
            return []
        own = set(self.runs.loc[self.runs["arm"].notna() | (not self.arms), "occasion"])
        return [name for name in self.timepoints[self.timepoints.index(self.baseline) + 1 :] if name in own]

    def outcomes(self, measure: Measure) -> list[Score]:
        """Its own, and those that the plan names."""
        named = [measure.score(one.score) for one in self.plan.written.outcomes if measure.is_of(one)]
        return list(dict.fromkeys([*measure.outcomes, *named]))

    def is_due(self, measure: Measure, arm: str, timepoint: str) -> bool:
        """Whether the study file has this arm do it then."""
        if not self.study or arm not in self.study.file.arms:
            return False
        return (timepoint, measure.protocol or "standard", measure.strand) in occasions_with(
            self.study, arm, measure.task
        )

    def allocated(self, arm: str) -> int:
        """With those whose data were deleted."""
        return len(self.in_arm(arm)) + self.deleted.count(arm)

    def in_arm(self, arm: str) -> pd.Index:
        return self.people.index[self.people["arm"] == arm]


def samples_of(
    paths: Sequence[Path],
    tasks: Mapping[str, Scored],
    plan: Plan,
    problems: Problems,
    consents: pd.DataFrame,
    standing: Standing,
) -> list[Sample]:
    """The real one first."""
    if not tasks:
        return []
    runs = pd.concat([scored.placed[_OF_A_RUN] for scored in tasks.values()], ignore_index=True)
    people, samples = people_of(paths, runs, problems), list[Sample]()
    _check_control(plan, people.table["arm"].dropna())
    warn_of_missing_consent(consents, runs, bool(plan.study and plan.study.opening()), problems)
    for simulated, own in runs.groupby("simulated"):
        measures = [measure for scored in tasks.values() for measure in _measures(scored, simulated)]
        samples.append(
            Sample(
                simulated=bool(simulated),
                people=people.table.xs(simulated, level="simulated"),
                runs=own,
                measures=measures,
                timepoints=timepoints.in_order(own, plan.study),
                plan=plan,
                rosters=people.rosters,
                deleted=[] if samples else people.deleted,
                standing=standing,
                consents=consents[consents["simulated"] == simulated],
            )
        )
    return samples


def _check_control(plan: Plan, arms: Iterable[str]) -> None:
    known = sorted({*arms, *(plan.study.file.arms if plan.study else ())})
    if plan.control and plan.control not in known:
        hint = nearest(plan.control, known) if known else "No run has an arm."
        raise NumboothError(f"There is no arm '{plan.control}' to be the control. {hint}")


def _measures(scored: Scored, simulated: int) -> Iterable[Measure]:
    every = scored.placed
    every = every[(every["simulated"] == simulated).to_numpy(dtype=bool)]
    chosen = groups.one_per_session(every)
    chosen = chosen.index[~groups.is_in_two_arms(scored, chosen)]
    for keys, own in groups.split_by(
        every.assign(strand=scored.pooled_strands(every["_step"])), ["protocol", "strand"]
    ):
        runs = own[own.index.isin(chosen)].sort_values("arm", kind="stable")
        runs = runs.drop_duplicates(["participant", "occasion"]).sort_index()
        counts = (runs["excluded"] == 0).to_numpy(dtype=bool)
        yield Measure(scored, keys["protocol"], keys["strand"], every=own, runs=runs[counts], excluded=runs[~counts])
