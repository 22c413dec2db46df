"""`numbooth new-task`: a small working task in the study folder, to be changed into the lab's own."""

from pathlib import Path

from analysis.output.writing import write_files
from conditions.errors import NumboothError
from conditions.registry import LAB_TASKS, SCRIPTS
from conditions.study.lab_code import valid_task_name

TEMPLATE = Path(__file__).parent / "task_template"


def make_task(name: str, study_folder: Path | None) -> Path:
    """Copy the template into the study folder as a task with this name, and return the task's folder."""
    if study_folder is None:
        raise NumboothError("This is not a study folder. Go into one, or make one with `numbooth init DIR`.")
    if valid_task_name(name) in SCRIPTS:
        raise NumboothError(f"Numbooth already has a task called {name}. Choose another name.")
    folder = study_folder / LAB_TASKS / name
    if folder.exists():
        raise NumboothError(f"{folder} exists, and nothing is overwritten. Choose another name.")
    template_files = [path for path in TEMPLATE.glob("*.*") if path.name != "__init__.py"]
    write_files(folder, {path.name: path.read_bytes() for path in template_files})
    return folder
