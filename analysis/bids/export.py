"""`numbooth bids`: data folders as a BIDS dataset."""

import shutil
from collections import defaultdict
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from analysis.bids.behaviour import files_of, label_for, runs_of, sites_of
from analysis.bids.sidecars import MISSING
from analysis.cohort.identities import Identities, Who, identify, who_of
from analysis.forms.definitions import questionnaires_of
from analysis.output.progress import track
from analysis.output.writing import json_text, table_text, write_files
from analysis.reading.discovery import data_folders
from analysis.reading.problems import Problem, Problems
from analysis.reading.trials import read_trials, usable_scorers
from analysis.records import participants
from analysis.records.data_folder import records_for
from analysis.study.plan import find_study
from conditions.errors import NumboothError, counted_as, reason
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
    study, study_file = find_study(paths, study_file, problems, strict=False)
    read = read_trials(
        paths,
        usable_scorers(lab, problems),
        problems,
        progress=True,
        questionnaires=questionnaires_of(study, problems),
        free_text=free_text,
    )
    records = records_for(paths, study_file)
    identities = identify(read, paths, records, problems, study=study)
    left_out = _left_out(identities)
    tasks = {
        name: data.only([who not in left_out for who in who_of(data.runs)]) for name, data in identities.tasks.items()
    }
    tasks = {name: data for name, data in tasks.items() if len(data.runs)}
    said = [f"Left out: {participant}, {why}." for (participant, _), why in left_out.items()]
    if not tasks:
        what = "Nobody's trials can be exported from" if left_out else "No trials were found in"
        causes = [*said, *(one.message for one in problems.errors[:1])]
        raise NumboothError(" ".join([f"{what} {', '.join(map(str, paths))}.", *causes]))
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
    about_eeg = _ABOUT_EEG if eeg else "`numbooth align` gives those."
    readme = _README.format(
        name=name, version=version("numbooth"), tasks=", ".join(tasks), eeg=about_eeg, simulated=note
    )
    details = participants.details_in(data_folders(paths, runs), problems)
    people = _participants(runs, identities, details, with_notes)
    lines = [f"Wrote {counted_as(len(runs), 'run')} to {out}.", *said]
    # A combined file can hold the rows of someone who is left out, too.
    withheld = {
        Path(file)
        for data in identities.tasks.values()
        for who, file in zip(who_of(data.runs), data.runs["file"], strict=True)
        if who in left_out
    }
    if eeg:
        from analysis.bids.recordings import recordings_in, write_recordings

        recordings = recordings_in(eeg, problems)
    try:
        write_files(out, {"dataset_description.json": json_text(description), "README": readme, **people})
        sites = sites_of(runs["file"].unique())
        placed = [run for data in tasks.values() for run in runs_of(data, sites, problems)]
        for run in track(placed, "Writing"):
            write_files(out, files_of(run, withheld, problems))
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


def _left_out(identities: Identities) -> dict[Who, str]:
    """Those with data who are not exported, each with the reason."""
    tested = {who for data in identities.tasks.values() for who in who_of(data.runs)}
    reasons = {}
    for who in sorted(tested):
        person = identities.people[who]
        if who in identities.shared_ids:
            reasons[who] = "whose ID seems to be more than one person's"
        elif person.has_left:
            reasons[who] = "who withdrew" if person.withdrawal else "who declined a consent form"
    return reasons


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
    runs: pd.DataFrame, identities: Identities, details: Mapping[str, Mapping[str, str]], with_notes: bool
) -> dict[str, str]:
    runs = runs.assign(arm=[identities.arms.get(who) for who in who_of(runs)])
    people = runs.groupby("participant").agg({"arm": "first", "simulated": "max"}).astype({"simulated": int})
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
