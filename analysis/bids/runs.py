"""The runs of an export, each under its name in BIDS and with only the columns that may leave."""

import hashlib
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from analysis.bids import allowed
from analysis.bids.dates import DateShift
from analysis.cohort.identities import Identities, Who, who_of
from analysis.reading.events import read_events
from analysis.reading.trials import TaskData
from analysis.records.problems import Problems
from analysis.records.run_format.meta import Meta, meta_beside
from analysis.records.run_format.names import RunFiles
from analysis.scorer import Scorer
from analysis.scoring.questionnaire import WITHHELD, Questionnaire
from analysis.summary import typed_table
from conditions.errors import NumboothError


def label_for(name: str) -> str:
    """Return an ID or a task's name as a BIDS label, which has only ASCII letters and digits.

    Accents are dropped, and the letters of other scripts become their code points.
    """
    label = ""
    for character in unicodedata.normalize("NFKD", name):
        if character.isalnum():
            label += character if character.isascii() else f"u{ord(character):04x}"
    return label or "unnamed"


def refuse_collisions(ids: Iterable[str]) -> None:
    """Refuse IDs that would get the same label."""
    ids_by_label = defaultdict(list)
    for participant in sorted(set(ids)):
        ids_by_label[label_for(participant).casefold()].append(participant)
    for colliding in ids_by_label.values():
        if len(colliding) > 1:
            raise NumboothError(
                f"The IDs {' and '.join(colliding)} would collide as sub-{label_for(colliding[0])}, because BIDS "
                "labels hold only letters and digits, whatever their case. Export them separately, or rename one."
            )


