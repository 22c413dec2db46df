"""The commands for the day on which a participant comes."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from conditions.errors import NumboothError, in_words
from conditions.registry import known_task
from conditions.study.folder import study_folder_for
from experiments.booth.equipment.garbage import large_imports
from experiments.commands.options import (
    BoothPath,
    Conditions,
    DataFolder,
    Language,
    NewPerson,
    Overrides,
    Photodiode,
    Protocol,
    Responses,
    Seed,
    StudyFile,
    TaskName,
    Trigger,
    Unsynced,
    Windowed,
    confirm_new_id,
    find_folders,
    finish,
)

if TYPE_CHECKING:
    from conditions.study.study_file import Study

app = Typer()


@app.command()
def check(
    out: DataFolder = None,
    booth: BoothPath = None,
    trigger: Trigger = None,
    responses: Responses = None,
    photodiode: Photodiode = False,
    windowed: Windowed = False,
    allow_unsynced: Unsynced = False,
    study: StudyFile = None,
) -> None:
    """Test the booth before a participant arrives."""
    from conditions.config.booth_file import booth_file_path, load_booth
    from experiments.operator_screens.booth_check import check_booth

    study_folder, data_folder = find_folders(study, out)
    booth_file = load_booth(
        booth,
        study_folder,
        trigger=trigger,
        responses=responses,
        photodiode=photodiode,
        windowed=windowed,
        allow_unsynced=allow_unsynced,
    )
    # The buttons of a box that only this command names do not belong in the booth file.
    file_for_buttons = None if responses else booth_file_path(booth, study_folder)
    finish(check_booth(booth_file, data_folder, study_folder, file_for_buttons))


@app.command()
def run(
    task: TaskName,
    participant: Annotated[
        str | None, Option(metavar="ID", help="The participant's ID. If you leave it out, a window asks for it.")
    ] = None,
    session: Annotated[int, Option(metavar="N", min=1, help="The number of this visit.")] = 1,
    protocol: Protocol = None,
    seed: Seed = None,
    out: DataFolder = None,
    overrides: Overrides = None,
    conditions: Conditions = None,
    booth: BoothPath = None,
    language: Language = None,
    resume: Annotated[bool, Option("--resume", help="Go on with this session's unfinished run.")] = False,
    trigger: Trigger = None,
    responses: Responses = None,
    photodiode: Photodiode = False,
    windowed: Windowed = False,
    allow_unsynced: Unsynced = False,
    study: StudyFile = None,
    new: NewPerson = False,
) -> None:
    """Run one task for one participant."""
    with large_imports():
        from conditions.config.booth_file import load_booth
        from conditions.settings import parse_overrides
        from experiments.session.admission import admit, refuse_runs_left_behind
        from experiments.session.request import Request
        from experiments.session.run_command import run_single
        from experiments.task import load_task
        from experiments.visits.corrections.journal import finish_correction_before_run

    study_folder, data_folder = find_folders(study, out)
    script = load_task(known_task(task, study_folder), study_folder)
    changed_settings = parse_overrides(overrides or [])
    booth_file = load_booth(
        booth,
        study_folder,
        trigger=trigger,
        responses=responses,
        photodiode=photodiode,
        windowed=windowed,
        allow_unsynced=allow_unsynced,
    )
    if participant is None:
        from experiments.operator_screens.participant_dialog import ask_participant

        participant, session = ask_participant(task, session, data_folder)
        new = True  # The dialog has already asked about an ID that looks like a known one.
    for note in finish_correction_before_run(data_folder, participant):
        print(note, file=sys.stderr)
    participant = admit(data_folder, participant, confirm_new_id(new))
    if out is None:
        refuse_runs_left_behind(study_folder, data_folder, participant)
    request = Request(
        participant,
        data_folder,
        session=session,
        protocol=protocol,
        seed=seed,
        overrides=changed_settings,
        conditions=conditions,
        language=language,
        study_folder=study_folder,
        resume=resume,
    )
    finish(run_single(script, request, booth_file))


@app.command()
def study(
    file: Annotated[Path, Argument(help="The study file, such as study.toml.")],
    participant: Annotated[str | None, Option(metavar="ID", help="The participant's ID.")] = None,
    session: Annotated[
        int | None,
        Option(metavar="N", min=1, help="The number of the visit to run. Default: the participant's next one."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The data folder. Default: the one that the study file names.")
    ] = None,
    booth: BoothPath = None,
    resume: Annotated[
        bool, Option("--resume/--restart", help="Go on with an unfinished task, or begin it again.")
    ] = True,
    simulate: Annotated[
        int | None,
        Option(metavar="N", min=1, help="Rehearse the whole study with N simulated participants, and no window."),
    ] = None,
    trigger: Trigger = None,
    responses: Responses = None,
    photodiode: Photodiode = False,
    windowed: Windowed = False,
    allow_unsynced: Unsynced = False,
    new: NewPerson = False,
    stratum: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN=VALUE", help="A new participant's detail that the allocation needs, such as sex=female."
        ),
    ] = None,
    early: Annotated[
        str | None, Option(metavar="REASON", help="Run a visit sooner than the study allows. The reason is logged.")
    ] = None,
    amend: Annotated[str | None, Option(metavar="REASON", help="Log a change to a study that is under way.")] = None,
    same_arm: Annotated[
        list[str] | None, Option(metavar="OLD=NEW", help="With --amend: say that this arm was renamed.")
    ] = None,
    closed_arm: Annotated[
        list[str] | None, Option(metavar="ARM", help="With --amend: say that this arm was closed.")
    ] = None,
) -> None:
    """Run a participant's next visit of a study."""
    with large_imports():
        from conditions.config.booth_file import load_booth
        from conditions.study.study_file import load_study
        from experiments.visits.printing import print_table
        from experiments.visits.rehearsal import rehearse
        from experiments.visits.strata import parse_strata
        from experiments.visits.visit_command import run_visit

    loaded_study = load_study(file)
    if (same_arm or closed_arm) and amend is None:
        raise NumboothError("--same-arm and --closed-arm say what an amendment means, so add --amend REASON.")
    if simulate:
        options_for_a_real_visit = {
            "--participant": participant,
            "--session": session,
            "--restart": not resume,
            "--booth": booth,
            "--trigger": trigger,
            "--responses": responses,
            "--photodiode": photodiode,
            "--windowed": windowed,
            "--allow-unsynced": allow_unsynced,
            "--new": new,
            "--stratum": stratum,
            "--early": early,
            "--amend": amend,
        }
        unused = [option for option, value in options_for_a_real_visit.items() if value]
        if unused:
            note = f"--simulate rehearses every visit, with no booth. It does not use {in_words(unused)}."
            print(note, file=sys.stderr)
        data_folder = out or loaded_study.folder / "simulated-data"
        run_count = rehearse(loaded_study, simulate, data_folder)
        print(f"Wrote {run_count} simulated runs to {data_folder}.")
        return

    data_folder = out or loaded_study.data
    if amend is not None:
        _amend(loaded_study, data_folder, amend, same_arm or [], closed_arm or [])
        if participant is None:
            return
    if participant is None:
        raise NumboothError("Name the participant with --participant ID, or rehearse with --simulate N.")
    booth_file = load_booth(
        booth,
        loaded_study.folder,
        trigger=trigger,
        responses=responses,
        photodiode=photodiode,
        windowed=windowed,
        allow_unsynced=allow_unsynced,
    )
    outcome = run_visit(
        loaded_study,
        participant,
        session,
        data_folder,
        booth_file,
        resume,
        confirm_new_id(new),
        strata=parse_strata(loaded_study, stratum or []),
        early_reason=early,
    )
    if outcome.table:
        print_table(outcome.table)
    finish(outcome.is_complete)


