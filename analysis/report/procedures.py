"""Each task's procedure, keys and apparatus in words, from what the runs' own files say."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from analysis.cohort.timepoints import in_series
from analysis.records.problems import Problems
from analysis.records.run_format.caveats import CAVEATS
from analysis.records.run_format.events import FAILED_TRIGGER
from analysis.records.run_format.meta import Meta, Segment, meta_beside
from analysis.records.run_format.names import RunFiles
from analysis.report.formatting import in_a_sentence, span
from analysis.runs import Array
from analysis.scorer import Scorer, counted_as, listed
from conditions.errors import NumboothError, in_words
from conditions.keys import key_label
from conditions.study.lab_code import located

Metas = Mapping[int, Meta]  # By the run's row in its summary.
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z])")


def metas_of(runs: pd.DataFrame, problems: Problems) -> dict[int, Meta]:
    metas = {}
    for at, file, run_id in zip(runs.index, runs["file"], runs["run_id"], strict=True):
        try:
            if meta := meta_beside(Path(file), run_id):
                metas[at] = meta
        except NumboothError as error:
            problems.add("warning", file, f"{error} The run was scored, but the Method section omits it.")
    return metas


def procedure(scorer: Scorer, runs: pd.DataFrame, metas: Metas, problems: Problems) -> list[str]:
    """What all the runs share, and then what was particular to some."""
    runs_with, mistakes = defaultdict(list), set()
    for at, meta in metas.items():
        listed_in = meta.conditions_file and meta.conditions_file.replace("\\", "/").rpartition("/")[2]
        try:
            in_effect = meta.conditions_design.in_effect if meta.conditions_design else {}
            text = scorer.methods(meta.settings | in_effect | {"conditions_file": listed_in})
            runs_with[f"{text} {_list_design(meta)}".strip()].append(at)
        except (KeyError, TypeError, IndexError) as error:
            mistakes.add(located(error))  # Otherwise the settings were edited by hand, and count as not on file.
    for mistake in filter(None, mistakes):
        problems.add("warning", scorer.name, f"The methods paragraph is missing. {mistake}")
    known = runs.loc[[at for own in runs_with.values() for at in own]]
    sentences = {text: _SENTENCE_END.split(text) for text in sorted(runs_with, key=lambda text: -len(runs_with[text]))}
    shared = [one for one in next(iter(sentences.values()), []) if all(one in own for own in sentences.values())]
    texts = [" ".join(shared)]
    for text, own in sentences.items():
        if particular := " ".join(one for one in own if one not in shared):
            is_chosen = known.index.isin(runs_with[text])
            if which := _which(known, is_chosen):
                texts.append(f"{which}, {in_a_sentence(particular)}")
            else:
                texts.append(f"In {is_chosen.sum()} of {len(known)} runs: {particular}")
    unknown = f"{len(runs) - len(known)} of {len(runs)} runs"
    if any(mistakes):
        texts.append(f"The procedure of {unknown} is not described, because of a mistake that problems.csv names.")
    elif len(known) < len(runs):
        texts.append(f"The settings of {unknown} are not on file, so their procedure is not described.")
    return [text for text in texts if text]


def _which(runs: pd.DataFrame, is_chosen: Array) -> str:
    """By arm, timepoint or step, where that picks out exactly these runs. Otherwise empty."""
    facts = runs[["arm", "visit_name", "_step"]].astype(object)
    for names in (["arm"], ["visit_name"], ["_step"], ["arm", "visit_name"]):
        values = {name: list(facts.loc[is_chosen, name].unique()) for name in names}
        is_named = facts.loc[is_chosen, names].notna().all(axis=None)
        if is_named and (facts[names].isin(values).all(axis=1) == is_chosen).all():
            words = {
                "arm": lambda own: f"in the {in_words(own)} arm{'s' if len(own) > 1 else ''}",
                "visit_name": lambda own: f"at {in_words(map(span, in_series(own)))}",
                "_step": lambda own: f"in step {in_words(own)}",
            }
            text = " ".join(words[name](own) for name, own in values.items())
            return text[0].upper() + text[1:]
    return ""


def keys(scorer: Scorer, metas: Metas) -> str:
    """Empty for a task whose settings name none."""
    people: dict[str, set[str]] = defaultdict(set)
    swapped = set()
    for meta in metas.values():
        named = scorer.answer_keys(meta.settings)
        booth = meta.segments[-1].booth if meta.segments else {}
        if named and booth.get("left_key"):
            people["the two buttons of a button box"].add(meta.participant)
        elif named:
            meanings = (f"{key_label(key)} ({meaning})" for meaning, key in named.items())
            people[in_words(meanings)].add(meta.participant)
        if meta.settings.get("key_mapping") == "swapped":
            swapped.add(meta.participant)
    if not people:
        return ""
    everyone = set().union(*people.values())
    used = [text if len(people) == 1 else f"{text} for {len(own)}" for text, own in people.items()]
    mapping = f", with the mapping swapped for {len(swapped)} of {len(everyone)} participants" if swapped else ""
    return f"The answer keys were {', or '.join(used)}{mapping}."


def _list_design(meta: Meta) -> str:
    if not (design := meta.conditions_design):
        return ""
    settings = meta.settings
    text = f"The list had {counted_as(design.test_rows, 'test row')} in {counted_as(design.blocks, 'block')}"
    if settings.get("repetitions", 1) > 1:
        text += f", with {settings['repetitions']} repetitions"
    text += ", shuffled within blocks" if settings.get("shuffle_conditions", True) else ", in its own order"
    for name, most in settings.get("max_in_a_row_by", {}).items():
        text += f", with at most {most} in a row of one {name}"
    if design.timings:
        text += f". Where its rows gave {in_words(design.timings)}, that replaced the time named here"
    return f"{text}."


def _distinct(values: Iterable[object]) -> str:
    return listed(sorted({str(value) for value in values}))


def apparatus(metas: Sequence[Meta]) -> str:
    segments = [segment for meta in metas for segment in meta.segments]
    if not segments:
        return ""
    software = f"Numbooth {_distinct(one.versions.get('numbooth') for one in segments)}"
    if metas[0].simulated:
        return f"These data were simulated with {software}'s model participants; no person took part."
    systems = _distinct(one.versions.get("system", "an unknown system").split("-")[0] for one in segments)
    sizes = [f"{one.screen['width_px']} × {one.screen['height_px']}" for one in segments if "width_px" in one.screen]
    text = (
        f"The tasks ran in {software} on PsychoPy {_distinct(one.versions.get('psychopy') for one in segments)} "
        f"({systems}), {f'in a window of {_distinct(sizes)} pixels, ' if sizes else ''}at a measured "
        f"{_distinct(round(one.refresh_hz) for one in segments)} Hz."
    )
    if distances := [one.booth["distance_cm"] for one in segments if one.booth.get("distance_cm")]:
        text += f" The viewing distance was {_distinct(f'{cm:g}' for cm in distances)} cm."
    if degrees := [one.stimulus["deg"] for one in segments if one.stimulus.get("deg")]:
        text += f" Stimuli were {_distinct(f'{size:g}' for size in degrees)}° high."
    for name, caveat in CAVEATS.items():
        if count := sum(any(name in _caveats(one) for one in meta.segments) for meta in metas):
            text += f" In {counted_as(count, 'run')} {caveat.for_methods}."
    if devices := [kind for one in segments for kind in one.trigger_kinds]:
        text += f" Event triggers were sent ({_distinct(devices)})."
    return text


def _caveats(segment: Segment) -> list[str]:
    """Where none is listed, a missing sync is the only thing that can have unlocked the frames."""
    return segment.timing_caveats or ([] if segment.frame_locked else ["no_sync"])


def failed_triggers(summary: pd.DataFrame) -> int:
    named = (RunFiles.of(Path(file)) for file in summary["file"])
    logs = (files.events.read_bytes() for files in named if files and files.events.is_file())
    return sum(len(FAILED_TRIGGER.findall(log)) for log in logs)
