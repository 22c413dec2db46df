"""`numbooth handout`: one printable page of one participant's results, in their language."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import jinja2

from analysis.cohort.counting import reason_in_words
from analysis.cohort.procedures import find_procedures
from analysis.output.writing import write_files
from analysis.records.problems import Problems
from analysis.records.run_format.meta import meta_beside
from analysis.records.run_format.names import RunFiles
from conditions.config.ids import folded
from conditions.config.wording import HANDOUT, Wording, load_wording
from conditions.errors import NumboothError, counted_as
from conditions.registry import task_names
from conditions.tables.decoding import read_bytes
from experiments.booth.card import Card
from experiments.session.kept_results import Result, plain_card, results_of
from experiments.task import load_task

MARK = b'<meta name="generator" content="Numbooth handout">'


@dataclass(frozen=True)
class Column:
    """One run of a task."""

    name: str
    date: str
    card: Card


def write_handout(
    paths: Sequence[Path], participant: str, out: Path, study_folder: Path | None, language: str | None = None
) -> tuple[list[str], bool]:
    """Returns notes for the operator, and whether all that might be this person's could be read."""
    if out.suffix.lower() not in (".html", ".htm"):
        raise NumboothError(f"A handout is a web page, so name it {out.stem}.html. A browser prints it, also to PDF.")
    if out.exists() and not (out.is_file() and MARK in read_bytes(out)):
        raise NumboothError(f"{out} exists and is not an earlier handout. Choose another --out.")
    problems = Problems()
    results = [
        one
        for one in results_of(paths, participant, study_folder, problems)
        if one.scorer.step_kind.measures_performance and one.scorer.has_results
    ]
    errors = [f"{one.file}: {one.message}" for one in problems.errors if not _is_anothers(one.file, participant)]
    usable = [one for one in results if one.is_sound and one.score["protocol"] != "demo"]
    if not usable:
        where = ", ".join(map(str, paths))
        causes = "; ".join(dict.fromkeys(map(_why_not_shown, results)))
        refusal = f"No run of {participant} in {where} can go on a handout: {causes}."
        raise NumboothError(" ".join([refusal if results else f"{participant} has no runs in {where}.", *errors[:1]]))

    text = load_wording(language or _language_of(usable), HANDOUT, study_folder)
    tasks, notes = [], list(text.notices)
    for name in sorted({one.scorer.name for one in usable}, key=task_names(study_folder).index):
        task, own_text = load_task(name, study_folder), load_wording(text.language, name, study_folder)
        shown = _first_and_latest([one for one in usable if one.scorer.name == name])
        names = (text("first"), text("latest")) if len(shown) > 1 else ("",)
        cards = [plain_card(task, own_text, one.score) for one in shown]
        tasks.append([Column(*parts) for parts in zip(names, (_date(text, one) for one in shown), cards, strict=True)])
        notes += own_text.notices
        notes += [f"A {name} run on it is flagged: {one.score['flags']}." for one in shown if one.score["flags"]]
    if left_out := len(results) - sum(map(len, tasks)):
        notes.append(
            f"Left out: {counted_as(left_out, 'run')}. It has each task's latest complete run, and the first like it."
        )
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=jinja2.StrictUndefined
    )
    page = environment.get_template("handout.html").render(
        text=text, participant=usable[-1].score["participant"], tasks=tasks, simulated=usable[-1].score["simulated"]
    )
    write_files(out.parent, {out.name: page})
    return [*dict.fromkeys(notes), *errors], not errors


def _is_anothers(file: str, participant: str) -> bool:
    named = RunFiles.of(Path(file))
    return named is not None and folded(named.participant) != folded(participant)


def _why_not_shown(run: Result) -> str:
    return "a demo" if run.is_sound else reason_in_words(run.score["not_counted_because"], run.score["_details"])


def _first_and_latest(runs: Sequence[Result]) -> list[Result]:
    """The latest run of a task, and the first with the same step and procedure."""
    files, run_ids = [one.score["file"] for one in runs], [one.score["run_id"] for one in runs]
    procedures = find_procedures(runs[0].scorer, files, run_ids)
    kinds = [(one.score["protocol"], one.score["_step"], own) for one, own in zip(runs, procedures, strict=True)]
    first = runs[kinds.index(kinds[-1])]
    return [first] if first is runs[-1] else [first, runs[-1]]


def _language_of(runs: Sequence[Result]) -> str:
    """That of the latest run which says."""
    for run in reversed(runs):
        if meta := meta_beside(Path(run.score["file"]), run.score["run_id"]):
            return meta.language
    return "en"


def _date(text: Wording, run: Result) -> str:
    with contextlib.suppress(ValueError):
        day = date.fromisoformat(run.day)
        return text("date", year=day.year, month=f"{day.month:02d}", day=f"{day.day:02d}")
    return ""
