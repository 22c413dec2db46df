"""The `numbooth` command. Each command imports what it needs when it runs, so that `--help` answers at once.

Exit status: 0 done, 1 ended early or some input could not be used, 2 refused before starting.
"""

import io
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, NoReturn

import typer
from typer import Argument, Exit, Option

from conditions.errors import NumboothError, counted_as
from conditions.registry import SCRIPTS, known_task
from conditions.study.folder import (
    STUDY_FILE,
    default_data_folder,
    find_study_folder,
    study_file_above,
    study_folder_for,
)
from experiments.booth.garbage import loading
from experiments.study.cli import participant_app, status

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

TaskName = Annotated[str, Argument(metavar="TASK", help=f"{', '.join(SCRIPTS)}, or one of the study folder's own.")]
DataFolder = Annotated[Path | None, Option(metavar="DIR", help="The data folder. Default: data, in the study folder.")]
StudyFile = Annotated[Path | None, Option(metavar="FILE", help="Names the study folder. Default: the one we are in.")]
OutFolder = Annotated[Path, Option(metavar="DIR", help="Where to write.")]
Protocol = Annotated[str | None, Option(metavar="NAME", help="Default: standard.")]
Seed = Annotated[int | None, Option(metavar="N", help="Default: drawn afresh, and saved.")]
Overrides = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change one setting.")]
Conditions = Annotated[Path | None, Option(metavar="FILE", help="A lab's own list of trials.")]
Language = Annotated[str | None, Option(metavar="CODE", help="Of the participant's text. Default: en.")]
BoothPath = Annotated[Path | None, Option(metavar="FILE", help="Default: the study folder's booth.toml.")]
Trigger = Annotated[str | None, Option(metavar="DEVICE:PORT", help="Such as serial:COM3.")]
Photodiode = Annotated[bool, Option("--photodiode", help="Draw the patch in the top left corner.")]
DiodeChannel = Annotated[str | None, Option(metavar="CHANNEL", help="Measure true onsets on this channel.")]
FreeText = Annotated[bool, Option("--free-text", help="Include what participants typed, which can name people.")]
Windowed = Annotated[bool, Option("--windowed", help="Use a window instead of the full screen.")]
Unsynced = Annotated[bool, Option("--allow-unsynced", help="Accept a display without vertical sync.")]


def _finish(done: bool) -> NoReturn:
    raise Exit(0 if done else 1)


def _folders(study: Path | None, out: Path | None) -> tuple[Path | None, Path]:
    """The study folder and the data folder."""
    lab = study_folder_for(study)
    out = out or default_data_folder(lab)
    if (owner := study_file_above(out)) and not (lab and lab.samefile(owner.parent)):
        print(
            f"{out} is in a study folder whose settings are not in use. For them, add --study {owner}.", file=sys.stderr
        )
    return lab, out


@app.callback(invoke_without_command=True)
def start(
    context: typer.Context, version: Annotated[bool, Option("--version", help="Print the version.")] = False
) -> None:
    """Numerical cognition and working memory tasks. With no command, opens the start screen."""
    if version:
        from importlib import metadata

        print(f"numbooth {metadata.version('numbooth')}")
        raise Exit
    if context.invoked_subcommand is None:
        from experiments.operator_screens.start_screen import show_start_screen

        show_start_screen()


