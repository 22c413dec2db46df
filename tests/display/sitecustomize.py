"""Gives Xvfb a refresh. The rig puts this folder on the path of the program under test, which knows nothing of it.

RIG_DISPLAY is a rate in Hz, followed by any of these:

    variable    a variable refresh at its ceiling: a late picture is shown at once
    later       the same, from the moment that the file `variable` appears
    queued      a swap returns at once, and only drawing waits for it. A point does not, as if it were left out,
                which is what PsychoPy does on AMD cards
    busy        the first flips are irregular
    silent      a macOS display link that never calls back

RIG_FRAME_LOG names a file that gets, for each swap, when it was asked for, begun and done.
"""

import atexit
import importlib.abc
import importlib.util
import json
import os
import sys
import time
import types
from pathlib import Path

HZ, *MODES = os.environ["RIG_DISPLAY"].split()
PERIOD_S = 1 / float(HZ)
BUSY_FLIPS = 50
swaps = []
queued = []


def refreshing(swap):
    def at_next_refresh(context):
        from pyglet.gl import glFinish

        asked_s = time.perf_counter()
        glFinish()
        if "busy" in MODES and len(swaps) < BUSY_FLIPS:
            time.sleep(len(swaps) % 3 * PERIOD_S)
        now_s = time.perf_counter()
        if swaps and ("variable" in MODES or ("later" in MODES and Path("variable").exists())):
            time.sleep(max(0, swaps[-1][1] + PERIOD_S - now_s))
        else:
            time.sleep(PERIOD_S - now_s % PERIOD_S)
        shown_s = time.perf_counter()
        swap(context)
        swaps.append((asked_s, shown_s, time.perf_counter()))

    if "queued" in MODES:
        return lambda context: queued.append(lambda: at_next_refresh(context))
    return at_next_refresh


def patch_contexts(module):
    for context in vars(module).values():
        if isinstance(context, type) and context.__module__ == module.__name__ and "flip" in vars(context):
            context.flip = refreshing(context.flip)


def patch_drawing(gl):
    """A clear counts as drawing, also from within a display list."""
    clear, new_list, end_list, call_list = gl.glClear, gl.glNewList, gl.glEndList, gl.glCallList
    recording, clearing = [], set()

    def wait_for_swap():
        while queued:
            queued.pop(0)()

    def on_clear(bits):
        clearing.update(recording)
        if not recording:
            wait_for_swap()
        clear(bits)

    def on_call_list(name):
        if name in clearing:
            wait_for_swap()
        call_list(name)

    gl.glClear, gl.glCallList = on_clear, on_call_list
    gl.glNewList = lambda name, mode: recording.append(name) or new_list(name, mode)
    gl.glEndList = lambda: recording.clear() or end_list()


def patch_backend(module):
    module.PygletBackend.refreshEventHandlerMacOS = types.SimpleNamespace(frameLock=None)


PATCHES = {"pyglet.gl.xlib": patch_contexts, "pyglet.gl.win32": patch_contexts}
if "queued" in MODES:
    PATCHES["pyglet.gl"] = patch_drawing
if "silent" in MODES:
    PATCHES["psychopy.visual.backends.pygletbackend"] = patch_backend


class AfterImport(importlib.abc.MetaPathFinder):
    def find_spec(self, name, path, target=None):
        if not (patch := PATCHES.pop(name, None)):
            return None
        spec = importlib.util.find_spec(name)
        execute = spec.loader.exec_module
        spec.loader.exec_module = lambda module: execute(module) or patch(module)
        return spec


sys.meta_path.insert(0, AfterImport())
if log := os.environ.get("RIG_FRAME_LOG"):
    atexit.register(lambda: Path(log).write_text(json.dumps(swaps), encoding="utf-8"))
