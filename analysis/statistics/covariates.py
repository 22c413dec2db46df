"""The analysis plan's covariates, from participants' details and their scores and answers at the baseline."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from analysis.records.files import PARTICIPANTS
from analysis.statistics.ancova import Unsupported
from analysis.statistics.people import impossible_numbers
from analysis.statistics.sample import Sample
from conditions.errors import did_you_mean
from conditions.tables.cells import MISSING_TEXTS
from conditions.tables.lab_columns import tidy_name
from conditions.tables.numerals import possible_numbers

_NO_CATEGORY = {*MISSING_TEXTS, "?"} - {"none"}  # As a category, "none" is an answer.


@dataclass(frozen=True)
class _Candidate:
    """A column that the analysis plan could name as a covariate."""

    values: pd.Series  # By participant.
    is_answer: bool = False  # To a questionnaire. Nobody typed its options, so they hold no slips.


def covariates_of(sample: Sample) -> pd.DataFrame:
    """Return a column for each covariate, by participant, or raise Unsupported. A column of text holds categories."""
    if not sample.plan.written.covariates:
        return pd.DataFrame(index=sample.people.index)
    candidates = _details(sample) | _baseline_scores_and_answers(sample)
    covariates = {}
    for written_name in sample.plan.written.covariates:
        name = tidy_name(written_name)
        _check_has_values(name, candidates)
        values = candidates[name].values
        if pd.api.types.is_float_dtype(values):
            if name in sample.people:
                _check_numbers(name, values)
        elif not candidates[name].is_answer:
            values = checked_categories(f"the covariate {name}", values)
        covariates[name] = values
    return pd.DataFrame(covariates)


def _details(sample: Sample) -> dict[str, _Candidate]:
    """Return the columns from the roster and the participants file."""
    # A slip in the details of a participant who does not count stops nothing.
    details = sample.people.drop(columns="arm").where(sample.why_not_counted.isna(), axis=0)
    candidates = {name: _Candidate(values) for name, values in details.items()}
    # A row of the Latin square is a category, although it has a number.
    orders = details["order"].map("order {:g}".format, na_action="ignore").astype(object)
    candidates["order"] = _Candidate(orders)
    return candidates


def _baseline_scores_and_answers(sample: Sample) -> dict[str, _Candidate]:
    """Return each outcome and each questionnaire answer at the baseline, under its name in people.csv."""
    candidates = {}
    for measure in sample.measures:
        answers = [score for score in measure.scorer.scores if score.is_answer]
        for score in (*measure.outcomes, *answers):
            values = measure.answers(score, sample.baseline)
            if len(values):
                name = measure.column(score.name, sample.baseline)
                candidates[name] = _Candidate(values.reindex(sample.people.index), score.is_answer)
    return candidates


def _check_has_values(name: str, candidates: Mapping[str, _Candidate]) -> None:
    usable = [other for other, candidate in candidates.items() if candidate.values.notna().any()]
    if name in usable:
        return
    hint = "" if name in candidates else f" {did_you_mean(name, usable)}"
    raise Unsupported(
        f"nobody has a value of the covariate {name}. Add it to {PARTICIPANTS}, or take it out of the plan.{hint}"
    )


def _check_numbers(name: str, values: pd.Series) -> None:
    impossible = impossible_numbers(name, values)
    if len(impossible):
        raise Unsupported(
            f"the covariate {name} is {impossible.iloc[0]:g} for {impossible.index[0]}, which cannot be right. Correct "
            f"it in {PARTICIPANTS}, or write n/a if it is not known"
        )


def checked_categories(subject: str, cells: pd.Series) -> pd.Series:
    """Empty the cells that mean "not known", and refuse a slip of the hand that would otherwise become a category.

    `subject` names the column in a refusal, as "the covariate site" does.
    """
    is_unknown = cells.astype(str).str.casefold().isin(_NO_CATEGORY)
    cells = cells.astype(object).where(~is_unknown)
    participant_with = {cell: participant for participant, cell in cells.dropna().items()}
    numerals = [cell for cell in participant_with if possible_numbers(cell)]
    words = [cell for cell in participant_with if not possible_numbers(cell)]
    if numerals and words:
        word = words[0]
        raise Unsupported(
            f"{subject} has numbers, but for {participant_with[word]} it is '{word}'. Correct {PARTICIPANTS}"
        )
    # A few numerals are codes for categories. Many different ones are measurements that were not read as numbers.
    if len(numerals) > len(cells.dropna()) / 2:
        raise Unsupported(
            f"{subject} has numerals such as '{numerals[0]}' that are not plain numbers. Write them "
            "without leading zeros or thousands separators"
        )
    first_spellings: dict[str, str] = {}
    for word in words:
        first_spelling = first_spellings.setdefault(word.casefold(), word)
        if first_spelling != word:
            raise Unsupported(
                f"{subject} has both '{first_spelling}' and '{word}'. Spell them alike in the table of participants"
            )
    return cells
