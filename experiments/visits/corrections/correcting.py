"""How every correction begins, and what it reports when it is done."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.records.corrections import read_corrections
from analysis.records.files import CORRECTIONS
from conditions.config.ids import folded
from conditions.errors import NumboothError
from experiments.visits.corrections.journal import correction_lock, finish_interrupted_correction
from experiments.visits.corrections.locks import refuse_if_running, reserved


@dataclass(frozen=True)
class CorrectionReport:
    """Tells the operator what a correction did."""

    lines: Sequence[str]
    left_to_do: Sequence[str] = ()  # What the operator must still see to by hand.


@contextlib.contextmanager
def correcting(data_folder: Path, *participants: str) -> Iterator[list[str]]:
    """Keep other corrections, and these participants' visits, from beginning while the block runs.

    An interrupted correction is finished first. The block is given the operator's notes on that.
    """
    if not data_folder.is_dir():
        raise NumboothError(f"There is no data folder {data_folder}. Name it with --out.")
    notes = finish_interrupted_correction(data_folder)
    # Two spellings of one ID share a lock, which can be taken only once.
    by_folded_id = {folded(participant): participant for participant in participants}
    with contextlib.ExitStack() as locks:
        for participant in by_folded_id.values():
            locks.enter_context(reserved(data_folder, participant))
            refuse_if_running(data_folder, participant)
        locks.enter_context(correction_lock(data_folder))
        read_corrections(data_folder / CORRECTIONS)  # Refuses a damaged log, so that no change goes unlogged.
        yield notes
