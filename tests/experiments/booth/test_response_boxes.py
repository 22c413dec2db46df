"""Response boxes: their protocols byte by byte on a made-up clock, and then against emulators on a pty."""

import contextlib
import struct
import threading
import time
from random import Random

import pytest

from conditions.config.booth_file import BoothFile, load_booth
from conditions.config.wording import FORM_STEPS, load_wording
from conditions.errors import NumboothError
from experiments.booth.boxes.cedrus import Xid1, Xid2
from experiments.booth.boxes.dialect import button_press
from experiments.booth.boxes.response_box import ResponseBox
from experiments.booth.boxes.state_bytes import Changes, Stream
from experiments.booth.layout import Layout
from experiments.booth.model_input import Reply
from experiments.booth.responses.protocol import Option, Press, option_pressed
from experiments.booth.simulated.display import virtual_station
from experiments.booth.triggers.devices import open_port
from experiments.form_scripts.common import digit_keys, next_option
from tests.helpers import SteppingDisplay, play, trials, tries
from tests.response_boxes import Cedrus, ForpProgram2, SrBox


def xid_on_paper(dialect, presses_s, seconds, ppm=100, noise=None):
    """Poll about every millisecond behind a 16 ms buffer. `noise` gives bytes to put before each press's packet."""
    rng, found, held, zero_s, flush_s, now_s = Random(1), [], b"", 0.0, 0.0, 0.0
    waiting = list(presses_s)

    def timer(at_s):
        return struct.pack("<I", int((at_s - zero_s) * (1 + ppm / 1e6) * 1000))

    while now_s < seconds:
        now_s += rng.uniform(0.0009, 0.0012)
        if waiting and waiting[0] <= now_s:
            held += (noise() if noise else b"") + b"k\x70" + timer(waiting[0]) + b"k\x60" + timer(waiting.pop(0))
        data = b""
        if now_s >= flush_s:
            data, held, flush_s = held, b"", flush_s + 0.016
        found += dialect.presses_in(data, now_s)
        message = dialect.next_message(now_s)
        if message == b"_e5":
            held += b"_e5" + timer(now_s)
        elif message == b"e5":
            zero_s = now_s
    return found


def stream_on_paper(presses_s, seconds, ppm=100, spoil=lambda count, state: bytes([state])):
    """Button 3 is held for 40 ms. `spoil` gives what arrives in place of each byte."""
    dialect, rng, found, count, waiting = Stream(800, 5), Random(1), [], 0, list(presses_s)
    for flush in range(1, round(seconds / 0.016)):
        data = b""
        while (count + 1) / 800 / (1 + ppm / 1e6) <= flush * 0.016:
            count += 1
            at_s = count / 800 / (1 + ppm / 1e6)
            if waiting and at_s > waiting[0] + 0.04:
                waiting.pop(0)
            data += spoil(count, 4 if waiting and at_s >= waiting[0] else 0)
        found += dialect.presses_in(data, flush * 0.016 + rng.uniform(0, 0.001))
    return found


def some_presses(seconds, seed=2):
    rng = Random(seed)
    return [start + rng.random() / 2 for start in range(3, seconds - 1)]


def errors_ms(found, presses_s):
    assert {(press.names, press.device) for press in found} == {(("button_3", "3"), "box")}
    return [1000 * abs(press.time_s - true_s) for press, true_s in zip(found, presses_s, strict=True)]


@pytest.mark.parametrize("ppm", [-300, 100])
@pytest.mark.parametrize("kind", ["xid2", "stream"])
def test_presses_are_timed_within_a_millisecond_although_the_clock_drifts(kind, ppm):
    seconds = tries(40, 600)
    presses_s = some_presses(seconds)
    found = (
        xid_on_paper(Xid2(), presses_s, seconds, ppm) if kind == "xid2" else stream_on_paper(presses_s, seconds, ppm)
    )
    assert max(errors_ms(found, presses_s)) < 1
    assert all(press.hardware_timed for press in found)


def test_an_old_cedrus_box_is_timed_as_well_even_for_a_press_just_before_its_timer_is_reset():
    presses_s = [2.0009 * lap - 0.003 for lap in range(1, 10)] + [21 + 0.37 * step for step in range(20)]
    assert max(errors_ms(xid_on_paper(Xid1(), presses_s, 30), presses_s)) < 1


