"""The people of a study and their scores at each timepoint. Simulated people are a sample of their own."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from analysis.cohort import timepoints
from analysis.cohort.cohort import Cohort
from analysis.cohort.counting import why_person_does_not_count
from analysis.cohort.identities import Identities
from analysis.cohort.task_cohort import TaskCohort
from analysis.records.data_folder import Person
from analysis.records.problems import Problems
from analysis.scorer import Score, Scorer
from analysis.statistics import groups
from analysis.statistics.people import Roster, people_of
from analysis.statistics.plan import Plan, visits_with
from conditions.errors import NumboothError, nearest
from conditions.study.analysis_plan import DEFAULT_CONTROL, Outcome
from conditions.study.study_file import Study
from conditions.tables.lab_columns import tidy_name

_OF_A_RUN = [
    "participant",
    "simulated",
    "session",
    "visit_number",
    "arm",
    "visit_name",
    "started_at",
    "run_counts",
    "not_counted_because",
    "_details",
    "file",
]
# Why a person is in no figure, in words that follow a number.
WHY_NOT_IN_THE_SAMPLE = {
    "withdrew": "who withdrew",
    "declined": "who declined a consent form",
    "shared_id": "with an ID that seems to be more than one person's",
    "excluded_by_lab": "excluded by the lab",
    "never_tested": "never tested",
    "no_run_counts": "with no run that counts",
}


@dataclass(frozen=True, eq=False)
class Measure:
    """A task under one protocol, and one step where a visit has two alike."""

    cohort: TaskCohort
    protocol: str | None
    step_in_arm: str
    every: pd.DataFrame  # All its runs, each with its own scores.
    runs: pd.DataFrame  # Those that count, one for each participant and timepoint, with the scores that count.

    @property
    def scorer(self) -> Scorer:
        return self.cohort.scorer

    @property
    def task(self) -> str:
        return self.scorer.name

    @property
    def title(self) -> str:
        protocol = self.protocol if self.protocol != "standard" else None
        return ", ".join(filter(None, (self.scorer.title, protocol, self.step_in_arm and f"step {self.step_in_arm}")))

    @functools.cached_property
    def level(self) -> Score | None:
        """Only where the difficulty adapted."""
        return groups.training_level(self.cohort, self.runs)

    @property
    def outcomes(self) -> list[Score]:
        return [self.level] if self.level else [score for score in self.scorer.scores if score.main]

    def score(self, name: str) -> Score:
        return next(score for score in self.scorer.scores if score.name == name)

    @functools.cached_property
    def _by_visit(self) -> dict[str, pd.DataFrame]:
        return {name: runs.set_index("participant") for name, runs in self.runs.groupby("visit_name")}

    def at(self, timepoint: str) -> pd.DataFrame:
        """The runs, by participant."""
        if timepoint in self._by_visit:
            return self._by_visit[timepoint]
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
        parts = (self.task, protocol, self.step_in_arm and f"step_{self.step_in_arm}", score, timepoint)
        return tidy_name("_".join(filter(None, parts)))

    def own(self, table: pd.DataFrame) -> pd.DataFrame:
        """Its rows of a table of results."""
        is_own = (table["task"] == self.task) & (table["protocol"].fillna("") == (self.protocol or ""))
        is_own &= table["simulated"] == self.every["simulated"].iloc[0]
        strands = table["step"].astype(object).where(table["step"].isin(self.cohort.paired_steps), "")
        return table[is_own & (strands == self.step_in_arm)]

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
    identities: Identities

    @property
    def tasks(self) -> list[TaskCohort]:
        return list(dict.fromkeys(measure.cohort for measure in self.measures))

    @property
    def consents(self) -> pd.DataFrame:
        """Their rows of consent.csv."""
        consents = self.identities.consents
        return consents[consents["simulated"] == int(self.simulated)]

    def person(self, participant: str) -> Person:
        """What the data folder says of them."""
        known = self.identities.people.get((participant, int(self.simulated)))
        return known or self.identities.records.person(participant)

    @functools.cached_property
    def why_not_counted(self) -> pd.Series:
        """By participant, a key of WHY_NOT_IN_THE_SAMPLE. It is empty for those who have a run that counts."""
        tested = set(self.runs["participant"].tolist())
        counted = set(self.runs.loc[self.runs["run_counts"] == 1, "participant"].tolist())

        def reason(participant: str) -> str | None:
            if participant in counted:
                return None
            if personal := why_person_does_not_count((participant, int(self.simulated)), self.identities):
                return personal[0]
            return "no_run_counts" if participant in tested else "never_tested"

        return pd.Series(list(map(reason, self.people.index.tolist())), self.people.index, dtype=object)

    def left_out(self, people: pd.Index) -> list[str]:
        """Count those among some people who are in no figure, as phrases such as "2 who withdrew"."""
        counts = self.why_not_counted[people].value_counts()
        return [f"{counts[reason]} {words}" for reason, words in WHY_NOT_IN_THE_SAMPLE.items() if reason in counts]

    def counted(self, people: pd.Index) -> pd.Index:
        """Give those among some people who have a run that counts."""
        return people[self.why_not_counted[people].isna()]

    @property
    def enrolled(self) -> pd.Index:
        """The study's own people, whether they count or not. Where there are arms, those in at least one."""
        if not self.arms:
            return self.people.index
        return self.people.index[self.people["arm"].notna() | (self.why_not_counted == "shared_id")]

    @property
    def members(self) -> pd.DataFrame:
        """The rows of the study's own people who count."""
        return self.people.loc[self.counted(self.enrolled)]

    @functools.cached_property
    def withdrawn(self) -> set[str]:
        """With those who allow their data to be used."""
        return {one for one in self.people.index if self.person(one).withdrawal}

    @functools.cached_property
    def excluded_people(self) -> dict[str, str]:
        """With the lab's reasons."""
        return {one: reason for one in self.people.index if (reason := self.person(one).exclusion)}

    @property
    def declined_at_the_start(self) -> int:
        """How many declined to take part, and so have no place and no data."""
        people = self.identities.people.items()
        declined = {who for (who, simulated), one in people if one.sessions_declined and simulated == self.simulated}
        return len(declined - set(self.people.index))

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
        return self.plan.control or self.identities.records.arm_now(DEFAULT_CONTROL)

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
        own = set(self.runs.loc[self.runs["arm"].notna() | (not self.arms), "visit_name"])
        return [name for name in self.timepoints[self.timepoints.index(self.baseline) + 1 :] if name in own]

    def outcomes(self, measure: Measure) -> list[Score]:
        """Its own, and those that the plan names."""
        named = [measure.score(one.score) for one in self.plan.written.outcomes if measure.is_of(one)]
        return list(dict.fromkeys([*measure.outcomes, *named]))

    def is_due(self, measure: Measure, arm: str, timepoint: str) -> bool:
        """Whether the study file has this arm do it then."""
        if not self.study or arm not in self.study.file.arms:
            return False
        return (timepoint, measure.protocol or "standard", measure.step_in_arm) in visits_with(
            self.study, arm, measure.task
        )

    def allocated(self, arm: str) -> int:
        """With those whose data were deleted."""
        return len(self.in_arm(arm)) + self.deleted.count(arm)

    def in_arm(self, arm: str) -> pd.Index:
        return self.people.index[self.people["arm"] == arm]


