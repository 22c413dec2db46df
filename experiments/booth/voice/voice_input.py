"""A real microphone as one more input."""

import importlib
import math
import threading
import time
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from analysis.voice.bands import FRAME_S
from conditions.errors import NumboothError
from experiments.booth.adapters.microphone import Block, CardMicrophone
from experiments.booth.responses.protocol import Press, Response
from experiments.booth.responses.spoken import Spoken, voice_press
from experiments.booth.voice.live_detector import LiveDetector
from experiments.booth.voice.recording import LEAD_S, Recording

FIRST_BLOCKS = 30  # They must come, and hold some sound, before a microphone is accepted.
FIRST_BLOCKS_WITHIN_S = 3.0
STOPPED_AFTER_S = 1.0
SILENT_AFTER_S = 3.0
# Even a quiet room moves a working microphone's samples by more than this, which is a third of a 16-bit step.
SILENT_RANGE = 1e-5
SILENT_ERROR = (
    "The microphone is silent. See that it is plugged in and not muted, and that the system lets programs use it. "
    "Switch any noise suppression off, since that also cuts off the beginnings of words."
)


def _is_silent(block: Block) -> bool:
    return bool(np.ptp(block.samples) < SILENT_RANGE)


class VoiceInput:
    """A `Voice` on the booth's microphone. Call `connect` before it is polled."""

    lag_s = 0.2  # The live detector needs some speech to be sure of it, and a word may begin softly.

    def __init__(self, device_name: str | None, is_only_stream: bool = True) -> None:
        """`is_only_stream` says that no speaker is open, so that the search for a lost microphone can disturb none."""
        self.failure: str | None = "it is not connected"
        self._device_name = device_name
        self._is_only_stream = is_only_stream
        self._microphone: CardMicrophone | None = None
        self._detector = LiveDetector()
        self._last_block_s = 0.0
        self._silent_blocks = 0

        self._lock = threading.Lock()  # The listener's thread adds to a recording, and the frame loop's takes it.
        self._latest: deque[Block] = deque(maxlen=round(LEAD_S / FRAME_S))
        self._recorded: list[Block] = []
        self._recorded_rate_hz = 0
        self._record_until_s = -math.inf
        self._was_lost_while_recording = False
        self._listen_from_s = math.inf  # Speech that begins from then on is reported, once.

    def connect(self) -> None:
        importlib.import_module("soundfile")  # Loading it later would lengthen the gap after the first answer.
        self.close()
        microphone = CardMicrophone(self._device_name, look_again=bool(self._microphone) and self._is_only_stream)
        if self._microphone and microphone.describe()["device"] != self._microphone.describe()["device"]:
            microphone.close()  # The system has fallen back on another, such as a laptop's own.
            raise NumboothError(f"The microphone {self._microphone.describe()['device']} is still missing.")
        self._microphone = microphone
        blocks: list[Block] = []
        give_up_s = time.perf_counter() + FIRST_BLOCKS_WITHIN_S
        while sum(not _is_silent(block) for block in blocks) < FIRST_BLOCKS:
            if time.perf_counter() > give_up_s:
                microphone.close()
                raise NumboothError(SILENT_ERROR)
            time.sleep(FRAME_S)
            blocks += microphone.take_blocks()
        self._latest.clear()
        for block in blocks:
            if not _is_silent(block):  # A card may begin with empty blocks, which are not the room's noise.
                self._hear(block)
        self._last_block_s = time.perf_counter()
        self.failure = None  # This comes last, since it lets the listener's thread at the microphone.

    def describe(self) -> Mapping[str, Any]:
        assert self._microphone
        return self._microphone.describe()

    def poll(self) -> Sequence[Press]:
        if self.failure:
            return ()
        assert self._microphone
        presses = []
        for block in self._microphone.take_blocks():
            self._last_block_s = time.perf_counter()
            self._hear(block)
            speech_from_s = self._detector.speech_from_s
            if speech_from_s is not None and speech_from_s >= self._listen_from_s:
                self._listen_from_s = math.inf
                presses.append(voice_press(speech_from_s))
        if time.perf_counter() > self._last_block_s + STOPPED_AFTER_S:
            self._lose("it has stopped delivering sound")
        elif self._silent_blocks * FRAME_S > SILENT_AFTER_S:
            self._lose("it has gone silent")
        return presses

    def cue(self, onset_s: float, response: Response[Any], about: object) -> None:
        self._listen_from_s = math.inf
        if isinstance(response, Spoken):
            assert self._microphone
            with self._lock:
                self._recorded = list(self._latest)
                self._recorded_rate_hz = self._microphone.rate_hz
                self._record_until_s = math.inf
                self._was_lost_while_recording = False
            self._listen_from_s = onset_s

    def last_sound_s(self) -> float:
        return self._detector.last_speech_s

    def end_recording_by(self, time_s: float) -> None:
        with self._lock:
            self._record_until_s = min(self._record_until_s, time_s)

    def take_recording(self) -> Recording:
        with self._lock:
            blocks = self._recorded
            self._recorded = []
            self._record_until_s = -math.inf
        return Recording(
            samples=np.concatenate([block.samples for block in blocks]),
            rate_hz=self._recorded_rate_hz,
            block_starts_s=np.array([block.start_s for block in blocks]),
            is_broken=self._was_lost_while_recording or any(block.follows_a_loss for block in blocks),
        )

    def learn_loudness(self, loudness_db: float) -> None:
        self._detector.learn_loudness(loudness_db)

    def close(self) -> None:
        self.failure = "it is not connected"
        if self._microphone:
            self._microphone.close()

    def _hear(self, block: Block) -> None:
        assert self._microphone
        self._silent_blocks = self._silent_blocks + 1 if _is_silent(block) else 0
        self._detector.hear(block.samples, self._microphone.rate_hz, block.start_s)
        with self._lock:
            self._latest.append(block)
            if block.start_s < self._record_until_s:
                self._recorded.append(block)

    def _lose(self, why: str) -> None:
        with self._lock:
            self._was_lost_while_recording = self._last_block_s < self._record_until_s
            self._record_until_s = -math.inf
        self.failure = why
