"""Which rows make a run, and counting each run once.

One run may stand in several files, such as its own, a backup and a combined file. The run as one file has it is a
"copy". Copies are numbered from 0, and `copy_of_row` gives each trial's copy.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.reading.bad_cells import SOUND, rows_by_source
from analysis.records.problems import Problems
from analysis.records.run_format.meta import meta_beside
from analysis.records.run_format.names import is_original_name
from analysis.runs import Array
from analysis.scorer import Scorer
from conditions.columns import columns_of
from conditions.errors import NumboothError
from conditions.trial import Stamp

# Rows of a file that agree in these columns are one run.
IDENTITY = ["participant", "session", "run", "run_id", "protocol", "simulated", "arm", "timepoint"]
RUN_COLUMNS = [*IDENTITY, "started_at", "step"]
NUMBER_WHERE_EMPTY = {"session": 1, "run": 1, "simulated": 0}
SHORTEST_UNIQUE_ID = 8  # A shorter `run_id` is not trusted, since another program may just number its runs.
_STUDY_STEP_COLUMN = {column.name: column for column in columns_of(Stamp)}["step"]
_NONE = -1  # In an array of copies or runs: this row belongs to none.


@dataclass(frozen=True)
class _Copy:
    """Describes a run as one file has it. An empty cell is None."""

    participant: str
    session: float
    run: float
    run_id: str | None
    protocol: str | None
    simulated: float
    arm: str | None
    timepoint: str | None
    started_at: str | None
    step: str | None
    file: str
    first_line: int
    number: int

    @property
    def has_unique_id(self) -> bool:
        return self.run_id is not None and len(self.run_id) >= SHORTEST_UNIQUE_ID

    @property
    def participant_session_run(self) -> tuple[str, float, float]:
        return self.participant, self.session, self.run


def distinct_runs(
    scorer: Scorer, trials: pd.DataFrame, files: Array, problems: Problems
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a sorted table with one row for each usable run, and those runs' trials with their `run_index`.

    A copy with any row that is not sound is left out. `files` has the path of each `_source`.
    """
    trials = trials.fillna(NUMBER_WHERE_EMPTY)
    copy_of_row = _number_copies(trials)
    copies = _describe_copies(scorer, trials, copy_of_row, files)
    copy_of_row = _rejoin_edited_rows(copies, copy_of_row, problems)
    spoilt_copies = set(copy_of_row[trials["_state"].to_numpy() != SOUND].tolist())

    is_repeat = _is_repeated_trial(trials, copies, copy_of_row)
    _warn_of_repeats(trials, is_repeat, files, problems)
    n_rows = np.bincount(copy_of_row[~is_repeat], minlength=len(copies)).tolist()
    copy_of_row = np.where(is_repeat, _NONE, copy_of_row)

    usable = [copy for copy in copies if n_rows[copy.number] and copy.number not in spoilt_copies]
    duplicates = _find_duplicates(scorer, usable, trials, copy_of_row, n_rows, problems)
    runs = [copy for copy in usable if copy.number not in duplicates]
    runs.sort(key=lambda run: (run.participant_session_run, run.started_at is None, run.started_at))
    runs = [_with_study_step(run) for run in runs]

    run_of_copy = np.full(len(copies), _NONE)
    run_of_copy[[run.number for run in runs]] = np.arange(len(runs))
    run_of_row = np.where(is_repeat, _NONE, run_of_copy[copy_of_row])
    trials = trials.assign(run_index=run_of_row)
    is_kept = run_of_row != _NONE
    if not is_kept.all():
        trials = trials[is_kept]
    return _table_of_runs(runs), trials


