"""`numbooth bids`: data folders as a BIDS dataset."""

import shutil
from collections import defaultdict
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from analysis.bids.behaviour import files_of, label_for, runs_of, sites_of
from analysis.bids.sidecars import MISSING
from analysis.forms.consent_table import consent_table
from analysis.forms.definitions import questionnaires_of
from analysis.forms.records import Record, warn_of_missing_consent
from analysis.output.progress import track
from analysis.output.writing import json_text, table_text, write_files
from analysis.reading import participants
from analysis.reading.discovery import data_folders
from analysis.reading.problems import Problem, Problems
from analysis.reading.trials import read_trials, usable_scorers
from analysis.study.plan import find_study
from conditions.errors import NumboothError, counted_as, in_words, reason
from conditions.study.folder import study_folder_for
from conditions.tables.writing import spreadsheet_safe

BIDS_VERSION = "1.10.0"
_README = """\
# {name}

Data exported by Numbooth {version}: {tasks}.

Each table under beh has one row per trial, practice included, and its JSON sidecar describes every column. Runs
without onsets are stored as beh tables. The original files are under sourcedata, and participants.tsv maps labels to
their IDs. Onsets count from the start of the run, not from an EEG recording. {eeg}

{simulated}
"""
_ABOUT_EEG = """\
Those under eeg count from the recording's first
sample, with one row per trigger. Use them, and not the markers inside the recordings, which are as the amplifier
saved them. The recordings were written with MNE-BIDS, and sourcedata has each one's alignment."""


def export(
    paths: Sequence[Path],
    out: Path,
    study_file: Path | None = None,
    *,
    eeg: Path | None = None,
    channel: str | None = None,
    with_notes: bool = False,
    free_text: bool = False,
) -> tuple[list[str], list[Problem]]:
    """Returns what was written, and the errors and warnings about the input. `channel` is the photodiode's."""
    if channel and not eeg:
        raise NumboothError("--photodiode names a channel of the recordings, so it needs --eeg.")
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise NumboothError(f"{out} is not an empty folder, and nothing is overwritten. Choose another --out.")
    problems, lab = Problems(), study_folder_for(study_file)
    study, _ = find_study(paths, study_file, problems, strict=False)
    read = read_trials(
        paths,
        usable_scorers(lab, problems),
        problems,
        progress=True,
        questionnaires=questionnaires_of(study, problems),
        free_text=free_text,
    )
    tasks = {name: data for name, data in read.items() if not isinstance(data.scorer, Record)}
    if not tasks:
        where = ", ".join(map(str, paths))
        raise NumboothError(
            f"No trials were found in {where}. {' '.join(one.message for one in problems.errors[:1])}".strip()
        )
    runs = pd.concat([data.runs for data in tasks.values()])
    warn_of_missing_consent(consent_table(read), runs, bool(study and study.opening()), problems)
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
    about_eeg = _ABOUT_EEG if eeg else "`numbooth align` gives those."
    readme = _README.format(
        name=name, version=version("numbooth"), tasks=", ".join(tasks), eeg=about_eeg, simulated=note
    )
    people = _participants(runs, participants.details_in(data_folders(paths, runs), problems), problems, with_notes)
    lines = [f"Wrote {counted_as(len(runs), 'run')} to {out}."]
    if eeg:
        from analysis.bids.recordings import recordings_in, write_recordings

        recordings = recordings_in(eeg, problems)
    try:
        write_files(out, {"dataset_description.json": json_text(description), "README": readme, **people})
        sites = sites_of(runs["file"].unique())
        placed = [run for data in tasks.values() for run in runs_of(data, sites, problems)]
        for run in track(placed, "Writing"):
            write_files(out, files_of(run, problems))
        if any(run.withholds_text for run in placed):
            lines.append("What participants typed is withheld, and so are the files that hold it. --free-text adds it.")
        if eeg:
            matches = write_recordings(
                [run for run in placed if run.scorer.is_timed], recordings, out, channel, problems
            )
            lines += [f"Of these, {len(matches)} with EEG:", *matches]
    except (NumboothError, OSError, KeyboardInterrupt) as error:
        shutil.rmtree(out, ignore_errors=True)  # It was empty, and half a dataset would pass for a whole one.
        if isinstance(error, OSError):
            raise NumboothError(f"{out} cannot be written: {reason(error)}.") from None
        raise
    return lines, [problem for problem in problems.found if problem.severity != "note"]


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


def _participants(
    runs: pd.DataFrame, details: Mapping[str, Mapping[str, str]], problems: Problems, with_notes: bool
) -> dict[str, str]:
    people = runs.groupby("participant").agg({"arm": "first", "simulated": "max"}).astype({"simulated": int})
    for participant, own in runs.dropna(subset="arm").groupby("participant"):
        if own["arm"].nunique() > 1:
            people.loc[participant, "arm"] = None
            message = (
                f"Participant {participant} is in the arms {in_words(own['arm'].unique())}, so participants.tsv gives "
                "none. If they are two people, give one another ID."
            )
            problems.add("error", own["file"].iloc[0], message)
    given = pd.DataFrame.from_dict(details, orient="index")
    if not with_notes:
        # An operator's notes can name people.
        given = given.assign(**{name: MISSING for name in given if participants.NOTES.fullmatch(name)})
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
