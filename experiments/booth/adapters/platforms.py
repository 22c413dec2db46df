"""What Windows and macOS need before a window can keep time."""

import contextlib
import ctypes
import sys
import time
from dataclasses import dataclass
from typing import Any

LINK_PATIENCE_S = 0.1
_PER_MONITOR = 2  # PROCESS_PER_MONITOR_DPI_AWARE
_PER_MONITOR_CONTEXT = -3  # DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE
_UNSCALED_DPI = 96


@dataclass(frozen=True)
class Scaling:
    percent: int | None  # The system's setting, where it can be asked.
    stretched: bool = False  # Whether the system enlarges our picture to match.


def ask_for_real_pixels() -> None:
    """Before any window. Otherwise, at a scale such as 150%, Windows gives us a smaller screen and stretches it."""
    if sys.platform == "win32":
        with contextlib.suppress(OSError):
            ctypes.windll.shcore.SetProcessDpiAwareness(_PER_MONITOR)


def scaling_of(window: Any) -> Scaling:
    """The request above fails where the awareness was set already, as by a compatibility setting."""
    if sys.platform == "darwin":
        return Scaling(round(100 * window.frameBufferSize[0] / window.clientSize[0]))
    if sys.platform != "win32":
        return Scaling(None)
    user32, handle = ctypes.WinDLL("user32"), ctypes.c_void_p(window.winHandle._hwnd)
    try:
        user32.MonitorFromWindow.restype = user32.SetThreadDpiAwarenessContext.restype = ctypes.c_void_p
        monitor, true_dpi = ctypes.c_void_p(user32.MonitorFromWindow(handle, 2)), ctypes.c_uint()
        # Windows tells the truth only to a thread that is aware.
        before = user32.SetThreadDpiAwarenessContext(ctypes.c_void_p(_PER_MONITOR_CONTEXT))
        ctypes.windll.shcore.GetDpiForMonitor(monitor, 0, ctypes.byref(true_dpi), ctypes.byref(ctypes.c_uint()))
        user32.SetThreadDpiAwarenessContext(ctypes.c_void_p(before))
        our_dpi = user32.GetDpiForWindow(handle)
    except (AttributeError, OSError):  # Before Windows 10.
        return Scaling(None)
    if not true_dpi.value:
        return Scaling(None)
    return Scaling(round(100 * true_dpi.value / _UNSCALED_DPI), stretched=our_dpi != true_dpi.value)


def caveats_of(system: str, windowed: bool, scaling: Scaling) -> list[str]:
    applies = {
        # There pyglet waits for the compositor and then swaps, so the picture comes with a later refresh.
        "windowed": system == "win32" and windowed,
        "stretched": scaling.stretched,
        "macos_lag": system == "darwin",
    }
    return [name for name in applies if applies[name]]


class PatientLink:
    """Stands between PsychoPy and macOS's display link.

    After each swap PsychoPy sets `frameLock`, and spins until the link clears it. A link that could not be made, or
    whose window is hidden or asleep, never does. So the wait is limited, and left out until the link is heard again.
    """

    def __init__(self, handler: Any) -> None:
        self._handler, self._give_up_s = handler, 0.0

    @property
    def frameLock(self) -> bool:
        return bool(self._handler.frameLock) and time.perf_counter() < self._give_up_s

    @frameLock.setter
    def frameLock(self, locked: bool) -> None:
        is_silent = bool(self._handler.frameLock)
        self._give_up_s = time.perf_counter() + (0 if is_silent else LINK_PATIENCE_S)
        self._handler.frameLock = locked
