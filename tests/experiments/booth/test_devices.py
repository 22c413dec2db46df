import json
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from conditions.config.booth_file import BoothFile
from conditions.errors import NumboothError
from experiments.booth.triggers.devices import DEVICES, open_port, try_port
from experiments.operator_screens.start_options import StartOptions
from tests.helpers import ROOT

RAW = b"\0" + b"\x06\0\xc8\0\xc8\0" + b"\0"
# On opening, for the codes 6, 200 and 200, and on closing.
EXPECTED = {
    "serial": (115_200, RAW),
    "arduino": (115_200, RAW),
    "triggerbox": (115_200, RAW + b"\xff"),
    "triggerbox-plus": (2_000_000, RAW),
    "biosemi": (115_200, b"\x06\xc8\xc8"),
    "mmbt-pulse": (9600, b"\x06\xc8\xc8"),
    "mmbt-simple": (9600, RAW),
    "cedrus": (115_200, b"_c1_d4mp\x0a\0\0\0" + b"mh\x06\0mh\xc8\0mh\xc8\0"),
    "bbtk": (115_200, b"RR00" + b"0600C800C800" + b"00"),
    "labhackers": (
        128_000,
        b"SET DATA_MODE WRITE\nWRITE 0\n" + b"WRITE 6\nWRITE 0\n" + b"WRITE 200\nWRITE 0\n" * 2 + b"WRITE 0\n",
    ),
}


@pytest.mark.parametrize("device", [name for name in DEVICES if name not in ("parallel", "lsl")])
def test_exact_bytes_and_baud_rate(make_box, device):
    box, began = make_box({b"_c1": b"_xid0", b"_d4": b"2"}), time.perf_counter()
    port = open_port(BoothFile(trigger=f"{device}:{box.path}"))
    baud = box.baud()
    for code in (6, 200, 200):
        port.send(code, 0)
        port.clear()
    port.close()
    box.unplug()
    assert (baud, box.data) == EXPECTED[device]
    assert (port.pulse_s, port.rest_s) == (0.008 if device in ("biosemi", "mmbt-pulse") else 0.01, 0.01)
    assert device != "arduino" or box.received[0][0] - began >= 2


def test_baud_and_pulse_width_come_from_the_booth_file(box):
    port = open_port(BoothFile(trigger=f"serial:{box.path}", baud=57_600, pulse_ms=4))
    assert (box.baud(), port.pulse_s) == (57_600, 0.004)
    port.close()


@pytest.mark.parametrize(
    ("replies", "sent"),
    [
        ({b"_c1": b"_xid3", b"c10_c1": b"_xid0", b"_d4": b"2"}, b"_c1c10_c1_d4mp"),
        ({b"_c1": b"_xid0", b"_d4": b"1", b"_d2": b"S"}, b"_c1_d4_d2mp"),
    ],
)
def test_a_cedrus_is_switched_to_xid_mode_and_a_first_stimtracker_will_do(make_box, replies, sent):
    box = make_box(replies)
    open_port(BoothFile(trigger=f"cedrus:{box.path}")).close()
    box.unplug()
    assert box.data.startswith(sent)


@pytest.mark.parametrize(
    ("replies", "cause"),
    [
        ({b"_c1": b"_xid0", b"_d4": b"1", b"_d2": b"2"}, "an XID 1 device"),
        ({b"_c1": b"_xid1", b"c10_c1": b"_xid1"}, "Set that mode on the device"),
    ],
)
def test_a_cedrus_that_would_send_nothing_is_refused(make_box, replies, cause):
    with pytest.raises(NumboothError, match=cause):
        open_port(BoothFile(trigger=f"cedrus:{make_box(replies).path}"))


@pytest.mark.parametrize("device", ["triggerbox", "cedrus", "bbtk"])
def test_the_start_screen_sends_nothing(box, device):
    Path("booth.toml").write_text(f"trigger = '{device}:{box.path}'", encoding="utf-8")

    def is_good():
        return next(one.good for one in StartOptions(Path()).status([]) if one.name == "Triggers")

    assert is_good()
    box.unplug()
    assert (box.data, is_good()) == (b"", False)


