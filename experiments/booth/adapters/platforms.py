"""What Windows and macOS need before a window can keep time."""

import contextlib
import ctypes
import sys
import time
from dataclasses import dataclass
from typing import Any

LINK_PATIENCE_S = 0.1  # The longest wait for macOS's display link.
# Constants of the Windows API.
_PER_MONITOR = 2  # PROCESS_PER_MONITOR_DPI_AWARE
_PER_MONITOR_CONTEXT = -3  # DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE
_NEAREST_MONITOR = 2  # MONITOR_DEFAULTTONEAREST
_EFFECTIVE_DPI = 0  # MDT_EFFECTIVE_DPI
_UNSCALED_DPI = 96
_TABLET_PROPERTY = "MicrosoftTabletPenServiceProperty"
# TABLET_DISABLE_PRESSANDHOLD, _PENTAPFEEDBACK, _PENBARRELFEEDBACK and _FLICKS
_NO_GESTURES = 0x1 | 0x8 | 0x10 | 0x10000
_WITHOUT_PALM_REJECTION = 2  # TWF_WANTPALM. Windows otherwise holds each touch back, to see whether it is a palm.


@dataclass(frozen=True)
class Scaling:
    """How the system scales what is on the screen."""

    percent: int | None  # The system's setting, where it can be asked.
    stretched: bool = False  # Whether the system enlarges our picture to match.


def ask_for_real_pixels() -> None:
    """Ask Windows not to scale our picture. Call this before any window opens.

    Otherwise, at a scale such as 150%, Windows gives us a smaller screen and stretches it.
    """
    if sys.platform == "win32":
        with contextlib.suppress(OSError):
            ctypes.windll.shcore.SetProcessDpiAwareness(_PER_MONITOR)


def take_touches_on_contact(window: Any) -> None:
    """Have Windows report a touch when the finger lands.

    Otherwise it waits to see whether the touch becomes a gesture, and reports a tap only when the finger lifts.
    """
    if sys.platform == "win32":
        user32 = ctypes.WinDLL("user32")
        handle = ctypes.c_void_p(window.winHandle._hwnd)
        user32.SetPropW(handle, _TABLET_PROPERTY, ctypes.c_void_p(_NO_GESTURES))
        user32.RegisterTouchWindow(handle, _WITHOUT_PALM_REJECTION)


def scaling_of(window: Any) -> Scaling:
    """Find out how a PsychoPy window is scaled.

    It may be stretched despite `ask_for_real_pixels`. That request fails where the process's DPI awareness was set
    already, as by a compatibility setting.
    """
    if sys.platform == "darwin":
        return Scaling(round(100 * window.frameBufferSize[0] / window.clientSize[0]))
    if sys.platform != "win32":
        return Scaling(None)
    user32 = ctypes.WinDLL("user32")
    handle = ctypes.c_void_p(window.winHandle._hwnd)
    true_dpi = ctypes.c_uint()
    vertical_dpi = ctypes.c_uint()  # Windows fills this in too, and it is not needed.
    try:
        user32.MonitorFromWindow.restype = ctypes.c_void_p
        user32.SetThreadDpiAwarenessContext.restype = ctypes.c_void_p
        monitor = ctypes.c_void_p(user32.MonitorFromWindow(handle, _NEAREST_MONITOR))
        # Windows tells the true DPI only to a thread that is DPI aware.
        earlier_context = user32.SetThreadDpiAwarenessContext(ctypes.c_void_p(_PER_MONITOR_CONTEXT))
        shcore = ctypes.windll.shcore
        shcore.GetDpiForMonitor(monitor, _EFFECTIVE_DPI, ctypes.byref(true_dpi), ctypes.byref(vertical_dpi))
        user32.SetThreadDpiAwarenessContext(ctypes.c_void_p(earlier_context))
        our_dpi = user32.GetDpiForWindow(handle)
    except (AttributeError, OSError):  # Before Windows 10.
        return Scaling(None)
    if not true_dpi.value:
        return Scaling(None)
    return Scaling(round(100 * true_dpi.value / _UNSCALED_DPI), stretched=our_dpi != true_dpi.value)


def caveats_of(system: str, windowed: bool, scaling: Scaling) -> list[str]:
    """Return the names of the timing caveats that apply to a window. `system` is as in `sys.platform`."""
    caveats = []
    if system == "win32" and windowed:
        # There pyglet waits for the compositor and then swaps, so the picture comes with a later refresh.
        caveats.append("windowed")
    if scaling.stretched:
        caveats.append("stretched")
    if system == "darwin":
        caveats.append("macos_lag")
    return caveats


class PatientLink:
    """Stands between PsychoPy and macOS's display link.

    After each swap PsychoPy sets `frameLock`, and spins until the link clears it. A link that could not be made, or
    whose window is hidden or asleep, never does. So the wait is limited, and left out until the link is heard again.
    """

    def __init__(self, handler: Any) -> None:
        self._handler = handler
        self._give_up_s = 0.0

    @property
    def frameLock(self) -> bool:
        """Say whether PsychoPy should go on waiting for the link."""
        return bool(self._handler.frameLock) and time.perf_counter() < self._give_up_s

    @frameLock.setter
    def frameLock(self, locked: bool) -> None:
        is_silent = bool(self._handler.frameLock)  # The link never cleared the last lock.
        self._give_up_s = time.perf_counter() + (0 if is_silent else LINK_PATIENCE_S)
        self._handler.frameLock = locked
