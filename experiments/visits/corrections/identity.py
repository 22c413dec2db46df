"""Checking that a participant's files are one person's, and are named for the ID that they hold."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from analysis.records.data_folder import DataFolder
from analysis.records.files import owner_of
from analysis.records.run_format.names import PREFIX
from analysis.records.shared_ids import RUN_FACTS, SharedId, find_shared_ids
from conditions.config.ids import folded
from conditions.errors import NumboothError
from experiments.visits.corrections import finding


def shared_id_evidence(data_folder: Path, participant: str, paths: Sequence[Path]) -> SharedId | None:
    """Return the evidence that a participant's files are several people's, or None if there is none."""
    records = DataFolder(data_folder).records
    facts_by_run_id = {}  # A run that was copied to a second folder is still one run.
    for path, meta in finding.metas_in(paths).items():
        if not finding.is_run_of(meta, participant) or meta.task == "page":
            continue
        if meta.run_id in records.corrections.excluded_runs:
            continue
        facts = meta.model_dump(include=set(RUN_FACTS))
        facts["participant"] = participant
        facts["file"] = str(path.parent)
        if meta.arm:
            facts["arm"] = records.arm_now(meta.arm)
        facts_by_run_id[meta.run_id] = facts

    runs = pd.DataFrame(list(facts_by_run_id.values()), columns=RUN_FACTS)
    for shared in find_shared_ids(runs).values():
        # The lab may have logged that the runs are one person's, but nobody can count in two arms.
        if shared.in_two_arms or folded(participant) not in records.corrections.one_person:
            return shared
    return None


def refuse_a_shared_id(data_folder: Path, participant: str, paths: Sequence[Path]) -> None:
    """Refuse an ID that may be two people's, so that a correction meant for one does not reach the other."""
    shared = shared_id_evidence(data_folder, participant, paths)
    if not shared:
        return
    message = f"{participant} {shared.evidence}, and so may be two people. Name one booth's data folder with --out."
    if not shared.in_two_arms:
        message += " If they are one, first say so with `numbooth participant one-person`."
    raise NumboothError(message)


def refuse_if_renamed_by_hand(paths: Sequence[Path]) -> None:
    """Refuse a run whose file is named for one ID and holds another."""
    for path, meta in finding.metas_in(paths).items():
        folded_id_in_name = owner_of(path) or ""
        if not finding.is_run_of(meta, folded_id_in_name):
            id_in_name = path.name[len(PREFIX) :][: len(folded_id_in_name)]
            raise NumboothError(
                f"{path} was renamed by hand, and holds {meta.participant}. First finish that, by renaming "
                f"{meta.participant} to {id_in_name}."
            )