@pytest.mark.parametrize("dialect", [Xid1, Xid2])
def test_no_bad_bytes_cost_a_later_answer_of_a_cedrus_box_or_make_one_up(dialect):
    rng = Random(3)
    scraps = [b"k", b"_", b"_e", b"_e5", b"_e5\x01\x02", b"k\x70", b"k\x70\x10\x27\x00", b"\x00", b"\xff\xff"]
    presses_s = some_presses(60)
    found = xid_on_paper(dialect(), presses_s, 60, noise=lambda: rng.choice([*scraps, rng.randbytes(3)]))
    assert max(errors_ms(found, presses_s)) < 1


def test_a_cedrus_boxs_key_0_is_button_8_and_its_light_sensor_is_no_button():
    dialect = Xid1()
    dialect.next_message(0)
    presses = dialect.presses_in(b"k\x10\x64\0\0\0" + b"k\x33\x65\0\0\0", 0.11)
    assert [(press.names, press.time_s) for press in presses] == [(("button_8", "8"), pytest.approx(0.1005))]


def test_one_bad_byte_of_a_stream_is_neither_a_press_nor_a_release():
    presses_s = some_presses(20)
    found = stream_on_paper(presses_s, 20, spoil=lambda count, state: bytes([state if count % 23 else state ^ 0x1F]))
    assert max(errors_ms(found, presses_s)) < 4  # A bad byte at the very press moves it by up to two bytes.


@pytest.mark.parametrize("lost_bytes", [1, 400])
def test_a_stream_is_timed_rightly_again_soon_after_bytes_were_lost(lost_bytes):
    presses_s = [2.3, 3.3, 7.1, 8.4]
    found = stream_on_paper(
        presses_s, 9, spoil=lambda count, state: b"" if 0 < count - 4000 <= lost_bytes else bytes([state])
    )
    assert max(errors_ms(found, presses_s)) < 1


def test_a_forps_scanner_pulse_and_bad_bytes_are_no_presses_and_its_times_are_not_called_its_own():
    presses = Changes().presses_in(bytes([0x10, 0, 0x02, 0x12, 0x02, 0xFF, 0x0A, 0, 0x01, 0x01]), 5.0)
    assert [(press.names[1], press.hardware_timed) for press in presses] == [(name, False) for name in "2411"]


@contextlib.contextmanager
def polled(booth):
    box, presses, done = ResponseBox(booth), [], threading.Event()

    def poll():
        while not done.wait(0.001):
            presses.extend(box.poll())

    box.connect()
    thread = threading.Thread(target=poll)
    thread.start()
    try:
        time.sleep(0.2)
        yield box, presses
    finally:
        done.set()
        thread.join()
        box.close()


def soon(condition):
    deadline_s = time.perf_counter() + 10
    while not condition() and time.perf_counter() < deadline_s:
        time.sleep(0.01)
    return condition()


@pytest.mark.parametrize(
    ("name", "kind", "options", "baud", "timed_by"),
    [
        ("cedrus", Cedrus, {}, 115_200, "own clock"),
        ("cedrus", Cedrus, {"generation": 1, "own_baud": 9600}, 9600, "is reset"),
        ("srbox", SrBox, {}, 19_200, "count"),
        ("srbox", SrBox, {"rate_hz": 1600}, 19_200, "count"),
        ("forp", SrBox, {}, 19_200, "count"),
        ("forp", ForpProgram2, {}, 57_600, "arrival"),
    ],
)
def test_each_box_is_found_gives_its_presses_and_comes_back_after_unplugging(
    make_response_box, name, kind, options, baud, timed_by
):
    emulator = make_response_box(kind, **options)
    with polled(BoothFile(responses=f"{name}:{emulator.path}")) as (box, presses):
        assert box.describe()["baud"] == baud
        assert timed_by in box.describe()["timed_by"]
        for button in (1, 4, 2):
            emulator.press(button)
        assert soon(lambda: len(presses) == 3)
        emulator.unplug()
        assert soon(lambda: box.failure)
        with pytest.raises(NumboothError, match="is missing or busy"):
            box.connect()
        emulator.plug_in()
        box.connect()
        time.sleep(0.2)
        emulator.press(3)
        assert soon(lambda: [press.names[1] for press in presses] == ["1", "4", "2", "3"])
    assert soon(lambda: not getattr(emulator, "is_streaming", False))


