"""The commands for data that have been collected.

Each imports `analysis` only when it runs, so that `--help` stays quick.
"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from conditions.study.folder import study_folder_for
from experiments.booth.equipment.garbage import large_imports
from experiments.commands.options import (
    DiodeChannel,
    FreeText,
    OutFolder,
    StudyFile,
    finish,
)

if TYPE_CHECKING:
    from analysis.records.problems import Problems

app = Typer()


@app.command()
def review(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Data folders, or single runs' trials files.")],
    participant: Annotated[
        str | None, Option(metavar="ID", help="Review only this participant. Default: everyone.")
    ] = None,
    doubtful_first: Annotated[
        bool, Option("--doubtful-first", help="Begin with the answers that are not entered or have a doubtful onset.")
    ] = False,
    again: Annotated[bool, Option("--again", help="Also show the answers that were reviewed before.")] = False,
    study: StudyFile = None,
) -> None:
    """Listen to spoken answers, and check their values and onsets."""
    from experiments.session.spoken_review import find_spoken_answers

    found = find_spoken_answers(paths, participant, study_folder_for(study))
    for note in (*found.notes, *found.errors):
        print(note, file=sys.stderr)
    answers = [answer for answer in found.answers if again or not answer.is_reviewed]
    if doubtful_first:
        answers.sort(key=lambda answer: not answer.needs_attention)
    if answers:
        from experiments.operator_screens.review_window import show_review

        show_review(answers)
    reviewed_count = sum(answer.is_reviewed for answer in found.answers)
    print(f"{reviewed_count} of {len(found.answers)} spoken answers are reviewed.")
    finish(reviewed_count == len(found.answers) and not found.errors)


@app.command()
def onsets(
    wavs: Annotated[
        list[Path], Argument(metavar="WAV...", help="Sound files that hold one answer each, or folders of them.")
    ],
    out: Annotated[Path, Option(metavar="FILE", help="The table to write, ending in .csv.")],
) -> None:
    """Find where the voice begins in any program's recordings."""
    from analysis.output.onsets_table import write_onsets

    written = write_onsets(wavs, out)
    print(f"Wrote {out}. Doubtful: {written.doubtful} of {written.files}.")
    if written.has_namesakes:
        print("Some files have the same name. The column folder tells them apart.", file=sys.stderr)
    for error in written.errors:
        print(error, file=sys.stderr)
    finish(not written.errors)


@app.command()
def analyze(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Data folders, or single files.")],
    out: OutFolder,
    report: Annotated[
        bool, Option(help="--no-report is quicker. It skips the report, the tables of trials and reliability.")
    ] = True,
    exclude: Annotated[
        list[str] | None,
        Option(
            metavar="FLAG", help="Leave runs with this flag, such as anticipations, out of all figures across people."
        ),
    ] = None,
    include: Annotated[
        list[str] | None, Option(metavar="FLAG", help="Count runs that are left out by default, such as incomplete.")
    ] = None,
    min_rt_ms: Annotated[float | None, Option(metavar="MS", help="Leave out reaction times below this.")] = None,
    max_rt_ms: Annotated[float | None, Option(metavar="MS", help="Leave out reaction times above this.")] = None,
    trim_sd: Annotated[
        float | None,
        Option(metavar="SD", help="Leave out times that are more than this many SDs from their run's mean."),
    ] = None,
    task: Annotated[
        str | None,
        Option("--task", metavar="TASK", help="The task of another program's files, if their columns do not show it."),
    ] = None,
    map_file: Annotated[
        Path | None,
        Option("--map", metavar="FILE", help="A map, which says how another program's columns become ours."),
    ] = None,
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Also give the scores for each value of this column of the trials."),
    ] = None,
    within: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN", help="A factor within people, for an ANOVA: a column of the trials, step or timepoint."
        ),
    ] = None,
    between: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="A factor between people: arm, or a column of the participants' details."),
    ] = None,
    case: Annotated[list[str] | None, Option(metavar="ID", help="Test this participant against the controls.")] = None,
    study: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="The study file, whose analysis plan is followed. Default: the one beside the data."
        ),
    ] = None,
    control: Annotated[
        str | None,
        Option(
            metavar="ARM",
            help="The arm that the others are compared with. Default: the plan's, or else the arm called control.",
        ),
    ] = None,
    free_text: FreeText = False,
) -> None:
    """Score every run, and write tables and a report."""
    with large_imports():
        from analysis.api import write_results_folder
        from analysis.cohort.rules import Rules
        from analysis.report.headline import headlines
        from analysis.report.sentences import findings_for_the_terminal
        from analysis.statistics.pipeline import AnalysisRequest, run_pipeline

    rules = Rules(
        exclude=tuple(exclude or ()),
        include=tuple(include or ()),
        min_rt_ms=min_rt_ms,
        max_rt_ms=max_rt_ms,
        trim_sd=trim_sd,
    )
    request = AnalysisRequest(
        paths=paths,
        rules=rules,
        control=control,
        by=by or (),
        within=within or (),
        between=between or (),
        cases=case or (),
        study_file=study,
        task=task,
        map_file=map_file,
        free_text=free_text,
        every_column=report,
        progress=True,
    )
    pipeline = run_pipeline(request)
    write_results_folder(pipeline, out, report=report)

    counts = ", ".join(f"{len(runs.summary)} {name}" for name, runs in pipeline.cohort.tasks.items())
    print(f"Scored runs: {counts or 'none'}. Results are in {out / 'report.html' if report else out}.")
    for line in headlines(pipeline.plan, pipeline.comparisons):
        print(line)
    for line in findings_for_the_terminal(pipeline.findings):
        print(line)
    _print_count_of_problems(pipeline.problems, out / "problems.csv")
    _print_start_of_a_map(pipeline.problems, was_anything_scored=bool(pipeline.cohort.tasks))
    finish(not pipeline.problems.errors)


