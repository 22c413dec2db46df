"""Finding the study folder that a command belongs to."""

from pathlib import Path

from conditions.errors import NumboothError
from conditions.run_format.names import PREFIX

STUDY_FILE = "study.toml"


def find_study_folder() -> Path | None:
    """The current folder if it has a study's files, or else the nearest one above it that has a study.toml."""
    here = Path.cwd()
    if any((here / name).exists() for name in (STUDY_FILE, "booth.toml", "conditions")):
        return here
    return above.parent if (above := study_file_above(here)) else None


def study_file_above(path: Path) -> Path | None:
    return next((file for folder in path.resolve().parents if (file := folder / STUDY_FILE).is_file()), None)


def default_data_folder(lab: Path | None) -> Path:
    """The study's, unless runs have already been saved in a `data` where we are, or in the study folder."""
    if lab is None or (lab in Path.cwd().parents and _has_runs(Path("data"))):
        return Path("data")
    usual = Path("data") if lab == Path.cwd() else lab / "data"
    if _has_runs(usual) or not (lab / STUDY_FILE).is_file():
        return usual
    from conditions.config.toml_files import path_from, read_toml  # Here, since `--help` needs no pydantic.

    named = read_toml(lab / STUDY_FILE).get("data", "data")
    return usual if named == "data" else path_from(str(named), lab)


def _has_runs(folder: Path) -> bool:
    return any(folder.glob(f"{PREFIX}*"))


def study_folder_for(study_file: Path | None) -> Path | None:
    """That of the study file, if one is named. It is never looked for among data, since its tasks' code is run."""
    if study_file and not study_file.is_file():
        raise NumboothError(f"There is no study file {study_file}.")
    return study_file.parent if study_file else find_study_folder()
