"""`numbooth participant one-person`: saying that like-numbered runs from two computers are one person's."""

from pathlib import Path

from analysis.records.corrections import Correction
from analysis.records.data_folder import DataFolder
from analysis.records.files import CORRECTIONS
from analysis.records.run_format.names import PREFIX
from conditions.config.ids import folded, valid_id
from conditions.errors import NumboothError
from experiments.visits.corrections.common import Done, correcting, own_paths, shared_id_in
from experiments.visits.corrections.log import log, moment, tidy_reason


def declare_one_person(out: Path, participant: str, reason: str | None = None, undo: bool = False) -> Done:
    """Log that all the runs under an ID are one person's, or take that back."""
    participant, reason = valid_id(participant), tidy_reason(reason)
    with correcting(out, participant) as notes:
        shared = shared_id_in(out, participant, own_paths(out, participant))
        if undo and folded(participant) not in DataFolder(out).records.corrections.one_person:
            raise NumboothError(f"{out / CORRECTIONS} does not say that {participant} is one person.")
        if not undo and shared and shared.in_two_arms:
            raise NumboothError(
                f"{participant} {shared.evidence}. One person cannot count in both. Exclude the runs of the wrong arm "
                "by their session, naming that booth's data folder with --out."
            )
        action = "undo_one_person" if undo else "one_person"
        log(out, Correction(participant_id=PREFIX + participant, time=moment(), action=action, reason=reason))
    if undo:
        return Done([*notes, f"{participant} is no longer taken for one person. Analyse again."])
    return Done([*notes, f"{participant} is one person. Where they did a task twice in a visit, the first run counts."])
