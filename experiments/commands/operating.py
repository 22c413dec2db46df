"""The commands for the day on which a participant comes."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from conditions.errors import NumboothError, in_words
from conditions.registry import known_task
from conditions.study.folder import study_folder_for
from experiments.booth.equipment.garbage import loading
from experiments.commands.options import (
    BoothPath,
    Conditions,
    DataFolder,
    Language,
    NewPerson,
    Overrides,
    Photodiode,
    Protocol,
    Seed,
    StudyFile,
    TaskName,
    Trigger,
    Unsynced,
    Windowed,
    confirm_new_id,
    finish,
    folders,
)

if TYPE_CHECKING:
    from conditions.study.study_file import Study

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

    study_folder, out = folders(study, out)
    hardware = load_booth(
        booth,
        study_folder,
        trigger=trigger,
        photodiode=photodiode,
        windowed=windowed,
        allow_unsynced=allow_unsynced,
    )
    finish(check_booth(hardware, out, study_folder))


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
    new: NewPerson = False,
) -> None:
    """Run one task for one participant."""
    with loading():
        from conditions.config.booth_file import load_booth
        from conditions.settings import parse_overrides
        from experiments.session.admission import admit, refuse_runs_left_behind
        from experiments.session.request import Request
        from experiments.session.run_command import run_single
        from experiments.task import load_task
        from experiments.visits.corrections.journal import settle_before_run

    is_out_given = out is not None
    study_folder, out = folders(study, out)
    script, changes = load_task(known_task(task, study_folder), study_folder), parse_overrides(overrides or [])
    hardware = load_booth(
        booth, study_folder, trigger=trigger, photodiode=photodiode, windowed=windowed, allow_unsynced=allow_unsynced
    )
    if participant is None:
        from experiments.operator_screens.participant_dialog import ask_participant

        participant, session = ask_participant(task, session, out)
        new = True  # The dialog has asked.
    for note in settle_before_run(out, participant):
        print(note, file=sys.stderr)
    participant = admit(out, participant, confirm_new_id(new))
    if not is_out_given:
        refuse_runs_left_behind(study_folder, out, participant)
    request = Request(
        participant,
        out,
        session=session,
        protocol=protocol,
        seed=seed,
        overrides=changes,
        conditions=conditions,
        language=language,
        study_folder=study_folder,
        resume=resume,
    )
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
    new: NewPerson = False,
    amend: Annotated[str | None, Option(metavar="REASON", help="Log a change to a study that is under way.")] = None,
    same_arm: Annotated[list[str] | None, Option(metavar="OLD=NEW", help="With --amend: an arm was renamed.")] = None,
    closed_arm: Annotated[list[str] | None, Option(metavar="ARM", help="With --amend: an arm was closed.")] = None,
) -> None:
    """Run a participant's next visit of a study."""
    with loading():
        from conditions.config.booth_file import load_booth
        from conditions.study.study_file import load_study
        from experiments.visits.printing import print_table
        from experiments.visits.rehearsal import rehearse
        from experiments.visits.visit_command import run_visit

    plan = load_study(file)
    if (same_arm or closed_arm) and amend is None:
        raise NumboothError("--same-arm and --closed-arm say what an amendment means, so add --amend REASON.")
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
            "--new": new,
            "--amend": amend,
        }
        if unused := [flag for flag, given in for_people.items() if given]:
            note = f"--simulate takes models through every visit, with no booth. It does not use {in_words(unused)}."
            print(note, file=sys.stderr)
        folder = out or plan.folder / "simulated-data"
        print(f"Wrote {rehearse(plan, simulate, folder)} simulated runs to {folder}.")
        return
    if amend is not None:
        _amend(plan, out or plan.data, amend, same_arm or [], closed_arm or [])
        if participant is None:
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
    is_complete, table = run_visit(plan, participant, session, out or plan.data, hardware, resume, confirm_new_id(new))
    if table:
        print_table(table)
    finish(is_complete)


def _amend(study: "Study", out: Path, reason: str, same_arms: list[str], closed_arms: list[str]) -> None:
    from analysis.records.amendments import arm_pairs
    from analysis.records.files import AMENDMENTS
    from experiments.visits.amending import amend

    if changes := amend(study, out, reason, {**arm_pairs(same_arms), **dict.fromkeys(closed_arms)}):
        print(f"Logged in {AMENDMENTS}:", *changes, sep="\n  ", flush=True)
    else:
        print("The study has not changed since its participants began, so nothing was logged.", file=sys.stderr)


@app.command()
def watch(
    participant: Annotated[str | None, Option(metavar="ID", help="Default: whoever is being run.")] = None,
    out: DataFolder = None,
    study: StudyFile = None,
) -> None:
    """Show how the run in the booth is going."""
    from experiments.operator_screens.live_view import show_live_view

    show_live_view(*folders(study, out), participant)


@app.command()
def handout(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Folders and files.")],
    participant: Annotated[str, Option(metavar="ID")],
    out: Annotated[Path, Option(metavar="FILE", help="The page to write, ending in .html.")],
    language: Annotated[str | None, Option(metavar="CODE", help="Default: that of their latest run.")] = None,
    study: StudyFile = None,
) -> None:
    """Write one printable page of one participant's results."""
    from experiments.visits.handout import write_handout

    notes, whole = write_handout(paths, participant.strip(), out, study_folder_for(study), language)
    print(f"Wrote {out}. Open it in a browser to print it.")
    for note in notes:
        print(note, file=sys.stderr)
    finish(whole)
