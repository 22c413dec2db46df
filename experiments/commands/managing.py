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
    from experiments.study.corrections.common import Done

app = typer.Typer()
participant_app = typer.Typer(help="Correct a participant's ID, or their place in the study.", rich_markup_mode=None)
app.add_typer(participant_app, name="participant")

StudyPath = Annotated[Path, Argument(metavar="STUDY_FILE")]
Who = Annotated[str, Argument(metavar="ID")]
DataFolder = Annotated[Path | None, Option(metavar="DIR", help="The data folder. Default: the study file's.")]
Reason = Annotated[str | None, Option(metavar="TEXT", help="For corrections.tsv.")]
Undo = Annotated[bool, Option("--undo", help="Take it back.")]


def _opened(file: Path, out: Path | None) -> tuple["Study", Path]:
    from conditions.study.study_file import load_study

    study = load_study(file)
    return study, out or study.data


def _report(done: "Done") -> NoReturn:
    print(*done.lines, sep="\n")
    for line in done.left:
        print(line, file=sys.stderr)
    raise Exit(1 if done.left else 0)


@app.command()
def status(file: StudyPath, out: DataFolder = None) -> None:
    """Say how a study stands, and who is due."""
    from experiments.study.printing import print_table
    from experiments.study.status import status_of

    if out and not out.is_dir():
        raise NumboothError(f"There is no data folder {out}.")
    found = status_of(*_opened(file, out))
    print(*found.lines, sep="\n")
    for table in found.tables:
        print_table(table)
    for trouble in found.troubles:
        print(trouble, file=sys.stderr)
    raise Exit(1 if found.troubles else 0)


@participant_app.command()
def rename(
    file: StudyPath,
    old: Annotated[str, Argument(metavar="OLD")],
    new: Annotated[str, Argument(metavar="NEW")],
    reason: Reason = None,
    out: DataFolder = None,
) -> None:
    """Correct a mistyped ID in every file."""
    from experiments.study.corrections import rename as correction

    _report(correction.rename(*_opened(file, out), old, new, reason))


@participant_app.command()
def withdraw(
    file: StudyPath,
    participant: Who,
    delete_data: Annotated[bool, Option("--delete-data", help="Also delete all their data, for good.")] = False,
    yes: Annotated[bool, Option("--yes", help="Delete without asking.")] = False,
    reason: Reason = None,
    undo: Undo = False,
    out: DataFolder = None,
) -> None:
    """Take someone out of the study. Their place in the allocation is kept."""
    from experiments.study.corrections import withdraw as correction

    def confirm(going: Sequence[str]) -> bool:
        print(*going, sep="\n", flush=True)
        try:
            return yes or input("Type yes to go on: ").strip().casefold() == "yes"
        except EOFError:
            return False

    study, out = _opened(file, out)
    if undo and delete_data:
        raise NumboothError("A deletion cannot be undone, so --undo does not go with --delete-data.")
    if undo:
        _report(correction.rejoin(out, participant, reason))
    if not (
        done := correction.withdraw(study, out, participant, delete_data=delete_data, reason=reason, confirm=confirm)
    ):
        raise NumboothError("Nothing was changed. To delete without being asked, add --yes.")
    _report(done)


@participant_app.command()
def exclude(
    file: StudyPath,
    participant: Who,
    reason: Annotated[str | None, Option(metavar="TEXT", help="Needed. The report shows it.")] = None,
    session: Annotated[int | None, Option(metavar="N", min=1, help="Only this visit.")] = None,
    task: Annotated[str | None, Option("--task", metavar="TASK", help="Only this task, questionnaire or step.")] = None,
    run: Annotated[int | None, Option(metavar="N", min=1, help="Only the run with this number.")] = None,
    undo: Undo = False,
    out: DataFolder = None,
) -> None:
    """Keep a person, or some of their runs, out of group figures."""
    from experiments.study.corrections import exclude as correction

    _report(
        correction.exclude(*_opened(file, out), participant, reason, session=session, task=task, run=run, undo=undo)
    )
