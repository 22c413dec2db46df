"""The one list of what may leave the lab. An export is made from what is named here, and copies no file of a run.

To share something more, add it here. Who may be shared is decided in `sharing.py`.
"""

import hashlib
import re
from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Any

import pandas as pd

# Of a run's meta.json. The participant's ID, the dates and the name of the conditions file are written anew.
RUN_KEYS = (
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
# Of each segment in meta.json, and of the four tables inside a segment.
SEGMENT_KEYS = (
    "segment",
    "refresh_hz",
    "frame_locked",
    "keyboard_backend",
    "stimulus",
    "task_code_sha256",
    "timing_caveats",
    "response_box",
)
VERSION_KEYS = ("numbooth", "numbooth_checksum", "numbooth_commit", "psychopy", "pyglet", "pyserial", "python")
BOOTH_KEYS = ("screen_height_cm", "distance_cm", "photodiode", "left_key", "right_key", "next_key", "pulse_ms", "eeg")
SCREEN_KEYS = ("width_px", "height_px", "unit_px", "virtual")
SOUND_KEYS = ("api", "latency_ms", "uncertainty_ms", "rate_hz")  # Of the speaker, and of the microphone.

# Of an events file, the rows whose `value` is kept. Others can hold whichever keys someone pressed.
EVENTS_WITH_A_VALUE = ("response", "entry")
# Of the study file. Its steps are written anew, and the text of a page or a consent form stays in the lab.
STUDY_KEYS = (
    "name",
    "seed",
    "language",
    "show_results",
    "rest_s",
    "per_arm_in_block",
    "stratify_by",
    "arms",
    "analysis",
    "share",
)
# Of a participant's row in the roster.
ROSTER_COLUMNS = ("arm", "order", "key_mapping", "visits_done")
# Of the files of a lab's own task.
TASK_FILE_SUFFIXES = (".py", ".toml")

OUR_RUN_ID = re.compile(r"r[0-9a-f]{16}")  # Another program's run ID can hold a date or a name.
_REMARKS_COLUMN = re.compile(r"comment|remark|notes?(_|$)")
# How a path that leaves its folder begins: C:\, \\server, ~/name, ../name, /name/ or file:/.
_START_OF_A_PATH = re.compile(r"[A-Za-z]:[\\/]|\\\\\w|(~|\.\.)[\\/]\w|/[\w.-]+/|file:/")
_FONT_SUFFIXES = (".ttf", ".otf", ".ttc")


def keep_only(values: Mapping[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    """Return only the named entries of a table of settings or facts, with any path in them replaced."""
    return {key: without_paths(values[key]) for key in keys if key in values}


def may_share_list_column(name: str) -> bool:
    """Say whether a column of a conditions file may leave. It describes the trials, unless it is the lab's remarks."""
    return not _REMARKS_COLUMN.match(name.casefold())


def short_checksum(name: str) -> str:
    """Return eight characters that stand for a file's name. Names that were alike stay alike."""
    return hashlib.sha256(name.encode("utf-8")).hexdigest()[:8]


def without_paths(value: Any) -> Any:
    """Return a setting or a cell with a short checksum in the place of each path, however deeply it is nested."""
    if isinstance(value, Mapping):
        return {key: without_paths(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [without_paths(item) for item in value]
    if not isinstance(value, str):
        return value
    path = PureWindowsPath(value)  # This class knows both kinds of slash.
    if _START_OF_A_PATH.match(value) or path.suffix.lower() in _FONT_SUFFIXES:
        return f"file-{short_checksum(path.name)}"
    return value


def cells_without_paths(table: pd.DataFrame) -> pd.DataFrame:
    """Return a copy of a table with a short checksum in the place of each path."""
    table = table.copy()
    for name in table.columns:
        if pd.api.types.is_numeric_dtype(table[name]):
            continue
        replacements = {}
        for cell in table[name].dropna().unique():
            shared_cell = without_paths(cell)
            if shared_cell != cell:
                replacements[cell] = shared_cell
        if replacements:
            table[name] = table[name].replace(replacements)
    return table
