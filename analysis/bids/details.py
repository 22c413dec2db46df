"""The details of people that a study shares, in BIDS's own levels and units."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pandas as pd

from analysis.records import participants
from conditions.errors import NumboothError, in_words, nearest
from conditions.study.study_file import Sharing
from conditions.tables.cells import MISSING
from conditions.tables.lab_columns import tidy_name
from conditions.tables.numerals import readings

OLDEST_SHARED = 89  # BIDS caps an age here, since a greater one can identify someone.
OLDEST_POSSIBLE = 120
# Each level of BIDS, with how people type it in the languages that we ship.
LEVELS: dict[str, dict[str, tuple[str, ...]]] = {
    "sex": {
        "female": ("f", "w", "woman", "girl", "weiblich", "frau"),
        "male": ("m", "man", "boy", "männlich", "mann"),
        "other": ("o", "d", "x", "diverse", "divers", "non-binary", "nonbinary", "intersex"),
    },
    "handedness": {
        "right": ("r", "right-handed", "right handed", "rechts", "rechtshändig"),
        "left": ("l", "left-handed", "left handed", "links", "linkshändig"),
        "ambidextrous": ("a", "both", "mixed", "beide", "beidhändig"),
    },
}
_NOT_SAID = ("unknown", "not given", "prefer not to say", "keine angabe")


def shared_details(
    details: Mapping[str, Mapping[str, str]], sharing: Sharing, with_notes: bool
) -> tuple[pd.DataFrame, list[str]]:
    """Give, by participant, the details that may leave. Also name the filled columns that stay in the lab."""
    given = pd.DataFrame.from_dict(dict(details), orient="index", dtype=object)
    given = given.where(given != participants.MISSING)
    headings = {tidy_name(heading): heading for heading in reversed(given.columns)}
    wanted = [tidy_name(name) for name in sharing.columns]
    if with_notes:
        wanted += [name for name in given if participants.NOTES.fullmatch(name)]
    for name in (name for name in wanted if name not in headings and name not in participants.DETAILS):
        raise NumboothError(
            f"The study file shares the column {name}, which participants.tsv lacks. {nearest(name, list(headings))}"
        )
    shared = pd.DataFrame({name: given[headings[name]] for name in wanted if name in headings}, given.index)
    faults: list[str] = []
    for name in (name for name in shared if name in ("age", *LEVELS)):
        shared[name] = pd.Series(_in_bids_form(name, shared[name].dropna().to_dict(), faults), dtype=object)
    if faults:
        raise NumboothError("\n".join(["Correct these cells of participants.tsv, or write n/a in them:", *faults]))
    chosen = [headings[name] for name in shared]
    return shared, [heading for heading in given if heading not in chosen and given[heading].notna().any()]


def _in_bids_form(name: str, cells: Mapping[str, str], faults: list[str]) -> dict[str, str]:
    converted = {}
    for participant, cell in cells.items():
        word = cell.strip().casefold()
        if word in MISSING or word in _NOT_SAID:
            continue
        if value := _age(word) if name == "age" else _level(word, LEVELS[name]):
            converted[participant] = value
        else:
            allowed = "a number of years" if name == "age" else f"one of {in_words(LEVELS[name])}"
            faults.append(f"  {participant}'s {name} is '{cell}', and BIDS needs {allowed}.")
    return converted


def _age(text: str) -> str | None:
    possible = [years for years in readings(text) if 0 < years <= OLDEST_POSSIBLE]
    return f"{min(possible[0], OLDEST_SHARED):g}" if len(possible) == 1 else None


def _level(word: str, levels: Mapping[str, Collection[str]]) -> str | None:
    return next((level for level, spellings in levels.items() if word == level or word in spellings), None)


def described(names: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Give participants.json for these columns."""
    about = {"arm": "Study arm.", "simulated": "1 for a model participant.", **participants.DETAILS}
    found: dict[str, dict[str, Any]] = {name: {"Description": about.get(name, "Given by the lab.")} for name in names}
    if "age" in found:
        found["age"] = {"Description": f"Age in years, capped at {OLDEST_SHARED}.", "Units": "year"}
    for name in found.keys() & LEVELS.keys():
        found[name]["Levels"] = {level: level.capitalize() for level in LEVELS[name]}
    return found
