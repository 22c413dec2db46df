"""The Method section's paragraph on the software, the screen and the devices, from what the runs' own files say."""

from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from analysis.records.run_format.caveats import CAVEATS
from analysis.records.run_format.meta import Meta, Segment
from analysis.scorer import listed
from analysis.statistics.sample import Sample
from conditions.config.code_identity import describe_code
from conditions.errors import counted_as, in_words

# By the trials' `response_device`.
_DEVICE_NAMES = {
    "keyboard": "keyboard",
    "window": "keyboard without hardware timing",
    "mouse": "mouse or touch",
    "box": "response box",
    "voice": "voice",
}


def apparatus_paragraph(sample: Sample, metas: Sequence[Meta]) -> str:
    """Describe the apparatus. `metas` are those of the runs that count."""
    return " ".join([*_booth_sentences(metas), *_device_sentences(sample), *_review_sentences(sample)])


def _booth_sentences(metas: Sequence[Meta]) -> Iterator[str]:
    segments = []
    for meta in metas:
        segments += meta.segments
    if not segments:
        return
    runs_by_code = _runs_by_code(metas)
    numbooth = next(iter(runs_by_code)) if len(runs_by_code) == 1 else "Numbooth"
    if metas[0].simulated:
        yield f"These data were simulated with {numbooth}; no person took part."
    else:
        yield _software_sentence(numbooth, segments)
    if len(runs_by_code) > 1:
        phrases = [f"{code} for {_describe_runs(runs)}" for code, runs in runs_by_code.items()]
        yield f"The code differed between runs: it was {'; and '.join(phrases)}."
    if metas[0].simulated:
        return

    distances_cm = [segment.booth["distance_cm"] for segment in segments if segment.booth.get("distance_cm")]
    if distances_cm:
        yield f"The viewing distance was {_distinct(f'{distance_cm:g}' for distance_cm in distances_cm)} cm."
    heights_deg = [segment.stimulus["deg"] for segment in segments if segment.stimulus.get("deg")]
    if heights_deg:
        yield f"Stimuli were {_distinct(f'{height_deg:g}' for height_deg in heights_deg)}° high."

    for name, caveat in CAVEATS.items():
        run_count = sum(name in _timing_caveats(meta) for meta in metas)
        if run_count:
            yield f"In {counted_as(run_count, 'run')} {caveat.for_methods}."

    boxes = [segment.response_box for segment in segments if segment.response_box]
    if boxes:
        timings = _distinct(box["timed_by"] for box in boxes)
        yield f"Presses on the response box ({_distinct(box['kind'] for box in boxes)}) were timed by {timings}."
    cards = [card for segment in segments for card in (segment.sound, segment.microphone) if card]
    uncertainty_ms = max((card.get("uncertainty_ms", 0) for card in cards), default=0)
    if uncertainty_ms:
        yield f"The times of sounds leave out a delay in Windows' mixer, which varies in steps of {uncertainty_ms} ms."

    trigger_kinds = []
    for segment in segments:
        trigger_kinds += segment.trigger_kinds
    if trigger_kinds:
        yield f"Event triggers were sent ({_distinct(trigger_kinds)})."


def _runs_by_code(metas: Sequence[Meta]) -> dict[str, list[Meta]]:
    """Group the runs by the Numbooth that ran them, in words. A run resumed after an update is in two groups."""
    words_by_checksum: dict[str, str] = {}  # Two commits can have the same code.
    runs_by_code: dict[str, list[Meta]] = {}
    for meta in metas:
        for segment in meta.segments:
            words = describe_code(segment.versions)
            words = words_by_checksum.setdefault(segment.versions.get("numbooth_checksum", words), words)
            runs = runs_by_code.setdefault(words, [])
            if not runs or runs[-1] is not meta:
                runs.append(meta)
    return runs_by_code


def _describe_runs(metas: Sequence[Meta]) -> str:
    """Count some runs, and name their tasks and sessions."""
    sessions = sorted({meta.session for meta in metas})
    which_sessions = f"session {sessions[0]}" if len(sessions) == 1 else f"sessions {listed(sessions)}"
    return f"{counted_as(len(metas), 'run')} ({_distinct(meta.task for meta in metas)}, in {which_sessions})"


def _software_sentence(numbooth: str, segments: Sequence[Segment]) -> str:
    psychopy = _distinct(segment.versions.get("psychopy") for segment in segments)
    systems = _distinct(segment.versions.get("system", "an unknown system").split("-")[0] for segment in segments)
    rates_hz = _distinct(round(segment.refresh_hz) for segment in segments)
    screens = [segment.screen for segment in segments if "width_px" in segment.screen]
    sizes = [f"{screen['width_px']} × {screen['height_px']}" for screen in screens]
    in_window = f"in a window of {_distinct(sizes)} pixels, " if sizes else ""
    return f"The tasks ran in {numbooth} on PsychoPy {psychopy} ({systems}), {in_window}at a measured {rates_hz} Hz."


def _timing_caveats(meta: Meta) -> set[str]:
    """Return the caveats of all of a run's segments."""
    caveats = set()
    for segment in meta.segments:
        if segment.timing_caveats:
            caveats.update(segment.timing_caveats)
        elif not segment.frame_locked:
            # Where no caveat is listed, a missing sync is the only thing that can have unlocked the frames.
            caveats.add("no_sync")
    return caveats


def _distinct(values: Iterable[object]) -> str:
    """List each value once, in words, such as "120 and 60"."""
    return listed(sorted({str(value) for value in values}))


def _device_sentences(sample: Sample) -> Iterator[str]:
    """Say with which devices the timed answers of the runs that count were given."""
    devices_of_each_measure = []
    for measure in sample.measures:
        runs = measure.cohort.runs
        if "response_device" in runs.trials and measure.scorer.step_kind.has_reaction_times:
            is_of_counted_run = pd.Index(runs.index).isin(measure.runs.index)
            devices_of_each_measure.append(runs.trials.loc[is_of_counted_run, "response_device"].astype(object))
    if not devices_of_each_measure:
        return

    shares = pd.concat(devices_of_each_measure).map(_DEVICE_NAMES).value_counts(normalize=True)
    if len(shares) == 1:
        yield f"Answers were given by {shares.index[0]}."
    elif len(shares) > 1:
        phrases = [f"{device} ({share:.1%})" for device, share in shares.items()]
        yield f"Answers were given by {in_words(phrases)}."


def _review_sentences(sample: Sample) -> Iterator[str]:
    """Say how many of the spoken answers in the runs that count were checked by a person, and how many were spoilt."""
    for measure in sample.measures:
        runs = measure.cohort.runs
        if not measure.scorer.takes_spoken_answers:
            continue
        trials = runs.trials[pd.Index(runs.index).isin(measure.runs.index)].dropna(subset="unscored")
        if not trials.empty:
            yield (
                f"In {measure.scorer.title.lower()}, {trials['reviewed'].mean():.1%} of the spoken answers were "
                f"checked against their recordings, and {trials['spoilt'].mean():.1%} were marked as spoilt."
            )
