"""The methods paragraph and the timing table, from what the runs' own files say."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from analysis.reading.problems import Problems
from analysis.scorer import Scorer, counted_as, listed
from conditions.errors import NumboothError
from conditions.run_format.caveats import CAVEATS
from conditions.run_format.events import FAILED_TRIGGER
from conditions.run_format.meta import Meta, Segment, meta_beside
from conditions.run_format.names import RunFiles
from conditions.study.lab_code import located


def metas_of(summary: pd.DataFrame, problems: Problems) -> list[Meta]:
    metas = []
    for file, run_id in zip(summary["file"], summary["run_id"], strict=True):
        try:
            metas.append(meta_beside(Path(file), run_id))
        except NumboothError as error:
            problems.add("warning", file, f"{error} The run was scored, but the methods paragraph omits it.")
    return [meta for meta in metas if meta]


def paragraphs(scorer: Scorer, metas: Sequence[Meta], runs: int, rules: str, problems: Problems) -> list[str]:
    """One for each procedure that was actually used, then the apparatus and the analysis."""
    procedures: Counter[str] = Counter()
    mistakes = set()
    for meta in metas:
        listed_in = meta.conditions_file and meta.conditions_file.replace("\\", "/").rpartition("/")[2]
        try:
            in_effect = meta.conditions_design.in_effect if meta.conditions_design else {}
            text = scorer.methods(meta.settings | in_effect | {"conditions_file": listed_in})
            procedures[f"{text} {_list_design(meta)}".strip()] += 1
        except (KeyError, TypeError, IndexError) as error:
            mistakes.add(located(error))  # Otherwise the settings were edited by hand, and count as not on file.
    for mistake in filter(None, mistakes):
        problems.add("warning", scorer.name, f"The methods paragraph is missing. {mistake}")
    texts = [
        (f"In {count} of {runs} runs: " if count < runs else "") + text for text, count in procedures.most_common()
    ]
    if unknown := runs - procedures.total():
        texts.append(f"The settings of {unknown} of {runs} runs are not on file, so their procedure is not described.")
    return [*texts, f"{_apparatus(metas)} {rules}".strip()]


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
        text += f". Where its rows gave {listed(design.timings).replace('-', '_')}, that replaced the time named here"
    return f"{text}."


def _distinct(values: Iterable[object]) -> str:
    return listed(sorted({str(value) for value in values}))


def _apparatus(metas: Sequence[Meta]) -> str:
    segments = [segment for meta in metas for segment in meta.segments]
    if not segments:
        return ""
    software = f"Numbooth {_distinct(one.versions.get('numbooth') for one in segments)}"
    if metas[0].simulated:
        return f"These data were simulated with {software}'s model participants; no person took part."
    text = (
        f"The task ran in {software} on PsychoPy {_distinct(one.versions.get('psychopy') for one in segments)}, at a "
        f"measured {_distinct(round(one.refresh_hz) for one in segments)} Hz."
    )
    if degrees := [one.stimulus["deg"] for one in segments if one.stimulus.get("deg")]:
        text += f" Stimuli were {_distinct(f'{size:g}' for size in degrees)}° high."
    for name, caveat in CAVEATS.items():
        if count := sum(any(name in _caveats(one) for one in meta.segments) for meta in metas):
            text += f" In {counted_as(count, 'run')} {caveat.for_methods}."
    return text


def _caveats(segment: Segment) -> list[str]:
    """Where none is listed, a missing sync is the only thing that can have unlocked the frames."""
    return segment.timing_caveats or ([] if segment.frame_locked else ["no_sync"])


def failed_triggers(summary: pd.DataFrame) -> int:
    named = (RunFiles.of(Path(file)) for file in summary["file"])
    logs = (files.events.read_bytes() for files in named if files and files.events.is_file())
    return sum(len(FAILED_TRIGGER.findall(log)) for log in logs)
