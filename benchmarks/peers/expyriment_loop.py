"""The same trial in Expyriment, which presents once and then waits for a key. Arguments: trials, port, out."""

import json
import sys
import time
from pathlib import Path

import serial
from expyriment import control, design, misc, stimuli

PERIOD_S = 1 / 60
control.defaults.initialise_delay = 0
control.defaults.fast_quit = True
control.defaults.audiosystem_autostart = False
experiment = control.initialise(design.Experiment(background_colour=(32, 37, 45)))
width, height = experiment.screen.size
side = round(0.05 * height)
patch = stimuli.Rectangle((side, side), (255, 255, 255), position=((side - width) // 2, (height - side) // 2))
cross, equation = stimuli.FixCross(), stimuli.TextLine("7 × 8 = 54", text_size=round(0.11 * height))
for stimulus in (patch, cross, equation):
    stimulus.preload()
port = serial.Serial(sys.argv[2])


def present(*shown: stimuli.Canvas) -> None:
    """On the next tick of a 60 Hz clock."""
    for at, stimulus in enumerate(shown):
        stimulus.present(clear=at == 0, update=False)
    time.sleep(PERIOD_S - time.perf_counter() % PERIOD_S)
    experiment.screen.update()


times_ms = []
for _ in range(int(sys.argv[1])):
    present(cross)
    port.write(b"\0")
    time.sleep(7 * PERIOD_S)
    present(equation, patch)
    port.write(b"\x01")
    times_ms.append(experiment.keyboard.wait([misc.constants.K_t, misc.constants.K_f])[1])
    port.write(bytes([201]))
present(cross)
Path(sys.argv[3]).write_text(json.dumps(times_ms), encoding="utf-8")
