"""`numbooth handout`: one printable page of one participant's results, in their language."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import jinja2

from analysis.cohort.counting import reason_in_words
from analysis.cohort.procedures import find_procedures
from analysis.output.writing import write_files
from analysis.records.problems import Problems
from analysis.records.run_format.meta import meta_beside
from analysis.records.run_format.names import RunFiles
from analysis.scoring.quality import flag_labels
from conditions.config.ids import folded
from conditions.config.wording import HANDOUT, Wording, load_wording
from conditions.errors import NumboothError, counted_as
from conditions.registry import task_names
from conditions.tables.decoding import read_bytes
from experiments.booth.card import Card
from experiments.session.participant_results import Result, plain_card, results_of
from experiments.task import load_task

HANDOUT_MARK = b'<meta name="generator" content="Numbooth handout">'  # Only a file that has this is overwritten.


@dataclass(frozen=True)
class HandoutReport:
    """Tells the operator about a handout that has been written."""

    notes: Sequence[str]
    errors: Sequence[str]  # One for each file that might be this participant's and could not be read.


@dataclass(frozen=True)
class _Column:
    """Shows one run, in its task's table in handout.html."""

    name: str  # The wording's "first" or "latest". Empty where the table has one column.
    date: str
    card: Card


def write_handout(
    paths: Sequence[Path], participant: str, page_path: Path, study_folder: Path | None, language: str | None = None
) -> HandoutReport:
    """Write a participant's handout from the runs in `paths`. The language defaults to that of their latest run."""
    _check_page_path(page_path)
    problems = Problems()
    runs = results_of(paths, participant, study_folder, problems)
    runs = [run for run in runs if run.scorer.step_kind.measures_performance and run.scorer.has_results]
    errors = [
        f"{error.file}: {error.message}" for error in problems.errors if not _is_anothers(error.file, participant)
    ]
    usable_runs = [run for run in runs if run.is_sound and run.score["protocol"] != "demo"]
    if not usable_runs:
        raise NumboothError(_why_no_handout(participant, paths, runs, errors))

    text = load_wording(language or _latest_language(usable_runs), HANDOUT, study_folder)
    notes = list(text.notices)
    tables: list[list[_Column]] = []
    tasks_done = {run.scorer.name for run in usable_runs}
    for task_name in sorted(tasks_done, key=task_names(study_folder).index):
        task = load_task(task_name, study_folder)
        task_text = load_wording(text.language, task_name, study_folder)
        shown_runs = _first_and_latest([run for run in usable_runs if run.scorer.name == task_name])
        column_names = [text("first"), text("latest")] if len(shown_runs) > 1 else [""]
        columns = []
        for column_name, run in zip(column_names, shown_runs, strict=True):
            card = plain_card(task, task_text, run.score)
            if any(card.title == earlier[0].card.title for earlier in tables):  # A lab's copy of one of our tasks.
                card = replace(card, title=f"{card.title} ({task_name})")
            columns.append(_Column(column_name, _date_in_words(text, run), card))
        tables.append(columns)
        notes += task_text.notices
        flagged_runs = [run for run in shown_runs if run.score["flags"]]
        notes += [f"A {task_name} run on it is flagged: {flag_labels(run.score['flags'])}." for run in flagged_runs]

    left_out = len(runs) - sum(len(columns) for columns in tables)
    if left_out:
        notes.append(
            f"Left out: {counted_as(left_out, 'run')}. It has each task's latest complete run, and the first like it."
        )
    page = _render(text, tables, latest_run=usable_runs[-1])
    write_files(page_path.parent, {page_path.name: page})
    return HandoutReport(notes=list(dict.fromkeys(notes)), errors=errors)


def _check_page_path(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise NumboothError(f"A handout is a web page, so name it {path.stem}.html. A browser prints it, also to PDF.")
    if path.exists() and not (path.is_file() and HANDOUT_MARK in read_bytes(path)):
        raise NumboothError(f"{path} exists and is not an earlier handout. Choose another --out.")


def _is_anothers(file: str, participant: str) -> bool:
    """Say whether a file is named as a run of some other participant."""
    run = RunFiles.of(Path(file))
    return run is not None and folded(run.participant) != folded(participant)


def _why_no_handout(participant: str, paths: Sequence[Path], runs: Sequence[Result], errors: Sequence[str]) -> str:
    where = ", ".join(str(path) for path in paths)
    if runs:
        causes = dict.fromkeys(_why_not_usable(run) for run in runs)
        message = f"No run of {participant} in {where} can go on a handout: {'; '.join(causes)}."
    else:
        message = f"{participant} has no runs in {where}."
    return f"{message} {errors[0]}" if errors else message


def _why_not_usable(run: Result) -> str:
    if run.is_sound:
        return "a demo"
    return reason_in_words(run.score["not_counted_because"], run.score["_details"])


def _first_and_latest(runs: Sequence[Result]) -> list[Result]:
    """Return a task's latest run, after the first run with the same protocol, step and procedure if that is another."""
    files = [run.score["file"] for run in runs]
    run_ids = [run.score["run_id"] for run in runs]
    procedures = find_procedures(runs[0].scorer, files, run_ids)
    kinds = [
        (run.score["protocol"], run.score["_step"], procedure) for run, procedure in zip(runs, procedures, strict=True)
    ]
    latest = runs[-1]
    first = runs[kinds.index(kinds[-1])]
    return [latest] if first is latest else [first, latest]


def _latest_language(runs: Sequence[Result]) -> str:
    """Return the language of the latest run that has a meta.json, or else English."""
    for run in reversed(runs):
        meta = meta_beside(Path(run.score["file"]), run.score["run_id"])
        if meta:
            return meta.language
    return "en"


def _date_in_words(text: Wording, run: Result) -> str:
    try:
        day = date.fromisoformat(run.day)
        return text("date", year=day.year, month=f"{day.month:02d}", day=f"{day.day:02d}")
    except ValueError:  # The data give no date.
        return ""


def _render(text: Wording, tables: Sequence[Sequence[_Column]], latest_run: Result) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=jinja2.StrictUndefined
    )
    return environment.get_template("handout.html").render(
        text=text, participant=latest_run.score["participant"], tasks=tables, simulated=latest_run.score["simulated"]
    )
