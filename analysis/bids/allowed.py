"""The one list of what may leave the lab. An export is made from what is named here, and copies no file of a run.

To share something more, add it here. Who may be shared is decided in `sharing.py`.
"""

import hashlib
import re
from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Any

import pandas as pd

# Of a run's meta.json. Its ID, dates and conditions file are given anew.
RUN = (
    "format_version",
    "status",
    "trials_saved",
    "session",
    "run_id",
    "task",
    "protocol",
    "simulated",
    "seed",
    "language",
    "timepoint",
    "step",
    "overrides",
    "settings",
    "conditions_design",
    "trigger_codes",
    "earlier_runs",
)
SEGMENT = (
    "segment",
    "refresh_hz",
    "frame_locked",
    "keyboard_backend",
    "stimulus",
    "task_code_sha256",
    "timing_caveats",
)
VERSIONS = ("numbooth", "psychopy", "pyglet", "pyserial", "python")
BOOTH = ("screen_height_cm", "distance_cm", "photodiode", "left_key", "right_key", "next_key", "pulse_ms", "eeg")
SCREEN = ("width_px", "height_px", "unit_px", "virtual")
SOUND = ("api", "latency_ms")

# Of an events file, the rows whose `value` is kept. Others can hold whichever keys someone pressed.
EVENTS_WITH_A_VALUE = ("response", "entry")
# Of the study file. Its steps are given anew, and the text of a page or a consent form stays in the lab.
STUDY = ("name", "seed", "language", "show_results", "rest_s", "per_arm_in_block", "arms", "analysis", "share")
# Of a lab's own task.
TASK_FILES = (".py", ".toml")

OUR_RUN_ID = re.compile(r"r[0-9a-f]{16}")  # Another program's can hold a date or a name.
_REMARKS = re.compile(r"comment|remark|notes?(_|$)")
_PATH = re.compile(r"[A-Za-z]:[\\/]|\\\\\w|(~|\.\.)[\\/]\w|/[\w.-]+/|file:/")  # How one that leaves its folder begins.
_FONT_FILES = (".ttf", ".otf", ".ttc")


def only(values: Mapping[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    """Keep the named entries of a table of settings or facts."""
    return {name: without_paths(values[name]) for name in names if name in values}


def is_list_column(name: str) -> bool:
    """Whether a column of a conditions file may leave. It describes the trials, unless it is the lab's remarks."""
    return not _REMARKS.match(name.casefold())


def without_paths(value: Any) -> Any:
    """Put a short checksum in the place of each path in a setting or a cell. Those that were alike stay alike."""
    if isinstance(value, Mapping):
        return {name: without_paths(one) for name, one in value.items()}
    if isinstance(value, list | tuple):
        return [without_paths(one) for one in value]
    if not isinstance(value, str):
        return value
    path = PureWindowsPath(value)  # It knows both kinds of slash.
    if _PATH.match(value) or path.suffix.lower() in _FONT_FILES:
        return f"file-{hashlib.sha256(path.name.encode('utf-8')).hexdigest()[:8]}"
    return value


def cells_without_paths(table: pd.DataFrame) -> pd.DataFrame:
    """Do the same for the text in a table."""
    table = table.copy()
    for name in (name for name in table if not pd.api.types.is_numeric_dtype(table[name])):
        paths = {cell: shared for cell in table[name].dropna().unique() if (shared := without_paths(cell)) != cell}
        if paths:
            table[name] = table[name].replace(paths)
    return table