@app.command()
def run(
    task: TaskName,
    participant: Annotated[str | None, Option(metavar="ID", help="Asked for in a dialog if left out.")] = None,
    session: Annotated[int, Option(metavar="N", min=1)] = 1,
    protocol: Protocol = None,
    seed: Seed = None,
    out: DataFolder = None,
    overrides: Overrides = None,
    conditions: Conditions = None,
    booth: BoothPath = None,
    language: Language = None,
    resume: Annotated[bool, Option("--resume", help="Go on with this session's unfinished run.")] = False,
    trigger: Trigger = None,
    photodiode: Photodiode = False,
    windowed: Windowed = False,
    allow_unsynced: Unsynced = False,
    study: StudyFile = None,
) -> None:
    """Run one task for one participant."""
    with loading():
        from conditions.config.booth_file import load_booth
        from conditions.settings import parse_overrides
        from experiments.session.request import Request
        from experiments.session.run_command import run_single
        from experiments.study.corrections.journal import settle_before_run
        from experiments.study.schedule import refuse_if_withdrawn
        from experiments.task import load_task

    lab, out = _folders(study, out)
    script, changes = load_task(known_task(task, lab), lab), parse_overrides(overrides or [])
    hardware = load_booth(
        booth, lab, trigger=trigger, photodiode=photodiode, windowed=windowed, allow_unsynced=allow_unsynced
    )
    if participant is None:
        from experiments.operator_screens.participant_dialog import ask_participant

        participant, session = ask_participant(task, session, out)
    request = Request(
        participant,
        out,
        session=session,
        protocol=protocol,
        seed=seed,
        overrides=changes,
        conditions=conditions,
        language=language,
        lab=lab,
        resume=resume,
    )
    for note in settle_before_run(out, participant):
        print(note, file=sys.stderr)
    refuse_if_withdrawn(out, participant)
    _finish(run_single(script, request, hardware))


@app.command()
def study(
    file: Annotated[Path, Argument(help="A study file.")],
    participant: Annotated[str | None, Option(metavar="ID")] = None,
    session: Annotated[int | None, Option(metavar="N", min=1, help="Default: the visit that comes next.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Default: the study file's.")] = None,
    booth: BoothPath = None,
    resume: Annotated[bool, Option("--resume/--restart", help="What to do with an unfinished task.")] = True,
    simulate: Annotated[int | None, Option(metavar="N", min=1, help="Rehearse with N model participants.")] = None,
    trigger: Trigger = None,
    photodiode: Photodiode = False,
    windowed: Windowed = False,
    allow_unsynced: Unsynced = False,
) -> None:
    """Run a participant's next visit of a study."""
    with loading():
        from conditions.config.booth_file import load_booth
        from conditions.study.study_file import load_study
        from experiments.study.printing import print_table
        from experiments.study.rehearsal import rehearse
        from experiments.study.visits import run_visit

    plan = load_study(file)
    if simulate:
        folder = out or plan.folder / "simulated-data"
        print(f"Wrote {rehearse(plan, simulate, folder)} simulated runs to {folder}.")
        return
    if participant is None:
        raise NumboothError("Name the participant with --participant ID, or rehearse with --simulate N.")
    hardware = load_booth(
        booth,
        plan.folder,
        trigger=trigger,
        photodiode=photodiode,
        windowed=windowed,
        allow_unsynced=allow_unsynced,
    )
    is_complete, table = run_visit(plan, participant, session, out or plan.data, hardware, resume)
    if table:
        print_table(table)
    _finish(is_complete)


app.command()(status)
app.add_typer(participant_app, name="participant")


@app.command()
def watch(
    participant: Annotated[str | None, Option(metavar="ID", help="Default: whoever is being run.")] = None,
    out: DataFolder = None,
    study: StudyFile = None,
) -> None:
    """Show how the run in the booth is going."""
    from experiments.operator_screens.live_view import show_live_view

    show_live_view(*_folders(study, out), participant)


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR")],
    template: Annotated[str, Option(metavar="NAME", help="To begin from: training, visit, check or erp.")] = "training",
) -> None:
    """Make a study folder with editable settings and a launcher."""
    from experiments.study.new_study import make_study_folder

    launcher = make_study_folder(folder, template)
    print(f"Made the study folder {folder}. Edit study.toml and booth.toml, then double-click {launcher.name}.")


@app.command()
def new_task(name: Annotated[str, Argument(metavar="NAME", help="Lower-case letters and digits.")]) -> None:
    """Start a task of your own in this study folder."""
    from experiments.study.new_task import make_task

    folder = make_task(name, find_study_folder())
    print(f"Made {folder}, a small working task to change into yours. Begin with procedure.py.")
    print(f"Try it with: numbooth simulate {name} --participants 4 --out simulated-data")


@app.command()
def check(
    out: DataFolder = None,
    booth: BoothPath = None,
    trigger: Trigger = None,
    photodiode: Photodiode = False,
    windowed: Windowed = False,
    allow_unsynced: Unsynced = False,
    study: StudyFile = None,
) -> None:
    """Test the booth before a participant arrives."""
    from conditions.config.booth_file import load_booth
    from experiments.operator_screens.booth_check import check_booth

    lab, out = _folders(study, out)
    hardware = load_booth(
        booth,
        lab,
        trigger=trigger,
        photodiode=photodiode,
        windowed=windowed,
        allow_unsynced=allow_unsynced,
    )
    _finish(check_booth(hardware, out, lab))