def _number_copies(trials: pd.DataFrame) -> Array:
    """Give each row the number of its copy. Copies are numbered in the order in which they first come.

    Only the rows that differ from the row above are grouped. For 10,000 runs, grouping every row took 0.2 s longer.
    """
    names = ["_source", *IDENTITY]
    differs_from_above = np.zeros(len(trials), dtype=bool)
    differs_from_above[0] = True
    for name in names:
        column = trials[name]
        values = column.cat.codes.to_numpy() if column.dtype == "category" else column.to_numpy()
        differs_from_above[1:] |= values[1:] != values[:-1]
    starts = np.flatnonzero(differs_from_above)
    numbers = trials.iloc[starts].groupby(names, sort=False, dropna=False, observed=True).ngroup().to_numpy()
    n_like_rows = np.diff(starts, append=len(trials))
    return np.repeat(numbers, n_like_rows)


def _describe_copies(scorer: Scorer, trials: pd.DataFrame, copy_of_row: Array, files: Array) -> list[_Copy]:
    """Describe each copy from its first row, in the order of their numbers."""
    _, first_row_of_copy = np.unique(copy_of_row, return_index=True)
    first_rows = trials.iloc[first_row_of_copy][[*RUN_COLUMNS, "_source", "_row"]].astype(object)
    first_rows = first_rows.where(first_rows.notna(), None)
    task_has_study_step = _STUDY_STEP_COLUMN in scorer.columns

    copies = []
    for number, cells in enumerate(first_rows.to_dict("records")):
        source = cells.pop("_source")
        first_line = cells.pop("_row")
        copy = _Copy(**cells, file=files[source], first_line=first_line, number=number)
        # In another program's data, or in a task with a `step` of its own, that column means something else.
        if not (task_has_study_step and copy.has_unique_id):
            copy = replace(copy, step=None)
        copies.append(copy)
    return copies


def _rejoin_edited_rows(copies: Sequence[_Copy], copy_of_row: Array, problems: Problems) -> Array:
    """Return `copy_of_row` with the rows of one `run_id` in one file all in the copy that has the most of them.

    Editing an ID or a session in one row would otherwise split that row off from its run.
    """
    parts_by_run = defaultdict(list)
    for copy in copies:
        if copy.has_unique_id:
            parts_by_run[copy.file, copy.run_id].append(copy)

    n_rows = np.bincount(copy_of_row)
    joins = np.arange(len(copies))  # For each copy, the copy that its rows go to.
    for parts in parts_by_run.values():
        largest = max(parts, key=lambda part: n_rows[part.number])
        for part in parts:
            if part is largest:
                continue
            joins[part.number] = largest.number
            differing = [name for name in IDENTITY if getattr(part, name) != getattr(largest, name)]
            place = f"Row {part.first_line}, column {differing[0]}"
            message = f"{place}: it differs from the rest of its run, whose value was used."
            problems.add("warning", part.file, message, part.first_line)
    rejoined: Array = joins[copy_of_row]
    return rejoined


def _is_repeated_trial(trials: pd.DataFrame, copies: Sequence[_Copy], copy_of_row: Array) -> Array:
    """Say for each row whether an earlier row of its copy has the same trial number."""
    trial_numbers = trials["trial"].to_numpy()
    copy_change = np.diff(copy_of_row)
    goes_back = (copy_change < 0) | ((copy_change == 0) & (np.diff(trial_numbers) <= 0))
    if not goes_back.any():  # As in nearly all data. This spares the search below.
        return np.zeros(len(trials), dtype=bool)

    # Only our own trial numbers are known to be unique in a run.
    is_our_run = np.array([copy.has_unique_id for copy in copies])[copy_of_row]
    came_before = pd.DataFrame({"copy": copy_of_row, "trial": trial_numbers}).duplicated().to_numpy()
    is_repeat: Array = is_our_run & ~np.isnan(trial_numbers) & came_before
    return is_repeat


def _warn_of_repeats(trials: pd.DataFrame, is_repeat: Array, files: Array, problems: Problems) -> None:
    lines = trials["_row"].to_numpy()
    for source, rows in rows_by_source(np.flatnonzero(is_repeat), trials["_source"].to_numpy()):
        message = f"{len(rows)} row(s) repeat an earlier trial and were counted once."
        problems.add("warning", files[source], message, int(lines[rows[0]]))


