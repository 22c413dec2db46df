"""The arguments that several commands take, and the folders that they name."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, NamedTuple, NoReturn

from typer import Argument, Exit, Option

from conditions.registry import SCRIPTS
from conditions.study.folder import study_file_above, study_folder_for

TaskName = Annotated[str, Argument(metavar="TASK", help=f"{', '.join(SCRIPTS)}, or one of the study folder's own.")]
DataFolder = Annotated[
    Path | None, Option(metavar="DIR", help="The data folder. Default: the study file's, or else data.")
]
StudyFile = Annotated[Path | None, Option(metavar="FILE", help="Names the study folder. Default: the one we are in.")]
OutFolder = Annotated[Path, Option(metavar="DIR", help="Where to write.")]
Protocol = Annotated[str | None, Option(metavar="NAME", help="Default: standard.")]
Seed = Annotated[int | None, Option(metavar="N", help="Default: drawn afresh, and saved.")]
Overrides = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change one setting.")]
Conditions = Annotated[Path | None, Option(metavar="FILE", help="A lab's own list of trials.")]
Language = Annotated[str | None, Option(metavar="CODE", help="Of the participant's text. Default: en.")]
BoothPath = Annotated[Path | None, Option(metavar="FILE", help="Default: the study folder's booth.toml.")]
Trigger = Annotated[list[str] | None, Option(metavar="DEVICE:PORT", help="Such as serial:COM3. Repeat it for more.")]
Responses = Annotated[str | None, Option(metavar="DEVICE:PORT", help="A response box: cedrus, srbox or forp.")]
Photodiode = Annotated[bool, Option("--photodiode", help="Draw the patch in the top left corner.")]
DiodeChannel = Annotated[str | None, Option(metavar="CHANNEL", help="Measure true onsets on this channel.")]
FreeText = Annotated[bool, Option("--free-text", help="Include what participants typed, which can name people.")]
NewPerson = Annotated[bool, Option("--new", help="The ID is a new person, although it looks like a known one.")]
Windowed = Annotated[bool, Option("--windowed", help="Use a window instead of the full screen.")]
Unsynced = Annotated[bool, Option("--allow-unsynced", help="Accept a display without vertical sync.")]


class Folders(NamedTuple):
    """Holds the two folders that a command works in."""

    study_folder: Path | None  # None outside a study folder.
    data_folder: Path


def find_folders(study_file: Path | None, out: Path | None) -> Folders:
    """Work out the study folder and the data folder from the options --study and --out.

    The user is warned if the data folder lies in some other study folder.
    """
    from analysis.records.location import find_data_folder

    study_folder = study_folder_for(study_file)
    data_folder = out or find_data_folder(study_file)
    enclosing_study_file = study_file_above(data_folder)
    if enclosing_study_file:
        is_in_use = study_folder and study_folder.samefile(enclosing_study_file.parent)
        if not is_in_use:
            print(
                f"{data_folder} is in a study folder whose settings are not in use. "
                f"For them, add --study {enclosing_study_file}.",
                file=sys.stderr,
            )
    return Folders(study_folder, data_folder)


def finish(done: bool) -> NoReturn:
    """End a command, with exit status 0 if it did everything, and otherwise 1."""
    raise Exit(0 if done else 1)


def ask_for_yes(prompt: str) -> bool:
    """Show a prompt, and say whether the user typed yes. The end of the input means no."""
    try:
        return input(prompt).strip().casefold() == "yes"
    except EOFError:
        return False


def confirm_new_id(is_new: bool) -> Callable[[str], bool]:
    """Return a function that confirms a new ID: at once if --new was given, and otherwise by asking at a terminal."""

    def confirm(question: str) -> bool:
        if is_new:
            return True
        has_terminal = sys.stdin and sys.stdin.isatty()
        if not has_terminal:
            return False
        return ask_for_yes(f"{question} Type yes to go on: ")

    return confirm
