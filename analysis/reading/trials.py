"""From files to one checked table of trials per task, each run in it once."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from analysis.output.progress import track
from analysis.reading import any_table, own_files
from analysis.reading.discovery import Source, discover
from analysis.reading.identity import distinct_runs
from analysis.reading.problems import Problems
from analysis.runs import Runs
from analysis.scorer import Scorer, scorer_for
from conditions.columns import Column
from conditions.errors import NumboothError
from conditions.registry import task_folder, task_names
from conditions.run_format.names import RunFiles
from conditions.study.lab_code import mistakes_named
from conditions.tables.decoding import read_bytes

FILES_PER_BATCH = 500
LOOKS_LIKE_SECONDS = 20


@dataclass(frozen=True)
class TaskData:
    scorer: Scorer
    runs: pd.DataFrame  # One row per run: who, when and from which file.
    trials: pd.DataFrame  # `run_index` points into `runs`.

    def test_runs(self) -> Runs:
        test = self.trials[(self.trials["phase"] != "practice").to_numpy()]
        return Runs(test, test["run_index"].to_numpy(), len(self.runs))


def usable_scorers(lab: Path | None, problems: Problems) -> dict[str, Scorer]:
    """A mistake in a lab's own task keeps only that task out."""
    scorers = {}
    for task in task_names(lab):
        try:
            scorers[task] = scorer_for(task, lab)
        except NumboothError as error:
            problems.add("error", task_folder(task, lab), f"No {task} run can be scored. {error}")
    return scorers


def read_trials(
    paths: Iterable[Path],
    scorers: Mapping[str, Scorer],
    problems: Problems,
    *,
    every_column: bool = True,
    progress: bool = False,
) -> dict[str, TaskData]:
    """`every_column=False` reads only what scoring uses."""
    sources = discover(paths, problems)
    wanted = {
        task: [one for one in scorer.columns if every_column or scorer.uses_every_column or one.role != "extra"]
        for task, scorer in scorers.items()
    }
    tables: dict[str, list[pa.Table]] = defaultdict(list)
    for start in track(range(0, len(sources), FILES_PER_BATCH), "Reading", progress):
        batch = range(start, min(start + FILES_PER_BATCH, len(sources)))
        for task, table in _read_batch(sources, batch, wanted, problems):
            tables[task].append(table)
    files = np.array([str(source.path) for source in sources], dtype=object)
    read = {}
    for task in [task for task in scorers if task in tables]:
        try:
            with mistakes_named(scorers[task].derive):
                read[task] = _task_data(scorers[task], tables.pop(task), files, problems)
        except NumboothError as error:
            problems.add("error", task, f"No {task} run was scored. {error}")
    return {task: data for task, data in read.items() if len(data.runs)}


def _read_batch(
    sources: Sequence[Source], batch: range, wanted: Mapping[str, Sequence[Column]], problems: Problems
) -> list[tuple[str, pa.Table]]:
    tables: list[tuple[str, pa.Table]] = []
    candidates: dict[tuple[str, bytes], list[own_files.Candidate]] = defaultdict(list)

    def read_carefully(index: int, data: bytes) -> None:
        try:
            tables.extend(any_table.read(sources[index], index, data, wanted, problems))
        except NumboothError as error:
            problems.add("error", sources[index].path, str(error))

    for index in batch:
        path = sources[index].path
        try:
            data = read_bytes(path)
        except NumboothError as error:
            problems.add("error", path, str(error))
            continue
        named = RunFiles.of(path)
        if (
            named
            and named.task in wanted
            and (candidate := own_files.recognise(index, named, data, wanted[named.task]))
        ):
            candidates[named.task, candidate.header].append(candidate)
        else:
            read_carefully(index, data)
    for (task, _), files in candidates.items():
        clean, doubtful = own_files.parse(task, wanted[task], files)
        tables += [(task, table) for table in clean]
        for file in doubtful:
            read_carefully(file.source, file.data)
    return tables


def _task_data(scorer: Scorer, tables: list[pa.Table], files: np.ndarray, problems: Problems) -> TaskData:
    trials = pa.concat_tables(tables, promote_options="default").to_pandas(strings_to_categorical=True)
    tables.clear()
    faulty = (trials.pop("_faulty") == 1).to_numpy() if "_faulty" in trials else np.zeros(len(trials), dtype=bool)
    for mask, name, why in scorer.faults(trials):
        fresh = mask.to_numpy(dtype=bool) & ~faulty
        for source, row in (
            trials.loc[fresh, ["_source", "_row"]].groupby("_source").head(any_table.MAX_MESSAGES_PER_FILE).to_numpy()
        ):
            problems.add(
                "error",
                files[source],
                f"Row {row}, column {name}: the cell {why}. Its run was left out.",
                int(row),
            )
        faulty = faulty | fresh
    runs, trials = distinct_runs(scorer, trials, faulty, files, problems)
    if any(column.name == "rt_ms" and column.role == "needed" for column in scorer.columns):
        _warn_of_odd_times(scorer, trials, files, problems)
    return TaskData(scorer, runs, trials.assign(**scorer.derive(trials)))


def _warn_of_odd_times(scorer: Scorer, trials: pd.DataFrame, files: np.ndarray, problems: Problems) -> None:
    answered = trials[scorer.answer].notna() if scorer.answer in trials else False
    untimed = (trials["rt_ms"].isna() & answered).to_numpy()
    for source, rows in trials.loc[untimed, ["_source", "_row"]].groupby("_source")["_row"]:
        message = f"Row {rows.iloc[0]}, column rt_ms: {len(rows)} answer(s) have no time, and count for accuracy only."
        problems.add("warning", files[source], message, int(rows.iloc[0]))
    means = trials["rt_ms"].groupby(trials["_source"]).mean()
    for source, mean in means[means < LOOKS_LIKE_SECONDS].items():
        message = f"The mean of rt_ms is {mean:.3g}. If these are seconds, multiply them by 1000: the scores are wrong."
        problems.add("warning", files[source], message)
