"""A lab's own scorer, with what it declares checked before any data depend on it."""

import dataclasses
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

from analysis.scorer import Score, Scorer
from analysis.scoring.summary_columns import summary_columns
from conditions.columns import columns_of
from conditions.errors import NumboothError, nearest
from conditions.study.fingerprints import SCORING_FILE
from conditions.study.lab_code import defined_at, load_declared, mistakes_named
from conditions.trial import Stamp, Trial

_KINDS = (str, int, float, bool)
_PLAIN_NAME = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")
# Beside the columns of every run, those that BIDS and the result tables add.
_TAKEN = {*(column.name for column in columns_of(Stamp)), "onset", "duration", "response_time", "run_index"}
_METHODS = ("chance", "guessed", "not_done", "in_mean_time", "speeded", "counted", "complete", "details", "items")
Mistake = tuple[Any, str | None, str]  # The class, its attribute, and what is wrong.


def load_lab_scorer(folder: Path) -> Scorer:
    scorer = load_declared(folder / SCORING_FILE, "SCORER", Scorer)  # type: ignore[type-abstract]
    with mistakes_named(type(scorer)):
        for where, attribute, what in _mistakes(scorer, folder.name):
            raise NumboothError(f"{defined_at(where, attribute)}: {what}")
    return scorer


def _mistakes(scorer: Scorer, name: str) -> Iterator[Mistake]:
    """Each check relies on those before it."""
    kind = type(scorer)
    for attribute in ("name", "title", "row", "scores"):
        if not hasattr(scorer, attribute):
            yield kind, None, f"the scorer needs a `{attribute}`."
    if scorer.name != name:
        yield kind, "name", f"the name must be that of the task's folder, '{name}'."
    if not (isinstance(scorer.row, type) and issubclass(scorer.row, Trial)):
        yield kind, "row", "the row must be a class that is based on Trial."
    yield from _row_mistakes(scorer.row)
    if not isinstance(scorer.scores, tuple | list):
        yield kind, "scores", "the scores must be a tuple; a single one needs a comma after it."
    for method in _METHODS:
        if not callable(getattr(scorer, method)):
            yield kind, method, f"{method} is a method: def {method}(self, runs)."
    for attribute, tables in (("scores", [scorer.scores]), ("detail_columns", scorer.detail_columns.values())):
        if not all(isinstance(score, Score) for table in tables for score in table):
            yield kind, attribute, 'each column is a Score, such as Score("condition", "What it holds.", str).'
    summary = [column.name for column in summary_columns(scorer)]
    for score in scorer.scores:
        if summary.count(score.name) > 1:
            yield kind, "scores", f"the summary already has a column '{score.name}'. Choose another name."
        if score.main and (score.kind is str or not score.label):
            yield kind, "scores", f"'{score.name}' is a main score, so it must be a number and have a label."
    columns = [column.name for column in scorer.columns]
    named = {
        "strata": (scorer.strata, columns),
        "own_flags": (scorer.own_flags, summary),
        "curves": ([curve.detail for curve in scorer.curves], list(scorer.detail_columns)),
    }
    for attribute, (names, valid) in named.items():
        if isinstance(names, str):
            yield kind, attribute, f"{attribute} must be a tuple; a single name needs a comma after it."
        for unknown in (one for one in names if one not in valid):
            yield kind, attribute, f"there is no '{unknown}'. {nearest(unknown, valid)}"
    for curve in scorer.curves:
        valid = [score.name for score in scorer.detail_columns[curve.detail]]
        for unknown in (name for name in (curve.x, curve.y, curve.series) if name and name not in valid):
            yield kind, "curves", f"{curve.detail} has no column '{unknown}'. {nearest(unknown, valid)}"


def _row_mistakes(row: type[Trial]) -> Iterator[Mistake]:
    if "__dataclass_fields__" not in vars(row):
        yield row, None, "the row needs @dataclass(frozen=True, kw_only=True) above it."
    types = get_type_hints(row)
    for field in dataclasses.fields(row):
        kinds = set(get_args(types[field.name]) or [types[field.name]]) - {type(None)}
        if "about" not in field.metadata:
            yield row, field.name, f'declare it as `{field.name}: ... = column("What it holds.")`.'
        if len(kinds) > 1 or kinds.pop() not in _KINDS or get_origin(types[field.name]) in (list, tuple, set):
            yield row, field.name, "a column's type is str, int, float or bool, with `| None` if it may be empty."
        if field.name in _TAKEN:
            yield row, field.name, f"Numbooth has a column '{field.name}' of its own. Choose another name."
        if not _PLAIN_NAME.fullmatch(field.name):
            yield row, field.name, "a column's name has lower-case letters, digits and single underscores."
        levels = field.metadata["levels"]
        if levels and not (types[field.name] in (str, str | None) and isinstance(levels, tuple)):
            yield row, field.name, "levels are a tuple of strings, for a column of type str."
