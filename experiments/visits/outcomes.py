"""What the operator is told after a visit: its steps, scores and flags, in words."""

from pathlib import Path

from analysis.records.data_folder import DataFolder
from analysis.records.problems import Problems
from analysis.records.run_format.meta import Meta
from analysis.records.run_format.names import RunFiles
from analysis.records.saved_runs import saved_runs
from analysis.report.formatting import Table
from analysis.scoring.loading import scorer_for
from analysis.scoring.quality import flag_labels
from analysis.scoring.questionnaire import Questionnaire
from conditions.study.allocation import ordered_steps
from conditions.study.study_file import Study
from experiments.session.participant_results import Result, results_by_step
from experiments.visits.schedule import is_declined_consent
from experiments.visits.timetable import timetable

_NOT_BEGUN = ["not begun", "", ""]


def step_title(study: Study, name: str) -> str:
    """Return what the operator sees a step called, which must not give the arm away.

    So it is the title of the step's task, and a questionnaire is named only if every arm gets it.
    """
    step = study.step(name)
    if step.questionnaire and all(step.scored_as in _scored_in_arm(study, arm) for arm in study.file.arms):
        return Questionnaire(step.scored_as).title
    return scorer_for(step.task, study.folder).title


def _scored_in_arm(study: Study, arm: str) -> set[str]:
    """Return the names that an arm's tasks and questionnaires have in the results."""
    names: set[str] = set()
    for visit in study.file.arms[arm].visits:
        names.update(study.step(name).scored_as for name in visit.steps)
    return names


def remarks_on(result: Result) -> str:
    """Say what is flagged in a run, and why the run or its times do not count."""
    labels = flag_labels(result.score["flags"]).capitalize()
    return ". ".join(sentence for sentence in (labels, result.verdict) if sentence)


def _flags_in_brief(result: Result) -> str:
    """Say the same in a few words, since the visit's table must leave room for the scores."""
    phrases = [flag_labels(result.score["flags"])]
    if result.score["not_counted_because"]:
        phrases.append("only accuracy counts" if result.score["run_counts"] else "does not count")
    return "; ".join(phrase for phrase in phrases if phrase).capitalize()


def visit_table(study: Study, data_folder: Path, participant: str, session: int) -> Table:
    """Make the table of how each step of one visit went. Someone without a place has had only the opening."""
    entry = DataFolder(data_folder).place_of(participant)
    all_runs = saved_runs(data_folder, participant, None)
    steps = list(study.opening())
    caption = participant
    if entry:
        for slot in timetable(study, entry.arm, [meta for _, meta in all_runs]):
            if slot.session == session:
                steps = ordered_steps(study, slot.visit, entry.order)
                caption = f"{participant}, visit {slot.number} ({slot.visit.timepoint})"
    else:
        session = 1
    if len(steps) > 1:
        steps = [name for name in steps if not study.step(name).page]

    meta_by_files = {files: meta for files, meta in all_runs if meta.session == session and meta.step}
    runs = sorted(meta_by_files, key=lambda files: meta_by_files[files].run)
    latest_run_by_step = {meta_by_files[files].step: files for files in runs}
    problems = Problems()
    result_by_step = results_by_step(runs, study.folder, problems)

    rows = []
    for name in steps:
        latest = latest_run_by_step.get(name)
        cells = _cells_of_run(latest, meta_by_files[latest], result_by_step.get(name)) if latest else _NOT_BEGUN
        rows.append([step_title(study, name), *cells])
    notes = [error.message for error in problems.errors]
    if runs:
        notes.append(f"Saved in {runs[0].folder}.")
    return Table(caption, ["Step", "State", "Scores", "Flags"], rows, text_columns=4, note=" ".join(notes).strip())


def _cells_of_run(files: RunFiles, meta: Meta, result: Result | None) -> list[str]:
    """Return the cells under State, Scores and Flags, for a step's latest run."""
    if meta.status != "complete":
        return ["unfinished; can be resumed", "", ""]
    if result:
        return ["done", result.main_figures, _flags_in_brief(result)]
    if is_declined_consent(files, meta):
        return ["declined", "", ""]
    return ["done", "", ""]
