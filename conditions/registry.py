"""The list of tasks: ours, and those in a study folder's `tasks`."""

from pathlib import Path

from conditions.errors import NumboothError, did_you_mean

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
    "production": "arithmetic_production",
}
FAMILIES = ("eucalculia", "facts", "span")  # Each names the modules that two tasks share.
IMPORTERS = {"ospan": "analysis.ospan_eprime"}  # By task, the module whose `read_log` reads another program's logs.
DEMO_TASKS = ("arithmetic", "dots", "numberline", "ospan", "subitizing")  # What `demo` shows unless others are named.
FORMS = ("page", "consent", "questionnaire")  # A study's steps that are not tasks. They are saved as runs too.
LAB_TASKS = "tasks"  # The folder, in a study folder, that holds a lab's own tasks.
LAB_SCRIPT = "procedure.py"  # The file that makes a folder in there a task.


def lab_tasks(study_folder: Path | None) -> dict[str, Path]:
    """Return the folder of each of a lab's own tasks, by the task's name.

    A lab's task wins over a task of ours that has the same name, so that no later release can displace it.
    """
    if study_folder is None:
        return {}
    scripts = sorted((study_folder / LAB_TASKS).glob(f"*/{LAB_SCRIPT}"))
    return {script.parent.name: script.parent for script in scripts}


def task_names(study_folder: Path | None = None) -> list[str]:
    """List the names of our tasks, and then those that a study folder adds."""
    added = [name for name in lab_tasks(study_folder) if name not in SCRIPTS]
    return [*SCRIPTS, *added]


def is_form(name: str, study_folder: Path | None = None) -> bool:
    """Say whether a name means a kind of form. It does not where the lab has a task of that name."""
    return name in FORMS and name not in lab_tasks(study_folder)


def known_task(name: str, study_folder: Path | None = None) -> str:
    """Return a task's name as it was given, or refuse it if there is no such task."""
    names = task_names(study_folder)
    if name not in names:
        raise NumboothError(f"There is no task '{name}'. {did_you_mean(name, names)}")
    return name


def task_folder(name: str, study_folder: Path | None = None) -> Path:
    """Return the folder that holds a task's settings and participant text."""
    shipped_folder = Path(__file__).parent / name
    return lab_tasks(study_folder).get(name, shipped_folder)


def modules_of(name: str) -> dict[str, str]:
    """Return where one of our tasks, or a family, has each part of its code. Its design is a package."""
    return {
        "design": f"conditions.{name}",
        "scoring": f"analysis.{name}",
        "procedure": f"experiments.{SCRIPTS.get(name, name)}",
        "support": f"experiments.support.{name}",
    }
