"""`numbooth align`: a run's events on an EEG recording's clock."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.bids.sidecars import MISSING, sidecar
from analysis.eeg.clock_fit import fit_stretches
from analysis.eeg.recording import read_recording
from analysis.output.writing import json_text, table_text, write_files
from analysis.reading.discovery import TABLE_SUFFIXES
from analysis.reading.events import read_events
from analysis.reading.problems import Problems
from analysis.reading.trials import TaskData, read_trials, usable_scorers
from analysis.summary import typed
from conditions.columns import Column
from conditions.errors import NumboothError
from conditions.run_format.meta import meta_beside
from conditions.run_format.names import RunFiles

COLUMNS = (
    Column("onset", float, "When it happened, from the recording's first sample."),
    Column("duration", float, "How long the screen was up; 0 for a press."),
    Column("sample", int, "The recorded trigger's sample, from 0; from the fit if it was deferred or missing."),
    Column("value", int, "The trigger code."),
    Column("trial_type", str, "The code's name in the task's table."),
    Column("event", str, "stimulus, response, or a plain name for another screen or press."),
    Column("recorded", bool, "1 if the recording has this trigger."),
    Column("trigger_status", str, "Whether the code went out on time.", levels=("sent", "deferred", "failed")),
    Column("segment", int, "1, then one more after each resume."),
    Column("trial", int, "Trial number, from 1 through the whole run."),
)


def align_recording(
    recording_file: Path, events_file: Path, out: Path, lab: Path | None = None
) -> tuple[list[str], bool]:
    """Write the table. Returns the report's lines, and whether all of the run could be used."""
    problems = Problems()
    events = read_events(events_file, problems).dropna(subset="trigger")
    recording, meta, named = read_recording(recording_file), meta_beside(events_file), RunFiles.of(events_file)
    unclaimed = np.ones(len(recording.codes.values), dtype=bool)
    # Each segment has a clock of its own.
    found = [one for _, rows in events.groupby("segment") for one in fit_stretches(rows, recording, unclaimed)]
    if not found:
        raise NumboothError(
            f"{recording_file.name} is not a recording of this run: its {len(unclaimed)} triggers do not "
            f"match the {len(events)} in {events_file.name}."
        )

    names = {code: name for name, code in meta.trigger_codes.items()} if meta else {}
    placed = pd.concat([rows for _, rows in found]).sort_values("onset", kind="stable")
    placed = placed.assign(
        duration=placed["duration_s"].fillna(0),
        value=placed["trigger"],
        trial_type=placed["trigger"].map(names).fillna(placed["event"]),
    )
    table = typed(placed, COLUMNS)
    beside = [path for suffix in TABLE_SUFFIXES if named and (path := named.trials.with_suffix(suffix)).exists()]
    data = (
        next(iter(read_trials(beside[:1], usable_scorers(lab, problems), problems).values()), None) if beside else None
    )
    if data:
        table = _with_trials(table, data)
    elif not beside:
        problems.add("error", events_file, "The run's trials file is not beside it, so the table has no trial columns.")

    missing = table.loc[table["recorded"] == 0, ["onset", "value", "trial"]]
    extra = pd.DataFrame({"onset": recording.codes.times_s[unclaimed], "value": recording.codes.values[unclaimed]})
    stem, left_out = named.stem if named else events_file.stem.removesuffix("_events"), len(events) - len(table)
    report = {
        "recording": recording_file.name,
        "sampling_hz": recording.hz,
        "simulated": bool(events["simulated"].any()),
        "segments": [asdict(fit) for fit, _ in found],
        "not_in_recording": left_out,
        "missing": missing.astype(object).where(missing.notna(), None).to_dict("records"),
        "extra": extra.to_dict("records"),
    }
    files = {
        f"{stem}_events.tsv": table_text(table, "\t", MISSING),
        f"{stem}_events.json": json_text(
            sidecar(data.scorer if data else None, meta, table.columns, {one.name: one for one in COLUMNS})
        ),
        f"{stem}_alignment.json": json_text(report),
    }
    for name, content in files.items():
        if (out / name).exists() and (out / name).read_bytes() != content.encode("utf-8"):
            raise NumboothError(
                f"{out / name} exists with other content, and nothing is overwritten. Choose another --out."
            )
    write_files(out, files)

    lines = ["These are simulated data."] if report["simulated"] else []
    lines += [
        f"Segment {fit.segment}: matched {fit.matched} of {fit.sent} triggers; clock drift {fit.drift_ppm:+.1f} ppm; "
        f"jitter SD {fit.jitter_sd_ms:.2f} ms, at most {fit.jitter_max_ms:.2f} ms."
        for fit, _ in found
    ]
    lines.append(
        f"Missing: {len(missing)}, placed by the fit. Extra: {len(extra)}. Left out, as not in the recording: "
        f"{left_out}."
    )
    if len(found) > len({fit.segment for fit, _ in found}):
        lines.append("The recording's clock jumps, as when it is paused, so each stretch was fitted by itself.")
    if not meta:
        lines.append("The run's meta.json is not beside the events, so trial_type has no condition names.")
    lines += [problem.message for problem in problems.errors]
    return [*lines, f"Wrote {out / f'{stem}_events.tsv'}."], not (left_out or problems.errors)


def _with_trials(table: pd.DataFrame, data: TaskData) -> pd.DataFrame:
    """A trial that a break interrupted has events in one segment and its row in the next, and they stay apart."""
    trials = typed(data.with_lab_names(), data.columns).dropna(axis=1, how="all").dropna(subset="trial")
    # A task's column may have a name that BIDS reserves, such as `value`.
    clashing = [name for name in trials if name in table and name not in ("segment", "trial")]
    return table.merge(
        trials.rename(columns={name: f"trial_{name}" for name in clashing}), "left", ["segment", "trial"]
    )
