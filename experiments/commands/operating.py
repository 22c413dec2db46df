"""The commands for the day on which a participant comes."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from conditions.errors import NumboothError, in_words
from conditions.registry import known_task
from conditions.study.folder import study_folder_for
from experiments.booth.garbage import loading
from experiments.commands.options import (
    BoothPath,
    Conditions,
    DataFolder,
    Language,
    Overrides,
    Photodiode,
    Protocol,
    Seed,
    StudyFile,
    TaskName,
    Trigger,
    Unsynced,
    Windowed,
    data_kept_elsewhere,
    finish,
    folders,
)

app = Typer()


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

    lab, out = folders(study, out)
    hardware = load_booth(
        booth,
        lab,
        trigger=trigger,
        photodiode=photodiode,
        windowed=windowed,
        allow_unsynced=allow_unsynced,
    )
    finish(check_booth(hardware, out, lab))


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

    lab, out = folders(study, out)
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
    finish(run_single(script, request, hardware))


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
        for_people = {
            "--participant": participant,
            "--session": session,
            "--restart": not resume,
            "--booth": booth,
            "--trigger": trigger,
            "--photodiode": photodiode,
            "--windowed": windowed,
            "--allow-unsynced": allow_unsynced,
        }
        if unused := [flag for flag, given in for_people.items() if given]:
            note = f"--simulate takes models through every visit, with no booth. It does not use {in_words(unused)}."
            print(note, file=sys.stderr)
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
    finish(is_complete)


@app.command()
def watch(
    participant: Annotated[str | None, Option(metavar="ID", help="Default: whoever is being run.")] = None,
    out: DataFolder = None,
    study: StudyFile = None,
) -> None:
    """Show how the run in the booth is going."""
    from experiments.operator_screens.live_view import show_live_view

    show_live_view(*folders(study, out or data_kept_elsewhere(study_folder_for(study))), participant)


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
    finish(whole)
