"""The Method section's paragraphs on each task's procedure and keys, from what the runs' own files say."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from analysis.cohort.timepoints import in_series
from analysis.records.problems import Problems
from analysis.records.run_format.meta import Meta, meta_beside
from analysis.report.formatting import first_to_last, in_a_sentence
from analysis.runs import Array
from analysis.scorer import Scorer
from conditions.errors import NumboothError, counted_as, in_words
from conditions.keys import key_label
from conditions.study.lab_code import locate_mistake
from conditions.study.trial_lists import PICTURE_SUFFIX, TEXT_SUFFIX

MetaByRun = Mapping[int, Meta]  # By the run's row in its summary.
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z])")
# The columns by which some of a task's runs can be named in a sentence, in the order in which they are tried.
_WAYS_TO_NAME_RUNS = (["arm"], ["visit_name"], ["_step"], ["arm", "visit_name"])


def read_metas(runs: pd.DataFrame, problems: Problems) -> dict[int, Meta]:
    """Read the meta.json of each run that has one, and warn of any that is damaged."""
    metas = {}
    for run, file, run_id in zip(runs.index, runs["file"], runs["run_id"], strict=True):
        try:
            meta = meta_beside(Path(file), run_id)
        except NumboothError as error:
            problems.add("warning", file, f"{error} The run was scored, but the Method section omits it.")
            continue
        if meta:
            metas[run] = meta
    return metas


def procedure_paragraphs(scorer: Scorer, runs: pd.DataFrame, metas: MetaByRun, problems: Problems) -> list[str]:
    """Describe what all of a task's runs share, and then what was particular to some."""
    runs_by_text = defaultdict(list)
    mistakes = set()
    for run, meta in metas.items():
        try:
            text = _describe_run(scorer, meta)
        except (KeyError, TypeError, IndexError) as error:
            # If the mistake is not in a lab's code, the settings were edited by hand, and count as not on file.
            mistake = locate_mistake(error)
            if mistake:
                mistakes.add(mistake)
        else:
            runs_by_text[text].append(run)
    for mistake in sorted(mistakes):
        problems.add("warning", scorer.name, f"The methods paragraph is missing. {mistake}")

    described_rows = []
    for rows in runs_by_text.values():
        described_rows += rows
    paragraphs = _merge_descriptions(runs_by_text, runs.loc[described_rows])

    undescribed_count = len(runs) - len(described_rows)
    undescribed = f"{undescribed_count} of {len(runs)} runs"
    if mistakes:
        paragraphs.append(
            f"The procedure of {undescribed} is not described, because of a mistake that problems.csv names."
        )
    elif undescribed_count > 0:
        paragraphs.append(f"The settings of {undescribed} are not on file, so their procedure is not described.")
    return paragraphs


def _describe_run(scorer: Scorer, meta: Meta) -> str:
    settings = dict(meta.settings)
    if meta.conditions_design:
        settings |= meta.conditions_design.in_effect
    settings["conditions_file"] = _without_folders(meta.conditions_file) if meta.conditions_file else None
    return f"{scorer.methods(settings)} {_describe_conditions_file(meta)}".strip()


def _without_folders(path: str) -> str:
    """Return the last part of a path, which may come from another operating system."""
    return path.replace("\\", "/").split("/")[-1]


def _describe_conditions_file(meta: Meta) -> str:
    design = meta.conditions_design
    if not design:
        return ""
    settings = meta.settings
    text = f"The list had {counted_as(design.test_rows, 'test row')} in {counted_as(design.blocks, 'block')}"
    if settings.get("repetitions", 1) > 1:
        text += f", with {settings['repetitions']} repetitions"
    text += ", shuffled within blocks" if settings.get("shuffle_conditions", True) else ", in its own order"
    for column, most in settings.get("max_in_a_row_by", {}).items():
        text += f", with at most {most} in a row of one {column}"
    for suffix, form in ((TEXT_SUFFIX, "text"), (PICTURE_SUFFIX, "pictures")):
        if any(name.endswith(suffix) for name in design.steering):
            text += f". It gave {form} to be shown in place of digits"
    if design.timings:
        text += f". Where its rows gave {in_words(design.timings)}, that replaced the time named here"
    return f"{text}."


