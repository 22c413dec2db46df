"""Finding the study folder that a command belongs to."""

from pathlib import Path

from conditions.errors import NumboothError

STUDY_FILE = "study.toml"


def find_study_folder() -> Path | None:
    """The current folder if it has a study's files, or else the nearest one above it that has a study.toml."""
    here = Path.cwd()
    if any((here / name).exists() for name in (STUDY_FILE, "booth.toml", "conditions")):
        return here
    return above.parent if (above := study_file_above(here)) else None


def study_file_above(path: Path) -> Path | None:
    return next((file for folder in path.resolve().parents if (file := folder / STUDY_FILE).is_file()), None)


def study_folder_for(study_file: Path | None) -> Path | None:
    """That of the study file, if one is named. It is never looked for among data, since its tasks' code is run."""
    if study_file and not study_file.is_file():
        raise NumboothError(f"There is no study file {study_file}.")
    return study_file.parent if study_file else find_study_folder()
