"""Saying why, wherever a run that was read is not in a group figure."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.reading.problems import Problems
from analysis.runs import Array
from analysis.statistics import groups
from analysis.statistics.timepoints import occasions_of
from analysis.summary import Scored
from conditions.errors import in_words


def accounted_for(tasks: Mapping[str, Scored], problems: Problems, baseline: str | None) -> dict[str, Scored]:
    """The tasks, each knowing its timepoints, and whom to keep out of comparisons."""
    in_two_arms = _in_two_arms(tasks, problems)
    tasks = {
        name: replace(scored, in_two_arms=in_two_arms, occasions=occasions, baseline=baseline)
        for (name, scored), occasions in zip(tasks.items(), _occasions(tasks), strict=True)
    }
    for scored in tasks.values():
        included = groups.included(scored)
        _explain_runs(scored, included, problems)
        _explain_change(scored, included, problems)
        if scored.paired_steps:
            message = (
                f"The steps {in_words(sorted(scored.paired_steps))} share a visit, and the group tables tell them "
                "apart. In wide.csv each has columns of its own; the plain ones hold whichever was run first."
            )
            problems.add("note", scored.scorer.name, message)
    return tasks


def _occasions(tasks: Mapping[str, Scored]) -> list[Array]:
    """For each task. They are named together, since a visit's number among those of its name depends on all."""
    if not tasks:
        return []
    parts = [scored.summary[["participant", "simulated", "arm", "session", "timepoint"]] for scored in tasks.values()]
    names = occasions_of(pd.concat(parts, ignore_index=True)).to_numpy(dtype=object)
    return np.split(names, np.cumsum([len(part) for part in parts])[:-1])


def _in_two_arms(tasks: Mapping[str, Scored], problems: Problems) -> frozenset[tuple[str, int]]:
    person = ["participant", "simulated"]
    parts = [scored.summary[[*person, "arm", "file"]].dropna(subset="arm") for scored in tasks.values()]
    if not any(len(part) for part in parts):
        return frozenset()
    arms, found = pd.concat(parts).drop_duplicates([*person, "arm"]), set()
    for (participant, simulated), own in arms[arms.duplicated(person, keep=False)].groupby(person):
        places = " and ".join(f"in {run.arm} in {run.file}" for run in own.itertuples())
        message = (
            f"Participant {participant} is in more than one arm: {places}. Separate rosters can cause this. "
            "Their runs are in the summaries but in no group figure. If they are two people, give one another ID."
        )
        problems.add("error", own["file"].iloc[0], message)
        found.add((participant, int(simulated)))
    return frozenset(found)


def _explain_runs(scored: Scored, included: pd.DataFrame, problems: Problems) -> None:
    counted = included.index[included[groups.labelled_scores(scored)].notna().any(axis=1)]
    if any(score.is_answer for score in scored.scorer.scores):
        counted = included.index  # A questionnaire may have no scale, and its answers count all the same.
    if len(counted) == len(scored.summary):
        return
    every, place = scored.placed, ["participant", "session", *groups.COHORT]
    # For each run, the one that stands for its session.
    slot = every.groupby(place, dropna=False).ngroup()
    chosen = groups.one_per_session(every)
    stands = pd.Series(chosen.index, index=slot[chosen.index])
    left = every.drop(index=counted)
    for run, in_two_arms in zip(left.itertuples(), groups.is_in_two_arms(scored, left), strict=True):
        other = every.loc[stands[slot[run.Index]]]
        if in_two_arms:
            why = "they are in more than one arm"
        elif pd.notna(run.reason_excluded):
            why = f"the lab excluded it ({run.reason_excluded})"
        elif run.excluded:
            why = f"an exclusion rule applies to its flags, {run.flags.replace(' ', ', ')}"
        elif other.name != run.Index:
            why = f"run {other['run']}, in {other['file']}, stands for that session"
        else:
            why = "it has no score that is averaged"
        who = f"Participant {run.participant}'s {scored.scorer.name} run {run.run} of session {run.session}"
        problems.add("note", run.file, f"{who} is in no group figure: {why}.")


def _explain_change(scored: Scored, included: pd.DataFrame, problems: Problems) -> None:
    included = included[included["arm"].notna()]
    if included.empty:
        return
    visits = included.groupby(["protocol", "simulated", "arm"], dropna=False)["session"].transform("nunique")
    for keys, arm in groups.split_by(included, [*groups.COHORT, "arm"]):
        which = ", ".join(str(keys[name]) for name in ("protocol", "strand") if keys[name])
        where = f"In arm {keys['arm']} ({which})" if which else f"In arm {keys['arm']}"
        for session, names in arm.groupby("session")["timepoint"].unique().items():
            if len(names) > 1:
                message = (
                    f"{where}, session {session} is called {in_words(names)}. groups.csv keeps those apart, but "
                    "change.csv and retest.csv go by the session. Did the booths have the same study file?"
                )
                problems.add("warning", scored.scorer.name, message)
        if len(sessions := groups.compared_sessions(scored, arm)) < 2:
            if scored.paired_steps and visits[arm.index].max() > 1:
                message = f"{where}, change.csv has no row: like steps are compared by name, and it has one session."
                problems.add("note", scored.scorer.name, message)
            continue
        first, last = sessions[0], sessions[-1]
        sentences = []
        earliest = min(first, groups.main_sessions(arm)[0])
        if outside := sorted({int(one) for one in arm["session"].unique() if not earliest <= one <= last}):
            sentences.append(f"Fewer than half of the arm have session {in_words(outside)}.")
        both = set.intersection(*(set(arm.loc[arm["session"] == one, "participant"]) for one in (first, last)))
        if lacking := sorted(set(arm["participant"]) - both):
            sentences.append(f"That comparison omits the {len(lacking)} who lack one of them: {groups.named(lacking)}.")
        if sentences:
            message = f"{where}, change.csv compares sessions {first} and {last}. {' '.join(sentences)}"
            problems.add("note", scored.scorer.name, message)
