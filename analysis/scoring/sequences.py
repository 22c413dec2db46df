"""Helps scorers with order: that of a run's trials, and that of the items in one cell."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.runs import Array

GAP_WARNING = (
    "{} row(s) follow a gap in the numbers, so what came before them is not known. If the numbers count other screens "
    "too, and no trial is missing, leave that column out."
)
_ITEM = r"""["']?([\w?-]+)["']?"""
_BETWEEN_ITEMS = r"\s*[|,;\s]\s*"
_BRACKETS = ("[]", "()")


def trials_missing_before(trials: pd.DataFrame, groups: Sequence[object]) -> Array:
    """Count, for each row, the numbers that `trial` skips between the row before it in its group and itself.

    Args:
        trials: What a scorer's `derive` is given. Where it has no trial numbers, nothing counts as missing.
        groups: What makes a group within a run, such as the block. Each has a value for every row.

    Example:
        follows_gap = trials_missing_before(trials, [trials["block"]]) > 0
    """
    keys = [trials["run_index"], trials["phase"] == "practice", *groups]
    rows = pd.DataFrame({f"key{number}": np.asarray(key) for number, key in enumerate(keys)})
    key_names = list(rows)
    in_order = rows.assign(trial=trials["trial"].to_numpy()).sort_values("trial", kind="stable")
    steps = in_order.groupby(key_names, dropna=False)["trial"].diff().sort_index()
    missing: Array = (steps - 1).clip(lower=0).fillna(0).to_numpy()
    return missing


def run_keys(trials: pd.DataFrame) -> list[pd.Series]:
    """Return what groups rows into runs in a scorer's `faults`, which comes before the runs are numbered.

    Args:
        trials: What a scorer's `faults` is given.

    Example:
        rules_in_run = trials["rule"].groupby(run_keys(trials), dropna=False).transform("nunique")
    """
    return [trials[name].astype(object) for name in ("_source", "participant", "session", "run")]


def lacks_trial_number(trials: pd.DataFrame) -> tuple[pd.Series, str, str]:
    """Find the rows with no trial number in a run that has them. A scorer's `faults` yields the result.

    Args:
        trials: What a scorer's `faults` is given.

    Example:
        yield lacks_trial_number(trials)
    """
    run_has_numbers = trials["trial"].notna().groupby(run_keys(trials), dropna=False).transform("any")
    return run_has_numbers & trials["trial"].isna(), "trial", "is empty, so this trial's place in the order is unknown"


def items_in(cell: str) -> list[str] | None:
    """Split a cell that lists some items, or return None if it is not such a list.

    Args:
        cell: Such as 4|7|2, 4 7 2, [4, 7, 2] or ["F", "K"]. A cell with nothing between its characters is one item.

    Example:
        items_in("[4, 7, 2]")  # ["4", "7", "2"]
    """
    text = cell.strip()
    if text[:1] + text[-1:] in _BRACKETS:
        text = text[1:-1].strip()
        if not text:
            return []
    items = []
    for part in re.split(_BETWEEN_ITEMS, text):
        match = re.fullmatch(_ITEM, part)
        if not match:
            return None
        items.append(match[1])
    return items
