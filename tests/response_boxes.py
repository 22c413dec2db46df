"""Response boxes on a pty, written from their makers' protocols. They share no code with Numbooth.

Each sits behind an adapter that hands bytes over only every 16 ms, and has a clock that runs 100 ppm fast.
"""

import os
import select
import struct
import threading
import time
from collections import deque
from pathlib import Path


class Emulator:
    """`path` is a link to the port, so that the box can be plugged in again under the same name."""

    def __init__(self, path, buffer_s=0.016, ppm=100):
        self.path, self._buffer_s, self._speed = Path(path).absolute(), buffer_s, 1 + ppm / 1e6
        self._jobs, self.handed_over_s = deque(), []
        self._plugged_in = False
        self.plug_in()

    def plug_in(self):
        import tty

        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        os.set_blocking(self._master, False)
        self.path.symlink_to(os.ttyname(self._slave))
        self._held, self._heard, self._zero_s, self._plugged_in = b"", b"", time.perf_counter(), True
        self.switch_on()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def unplug(self):
        if self._plugged_in:
            self._plugged_in = False
            self._thread.join()
            self.path.unlink()
            os.close(self._master)
            os.close(self._slave)

    def baud(self):
        import termios

        speed = termios.tcgetattr(self._slave)[4]
        return next(baud for baud in (9600, 19200, 38400, 57600, 115200) if getattr(termios, f"B{baud}") == speed)

    def clock_s(self, at_s):
        return (at_s - self._zero_s) * self._speed

    def press(self, button, hold_s=0.04):
        """Returns the time at which the button went down."""
        down_s = time.perf_counter()
        self._jobs.append(lambda: self.change(button, True, down_s))
        time.sleep(hold_s)
        up_s = time.perf_counter()
        self._jobs.append(lambda: self.change(button, False, up_s))
        return down_s

    def garble(self, data):
        self._jobs.append(lambda: self.send(data))

    def send(self, data):
        self._held += data

    def catch_up(self, now_s):
        """Produce what is due by this time."""

    def _run(self):
        flush_s = time.perf_counter()
        while self._plugged_in:
            readable = select.select([self._master], [], [], max(0, flush_s - time.perf_counter()))[0]
            now_s = time.perf_counter()
            while self._jobs:
                self._jobs.popleft()()
            if readable:
                self._heard += os.read(self._master, 4096)
                self.obey(now_s)
            if now_s >= flush_s:
                self.catch_up(now_s)
                if self._held and select.select([], [self._master], [], 0)[1]:
                    os.write(self._master, self._held)
                    self.handed_over_s.append(now_s)
                self._held = b""
                flush_s = max(flush_s + self._buffer_s, now_s)


class Cedrus(Emulator):
    def __init__(self, path, generation=2, own_baud=115_200, **adapter):
        self._generation, self._own_baud, self.codes, self.pulse_ms = generation, own_baud, [], None
        self.is_deaf = False
        super().__init__(path, **adapter)

    def switch_on(self):
        self._mode, self.pulse_ms = b"1", None

    def _timer(self, at_s):
        return struct.pack("<I", max(0, int(1000 * self.clock_s(at_s))))

    def change(self, button, is_down, at_s, port=0):
        if self._mode == b"0":
            self.send(b"k" + bytes([port | is_down << 4 | button % 8 << 5]) + self._timer(at_s))

    def obey(self, now_s):
        if self.baud() != self._own_baud or self.is_deaf:
            self._heard = b""
        lengths = {b"_": 3, b"c": 3, b"e": 2, b"mp": 6, b"mh": 4}
        while self._heard:
            length = lengths.get(self._heard[:1]) or lengths.get(self._heard[:2], 2)
            if len(self._heard) < length:
                return
            command, self._heard = self._heard[:length], self._heard[length:]
            replies = {b"_c1": b"_xid" + self._mode, b"_d2": b"2", b"_d3": b"1", b"_d4": b"%d" % self._generation}
            self.send(replies.get(command, b""))
            if command == b"c10":
                self._mode = b"0"
            elif command == b"e5":
                self._zero_s = now_s
            elif command == b"_e5" and self._generation == 2:
                self.send(b"_e5" + self._timer(now_s))
            elif command.startswith(b"mp"):
                self.pulse_ms = int.from_bytes(command[2:], "little")
            elif command.startswith(b"mh"):
                self.codes.append(int.from_bytes(command[2:], "little"))


class SrBox(Emulator):
    """Also a fORP in program 1."""

    def __init__(self, path, rate_hz=800, **adapter):
        self._rate_hz = rate_hz
        super().__init__(path, **adapter)

    def switch_on(self):
        self.is_streaming, self._state, self._count = False, 0, 0

    def obey(self, now_s):
        self.catch_up(now_s)
        if self.baud() == 19_200:
            self.is_streaming = {0xA0: True, 0x40: False}.get(self._heard[-1], self.is_streaming)
        self._heard = b""

    def catch_up(self, now_s):
        due = max(self._count, int(self.clock_s(now_s) * self._rate_hz))
        if self.is_streaming:
            self.send(bytes([self._state]) * (due - self._count))
        self._count = due

    def change(self, button, is_down, at_s):
        self.catch_up(at_s)
        bit = 1 << button - 1
        self._state = self._state | bit if is_down else self._state & ~bit


class ForpProgram2(Emulator):
    def switch_on(self):
        self._state = 0

    def obey(self, now_s):
        self._heard = b""

    def change(self, button, is_down, at_s):
        bit = 1 << button - 1
        self._state = self._state | bit if is_down else self._state & ~bit
        self.send(bytes([self._state]) if self.baud() == 57_600 else b"\xfe")
