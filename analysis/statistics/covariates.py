"""The plan's covariates, from people's details and their scores and answers at the baseline."""

import pandas as pd

from analysis.records.files import PARTICIPANTS
from analysis.statistics.ancova import Unsupported
from analysis.statistics.people import impossible_numbers
from analysis.statistics.sample import Sample
from conditions.errors import nearest
from conditions.tables.cells import MISSING
from conditions.tables.lab_columns import tidy_name
from conditions.tables.numerals import readings

_NO_CATEGORY = {*MISSING, "?"} - {"none"}  # As a category, "none" is an answer.


def covariates_of(sample: Sample) -> pd.DataFrame:
    """By participant. A column of text holds categories."""
    if not sample.plan.written.covariates:
        return pd.DataFrame(index=sample.people.index)
    # A slip in the details of someone who does not count stops nothing.
    known = dict(sample.people.drop(columns="arm").where(sample.why_not_counted.isna(), axis=0).items())
    answers = set()  # Nobody typed these options, so they hold no slips.
    known["order"] = known["order"].map("order {:g}".format, na_action="ignore").astype(object)
    for measure in sample.measures:
        for score in (*measure.outcomes, *(one for one in measure.scorer.scores if one.is_answer)):
            if len(values := measure.answers(score, sample.baseline)):
                name = measure.column(score.name, sample.baseline)
                known[name] = values.reindex(sample.people.index)
                if score.is_answer:
                    answers.add(name)
    chosen = {}
    for name in map(tidy_name, sample.plan.written.covariates):
        if name not in known or known[name].isna().all():
            usable = [other for other, values in known.items() if values.notna().any()]
            hint = f" {nearest(name, usable)}" if name not in known else ""
            raise Unsupported(
                f"nobody has a value of the covariate {name}. Add it to {PARTICIPANTS}, or take it out of the "
                f"plan.{hint}"
            )
        if name in sample.people and pd.api.types.is_float_dtype(known[name]):
            for participant, value in impossible_numbers(name, known[name]).items():
                raise Unsupported(
                    f"the covariate {name} is {value:g} for {participant}, which cannot be right. Correct it in "
                    f"{PARTICIPANTS}, or write n/a if it is not known"
                )
        is_ready = name in answers or pd.api.types.is_float_dtype(known[name])
        chosen[name] = known[name] if is_ready else _categories(name, known[name])
    return pd.DataFrame(chosen)


def _categories(name: str, cells: pd.Series) -> pd.Series:
    """Refused where a slip of the hand would otherwise become a category."""
    cells = cells.astype(object).where(~cells.astype(str).str.casefold().isin(_NO_CATEGORY))
    owner = {cell: participant for participant, cell in cells.dropna().items()}
    numbers, words = [cell for cell in owner if readings(cell)], [cell for cell in owner if not readings(cell)]
    if numbers and words:
        raise Unsupported(
            f"the covariate {name} has numbers, but for {owner[words[0]]} it is '{words[0]}'. Correct {PARTICIPANTS}"
        )
    if len(numbers) > len(cells.dropna()) / 2:
        raise Unsupported(
            f"the covariate {name} has numerals such as '{numbers[0]}' that are not plain numbers. Write them "
            "without leading zeros or thousands separators"
        )
    first_spelling: dict[str, str] = {}
    for word in words:
        if (other := first_spelling.setdefault(word.casefold(), word)) != word:
            raise Unsupported(
                f"the covariate {name} has both '{other}' and '{word}'. Spell them alike in {PARTICIPANTS}"
            )
    return cells
