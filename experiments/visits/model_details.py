"""Made-up details for model participants, so that a rehearsal can try the study's groups, strata and correlations."""

from analysis.records import participants
from analysis.statistics.factors import as_level
from analysis.statistics.people import ROSTER_COLUMNS
from conditions.seeds import stream
from conditions.study.analysis_plan import AnalysisPlan
from conditions.study.study_file import Study
from conditions.tables.lab_columns import tidy_name
from experiments.visits.steps import step_names

NUMBERS_FROM_TO = (18, 60)


def model_details(study: Study, number: int) -> dict[str, str]:
    """Return the cells of participants.tsv for the model with this number. They have no bearing on its answers."""
    plan = study.file.analysis or AnalysisPlan()
    categories = [*study.file.stratify_by, *plan.reference]
    others: list[str] = []
    for design in plan.designs:
        categories += design.between
        if design.between:
            others += plan.covariates
    for pair in plan.correlations:
        others += [pair.x, pair.y]

    details = {}
    turn = number - 1
    for name in _details_among(categories, study):
        levels = _levels_of(name, plan)
        turn, position = divmod(turn, len(levels))  # So the models go through every combination in turn.
        details[name] = levels[position]
    for name in _details_among(others, study):
        rng = stream(study.file.seed, "details", name, number)
        made_up = rng.choice(_levels_of(name, plan)) if name in participants.LEVELS else rng.randint(*NUMBERS_FROM_TO)
        details.setdefault(name, str(made_up))
    return details


def _details_among(names: list[str], study: Study) -> list[str]:
    """Leave out the names of scores, and of what the roster has."""
    score_prefixes = tuple(f"{study.step(step).scored_as}_" for step in step_names(study))
    in_roster = [column.name for column in ROSTER_COLUMNS]
    tidy_names = dict.fromkeys(tidy_name(name) for name in names)
    return [name for name in tidy_names if name not in in_roster and not name.startswith(score_prefixes)]


def _levels_of(name: str, plan: AnalysisPlan) -> list[str]:
    """Return the groups that the plan names for a column, with made-up ones to make at least two."""
    levels = [as_level(group) for column, group in plan.reference.items() if tidy_name(column) == name]
    for column, planned in plan.levels.items():
        if tidy_name(column) == name:
            levels += map(as_level, planned)
    levels = list(dict.fromkeys(levels))
    are_codes = bool(levels) and levels[0].isdecimal()
    spare = participants.LEVELS.get(name) or (["1", "2"] if are_codes else ["model_a", "model_b"])
    levels += [level for level in spare if level not in levels][: max(0, 2 - len(levels))]
    return levels
