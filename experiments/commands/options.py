"""The arguments that several commands take, and the folders that they name."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated, NoReturn

from typer import Argument, Exit, Option

from conditions.errors import NumboothError
from conditions.registry import SCRIPTS
from conditions.study.folder import STUDY_FILE, default_data_folder, study_file_above, study_folder_for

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


def finish(done: bool) -> NoReturn:
    raise Exit(0 if done else 1)


def data_kept_elsewhere(lab: Path | None) -> Path | None:
    """The study file's data folder, unless it is the usual one. A fault in that file stops no single run."""
    from conditions.config.toml_files import path_from, read_toml

    if lab and (lab / STUDY_FILE).is_file():
        with contextlib.suppress(NumboothError):
            named = path_from(str(read_toml(lab / STUDY_FILE).get("data", "data")), lab)
            return None if named.resolve() == (lab / "data").resolve() else named
    return None


def folders(study: Path | None, out: Path | None) -> tuple[Path | None, Path]:
    """The study folder and the data folder."""
    lab = study_folder_for(study)
    if not out:
        out = default_data_folder(lab)
        if elsewhere := data_kept_elsewhere(lab):
            print(f"This uses {out}, and the study's data are in {elsewhere}. For those, add --out.", file=sys.stderr)
    if (owner := study_file_above(out)) and not (lab and lab.samefile(owner.parent)):
        print(
            f"{out} is in a study folder whose settings are not in use. For them, add --study {owner}.", file=sys.stderr
        )
    return lab, out
