"""Finding a new participant's stratum, in a study that has `stratify_by`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from analysis.records import participants
from analysis.records.files import PARTICIPANTS
from conditions.errors import NumboothError, did_you_mean, in_words
from conditions.study.study_file import Study
from conditions.tables.cells import MISSING_TEXTS
from conditions.tables.lab_columns import tidy_name
from experiments.visits.roster import details_of

_NOT_KNOWN = {*MISSING_TEXTS, "?"} - {"none"}  # As a category, "none" is an answer.


def parse_strata(study: Study, assignments: Sequence[str]) -> dict[str, str]:
    """Read the values of --stratum, each COLUMN=VALUE."""
    names = [tidy_name(name) for name in study.file.stratify_by]
    values = {}
    for assignment in assignments:
        name, _, value = assignment.partition("=")
        if tidy_name(name) not in names:
            hint = f" {did_you_mean(name, names)}" if names else ""
            raise NumboothError(f"--stratum names {name}, but the study is not stratified by that.{hint}")
        if not value.strip():
            raise NumboothError(f"--stratum needs a value, as in --stratum {name}=VALUE.")
        values[tidy_name(name)] = value
    return values


def stratum_of(study: Study, data_folder: Path, participant: str, typed: Mapping[str, str]) -> str | None:
    """Return a stratum such as "sex=female; site=north", or None if the study has none. Refuse if a value is missing.

    The values are those that were `typed`, or else those in participants.tsv.
    """
    if not study.file.stratify_by:
        return None
    saved = {tidy_name(heading): value for heading, value in details_of(data_folder, participant).items()}
    parts = []
    for name in sorted(tidy_name(name) for name in study.file.stratify_by):
        word = " ".join((typed.get(name) or saved.get(name, "")).casefold().split())
        if word in _NOT_KNOWN:
            raise NumboothError(
                f"The study is stratified by {name}, so {participant}'s is needed before their first visit. "
                f"{_where_to_give(name)}"
            )
        if name in participants.LEVELS:
            level = participants.level_meant(name, word)
            if not level:
                raise NumboothError(
                    f"{participant}'s {name} is '{word}'. The strata are {in_words(participants.LEVELS[name])}."
                )
            word = level
        parts.append(f"{name}={word}")
    return "; ".join(parts)


def _where_to_give(name: str) -> str:
    on_the_screen = "on the start screen, " if name in participants.DETAILS else ""
    return f"Give it {on_the_screen}in {PARTICIPANTS}, or with --stratum {name}=VALUE."
