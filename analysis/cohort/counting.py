"""The one decision of which runs count in figures across people."""

from collections import Counter
from typing import NamedTuple

import pandas as pd

from analysis.cohort.identities import Identities, Who, who_of
from analysis.cohort.procedures import Procedure, find_procedures
from analysis.cohort.rules import REASONS, Rules
from analysis.runs import Array
from analysis.scorer import Scorer
from analysis.summary import Scored
from conditions.errors import in_words


class WhyNotCounted(NamedTuple):
    """Says why a participant's runs do not count."""

    reason: str  # A key of REASONS.
    details: str = ""


def why_person_does_not_count(who: Who, identities: Identities) -> WhyNotCounted | None:
    """Return the reason that keeps all of a participant's runs out, or None if there is none."""
    participant, _ = who
    person = identities.people.get(who) or identities.records.person(participant)
    if not person.allows_use:
        return WhyNotCounted("withdrew" if person.withdrawal else "declined")
    if who in identities.shared_ids:
        return WhyNotCounted("shared_id")
    if person.exclusion:
        return WhyNotCounted("excluded_by_lab", person.exclusion)
    return None


def reason_in_words(reason: str, details: str) -> str:
    """Word a value of not_counted_because, with the details that `judge_runs` gave."""
    return f"{REASONS[reason]} ({details})" if details else REASONS[reason]


class _Verdicts:
    """Gathers the reason why each run does not count. A run keeps the first reason that it is given."""

    def __init__(self, runs: pd.Index) -> None:
        self.table = pd.DataFrame({"reason": None, "details": ""}, runs, dtype=object)

    def still_counts(self) -> pd.Series:
        """Return a mask of the runs that have no reason so far."""
        return self.table["reason"].isna()

    def leave_out(self, reason: str, applies: Array, details: str = "") -> None:
        """Give a reason to the runs of a mask, each with the same details."""
        self.leave_out_each(reason, pd.Series(details, self.table.index[applies]))

    def leave_out_each(self, reason: str, details: pd.Series) -> None:
        """Give a reason to each run that `details` has a value for."""
        details = details[self.still_counts().loc[details.index]]
        self.table.loc[details.index, "reason"] = reason
        self.table.loc[details.index, "details"] = details


def judge_runs(scored: Scored, visits: pd.DataFrame, identities: Identities, rules: Rules) -> pd.DataFrame:
    """Decide for each run of a task whether it counts. `visits` is the task's table from `visit_columns`.

    The result has the columns VERDICT, and `_details`, which says more about the reason.
    """
    runs = scored.data.runs.join(visits)
    flags = scored.quality.flags
    excluding_flags = [flag for flag in rules.exclude if flag in flags]
    labs_reasons = runs["run_id"].map(identities.records.corrections.excluded_runs).dropna()
    verdicts = _Verdicts(runs.index)

    # The reasons that keep a whole run out, in the order of WHOLE_RUN_REASONS.
    _leave_out_participants(verdicts, runs, identities)
    verdicts.leave_out_each("excluded_by_lab", labs_reasons)
    if "incomplete" not in rules.include:
        verdicts.leave_out("incomplete", flags["incomplete"])
    for flag in excluding_flags:
        verdicts.leave_out("excluded_by_flag", flags[flag], details=flag)
    if "other_procedure" not in rules.include and scored.scorer.name not in rules.alike:
        differences = _find_other_procedures(scored.scorer, runs[verdicts.still_counts()], rules)
        verdicts.leave_out_each("other_procedure", differences)
    candidates = runs.assign(incomplete=flags["incomplete"])[verdicts.still_counts()]
    verdicts.leave_out_each("repeat", _find_repeats(candidates))
    verdicts.leave_out("unscored", flags["unscored"])
    run_counts = verdicts.still_counts()

    # The reasons that keep only a run's times out.
    if "chance_accuracy" not in rules.include:
        verdicts.leave_out("chance_accuracy", scored.quality.guessed)
    if "not_done" not in rules.include:
        verdicts.leave_out("not_done", flags["not_done"])
    times_count = verdicts.still_counts()

    # A run is marked as excluded even where another reason came first.
    is_excluded = runs.index.isin(labs_reasons.index)
    is_excluded |= [bool(identities.people[who].exclusion) for who in who_of(runs)]
    for flag in excluding_flags:
        is_excluded |= flags[flag]
    return pd.DataFrame(
        {
            "excluded": is_excluded,
            "run_counts": run_counts,
            "times_count": times_count,
            "not_counted_because": verdicts.table["reason"],
            "_details": verdicts.table["details"],
        }
    )


