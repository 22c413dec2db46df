"""Telling whether runs had the same procedure, from their meta.json files and their copies of conditions files."""

import codecs
import contextlib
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
NO_PART_OF_IT = ("key_mapping", "show_results", "suggest_next", "source")
# A questionnaire's scoring can be mended afterwards, and is applied to all its runs.
_QUESTIONNAIRE_SCORING = ("reversed", "scale")
# These facts are checksums, whose values would tell a reader nothing.
_FILE, _OF_THE_TASK, _ALL_CODE = "the conditions file", "the task's file ", "the task's code or its scoring"


@dataclass(frozen=True)
class Procedure:
    facts: tuple[tuple[str, str], ...]  # Each setting or checksum, with its value as JSON.

    def differences_from(self, usual: "Procedure") -> list[str]:
        """Say in words how this one differs from another that was found together with it."""
        usual_values = dict(usual.facts)
        return [
            name
            if name.startswith((_FILE, _OF_THE_TASK, _ALL_CODE))
            else f"{name} = {value} in place of {usual_values[name]}"
            for name, value in self.facts
            if value != usual_values[name]
        ]


class _Code(BaseModel):
    task_files_sha256: dict[str, str] | None = None
    task_code_sha256: str | None = None


class _Saved(BaseModel):
    """The part of a meta.json that describes the procedure. Reading all of `Meta` takes several times as long."""

    run_id: str
    protocol: str
    settings: dict[str, Any]
    conditions_file: str | None
    conditions_sha256: str | None
    segments: list[_Code] = Field(min_length=1)


def find_procedures(scorer: Scorer, files: Sequence[str], run_ids: Sequence[object]) -> list[Procedure | None]:
    """Give each run's procedure, or None where it has no meta.json. Those that compare equal can be pooled."""
    kinds: list[tuple[object, ...]] = []  # Most runs were saved with the very same values.
    examples: list[tuple[str, _Saved]] = []  # For each kind, a trials file and its meta.json.
    numbers: list[int | None] = []
    for file, run_id in zip(files, run_ids, strict=True):
        if not (saved := _read_saved(file, run_id)):
            numbers.append(None)
            continue
        code = saved.segments[-1]
        kind = (saved.conditions_sha256, saved.protocol, saved.settings, code.task_files_sha256, code.task_code_sha256)
        if kind not in kinds:
            kinds.append(kind)
            examples.append((file, saved))
        numbers.append(kinds.index(kind))
    contents = _contents_of_lists(scorer, examples)
    facts = [_facts(scorer, saved, contents) for _, saved in examples]
    procedures = _with_gaps_filled(facts, Counter(numbers))
    return [None if number is None else procedures[number] for number in numbers]


def _read_saved(file: str, run_id: object) -> _Saved | None:
    try:
        with open(meta_named_after(file) or "", "rb", buffering=0) as opened:  # noqa: PTH123 - 10,000 Paths take long.
            saved = _Saved.model_validate_json(opened.read().removeprefix(codecs.BOM_UTF8))
    except (OSError, ValidationError):
        return None  # The report says which runs' settings are missing or damaged.
    return saved if saved.run_id == run_id else None


def _contents_of_lists(scorer: Scorer, examples: Sequence[tuple[str, _Saved]]) -> dict[str, str | None]:
    """A checksum of what each conditions file holds, by the checksum of its bytes. One file alone needs none."""
    copies = {}
    for file, saved in examples:
        named = RunFiles.of(Path(file))
        if saved.conditions_sha256 and named and (copy := named.conditions(saved.conditions_file or "")).is_file():
            copies[saved.conditions_sha256] = copy
    return {sha256: _content_of(scorer, copy) for sha256, copy in copies.items()} if len(copies) > 1 else {}


def _content_of(scorer: Scorer, copy: Path) -> str | None:
    """The same rows in another order count as the same list, as they would with another seed."""
    with contextlib.suppress(NumboothError):
        if isinstance(scorer, Questionnaire):
            headings = tuple(column.name for column in QUESTIONNAIRE_COLUMNS)
            shown = set(headings) - set(_QUESTIONNAIRE_SCORING)
            return table_fingerprint(copy, headings, in_order=False, only=shown)
        return table_fingerprint(copy, tuple(column.name for column in scorer.columns), in_order=False)
    return None


def _facts(scorer: Scorer, saved: _Saved, contents: Mapping[str, str | None]) -> dict[str, str]:
    settings = comparable_settings(scorer.saved_as, saved.protocol, saved.settings)
    passed_over = {*NO_PART_OF_IT, *scorer.level_settings(settings)}
    facts = {name: value for name, value in settings.items() if not (name in passed_over or name.endswith("_key"))}
    facts[_FILE] = contents.get(saved.conditions_sha256 or "") or saved.conditions_sha256
    code = saved.segments[-1]
    if code.task_files_sha256:
        facts |= {_OF_THE_TASK + name: sha256 for name, sha256 in code.task_files_sha256.items()}
    elif code.task_code_sha256:
        facts[_ALL_CODE] = code.task_code_sha256  # Numbooth 1 saved only this.
    return {name: json.dumps(_plain(value), sort_keys=True, ensure_ascii=False) for name, value in facts.items()}


def _plain(value: object) -> object:
    """2.0 and 2 are one value."""
    if isinstance(value, list):
        return [_plain(one) for one in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _with_gaps_filled(every: Sequence[Mapping[str, str]], counts: Mapping[int | None, int]) -> list[Procedure]:
    """A fact that a run is too old to have is no difference, so it gets the value of the commonest procedure."""
    usual: dict[str, str] = {}
    for number in sorted(range(len(every)), key=counts.__getitem__):
        usual |= every[number]
    return [Procedure(tuple(sorted({**usual, **facts}.items()))) for facts in every]
