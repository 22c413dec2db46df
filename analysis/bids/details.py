"""The details of participants that a study shares, such as age, in BIDS's own levels and units."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from analysis.records import participants
from analysis.records.participants import LEVELS
from conditions.errors import NumboothError, did_you_mean, in_words
from conditions.study.study_file import Sharing
from conditions.tables.cells import MISSING_TEXTS
from conditions.tables.lab_columns import tidy_name
from conditions.tables.numerals import possible_numbers

OLDEST_SHARED = 89  # BIDS caps an age here, since a greater one can identify someone.
OLDEST_POSSIBLE = 120
_NOT_SAID = ("unknown", "not given", "prefer not to say", "keine angabe")


@dataclass(frozen=True)
class SharedDetails:
    """Divides the columns of participants.tsv into those that leave the lab and those that stay."""

    table: pd.DataFrame  # What may leave, by participant.
    withheld_columns: list[str]  # The headings of the filled columns that stay.


def select_details(details: Mapping[str, Mapping[str, str]], sharing: Sharing, with_notes: bool) -> SharedDetails:
    """Select the details that the study file shares. `details` has each participant's cells by their headings."""
    lab_table = pd.DataFrame.from_dict(dict(details), orient="index", dtype=object)
    lab_table = lab_table.where(lab_table != participants.MISSING)
    # In reverse, so that the first of two headings with the same tidy name is the one that is kept.
    heading_by_name = {tidy_name(heading): heading for heading in reversed(lab_table.columns)}

    wanted_names = [tidy_name(name) for name in sharing.columns]
    if with_notes:
        wanted_names += [heading for heading in lab_table.columns if participants.NOTES.fullmatch(heading)]
    for name in wanted_names:
        if name not in heading_by_name and name not in participants.DETAILS:
            hint = did_you_mean(name, list(heading_by_name))
            raise NumboothError(f"The study file shares the column {name}, which participants.tsv lacks. {hint}")

    shared_columns = {name: lab_table[heading_by_name[name]] for name in wanted_names if name in heading_by_name}
    shared_table = _in_bids_form(pd.DataFrame(shared_columns, index=lab_table.index))

    shared_headings = [heading_by_name[name] for name in shared_columns]
    filled_headings = [heading for heading in lab_table.columns if lab_table[heading].notna().any()]
    withheld_columns = [heading for heading in filled_headings if heading not in shared_headings]
    return SharedDetails(shared_table, withheld_columns)


def _in_bids_form(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table with age, sex and handedness as BIDS wants them. Refuse any cell that cannot be converted."""
    table = table.copy()
    faults = []
    for name in table.columns:
        if name != "age" and name not in LEVELS:
            continue
        converted = {}
        for participant, cell in table[name].dropna().items():
            word = cell.strip().casefold()
            if word in MISSING_TEXTS or word in _NOT_SAID:
                continue
            value = _bids_age(word) if name == "age" else participants.level_meant(name, word)
            if value:
                converted[participant] = value
            else:
                needed = "a number of years" if name == "age" else f"one of {in_words(LEVELS[name])}"
                faults.append(f"  {participant}'s {name} is '{cell}', and BIDS needs {needed}.")
        table[name] = pd.Series(converted, dtype=object)
    if faults:
        raise NumboothError("\n".join(["Correct these cells of participants.tsv, or write n/a in them:", *faults]))
    return table


def _bids_age(text: str) -> str | None:
    """Return an age in years, capped. Return None unless the text can be read as exactly one possible age."""
    possible_ages = [years for years in possible_numbers(text) if 0 < years <= OLDEST_POSSIBLE]
    if len(possible_ages) != 1:
        return None
    return f"{min(possible_ages[0], OLDEST_SHARED):g}"


def describe_columns(names: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Return the content of participants.json for these columns."""
    meanings = {"arm": "Study arm.", "simulated": "1 for a model participant.", **participants.DETAILS}
    descriptions: dict[str, dict[str, Any]] = {}
    for name in names:
        if name == "age":
            descriptions[name] = {"Description": f"Age in years, capped at {OLDEST_SHARED}.", "Units": "year"}
        else:
            descriptions[name] = {"Description": meanings.get(name, "Given by the lab.")}
        if name in LEVELS:
            descriptions[name]["Levels"] = {level: level.capitalize() for level in LEVELS[name]}
    return descriptions
