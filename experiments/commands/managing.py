"""The commands for looking after a study that is under way: `status` and `participant`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer
from typer import Argument, Exit, Option

from conditions.errors import NumboothError

if TYPE_CHECKING:
    from conditions.study.study_file import Study
    from experiments.visits.corrections.common import Done

app = typer.Typer()
participant_app = typer.Typer(help="Correct a participant's ID, or their place in the study.", rich_markup_mode=None)
app.add_typer(participant_app, name="participant")

StudyPath = Annotated[Path, Argument(metavar="STUDY_FILE")]
StudyOrFolder = Annotated[Path, Argument(metavar="STUDY_FILE", help="Outside a study, the data folder.")]
Who = Annotated[str, Argument(metavar="ID")]
DataFolder = Annotated[Path | None, Option(metavar="DIR", help="The data folder. Default: the study file's.")]
Reason = Annotated[str | None, Option(metavar="TEXT", help="For corrections.tsv.")]
Undo = Annotated[bool, Option("--undo", help="Take it back.")]


def _opened(file: Path, out: Path | None) -> tuple["Study | None", Path]:
    """Give the study and the data folder. Runs that were made outside a study have only the folder."""
    from analysis.records.location import find_data_folder
    from conditions.study.folder import STUDY_FILE
    from conditions.study.study_file import load_study

    if file.is_dir() and not (file / STUDY_FILE).is_file():
        return None, out or file
    file = file / STUDY_FILE if file.is_dir() else file
    return load_study(file), out or find_data_folder(file)


def _report(done: "Done") -> NoReturn:
    print(*done.lines, sep="\n")
    for line in done.left:
        print(line, file=sys.stderr)
    raise Exit(1 if done.left else 0)


@app.command()
def status(file: StudyPath, out: DataFolder = None) -> None:
    """Say how a study stands, and who is due."""
    from experiments.visits.printing import print_table
    from experiments.visits.status import status_of

    if out and not out.is_dir():
        raise NumboothError(f"There is no data folder {out}.")
    study, out = _opened(file, out)
    if not study:
        raise NumboothError(f"{file} is a folder with no study file. Name the study file.")
    found = status_of(study, out)
    print(*found.lines, sep="\n")
    for table in found.tables:
        print_table(table)
    for trouble in found.troubles:
        print(trouble, file=sys.stderr)
    raise Exit(1 if found.troubles else 0)


@participant_app.command()
def rename(
    file: StudyOrFolder,
    old: Annotated[str, Argument(metavar="OLD")],
    new: Annotated[str, Argument(metavar="NEW")],
    reason: Reason = None,
    out: DataFolder = None,
) -> None:
    """Correct a mistyped ID in every file."""
    from experiments.visits.corrections import rename as correction

    _report(correction.rename(*_opened(file, out), old, new, reason))


@participant_app.command()
def withdraw(
    file: StudyOrFolder,
    participant: Who,
    keep_data: Annotated[bool, Option("--keep-data", help="They allow their data to be used all the same.")] = False,
    delete_data: Annotated[bool, Option("--delete-data", help="Also delete all their data, for good.")] = False,
    yes: Annotated[bool, Option("--yes", help="Delete without asking.")] = False,
    reason: Reason = None,
    undo: Undo = False,
    out: DataFolder = None,
) -> None:
    """Take someone out of the study. Their data then count nowhere, and their place in the allocation is kept."""
    from experiments.visits.corrections import withdraw as correction

    def confirm(going: Sequence[str]) -> bool:
        print(*going, sep="\n", flush=True)
        try:
            return yes or input("Type yes to go on: ").strip().casefold() == "yes"
        except EOFError:
            return False

    study, out = _opened(file, out)
    if keep_data and (undo or delete_data):
        raise NumboothError("--keep-data goes with neither --delete-data nor --undo. Give only one of them.")
    if undo and delete_data:
        raise NumboothError("A deletion cannot be undone, so --undo does not go with --delete-data.")
    if undo:
        _report(correction.rejoin(out, participant, reason))
    done = correction.withdraw(
        study, out, participant, delete_data=delete_data, keep_data=keep_data, reason=reason, confirm=confirm
    )
    if not done:
        raise NumboothError("Nothing was changed. To delete without being asked, add --yes.")
    _report(done)


@participant_app.command()
def exclude(
    file: StudyOrFolder,
    participant: Who,
    reason: Annotated[str | None, Option(metavar="TEXT", help="Needed. The report shows it.")] = None,
    session: Annotated[int | None, Option(metavar="N", min=1, help="Only this visit.")] = None,
    task: Annotated[str | None, Option("--task", metavar="TASK", help="Only this task, questionnaire or step.")] = None,
    run: Annotated[int | None, Option(metavar="N", min=1, help="Only the run with this number.")] = None,
    undo: Undo = False,
    out: DataFolder = None,
) -> None:
    """Keep a person, or some of their runs, out of group figures."""
    from experiments.visits.corrections import exclude as correction

    _report(
        correction.exclude(*_opened(file, out), participant, reason, session=session, task=task, run=run, undo=undo)
    )


@participant_app.command()
def one_person(
    file: StudyOrFolder, participant: Who, reason: Reason = None, undo: Undo = False, out: DataFolder = None
) -> None:
    """Say that an ID which was run on two computers is one person."""
    from experiments.visits.corrections.one_person import declare_one_person

    _report(declare_one_person(_opened(file, out)[1], participant, reason, undo))
