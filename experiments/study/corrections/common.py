"""What every correction begins with: the locks, and the person's files."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from analysis.output.writing import MANIFEST, earlier_outputs
from analysis.reading.corrections import read_corrections
from conditions.errors import NumboothError
from conditions.run_format.meta import Meta
from conditions.run_format.names import PREFIX
from conditions.study.ids import folded
from conditions.study.study_file import Study
from experiments.study.corrections import finding
from experiments.study.corrections.journal import finish_pending, only_correction
from experiments.study.corrections.locks import refuse_if_running, reserved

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
        read_corrections(out)  # Nothing is changed that could not be logged.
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
        if finding.owner_of(path) == folded(participant)
        or any(path.parent == folder and path.name.startswith(stem) for folder, stem in stems)
    ]
    if not paths and not any(finding.rows_of(table, participant) for table in finding.records_in(out)):
        raise finding.unknown(out, participant)
    arms = {meta.arm: path.parent for path, meta in finding.metas_in(paths) if meta.arm and _is(meta, participant)}
    if len(arms) > 1:
        raise NumboothError(
            f"{participant} is in two arms, in {' and '.join(map(str, arms.values()))}, and so may be two people. Name "
            "one booth's data folder with --out."
        )
    return paths


def _is(meta: Meta, participant: str) -> bool:
    return folded(meta.participant) == folded(participant)


def refuse_if_renamed_by_hand(paths: Sequence[Path]) -> None:
    for path, meta in finding.metas_in(paths):
        if not _is(meta, named := finding.owner_of(path) or ""):
            raise NumboothError(
                f"{path} was renamed by hand, and holds {meta.participant}. First finish that, by renaming "
                f"{meta.participant} to {path.name[len(PREFIX) :][: len(named)]}."
            )


def handouts_of(study: Study, participant: str) -> list[Path]:
    return [path for path in (study.folder / HANDOUTS).glob("*.html") if folded(path.stem) == folded(participant)]


def results_in(out: Path) -> list[Path]:
    """The files that `analyze` wrote inside the data folder."""
    folders = [path.parent for path in finding.everything_in(out) if path.name == MANIFEST]
    return [folder / name for folder in folders for name in sorted(earlier_outputs(folder)) if (folder / name).exists()]
