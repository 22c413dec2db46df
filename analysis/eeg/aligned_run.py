"""A run's events on the clock of its recordings, for `align` and for `bids --eeg`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.eeg import photodiode
from analysis.eeg.clock_fit import Stretch
from analysis.eeg.locating import RunPart
from analysis.eeg.wiring import Fault
from conditions.errors import NumboothError, counted_as

MISSING_IS_A_FAULT_FROM = 0.1  # A share of the aligned events.


@dataclass(frozen=True)
class ExtraPulse:
    """Describes a recorded code that belongs to no event of the run. The fields are keys of alignment.json."""

    onset: float  # In seconds.
    value: int


@dataclass(frozen=True)
class AlignedRun:
    """Holds a run's events on one time line, which runs through all its recordings, joined end to end."""

    parts: Sequence[RunPart]
    sample_ranges: Sequence[range]  # For each part, the samples of its recording that are on the time line.
    is_cut: bool  # Whether those samples become a file of their own, which does not name the recordings.
    aligned_events: pd.DataFrame
    unaligned_count: int  # How many of the run's events are in no recording.
    photodiode_channel: str | None
    lag: photodiode.DisplayLag | None

    @property
    def hz(self) -> float:
        """Return the sampling rate, which all the recordings share."""
        return self.parts[0].recording.hz

    @property
    def is_simulated(self) -> bool:
        return bool(self.aligned_events["simulated"].any())

    @property
    def stretches(self) -> list[Stretch]:
        """List the stretches of all the parts."""
        stretches: list[Stretch] = []
        for part in self.parts:
            stretches += part.stretches
        return stretches

    @property
    def faults(self) -> list[Fault]:
        """List the faults of the wiring, each once."""
        faults: list[Fault] = []
        for part in self.parts:
            faults += part.faults
        return list(dict.fromkeys(faults))

    @property
    def missing_events(self) -> pd.DataFrame:
        """Return the events whose triggers the recordings lack, and whose onsets come from the fit alone."""
        return self.aligned_events[~self.aligned_events["recorded"]]

    @property
    def extra_pulses(self) -> list[ExtraPulse]:
        """List the pulses on the time line that were matched with no event."""
        extra_pulses = []
        earlier_parts_s = 0.0
        for part, samples in zip(self.parts, self.sample_ranges, strict=True):
            length_s = len(samples) / self.hz
            unclaimed = part.reading.codes.where(part.is_unclaimed)
            times_s = unclaimed.times_s - samples.start / self.hz
            for time_s, value in zip(times_s.tolist(), unclaimed.values.tolist(), strict=True):
                if 0 <= time_s < length_s:
                    extra_pulses.append(ExtraPulse(earlier_parts_s + time_s, value))
            earlier_parts_s += length_s
        return extra_pulses

    def troubles(self) -> list[str]:
        """Return a message for each thing that the lab must look into."""
        messages = [fault.message for fault in self.faults]
        if self.faults:
            messages.append(
                "The recording's own codes are wrong. The table has those that were sent, placed by their timing."
            )
        event_count = len(self.aligned_events)
        lost_count = int((self.missing_events["expected"] > 0).sum())
        if lost_count >= MISSING_IS_A_FAULT_FROM * event_count:
            messages.append(
                f"{lost_count} of {event_count} triggers never arrived. Check the cable, and raise pulse_ms."
            )
        if self.unaligned_count:
            unaligned = counted_as(self.unaligned_count, "event")
            messages.append(f"{unaligned} of the run could not be found in the recording.")
        if self.photodiode_channel and not self.lag:
            messages.append(
                f"The channel {self.photodiode_channel} does not show the patch, so no onset was corrected. Was the "
                "run made with the photodiode on, and the sensor over the top left corner?"
            )
        if self.lag and self.lag.measured < self.lag.stimuli:
            unseen = self.lag.stimuli - self.lag.measured
            messages.append(
                f"The photodiode missed {unseen} of {self.lag.stimuli} stimuli, which were given the median lag."
            )
        return messages


def align_run(
    events: pd.DataFrame, parts: Sequence[RunPart], photodiode_channel: str | None, cut_to: Sequence[range] = ()
) -> AlignedRun:
    """Join the parts of a run on one time line, and correct its onsets by the photodiode if a channel is named.

    `events` are those of the run that have a trigger code. `cut_to` gives the samples to keep of each part's recording.
    Without it, onsets count through the whole recordings.
    """
    sample_ranges = cut_to or [range(part.recording.samples) for part in parts]
    hz = parts[0].recording.hz
    lights_patch = photodiode.lights_patch_after_darkness(events)

    tables = []
    earlier_samples = 0
    for part, samples in zip(parts, sample_ranges, strict=True):
        _refuse_other_sampling_rate(parts[0], part)
        table = _events_with_lags(part, lights_patch, photodiode_channel)
        shift = earlier_samples - samples.start
        table = table.assign(recording=part.recording.path.name, recording_sample=table["sample"])
        table = table.assign(onset=table["onset"] + shift / hz, sample=table["sample"] + shift)
        tables.append(table)
        earlier_samples += len(samples)
    aligned_events = pd.concat(tables).sort_values("onset", kind="stable")

    lag = None
    if photodiode_channel:
        lags_ms = aligned_events.loc[aligned_events["lights_patch"], "display_lag_ms"].to_numpy()
        lag = photodiode.summarise_lags(photodiode_channel, lags_ms)
    if lag:
        aligned_events = _with_corrected_onsets(aligned_events, lag.median_ms, hz)
    return AlignedRun(
        parts=parts,
        sample_ranges=sample_ranges,
        is_cut=bool(cut_to),
        aligned_events=aligned_events,
        unaligned_count=len(events) - len(aligned_events),
        photodiode_channel=photodiode_channel,
        lag=lag,
    )


def _refuse_other_sampling_rate(first_part: RunPart, part: RunPart) -> None:
    first = first_part.recording
    other = part.recording
    if other.hz != first.hz:
        raise NumboothError(
            f"{first.path.name} is sampled at {first.hz:g} Hz and {other.path.name} at {other.hz:g} Hz, so they cannot "
            "be joined. Align each by itself."
        )


def _events_with_lags(part: RunPart, lights_patch: pd.Series, photodiode_channel: str | None) -> pd.DataFrame:
    """Return a part's aligned events, with `display_lag_ms` wherever the photodiode saw the patch light up."""
    table = part.aligned_events.assign(display_lag_ms=np.nan, lights_patch=lights_patch)
    if photodiode_channel:
        onsets_s = table.loc[table["lights_patch"], "onset"].to_numpy()
        lags_ms = photodiode.measure_lags_ms(part.recording, photodiode_channel, onsets_s)
        table.loc[table["lights_patch"], "display_lag_ms"] = lags_ms
    return table


def _with_corrected_onsets(events: pd.DataFrame, median_lag_ms: float, hz: float) -> pd.DataFrame:
    """Add each screen's lag to its onset, or the median lag where none was measured. Presses stay as they are."""
    is_screen = events["frames_shown"].notna() | events["event"].isin(photodiode.LIT_EVENTS)
    lags_ms = events["display_lag_ms"].fillna(median_lag_ms).where(is_screen, 0)
    corrected_onsets_s = events["onset"] + lags_ms / 1000
    corrected_samples = (corrected_onsets_s * hz).round().where(is_screen, events["sample"])
    return events.assign(corrected_onset=corrected_onsets_s, corrected_sample=corrected_samples)
