"""What the operator is told after a visit: its steps, scores and flags, in words."""

import re
from pathlib import Path

from analysis.records.data_folder import DataFolder
from analysis.records.problems import Problems
from analysis.records.run_format.meta import Meta
from analysis.records.run_format.names import RunFiles
from analysis.records.saved_runs import saved_runs
from analysis.report.formatting import Table
from analysis.scorer import Scorer
from analysis.scoring.loading import scorer_for
from analysis.scoring.quality import all_flags
from analysis.scoring.questionnaire import Questionnaire
from conditions.study.allocation import ordered_steps
from conditions.study.study_file import Study
from experiments.session.kept_results import Result, results_by_step
from experiments.visits.schedule import has_declined
from experiments.visits.timetable import timetable


def title_of(study: Study, name: str) -> str:
    """A step's own name could give the arm away, and so could that of a questionnaire that only some arms get."""
    step = study.step(name)
    given = [
        {study.step(one).scored_as for visit in arm.visits for one in visit.steps} for arm in study.file.arms.values()
    ]
    if step.questionnaire and all(step.scored_as in own for own in given):
        return Questionnaire(step.scored_as).title
    return scorer_for(step.task, study.folder).title


def flags_in_words(scorer: Scorer, flags: str | None) -> str:
    meanings = all_flags([scorer])
    words = [re.sub(r" \(.*\)|^if ", "", meanings[flag]) for flag in (flags or "").split()]
    text = "; ".join(words)
    return text[:1].upper() + text[1:]


def remarks_on(result: Result) -> str:
    """Say what is flagged in a run, and what follows for whether it counts."""
    return ". ".join(filter(None, [flags_in_words(result.scorer, result.score["flags"]), result.verdict]))


def visit_table(study: Study, out: Path, participant: str, session: int) -> Table:
    """Make the table of how each step of one visit went."""
    entry = DataFolder(out).place_of(participant)
    runs = saved_runs(out, participant, None)
    steps, caption = list(study.opening()), participant
    if not entry:
        session = 1
    for slot in timetable(study, entry.arm, [meta for _, meta in runs]) if entry else ():
        if entry and slot.session == session:
            steps = ordered_steps(study, slot.visit, entry.order)
            caption = f"{participant}, visit {slot.number} ({slot.visit.timepoint})"
    own = sorted((run for run in runs if run[1].session == session and run[1].step), key=lambda run: run[1].run)
    latest = {meta.step: (files, meta) for files, meta in own}
    problems = Problems()
    results = results_by_step([files for files, _ in own], study.folder, problems)
    shown = [name for name in steps if not study.step(name).page or len(steps) == 1]
    rows = [[title_of(study, name), *_cells(latest.get(name), results.get(name))] for name in shown]
    note = " ".join([*(one.message for one in problems.errors), f"Saved in {own[0][0].folder}." if own else ""])
    return Table(caption, ["Step", "State", "Scores", "Flags"], rows, 4, note.strip())


def _cells(latest: tuple[RunFiles, Meta] | None, result: Result | None) -> tuple[str, str, str]:
    if not latest:
        return "not begun", "", ""
    if latest[1].status != "complete":
        return "unfinished; can be resumed", "", ""
    if not result:
        return "declined" if has_declined(*latest) else "done", "", ""
    return "done", result.main_figures, remarks_on(result)
