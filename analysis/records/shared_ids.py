"""Noticing that one ID was given to two people, as happens when two computers both begin at p01."""

from dataclasses import dataclass

import pandas as pd

PERSON = ["participant", "simulated"]
# Runs are numbered in turn within a data folder, so no two of one person's agree in all of these.
_ONE_RUN = [*PERSON, "task", "protocol", "session", "run"]
RUN_FACTS = [*_ONE_RUN, "arm", "file"]


@dataclass(frozen=True)
class SharedId:
    evidence: str  # Follows "Participant p01".
    file: str
    in_two_arms: bool


def find_shared_ids(runs: pd.DataFrame) -> dict[tuple[str, int], SharedId]:
    """Find the IDs that seem to be several people's, by participant and whether they are simulated.

    `runs` has the columns RUN_FACTS, and no run twice.
    """
    found = {}
    twins = runs[runs.duplicated(_ONE_RUN, keep=False)]
    for (participant, simulated, task, _, session, run), own in twins.groupby(_ONE_RUN, dropna=False):
        files = " and ".join(dict.fromkeys(own["file"]))
        evidence = f"has {len(own)} different {task} runs that are each run {run:g} of session {session:g}, in {files}"
        found[participant, int(simulated)] = SharedId(evidence, own["file"].iloc[0], in_two_arms=False)

    arms = runs.dropna(subset="arm").drop_duplicates([*PERSON, "arm"])
    for (participant, simulated), own in arms[arms.duplicated(PERSON, keep=False)].groupby(PERSON):
        places = " and ".join(f"in {run.arm} in {run.file}" for run in own.itertuples())
        evidence = f"is in more than one arm: {places}"
        found[participant, int(simulated)] = SharedId(evidence, own["file"].iloc[0], in_two_arms=True)
    return found
