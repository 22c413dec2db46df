"""An outside rig: it runs a program as a separate process, watches the X screen, presses real keys through
XTEST, and reads a pty as the trigger box. It shares no code with Numbooth."""

import contextlib
import itertools
import os
import select
import subprocess
import sys
import threading
import time
from pathlib import Path

from PIL import Image
from Xlib import XK, X, display
from Xlib.ext import xtest

PATIENCE_S = 60
REFUSAL = "The display has no usable vertical sync"
BUTTON = (0x32, 0x3A, 0x46)
DISPLAY_FOLDER = Path(__file__).resolve().parent / "display"


def end(process, patience_s=5):
    """Ask it to end, and kill it if it stays. Xvfb, very rarely, takes the signal and sleeps on."""
    process.terminate()
    try:
        process.wait(patience_s)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


@contextlib.contextmanager
def xvfb(size="1024x768"):
    reader, writer = os.pipe()
    command = ["Xvfb", "-displayfd", str(writer), "-screen", "0", f"{size}x24", "-nolisten", "tcp", "-noreset"]
    server = subprocess.Popen(command, pass_fds=[writer], stderr=subprocess.DEVNULL)
    os.close(writer)
    try:
        with os.fdopen(reader, encoding="ascii") as number:
            yield f":{number.readline().strip()}"
    finally:
        end(server)


class TriggerBox:
    """The far end of a serial port. `received` holds each byte with the time that it arrived."""

    def __init__(self, replies=None):
        import tty

        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        self.path, self.received, self._replies = os.ttyname(self._slave), [], dict(replies or {})
        self._plugged_in = True
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        while (waiting := select.select([self._master], [], [], 0.05)[0]) or self._plugged_in:
            if waiting:
                now, data = time.perf_counter(), os.read(self._master, 4096)
                self.received += [(now, byte) for byte in data]
                for question in [question for question in self._replies if self.data.endswith(question)]:
                    os.write(self._master, self._replies.pop(question))

    @property
    def data(self):
        return bytes(byte for _, byte in self.received)

    @property
    def codes(self):
        return [byte for _, byte in self.received if byte]

    def baud(self):
        """Through Linux's TCGETS2, which also knows rates that have no constant."""
        import fcntl

        return int.from_bytes(fcntl.ioctl(self._slave, 0x802C542A, bytes(44))[40:], sys.byteorder)

    def unplug(self):
        if self._plugged_in:
            self._plugged_in = False
            self._reader.join()
            os.close(self._master)
            os.close(self._slave)


