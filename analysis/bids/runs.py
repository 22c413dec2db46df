"""The runs of an export, each under its name in BIDS and with only the columns that may leave."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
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
from analysis.summary import typed
from conditions.errors import NumboothError


def label_for(participant: str) -> str:
    """BIDS labels are ASCII letters and digits. Accents go, and other scripts become their code points."""
    plain = (char for char in unicodedata.normalize("NFKD", participant) if char.isalnum())
    return "".join(char if char.isascii() else f"u{ord(char):04x}" for char in plain) or "unnamed"


def refuse_collisions(ids: Iterable[str]) -> None:
    """Refuse IDs that would get one label."""
    sharing = defaultdict(list)
    for participant in sorted(set(ids)):
        sharing[label_for(participant).casefold()].append(participant)
    for same in sharing.values():
        if len(same) > 1:
            raise NumboothError(
                f"The IDs {' and '.join(same)} would collide as sub-{label_for(same[0])}, because BIDS labels hold "
                "only letters and digits, whatever their case. Export them separately, or rename one."
            )


@dataclass(frozen=True, eq=False, kw_only=True)
class BidsRun:
    who: Who
    session: int
    number: int
    run_id: str | None
    arm: str | None
    started_at: str | None  # Shifted.
    is_excluded: bool  # By the lab.
    scorer: Scorer
    trials: pd.DataFrame  # Only what may leave.
    columns_withheld: list[str]
    # These three are as the lab has them.
    source: Path
    meta: Meta | None
    events: pd.DataFrame | None

    @property
    def label(self) -> str:
        return label_for(self.who[0])

    @property
    def visit(self) -> tuple[Who, int]:
        return self.who, self.session

    @property
    def folder(self) -> str:
        """Its session's folder in the dataset."""
        return f"sub-{self.label}/ses-{self.session}"

    @property
    def stem(self) -> str:
        return f"sub-{self.label}_ses-{self.session}_task-{label_for(self.scorer.name)}_run-{self.number}"

    @property
    def withholds_text(self) -> bool:
        return isinstance(self.scorer, Questionnaire) and bool((self.trials["free_text"] == WITHHELD).any())


def date_shift_for(tasks: Mapping[str, TaskData]) -> DateShift:
    """Work out each person's shift from all of their runs."""
    runs = pd.concat([data.runs for data in tasks.values()])
    return DateShift(zip(map(label_for, runs["participant"]), runs["started_at"], strict=True))


def runs_to_export(
    identities: Identities, dates: DateShift, trial_columns: Collection[str], problems: Problems
) -> Iterator[BidsRun]:
    """Describe everyone's runs. `trial_columns` are those of other programs' files that the study file shares."""
    taken = set()
    for data in identities.tasks.values():
        every = data.all_trials()
        rows_of_run = dict(list(every.groupby("run_index")))
        declared = [column.name for column in data.scorer.columns]
        for who, (index, run) in zip(who_of(data.runs), data.runs.iterrows(), strict=True):
            label, session, number = label_for(who[0]), int(run["session"]), int(run["run"])
            while (who, session, data.scorer.saved_as, number) in taken:  # Two booths can each have a run 1.
                number += 1
            taken.add((who, session, data.scorer.saved_as, number))
            source = Path(run["file"])
            meta, events = _companions(source, run["run_id"], data.scorer, problems)
            run_id = run["run_id"] if allowed.OUR_RUN_ID.fullmatch(str(run["run_id"])) else None
            started_at = dates.shifted(label, run["started_at"])

            trials = typed(rows_of_run.get(index, every.iloc[:0]), data.columns)
            trials = trials.assign(participant=label, run=number, run_id=run_id, started_at=started_at)
            from_the_list = filter(allowed.is_list_column, meta.lab_columns if meta else ())
            kept = {*declared, *from_the_list, *trial_columns}
            yield BidsRun(
                who=who,
                session=session,
                number=number,
                run_id=run_id,
                arm=run["arm"] if pd.notna(run["arm"]) else None,
                started_at=started_at,
                is_excluded=bool(identities.people[who].exclusion)
                or run["run_id"] in identities.records.corrections.excluded_runs,
                scorer=data.scorer,
                trials=allowed.cells_without_paths(trials[[name for name in trials if name in kept]]),
                columns_withheld=[name for name in trials if name not in kept and trials[name].notna().any()],
                source=source,
                meta=meta,
                events=events,
            )


def _companions(
    source: Path, run_id: object, scorer: Scorer, problems: Problems
) -> tuple[Meta | None, pd.DataFrame | None]:
    """A run's meta.json and its events, as far as they can be read. A form's events can hold what was typed."""
    meta, events, named = None, None, RunFiles.of(source)
    try:
        meta = meta_beside(source, run_id)
        if named and scorer.step_kind.logs_presses and named.events.exists():
            events = read_events(named.events, problems)
    except NumboothError as error:
        problems.add("error", source, str(error))
    return meta, events
