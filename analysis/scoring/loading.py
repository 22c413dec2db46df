"""Finding the scorer of a task or a form by its name."""

import functools
import importlib
from collections.abc import Mapping
from pathlib import Path

from analysis.scorer import Scorer
from analysis.scoring.declarations import check_scorer
from analysis.scoring.questionnaire import Questionnaire
from analysis.scoring.unscored_forms import CONSENT, PAGE
from conditions.registry import IMPORTERS, is_form, known_task, lab_tasks, modules_of
from conditions.study.fingerprints import SCORING_FILE
from conditions.study.lab_code import is_lab_code, load_declared
from conditions.tables.importing import Importer


def scorer_for(task: str, study_folder: Path | None = None) -> Scorer:
    """Load a task's scorer. A task in the study folder wins over ours of the same name."""
    if is_form(task, study_folder):
        form_scorers = {scorer.name: scorer for scorer in (PAGE, CONSENT, Questionnaire())}
        return form_scorers[task]
    lab_folder = lab_tasks(study_folder).get(known_task(task, study_folder))
    if not lab_folder:
        return _our_scorer(task)
    scorer = load_declared(lab_folder / SCORING_FILE, "SCORER", Scorer)  # type: ignore[type-abstract]
    check_scorer(scorer, task)
    return scorer


@functools.cache
def _our_scorer(task: str) -> Scorer:
    scorer: Scorer = importlib.import_module(modules_of(task)["scoring"]).SCORER
    check_scorer(scorer, task)
    return scorer


def importers_for(scorers: Mapping[str, Scorer]) -> list[Importer]:
    """Return the readers of other programs' logs, for those of our tasks that are among these scorers."""
    importers = []
    for task, module in IMPORTERS.items():
        if task in scorers and not is_lab_code(scorers[task]):
            importers.append(importlib.import_module(module).read_log)
    return importers
