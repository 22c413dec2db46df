"""The commands for looking after a study that is under way: `status` and `participant`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer
from typer import Argument, Option

from conditions.errors import NumboothError
from experiments.commands.options import ask_for_yes, finish

if TYPE_CHECKING:
    from conditions.study.study_file import Study
    from experiments.visits.corrections.correcting import CorrectionReport

app = typer.Typer()
participant_app = typer.Typer(help="Rename, withdraw or exclude a participant.", rich_markup_mode=None)
app.add_typer(participant_app, name="participant")

StudyPath = Annotated[Path, Argument(metavar="STUDY_FILE", help="The study file, such as study.toml.")]
StudyOrFolder = Annotated[
    Path, Argument(metavar="STUDY_FILE", help="The study file. For runs outside a study, give the data folder.")
]
ParticipantId = Annotated[str, Argument(metavar="ID", help="The participant's ID.")]
DataFolder = Annotated[
    Path | None, Option(metavar="DIR", help="The data folder. Default: the one that the study file names.")
]
Reason = Annotated[str | None, Option(metavar="TEXT", help="Why. It is logged in corrections.tsv.")]
Undo = Annotated[bool, Option("--undo", help="Take this correction back.")]


def _study_and_data_folder(file: Path, out: Path | None) -> tuple["Study | None", Path]:
    """Open a study file or a study folder. Any other folder is taken for a data folder that has no study."""
    from analysis.records.location import find_data_folder
    from conditions.study.folder import STUDY_FILE
    from conditions.study.study_file import load_study

    if file.is_dir():
        if not (file / STUDY_FILE).is_file():
            return None, out or file
        file = file / STUDY_FILE
    return load_study(file), out or find_data_folder(file)


def _print_and_finish(report: "CorrectionReport") -> NoReturn:
    print(*report.lines, sep="\n")
    for line in report.left_to_do:
        print(line, file=sys.stderr)
    finish(not report.left_to_do)


@app.command()
def status(file: StudyPath, out: DataFolder = None) -> None:
    """Say how a study stands, and who is due."""
    from experiments.visits.printing import print_table
    from experiments.visits.status import study_status

    if out and not out.is_dir():
        raise NumboothError(f"There is no data folder {out}.")
    study, data_folder = _study_and_data_folder(file, out)
    if not study:
        raise NumboothError(f"{file} is a folder with no study file. Name the study file.")
    report = study_status(study, data_folder)
    print(*report.lines, sep="\n")
    for table in report.tables:
        print_table(table)
    for trouble in report.troubles:
        print(trouble, file=sys.stderr)
    finish(not report.troubles)


@participant_app.command()
def rename(
    file: StudyOrFolder,
    old: Annotated[str, Argument(metavar="OLD", help="The ID as it was typed.")],
    new: Annotated[str, Argument(metavar="NEW", help="The right ID.")],
    reason: Reason = None,
    out: DataFolder = None,
) -> None:
    """Correct a mistyped ID in every file."""
    from experiments.visits.corrections import rename as correction

    study, data_folder = _study_and_data_folder(file, out)
    _print_and_finish(correction.rename(study, data_folder, old, new, reason))


@participant_app.command()
def withdraw(
    file: StudyOrFolder,
    participant: ParticipantId,
    keep_data: Annotated[bool, Option("--keep-data", help="They allow their data to be used all the same.")] = False,
    delete_data: Annotated[bool, Option("--delete-data", help="Also delete all their data, for good.")] = False,
    yes: Annotated[bool, Option("--yes", help="Delete without asking.")] = False,
    reason: Reason = None,
    undo: Undo = False,
    out: DataFolder = None,
) -> None:
    """Take someone out of the study. Their data are then left out of every analysis."""
    from experiments.visits.corrections import withdraw as correction

    def confirm(listing: Sequence[str]) -> bool:
        print(*listing, sep="\n", flush=True)
        return yes or ask_for_yes("Type yes to go on: ")

    study, data_folder = _study_and_data_folder(file, out)
    if keep_data and (undo or delete_data):
        raise NumboothError("--keep-data goes with neither --delete-data nor --undo. Give only one of them.")
    if undo and delete_data:
        raise NumboothError("A deletion cannot be undone, so --undo does not go with --delete-data.")

    if delete_data:
        report = correction.withdraw_and_delete(study, data_folder, participant, reason, confirm=confirm)
        if not report:
            raise NumboothError("Nothing was changed. To delete without being asked, add --yes.")
    elif undo:
        report = correction.undo_withdrawal(data_folder, participant, reason)
    else:
        report = correction.withdraw(data_folder, participant, reason, keep_data=keep_data)
    _print_and_finish(report)


@participant_app.command()
def exclude(
    file: StudyOrFolder,
    participant: ParticipantId,
    reason: Annotated[
        str | None, Option(metavar="TEXT", help="Why. This is needed, and participants.html shows it.")
    ] = None,
    session: Annotated[int | None, Option(metavar="N", min=1, help="Exclude only the visit with this number.")] = None,
    task: Annotated[
        str | None, Option("--task", metavar="TASK", help="Exclude only this task, questionnaire or step.")
    ] = None,
    run: Annotated[int | None, Option(metavar="N", min=1, help="Exclude only the run with this number.")] = None,
    undo: Undo = False,
    out: DataFolder = None,
) -> None:
    """Keep a person, or some of their runs, out of all figures across people."""
    from experiments.visits.corrections import exclude as correction

    study, data_folder = _study_and_data_folder(file, out)
    selection = correction.RunSelection(session=session, task=task, run=run)
    _print_and_finish(correction.exclude(study, data_folder, participant, reason, selection, undo=undo))


@participant_app.command()
def one_person(
    file: StudyOrFolder, participant: ParticipantId, reason: Reason = None, undo: Undo = False, out: DataFolder = None
) -> None:
    """Say that an ID which was run on two computers is one person."""
    from experiments.visits.corrections.one_person import declare_one_person

    _, data_folder = _study_and_data_folder(file, out)
    _print_and_finish(declare_one_person(data_folder, participant, reason, undo))
