"""Telling whether runs had the same procedure, from their meta.json files and their copies of conditions files."""

import contextlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pydantic_core

from analysis.forms.questionnaire import Questionnaire
from analysis.scorer import Scorer
from conditions.errors import NumboothError
from conditions.forms.questionnaire import COLUMNS as QUESTIONNAIRE_COLUMNS
from conditions.run_format.names import RunFiles, meta_named_after
from conditions.settings import comparable_settings
from conditions.study.fingerprints import table_fingerprint

# These settings leave the trials as they are. So do the answer keys, whose settings end in _key.
NO_PART_OF_IT = ("key_mapping", "show_results", "suggest_next", "source")
# A questionnaire's scoring can be mended afterwards, and is applied to all its runs.
_QUESTIONNAIRE_SCORING = ("reversed", "scale")
_FILE, _CODE, _ALL_CODE = "the conditions file", "the task's code", "the task's code or its scoring"


@dataclass(frozen=True)
class Procedure:
    facts: tuple[tuple[str, str], ...]  # Each setting or checksum, with its value as JSON.

    def differences_from(self, usual: "Procedure") -> list[str]:
        """Say in words how this one differs from another that was found together with it."""
        usual_values = dict(usual.facts)
        return [
            name if name in (_FILE, _CODE, _ALL_CODE) else f"{name} = {value} in place of {usual_values[name]}"
            for name, value in self.facts
            if value != usual_values[name]
        ]


@dataclass(frozen=True)
class _Saved:
    """The part of a meta.json that describes the procedure."""

    protocol: str
    settings: Mapping[str, Any]
    conditions_sha256: str | None
    procedure_sha256: str | None
    task_code_sha256: str | None


def find_procedures(scorer: Scorer, files: Sequence[str], run_ids: Sequence[object]) -> list[Procedure | None]:
    """Give each run's procedure, or None where it has no meta.json. Those that compare equal can be pooled."""
    distinct: list[_Saved] = []
    numbers: list[int | None] = []
    lists: dict[str, Path] = {}  # A copy of each conditions file, by the checksum of its bytes.
    for file, run_id in zip(files, run_ids, strict=True):
        saved, conditions_file = _read_saved(file, run_id)
        if saved and saved not in distinct:
            distinct.append(saved)
        numbers.append(distinct.index(saved) if saved else None)
        if saved and saved.conditions_sha256 and saved.conditions_sha256 not in lists:
            named = RunFiles.of(Path(file))
            if named and (copy := named.conditions(conditions_file)).is_file():
                lists[saved.conditions_sha256] = copy
    contents = {sha256: _content_of(scorer, copy) for sha256, copy in lists.items()} if len(lists) > 1 else {}
    facts = [_facts(scorer, saved, contents) for saved in distinct]
    procedures = _with_gaps_filled(facts, Counter(numbers))
    return [None if number is None else procedures[number] for number in numbers]


def _read_saved(file: str, run_id: object) -> tuple[_Saved | None, str]:
    """With the conditions file's name. `read_meta` checks everything, and would take four times as long."""
    path = meta_named_after(file)
    try:
        with open(path or "", "rb", buffering=0) as opened:  # noqa: PTH123 - making 10,000 Paths takes as long again.
            meta = pydantic_core.from_json(opened.read().removeprefix(b"\xef\xbb\xbf"))
        if meta["run_id"] != run_id:
            return None, ""
        segment = meta["segments"][-1]
        code = segment.get("procedure_sha256"), segment.get("task_code_sha256")
        saved = _Saved(meta["protocol"], dict(meta["settings"]), meta["conditions_sha256"], *code)
        return saved, meta["conditions_file"] or ""
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None, ""  # The report says which runs' settings are missing or damaged.


def _content_of(scorer: Scorer, copy: Path) -> str | None:
    """The same rows in another order count as the same list, as they would with another seed."""
    with contextlib.suppress(NumboothError):
        if isinstance(scorer, Questionnaire):
            headings = tuple(column.name for column in QUESTIONNAIRE_COLUMNS)
            return table_fingerprint(copy, headings, in_order=False, without=_QUESTIONNAIRE_SCORING)
        return table_fingerprint(copy, tuple(column.name for column in scorer.columns), in_order=False)
    return None


def _facts(scorer: Scorer, saved: _Saved, contents: Mapping[str, str | None]) -> dict[str, str]:
    settings = comparable_settings(scorer.saved_as, saved.protocol, saved.settings)
    passed_over = {*NO_PART_OF_IT, *scorer.level_settings(settings)}
    facts = {name: value for name, value in settings.items() if not (name in passed_over or name.endswith("_key"))}
    facts[_FILE] = contents.get(saved.conditions_sha256 or "") or saved.conditions_sha256
    if saved.procedure_sha256:
        facts[_CODE] = saved.procedure_sha256
    elif saved.task_code_sha256:
        facts[_ALL_CODE] = saved.task_code_sha256  # Numbooth 1 saved only this.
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
