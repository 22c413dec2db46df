"""Where a study's data are. Every command that is not given a data folder asks here."""

from pathlib import Path

from conditions.errors import NumboothError
from conditions.study.folder import STUDY_FILE, find_study_folder, study_file_above
from conditions.study.study_file import USUAL_DATA_FOLDER, data_folder_named_in

# In a dataset that `bids` wrote: the data folder, and the list of the files that it wrote.
DATA_IN_AN_EXPORT = Path("sourcedata/data")
EXPORT_LIST = "sourcedata/exported.json"


def is_an_export(folder: Path) -> bool:
    """Say whether a folder is a dataset that `bids` wrote."""
    return (folder / EXPORT_LIST).is_file()


def data_in(path: Path) -> Path:
    """Return the data folder inside a dataset that `bids` wrote. Any other path is returned as it is."""
    return path / DATA_IN_AN_EXPORT if is_an_export(path) else path


def find_data_folder(study_file: Path | None = None) -> Path:
    """Return the data folder of a study file, or else of the study folder that we are in. Outside any, it is `data`."""
    if study_file is None:
        study_folder = find_study_folder() or Path()
        study_file = study_folder / STUDY_FILE

    data_folder = study_file.parent / USUAL_DATA_FOLDER
    if study_file.is_file():
        try:
            data_folder = data_folder_named_in(study_file)
        except NumboothError as error:
            raise NumboothError(f"{error} Until that is mended, name the data folder with --out.") from None
    if data_folder.is_relative_to(Path.cwd()):
        return data_folder.relative_to(Path.cwd())
    return data_folder


def data_folder_around(path: Path, study_file: Path | None = None) -> Path | None:
    """Return the study's data folder in which a path lies, such as the folder that holds each booth's folder.

    Three study files are tried: the one that is given, the one above the path, and that of the current study folder.
    """
    current_study_folder = find_study_folder()
    current_study_file = current_study_folder / STUDY_FILE if current_study_folder else None
    for candidate in (study_file, study_file_above(path), current_study_file):
        if candidate is None:
            continue
        try:
            data_folder = data_folder_named_in(candidate).resolve()
        except NumboothError:
            continue  # Whatever needs that study file says what is wrong with it.
        if path.resolve().is_relative_to(data_folder):
            return data_folder
    return None


def former_data_folders(study_folder: Path | None, data_folder: Path) -> list[Path]:
    """List the other folders in which Numbooth 1 may have saved this study's single runs."""
    folders = []
    if study_folder and Path.cwd().is_relative_to(study_folder.resolve()):
        folders.append(Path(USUAL_DATA_FOLDER))
    folders.append((study_folder or Path()) / USUAL_DATA_FOLDER)
    return [folder for folder in folders if folder.resolve() != data_folder.resolve()]
