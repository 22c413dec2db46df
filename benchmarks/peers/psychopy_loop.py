"""An ordinary PsychoPy trial loop: `callOnFlip`, and `getKeys` once a frame. Arguments: trials, port, out.

With 0 trials it only flips, until it is killed.
"""

import json
import sys
from pathlib import Path

import serial
from psychopy import visual
from psychopy.hardware import keyboard

window = visual.Window(fullscr=True, units="height", color="#20252d", checkTiming=False)
corner = (0.025 - window.size[0] / window.size[1] / 2, 0.475)
patch = visual.Rect(window, size=(0.05, 0.05), pos=corner, fillColor="white", lineColor=None)
cross, equation = visual.TextStim(window, "+", height=0.06), visual.TextStim(window, "7 × 8 = 54", height=0.11)
keys, port = keyboard.Keyboard(backend="ptb"), serial.Serial(sys.argv[2])


def flip(*stimuli: visual.BaseVisualStim) -> None:
    for stimulus in stimuli:
        stimulus.draw()
    window.flip()


while sys.argv[1] == "0":
    flip(patch)

times_ms = []
for _ in range(int(sys.argv[1])):
    for frame in range(8):
        flip(cross)
        if frame == 0:
            port.write(b"\0")
    keys.clearEvents()
    window.callOnFlip(keys.clock.reset)
    window.callOnFlip(port.write, b"\x01")
    flip(equation, patch)
    window.callOnFlip(port.write, b"\0")
    while not (pressed := keys.getKeys(["t", "f"], waitRelease=False)):
        flip(equation, patch)
    port.write(bytes([201]))
    times_ms.append(1000 * pressed[0].rt)
flip()
Path(sys.argv[3]).write_text(json.dumps(times_ms), encoding="utf-8")
