"""What a questionnaire's items are, according to its saved rows and to the study's file.

In each function, `name` is the questionnaire's, and `rows` are its saved answers from every run.
"""

from collections.abc import Sequence

import pandas as pd

from analysis.records.problems import Problems
from analysis.scorer import listed
from conditions.errors import NumboothError
from conditions.forms.questionnaire import SEPARATOR, Item, read_questionnaire
from conditions.study.study_file import Study

# Rows that differ in any of these columns had different versions of an item.
_ITEM_COLUMNS = ["item", "item_type", "item_text", "item_labels", "item_min", "item_max", "reversed", "scale"]


def questionnaires_of(study: Study | None, problems: Problems) -> dict[str, list[Item]]:
    """Read the items of each of a study's questionnaires. A file that cannot be used gets a warning."""
    if not study:
        return {}
    questionnaires = {}
    for name, path in study.questionnaires.items():
        try:
            questionnaires[name] = read_questionnaire(path)
        except NumboothError as error:
            problems.add("warning", path, f"{error} Its answers were scored as they were saved.")
    return questionnaires


def with_scoring_of_file(name: str, rows: pd.DataFrame, items: Sequence[Item], problems: Problems) -> pd.DataFrame:
    """Give the rows the reversals and scales that the questionnaire's file has now.

    So a forgotten reversal or scale can be mended afterwards, but only for items that were shown as the file says.
    """
    rows = rows.astype({"scale": object})
    changed_items = []
    for item in items:
        scale = SEPARATOR.join(item.scales)
        was_scored_otherwise = (rows["reversed"] != item.is_reversed) | (rows["scale"].fillna("") != scale)
        is_to_change = _was_shown_as(item, rows) & was_scored_otherwise
        if is_to_change.any():
            rows.loc[is_to_change, ["reversed", "scale"]] = [float(item.is_reversed), scale or None]
            changed_items.append(item.name)
    if changed_items:
        item_names = listed(changed_items).replace("-", "_")
        message = (
            f"The study's file now gives {item_names} another scale or reversal than when some "
            "runs were saved. The file's were used."
        )
        problems.add("warning", name, message)
    return rows


def _was_shown_as(item: Item, rows: pd.DataFrame) -> pd.Series:
    """Say for each row whether it is of this item, with the same text, type, labels and range."""
    is_same = rows["item"] == item.name
    is_same &= rows["item_text"] == " ".join(item.text.split())
    is_same &= rows["item_type"] == item.type
    is_same &= rows["item_labels"].astype(object).fillna("") == SEPARATOR.join(item.labels)
    for column, limit in (("item_min", item.low), ("item_max", item.high)):
        if limit is None:
            is_same &= rows[column].isna()
        else:
            is_same &= rows[column] == limit
    return is_same


def runs_had_same_items(name: str, rows: pd.DataFrame, problems: Problems) -> bool:
    """Say whether all the runs that were finished had the same items, and warn if not."""
    items_by_run = rows["item"].astype(object).groupby(rows["run_index"]).agg(frozenset)
    is_unfinished = items_by_run.map(len) < rows.groupby("run_index")["trials_planned"].max()
    item_sets = set(items_by_run[~is_unfinished])
    if len(item_sets) < 2:
        return True
    only_in_some = sorted(frozenset.union(*item_sets) - frozenset.intersection(*item_sets))
    message = (
        f"Only some runs had the item(s) {', '.join(only_in_some)}. A run's scales are over the items that it had, so "
        "where these are in a scale, its means may not be comparable and its sums are not. To score all runs alike, "
        "have them in the study's file with no scale."
    )
    problems.add("warning", name, message)
    return False


def saved_items(name: str, rows: pd.DataFrame, problems: Problems) -> list[Item]:
    """List the items that the rows describe, each in its most common version. Warn of items with several."""
    counts = rows[_ITEM_COLUMNS].astype(object).groupby(_ITEM_COLUMNS, dropna=False, sort=False).size()
    versions = counts.reset_index(name="n_rows").astype(object)
    varied_items = list(versions.loc[versions.duplicated("item"), "item"].unique())
    if varied_items:
        message = (
            f"These items differ between runs in their text, labels, range or scoring: {', '.join(varied_items)}. "
            "Each run was scored by its own, so check that they can be compared."
        )
        problems.add("warning", name, message)
    versions = versions.where(versions.notna(), None)
    return [_usual_item(item, item_versions) for item, item_versions in versions.groupby("item", sort=False)]


def _usual_item(item_name: str, versions: pd.DataFrame) -> Item:
    """Make an item from its most common version, with every scale that any version is in."""
    usual = versions.loc[versions["n_rows"].astype(int).idxmax()]
    scales = []
    for cell in versions["scale"].dropna():
        scales += [scale for scale in cell.split(SEPARATOR) if scale]
    return Item(
        name=item_name,
        text=usual["item_text"] or item_name,
        type=usual["item_type"],
        low=usual["item_min"],
        high=usual["item_max"],
        is_reversed=bool(usual["reversed"]),
        scales=tuple(dict.fromkeys(scales)),
    )
