"""The participants of a study and their scores at each timepoint. Model participants are a sample of their own."""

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
from analysis.records.data_folder import ParticipantStatus
from analysis.records.problems import Problems
from analysis.scorer import Score, Scorer
from analysis.statistics.descriptives import numbers
from analysis.statistics.grouping import split_by, training_level
from analysis.statistics.outcome_checks import Variant, schedule_of
from analysis.statistics.people import Roster, people_of
from analysis.statistics.plan import Plan
from conditions.errors import NumboothError, did_you_mean
from conditions.study.analysis_plan import DEFAULT_CONTROL, Outcome
from conditions.study.study_file import Study
from conditions.tables.lab_columns import tidy_name

# The columns of `Sample.runs`.
_RUN_COLUMNS = [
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
# Why a participant is in no figure, in words that follow a number.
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
    """Holds a sample's runs of one task under one protocol, and of one step where a visit has two like steps."""

    cohort: TaskCohort
    protocol: str | None
    step_in_any_arm: str  # The step's name, if it must be told from a like step. Otherwise "".
    all_runs: pd.DataFrame  # All its runs, each with its own scores.
    runs: pd.DataFrame  # The runs that count, one for each participant and timepoint, with the scores that count.

    @property
    def scorer(self) -> Scorer:
        """Return the task's scorer."""
        return self.cohort.scorer

    @property
    def task(self) -> str:
        """Return the task's name."""
        return self.scorer.name

    @property
    def variant(self) -> Variant:
        """Return the protocol and step as the study file would name them."""
        return Variant(self.protocol or "standard", self.step_in_any_arm)

    @property
    def title(self) -> str:
        """Return its heading: the task's title, with the protocol and the step where they are needed."""
        parts = [self.scorer.title]
        if self.variant.protocol != "standard":
            parts.append(self.variant.protocol)
        if self.step_in_any_arm:
            parts.append(f"step {self.step_in_any_arm}")
        return ", ".join(parts)

    @functools.cached_property
    def level(self) -> Score | None:
        """Return the score that holds the training level, if the difficulty adapted in these runs."""
        return training_level(self.cohort, self.runs)

    @property
    def outcomes(self) -> list[Score]:
        """Return the scores that arms are compared on: the level if the difficulty adapted, or else the main ones."""
        if self.level:
            return [self.level]
        return [score for score in self.scorer.scores if score.main]

    def score(self, name: str) -> Score:
        """Return the task's score of this name."""
        return {score.name: score for score in self.scorer.scores}[name]

    @functools.cached_property
    def _runs_by_visit(self) -> dict[str, pd.DataFrame]:
        return {name: runs.set_index("participant") for name, runs in self.runs.groupby("visit_name")}

    def runs_at(self, timepoint: str) -> pd.DataFrame:
        """Return the runs that count at a timepoint, by participant. There may be none."""
        if timepoint in self._runs_by_visit:
            return self._runs_by_visit[timepoint]
        return self.runs.iloc[:0].set_index("participant")

    def values(self, score: str, timepoint: str) -> pd.Series:
        """Return a numeric score at a timepoint, by participant, for those who have it."""
        runs = self.runs_at(timepoint)
        return pd.Series(numbers(runs[score]), runs.index.astype(object)).dropna()

    def answers(self, score: Score, timepoint: str) -> pd.Series:
        """Return what `values` does, for a score that may be text."""
        if score.kind is not str:
            return self.values(score.name, timepoint)
        runs = self.runs_at(timepoint)
        return pd.Series(runs[score.name].to_numpy(), runs.index.astype(object), dtype=object).dropna()

    def column(self, score: str, timepoint: str) -> str:
        """Return the name in people.csv of a score at a timepoint. An empty score or timepoint is left out of it."""
        parts = [self.task]
        if self.variant.protocol != "standard":
            parts.append(self.variant.protocol)
        if self.step_in_any_arm:
            parts.append(f"step_{self.step_in_any_arm}")
        parts += [part for part in (score, timepoint) if part]
        return tidy_name("_".join(parts))

    def rows_of(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return this measure's rows of a table of statistics, such as change.csv."""
        step_in_any_arm = table["step"].astype(object).where(table["step"].isin(self.cohort.paired_steps), "")
        return table[
            (table["task"] == self.task)
            & (table["protocol"].fillna("") == (self.protocol or ""))
            & (table["simulated"] == self.all_runs["simulated"].iloc[0])
            & (step_in_any_arm == self.step_in_any_arm)
        ]

    def is_of(self, outcome: Outcome) -> bool:
        """Tell whether an outcome in the analysis plan is one of this measure's scores."""
        if outcome.task != self.task or outcome.protocol not in (None, self.variant.protocol):
            return False
        # A questionnaire's scores are those of its saved rows, which may lack one that its file has now.
        if outcome.score not in self.all_runs.columns:
            return False
        return outcome.step is None or bool((self.runs["_step"] == outcome.step).any())


@dataclass(frozen=True, eq=False)
class Sample:
    """Holds either the real participants or the model participants, with all their runs."""

    simulated: bool
    people: pd.DataFrame  # By participant, whether they count or not: arm, order, key mapping and details.
    runs: pd.DataFrame  # Of every task, whether they count or not, and without their scores.
    measures: Sequence[Measure]
    timepoints: Sequence[str]  # The names of the visits that have a run, in order.
    plan: Plan
    rosters: Sequence[Roster]
    deleted: Sequence[str]  # The arm of each participant who withdrew and had their data deleted.
    identities: Identities

    @property
    def tasks(self) -> list[TaskCohort]:
        """Return each task that the sample has runs of."""
        return list(dict.fromkeys(measure.cohort for measure in self.measures))

    # Who is in the sample.

    @property
    def consents(self) -> pd.DataFrame:
        """Return the sample's rows of consent.csv."""
        consents = self.identities.consents
        return consents[consents["simulated"] == int(self.simulated)]

    def person(self, participant: str) -> ParticipantStatus:
        """Return what the data folder says of a participant, who need not have a run."""
        with_runs = self.identities.people.get((participant, int(self.simulated)))
        return with_runs or self.identities.records.person(participant)

    @functools.cached_property
    def why_not_counted(self) -> pd.Series:
        """Return, by participant, a key of WHY_NOT_IN_THE_SAMPLE. It is empty for those who have a run that counts."""
        tested = set(self.runs["participant"].tolist())
        counted = set(self.runs.loc[self.runs["run_counts"] == 1, "participant"].tolist())

        def reason_for(participant: str) -> str | None:
            if participant in counted:
                return None
            why = why_person_does_not_count((participant, int(self.simulated)), self.identities)
            if why:
                return why.reason
            return "no_run_counts" if participant in tested else "never_tested"

        reasons = [reason_for(participant) for participant in self.people.index.tolist()]
        return pd.Series(reasons, self.people.index, dtype=object)

    def left_out(self, people: pd.Index) -> list[str]:
        """Count those among some participants who are in no figure, as phrases such as "2 who withdrew"."""
        counts = self.why_not_counted[people].value_counts()
        return [f"{counts[reason]} {words}" for reason, words in WHY_NOT_IN_THE_SAMPLE.items() if reason in counts]

    def counted(self, people: pd.Index) -> pd.Index:
        """Return those among some participants who have a run that counts."""
        return people[self.why_not_counted[people].isna()]

    @property
    def enrolled(self) -> pd.Index:
        """Return the study's own participants, whether they count or not: where there are arms, those in any."""
        if not self.arms:
            return self.people.index
        # A shared ID has no arm in `people` if its runs are in two.
        return self.people.index[self.people["arm"].notna() | (self.why_not_counted == "shared_id")]

    @property
    def members(self) -> pd.DataFrame:
        """Return the rows of `people` for the study's own participants who count."""
        return self.people.loc[self.counted(self.enrolled)]

    @functools.cached_property
    def withdrawn(self) -> set[str]:
        """Return the participants who withdrew, including those who allow their data to be used."""
        return {participant for participant in self.people.index if self.person(participant).withdrawal}

    @functools.cached_property
    def excluded_people(self) -> dict[str, str]:
        """Return the lab's reason for each participant whom it excluded."""
        reasons = {participant: self.person(participant).exclusion for participant in self.people.index}
        return {participant: reason for participant, reason in reasons.items() if reason}

    @property
    def declined_at_the_start(self) -> int:
        """Count those who declined to take part, and so have no place and no data."""
        declined = {
            participant
            for (participant, simulated), person in self.identities.people.items()
            if person.sessions_declined and simulated == self.simulated
        }
        return len(declined - set(self.people.index))

    # The arms.

    @functools.cached_property
    def study(self) -> Study | None:
        """Return the study file's study, if these data come from its arms."""
        study = self.plan.study
        if study and self.people["arm"].isin(list(study.file.arms)).any():
            return study
        return None

    @functools.cached_property
    def arms(self) -> list[str]:
        """Return the arms that have participants, in the study file's order, with the control last."""
        present = sorted(self.people["arm"].dropna().unique())
        in_study_file = self.study.file.arms if self.study else ()
        arms = [arm for arm in in_study_file if arm in present]
        arms += [arm for arm in present if arm not in in_study_file]
        return sorted(arms, key=lambda arm: arm == self._name_of_control)

    @property
    def _name_of_control(self) -> str:
        return self.plan.control or self.identities.records.arm_now(DEFAULT_CONTROL)

    @property
    def control(self) -> str | None:
        """Return the control arm, or None if no participant is in it."""
        return self._name_of_control if self._name_of_control in self.arms else None

    def in_arm(self, arm: str) -> pd.Index:
        """Return the participants of an arm, whether they count or not."""
        return self.people.index[self.people["arm"] == arm]

    def allocated(self, arm: str) -> int:
        """Count the participants who were allocated to an arm, including those whose data were deleted."""
        return len(self.in_arm(arm)) + self.deleted.count(arm)

    # What is compared, and when.

    @functools.cached_property
    def baseline(self) -> str:
        """Return the name of the baseline visit: the analysis plan's, or else the first."""
        if self.plan.written.baseline and self.arms:
            return self.plan.written.baseline
        if self.study and self.plan.written.outcomes:
            # The plan was checked against the design, so a first visit whose data are missing must not move it.
            return timepoints.visits_of_study(self.study)[0]
        return self.timepoints[0]

    @functools.cached_property
    def later(self) -> Sequence[str]:
        """Return the timepoints after the baseline. A run from outside the study adds none."""
        if self.baseline not in self.timepoints:
            return []
        runs_of_study = self.runs.dropna(subset="arm") if self.arms else self.runs
        names_in_study = set(runs_of_study["visit_name"])
        after_baseline = self.timepoints[self.timepoints.index(self.baseline) + 1 :]
        return [name for name in after_baseline if name in names_in_study]

    def outcomes(self, measure: Measure) -> list[Score]:
        """Return the scores of a measure that arms are compared on: its own outcomes, and those that the plan names."""
        in_plan = [measure.score(outcome.score) for outcome in self.plan.written.outcomes if measure.is_of(outcome)]
        return list(dict.fromkeys([*measure.outcomes, *in_plan]))

    def is_due(self, measure: Measure, arm: str, timepoint: str) -> bool:
        """Tell whether the study file has an arm do a measure at a timepoint."""
        if not self.study or arm not in self.study.file.arms:
            return False
        return (timepoint, measure.variant) in schedule_of(self.study, arm, measure.task)


def build_samples(paths: Sequence[Path], cohort: Cohort, plan: Plan, problems: Problems) -> list[Sample]:
    """Make a sample of the real participants and one of the models, where there are any. The real one comes first."""
    if not cohort.tasks:
        return []
    runs = pd.concat([task.all_runs[_RUN_COLUMNS] for task in cohort.tasks.values()], ignore_index=True)
    people = people_of(paths, runs, cohort.identities, problems)
    _check_control_exists(plan, people.table["arm"].dropna())
    samples: list[Sample] = []
    for simulated, runs_of_sample in runs.groupby("simulated"):
        sample = Sample(
            simulated=bool(simulated),
            people=people.table.xs(simulated, level="simulated"),
            runs=runs_of_sample,
            measures=_measures(cohort, simulated),
            timepoints=timepoints.visits_in_order(runs_of_sample, plan.study),
            plan=plan,
            rosters=people.rosters,
            deleted=[] if samples else people.deleted,  # They are counted once, in the first sample.
            identities=cohort.identities,
        )
        samples.append(sample)
    return samples


def _check_control_exists(plan: Plan, arms_in_data: Iterable[str]) -> None:
    arms = set(arms_in_data)
    if plan.study:
        arms.update(plan.study.file.arms)
    if plan.control and plan.control not in arms:
        hint = did_you_mean(plan.control, sorted(arms)) if arms else "No run has an arm."
        raise NumboothError(f"There is no arm '{plan.control}' to be the control. {hint}")


def _measures(cohort: Cohort, simulated: int) -> list[Measure]:
    measures = []
    for task in cohort.tasks.values():
        is_in_sample = (task.all_runs["simulated"] == simulated).to_numpy(dtype=bool)
        for keys, runs in split_by(task.all_runs[is_in_sample], ["protocol", "step_in_any_arm"]):
            counted = task.counted[task.counted.index.isin(runs.index)]
            measures.append(Measure(task, keys["protocol"], keys["step_in_any_arm"], all_runs=runs, runs=counted))
    return measures
