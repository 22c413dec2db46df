"""What every correction begins with: the locks, and the person's files."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from analysis.records.corrections import read_corrections
from analysis.records.data_folder import DataFolder
from analysis.records.files import CORRECTIONS, owner_of
from analysis.records.results_folder import MANIFEST, earlier_outputs
from analysis.records.run_format.meta import Meta
from analysis.records.run_format.names import PREFIX
from analysis.records.shared_ids import RUN_FACTS, SharedId, find_shared_ids
from conditions.config.ids import folded
from conditions.errors import NumboothError
from conditions.study.study_file import Study
from experiments.visits.corrections import finding
from experiments.visits.corrections.journal import finish_pending, only_correction
from experiments.visits.corrections.locks import refuse_if_running, reserved

HANDOUTS = "handouts"  # In the study folder.


@dataclass(frozen=True)
class Done:
    lines: Sequence[str]
    left: Sequence[str] = field(default_factory=list)  # What the operator must still see to.


@contextlib.contextmanager
def correcting(out: Path, *people: str) -> Iterator[list[str]]:
    """Gives the notes so far."""
    if not out.is_dir():
        raise NumboothError(f"There is no data folder {out}. Name it with --out.")
    notes = finish_pending(out)
    with contextlib.ExitStack() as stack:
        for participant in {folded(one): one for one in people}.values():
            stack.enter_context(reserved(out, participant))
            refuse_if_running(out, participant)
        stack.enter_context(only_correction(out))
        read_corrections(out / CORRECTIONS)  # Nothing is changed that could not be logged.
        yield notes


def own_paths(out: Path, participant: str) -> list[Path]:
    """Also the runs that a hand has moved to another name, and that still have this ID inside."""
    every = finding.everything_in(out)
    stems = [
        (path.parent, path.name.removesuffix("meta.json"))
        for path, meta in finding.metas_in(every)
        if folded(meta.participant) == folded(participant)
    ]
    paths = [
        path
        for path in every
        if owner_of(path) == folded(participant)
        or any(path.parent == folder and path.name.startswith(stem) for folder, stem in stems)
    ]
    if not paths and not any(finding.rows_of(table, participant) for table in finding.records_in(out)):
        raise finding.unknown(out, participant)
    return paths


def shared_id_in(out: Path, participant: str, paths: Sequence[Path]) -> SharedId | None:
    """Give the evidence, if this person's files seem to be several people's."""
    records = DataFolder(out).records
    runs = {
        meta.run_id: meta.model_dump(include=set(RUN_FACTS))
        | {"participant": participant, "arm": meta.arm and records.arm_now(meta.arm), "file": str(path.parent)}
        for path, meta in finding.metas_in(paths)
        if _is(meta, participant) and meta.task != "page" and meta.run_id not in records.corrections.excluded_runs
    }
    for shared in find_shared_ids(pd.DataFrame(list(runs.values()), columns=RUN_FACTS)).values():
        if shared.in_two_arms or folded(participant) not in records.corrections.one_person:
            return shared
    return None


def refuse_a_shared_id(out: Path, participant: str, paths: Sequence[Path]) -> None:
    """A correction that is meant for one person must not reach another who has the same ID."""
    if shared := shared_id_in(out, participant, paths):
        if_one = "" if shared.in_two_arms else " If they are one, first say so with `numbooth participant one-person`."
        raise NumboothError(
            f"{participant} {shared.evidence}, and so may be two people. Name one booth's data folder with "
            f"--out.{if_one}"
        )


def _is(meta: Meta, participant: str) -> bool:
    return folded(meta.participant) == folded(participant)


def refuse_if_renamed_by_hand(paths: Sequence[Path]) -> None:
    for path, meta in finding.metas_in(paths):
        if not _is(meta, named := owner_of(path) or ""):
            raise NumboothError(
                f"{path} was renamed by hand, and holds {meta.participant}. First finish that, by renaming "
                f"{meta.participant} to {path.name[len(PREFIX) :][: len(named)]}."
            )


def handouts_of(study: Study | None, participant: str) -> list[Path]:
    if not study:
        return []
    return [path for path in (study.folder / HANDOUTS).glob("*.html") if folded(path.stem) == folded(participant)]


def results_in(out: Path) -> list[Path]:
    """The files that `analyze` wrote inside the data folder."""
    folders = [path.parent for path in finding.everything_in(out) if path.name == MANIFEST]
    return [folder / name for folder in folders for name in sorted(earlier_outputs(folder)) if (folder / name).exists()]
