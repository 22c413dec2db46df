"""Noticing that one ID was given to two people, as happens when two computers both begin at p01."""

from dataclasses import dataclass

import pandas as pd

PARTICIPANT_KEYS = ["participant", "simulated"]  # The columns that tell participants apart.
# Runs are numbered in turn within a data folder, so no two runs of one participant agree in all of these.
_RUN_KEYS = [*PARTICIPANT_KEYS, "task", "protocol", "session", "run"]
RUN_FACTS = [*_RUN_KEYS, "arm", "file"]


@dataclass(frozen=True)
class SharedId:
    """The sign that an ID belongs to more than one person.

    Attributes:
        evidence: The rest of a sentence that begins "Participant p01".
        file: The first of the files concerned.
        in_two_arms: Whether the ID is in several arms. Otherwise it has several runs with the same numbers.
    """

    evidence: str
    file: str
    in_two_arms: bool


def find_shared_ids(runs: pd.DataFrame) -> dict[tuple[str, int], SharedId]:
    """Find the IDs that seem to be several people's, by participant and whether they are simulated.

    `runs` has the columns RUN_FACTS, and no run twice. An ID that shows both signs is reported for its arms.
    """
    return _ids_with_like_numbered_runs(runs) | _ids_in_several_arms(runs)


def _ids_with_like_numbered_runs(runs: pd.DataFrame) -> dict[tuple[str, int], SharedId]:
    shared_ids = {}
    like_numbered = runs[runs.duplicated(_RUN_KEYS, keep=False)]
    for keys, twins in like_numbered.groupby(_RUN_KEYS, dropna=False):
        participant, simulated, task, _protocol, session, run = keys
        files = " and ".join(dict.fromkeys(twins["file"]))
        evidence = (
            f"has {len(twins)} different {task} runs that are each run {run:g} of session {session:g}, in {files}"
        )
        shared_ids[participant, int(simulated)] = SharedId(evidence, twins["file"].iloc[0], in_two_arms=False)
    return shared_ids


def _ids_in_several_arms(runs: pd.DataFrame) -> dict[tuple[str, int], SharedId]:
    shared_ids = {}
    first_in_each_arm = runs.dropna(subset="arm").drop_duplicates([*PARTICIPANT_KEYS, "arm"])
    in_several_arms = first_in_each_arm[first_in_each_arm.duplicated(PARTICIPANT_KEYS, keep=False)]
    for (participant, simulated), their_runs in in_several_arms.groupby(PARTICIPANT_KEYS):
        places = " and ".join(f"in {run.arm} in {run.file}" for run in their_runs.itertuples())
        evidence = f"is in more than one arm: {places}"
        shared_ids[participant, int(simulated)] = SharedId(evidence, their_runs["file"].iloc[0], in_two_arms=True)
    return shared_ids
