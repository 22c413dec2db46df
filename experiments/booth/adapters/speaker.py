"""The sound card. Its stream runs for the whole run, so that a sound can begin on any sample."""

import sys
import time
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from analysis.records.run_format.events import Event
from conditions.errors import NumboothError, reason
from conditions.speech.sounds import RATE_HZ, Samples, Sound

# The buffers are filled from Python, which can be kept waiting. Sounds are planned ahead, so this delays none.
LATENCY_S = 0.06


@dataclass
class _Cue:
    samples: Samples
    at_s: float
    event: Event
    played: int = 0
    is_dropped: bool = False


class CardSpeaker:
    def __init__(self, wanted: str | None) -> None:
        self._cues: deque[_Cue] = deque()
        try:
            import sounddevice  # It looks for cards as it loads.
        except OSError as error:
            raise _no_output(reason(error)) from None
        try:
            device, extra = _choose(sounddevice, wanted)
            self._facts = sounddevice.query_devices(device, "output")
            self._api = sounddevice.query_hostapis(self._facts["hostapi"])["name"]
            self._stream = sounddevice.OutputStream(
                samplerate=RATE_HZ,
                device=device,
                channels=min(2, self._facts["max_output_channels"]),
                dtype="float32",
                latency=LATENCY_S,
                extra_settings=extra,
                callback=self._fill,
            )
            self.latency_s = float(self._stream.latency)
            self._stream.start()
        except (sounddevice.PortAudioError, ValueError) as error:
            raise _no_output(str(error).rstrip(".")) from None

    def describe(self) -> Mapping[str, Any]:
        return {"device": self._facts["name"], "api": self._api, "latency_ms": round(1000 * self.latency_s, 1)}

    def play(self, sound: Sound, at_s: float, event: Event) -> None:
        self._cues.append(_Cue(sound.samples, at_s, event))

    def stop(self) -> None:
        for cue in self._cues.copy():
            cue.is_dropped = True

    def close(self) -> None:
        self._stream.close()

    def _fill(self, buffer: Any, frames: int, times: Any, status: Any) -> None:
        """On the card's own thread. Some drivers give no time for the buffer, and then the latency stands in."""
        ahead_s = times.outputBufferDacTime - times.currentTime
        heard_s = time.perf_counter() + (ahead_s if 0 < ahead_s < 1 else self.latency_s)
        buffer.fill(0)
        for cue in self._cues.copy():
            start = 0 if cue.played else max(0, round((cue.at_s - heard_s) * RATE_HZ))
            if start < frames and not cue.is_dropped:
                if not cue.played:
                    cue.event.onset_s = heard_s + start / RATE_HZ
                elif status.output_underflow:
                    cue.event.event = "sound_broken"
                part = cue.samples[cue.played : cue.played + frames - start]
                buffer[start : start + len(part)] += part[:, None]
                cue.played += len(part)
        while self._cues and (self._cues[0].is_dropped or self._cues[0].played == len(self._cues[0].samples)):
            self._cues.popleft()


def _no_output(cause: str) -> NumboothError:
    return NumboothError(
        f"This protocol needs sound, and no sound output can be opened: {cause}. Connect headphones or speakers, and "
        "check sound_device in the booth file."
    )


def _choose(sounddevice: Any, wanted: str | None) -> tuple[Any, Any]:
    """On Windows each card is listed under several interfaces, and the default one knows its delay only roughly."""
    wasapi = [api for api in sounddevice.query_hostapis() if "WASAPI" in api["name"] and api["devices"]]
    if sys.platform != "win32" or not wasapi:
        return wanted, None
    device = f"{wanted} WASAPI" if wanted else wasapi[0]["default_output_device"]
    return device, sounddevice.WasapiSettings(auto_convert=True)