class Rig:
    def __init__(self, name, folder):
        self.name, self.folder = name, Path(folder)
        self._x = display.Display(name)
        self.root = self._x.screen().root
        self.width, self.height = self._x.screen().width_in_pixels, self._x.screen().height_in_pixels
        self.process, self._log = None, self.folder / "console.log"
        self.program = (sys.executable, "-m", "experiments")
        self.refresh = "60"  # As display/sitecustomize.py takes it. None leaves Xvfb without a sync.
        self._is_sound_display = True
        self._was_refused = False

    def sound_display_was_refused(self):
        """Whether any program that was started here refused a display that does have a fixed refresh."""
        if self.process and self._is_sound_display and REFUSAL in self.console:
            self._was_refused = True
        return self._was_refused

    def start(self, *arguments, program=None, **environment):
        self.sound_display_was_refused()  # Before the last program's console is overwritten.
        self._is_sound_display = bool(self.refresh) and not {"variable", "busy"} & set(self.refresh.split())
        if self.refresh:
            paths = os.pathsep.join(filter(None, (str(DISPLAY_FOLDER), environment.get("PYTHONPATH"))))
            environment |= {"RIG_DISPLAY": self.refresh, "PYTHONPATH": paths}
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [*map(str, program or self.program), *map(str, arguments)],
                cwd=self.folder,
                env=os.environ | {"DISPLAY": self.name} | environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def run(self, task, *arguments, participant="P1", **environment):
        self.start("run", task, "--participant", participant, "--photodiode", *arguments, **environment)

    @property
    def console(self):
        return self._log.read_text(encoding="utf-8", errors="replace")

    def finish(self):
        """The exit status."""
        return self.process.wait(PATIENCE_S)

    def close(self):
        if self.process and self.process.poll() is None:
            self.process.kill()
            self.process.wait()
        self._x.close()

    # Watching. Places are shares of the screen's height from its centre, with y upwards.

    def _place(self, x, y):
        return round(self.width / 2 + x * self.height), round(self.height / 2 - y * self.height)

    def pixel(self, left, top):
        data = self.root.get_image(left, top, 1, 1, X.ZPixmap, 0xFFFFFFFF).data
        # python-xlib returns text where the bytes happen to be valid UTF-8.
        return tuple((data.encode("utf-8") if isinstance(data, str) else data)[2::-1])

    def colour(self, x, y):
        return self.pixel(*self._place(x, y))

    def lit(self):
        return self.pixel(4, 4) == (255, 255, 255)

    def on_page(self):
        """Only the Continue button covers all of these."""
        return all(self.colour(x, -0.372) == BUTTON for x in (0, 0.0575, 0.145))

    def until(self, condition, poll_s=0.002):
        """Wait, and return the time at which the condition was first seen to hold."""
        deadline = time.perf_counter() + PATIENCE_S
        while not condition():
            if self.process.poll() is not None and not condition():
                raise AssertionError(f"The program ended with status {self.process.returncode}:\n{self.console}")
            if time.perf_counter() > deadline:
                self.picture().save(self.folder / "stuck.png")
                raise AssertionError(f"Gave up waiting; see {self.folder / 'stuck.png'}.\n{self.console}")
            time.sleep(poll_s)
        return time.perf_counter()

    def picture(self, part=None):
        """`part` is left, top, right and bottom in pixels. Fetching the whole screen can cost the program a frame."""
        left, top, right, bottom = part or (0, 0, self.width, self.height)
        data = self.root.get_image(left, top, right - left, bottom - top, X.ZPixmap, 0xFFFFFFFF).data
        data = data.encode("utf-8") if isinstance(data, str) else data
        return Image.frombytes("RGB", (right - left, bottom - top), data, "raw", "BGRX")

    def snap(self, name):
        """Keep a screenshot, if NUMBOOTH_SCREENSHOTS names a folder."""
        if folder := os.environ.get("NUMBOOTH_SCREENSHOTS"):
            self.picture().save(Path(folder) / f"{name}.png", compress_level=1)

    def pointer_shown(self):
        self._x.xfixes_query_version()
        return any(self._x.xfixes_get_cursor_image(self.root).cursor_image)

    def default_button(self, window):
        """Where the start screen's blue button is, once there is one."""
        place = window.get_geometry()
        row = place.y + place.height - 52
        blue = (x for x in range(place.x, place.x + 400, 10) if self.pixel(x, row) == (0, 0x72, 0xB2))
        return next(((x + 8, row + 12) for x in blue), None)

    def window_titled(self, title):
        for window in self.root.query_tree().children:
            with contextlib.suppress(Exception):
                if str(window.get_wm_name()).startswith(title) and window.get_attributes().map_state == X.IsViewable:
                    return window
        return None

    # Acting

    def key(self, name, down):
        """By keysym name, or by X key code for a position whatever the layout."""
        code = name if isinstance(name, int) else self._x.keysym_to_keycode(XK.string_to_keysym(name))
        xtest.fake_input(self._x, X.KeyPress if down else X.KeyRelease, code)
        now = time.perf_counter()
        self._x.flush()
        return now

    def press(self, *names, hold_s=0.01):
        """Returns the time at which the last key went down."""
        for name in names:
            now = self.key(name, True)
            time.sleep(hold_s)
            self.key(name, False)
        return now

    def press_until_it_ends(self, *names, within_s=240):
        """These keys in turn. Returns the exit status."""
        deadline = time.perf_counter() + within_s
        for name in itertools.cycle(names):
            if self.process.poll() is not None or time.perf_counter() > deadline:
                break
            self.press(name, hold_s=0.03)
            time.sleep(0.1)
        return self.finish()

    def click(self, x, y):
        self.click_pixel(*self._place(x, y))

    def tap_digit(self, digit):
        row, column = divmod("1234567890".index(digit), 5)
        self.click(0.128 * (column - 2), -0.307 - 0.1 * row)

    def click_pixel(self, left, top):
        """Down and up within one frame, as a tap is."""
        xtest.fake_input(self._x, X.MotionNotify, x=left, y=top)
        xtest.fake_input(self._x, X.ButtonPress, 1)
        xtest.fake_input(self._x, X.ButtonRelease, 1)
        self._x.sync()

    def drag(self, *places):
        """The button goes down at the first place, and up at the last."""
        for at, place in enumerate(places):
            left, top = self._place(*place)
            xtest.fake_input(self._x, X.MotionNotify, x=left, y=top)
            if not at:
                xtest.fake_input(self._x, X.ButtonPress, 1)
            self._x.sync()
            time.sleep(0.04)
        xtest.fake_input(self._x, X.ButtonRelease, 1)
        self._x.sync()

    def pointer(self):
        found = self.root.query_pointer()
        return (found.root_x - self.width / 2) / self.height, (self.height / 2 - found.root_y) / self.height

    def focus(self, window):
        window.set_input_focus(X.RevertToParent, X.CurrentTime)
        self._x.sync()

    def turn_page(self, name=None):
        self.until(self.on_page)
        time.sleep(0.35)  # Sooner would be a double tap.
        if name:
            self.snap(name)
        self.press("space")
        time.sleep(0.1)

    def next_stimulus(self):
        """Turn any pages until the patch goes white, and return when it did."""
        while True:
            seen = self.until(lambda: self.lit() or self.on_page())
            if self.lit():
                return seen
            time.sleep(0.35)
            if self.on_page():
                self.press("space")

    def answer(self, *keys, after_s=0.03, hold_s=0.01):
        self.next_stimulus()
        time.sleep(after_s)
        self.press(*keys, hold_s=hold_s)
        return self.until(lambda: not self.lit())
