"""`numbooth new-task`: a working task in the study folder, to be changed into the lab's own."""

from pathlib import Path

from analysis.output.writing import write_files
from conditions.errors import NumboothError
from conditions.registry import LAB_TASKS, SCRIPTS, known_task, lab_tasks
from conditions.study.lab_code import valid_task_name
from experiments.scaffolding.task_copy import copied_files

TEMPLATE = Path(__file__).parent / "task_template"


def make_task(name: str, study_folder: Path | None, original: str | None = None) -> Path:
    """Copy the template, or our task `original`, into the study folder under this name. Return the new folder."""
    if study_folder is None:
        raise NumboothError("This is not a study folder. Go into one, or make one with `numbooth init DIR`.")
    if valid_task_name(name) in SCRIPTS:
        raise NumboothError(f"Numbooth already has a task called {name}. Choose another name.")
    folder = study_folder / LAB_TASKS / name
    if folder.exists():
        raise NumboothError(f"{folder} exists, and nothing is overwritten. Choose another name.")
    if original is None:
        template_files = [path for path in TEMPLATE.glob("*.*") if path.name != "__init__.py"]
        write_files(folder, {path.name: path.read_bytes() for path in template_files})
    elif original in lab_tasks(study_folder):
        raise NumboothError(
            f"{original} is a task of your own. Copy its folder in {LAB_TASKS}, and give the copy's Task and scorer "
            "the new folder's name."
        )
    else:
        write_files(folder, copied_files(known_task(original), name, study_folder))
    return folder