def _print_start_of_a_map(problems: "Problems", was_anything_scored: bool) -> None:
    """Print a map to fill in for a table that could not be scored. One that was rightly skipped gets none."""
    starts = problems.map_starts
    start = starts.get("error") or starts.get("warning") or (None if was_anything_scored else starts.get("note"))
    if start:
        print(f"\n{start}", file=sys.stderr)


def _print_count_of_problems(problems: "Problems", problems_file: Path) -> None:
    """Print how many errors and warnings there are, if any, with the error that comes first in their file."""
    table = problems.frame()
    errors = table[table["severity"] == "error"]
    warnings = table[table["severity"] == "warning"]
    if errors.empty and warnings.empty:
        return
    message = f"{len(errors)} error(s) and {len(warnings)} warning(s) are in {problems_file}."
    if not errors.empty:
        first = errors.iloc[0]
        message += f" First: {Path(first['file']).name}: {first['message']}"
    print(message, file=sys.stderr)


@app.command()
def align(
    recordings: Annotated[
        list[Path],
        Argument(
            metavar="RECORDING...", help="The EEG file that holds the run. If it is in several files, name them all."
        ),
    ],
    events_csv: Annotated[Path, Argument(help="The run's file whose name ends in _events.csv.")],
    out: OutFolder,
    photodiode: DiodeChannel = None,
    study: StudyFile = None,
) -> None:
    """Find a run's trials in an EEG recording."""
    from analysis.eeg.align import align_recording

    lines, is_whole = align_recording(recordings, events_csv, out, study_folder_for(study), photodiode)
    print(*lines, sep="\n")
    finish(is_whole)


@app.command()
def bids(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Data folders.")],
    out: OutFolder,
    eeg: Annotated[Path | None, Option(metavar="DIR", help="Add the EEG recordings that are in this folder.")] = None,
    photodiode: DiodeChannel = None,
    notes: Annotated[bool, Option("--notes", help="Include the operators' notes, which can name people.")] = False,
    free_text: FreeText = False,
    ids_are_codes: Annotated[
        bool, Option("--ids-are-codes", help="Share IDs that have no digit. Give this only if none of them is a name.")
    ] = False,
    study: StudyFile = None,
) -> None:
    """Make a BIDS dataset that is safe to share."""
    from analysis.bids.export import export

    lines, problems = export(
        paths,
        out,
        study,
        eeg=eeg,
        channel=photodiode,
        with_notes=notes,
        free_text=free_text,
        ids_are_codes=ids_are_codes,
    )
    print(*lines, sep="\n")
    for problem in problems:
        print(f"{problem.severity.capitalize()} in {problem.file}: {problem.message}", file=sys.stderr)
    finish(all(problem.severity != "error" for problem in problems))