@app.command()
def simulate(
    task: TaskName,
    participants: Annotated[int, Option(metavar="N", min=1)],
    sessions: Annotated[int, Option(metavar="N", min=1, help="Runs per participant.")] = 1,
    seed: Seed = None,
    out: DataFolder = None,
    protocol: Protocol = None,
    overrides: Overrides = None,
    conditions: Conditions = None,
    language: Language = None,
    study: StudyFile = None,
) -> None:
    """Run model participants through a task, with no window."""
    from conditions.settings import parse_overrides
    from experiments.session import simulation
    from experiments.session.request import Request
    from experiments.task import load_task

    lab, out = _folders(study, out)
    request = Request(
        "",
        out,
        session=1,
        protocol=protocol,
        seed=seed,
        overrides=parse_overrides(overrides or []),
        conditions=conditions,
        language=language,
        lab=lab,
    )
    runs = sum(1 for _ in simulation.simulate(load_task(known_task(task, lab), lab), request, participants, sessions))
    print(f"Wrote {counted_as(runs, f'simulated {task} run')} to {out}.")


@app.command()
def analyze(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Folders and files.")],
    out: OutFolder,
    report: Annotated[bool, Option(help="Without it, all-trials tables and reliability are skipped too.")] = True,
    exclude: Annotated[list[str] | None, Option(metavar="FLAG", help="Keep flagged runs out of group figures.")] = None,
    min_rt_ms: Annotated[float | None, Option(metavar="MS", help="Trim faster times.")] = None,
    max_rt_ms: Annotated[float | None, Option(metavar="MS", help="Trim slower times.")] = None,
    trim_sd: Annotated[float | None, Option(metavar="SD", help="Trim times this far from a run's mean.")] = None,
    task: Annotated[
        str | None, Option("--task", metavar="TASK", help="For files whose columns fit several tasks.")
    ] = None,
    map_file: Annotated[Path | None, Option("--map", metavar="FILE", help="Reads another program's tables.")] = None,
    by: Annotated[list[str] | None, Option(metavar="COLUMN", help="Add scores and plots for each level.")] = None,
    study: Annotated[Path | None, Option(metavar="FILE", help="With the plan. Default: beside the data.")] = None,
    control: Annotated[str | None, Option(metavar="ARM", help="Default: the plan's, or the arm control.")] = None,
    free_text: FreeText = False,
) -> None:
    """Score every run, and write tables and a report."""
    with loading():
        import analysis
        from analysis.report.headline import headlines

    results = analysis.analyze(
        paths,
        out,
        report=report,
        exclude=exclude or (),
        min_rt_ms=min_rt_ms,
        max_rt_ms=max_rt_ms,
        trim_sd=trim_sd,
        progress=True,
        study=study,
        task=task,
        map_file=map_file,
        by=by or (),
        control=control,
        free_text=free_text,
    )
    counts = ", ".join(f"{len(results.summary(task))} {task}" for task in results.tasks)
    print(f"Scored runs: {counts or 'none'}. Results are in {out / 'report.html' if report else out}.")
    for line in headlines(results._plan, results._comparisons):
        print(line)
    found = results.problems
    errors, warnings = (found[found["severity"] == level] for level in ("error", "warning"))
    if len(errors) or len(warnings):
        first = f" First: {Path(errors['file'].iloc[0]).name}: {errors['message'].iloc[0]}" if len(errors) else ""
        print(
            f"{len(errors)} error(s) and {len(warnings)} warning(s) are in {out / 'problems.csv'}.{first}",
            file=sys.stderr,
        )
    _finish(errors.empty)