def _amend(study: "Study", data_folder: Path, reason: str, same_arms: list[str], closed_arms: list[str]) -> None:
    from analysis.records.amendments import arm_pairs
    from analysis.records.files import AMENDMENTS
    from experiments.visits.amending import amend

    arm_decisions: dict[str, str | None] = dict(arm_pairs(same_arms))
    for arm in closed_arms:
        arm_decisions[arm] = None
    changes = amend(study, data_folder, reason, arm_decisions)
    if changes:
        print(f"Logged in {AMENDMENTS}:", *changes, sep="\n  ", flush=True)
    else:
        print("The study has not changed since its participants began, so nothing was logged.", file=sys.stderr)


@app.command()
def watch(
    participant: Annotated[
        str | None, Option(metavar="ID", help="Follow this participant. Default: whoever is being run.")
    ] = None,
    out: DataFolder = None,
    study: StudyFile = None,
) -> None:
    """Show how the run in the booth is going."""
    from experiments.operator_screens.live_view import show_live_view

    study_folder, data_folder = find_folders(study, out)
    show_live_view(study_folder, data_folder, participant)


@app.command()
def handout(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Data folders, or single files.")],
    participant: Annotated[str, Option(metavar="ID", help="The participant's ID.")],
    out: Annotated[Path, Option(metavar="FILE", help="The page to write, ending in .html.")],
    language: Annotated[
        str | None, Option(metavar="CODE", help="The page's language. Default: that of their latest run.")
    ] = None,
    study: StudyFile = None,
) -> None:
    """Write one printable page of one participant's results."""
    from experiments.visits.handout import write_handout

    report = write_handout(paths, participant.strip(), out, study_folder_for(study), language)
    print(f"Wrote {out}. Open it in a browser to print it.")
    for note in (*report.notes, *report.errors):
        print(note, file=sys.stderr)
    finish(not report.errors)
