"""`numbooth participant one-person`: saying that like-numbered runs from two computers are one person's."""

from pathlib import Path

from analysis.records.corrections import Correction
from analysis.records.data_folder import DataFolder
from analysis.records.files import CORRECTIONS
from analysis.records.run_format.names import PREFIX
from conditions.config.ids import folded, valid_id
from conditions.errors import NumboothError
from experiments.visits.corrections import finding
from experiments.visits.corrections.correcting import CorrectionReport, correcting
from experiments.visits.corrections.identity import shared_id_evidence
from experiments.visits.corrections.log import log_correction, tidy_reason, timestamp


def declare_one_person(
    data_folder: Path, participant: str, reason: str | None = None, undo: bool = False
) -> CorrectionReport:
    """Log that all the runs under an ID are one person's, or take that back."""
    participant = valid_id(participant)
    reason = tidy_reason(reason)
    with correcting(data_folder, participant) as notes:
        paths = finding.paths_of(data_folder, participant)
        shared = shared_id_evidence(data_folder, participant, paths)
        if undo and folded(participant) not in DataFolder(data_folder).records.corrections.one_person:
            raise NumboothError(f"{data_folder / CORRECTIONS} does not say that {participant} is one person.")
        if not undo and shared and shared.in_two_arms:
            raise NumboothError(
                f"{participant} {shared.evidence}. One person cannot count in both. Exclude the runs of the wrong arm "
                "by their session, naming that booth's data folder with --out."
            )
        action = "undo_one_person" if undo else "one_person"
        correction = Correction(participant_id=PREFIX + participant, time=timestamp(), action=action, reason=reason)
        log_correction(data_folder, correction)

    if undo:
        summary = f"{participant} is no longer taken for one person. Analyse again."
    else:
        summary = f"{participant} is one person. Where they did a task twice in a visit, the first run counts."
    return CorrectionReport([*notes, summary])
