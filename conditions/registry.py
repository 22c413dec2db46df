"""The list of tasks: ours, and those in a study folder's `tasks`."""

from pathlib import Path

from conditions.errors import NumboothError, nearest

# A task's name, which its `conditions` folder and `analysis` module share, and its script in `experiments`.
# A task's place here gives the trigger code of its start, so add a new one at the end.
SCRIPTS = {
    "arithmetic": "arithmetic_verification",
    "ospan": "operation_span",
    "subitizing": "eucalculia_subitizing",
    "relational": "eucalculia_relational",
    "dots": "dot_comparison",
    "symbolic": "symbolic_comparison",
    "numberline": "number_line",
    "digitspan": "digit_span",
    "corsi": "block_span",
    "nback": "n_back",
    "fluency": "mental_arithmetic",
    "switching": "task_switching",
    "rest": "resting_state",
}
DEMO_TASKS = ("arithmetic", "dots", "numberline", "ospan", "subitizing")  # Unless others are named.
FORMS = ("page", "consent", "questionnaire")  # A study's steps that are not tasks. They are saved as runs too.
LAB_TASKS = "tasks"
LAB_SCRIPT = "procedure.py"


def lab_tasks(study_folder: Path | None) -> dict[str, Path]:
    """Each one's folder. It wins over a task of ours with its name, so that no later release can displace it."""
    scripts = (study_folder / LAB_TASKS).glob(f"*/{LAB_SCRIPT}") if study_folder else ()
    return {script.parent.name: script.parent for script in sorted(scripts)}


def task_names(study_folder: Path | None = None) -> list[str]:
    return list({**SCRIPTS, **lab_tasks(study_folder)})


def is_form(name: str, study_folder: Path | None = None) -> bool:
    return name in FORMS and name not in lab_tasks(study_folder)


def known_task(name: str, study_folder: Path | None = None) -> str:
    if name not in (names := task_names(study_folder)):
        raise NumboothError(f"There is no task '{name}'. {nearest(name, names)}")
    return name


def task_folder(name: str, study_folder: Path | None = None) -> Path:
    """Where its settings and text are."""
    return lab_tasks(study_folder).get(name) or Path(__file__).parent / name
