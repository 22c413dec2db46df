"""The floor for a program that keeps flipping: a thread that answers any key in Psychtoolbox's queue with a byte, and
works nothing out. Arguments: trials, port, out."""

import json
import sys
import threading
import time
from pathlib import Path

import serial
from psychopy import visual
from psychtoolbox import GetSecs, hid

window = visual.Window(fullscr=True, units="height", color="#20252d", checkTiming=False)
corner = (0.025 - window.size[0] / window.size[1] / 2, 0.475)
patch = visual.Rect(window, size=(0.05, 0.05), pos=corner, fillColor="white", lineColor=None)
queues, port = [hid.Keyboard(index) for index in hid.get_keyboard_indices()[0]], serial.Serial(sys.argv[2])
pressed_s: list[float] = []


def listen() -> None:
    while True:
        for queue in queues:
            while queue.flush(0):
                event = queue.queue_get_event()[0]
                if event["Pressed"]:
                    port.write(bytes([201]))
                    pressed_s.append(event["Time"])
        time.sleep(0.000001)


for queue in queues:
    queue.queue_start()
threading.Thread(target=listen, daemon=True).start()
times_ms = []
for _ in range(int(sys.argv[1])):
    port.write(b"\0")
    for _ in range(8):
        window.flip()
    patch.draw()
    window.flip(clearBuffer=False)
    onset_s = GetSecs()
    port.write(b"\x01")
    while not pressed_s:
        window.clearBuffer()
        patch.draw()
        window.flip(clearBuffer=False)
    window.clearBuffer()
    times_ms.append(1000 * (pressed_s.pop() - onset_s))
window.flip()
Path(sys.argv[3]).write_text(json.dumps(times_ms), encoding="utf-8")
