"""Telling whether runs had the same procedure, from their meta.json files and their copies of conditions files."""

import codecs
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from analysis.records.run_format.names import RunFiles, meta_named_after
from analysis.scorer import Scorer
from analysis.scoring.questionnaire import Questionnaire
from conditions.errors import NumboothError
from conditions.forms.questionnaire import COLUMNS as QUESTIONNAIRE_COLUMNS
from conditions.settings import comparable_settings
from conditions.study.fingerprints import table_fingerprint

# These settings leave the trials as they are. So do the answer keys, whose settings end in _key.
_SETTINGS_OUTSIDE_THE_PROCEDURE = ("key_mapping", "show_results", "suggest_next", "source")
# A questionnaire's scoring can be mended afterwards, and is applied to all its runs.
_QUESTIONNAIRE_SCORING = ("reversed", "scale")
# The names of the facts that are checksums. Their values would tell a reader nothing.
_CONDITIONS_FILE = "the conditions file"
_TASK_FILE = "the task's file "  # The file's name follows.
_PICTURE = "the picture "  # The picture's name follows.
_ALL_TASK_CODE = "the task's code or its scoring"
_CHECKSUMS = (_CONDITIONS_FILE, _TASK_FILE, _PICTURE, _ALL_TASK_CODE)


@dataclass(frozen=True)
class Procedure:
    """Holds all that shaped a run's trials. Runs whose procedures are equal can be pooled."""

    facts: tuple[tuple[str, str], ...]  # The name of each setting or checksum, with its value as JSON.

    def differences_from(self, usual: "Procedure") -> list[str]:
        """Word how this procedure differs from another that the same call of `find_procedures` gave."""
        usual_values = dict(usual.facts)
        differences = []
        for name, value in self.facts:
            if value == usual_values[name]:
                continue
            if name.startswith(_CHECKSUMS):
                differences.append(name)
            else:
                differences.append(f"{name} = {value} in place of {usual_values[name]}")
        return differences


class _CodeChecksums(BaseModel):
    """The part of a segment in a meta.json that describes a lab's code and pictures."""

    task_files_sha256: dict[str, str] | None = None
    task_code_sha256: str | None = None
    pictures: dict[str, str] | None = None


class _SavedProcedure(BaseModel):
    """The part of a meta.json that describes the procedure. Reading all of `Meta` takes several times as long."""

    run_id: str
    protocol: str
    settings: dict[str, Any]
    conditions_file: str | None
    conditions_sha256: str | None
    segments: list[_CodeChecksums] = Field(min_length=1)


@dataclass(frozen=True)
class _Example:
    """One run, which stands for all the runs that were saved with the very same values."""

    trials_file: str
    saved: _SavedProcedure


def find_procedures(scorer: Scorer, files: Sequence[str], run_ids: Sequence[object]) -> list[Procedure | None]:
    """Return the procedure of each run, given by its trials file and ID. It is None for a run with no meta.json."""
    # Most runs were saved with the very same values, so a procedure is worked out only for one example of each.
    distinct_values: list[tuple[object, ...]] = []
    examples: list[_Example] = []
    example_of_run: list[int | None] = []
    for file, run_id in zip(files, run_ids, strict=True):
        saved = _read_saved_procedure(file, run_id)
        if not saved:
            example_of_run.append(None)
            continue
        code = saved.segments[-1]
        values = (
            saved.conditions_sha256,
            saved.protocol,
            saved.settings,
            code.task_files_sha256,
            code.task_code_sha256,
            code.pictures,
        )
        if values not in distinct_values:
            distinct_values.append(values)
            examples.append(_Example(file, saved))
        example_of_run.append(distinct_values.index(values))

    fingerprints = _fingerprints_of_conditions_files(scorer, examples)
    facts_of_examples = [_facts(scorer, example.saved, fingerprints) for example in examples]
    procedures = _with_gaps_filled(facts_of_examples, Counter(example_of_run))
    return [None if example is None else procedures[example] for example in example_of_run]