def _find_duplicates(
    scorer: Scorer,
    copies: Sequence[_Copy],
    trials: pd.DataFrame,
    copy_of_row: Array,
    n_rows: Sequence[int],
    problems: Problems,
) -> set[int]:
    """Return the numbers of the copies that give way to a better copy of the same run, and report each.

    Copies are of the same run if they share a unique `run_id`. Without one, they must have the same participant,
    session, run and answers.
    """
    candidates = _possible_duplicates(copies)
    if not candidates:
        return set()
    checksums = _checksums_of_answers(scorer, candidates, trials, copy_of_row)
    # The first is kept: one with a unique ID, then the fullest, and then the likeliest original.
    candidates.sort(key=lambda copy: (not copy.has_unique_id, -n_rows[copy.number], not is_original_name(copy.file)))

    kept_by_id: dict[str | None, _Copy] = {}
    kept_by_answers: dict[object, _Copy] = {}
    duplicates = set()
    for copy in candidates:
        answers = (copy.participant_session_run, checksums[copy.number])
        if copy.has_unique_id:
            kept = kept_by_id.setdefault(copy.run_id, copy)
            kept_by_answers.setdefault(answers, kept)
        else:
            kept = kept_by_answers.setdefault(answers, copy)
        if kept is copy:
            continue
        duplicates.add(copy.number)
        is_identical = checksums[kept.number] == checksums[copy.number]
        what = "a copy" if is_identical else "a shorter or altered copy"
        message = f"Participant {copy.participant}'s run was counted once: this is {what} of {kept.file}."
        problems.add("note" if is_identical else "warning", copy.file, message)
    return duplicates


def _possible_duplicates(copies: Sequence[_Copy]) -> list[_Copy]:
    """List the copies that share a unique `run_id`, or their participant, session and run, with another."""
    n_with_id = Counter(copy.run_id for copy in copies)
    n_with_numbers = Counter(copy.participant_session_run for copy in copies)
    candidates = []
    for copy in copies:
        shares_id = copy.has_unique_id and n_with_id[copy.run_id] > 1
        if shares_id or n_with_numbers[copy.participant_session_run] > 1:
            candidates.append(copy)
    return candidates


def _checksums_of_answers(
    scorer: Scorer, copies: Sequence[_Copy], trials: pd.DataFrame, copy_of_row: Array
) -> pd.Series:
    """Give each copy, by its number, a checksum of the columns that scoring needs, whatever the order of its rows."""
    is_in_copies = np.isin(copy_of_row, [copy.number for copy in copies])
    needed = [column.name for column in scorer.columns if column.role == "needed"]
    row_checksums = pd.util.hash_pandas_object(trials.loc[is_in_copies, needed], index=False)
    return row_checksums.groupby(copy_of_row[is_in_copies]).sum()


def _with_study_step(run: _Copy) -> _Copy:
    """Fill in the step of a study's run from its meta.json, which is the only place where format 1 kept it."""
    is_from_a_study = run.timepoint is not None and run.has_unique_id
    if run.step is not None or not is_from_a_study:
        return run
    try:
        meta = meta_beside(Path(run.file), run.run_id)
    except NumboothError:  # A damaged meta.json is reported where its settings are read.
        return run
    return replace(run, step=meta.step) if meta else run


def _table_of_runs(runs: Sequence[_Copy]) -> pd.DataFrame:
    columns = {}
    for name in (*RUN_COLUMNS, "file"):
        cells = [getattr(run, name) for run in runs]
        cells = [np.nan if cell is None else cell for cell in cells]
        columns[name] = pd.Series(cells, dtype=float if name in NUMBER_WHERE_EMPTY else object)
    return pd.DataFrame(columns)
