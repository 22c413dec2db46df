"""The list of tasks."""

from conditions.errors import NumboothError, nearest

# A task's name, which its `conditions` folder and `analysis` module share, and its script in `experiments`.
SCRIPTS = {
    "arithmetic": "arithmetic_verification",
    "ospan": "operation_span",
    "subitizing": "eucalculia_subitizing",
    "relational": "eucalculia_relational",
}


def known_task(name: str) -> str:
    if name not in SCRIPTS:
        raise NumboothError(f"There is no task '{name}'. {nearest(name, SCRIPTS)}")
    return name
