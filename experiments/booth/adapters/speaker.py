"""The sound card. Its stream runs for the whole run, so that a sound can begin on any sample."""

import time
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from analysis.records.run_format.events import Event
from conditions.errors import NumboothError, cause_of
from conditions.speech.sounds import RATE_HZ, Samples, Sound
from experiments.booth.adapters.sound_devices import choose_device, describe_device

# The buffers are filled from Python, which can be kept waiting. Sounds are planned ahead, so this delays none.
LATENCY_S = 0.06


@dataclass
class _Cue:
    """A sound that is still to be played, or is being played."""

    samples: Samples
    at_s: float
    event: Event
    samples_played: int = 0
    is_dropped: bool = False


class CardSpeaker:
    """A `Speaker` on a real sound card."""

    def __init__(self, device_name: str | None) -> None:
        """Open the named sound card, or with None the system's default, and start its stream."""
        self._cues: deque[_Cue] = deque()
        try:
            import sounddevice  # It looks for cards as it loads.
        except OSError as error:
            raise _no_output_error(cause_of(error)) from None
        try:
            device, extra_settings = choose_device(sounddevice, device_name, "output")
            device_info = sounddevice.query_devices(device, "output")
            self._stream = sounddevice.OutputStream(
                samplerate=RATE_HZ,
                device=device,
                channels=min(2, device_info["max_output_channels"]),
                dtype="float32",
                latency=LATENCY_S,
                extra_settings=extra_settings,
                callback=self._fill_buffer,
            )
            self.latency_s = float(self._stream.latency)
            self._facts = describe_device(sounddevice, device_info, self.latency_s)
            self._driver_gives_times = "WASAPI" in self._facts["api"]  # Any other driver must first show that it does.
            self._stream.start()
        except (sounddevice.PortAudioError, ValueError) as error:
            raise _no_output_error(str(error).rstrip(".")) from None

    def describe(self) -> Mapping[str, Any]:
        return self._facts

    def play(self, sound: Sound, at_s: float, event: Event) -> None:
        self._cues.append(_Cue(sound.samples, at_s, event))

    def stop(self) -> None:
        for cue in self._cues.copy():
            cue.is_dropped = True

    def close(self) -> None:
        self._stream.close()

    def _fill_buffer(self, buffer: Any, buffer_length: int, times: Any, status: Any) -> None:
        """Fill the card's next buffer with the sounds that fall into it. The card's own thread calls this."""
        ahead_s = times.outputBufferDacTime - times.currentTime
        ran_dry = status.output_underflow
        if 0 < ahead_s < 1:
            self._driver_gives_times = True
        elif ahead_s == 0 and self._driver_gives_times:
            ran_dry = True  # WASAPI never sets the flag. Nothing is left to play, so this buffer is heard at once.
        else:
            ahead_s = self.latency_s  # Some drivers give no time for the buffer.
        buffer_heard_s = time.perf_counter() + ahead_s
        buffer.fill(0)
        for cue in self._cues.copy():  # A copy, since the frame loop's thread may add a cue meanwhile.
            has_begun = cue.samples_played > 0
            start_in_buffer = 0 if has_begun else max(0, round((cue.at_s - buffer_heard_s) * RATE_HZ))
            if start_in_buffer >= buffer_length or cue.is_dropped:
                continue
            if not has_begun:
                cue.event.onset_s = buffer_heard_s + start_in_buffer / RATE_HZ
            elif ran_dry:
                cue.event.event = "sound_broken"
            room = buffer_length - start_in_buffer
            part = cue.samples[cue.samples_played : cue.samples_played + room]
            buffer[start_in_buffer : start_in_buffer + len(part)] += part[:, None]  # The same on every channel.
            cue.samples_played += len(part)
        while self._cues:
            oldest = self._cues[0]
            is_over = oldest.is_dropped or oldest.samples_played == len(oldest.samples)
            if not is_over:
                break
            self._cues.popleft()


def _no_output_error(cause: str) -> NumboothError:
    return NumboothError(
        f"This protocol needs sound, and no sound output can be opened: {cause}. Connect headphones or speakers, and "
        "check sound_device in the booth file."
    )
