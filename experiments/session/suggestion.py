"""Which task a participant might try after a single run."""

from pathlib import Path

from analysis.records.run_format.meta import Meta
from analysis.records.saved_runs import saved_runs
from analysis.scoring.loading import scorer_for
from conditions.config.wording import Wording, load_wording
from conditions.errors import NumboothError
from conditions.registry import task_names


def suggest_next_task(text: Wording, current: Meta, data_folder: Path, study_folder: Path | None) -> str:
    """Return a sentence that suggests the next task which the participant has not done, or "" for no suggestion.

    A participant in a study gets none even after a single run, since another task would be practice.
    """
    try:
        runs = saved_runs(data_folder, current.participant, None, current.simulated)
    except NumboothError:
        return ""  # What they have done cannot be known.
    metas = [meta for _, meta in runs]
    if current.step or any(meta.step for meta in metas):
        return ""

    tasks_done = {meta.task for meta in metas if meta.status == "complete" and meta.protocol != "demo"}
    tasks = task_names(study_folder)
    position = tasks.index(current.task)
    following_tasks = tasks[position + 1 :] + tasks[:position]
    for task in following_tasks:
        if task in tasks_done:
            continue
        try:
            if scorer_for(task, study_folder).has_results:
                task_text = load_wording(text.language, task, study_folder)
                return text("suggestion", title=task_text("title"), task=task)
        except NumboothError:
            continue  # The task has no title in this language.
    return ""