def _leave_out_participants(verdicts: _Verdicts, runs: pd.DataFrame, identities: Identities) -> None:
    """Leave out all the runs of each participant who does not count."""
    who_by_run = dict(zip(runs.index, who_of(runs), strict=True))
    why_by_who = {who: why_person_does_not_count(who, identities) for who in set(who_by_run.values())}
    details_by_reason: dict[str, dict[int, str]] = {}
    for run, who in who_by_run.items():
        why = why_by_who[who]
        if why:
            details_by_reason.setdefault(why.reason, {})[run] = why.details
    for reason, details in details_by_reason.items():
        verdicts.leave_out_each(reason, pd.Series(details, dtype=object))


def _find_other_procedures(scorer: Scorer, runs: pd.DataFrame, rules: Rules) -> pd.Series:
    """Find the runs whose procedure is not the usual one of their step, or of their protocol outside a study.

    Returns, for each such run, the differences in words.
    """
    differences = {}
    for (_, _, step), runs_of_step in runs.groupby(["simulated", "protocol", "_step"], dropna=False):
        if len(runs_of_step) < 2 or step in rules.alike:
            continue
        procedures = find_procedures(scorer, runs_of_step["file"].tolist(), runs_of_step["run_id"].tolist())
        # Runs that were saved alike share one Procedure object, and comparing objects is quicker than hashing them.
        if len({id(procedure) for procedure in procedures if procedure}) < 2:
            continue
        with_procedure = runs_of_step.assign(procedure=procedures).dropna(subset="procedure")
        usual = _usual_procedure(with_procedure)
        for run, procedure in with_procedure["procedure"].items():
            if procedure != usual:
                differences[run] = in_words(procedure.differences_from(usual))
    return pd.Series(differences, dtype=object)


def _usual_procedure(runs: pd.DataFrame) -> Procedure:
    """Return the procedure that most participants had. In a tie, the most runs decide, and then the earliest run."""
    runs = runs.sort_values("started_at", kind="stable")
    participants_with: Counter[Procedure] = Counter(runs.drop_duplicates(["participant", "procedure"])["procedure"])
    runs_with: Counter[Procedure] = Counter(runs["procedure"])
    return max(participants_with, key=lambda procedure: (participants_with[procedure], runs_with[procedure]))


def _find_repeats(runs: pd.DataFrame) -> pd.Series:
    """Find the runs for which another stands, since each participant counts once in a visit.

    The run that counts is their first complete one, and a run of the study comes before any other. Returns, for each
    repeat, the name of the run that counts.
    """
    runs = runs.assign(outside_study=runs["arm"].isna())
    by_preference = runs.sort_values(["incomplete", "outside_study", "session", "run"], kind="stable")
    repeats = {}
    # Two runs are of one visit if they have the same session, and also if they have the same visit's name.
    for visit_and_step in (["session", "step_in_arm"], ["visit_name", "step_in_any_arm"]):
        keys = ["participant", "simulated", "protocol", *visit_and_step]
        has_a_twin = by_preference.duplicated(keys, keep=False)
        for _, twins in by_preference[has_a_twin].groupby(keys, dropna=False):
            number_that_counts = twins["run"].iloc[0]
            for run in twins.index[1:]:
                repeats[run] = f"run {number_that_counts:g}"
        by_preference = by_preference.drop_duplicates(keys)
    return pd.Series(repeats, dtype=object)
