"""What a questionnaire's items are, according to its saved rows and to the study's file."""

from collections.abc import Sequence

import pandas as pd

from analysis.records.problems import Problems
from analysis.scorer import listed
from conditions.errors import NumboothError
from conditions.forms.questionnaire import SEPARATOR, Item, read_questionnaire
from conditions.study.study_file import Study

_DEFINING = ["item", "item_type", "item_text", "item_labels", "item_min", "item_max", "reversed", "scale"]


def questionnaires_of(study: Study | None, problems: Problems) -> dict[str, list[Item]]:
    found = {}
    for name, path in (study.questionnaires if study else {}).items():
        try:
            found[name] = read_questionnaire(path)
        except NumboothError as error:
            problems.add("warning", path, f"{error} Its answers were scored as they were saved.")
    return found


def rekeyed(name: str, rows: pd.DataFrame, items: Sequence[Item], problems: Problems) -> pd.DataFrame:
    """A forgotten reversal or scale can be mended in the file afterwards, for items that were shown just as it says."""
    rows, changed = rows.astype({"scale": object}), []
    for item in items:
        is_same = (rows["item"] == item.name) & (rows["item_text"] == " ".join(item.text.split()))
        is_same &= rows["item_type"] == item.type
        is_same &= rows["item_labels"].astype(object).fillna("") == SEPARATOR.join(item.labels)
        for column, end in (("item_min", item.low), ("item_max", item.high)):
            is_same &= rows[column].isna() if end is None else rows[column] == end
        scale = SEPARATOR.join(item.scales)
        differs = is_same & ((rows["reversed"] != item.is_reversed) | (rows["scale"].fillna("") != scale))
        if differs.any():
            rows.loc[differs, ["reversed", "scale"]] = [float(item.is_reversed), scale or None]
            changed.append(item.name)
    if changed:
        message = (
            f"The study's file now gives {listed(changed).replace('-', '_')} another scale or reversal than when some "
            "runs were saved. The file's were used."
        )
        problems.add("warning", name, message)
    return rows


def has_one_form(name: str, rows: pd.DataFrame, problems: Problems) -> bool:
    """Whether all the runs that were finished had the same items."""
    items = rows["item"].astype(object).groupby(rows["run_index"]).agg(frozenset)
    finished = set(items[~(items.map(len) < rows.groupby("run_index")["trials_planned"].max())])
    if len(finished) < 2:
        return True
    some = sorted(frozenset.union(*finished) - frozenset.intersection(*finished))
    message = (
        f"Only some runs had the item(s) {', '.join(some)}. A run's scales are over the items that it had, so "
        "where these are in a scale, its means may not be comparable and its sums are not. To score all runs alike, "
        "have them in the study's file with no scale."
    )
    problems.add("warning", name, message)
    return False


def items_in(name: str, rows: pd.DataFrame, problems: Problems) -> list[Item]:
    """Each in its most common form."""
    counts = rows[_DEFINING].astype(object).groupby(_DEFINING, dropna=False, sort=False).size()
    forms = counts.reset_index(name="rows").astype(object)
    if varied := list(forms.loc[forms.duplicated("item"), "item"].unique()):
        message = (
            f"These items differ between runs in their text, labels, range or scoring: {', '.join(varied)}. Each run "
            "was scored by its own, so check that they can be compared."
        )
        problems.add("warning", name, message)
    items = []
    for item, own in forms.where(forms.notna(), None).groupby("item", sort=False):
        usual = own.loc[own["rows"].astype(int).idxmax()]
        scales = dict.fromkeys(scale for cell in own["scale"].dropna() for scale in cell.split(SEPARATOR) if scale)
        items.append(
            Item(
                name=item,
                text=usual["item_text"] or item,
                type=usual["item_type"],
                low=usual["item_min"],
                high=usual["item_max"],
                is_reversed=bool(usual["reversed"]),
                scales=tuple(scales),
            )
        )
    return items