@app.command()
def power(
    file: Annotated[Path | None, Argument(metavar="[STUDY_FILE]", help="Default: that of the study folder.")] = None,
    effect: Annotated[float | None, Option(metavar="SDS", help="Arm minus control, in baseline SDs.")] = None,
    correlation: Annotated[float | None, Option(metavar="R", help="Of the baseline with the later score.")] = None,
    pilot: Annotated[list[Path] | None, Option(metavar="PATH", help="Data that supply what is not given.")] = None,
    power: Annotated[float, Option(metavar="P", help="The chance of finding the effect.")] = 0.8,
    alpha: Annotated[float, Option(metavar="P", help="Two-sided.")] = 0.05,
    dropout_pct: Annotated[float, Option(metavar="PCT", help="The share expected to leave.")] = 0,
    covariate_terms: Annotated[int | None, Option(metavar="N", min=0, max=100, help="Default: one each.")] = None,
) -> None:
    """Say how many people the plan's primary contrast needs."""
    from analysis.study.sample_size import sample_size

    if not file and (lab := find_study_folder()) and (lab / STUDY_FILE).is_file():
        file = lab / STUDY_FILE
    lines = sample_size(
        file,
        effect=effect,
        correlation=correlation,
        pilot_paths=pilot or [],
        power=power,
        alpha=alpha,
        dropout_pct=dropout_pct,
        covariate_terms=covariate_terms,
    )
    print(*lines, sep="\n")


@app.command()
def handout(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Folders and files.")],
    participant: Annotated[str, Option(metavar="ID")],
    out: Annotated[Path, Option(metavar="FILE", help="The page to write, ending in .html.")],
    language: Annotated[str | None, Option(metavar="CODE", help="Default: that of their latest run.")] = None,
    study: StudyFile = None,
) -> None:
    """Write one printable page of one participant's results."""
    from experiments.study.handout import write_handout

    notes, whole = write_handout(paths, participant.strip(), out, study_folder_for(study), language)
    print(f"Wrote {out}. Open it in a browser to print it.")
    for note in notes:
        print(note, file=sys.stderr)
    _finish(whole)


@app.command()
def bids(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Data folders.")],
    out: OutFolder,
    eeg: Annotated[Path | None, Option(metavar="DIR", help="Add the recordings in this folder.")] = None,
    photodiode: DiodeChannel = None,
    notes: Annotated[bool, Option("--notes", help="Include the operators' notes, which can name people.")] = False,
    free_text: FreeText = False,
    study: StudyFile = None,
) -> None:
    """Export a BIDS dataset."""
    from analysis.bids.export import export

    lines, problems = export(
        paths, out, study_folder_for(study), eeg=eeg, channel=photodiode, with_notes=notes, free_text=free_text
    )
    print(*lines, sep="\n")
    for problem in problems:
        print(f"{problem.severity.capitalize()} in {problem.file}: {problem.message}", file=sys.stderr)
    _finish(all(problem.severity != "error" for problem in problems))


@app.command()
def align(
    recordings: Annotated[list[Path], Argument(metavar="RECORDING...", help="The run's EEG file, or its parts.")],
    events_csv: Annotated[Path, Argument(help="The run's events file.")],
    out: OutFolder,
    photodiode: DiodeChannel = None,
    study: StudyFile = None,
) -> None:
    """Put a run's events on an EEG recording's clock."""
    from analysis.eeg.align import align_recording

    lines, whole = align_recording(recordings, events_csv, out, study_folder_for(study), photodiode)
    print(*lines, sep="\n")
    _finish(whole)


@app.command()
def demo(
    tasks: Annotated[list[str] | None, Argument(metavar="[TASK]...", help=f"Of {', '.join(SCRIPTS)}.")] = None,
    out: OutFolder = Path("demo-output"),
) -> None:
    """Watch a model participant do a few tasks, then see the data scored."""
    from experiments.study.demo import run_demo

    _finish(run_demo(out, tasks or []))


def main(arguments: Sequence[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # A Windows console may lack an ID's characters.
    try:
        app(arguments, prog_name="numbooth")
    except NumboothError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except Exception as error:
        from conditions.study.lab_code import located

        if not (mistake := located(error)):
            raise
        print(mistake, file=sys.stderr)
        sys.exit(2)
    except SystemExit as leaving:
        # Typer reports Ctrl-C as 130.
        sys.exit(1 if leaving.code == 130 else leaving.code)


def launch(task: str) -> None:
    """For a task script run by itself: it takes the flags of `numbooth run`."""
    main(["run", known_task(task), *sys.argv[1:]])
