"""The start screen's quick look at the booth. Unlike the booth check, it flashes nothing and sends no code."""

import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from conditions.config.booth_file import BoothFile
from conditions.errors import NumboothError
from experiments import MAIN
from experiments.booth.boxes.response_box import ResponseBox
from experiments.booth.equipment.refresh import is_other_rate
from experiments.booth.triggers.devices import try_port
from experiments.session.claims import last_check

# This runs in a process of its own, since a key queue that fails to load can take its process with it.
KEYBOARD_PROBE = (
    "import sys; from psychtoolbox import hid; sys.exit(not (sys.platform == 'win32' or hid.get_keyboard_indices()[0]))"
)


@dataclass(frozen=True)
class Monitor:
    """Describes a connected screen as the system has set it."""

    width_px: int
    height_px: int
    nominal_hz: float


@dataclass(frozen=True)
class StatusLine:
    """Says whether one part of the booth is ready."""

    name: str
    good: bool
    text: str


def booth_status(booth: BoothFile, monitors: Sequence[Monitor], data_folder: Path) -> list[StatusLine]:
    """Return a line each on the display, the keyboard, the trigger port, any response box and the last booth check."""
    lines = [_display_status(booth, monitors), _keyboard_status(), _trigger_status(booth)]
    if booth.responses:
        lines.append(_box_status(booth))
    has_passed, last_check_in_words = last_check(data_folder)
    lines.append(StatusLine("Last check", has_passed, last_check_in_words))
    return lines


def _display_status(booth: BoothFile, monitors: Sequence[Monitor]) -> StatusLine:
    if booth.screen >= len(monitors):
        return StatusLine("Display", False, f"screen {booth.screen} is not connected")
    monitor = monitors[booth.screen]
    is_good = True
    text = f"{monitor.width_px} × {monitor.height_px}, set to {monitor.nominal_hz:.0f} Hz"
    if is_other_rate(monitor.nominal_hz, booth.refresh_hz):
        is_good = False
        text += f", but the booth file expects {booth.refresh_hz:g}"
    if booth.allow_unsynced:
        is_good = False
        text += "; running without vertical sync is allowed"
    return StatusLine("Display", is_good, text)


def _keyboard_status() -> StatusLine:
    probe = subprocess.run(
        [sys.executable, "-c", KEYBOARD_PROBE], capture_output=True, check=False, cwd=MAIN.parents[1]
    )
    if probe.returncode == 0:
        return StatusLine("Keyboard", True, "hardware timing is available")
    return StatusLine("Keyboard", False, "no hardware timing")


def _trigger_status(booth: BoothFile) -> StatusLine:
    if not booth.trigger:
        return StatusLine("Triggers", True, "not used")
    try:
        try_port(booth)
    except NumboothError as error:
        return StatusLine("Triggers", False, str(error))
    return StatusLine("Triggers", True, ", ".join(f"{trigger} opens" for trigger in booth.triggers))


def _box_status(booth: BoothFile) -> StatusLine:
    try:
        ResponseBox(booth).try_port()
    except NumboothError as error:
        return StatusLine("Response box", False, str(error))
    return StatusLine("Response box", True, f"{booth.responses} opens")
