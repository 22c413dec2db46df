"""Finding the scorer of a task or a form by its name."""

import importlib
from pathlib import Path

from analysis.scorer import Scorer
from analysis.scoring.lab_scorers import load_lab_scorer
from analysis.scoring.questionnaire import Questionnaire
from analysis.scoring.unscored_forms import CONSENT, PAGE
from conditions.registry import is_form, known_task, lab_tasks


def scorer_for(task: str, study_folder: Path | None = None) -> Scorer:
    """Load a task's scorer. A task in the study folder wins over ours of the same name."""
    if is_form(task, study_folder):
        form_scorers = {scorer.name: scorer for scorer in (PAGE, CONSENT, Questionnaire())}
        return form_scorers[task]
    lab_folder = lab_tasks(study_folder).get(known_task(task, study_folder))
    if lab_folder:
        return load_lab_scorer(lab_folder)
    scorer: Scorer = importlib.import_module(f"analysis.{task}").SCORER
    return scorer