def _read_saved_procedure(trials_file: str, run_id: object) -> _SavedProcedure | None:
    """Read the meta.json beside a trials file. Return None if it is missing, damaged or another run's."""
    meta_file = meta_named_after(trials_file)
    if not meta_file:
        return None
    try:
        with open(meta_file, "rb", buffering=0) as opened:  # noqa: PTH123 - 10,000 Paths take long.
            saved = _SavedProcedure.model_validate_json(opened.read().removeprefix(codecs.BOM_UTF8))
    except (OSError, ValidationError):
        return None  # The report says which runs' settings are missing or damaged.
    return saved if saved.run_id == run_id else None


def _fingerprints_of_conditions_files(scorer: Scorer, examples: Sequence[_Example]) -> dict[str, str | None]:
    """Return a checksum of what each conditions file holds, by the checksum of its bytes."""
    copies = {}
    for example in examples:
        run_files = RunFiles.of(Path(example.trials_file))
        if example.saved.conditions_sha256 and run_files:
            copy = run_files.conditions(example.saved.conditions_file or "")
            if copy.is_file():
                copies[example.saved.conditions_sha256] = copy
    if len(copies) < 2:
        return {}  # There is nothing to compare a single file with.
    return {sha256: _fingerprint(scorer, copy) for sha256, copy in copies.items()}


def _fingerprint(scorer: Scorer, conditions_file: Path) -> str | None:
    """Return a checksum of a file's rows, or None if it cannot be read.

    The same rows in another order count as the same list, as they would with another seed.
    """
    try:
        if isinstance(scorer, Questionnaire):
            headings = tuple(column.name for column in QUESTIONNAIRE_COLUMNS)
            shown = set(headings) - set(_QUESTIONNAIRE_SCORING)
            return table_fingerprint(conditions_file, headings, in_order=False, only=shown)
        headings = tuple(column.name for column in scorer.columns)
        return table_fingerprint(conditions_file, headings, in_order=False)
    except NumboothError:
        return None


def _facts(scorer: Scorer, saved: _SavedProcedure, fingerprints: Mapping[str, str | None]) -> dict[str, str]:
    """Return each setting and checksum that is part of a run's procedure, with its value as JSON."""
    settings = comparable_settings(scorer.saved_as, saved.protocol, saved.settings)
    passed_over = {*_SETTINGS_OUTSIDE_THE_PROCEDURE, *scorer.level_settings(settings)}
    facts = {name: value for name, value in settings.items() if not (name in passed_over or name.endswith("_key"))}
    facts[_CONDITIONS_FILE] = fingerprints.get(saved.conditions_sha256 or "") or saved.conditions_sha256
    code = saved.segments[-1]
    if code.task_files_sha256:
        for file_name, sha256 in code.task_files_sha256.items():
            facts[_TASK_FILE + file_name] = sha256
    elif code.task_code_sha256:
        facts[_ALL_TASK_CODE] = code.task_code_sha256  # Numbooth 1 saved only this.
    for picture_name, sha256 in (code.pictures or {}).items():
        facts[_PICTURE + picture_name] = sha256
    return {
        name: json.dumps(_with_whole_numbers(value), sort_keys=True, ensure_ascii=False)
        for name, value in facts.items()
    }


def _with_whole_numbers(value: object) -> object:
    """Turn 2.0 into 2, also inside a list, so that the two are one value."""
    if isinstance(value, list):
        return [_with_whole_numbers(item) for item in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value


def _with_gaps_filled(examples: Sequence[Mapping[str, str]], run_counts: Mapping[int | None, int]) -> list[Procedure]:
    """Make a procedure of each example's facts. `run_counts` says how many runs each example stands for.

    A fact that a run is too old to have is no difference, and nor is a picture that it did not draw. So each gets its
    value in the commonest example that has it.
    """
    usual_facts: dict[str, str] = {}
    rarest_first = sorted(range(len(examples)), key=lambda number: run_counts[number])
    for number in rarest_first:
        usual_facts.update(examples[number])
    procedures = []
    for facts in examples:
        all_facts = {**usual_facts, **facts}
        procedures.append(Procedure(tuple(sorted(all_facts.items()))))
    return procedures
