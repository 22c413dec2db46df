"""Checking what a task's scorer declares, before any data depend on it. Our tasks and a lab's get the same checks."""

import dataclasses
import re
from collections.abc import Iterable
from typing import Any, NoReturn, get_args, get_origin, get_type_hints

from analysis.scorer import Score, Scorer
from analysis.scoring.summary_columns import WORKING_COLUMNS, summary_columns
from conditions.columns import NO_COLUMN, columns_of
from conditions.errors import NumboothError, did_you_mean
from conditions.study.lab_code import defined_at, mistakes_named
from conditions.trial import Stamp, Trial

_COLUMN_KINDS = (str, int, float, bool)
_PLAIN_NAME = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")
# The columns of every run's trials, and those that BIDS and the result tables add.
_TAKEN_COLUMNS = {*(column.name for column in columns_of(Stamp)), "onset", "duration", "response_time", "run_index"}
_METHODS = ("chance", "guessed", "not_done", "in_mean_time", "speeded", "counted", "complete", "details", "items")


def check_scorer(scorer: Scorer, task: str) -> None:
    """Refuse the first mistake in what a scorer declares, with its file and line."""
    with mistakes_named(type(scorer)):
        # Each check relies on those before it.
        _check_required_attributes(scorer, task)
        _check_row(scorer.row)
        _check_kinds_of_attributes(scorer)
        _check_scores(scorer)
        if scorer.takes_spoken_answers and not scorer.answer_column:
            _refuse(
                scorer.row, None, f"a row for spoken answers needs the column '{scorer.answer}', for what was said."
            )
        _check_references(scorer)


def _refuse(declaring_class: type, attribute: str | None, mistake: str) -> NoReturn:
    """Refuse a mistake, naming the line of the attribute, or else that of its class."""
    raise NumboothError(f"{defined_at(declaring_class, attribute)}: {mistake}")


def _check_required_attributes(scorer: Scorer, task: str) -> None:
    for attribute in ("name", "title", "row", "scores"):
        if not hasattr(scorer, attribute):
            _refuse(type(scorer), None, f"the scorer needs a `{attribute}`.")
    if scorer.name != task:
        _refuse(type(scorer), "name", f"the name must be that of the task's folder, '{task}'.")
    if not (isinstance(scorer.row, type) and issubclass(scorer.row, Trial)):
        _refuse(type(scorer), "row", "the row must be a class that is based on Trial.")


def _check_row(row: type[Trial]) -> None:
    if "__dataclass_fields__" not in vars(row):
        _refuse(row, None, "the row needs @dataclass(frozen=True, kw_only=True) above it.")
    annotations = get_type_hints(row)
    for field in dataclasses.fields(row):
        if field.metadata == NO_COLUMN:
            continue
        name = field.name
        if "about" not in field.metadata:
            _refuse(row, name, f'declare it as `{name}: ... = column("What it holds.")`.')
        if not _is_a_column_type(annotations[name]):
            _refuse(row, name, "a column's type is str, int, float or bool, with `| None` if it may be empty.")
        if name in _TAKEN_COLUMNS:
            _refuse(row, name, f"Numbooth has a column '{name}' of its own. Choose another name.")
        if not _PLAIN_NAME.fullmatch(name):
            _refuse(row, name, "a column's name has lower-case letters, digits and single underscores.")
        levels = field.metadata["levels"]
        is_text = annotations[name] in (str, str | None)
        if levels and not (is_text and isinstance(levels, tuple)):
            _refuse(row, name, "levels are a tuple of strings, for a column of type str.")


def _is_a_column_type(annotation: Any) -> bool:
    if get_origin(annotation) in (list, tuple, set):
        return False
    kinds = set(get_args(annotation) or [annotation]) - {type(None)}
    return len(kinds) == 1 and kinds.pop() in _COLUMN_KINDS


def _check_kinds_of_attributes(scorer: Scorer) -> None:
    if not isinstance(scorer.scores, tuple | list):
        _refuse(type(scorer), "scores", "the scores must be a tuple; a single one needs a comma after it.")
    for method in _METHODS:
        if not callable(getattr(scorer, method)):
            _refuse(type(scorer), method, f"{method} is a method: def {method}(self, runs).")
    _check_each_is_a_score(scorer, "scores", scorer.scores)
    for columns in scorer.detail_columns.values():
        _check_each_is_a_score(scorer, "detail_columns", columns)


def _check_each_is_a_score(scorer: Scorer, attribute: str, columns: Iterable[object]) -> None:
    if not all(isinstance(column, Score) for column in columns):
        _refuse(type(scorer), attribute, 'each column is a Score, such as Score("condition", "What it holds.", str).')


def _check_scores(scorer: Scorer) -> None:
    summary_names = [column.name for column in summary_columns(scorer)]
    for score in scorer.scores:
        if summary_names.count(score.name) > 1:
            _refuse(type(scorer), "scores", f"the summary already has a column '{score.name}'. Choose another name.")
        if score.name in WORKING_COLUMNS:
            _refuse(type(scorer), "scores", f"Numbooth has a column '{score.name}' of its own. Choose another name.")
        if score.main and (score.kind is str or not score.label):
            _refuse(type(scorer), "scores", f"'{score.name}' is a main score, so it must be a number and have a label.")


def _check_references(scorer: Scorer) -> None:
    """Refuse an attribute that names a column, score or detail table which the scorer does not have."""
    trial_columns = [column.name for column in scorer.columns]
    _check_names(scorer, "strata", scorer.strata, [*trial_columns, *scorer.derived_strata])
    _check_names(scorer, "own_flags", scorer.own_flags, [column.name for column in summary_columns(scorer)])
    _check_names(scorer, "curves", [curve.detail for curve in scorer.curves], list(scorer.detail_columns))
    for curve in scorer.curves:
        columns = [column.name for column in scorer.detail_columns[curve.detail]]
        for name in (curve.x, curve.y, curve.series):
            if name and name not in columns:
                _refuse(type(scorer), "curves", f"{curve.detail} has no column '{name}'. {did_you_mean(name, columns)}")


def _check_names(scorer: Scorer, attribute: str, names: Iterable[str], known: list[str]) -> None:
    if isinstance(names, str):
        _refuse(type(scorer), attribute, f"{attribute} must be a tuple; a single name needs a comma after it.")
    for name in names:
        if name not in known:
            _refuse(type(scorer), attribute, f"there is no '{name}'. {did_you_mean(name, known)}")
