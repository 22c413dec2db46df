"""A sound card that can be listened to: PulseAudio with a null sink. Like the rig, it shares no code with Numbooth."""

import contextlib
import itertools
import os
import subprocess
import threading
import time
from pathlib import Path

import numpy as np
import soundfile
from scipy import signal

from tests.rig import end

RATE_HZ = 48_000
SPEECH = Path(__file__).resolve().parents[1] / "conditions" / "speech"


class SoundCard:
    def __init__(self, environment):
        self.environment, self._chunks = environment, []
        options = ["--raw", "--format=float32le", "--channels=1", f"--rate={RATE_HZ}", "--latency-msec=5"]
        command = ["parec", "--device=booth.monitor", *options]
        self._recorder = subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | environment, bufsize=0)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        while not self._chunks and self._recorder.poll() is None:
            time.sleep(0.01)

    def _read(self):
        while data := self._recorder.stdout.read(65536):
            self._chunks.append((time.perf_counter(), data))

    def forget(self):
        """Drop what was heard so far, up to a chunk's end that is also a sample's."""
        sizes = np.cumsum([len(chunk) for _, chunk in list(self._chunks)])
        del self._chunks[: np.flatnonzero(sizes % 4 == 0)[-1] + 1]

    def so_far(self):
        """The samples, and a function that gives the time at which a sample was heard."""
        chunks = list(self._chunks)
        data = b"".join(chunk for _, chunk in chunks)
        samples = np.frombuffer(data[: len(data) // 4 * 4], np.float32)
        ends = np.cumsum([len(chunk) for _, chunk in chunks]) / 4
        offsets = np.array([time_s for time_s, _ in chunks]) - ends / RATE_HZ
        # A chunk can only come late, so the earliest of those nearby gives the clock.
        return samples, lambda at: at / RATE_HZ + offsets[np.abs(ends - at) < RATE_HZ / 2].min()

    def heard(self, names, language="en"):
        """Each sound so far, as the time at which it began, the shipped file that it is most like, and how like."""
        samples, time_of = self.so_far()
        loud = np.flatnonzero(np.abs(samples) > 1e-3)
        files = {name: soundfile.read(SPEECH / language / f"{name.lower()}.wav") for name in names}
        known = {name: signal.resample_poly(sound, RATE_HZ, rate_hz) for name, (sound, rate_hz) in files.items()}
        found = []
        for start in loud[np.diff(loud, prepend=-RATE_HZ) > 0.18 * RATE_HZ]:
            part = samples[max(0, start - 200) : start + round(0.8 * RATE_HZ)]
            likeness = {
                name: signal.correlate(part, sound).max() / np.linalg.norm(part) / np.linalg.norm(sound)
                for name, sound in known.items()
            }
            best = max(likeness, key=likeness.get)
            found.append((time_of(start), best, likeness[best]))
        return found

    def close(self):
        end(self._recorder)
        self._reader.join()


class Room:
    """Plays unending noise into the card, whose monitor is the microphone, and words over it."""

    def __init__(self, card, noise_rms):
        self._card, self._noise_rms, self._to_say = card, noise_rms, np.zeros(0)
        self._lock = threading.Lock()
        self.hum = np.zeros(RATE_HZ)  # One second of it, which is repeated.
        options = ["--raw", "--format=float32le", "--channels=1", f"--rate={RATE_HZ}", "--latency-msec=100"]
        self._player = subprocess.Popen(
            ["pacat", *options], stdin=subprocess.PIPE, env=os.environ | card.environment, bufsize=0
        )
        self._thread = threading.Thread(target=self._play, daemon=True)
        self._thread.start()

    def _play(self):
        import fcntl

        fcntl.fcntl(self._player.stdin, fcntl.F_SETPIPE_SZ, 16384)  # Or a word would wait behind much noise.
        rng, length = np.random.default_rng(0), RATE_HZ // 50
        with contextlib.suppress(OSError, ValueError):
            for start in itertools.cycle(range(0, RATE_HZ, length)):
                block = rng.normal(0, self._noise_rms, length) + self.hum[start : start + length]
                with self._lock:
                    part, self._to_say = self._to_say[:length], self._to_say[length:]
                block[: len(part)] += part
                self._player.stdin.write(block.astype(np.float32).tobytes())

    def say(self, samples):
        with self._lock:
            self._to_say = samples

    def time_of(self, word, after_s):
        """When a word that was said within 3 s after this time reached the microphone."""
        samples, time_of = self._card.so_far()
        start = max(0, len(samples) - round((time_of(len(samples)) - after_s) * RATE_HZ))
        return time_of(start + signal.correlate(samples[start : start + 3 * RATE_HZ], word, "valid").argmax())

    def close(self):
        end(self._player)
        self._thread.join()
        self._player.stdin.close()


@contextlib.contextmanager
def sound_card(folder):
    """A program plays into it if it is given its `environment`."""
    home = Path(folder).resolve() / "sound"
    home.mkdir(exist_ok=True)
    (home / ".asoundrc").write_text("pcm.!default { type pulse }\nctl.!default { type pulse }\n", encoding="utf-8")
    socket = home / "s"
    environment = {"HOME": str(home), "XDG_RUNTIME_DIR": str(home), "PULSE_SERVER": f"unix:{socket}"}
    modules = [
        f"module-null-sink sink_name=booth rate={RATE_HZ} format=float32le norewinds=1",
        f"module-native-protocol-unix socket={socket} auth-anonymous=1",
    ]
    command = ["pulseaudio", "-n", "--exit-idle-time=-1", "--disable-shm", *(f"--load={one}" for one in modules)]
    server = subprocess.Popen(command, env=os.environ | environment, stderr=subprocess.DEVNULL)
    try:
        while not socket.exists():
            assert server.poll() is None, "PulseAudio did not start."
            time.sleep(0.02)
        with contextlib.closing(SoundCard(environment)) as card:
            yield card
    finally:
        end(server)
