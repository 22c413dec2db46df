"""`numbooth bids`: a data folder as a behavioural BIDS dataset."""

import shutil
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.bids.sidecars import MISSING, sidecar
from analysis.output.progress import track
from analysis.output.writing import json_text, table_text, write_files
from analysis.reading import participants
from analysis.reading.events import read_events
from analysis.reading.problems import Problem, Problems
from analysis.reading.trials import TaskData, read_trials, usable_scorers
from analysis.scorer import listed
from analysis.summary import typed
from conditions.columns import Column
from conditions.errors import NumboothError
from conditions.run_format.meta import Meta, meta_beside, moment_of
from conditions.run_format.names import RunFiles
from conditions.tables.decoding import read_bytes
from conditions.tables.writing import spreadsheet_safe

BIDS_VERSION = "1.10.0"
_LEADING = {
    "onset": Column("onset", float, "The flip that opened the response window, from the start of the run."),
    "duration": Column("duration", float, "How long that screen was up."),
    "response_time": Column("response_time", float, "From the onset to the first press."),
}
_IN_THE_NAME = ("participant", "session", "run", "task")
_README = """\
# {name}

Behavioural data exported by Numbooth {version}: {tasks}.

Each table has one row per trial, practice included, and its JSON sidecar describes every column. Onsets count
from the start of the run, not from an EEG recording; `numbooth align` gives those. Runs without onsets are
stored as beh tables. The original files are under sourcedata, and participants.tsv maps labels to their IDs.

{simulated}
"""


def label_for(participant: str) -> str:
    """BIDS labels are ASCII letters and digits. Accents go, and other scripts become their code points."""
    plain = (char for char in unicodedata.normalize("NFKD", participant) if char.isalnum())
    return "".join(char if char.isascii() else f"u{ord(char):04x}" for char in plain) or "unnamed"


def export(path: Path, out: Path, lab: Path | None = None) -> tuple[int, list[Problem]]:
    """Returns how many runs were written, and the errors and warnings about the input."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise NumboothError(f"{out} is not an empty folder, and nothing is overwritten. Choose another --out.")
    problems = Problems()
    tasks = read_trials([path], usable_scorers(lab, problems), problems, progress=True)
    if not tasks:
        raise NumboothError(
            f"No trials were found in {path}. {' '.join(one.message for one in problems.errors[:1])}".strip()
        )
    runs = pd.concat([data.runs for data in tasks.values()])
    _refuse_collisions(sorted(set(runs["participant"])))
    simulated = bool(runs["simulated"].any())
    name = "Numbooth study"
    if simulated:
        name = f"SIMULATED {name}" if runs["simulated"].all() else f"Partly SIMULATED {name}"
    description = {
        "Name": name,
        "BIDSVersion": BIDS_VERSION,
        "DatasetType": "raw",
        "GeneratedBy": [{"Name": "Numbooth", "Version": version("numbooth")}],
    }
    note = "Rows with simulated = 1 come from model participants, not people." if simulated else ""
    readme = _README.format(name=name, version=version("numbooth"), tasks=", ".join(tasks), simulated=note)
    people = _participants(runs, _details(path if path.is_dir() else path.parent, runs, problems), problems)
    try:
        write_files(out, {"dataset_description.json": json_text(description), "README": readme, **people})
        for data in tasks.values():
            for files in _runs(data, problems):
                write_files(out, files)
    except (NumboothError, KeyboardInterrupt):
        shutil.rmtree(out, ignore_errors=True)  # It was empty, and half a dataset would pass for a whole one.
        raise
    return len(runs), [problem for problem in problems.found if problem.severity != "note"]


def _refuse_collisions(ids: list[str]) -> None:
    sharing = defaultdict(list)
    for participant in ids:
        sharing[label_for(participant).casefold()].append(participant)
    for same in sharing.values():
        if len(same) > 1:
            raise NumboothError(
                f"The IDs {' and '.join(same)} would collide as sub-{label_for(same[0])}, because BIDS labels hold "
                "only letters and digits, whatever their case. Export them separately, or rename one."
            )


def _details(top: Path, runs: pd.DataFrame, problems: Problems) -> dict[str, dict[str, str]]:
    """From the participants file of every folder above a person's runs, since each booth may have its own."""
    ids_under = defaultdict(set)
    for participant, file in zip(runs["participant"], runs["file"], strict=True):
        for folder in Path(file).parents:
            if folder.is_relative_to(top):
                ids_under[folder].add(participant)
    details: dict[str, dict[str, str]] = defaultdict(dict)
    for folder in sorted(folder for folder in ids_under if (folder / participants.FILE_NAME).exists()):
        for participant, own in participants.read_participants(folder, ids_under[folder], problems).items():
            for name, value in own.items():
                if details[participant].get(name, MISSING) == MISSING:
                    details[participant][name] = value
                elif value not in (MISSING, used := details[participant][name]):
                    message = f"It gives {participant}'s {name} as '{value}'. Another gives '{used}', which was used."
                    problems.add("warning", folder / participants.FILE_NAME, message)
    return details


