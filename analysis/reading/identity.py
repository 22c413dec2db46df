"""Which rows make a run, and counting each run once."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.records.problems import Problems
from analysis.records.run_format.meta import meta_beside
from analysis.records.run_format.names import is_original_name
from analysis.runs import Array
from analysis.scorer import Scorer
from conditions.columns import columns_of
from conditions.errors import NumboothError
from conditions.trial import Stamp

IDENTITY = ["participant", "session", "run", "run_id", "protocol", "simulated", "arm", "timepoint"]
RUN_COLUMNS = [*IDENTITY, "started_at", "step"]
WHERE_EMPTY = {"session": 1, "run": 1, "simulated": 0}
STEP = next(column for column in columns_of(Stamp) if column.name == "step")
SHORTEST_UNIQUE_ID = 8  # Another program may just number its runs.


@dataclass
class _Copy:
    """A run, as one file has it. An empty cell is None."""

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
    first_row: int
    number: int  # By which its trials are known.
    rows: int = 0

    @property
    def has_unique_id(self) -> bool:
        return self.run_id is not None and len(self.run_id) >= SHORTEST_UNIQUE_ID

    @property
    def place(self) -> tuple[str, float, float]:
        return self.participant, self.session, self.run


def distinct_runs(
    scorer: Scorer, trials: pd.DataFrame, faulty: Array, files: Array, problems: Problems
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One row per usable run, sorted, and those runs' trials with their `run_index`."""
    trials = trials.fillna(WHERE_EMPTY)
    copy, firsts = _numbered([trials[name] for name in ("_source", *IDENTITY)])
    found = _copies(scorer, trials, firsts, files)
    copy = _rejoined(found, copy, problems)
    repeated = _repeated_rows(trials, copy, np.array([run.has_unique_id for run in found])[copy], files, problems)
    for run, rows in zip(found, np.bincount(copy[~repeated], minlength=len(found)).tolist(), strict=True):
        run.rows = rows
    spoilt = set(np.unique(copy[faulty]).tolist())
    runs = [run for run in found if run.rows and run.number not in spoilt]
    seconds = _second_copies(scorer, runs, trials, np.where(repeated, -1, copy), problems)
    runs = [run for run in runs if run.number not in seconds]
    runs.sort(key=lambda run: (run.place, run.started_at is None, run.started_at))
    _steps_from_meta(runs)

    position = np.full(len(found), -1)
    position[[run.number for run in runs]] = np.arange(len(runs))
    trials = trials.assign(run_index=position[copy])
    kept = (position[copy] >= 0) & ~repeated
    return _table(runs), trials if kept.all() else trials[kept]


def _copies(scorer: Scorer, trials: pd.DataFrame, firsts: Array, files: Array) -> list[_Copy]:
    columns = []
    for name in (*RUN_COLUMNS, "_source", "_row"):
        values = np.asarray(trials[name].array[firsts], dtype=object)
        columns.append(np.where(pd.isna(values), np.array(None), values).tolist())
    found, is_our_step = [], STEP in scorer.columns
    for number, (*cells, source, line) in enumerate(zip(*columns, strict=True)):
        run = _Copy(**dict(zip(RUN_COLUMNS, cells, strict=True)), file=files[source], first_row=line, number=number)
        # In another program's data, or a task with a `step` of its own, that column means something else.
        if not (is_our_step and run.has_unique_id):
            run.step = None
        found.append(run)
    return found


def _table(runs: Sequence[_Copy]) -> pd.DataFrame:
    columns = {}
    for name in (*RUN_COLUMNS, "file"):
        cells = [np.nan if (cell := getattr(run, name)) is None else cell for run in runs]
        columns[name] = pd.Series(cells, dtype=float if name in WHERE_EMPTY else object)
    return pd.DataFrame(columns)


