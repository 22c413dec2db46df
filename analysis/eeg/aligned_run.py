"""A run's events on the clock of its recordings, as `align` and `bids --eeg` both write them."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.eeg import photodiode
from analysis.eeg.code_meanings import describe_code
from analysis.eeg.locating import Found
from analysis.eeg.wiring import Fault
from analysis.output.sidecars import sidecar
from analysis.records.run_format.events import TRIGGER_STATUSES
from analysis.records.run_format.meta import Meta
from analysis.scorer import Scorer
from analysis.summary import typed
from conditions.columns import Column
from conditions.errors import NumboothError, counted_as

MISSING_IS_A_FAULT_FROM = 0.1
COLUMNS = (
    Column("onset", float, "When it happened, from the recording's first sample."),
    Column("duration", float, "How long the screen was up; 0 for a press."),
    Column("sample", int, "The recorded trigger's sample, from 0; from the fit if it was deferred or missing."),
    Column("value", int, "The trigger code, as it was sent."),
    Column("trial_type", str, "The code's name in the task's table."),
    Column("event", str, "stimulus, response, or a plain name for another screen or press."),
    Column("recorded", bool, "1 if the recording has this trigger."),
    Column("trigger_status", str, "Whether the code went out on time.", levels=TRIGGER_STATUSES),
    Column("segment", int, "1, then one more after each resume."),
    Column("trial", int, "Trial number, from 1 through the whole run."),
)
OF_SEVERAL_FILES = (
    Column("recording", str, "The file that holds it. Onsets and samples count through the files, joined end to end."),
    Column("recording_sample", int, "The sample within that file, from 0."),
)
OF_THE_PHOTODIODE = (
    Column("display_lag_ms", float, "From the onset to the light that the photodiode saw."),
    Column("corrected_onset", float, "A screen's onset plus its lag, or else the median lag. A press's is unchanged."),
    Column("corrected_sample", int, "The sample at the corrected onset."),
)


@dataclass(frozen=True)
class AlignedRun:
    parts: Sequence[Found]
    aligned_events: pd.DataFrame
    left_out: int
    channel: str | None
    lag: photodiode.Lag | None
    spans: Sequence[range]  # The samples of each part that onsets count through.
    is_cut: bool  # Whether those become a file of their own, which does not name the recordings.

    @classmethod
    def of(
        cls, events: pd.DataFrame, parts: Sequence[Found], channel: str | None, cut_to: Sequence[range] = ()
    ) -> "AlignedRun":
        """`events` are those that have a code. Without `cut_to`, onsets count through the whole recordings."""
        spans = cut_to or [range(part.recording.samples) for part in parts]
        hz, frames, samples_before = parts[0].recording.hz, [], 0
        lights = photodiode.follows_darkness(events)
        for part, span in zip(parts, spans, strict=True):
            recording, rows = part.recording, part.aligned_events.assign(display_lag_ms=np.nan, lights=lights)
            if recording.hz != hz:
                raise NumboothError(
                    f"{parts[0].recording.path.name} is sampled at {hz:g} Hz and {recording.path.name} at "
                    f"{recording.hz:g} Hz, so they cannot be joined. Align each by itself."
                )
            if channel:
                onsets_s = rows.loc[rows["lights"], "onset"].to_numpy()
                rows.loc[rows["lights"], "display_lag_ms"] = photodiode.lags_ms(recording, channel, onsets_s)
            rows = rows.assign(recording=recording.path.name, recording_sample=rows["sample"])
            shift = samples_before - span.start
            frames.append(rows.assign(onset=rows["onset"] + shift / hz, sample=rows["sample"] + shift))
            samples_before += len(span)
        placed = pd.concat(frames).sort_values("onset", kind="stable")
        lags = placed.loc[placed["lights"], "display_lag_ms"].to_numpy()
        if lag := photodiode.summary_of(channel, lags) if channel else None:
            is_screen = placed["frames_shown"].notna() | placed["event"].isin(photodiode.LIT)
            corrected = placed["onset"] + placed["display_lag_ms"].fillna(lag.median_ms).where(is_screen, 0) / 1000
            samples = (corrected * hz).round().where(is_screen, placed["sample"])
            placed = placed.assign(corrected_onset=corrected, corrected_sample=samples)
        return cls(parts, placed, len(events) - len(placed), channel, lag, spans, is_cut=bool(cut_to))

    @property
    def faults(self) -> list[Fault]:
        return list(dict.fromkeys(fault for part in self.parts for fault in part.faults))

    @property
    def missing(self) -> pd.DataFrame:
        return self.aligned_events[~self.aligned_events["recorded"]]

    @property
    def extra(self) -> list[dict[str, float]]:
        found, before_s = [], 0.0
        for part, span in zip(self.parts, self.spans, strict=True):
            start_s, length_s = span.start / part.recording.hz, len(span) / part.recording.hz
            codes = part.reading.codes.where(part.unclaimed)
            pairs = zip((codes.times_s - start_s).tolist(), codes.values.tolist(), strict=True)
            found += [{"onset": before_s + at_s, "value": value} for at_s, value in pairs if 0 <= at_s < length_s]
            before_s += length_s
        return found

    def troubles(self) -> Iterator[str]:
        """What the lab must look into."""
        for fault in self.faults:
            yield fault.message
        if self.faults:
            yield "The recording's own codes are wrong. The table has those that were sent, placed by their timing."
        if (lost := int((self.missing["expected"] > 0).sum())) >= MISSING_IS_A_FAULT_FROM * len(self.aligned_events):
            yield f"{lost} of {len(self.aligned_events)} triggers never arrived. Check the cable, and raise pulse_ms."
        if self.left_out:
            yield f"{counted_as(self.left_out, 'event')} of the run could not be found in the recording."
        if self.channel and not self.lag:
            yield (
                f"The channel {self.channel} does not show the patch, so no onset was corrected. Was the run made with "
                "the photodiode on, and the sensor over the top left corner?"
            )
        if self.lag and (unseen := self.lag.stimuli - self.lag.measured):
            yield f"The photodiode missed {unseen} of {self.lag.stimuli} stimuli, which were given the median lag."

    def table(
        self, trials: pd.DataFrame | None, scorer: Scorer | None, meta: Meta | None
    ) -> tuple[pd.DataFrame, dict[str, Any]]:
        """A BIDS events table, and its sidecar."""
        names = {code: name for name, code in meta.trigger_codes.items()} if meta else {}
        columns = [
            *COLUMNS,
            *(OF_SEVERAL_FILES if len(self.parts) > 1 and not self.is_cut else ()),
            *(OF_THE_PHOTODIODE if self.lag else ()),
        ]
        placed = self.aligned_events.assign(
            duration=self.aligned_events["duration_s"].fillna(0),
            value=self.aligned_events["trigger"],
            trial_type=self.aligned_events["trigger"].map(names).fillna(self.aligned_events["event"]),
        )
        table = typed(placed, columns)
        if trials is not None:
            trials = trials.dropna(axis=1, how="all").dropna(subset="trial")
            # A task's column may have a name that BIDS reserves, such as `value`.
            clashing = {name: f"trial_{name}" for name in trials if name in table and name not in ("segment", "trial")}
            # A trial that a break interrupted has events in one segment and its row in the next, and they stay apart.
            table = table.merge(trials.rename(columns=clashing), "left", ["segment", "trial"])
        described = sidecar(scorer, meta, table.columns, {column.name: column for column in columns})
        codes = table.drop_duplicates(["value", "trial_type"]).sort_values("value")
        meanings = [describe_code(*row) for row in zip(codes["trial_type"], codes["event"], strict=True)]
        described["value"]["Levels"] = dict(zip(map(str, codes["value"]), meanings, strict=True))
        described["trial_type"]["Levels"] = dict(zip(codes["trial_type"], meanings, strict=True))
        return table, described

    def record(self) -> dict[str, Any]:
        missing = self.missing.rename(columns={"value": "meaning", "trigger": "value"})
        missing = typed(missing, [column for column in COLUMNS if column.name in ("onset", "value", "trial")])
        names = [part.recording.path.name for part in self.parts]
        cuts = [{"first_sample": span.start, "samples": len(span)} for span in self.spans]
        return {
            **({"cut_from_the_recordings": cuts} if self.is_cut else {"recording": names[0], "recordings": names}),
            "sampling_hz": self.parts[0].recording.hz,
            "simulated": bool(self.aligned_events["simulated"].any()),
            "segments": [asdict(fit) for part in self.parts for fit, _ in part.stretches],
            "faults": [asdict(fault) for fault in self.faults],
            "photodiode": asdict(self.lag) if self.lag else None,
            "not_in_recording": self.left_out,
            "missing": missing.astype(object).where(missing.notna(), None).to_dict("records"),
            "extra": self.extra,
        }
