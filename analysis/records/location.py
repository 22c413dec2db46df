"""Where a study's data are. Every command that is not told asks here."""

import contextlib
from pathlib import Path

from conditions.errors import NumboothError
from conditions.study.folder import STUDY_FILE, find_study_folder, study_file_above
from conditions.study.study_file import USUAL_DATA_FOLDER, data_folder_named_in

# In a dataset that `bids` wrote: the data folder, and the list of the files that it wrote.
DATA_IN_AN_EXPORT = Path("sourcedata/data")
EXPORT_LIST = "sourcedata/exported.json"


def is_an_export(folder: Path) -> bool:
    """Whether a folder is a dataset that `bids` wrote."""
    return (folder / EXPORT_LIST).is_file()


def data_in(path: Path) -> Path:
    """Give the data folder inside a dataset that `bids` wrote. Any other path stays as it is."""
    return path / DATA_IN_AN_EXPORT if is_an_export(path) else path


def find_data_folder(study_file: Path | None = None) -> Path:
    """Give the data folder of a study file, or else of the study folder that we are in. Outside any, it is `data`."""
    study_folder = study_file.parent if study_file else find_study_folder() or Path()
    study_file = study_file or study_folder / STUDY_FILE
    try:
        folder = data_folder_named_in(study_file) if study_file.is_file() else study_folder / USUAL_DATA_FOLDER
    except NumboothError as error:
        raise NumboothError(f"{error} Until that is mended, name the data folder with --out.") from None
    return folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder


def data_folder_around(path: Path, study_file: Path | None = None) -> Path | None:
    """Give the study's data folder that a path lies in, such as the one that holds each booth's folder."""
    here = find_study_folder()
    for file in (study_file, study_file_above(path), here and here / STUDY_FILE):
        with contextlib.suppress(NumboothError):  # Whoever needs the study file says what is wrong with it.
            if file and path.resolve().is_relative_to(folder := data_folder_named_in(file).resolve()):
                return folder
    return None


def former_data_folders(study_folder: Path | None, data_folder: Path) -> list[Path]:
    """List the other folders in which Numbooth 1 may have saved this study's single runs."""
    folders = [Path(USUAL_DATA_FOLDER), (study_folder or Path()) / USUAL_DATA_FOLDER]
    is_in_the_study = bool(study_folder and Path.cwd().is_relative_to(study_folder.resolve()))
    return [folder for folder in folders[0 if is_in_the_study else 1 :] if folder.resolve() != data_folder.resolve()]