def test_a_box_that_falls_silent_behind_a_working_adapter_counts_as_lost(make_response_box):
    cedrus, srbox = make_response_box(Cedrus), make_response_box(SrBox)
    with (
        polled(BoothFile(responses=f"cedrus:{cedrus.path}")) as (first, _),
        polled(BoothFile(responses=f"srbox:{srbox.path}")) as (second, _),
    ):
        cedrus.is_deaf, srbox.is_streaming = True, False
        assert soon(lambda: first.failure and second.failure)
        assert (first.failure, second.failure) == ("it has stopped answering", "it has stopped sending")


def test_one_cedrus_port_takes_answers_and_triggers(make_response_box):
    emulator = make_response_box(Cedrus)
    booth = BoothFile(responses=f"cedrus:{emulator.path}", trigger=f"cedrus:{emulator.path}", pulse_ms=7)
    with polled(booth) as (box, presses):
        port = open_port(booth, box)
        for code in range(1, 21):
            port.send(code, 0)
            emulator.press(2, hold_s=0.005)
        assert soon(lambda: len(presses) == 20)
        assert (emulator.codes, emulator.pulse_ms) == (list(range(1, 21)), 7)


@pytest.mark.parametrize(
    ("responses", "said"),
    [
        ("cedrs:COM3", "Did you mean 'cedrus'?"),
        ("cedrus", "no port is named after 'cedrus:'"),
        ("srbox:nowhere", "is missing or busy"),
        ("srbox:{}", "it sends nothing"),
        ("cedrus:{}", "a Cedrus device in XID mode answers _xid0"),
    ],
)
def test_a_wrong_box_is_refused_before_any_window_or_file(cli, box, responses, said):
    status, message = cli("run", "symbolic", "--participant", "P1", "--responses", responses.format(box.path))
    assert status == 2
    assert said in message


def test_keys_that_no_box_has_are_refused():
    with pytest.raises(NumboothError, match="its buttons, from 1 to 8"):
        load_booth(None, responses="srbox:COM1", left_key="f", right_key="j")


class HeldBack:
    """The model's presses, each reported 35 ms after it was made."""

    lag_s, failure = 0.04, None

    def __init__(self, station):
        self._poll, self._now, self._held = station.model.poll, station.display.now, []
        station.model.poll = lambda: self._held.extend(self._poll()) or []
        station.listener.attach(self)
        station.display.stand_in_for_key_thread(station.listener.step, station.display.now)

    def poll(self):
        due = [press for press in self._held if press.time_s <= self._now() - 0.035]
        del self._held[: len(due)]
        return due

    def cue(self, *arguments):
        """The model is cued by itself."""


def test_a_press_just_inside_the_deadline_counts_although_it_arrives_after_it():
    station = virtual_station(SteppingDisplay())
    HeldBack(station)
    times_ms = iter([495, 505] * 10)
    overrides = {"deadline_ms": 500, "practice_problems": 0}
    play("arithmetic", lambda _: Reply("T", next(times_ms)), station=station, protocol="demo", overrides=overrides)
    assert [row["rt_ms"] for row in trials()] == ["495.00", ""] * 6


def test_a_form_tells_the_boxs_buttons_from_the_keyboards_digits():
    booth = BoothFile(responses="srbox:COM1", left_key="1", right_key="2", next_key="3")
    layout = Layout(load_wording("en", FORM_STEPS), booth, aspect=16 / 9)
    options = [Option("third statement", digit_keys(layout, 3)), next_option(layout)]
    presses = (Press(0, ("3",), "keyboard", True), button_press(3, 0, True))
    assert [option_pressed(options, press).value for press in presses] == ["third statement", "next"]


def test_a_forp_that_streamed_is_not_reconnected_as_one_that_is_silent(make_response_box):
    emulator = make_response_box(SrBox)
    with contextlib.closing(ResponseBox(BoothFile(responses=f"forp:{emulator.path}"))) as box:
        box.connect()
        emulator.catch_up = lambda now_s: None
        with pytest.raises(NumboothError, match="does not answer as it did before"):
            box.connect()
