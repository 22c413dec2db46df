"""Which rows make a run, and counting each run once."""

import contextlib
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.reading.problems import Problems
from analysis.runs import Array
from analysis.scorer import Scorer
from conditions.columns import columns_of
from conditions.errors import NumboothError
from conditions.run_format.meta import meta_beside
from conditions.run_format.names import is_original_name
from conditions.study.ids import skeleton
from conditions.trial import Stamp

IDENTITY = ["participant", "session", "run", "run_id", "protocol", "simulated", "arm", "timepoint"]
RUN_COLUMNS = [*IDENTITY, "started_at", "step"]
STEP = next(column for column in columns_of(Stamp) if column.name == "step")
SHORTEST_UNIQUE_ID = 8  # Another program may just number its runs.


def distinct_runs(
    scorer: Scorer, trials: pd.DataFrame, faulty: Array, files: Array, problems: Problems
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One row per usable run, sorted, and those runs' trials with their `run_index`."""
    trials = trials.fillna({"session": 1, "run": 1, "simulated": 0})
    copy, firsts = _numbered(trials[["_source", *IDENTITY]])
    runs = trials[[*RUN_COLUMNS, "_source"]].iloc[firsts].reset_index(drop=True)
    runs = runs.astype(dict.fromkeys(runs.select_dtypes("category").columns, object))
    runs["file"] = files[runs.pop("_source").to_numpy()]

    runs["unique"] = [isinstance(one, str) and len(one) >= SHORTEST_UNIQUE_ID for one in runs["run_id"]]
    # In another program's data, or a task with a `step` of its own, that column means something else.
    runs["step"] = runs["step"].astype(object).where(runs["unique"] & (STEP in scorer.columns), None)
    copy = _rejoined(runs, copy, trials["_row"].to_numpy()[firsts], problems)
    repeated = _repeated_rows(trials, copy, runs["unique"].to_numpy()[copy], files, problems)
    runs["rows"] = np.bincount(copy[~repeated], minlength=len(runs))
    runs = runs[(runs["rows"] > 0) & ~runs.index.isin(copy[faulty])]
    runs = runs.drop(
        index=_second_copies(scorer, runs, trials[~repeated] if repeated.any() else trials, copy[~repeated], problems)
    )
    runs = runs.sort_values(["participant", "session", "run", "started_at"], kind="stable")
    _steps_from_meta(runs)
    _warn_of_confusions(runs, problems)

    position = np.full(len(firsts), -1)
    position[runs.index] = np.arange(len(runs))
    trials = trials.assign(run_index=position[copy])
    kept = (position[copy] >= 0) & ~repeated
    return runs.drop(columns=["rows", "unique"]).reset_index(drop=True), trials if kept.all() else trials[kept]


def _numbered(keys: pd.DataFrame) -> tuple[Array, Array]:
    """Each row's group, and each group's first row. Only rows that differ from the one above need grouping."""
    differs = np.arange(len(keys)) == 0
    columns = [(column.cat.codes if column.dtype == "category" else column).to_numpy() for _, column in keys.items()]
    for values in columns:
        differs[1:] |= values[1:] != values[:-1]
    starts = np.flatnonzero(differs)
    groups = np.zeros(len(starts), dtype=np.int64)
    for values in columns:
        codes, distinct = pd.factorize(values[starts], use_na_sentinel=False)
        groups = pd.factorize(groups * len(distinct) + codes)[0]
    return np.repeat(groups, np.diff(starts, append=len(keys))), starts[np.unique(groups, return_index=True)[1]]


def _steps_from_meta(runs: pd.DataFrame) -> None:
    """Format 1 kept a study's step in meta.json alone. A damaged one is reported where its settings are read."""
    for run in runs[runs["step"].isna() & runs["timepoint"].notna() & runs["unique"]].itertuples():
        with contextlib.suppress(NumboothError):
            if meta := meta_beside(Path(run.file), run.run_id):
                runs.loc[run.Index, "step"] = meta.step


def _rejoined(runs: pd.DataFrame, copy: Array, first_rows: Array, problems: Problems) -> Array:
    """An edited ID or session splits its row off from the rest of its `run_id`. The majority decides."""
    if len(runs) == 1:
        return copy
    parts = runs[runs["unique"] & runs.duplicated(["file", "run_id"], keep=False)]
    sizes, joined = np.bincount(copy), np.arange(len(runs))
    for (file, _), same in parts.groupby(["file", "run_id"]):
        joined[same.index] = most = same.index[sizes[same.index].argmax()]
        for odd in same.index.drop(most):
            name = next(name for name in IDENTITY if str(runs.loc[odd, name]) != str(runs.loc[most, name]))
            message = (
                f"Row {first_rows[odd]}, column {name}: it differs from the rest of its run, whose value was used."
            )
            problems.add("warning", file, message, int(first_rows[odd]))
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
    scorer: Scorer, runs: pd.DataFrame, trials: pd.DataFrame, copy: Array, problems: Problems
) -> list[int]:
    """Runs that are another's copy: by `run_id`, or without one by being the same person's same answers."""
    place = ["participant", "session", "run"]
    suspects = runs[(runs["unique"] & runs.duplicated("run_id", keep=False)) | runs.duplicated(place, keep=False)]
    if suspects.empty:
        return []
    rows = np.isin(copy, suspects.index)
    needed = [column.name for column in scorer.columns if column.role == "needed"]
    content = pd.util.hash_pandas_object(trials.loc[rows, needed], index=False).groupby(copy[rows]).sum()
    # The fullest copy is kept, and of equal ones the likeliest original.
    original = suspects["file"].map(is_original_name).astype(bool)
    ranked = suspects.assign(copied=~original, foreign=~suspects["unique"])
    kept: dict[object, int] = {}
    copies = []
    for run in ranked.sort_values(
        ["foreign", "rows", "copied"], ascending=[True, False, True], kind="stable"
    ).itertuples():
        answers = (run.participant, run.session, run.run, content[run.Index])
        first = kept.setdefault(answers if run.foreign else run.run_id, run.Index)
        kept.setdefault(answers, first)
        if first != run.Index:
            copies.append(run.Index)
            same = content[first] == content[run.Index]
            how = "a copy" if same else "a shorter or altered copy"
            message = (
                f"Participant {run.participant}'s run was counted once: this is {how} of {runs.loc[first, 'file']}."
            )
            problems.add("note" if same else "warning", run.file, message)
    return copies


def _warn_of_confusions(runs: pd.DataFrame, problems: Problems) -> None:
    for run in runs[runs.duplicated(["participant", "session", "run", "protocol", "simulated"])].itertuples():
        problems.add(
            "warning",
            run.file,
            f"Another, different run has participant {run.participant}'s session and run number. Both are in "
            "the summary, and group figures take them for one person's. If they are two people, give one another ID; "
            "if two sessions, say so in a session column.",
        )
    spellings: dict[str, dict[str, str]] = defaultdict(dict)
    for participant, file in zip(runs["participant"], runs["file"], strict=True):
        spellings[skeleton(participant)].setdefault(participant, file)
    for similar in spellings.values():
        if len(similar) > 1:
            problems.add(
                "warning",
                next(iter(similar.values())),
                f"The IDs {', '.join(similar)} look alike, and were treated as different people.",
            )
