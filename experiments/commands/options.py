"""The arguments that several commands take, and the folders that they name."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, NoReturn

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
Photodiode = Annotated[bool, Option("--photodiode", help="Draw the patch in the top left corner.")]
DiodeChannel = Annotated[str | None, Option(metavar="CHANNEL", help="Measure true onsets on this channel.")]
FreeText = Annotated[bool, Option("--free-text", help="Include what participants typed, which can name people.")]
NewPerson = Annotated[bool, Option("--new", help="The ID is a new person, although it looks like a known one.")]
Windowed = Annotated[bool, Option("--windowed", help="Use a window instead of the full screen.")]
Unsynced = Annotated[bool, Option("--allow-unsynced", help="Accept a display without vertical sync.")]


def finish(done: bool) -> NoReturn:
    raise Exit(0 if done else 1)


def confirm_new_id(is_new: bool) -> Callable[[str], bool]:
    """Give a function that says yes where --new was given, and otherwise asks at a terminal."""

    def confirm(question: str) -> bool:
        if is_new or not (sys.stdin and sys.stdin.isatty()):
            return is_new
        try:
            return input(f"{question} Type yes to go on: ").strip().casefold() == "yes"
        except EOFError:
            return False

    return confirm


def folders(study: Path | None, out: Path | None) -> tuple[Path | None, Path]:
    """Give the study folder and the data folder."""
    from analysis.records.location import find_data_folder

    study_folder = study_folder_for(study)
    out = out or find_data_folder(study)
    if (owner := study_file_above(out)) and not (study_folder and study_folder.samefile(owner.parent)):
        print(
            f"{out} is in a study folder whose settings are not in use. For them, add --study {owner}.", file=sys.stderr
        )
    return study_folder, out
