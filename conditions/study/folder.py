"""Finding the study folder that a command belongs to."""

from pathlib import Path

from conditions.config.file_names import BOOTH_FILE
from conditions.errors import NumboothError

STUDY_FILE = "study.toml"


def find_study_folder() -> Path | None:
    """Return the current folder if it has a study's files, or else the nearest folder above that has a study.toml."""
    current_folder = Path.cwd()
    if any((current_folder / name).exists() for name in (STUDY_FILE, BOOTH_FILE, "conditions")):
        return current_folder
    study_file = study_file_above(current_folder)
    return study_file.parent if study_file else None


def study_file_above(path: Path) -> Path | None:
    """Return the nearest study.toml in the folders above a path, if there is one."""
    for folder in path.resolve().parents:
        if (folder / STUDY_FILE).is_file():
            return folder / STUDY_FILE
    return None


def study_folder_for(study_file: Path | None) -> Path | None:
    """Return the folder of the study file that a command names, or else the study folder that it is given in.

    A study folder is never looked for among data, since the code of its tasks is run.
    """
    if study_file is None:
        return find_study_folder()
    if not study_file.is_file():
        raise NumboothError(f"There is no study file {study_file}.")
    return study_file.parent
