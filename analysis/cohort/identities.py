"""Asking the data folder whose runs were read. The analysis and the exports both begin here."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from analysis.cohort.consent_table import consent_table, warn_of_missing_consent
from analysis.reading.identity import SHORTEST_UNIQUE_ID
from analysis.reading.trials import TaskData
from analysis.records.consent import Decision, decisions_of
from analysis.records.data_folder import Person, Records, data_folder_of
from analysis.records.files import CORRECTIONS
from analysis.records.problems import Problems
from analysis.records.run_format.names import RunFiles
from analysis.records.shared_ids import PERSON, RUN_FACTS, SharedId, find_shared_ids
from analysis.scoring.unscored_forms import PAGE, Record
from conditions.config.ids import folded, lookalikes, skeleton
from conditions.errors import in_words
from conditions.study.study_file import Study

Who = tuple[str, int]  # An ID, and 1 if it is a model's.


@dataclass(frozen=True)
class Identities:
    tasks: Mapping[str, TaskData]  # With IDs and arms as they are called now. Pages and consent are not among them.
    consents: pd.DataFrame  # consent.csv.
    people: Mapping[Who, Person]
    arms: Mapping[Who, str]  # Of those whose runs are in exactly one.
    shared_ids: Mapping[Who, SharedId]
    records: Records


def identify(
    read: Mapping[str, TaskData],
    paths: Sequence[Path],
    records: Records,
    problems: Problems,
    *,
    study: Study | None = None,
    trust_ids: bool = False,
) -> Identities:
    """Say who did each run that was read from these paths. `trust_ids` takes each ID for one person's."""
    read = _under_present_names(read, records, problems)
    tasks = {name: data for name, data in read.items() if not isinstance(data.scorer, Record)}
    consents = consent_table(read)
    if not read:
        return Identities(tasks, consents, {}, {}, {}, records)
    runs = pd.concat([data.runs.assign(task=name) for name, data in read.items()], ignore_index=True)
    decisions = _decisions(consents, paths)
    people = {who: records.person(who[0], decisions.get(who, ())) for who in dict.fromkeys(who_of(runs))}

    # A run that the lab excluded says nothing about whose the others are, and nor does a page.
    evidence = runs[~runs["run_id"].isin(list(records.corrections.excluded_runs)) & (runs["task"] != PAGE.name)]
    shared_ids = {
        who: shared
        for who, shared in find_shared_ids(evidence[RUN_FACTS]).items()
        if shared.in_two_arms or not (trust_ids or folded(who[0]) in records.corrections.one_person)
    }
    _report_shared_ids(shared_ids, problems)
    _warn_of_slips(sorted({participant for participant, _ in people}), records, problems)
    if study and study.opening():
        warn_of_missing_consent(consents, runs, problems)
    # Where all of someone's runs are excluded, they are still in those runs' arm.
    return Identities(tasks, consents, people, _arms(runs) | _arms(evidence), shared_ids, records)


def who_of(runs: pd.DataFrame) -> list[Who]:
    """Give each run's participant, with whether they are simulated."""
    return list(zip(runs["participant"].tolist(), runs["simulated"].astype(int).tolist(), strict=True))


def _arms(runs: pd.DataFrame) -> dict[Who, str]:
    in_arms = runs.dropna(subset="arm").drop_duplicates([*PERSON, "arm"]).drop_duplicates(PERSON, keep=False)
    return dict(zip(who_of(in_arms), in_arms["arm"], strict=True))


def _under_present_names(read: Mapping[str, TaskData], records: Records, problems: Problems) -> dict[str, TaskData]:
    """A copy from before a rename has the old ID, and runs from before an amendment may have an arm's old name."""
    spellings: dict[str, str] = {}
    renamed = {}
    for name, data in read.items():
        runs = data.runs
        ids = []
        for participant, run_id, file in zip(runs["participant"], runs["run_id"], runs["file"], strict=True):
            now = records.corrections.renamed.get(run_id, participant)
            if now != participant:
                message = f"{participant} was renamed to {now}, and this is a copy from before. It counts as {now}'s."
                problems.add("warning", file, message)
            if isinstance(run_id, str) and len(run_id) >= SHORTEST_UNIQUE_ID:
                now = spellings.setdefault(folded(now), now)  # The booth takes P01 and p01 for one person.
            ids.append(now)
        arms = runs["arm"].map(records.arm_now, na_action="ignore").astype(object)
        renamed[name] = replace(data, runs=runs.assign(participant=pd.Series(ids, dtype=object), arm=arms))
    return renamed


def _decisions(consents: pd.DataFrame, paths: Sequence[Path]) -> dict[Who, list[Decision]]:
    decisions = defaultdict(list)
    for who, row in zip(who_of(consents), consents.itertuples(), strict=True):
        decisions[who].append(Decision(row.session, row.step if pd.notna(row.step) else None, bool(row.consented)))
    # Where single files were named, the person's consent lies beside them and was not read.
    named = {(data_folder_of(path), run.participant) for path in paths if (run := RunFiles.of(path))}
    for folder, participant in named:
        for simulated in (0, 1):
            if found := decisions_of(folder, participant, bool(simulated)):
                decisions[participant, simulated] = found
    return decisions


def _report_shared_ids(shared_ids: Mapping[Who, SharedId], problems: Problems) -> None:
    for (participant, _), shared in shared_ids.items():
        if_one_person = (
            "exclude the runs of the wrong arm"
            if shared.in_two_arms
            else "say so with `numbooth participant one-person`; another program's table may just lack a session column"
        )
        message = (
            f"Participant {participant} {shared.evidence}. So this ID is in no figure and no export. If these are two "
            "people, give one another ID with `numbooth participant rename`, naming their computer's data folder with "
            f"--out. If they are one person, {if_one_person}."
        )
        problems.add("error", shared.file, message)


def _warn_of_slips(ids: Sequence[str], records: Records, problems: Problems) -> None:
    alike = defaultdict(list)
    for participant in ids:
        alike[skeleton(participant)].append(participant)
    for similar in (similar for similar in alike.values() if len(similar) > 1):
        problems.add("warning", "IDs", f"The IDs {in_words(similar)} look alike, and were treated as different people.")

    absent = {*records.corrections.excluded_people, *records.corrections.withdrawn}
    if absent:
        absent -= set(map(folded, ids))
    for who in sorted(absent):
        if like := lookalikes(who, ids):
            message = f"It withdraws or excludes {who}, who has no run here. Is it meant for {like[0]}?"
            problems.add("warning", CORRECTIONS, message)
        elif who in records.corrections.excluded_people:
            problems.add("note", CORRECTIONS, f"It excludes {who}, who has no run here.")
