"""Which task a participant might try after a single run."""

import contextlib
from pathlib import Path

from analysis.records.run_format.meta import Meta
from analysis.records.saved_runs import saved_runs
from analysis.scoring.loading import scorer_for
from conditions.config.wording import Wording, load_wording
from conditions.errors import NumboothError
from conditions.registry import task_names


def suggestion(text: Wording, current: Meta, out: Path, study_folder: Path | None) -> str:
    """A sentence, or nothing. Someone in a study gets none even after a single run, since another task is practice."""
    try:
        metas = [meta for _, meta in saved_runs(out, current.participant, None, current.simulated)]
    except NumboothError:
        return ""  # What they have done cannot be known.
    if any(meta.step for meta in (current, *metas)):
        return ""
    done = {meta.task for meta in metas if meta.status == "complete" and meta.protocol != "demo"}
    tasks = task_names(study_folder)
    at = tasks.index(current.task)
    for task in (task for task in (*tasks[at + 1 :], *tasks[:at]) if task not in done):
        with contextlib.suppress(NumboothError):  # It has no title in this language.
            if scorer_for(task, study_folder).has_results:
                return text("suggestion", title=load_wording(text.language, task, study_folder)("title"), task=task)
    return ""