def _participants(runs: pd.DataFrame, details: Mapping[str, Mapping[str, str]], problems: Problems) -> dict[str, str]:
    people = runs.groupby("participant").agg({"arm": "first", "simulated": "max"}).astype({"simulated": int})
    for participant, own in runs.dropna(subset="arm").groupby("participant"):
        if own["arm"].nunique() > 1:
            people.loc[participant, "arm"] = None
            message = (
                f"Participant {participant} is in the arms {listed(own['arm'].unique())}, so participants.tsv gives "
                "none. If they are two people, give one another ID."
            )
            problems.add("error", own["file"].iloc[0], message)
    given = pd.DataFrame.from_dict(details, orient="index")
    given = given.rename(columns={name: f"lab_{name}" for name in (*people, "source_id")})
    table = people.join(given).reset_index(names="source_id")
    table.insert(0, participants.KEY, [f"sub-{label_for(one)}" for one in table["source_id"]])
    about = {
        "source_id": "The ID in the original files.",
        "arm": "Study arm.",
        "simulated": "1 for a model participant.",
    }
    described = {
        spreadsheet_safe(name): {"Description": (about | participants.DETAILS).get(name, name)}
        for name in table.columns[1:]
    }
    return {"participants.tsv": table_text(table, "\t", MISSING), "participants.json": json_text(described)}


def _runs(data: TaskData, problems: Problems) -> Iterator[dict[str, str | bytes]]:
    scorer, taken = data.scorer, set()
    columns = [column for column in data.columns if column.name not in _IN_THE_NAME]
    for index, rows in track(list(data.with_lab_names().groupby("run_index")), scorer.name):
        run, trials = data.runs.iloc[index], typed(rows, columns)
        source, label, session, number = (
            Path(run["file"]),
            label_for(run["participant"]),
            int(run["session"]),
            int(run["run"]),
        )
        while (label, session, number) in taken:  # Two booths can each have a run 1.
            number += 1
        taken.add((label, session, number))
        named = RunFiles.of(source)
        try:
            meta = meta_beside(source, run["run_id"])
            durations = (
                _durations(trials, named.events, problems) if named and meta and named.events.exists() else np.nan
            )
        except NumboothError as error:
            problems.add("error", source, str(error))
            meta, durations = None, np.nan
        leading = {"onset": _onsets(trials, meta), "duration": durations, "response_time": trials["rt_ms"] / 1000}
        table, suffix = pd.concat([pd.DataFrame(leading), trials.dropna(axis=1, how="all")], axis=1), "events"
        if table["onset"].isna().any():
            table, suffix = table.drop(columns=["onset", "duration"]), "beh"
        stem = f"sub-{label}/ses-{session}/beh/sub-{label}_ses-{session}_task-{scorer.name}_run-{number}_{suffix}"
        originals = [source, *([named.events, named.meta] if named else [])]
        if named and meta and meta.conditions_file:
            originals.append(named.conditions(meta.conditions_file))
        folder = (
            f"sourcedata/sub-{label}/ses-{session}/run-{number}"
            if named
            else f"sourcedata/{label_for(source.parent.name)}"
        )
        yield {
            f"{stem}.tsv": table_text(table, "\t", MISSING),
            f"{stem}.json": json_text(sidecar(scorer, meta, table.columns, _LEADING)),
            **{f"{folder}/{path.name}": read_bytes(path) for path in originals if path.exists()},
        }


def _onsets(trials: pd.DataFrame, meta: Meta | None) -> pd.Series:
    """Segments laid on one time line, by their start times or failing that end to end."""
    segments, onsets = trials["segment"].fillna(1), trials["onset_s"].copy()
    starts = {one.segment: moment_of(one.started_at) for one in meta.segments} if meta else {}
    end_s = 0.0
    for segment in sorted(segments.unique()):
        rows = (segments == segment).to_numpy(dtype=bool)
        elapsed_s = (starts[segment] - starts[1]).total_seconds() if segment in starts else 0
        onsets[rows] += max(end_s, elapsed_s)
        end_s = max(end_s, onsets[rows].max())
    return onsets


def _durations(trials: pd.DataFrame, events_file: Path, problems: Problems) -> list[float]:
    events = read_events(events_file, problems).dropna(subset="duration_s")
    lasted = dict(
        zip(zip(events["segment"], events["onset_s"].round(4), strict=True), events["duration_s"], strict=True)
    )
    return [lasted.get(key, np.nan) for key in zip(trials["segment"], trials["onset_s"].round(4), strict=True)]
