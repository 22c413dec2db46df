"""The files that describe a whole dataset: its description, its README, its people and their scans."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from importlib.metadata import version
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
from analysis.records.participants import KEY
from analysis.records.run_format.names import PREFIX
from conditions.errors import counted_as

BIDS_VERSION = "1.10.0"
_MARKS = ("Partly SIMULATED ", "SIMULATED ")
_README = """\
# {name}

Data exported by Numbooth {version}: {tasks}.{simulated}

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
    runs: Sequence[BidsRun], name: str, earlier: Mapping[str, Any], *, left_out: int, has_eeg: bool
) -> dict[str, str]:
    """Give the description and the README. Whatever the `earlier` description says is kept, such as the authors."""
    name = earlier.get("Name", name)
    for mark in _MARKS:
        name = name.removeprefix(mark)
    is_simulated = any(run.who[1] for run in runs)
    name = f"SIMULATED {name}" if is_simulated else name
    ours = {"Name": "Numbooth", "Version": version("numbooth")}
    if left_out:
        ours["Description"] = f"The data of {counted_as(left_out, 'further participant')} could not be shared."
    others = [one for one in earlier.get("GeneratedBy", []) if "Numbooth" not in str(one)]
    description = {"Name": name, "BIDSVersion": BIDS_VERSION, "DatasetType": "raw", **earlier}
    description |= {"Name": name, "GeneratedBy": [ours, *others]}
    readme = _README.format(
        name=name,
        version=version("numbooth"),
        tasks=", ".join(dict.fromkeys(run.scorer.name for run in runs)),
        simulated=" They come from model participants, not people." if is_simulated else "",
        eeg=_ABOUT_EEG if has_eeg else "",
    )
    return {DESCRIPTION: json_text(description), README: readme}


def participants_files(people: Sequence[Who], arms: Mapping[Who, str], shared: pd.DataFrame) -> dict[str, str]:
    """Give participants.tsv and its sidecar. `shared` has the details that may leave, by ID."""
    ids = [participant for participant, _ in people]
    table = shared.reindex(ids).reset_index(drop=True).rename(columns={"arm": "lab_arm", "simulated": "lab_simulated"})
    table.insert(0, KEY, [PREFIX + label_for(one) for one in ids])
    for_analysis = table_text(table, "\t", MISSING)
    table["arm"] = pd.Series([arms.get(who) for who in people], dtype=object)
    table["simulated"] = pd.Series([is_simulated for _, is_simulated in people], dtype=object)
    return {
        PARTICIPANTS: table_text(table, "\t", MISSING),
        "participants.json": json_text(details.described(list(table.columns[1:]))),
        (DATA_IN_AN_EXPORT / PARTICIPANTS).as_posix(): for_analysis,
    }


def scans_files(scans: Mapping[str, BidsRun]) -> dict[str, str]:
    """Give each session's scans.tsv, from each run's data files by their paths in the dataset."""
    rows = defaultdict(list)
    for path, run in sorted(scans.items(), key=lambda scan: (scan[1].started_at or "", scan[0])):
        row = {
            "filename": path.removeprefix(f"{run.folder}/"),
            "acq_time": run.started_at and run.started_at.removesuffix("+00:00"),
            EXCLUDED.name: int(run.is_excluded),
        }
        rows[f"{run.folder}/{run.folder.replace('/', '_')}_scans.tsv"].append(row)
    files = {name: table_text(pd.DataFrame(own, dtype=object), "\t", MISSING) for name, own in rows.items()}
    return files | {"scans.json": json_text({EXCLUDED.name: {"Description": EXCLUDED.about}})} if files else {}