def samples_of(paths: Sequence[Path], cohort: Cohort, plan: Plan, problems: Problems) -> list[Sample]:
    """Make a sample of the real people and one of the models, where there are any. The real one comes first."""
    if not cohort.tasks:
        return []
    runs = pd.concat([task.every[_OF_A_RUN] for task in cohort.tasks.values()], ignore_index=True)
    people = people_of(paths, runs, cohort.identities, problems)
    _check_control(plan, people.table["arm"].dropna())
    samples: list[Sample] = []
    for simulated, own in runs.groupby("simulated"):
        samples.append(
            Sample(
                simulated=bool(simulated),
                people=people.table.xs(simulated, level="simulated"),
                runs=own,
                measures=[measure for task in cohort.tasks.values() for measure in _measures(task, simulated)],
                timepoints=timepoints.in_order(own, plan.study),
                plan=plan,
                rosters=people.rosters,
                deleted=[] if samples else people.deleted,
                identities=cohort.identities,
            )
        )
    return samples


def _check_control(plan: Plan, arms: Iterable[str]) -> None:
    known = sorted({*arms, *(plan.study.file.arms if plan.study else ())})
    if plan.control and plan.control not in known:
        hint = nearest(plan.control, known) if known else "No run has an arm."
        raise NumboothError(f"There is no arm '{plan.control}' to be the control. {hint}")


def _measures(task: TaskCohort, simulated: int) -> Iterable[Measure]:
    every = task.every[(task.every["simulated"] == simulated).to_numpy(dtype=bool)]
    for keys, own in groups.split_by(every, ["protocol", "step_in_any_arm"]):
        counted = task.counted[task.counted.index.isin(own.index)]
        yield Measure(task, keys["protocol"], keys["step_in_any_arm"], every=own, runs=counted)
