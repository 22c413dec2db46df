"""Dividing a sample by its arms, or by a column of participants.tsv."""

from dataclasses import dataclass

import pandas as pd

from analysis.records.files import PARTICIPANTS
from analysis.records.participants import level_meant
from analysis.statistics.ancova import Unsupported
from analysis.statistics.covariates import checked_categories
from analysis.statistics.factors import Factor, as_level, as_levels, make_factor
from analysis.statistics.people import impossible_numbers
from analysis.statistics.sample import Sample
from conditions.errors import did_you_mean
from conditions.tables.lab_columns import tidy_name

MOST_GROUPS = 8
_USUAL_REFERENCES = ("control", "controls", "kontrolle", "kontrollgruppe")


@dataclass(frozen=True)
class Grouping:
    """Holds a factor between people."""

    factor: Factor
    group_of: pd.Series  # By participant, for those who count and have a group.
    reference: str | None  # The control group, if the plan names one or a group is called so.


def group_by(sample: Sample, name: str) -> Grouping:
    """Divide the participants who count by a column of people.csv, or raise Unsupported."""
    # A slip in the details of a participant who does not count stops nothing.
    people = sample.people.loc[sample.counted(sample.people.index)]
    usable = [column for column in people if people[column].notna().any()]
    if name not in usable:
        hint = f" {did_you_mean(name, usable)}" if usable else ""
        raise Unsupported(f"nobody has a value of {name}. Give {PARTICIPANTS} a column of that name.{hint}")

    cells = people[name]
    if pd.api.types.is_float_dtype(cells):
        _refuse_codes_for_missing(name, cells)
    elif name not in ("arm", "order"):
        spelt_alike = cells.map(lambda cell: level_meant(name, cell.casefold()) or cell, na_action="ignore")
        cells = checked_categories(name, spelt_alike)
    group_of = as_levels(cells.dropna())
    if group_of.nunique() > MOST_GROUPS:
        raise Unsupported(
            f"{name} has {group_of.nunique()} different values, and a factor between people has at most {MOST_GROUPS}. "
            "For a measurement, look at correlations.csv, or add a column that sorts people into groups"
        )

    groups = list(group_of.unique())
    reference = _reference_of(sample, name, groups)
    order = [reference] if reference else []
    if name == "arm":
        order += sample.arms
    return Grouping(make_factor(name, groups, sample.plan.written, order=order), group_of, reference)


def planned_references(sample: Sample) -> dict[str, str]:
    """Return the control group that the plan names for each factor."""
    return {tidy_name(name): as_level(group) for name, group in sample.plan.written.reference.items()}


def _reference_of(sample: Sample, name: str, groups: list[str]) -> str | None:
    planned = planned_references(sample).get(name)
    if planned is not None:
        if planned not in groups and len(groups) > 1:
            raise Unsupported(f"nobody's {name} is '{planned}', the plan's reference. {did_you_mean(planned, groups)}")
        return planned
    if name == "arm":
        return sample.control
    return next((group for group in groups if group.casefold() in _USUAL_REFERENCES), None)


def _refuse_codes_for_missing(name: str, cells: pd.Series) -> None:
    codes = impossible_numbers(name, cells)
    if len(codes):
        raise Unsupported(
            f"{name} is {codes.iloc[0]:g} for {codes.index[0]}, which cannot be right. Correct it in {PARTICIPANTS}, "
            "or write n/a if it is not known"
        )
