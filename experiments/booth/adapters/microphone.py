"""The microphone. It delivers short blocks of sound, each with the time at which it was heard."""

import contextlib
import time
from collections import deque
from collections.abc import Mapping
from typing import Any, NamedTuple

from analysis.runs import Array
from analysis.voice.bands import frame_length
from conditions.errors import NumboothError, cause_of
from experiments.booth.adapters.sound_devices import choose_device, describe_device

# Room for blocks to wait while Python is busy. Each is still handed over as soon as it is full.
LATENCY_S = 0.08


class Block(NamedTuple):
    """One frame's worth of sound."""

    samples: Array
    start_s: float  # When its first sample was heard.
    follows_a_loss: bool  # Whether the card had to drop some sound before it.


class CardMicrophone:
    """A real sound card's input."""

    def __init__(self, device_name: str | None, look_again: bool = False) -> None:
        """Open the named microphone, or with None the system's default, and start its stream.

        With `look_again`, microphones that were plugged in since the start are found too. That ends any other stream.
        """
        self._blocks: deque[Block] = deque()
        try:
            import sounddevice  # It looks for cards as it loads.
        except OSError as error:
            raise _no_input_error(cause_of(error)) from None
        try:
            if look_again:  # PortAudio has no other way to renew its list of devices.
                sounddevice._terminate()
                sounddevice._initialize()
            device, extra_settings = choose_device(sounddevice, device_name, "input")
            device_info = sounddevice.query_devices(device, "input")
            self.rate_hz = round(device_info["default_samplerate"])
            self._stream = sounddevice.InputStream(
                samplerate=self.rate_hz,
                blocksize=frame_length(self.rate_hz),
                device=device,
                channels=1,
                dtype="float32",
                latency=LATENCY_S,
                extra_settings=extra_settings,
                callback=self._keep_block,
            )
            self._facts = describe_device(sounddevice, device_info, float(self._stream.latency))
            self._stream.start()
        except (sounddevice.PortAudioError, ValueError) as error:
            raise _no_input_error(str(error).rstrip(".")) from None

    def describe(self) -> Mapping[str, Any]:
        """Return what meta.json says of the microphone."""
        return {**self._facts, "rate_hz": self.rate_hz}

    def take_blocks(self) -> list[Block]:
        """Hand over the blocks that have come since the last call."""
        blocks = []
        while self._blocks:
            blocks.append(self._blocks.popleft())
        return blocks

    def close(self) -> None:
        """Let go of the sound card, even if it has been unplugged."""
        with contextlib.suppress(Exception):
            self._stream.close()

    def _keep_block(self, samples: Any, length: int, times: Any, status: Any) -> None:
        """Put a block on our clock. The card's own thread calls this."""
        now_s = time.perf_counter()
        age_s = times.currentTime - times.inputBufferAdcTime
        if not 0 < age_s < 1:
            age_s = length / self.rate_hz  # Some drivers give no time. The block is at least as old as it is long.
        self._blocks.append(Block(samples[:, 0].copy(), now_s - age_s, bool(status.input_overflow)))


def _no_input_error(cause: str) -> NumboothError:
    return NumboothError(
        f"This protocol takes spoken answers, and no microphone can be opened: {cause}. Connect one, and check "
        "microphone in the booth file."
    )
