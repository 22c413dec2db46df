"""`numbooth align`: a run's events on an EEG recording's clock."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.files import RunFiles
from analysis.matching import Codes, match
from analysis.outputs import json_text, table_text, write_files
from analysis.problems import Problems
from analysis.reading import TaskData, read_trials
from analysis.recording import Recording, read_recording
from analysis.sidecars import MISSING, meta_beside, read_events, sidecar
from analysis.summary import typed
from conditions.columns import Column
from conditions.errors import NumboothError

MIN_MATCHED = 8
MIN_MATCHED_SHARE = 0.7  # Of the codes that fall within the recording.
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


@dataclass(frozen=True)
class SegmentFit:
    segment: int
    sent: int
    matched: int
    outside_recording: int
    offset_s: float
    drift_ppm: float
    jitter_sd_ms: float
    jitter_max_ms: float


def align_recording(recording_file: Path, events_file: Path, out: Path) -> tuple[list[str], bool]:
    """Write the table. Returns the report's lines, and whether all of the run could be used."""
    problems = Problems()
    events = read_events(events_file, problems).dropna(subset="trigger")
    recording, meta, named = read_recording(recording_file), meta_beside(events_file), RunFiles.of(events_file)
    unclaimed = np.ones(len(recording.codes.values), dtype=bool)
    fitted = [_fit_segment(rows, recording, unclaimed) for _, rows in events.groupby("segment")]
    found = [one for one in fitted if one]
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
    data = next(iter(read_trials([named.trials], problems).values()), None) if named and named.trials.exists() else None
    if data:
        table = _with_trials(table, data)
    else:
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
    lines.append(f"Missing: {len(missing)}, placed by the fit. Extra: {len(extra)}. Outside the recording: {left_out}.")
    lines += [problem.message for problem in problems.errors]
    return [*lines, f"Wrote {out / f'{stem}_events.tsv'}."], not (left_out or problems.errors)


def _fit_segment(
    events: pd.DataFrame, recording: Recording, unclaimed: np.ndarray
) -> tuple[SegmentFit, pd.DataFrame] | None:
    """Each segment has a clock of its own. None if the recording does not hold this one."""
    free = np.flatnonzero(unclaimed)
    recorded = Codes(recording.codes.times_s[free], recording.codes.values[free])
    sent = Codes(events["trigger_s"].fillna(events["onset_s"]).to_numpy(), events["trigger"].to_numpy(dtype=int))
    fit = match(sent, recorded, 1 / recording.hz)
    onsets, matched = fit.convert(events["onset_s"].to_numpy()), fit.partner >= 0
    inside = matched | ((onsets >= 0) & (onsets < recording.length_s))
    expected = int((inside & (events["trigger_status"] != "failed")).sum())
    if fit.count < max(3, min(MIN_MATCHED, len(events)), MIN_MATCHED_SHARE * expected):
        return None
    unclaimed[free[fit.partner[matched]]] = False
    seen_s = np.where(matched, recorded.times_s[fit.partner], np.nan)
    errors_ms = 1000 * (seen_s - fit.convert(sent.times_s))[matched]
    on_time = matched & (events["trigger_status"] != "deferred").to_numpy()
    rows = events.assign(
        onset=np.maximum(onsets, 0), recorded=matched, sample=np.round(np.where(on_time, seen_s, onsets) * recording.hz)
    )
    figures = (fit.offset_s, 1e6 * (fit.slope - 1), errors_ms.std(), np.abs(errors_ms).max())
    counts = (events["segment"].iloc[0], len(events), fit.count, (~inside).sum())
    return SegmentFit(*map(int, counts), *(round(float(figure), 4) for figure in figures)), rows[inside]


def _with_trials(table: pd.DataFrame, data: TaskData) -> pd.DataFrame:
    """A trial that a break interrupted has events in one segment and its row in the next, and they stay apart."""
    trials = typed(data.trials, data.scorer.columns).dropna(axis=1, how="all").dropna(subset="trial")
    # A task's column may have a name that BIDS reserves, such as `value`.
    clashing = [name for name in trials if name in table and name not in ("segment", "trial")]
    return table.merge(
        trials.rename(columns={name: f"trial_{name}" for name in clashing}), "left", ["segment", "trial"]
    )