def _numbered(keys: Sequence[pd.Series]) -> tuple[Array, Array]:
    """Each row's group, and each group's first row. Only rows that differ from the one above need grouping."""
    differs = np.arange(len(keys[0])) == 0
    columns = [column.array.codes if column.dtype == "category" else column.to_numpy() for column in keys]
    for values in columns:
        differs[1:] |= values[1:] != values[:-1]
    starts = np.flatnonzero(differs)
    groups = np.zeros(len(starts), dtype=np.int64)
    for values in columns:
        codes, distinct = pd.factorize(values[starts], use_na_sentinel=False)
        groups = pd.factorize(groups * len(distinct) + codes)[0]
    return np.repeat(groups, np.diff(starts, append=len(differs))), starts[np.unique(groups, return_index=True)[1]]


def _steps_from_meta(runs: Sequence[_Copy]) -> None:
    """Format 1 kept a study's step in meta.json alone. A damaged one is reported where its settings are read."""
    for run in runs:
        if run.step is None and run.timepoint is not None and run.has_unique_id:
            with contextlib.suppress(NumboothError):
                if meta := meta_beside(Path(run.file), run.run_id):
                    run.step = meta.step


def _rejoined(runs: Sequence[_Copy], copy: Array, problems: Problems) -> Array:
    """An edited ID or session splits its row off from the rest of its `run_id`. The majority decides."""
    parts = defaultdict(list)
    for run in runs:
        if run.has_unique_id:
            parts[run.file, run.run_id].append(run)
    if not (split := [same for same in parts.values() if len(same) > 1]):
        return copy
    sizes, joined = np.bincount(copy), np.arange(len(runs))
    for same in split:
        most = max(same, key=lambda part: sizes[part.number])
        for odd in (part for part in same if part is not most):
            joined[odd.number] = most.number
            name = next(name for name in IDENTITY if getattr(odd, name) != getattr(most, name))
            message = f"Row {odd.first_row}, column {name}: it differs from the rest of its run, whose value was used."
            problems.add("warning", odd.file, message, odd.first_row)
    rejoined: Array = joined[copy]
    return rejoined


def _repeated_rows(trials: pd.DataFrame, copy: Array, unique: Array, files: Array, problems: Problems) -> Array:
    """Trials that stand twice in one file. Only our own trial numbers are known to be unique in a run."""
    numbers = trials["trial"].to_numpy()
    if not np.any((np.diff(copy) < 0) | ((np.diff(copy) == 0) & (np.diff(numbers) <= 0))):
        return np.zeros(len(trials), dtype=bool)
    ours = unique & ~np.isnan(numbers)
    repeated: Array = ours & pd.DataFrame({"copy": copy, "trial": numbers}).duplicated().to_numpy()
    for source, rows in trials.loc[repeated, "_row"].groupby(trials.loc[repeated, "_source"]):
        problems.add(
            "warning",
            files[source],
            f"{len(rows)} row(s) repeat an earlier trial and were counted once.",
            int(rows.iloc[0]),
        )
    return repeated


def _second_copies(
    scorer: Scorer, runs: Sequence[_Copy], trials: pd.DataFrame, copy: Array, problems: Problems
) -> set[int]:
    """Runs that are another's copy: by `run_id`, or without one by being the same person's same answers."""
    ids, places = Counter(run.run_id for run in runs), Counter(run.place for run in runs)
    suspects = [run for run in runs if (run.has_unique_id and ids[run.run_id] > 1) or places[run.place] > 1]
    if not suspects:
        return set()
    rows = np.isin(copy, [run.number for run in suspects])
    needed = [column.name for column in scorer.columns if column.role == "needed"]
    content = pd.util.hash_pandas_object(trials.loc[rows, needed], index=False).groupby(copy[rows]).sum()
    # The fullest copy is kept, and of equal ones the likeliest original.
    suspects.sort(key=lambda run: (not run.has_unique_id, -run.rows, not is_original_name(run.file)))
    kept: dict[object, _Copy] = {}
    seconds = set()
    for run in suspects:
        answers = (run.place, content[run.number])
        first = kept.setdefault(run.run_id if run.has_unique_id else answers, run)
        kept.setdefault(answers, first)
        if first is not run:
            seconds.add(run.number)
            same = content[first.number] == content[run.number]
            how = "a copy" if same else "a shorter or altered copy"
            message = f"Participant {run.participant}'s run was counted once: this is {how} of {first.file}."
            problems.add("note" if same else "warning", run.file, message)
    return seconds