def _merge_descriptions(runs_by_text: Mapping[str, Sequence[int]], described_runs: pd.DataFrame) -> list[str]:
    """Return a paragraph of the sentences that every description has, and a paragraph for the rest of each."""
    if not runs_by_text:
        return []
    commonest_first = sorted(runs_by_text, key=lambda text: len(runs_by_text[text]), reverse=True)
    sentences_by_text = {text: _SENTENCE_END.split(text) for text in commonest_first}
    shared = []
    for sentence in sentences_by_text[commonest_first[0]]:
        if all(sentence in sentences for sentences in sentences_by_text.values()):
            shared.append(sentence)

    paragraphs = [" ".join(shared)]
    for text, sentences in sentences_by_text.items():
        particular = " ".join(sentence for sentence in sentences if sentence not in shared)
        if not particular:
            continue
        has_this_text = described_runs.index.isin(runs_by_text[text])
        which_runs = _name_runs(described_runs, has_this_text)
        if which_runs:
            paragraphs.append(f"{which_runs}, {in_a_sentence(particular)}")
        else:
            paragraphs.append(f"In {has_this_text.sum()} of {len(described_runs)} runs: {particular}")
    return [paragraph for paragraph in paragraphs if paragraph]


def _name_runs(runs: pd.DataFrame, is_chosen: Array) -> str | None:
    """Return words such as "In the control arm" that pick out exactly the chosen runs, or None if there are none."""
    for columns in _WAYS_TO_NAME_RUNS:
        cells = runs[columns].astype(object)
        chosen_cells = cells[is_chosen]
        if chosen_cells.isna().any(axis=None):
            continue
        chosen_values = {column: list(chosen_cells[column].unique()) for column in columns}
        would_be_named = cells.isin(chosen_values).all(axis=1)
        if (would_be_named == is_chosen).all():
            words = " ".join(_name_values(column, values) for column, values in chosen_values.items())
            return words[0].upper() + words[1:]
    return None


def _name_values(column: str, values: Sequence[str]) -> str:
    if column == "arm":
        noun = "arms" if len(values) > 1 else "arm"
        return f"in the {in_words(values)} {noun}"
    if column == "visit_name":
        return f"at {in_words(first_to_last(series) for series in in_series(values))}"
    return f"in step {in_words(values)}"


def answer_keys_sentence(scorer: Scorer, metas: MetaByRun) -> str:
    """Say which keys gave the answers. The sentence is empty for a task whose settings name no keys."""
    participants_by_keys = defaultdict(set)
    with_keys = set()
    with_swapped_keys = set()
    for meta in metas.values():
        keys = _describe_keys(scorer, meta)
        if keys:
            participants_by_keys[keys].add(meta.participant)
            with_keys.add(meta.participant)
        if meta.settings.get("key_mapping") == "swapped":
            with_swapped_keys.add(meta.participant)
    if not participants_by_keys:
        return ""

    if len(participants_by_keys) == 1:
        phrases = list(participants_by_keys)
    else:
        phrases = [f"{keys} for {len(participants)}" for keys, participants in participants_by_keys.items()]
    sentence = f"The answer keys were {', or '.join(phrases)}"
    if with_swapped_keys:
        sentence += f", with the mapping swapped for {len(with_swapped_keys)} of {len(with_keys)} participants"
    return f"{sentence}."


def _describe_keys(scorer: Scorer, meta: Meta) -> str | None:
    key_by_meaning = scorer.answer_keys(meta.settings)
    if not key_by_meaning:
        return None
    if meta.segments and meta.segments[-1].booth.get("left_key"):
        return "the two buttons of a button box"
    return in_words(f"{key_label(key)} ({meaning})" for meaning, key in key_by_meaning.items())
