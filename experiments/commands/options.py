"""The arguments that several commands take, and the folders that they name."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, NamedTuple, NoReturn

from typer import Argument, Exit, Option

from conditions.registry import SCRIPTS
from conditions.study.folder import study_file_above, study_folder_for

TaskName = Annotated[str, Argument(metavar="TASK", help=f"{', '.join(SCRIPTS)}, or a task of your own.")]
DataFolder = Annotated[
    Path | None,
    Option(metavar="DIR", help="The data folder. Default: the one that the study file names, or else data."),
]
StudyFile = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="A study file, whose folder's settings and tasks are used. Default: the study folder that you are in.",
    ),
]
OutFolder = Annotated[Path, Option(metavar="DIR", help="The folder to write to.")]
Protocol = Annotated[
    str | None, Option(metavar="NAME", help="A ready-made variant of the task, such as demo. Default: standard.")
]
Seed = Annotated[
    int | None,
    Option(metavar="N", help="The same seed gives the same trials. Default: a new one, which is saved with the run."),
]
Overrides = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change one of the task's settings, such as deadline_ms=800. Repeat it for more.",
    ),
]
Conditions = Annotated[
    Path | None, Option(metavar="FILE", help="Your own list of trials, as a CSV file or a workbook.")
]
Language = Annotated[
    str | None, Option(metavar="CODE", help="The language of the participant's text, such as de. Default: en.")
]
BoothPath = Annotated[
    Path | None,
    Option(metavar="FILE", help="The file that describes this booth. Default: the study folder's booth.toml."),
]
Trigger = Annotated[
    list[str] | None,
    Option(
        metavar="DEVICE:PORT", help="Send EEG triggers to this device, such as serial:COM3. Repeat it for more devices."
    ),
]
Responses = Annotated[
    str | None,
    Option(
        metavar="DEVICE:PORT",
        help="Take answers from a response box, such as cedrus:COM4. The devices are cedrus, srbox and forp.",
    ),
]
Photodiode = Annotated[
    bool,
    Option("--photodiode", help="Show a white patch for a photodiode, in the top left corner, with each stimulus."),
]
DiodeChannel = Annotated[
    str | None,
    Option(metavar="CHANNEL", help="The channel that recorded a photodiode. The onsets are corrected by it."),
]
FreeText = Annotated[bool, Option("--free-text", help="Include what participants typed, which can name people.")]
NewPerson = Annotated[bool, Option("--new", help="The ID is a new person, although it looks like a known one.")]
Windowed = Annotated[bool, Option("--windowed", help="Use a window instead of the full screen.")]
Unsynced = Annotated[
    bool,
    Option(
        "--allow-unsynced",
        help="Run even if the screen has no fixed refresh. The timing is then rough, so use this only to try things.",
    ),
]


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
