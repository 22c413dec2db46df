"""The files that describe a whole dataset: its description, its README, its participants and their scans."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from analysis.bids import details
from analysis.bids.dataset import DESCRIPTION, README
from analysis.bids.runs import BidsRun, label_for
from analysis.cohort.identities import Who
from analysis.output.sidecars import EXCLUDED, MISSING
from analysis.output.writing import json_text, table_text
from analysis.records.files import PARTICIPANTS
from analysis.records.location import DATA_IN_AN_EXPORT
from analysis.records.participants import ID_COLUMN
from analysis.records.run_format.names import PREFIX
from conditions.config.code_identity import code_identity, describe_code
from conditions.errors import counted_as

BIDS_VERSION = "1.10.0"
# An earlier export may have put one of these before the name.
_SIMULATED_MARKS = ("Partly SIMULATED ", "SIMULATED ")
_README = """\
# {name}

Data exported by {software}: {tasks}.{simulated}

Each table under beh has one row per trial, practice included, and its JSON sidecar describes every column. Runs
without onsets are stored as beh tables. Onsets there count from the start of the run.
{eeg}
Each person's dates are shifted to before 1925. The time between their runs and the time of day are true to the minute.
A run that the lab excluded is marked in its scans.tsv. If some people's data could not be shared,
dataset_description.json says how many.

sourcedata has the study file, the settings and the runs in Numbooth's own format. To score them, give this folder to
`numbooth analyze`. Where sourcedata/tasks holds a task of the lab's own, read its code, and then add
`--study sourcedata/study.toml`, which runs it.
"""
_ABOUT_EEG = """
Each file under eeg is one run's stretch of a recording, with a margin. Its events have one row per trigger, and count
from the file's first sample. sourcedata/alignment says how well each run fitted its recording.
"""


def description_files(
    runs: Sequence[BidsRun], study_name: str, earlier: Mapping[str, Any], *, left_out_count: int, has_eeg: bool
) -> dict[str, str]:
    """Return the description and the README. Whatever the `earlier` description says is kept, such as the authors."""
    is_simulated = any(run.is_simulated for run in runs)
    name = earlier.get("Name", study_name)
    for mark in _SIMULATED_MARKS:
        name = name.removeprefix(mark)
    if is_simulated:
        name = f"SIMULATED {name}"

    description = {"Name": name, "BIDSVersion": BIDS_VERSION, "DatasetType": "raw"}
    description.update(earlier)
    description["Name"] = name
    description["GeneratedBy"] = _generating_programs(earlier, left_out_count)

    readme = _README.format(
        name=name,
        software=describe_code(code_identity()),
        tasks=", ".join(dict.fromkeys(run.scorer.name for run in runs)),
        simulated=" They come from simulated participants, not people." if is_simulated else "",
        eeg=_ABOUT_EEG if has_eeg else "",
    )
    return {DESCRIPTION: json_text(description), README: readme}


def _generating_programs(earlier: Mapping[str, Any], left_out_count: int) -> list[Any]:
    """Return the entries of GeneratedBy: this Numbooth, and then any other program that the lab has named."""
    numbooth = {"Name": "Numbooth", "Version": code_identity()["numbooth"]}
    if left_out_count:
        left_out = counted_as(left_out_count, "further participant")
        numbooth["Description"] = f"The data of {left_out} could not be shared."
    others = [program for program in earlier.get("GeneratedBy", []) if "Numbooth" not in str(program)]
    return [numbooth, *others]


def participants_files(people: Sequence[Who], arms: Mapping[Who, str], shared_details: pd.DataFrame) -> dict[str, str]:
    """Return participants.tsv, its sidecar, and the table under sourcedata that `analyze` reads.

    `shared_details` has the details that may leave, by ID. Only the rows of `people` are taken from it.
    """
    ids = [participant for participant, _ in people]
    table = shared_details.reindex(ids).reset_index(drop=True)
    table = table.rename(columns={"arm": "lab_arm", "simulated": "lab_simulated"})
    table.insert(0, ID_COLUMN, [PREFIX + label_for(participant) for participant in ids])
    text_for_analysis = table_text(table, "\t", MISSING)

    table["arm"] = pd.Series([arms.get(who) for who in people], dtype=object)
    table["simulated"] = pd.Series([is_simulated for _, is_simulated in people], dtype=object)
    columns_after_id = list(table.columns[1:])
    return {
        PARTICIPANTS: table_text(table, "\t", MISSING),
        "participants.json": json_text(details.describe_columns(columns_after_id)),
        (DATA_IN_AN_EXPORT / PARTICIPANTS).as_posix(): text_for_analysis,
    }


def scans_files(scans: Mapping[str, BidsRun]) -> dict[str, str]:
    """Return each session's scans.tsv, and their sidecar. `scans` has the run of each data file, by the file's path."""
    if not scans:
        return {}
    paths_by_time = sorted(scans, key=lambda path: (scans[path].started_at or "", path))
    rows_by_file = defaultdict(list)
    for path in paths_by_time:
        run = scans[path]
        row = {
            "filename": path.removeprefix(f"{run.folder}/"),
            "acq_time": run.started_at.removesuffix("+00:00") if run.started_at else None,
            EXCLUDED.name: int(run.is_excluded),
        }
        rows_by_file[f"{run.folder}/sub-{run.label}_ses-{run.session}_scans.tsv"].append(row)
    files = {name: table_text(pd.DataFrame(rows, dtype=object), "\t", MISSING) for name, rows in rows_by_file.items()}
    files["scans.json"] = json_text({EXCLUDED.name: {"Description": EXCLUDED.about}})
    return files