def refuse_possible_names(ids: Iterable[str]) -> None:
    """Refuse IDs that have no digit, since a name or initials would be shared with every file."""
    without_digit = sorted({one for one in ids if not any(character.isdigit() for character in one)})
    if without_digit:
        raise NumboothError(
            f"IDs are shared, and these have no digit, so they may be names: {', '.join(without_digit)}. Give those "
            "people codes with `numbooth participant rename`. If these are codes already, add --ids-are-codes."
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class BidsRun:
    """Describes one run of an export."""

    who: Who
    session: int
    number: int
    run_id: str | None  # Never another program's.
    arm: str | None
    started_at: str | None  # Already shifted.
    is_excluded: bool  # By the lab.
    scorer: Scorer
    trials: pd.DataFrame  # Only what may leave.
    withheld_columns: list[str]  # The filled columns that were taken out of `trials`.
    # These three are as the lab has them, so they must never be written out whole.
    trials_file: Path
    meta: Meta | None
    events: pd.DataFrame | None

    @property
    def participant(self) -> str:
        """Return the ID as the lab writes it."""
        return self.who[0]

    @property
    def is_simulated(self) -> bool:
        return bool(self.who[1])

    @property
    def label(self) -> str:
        """Return the participant's label in the dataset."""
        return label_for(self.participant)

    @property
    def visit(self) -> tuple[Who, int]:
        """Return a key that is the same for all runs of one visit."""
        return self.who, self.session

    @property
    def folder(self) -> str:
        """Return the folder of the run's session in the dataset."""
        return f"sub-{self.label}/ses-{self.session}"

    @property
    def stem(self) -> str:
        """Return the beginning of the names of the run's files in the dataset."""
        return f"sub-{self.label}_ses-{self.session}_task-{label_for(self.scorer.name)}_run-{self.number}"

    @property
    def withholds_text(self) -> bool:
        """Say whether the participant typed something that was taken out."""
        return isinstance(self.scorer, Questionnaire) and bool((self.trials["free_text"] == WITHHELD).any())


def date_shift_for(tasks: Mapping[str, TaskData]) -> DateShift:
    """Work out each participant's shift from all of their runs."""
    runs = pd.concat([task_data.runs for task_data in tasks.values()])
    labels = [label_for(participant) for participant in runs["participant"]]
    return DateShift(labels, runs["started_at"])


def build_bids_runs(
    identities: Identities, dates: DateShift, extra_columns: Collection[str], problems: Problems
) -> list[BidsRun]:
    """Describe every run that was read, whether or not its participant may be shared.

    `extra_columns` are the columns of other programs' files that the study file shares.
    """
    bids_runs = []
    names_taken = set()
    for task_data in identities.tasks.values():
        scorer = task_data.scorer
        all_trials = task_data.all_trials()
        no_trials = all_trials.iloc[:0]
        trials_by_run = dict(list(all_trials.groupby("run_index")))
        for who, (run_index, run) in zip(who_of(task_data.runs), task_data.runs.iterrows(), strict=True):
            participant, _ = who
            label = label_for(participant)
            session = int(run["session"])
            number = int(run["run"])
            while (who, session, scorer.saved_as, number) in names_taken:  # Two booths can each have a run 1.
                number += 1
            names_taken.add((who, session, scorer.saved_as, number))

            trials_file = Path(run["file"])
            meta, events = _read_meta_and_events(trials_file, run["run_id"], scorer, problems)
            run_id = _shared_run_id(run["run_id"], place=f"{label} {session} {scorer.name} {number}")
            started_at = dates.shifted(label, run["started_at"])

            trials = typed_table(trials_by_run.get(run_index, no_trials), task_data.columns)
            trials = trials.assign(participant=label, run=number, run_id=run_id, started_at=started_at)
            shareable = _shareable_columns(scorer, meta, extra_columns)
            shared_columns = [name for name in trials.columns if name in shareable]
            withheld_columns = [name for name in trials.columns if name not in shareable and trials[name].notna().any()]
            bids_runs.append(
                BidsRun(
                    who=who,
                    session=session,
                    number=number,
                    run_id=run_id,
                    arm=run["arm"] if pd.notna(run["arm"]) else None,
                    started_at=started_at,
                    is_excluded=_is_excluded(who, run["run_id"], identities),
                    scorer=scorer,
                    trials=allowed.cells_without_paths(trials[shared_columns]),
                    withheld_columns=withheld_columns,
                    trials_file=trials_file,
                    meta=meta,
                    events=events,
                )
            )
    return bids_runs


def _shared_run_id(run_id: object, place: str) -> str | None:
    """Return a run's ID for the dataset. Another program's could hold a name or a date, so it is replaced.

    It cannot just be left out, since the exclusion of a single run refers to it.
    """
    if pd.isna(run_id):
        return None
    if allowed.OUR_RUN_ID.fullmatch(str(run_id)):
        return str(run_id)
    return "r" + hashlib.sha256(place.encode("utf-8")).hexdigest()[:16]


def _shareable_columns(scorer: Scorer, meta: Meta | None, extra_columns: Collection[str]) -> set[str]:
    """Return the columns that may leave: the task's own, those of its conditions file, and the extra ones."""
    names = {column.name for column in scorer.columns}
    if meta:
        names.update(name for name in meta.lab_columns if allowed.may_share_list_column(name))
    names.update(extra_columns)
    return names


def _is_excluded(who: Who, run_id: object, identities: Identities) -> bool:
    """Say whether the lab excluded the participant, or this run of theirs."""
    return bool(identities.people[who].exclusion) or run_id in identities.records.corrections.excluded_runs


def _read_meta_and_events(
    trials_file: Path, run_id: object, scorer: Scorer, problems: Problems
) -> tuple[Meta | None, pd.DataFrame | None]:
    """Read a run's meta.json and its events, as far as they can be read.

    A form's events are never read, since they can hold what was typed.
    """
    meta = None
    events = None
    run_files = RunFiles.of(trials_file)
    try:
        meta = meta_beside(trials_file, run_id)
        if run_files and scorer.step_kind.logs_presses and run_files.events.exists():
            events = read_events(run_files.events, problems)
    except NumboothError as error:
        problems.add("error", trials_file, str(error))
    return meta, events
