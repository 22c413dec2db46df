"""What the operator is told after a visit: its steps, scores and flags, in words."""

import re
from collections.abc import Mapping
from pathlib import Path

from analysis.forms.questionnaire import Questionnaire
from analysis.reading.problems import Problems
from analysis.reading.roster import read_roster
from analysis.report.formatting import Table
from analysis.scorer import Scorer, scorer_for
from analysis.statistics.quality import all_flags
from conditions.run_format.meta import Meta
from conditions.run_format.names import RunFiles
from conditions.study.allocation import ordered_steps
from conditions.study.ids import folded
from conditions.study.study_file import Study
from experiments.session.kept_results import Result, results_of
from experiments.session.resume import saved_runs
from experiments.study.schedule import has_declined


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


def visit_table(study: Study, out: Path, participant: str, session: int) -> Table:
    entry, runs, problems = read_roster(out).get(folded(participant)), saved_runs(out, participant, None), Problems()
    steps, caption = list(study.opening()), participant
    if entry:
        visit = study.visits(entry.arm)[session - 1]
        steps, caption = ordered_steps(study, visit, entry.order), f"{participant}, visit {session} ({visit.timepoint})"
    own = [run for run in runs if run[1].session == (session if entry else 1)]
    latest = {meta.step: (files, meta) for files, meta in sorted(own, key=lambda run: run[1].run)}
    paths = [files.trials for files, _ in latest.values()]
    results = (
        {one.score["run_id"]: one for one in results_of(paths, participant, study.folder, problems)} if paths else {}
    )
    shown = [name for name in steps if not study.step(name).page or len(steps) == 1]
    rows = [[title_of(study, name), *_cells(latest.get(name), results)] for name in shown]
    note = " ".join([*(one.message for one in problems.errors), f"Saved in {own[0][0].folder}." if own else ""])
    return Table(caption, ["Step", "State", "Scores", "Flags"], rows, 4, note.strip())


def _cells(run: tuple[RunFiles, Meta] | None, results: Mapping[str, Result]) -> tuple[str, str, str]:
    if not run:
        return "not begun", "", ""
    result = results.get(run[1].run_id)
    if run[1].status != "complete":
        return "unfinished; can be resumed", "", ""
    if not result:
        return "declined" if has_declined(*run) else "done", "", ""
    return "done", result.main_figures, flags_in_words(result.scorer, result.score["flags"])
