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
from analysis.records.data_folder import ParticipantStatus, Records, data_folder_of
from analysis.records.files import CORRECTIONS
from analysis.records.problems import Problems
from analysis.records.run_format.names import RunFiles
from analysis.records.shared_ids import PARTICIPANT_KEYS, RUN_FACTS, SharedId, find_shared_ids
from analysis.scoring.unscored_forms import PAGE, UnscoredForm
from conditions.config.ids import folded, lookalike_key, lookalikes
from conditions.errors import in_words
from conditions.study.study_file import Study

Who = tuple[str, int]  # A participant's ID, and 1 for a model participant or 0 for a real one.


@dataclass(frozen=True)
class Identities:
    """Holds the runs that were read, and what the data folder says of the participants who did them."""

    tasks: Mapping[str, TaskData]  # With IDs and arms as they are called now. Pages and consent are not among them.
    consents: pd.DataFrame  # consent.csv.
    people: Mapping[Who, ParticipantStatus]
    arms: Mapping[Who, str]  # Only of the participants whose runs are in exactly one arm.
    shared_ids: Mapping[Who, SharedId]  # The IDs that seem to be several people's.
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
    tasks = {name: data for name, data in read.items() if not isinstance(data.scorer, UnscoredForm)}
    consents = consent_table(read)
    if not read:
        return Identities(tasks, consents, people={}, arms={}, shared_ids={}, records=records)

    runs = pd.concat([data.runs.assign(task=name) for name, data in read.items()], ignore_index=True)
    decisions = _consent_decisions(consents, paths)
    people = {}
    for who in dict.fromkeys(who_of(runs)):
        participant, _ = who
        people[who] = records.person(participant, decisions.get(who, ()))

    # A run that the lab excluded says nothing about whose the others are, and nor does a page.
    is_excluded = runs["run_id"].isin(list(records.corrections.excluded_runs))
    evidence = runs[~is_excluded & (runs["task"] != PAGE.name)]
    shared_ids = _shared_ids(evidence, records, trust_ids)
    # Where all of a participant's runs are excluded, they are still in those runs' arm.
    arms = _arm_of_each(runs) | _arm_of_each(evidence)

    ids = sorted({participant for participant, _ in people})
    _report_shared_ids(shared_ids, problems)
    _warn_of_lookalike_ids(ids, problems)
    _warn_of_corrections_without_runs(ids, records, problems)
    if study and study.opening():
        warn_of_missing_consent(consents, runs, problems)
    return Identities(tasks, consents, people, arms, shared_ids, records)


def who_of(runs: pd.DataFrame) -> list[Who]:
    """Return each run's participant, with whether they are simulated."""
    return list(zip(runs["participant"].tolist(), runs["simulated"].astype(int).tolist(), strict=True))


def _under_present_names(read: Mapping[str, TaskData], records: Records, problems: Problems) -> dict[str, TaskData]:
    """Give each run its participant's present ID and its arm's present name.

    A copy from before a rename has the old ID, and a run from before an amendment may have an arm's old name.
    """
    first_spellings: dict[str, str] = {}
    renamed = {}
    for name, data in read.items():
        runs = data.runs
        ids = []
        for saved_id, run_id, file in zip(runs["participant"], runs["run_id"], runs["file"], strict=True):
            present_id = records.corrections.renamed.get(run_id, saved_id)
            if present_id != saved_id:
                message = (
                    f"{saved_id} was renamed to {present_id}, and this is a copy from before. "
                    f"It counts as {present_id}'s."
                )
                problems.add("warning", file, message)
            is_from_a_booth = isinstance(run_id, str) and len(run_id) >= SHORTEST_UNIQUE_ID
            if is_from_a_booth:
                # The booth takes P01 and p01 for one participant.
                present_id = first_spellings.setdefault(folded(present_id), present_id)
            ids.append(present_id)
        arms = runs["arm"].map(records.arm_now, na_action="ignore").astype(object)
        renamed[name] = replace(data, runs=runs.assign(participant=pd.Series(ids, dtype=object), arm=arms))
    return renamed


def _consent_decisions(consents: pd.DataFrame, paths: Sequence[Path]) -> dict[Who, list[Decision]]:
    """Return each participant's decisions on consent forms, in the order they were made."""
    decisions = defaultdict(list)
    for who, row in zip(who_of(consents), consents.itertuples(), strict=True):
        step = row.step if pd.notna(row.step) else None
        decisions[who].append(Decision(row.session, step, bool(row.consented)))

    # Where single files were named, the participant's consent lies beside them and was not read.
    owners_of_files = set()
    for path in paths:
        run = RunFiles.of(path)
        if run:
            owners_of_files.add((data_folder_of(path), run.participant))
    for data_folder, participant in owners_of_files:
        for simulated in (0, 1):
            saved_decisions = decisions_of(data_folder, participant, bool(simulated))
            if saved_decisions:
                decisions[participant, simulated] = saved_decisions
    return decisions


def _shared_ids(runs: pd.DataFrame, records: Records, trust_ids: bool) -> dict[Who, SharedId]:
    """Find the IDs that seem to be several people's. The lab's word settles that, unless the ID is in two arms."""
    shared_ids = {}
    for (participant, simulated), shared in find_shared_ids(runs[RUN_FACTS]).items():
        is_vouched_for = trust_ids or folded(participant) in records.corrections.one_person
        if shared.in_two_arms or not is_vouched_for:
            shared_ids[participant, simulated] = shared
    return shared_ids


def _arm_of_each(runs: pd.DataFrame) -> dict[Who, str]:
    """Return the arm of each participant whose runs are in exactly one."""
    one_row_per_arm = runs.dropna(subset="arm").drop_duplicates([*PARTICIPANT_KEYS, "arm"])
    in_one_arm = one_row_per_arm.drop_duplicates(PARTICIPANT_KEYS, keep=False)
    return dict(zip(who_of(in_one_arm), in_one_arm["arm"], strict=True))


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


def _warn_of_lookalike_ids(ids: Sequence[str], problems: Problems) -> None:
    ids_by_skeleton = defaultdict(list)
    for participant in ids:
        ids_by_skeleton[lookalike_key(participant)].append(participant)
    for similar in ids_by_skeleton.values():
        if len(similar) > 1:
            message = f"The IDs {in_words(similar)} look alike, and were treated as different people."
            problems.add("warning", "IDs", message)


def _warn_of_corrections_without_runs(ids: Sequence[str], records: Records, problems: Problems) -> None:
    """Name each withdrawal or exclusion of an ID that has no run, since the ID may have been mistyped."""
    corrected = {*records.corrections.excluded_people, *records.corrections.withdrawn}
    if not corrected:
        return
    for participant in sorted(corrected - set(map(folded, ids))):
        similar = lookalikes(participant, ids)
        if similar:
            message = f"It withdraws or excludes {participant}, who has no run here. Is it meant for {similar[0]}?"
            problems.add("warning", CORRECTIONS, message)
        elif participant in records.corrections.excluded_people:
            problems.add("note", CORRECTIONS, f"It excludes {participant}, who has no run here.")
