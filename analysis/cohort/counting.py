"""The one decision of which runs count in figures across people."""

from collections import Counter

import numpy as np
import pandas as pd

from analysis.cohort.identities import Identities, Who, who_of
from analysis.cohort.procedures import find_procedures
from analysis.cohort.rules import REASONS, Rules
from analysis.summary import Scored
from conditions.errors import in_words

_ONE_VISIT = ["participant", "simulated", "protocol"]


def why_person_does_not_count(who: Who, identities: Identities) -> tuple[str, str] | None:
    """Give the reason that keeps all of someone's runs out, with any details, or None if there is none."""
    person = identities.people.get(who) or identities.records.person(who[0])
    if not person.allows_use:
        return ("withdrew", "") if person.withdrawal else ("declined", "")
    if who in identities.shared_ids:
        return "shared_id", ""
    return ("excluded_by_lab", person.exclusion) if person.exclusion else None


def judge(scored: Scored, places: pd.DataFrame, identities: Identities, rules: Rules) -> pd.DataFrame:
    """Decide for each run of a task whether it counts. `places` are from `visit_columns`.

    The result has the columns VERDICT, and `_details`, which says more about the reason.
    """
    runs, flags = scored.data.runs.join(places), scored.quality.flags
    verdict = pd.DataFrame({"reason": None, "details": ""}, runs.index, dtype=object)

    def leave_out(reason: str, details: pd.Series) -> None:
        """`details` has a value for each run that the reason applies to. An earlier reason stands."""
        fresh = details[verdict.loc[details.index, "reason"].isna()]
        verdict.loc[fresh.index, "reason"] = reason
        verdict.loc[fresh.index, "details"] = fresh

    def still_counting() -> pd.DataFrame:
        return runs[verdict["reason"].isna()]

    everyone = who_of(runs)
    personal = {who: why_person_does_not_count(who, identities) or (None, "") for who in set(everyone)}
    verdict[["reason", "details"]] = np.array([personal[who] for who in everyone], dtype=object)

    exclusions = runs["run_id"].map(identities.records.corrections.excluded_runs).dropna()
    leave_out("excluded_by_lab", exclusions)
    if "incomplete" not in rules.include:
        leave_out("incomplete", pd.Series("", runs.index[flags["incomplete"]]))
    is_excluded = runs.index.isin(exclusions.index) | [bool(identities.people[who].exclusion) for who in everyone]
    for flag in (flag for flag in rules.exclude if flag in flags):
        leave_out("excluded_by_flag", pd.Series(flag, runs.index[flags[flag]]))
        is_excluded |= flags[flag]
    if "other_procedure" not in rules.include and scored.scorer.name not in rules.alike:
        leave_out("other_procedure", _other_procedures(scored, still_counting(), rules))
    leave_out("repeat", _repeats(still_counting().assign(incomplete=pd.Series(flags["incomplete"]))))
    run_counts = verdict["reason"].isna()

    for reason, applies in (("chance_accuracy", scored.quality.guessed), ("not_done", flags["not_done"])):
        if reason not in rules.include:
            leave_out(reason, pd.Series("", runs.index[applies]))
    return pd.DataFrame(
        {
            "excluded": is_excluded,
            "run_counts": run_counts,
            "times_count": verdict["reason"].isna(),
            "not_counted_because": verdict["reason"],
            "_details": verdict["details"],
        }
    )


def reason_in_words(reason: str, details: str) -> str:
    """Word a value of not_counted_because, with the details that `judge` gave."""
    return f"{REASONS[reason]} ({details})" if details else REASONS[reason]


def _other_procedures(scored: Scored, runs: pd.DataFrame, rules: Rules) -> pd.Series:
    """In each step, or protocol outside a study, the procedure that most people had is the one that counts."""
    differences = {}
    for (_, _, step), own in runs.groupby(["simulated", "protocol", "_step"], dropna=False):
        if len(own) < 2 or step in rules.alike:
            continue
        procedures = find_procedures(scored.scorer, own["file"].tolist(), own["run_id"].tolist())
        if len({id(procedure) for procedure in procedures if procedure}) < 2:
            continue
        known = own.assign(procedure=procedures).dropna(subset="procedure").sort_values("started_at", kind="stable")
        people = Counter(known.drop_duplicates(["participant", "procedure"])["procedure"])
        runs_with = Counter(known["procedure"])
        # In a tie, it is the one with the most runs, and then the one that came first.
        usual = max(people, key=lambda procedure: (people[procedure], runs_with[procedure]))
        for at, procedure in known["procedure"].items():
            if procedure != usual:
                differences[at] = in_words(procedure.differences_from(usual))
    return pd.Series(differences, dtype=object)


def _repeats(runs: pd.DataFrame) -> pd.Series:
    """Each person counts once in a visit: with their first complete run, and a run of the study before any other."""
    in_turn = runs.assign(outside_study=runs["arm"].isna()).sort_values(
        ["incomplete", "outside_study", "session", "run"], kind="stable"
    )
    repeats: dict[int, str] = {}
    for visit in (["session", "step_in_arm"], ["visit_name", "step_in_any_arm"]):
        keys = [*_ONE_VISIT, *visit]
        for _, own in in_turn[in_turn.duplicated(keys, keep=False)].groupby(keys, dropna=False):
            first = own.iloc[0]
            repeats |= dict.fromkeys(own.index[1:], f"run {first['run']:g}")
        in_turn = in_turn.drop_duplicates(keys)
    return pd.Series(repeats, dtype=object)