def test_a_silent_cedrus_and_a_busy_port_are_refused(box):
    with pytest.raises(NumboothError, match="answers _xid0"):
        open_port(BoothFile(trigger=f"cedrus:{box.path}"))
    port = open_port(BoothFile(trigger=f"serial:{box.path}"))
    with pytest.raises(NumboothError, match=r"missing or busy.*ports present"):
        open_port(BoothFile(trigger=f"serial:{box.path}"))
    port.close()


@pytest.mark.parametrize(
    ("trigger", "cause"),
    [
        ("serial:no-such-port", "Serial ports present: COM7"),
        ("serail:COM3", "Did you mean 'serial'"),
        ("serial", "no port is named"),
    ],
)
def test_a_missing_port_refuses_the_run(cli, monkeypatch, trigger, cause):
    monkeypatch.setattr("serial.tools.list_ports.comports", lambda: [SimpleNamespace(device="COM7")])
    status, said = cli("run", "arithmetic", "--participant", "P1", "--trigger", trigger)
    assert (status, cause in said) == (2, True)


def test_the_parallel_port_through_psychopy_with_a_stand_in_driver(monkeypatch):
    from psychopy import parallel

    with pytest.raises(NumboothError, match="missing or busy"):
        open_port(BoothFile(trigger="parallel:no-such-port"))
    calls = []

    class Driver:
        def __init__(self, address):
            calls.append(address)
            self.setData = calls.append

    monkeypatch.setattr(parallel, "ParallelPort", Driver)
    port = open_port(BoothFile(trigger="parallel:0x0378"))
    port.send(200, 0)
    port.close()
    assert calls == [0x378, 0, 200, 0]


LSL_SCRIPT = """
import json, pylsl
from conditions.config.booth_file import BoothFile
from experiments.booth.triggers.devices import open_port
port = open_port(BoothFile(trigger="lsl:Test", name="b1"))
heard_before = port.has_listener
(info,) = pylsl.resolve_byprop("name", "Test", timeout=20)
inlet = pylsl.StreamInlet(info)
inlet.open_stream(20)
now = pylsl.local_clock()
port.send(200, 5.0)
sample, stamp = inlet.pull_sample(20)
stream = [info.type(), info.channel_count(), info.nominal_srate(), info.source_id()]
print(json.dumps([heard_before, *stream, sample, now - stamp]))
"""


def test_lsl_markers_carry_the_events_own_time():
    """liblsl talks to the whole local network, so it runs only where there is nothing but loopback."""
    raise_loopback = (
        "import fcntl, socket, struct; fcntl.ioctl(socket.socket(), 0x8914, struct.pack('16sH22x', b'lo', 0x41))"
    )
    isolated = ["unshare", "-n", sys.executable, "-c"]
    if (
        sys.platform != "linux"
        or subprocess.run([*isolated, raise_loopback], capture_output=True, check=False).returncode
    ):
        pytest.skip("no network namespace can be made here")
    printed = subprocess.run(
        [*isolated, raise_loopback + LSL_SCRIPT], capture_output=True, check=True, timeout=90, cwd=ROOT
    ).stdout
    assert json.loads(printed) == [False, "Markers", 1, 0, "numbooth-b1-Test", ["200"], pytest.approx(5, abs=0.5)]


@pytest.mark.parametrize(
    ("address", "number"), [("0x0378", 0x378), ("D010", 0xD010), ("LPT1", None), ("888", None), ("0378", None)]
)
def test_a_parallel_address_works_or_the_message_shows_its_form(monkeypatch, address, number):
    from psychopy import parallel

    opened = []
    monkeypatch.setattr(parallel, "ParallelPort", lambda where: opened.append(where) or SimpleNamespace(setData=str))
    if number:
        open_port(BoothFile(trigger=f"parallel:{address}")).close()
        assert opened == [number]
    else:
        with pytest.raises(NumboothError, match="as in parallel:0x0378"):
            open_port(BoothFile(trigger=f"parallel:{address}"))


def test_a_parallel_port_whose_driver_is_not_running_is_refused(monkeypatch):
    from psychopy import parallel

    driver = SimpleNamespace(setData=str, port=SimpleNamespace(IsInpOutDriverOpen=lambda: 0))
    monkeypatch.setattr(parallel, "ParallelPort", lambda _: driver)
    for attempt in (open_port, try_port):
        with pytest.raises(NumboothError, match="driver is not running"):
            attempt(BoothFile(trigger="parallel:0x0378"))
