"""Giving each press in a stream to exactly one trial and channel, by the time at which it was made."""

import bisect
from collections.abc import Callable, Sequence
from typing import Any

from analysis.records.run_format.events import Event
from experiments.booth.equipment.listener import Collected, Question
from experiments.booth.playing.answers import Answer, answer_of, code_name
from experiments.booth.responses.channels import Channels, Hit
from experiments.booth.responses.protocol import Response
from experiments.booth.screens import Beat
from experiments.booth.timing.frame_loop import Finished


class StreamLedger:
    def __init__(self, beats: Sequence[Beat], channels: Channels, code: Callable[[str], int]) -> None:
        self._beats, self._code = beats, code
        self.onsets: list[float] = []  # The frame loop adds each, and the listener's thread reads them.
        self.question = Question(channels, code=self._code_for, is_stream=True)

    def _index_of(self, hit: Hit) -> int:
        return max(0, bisect.bisect_right(self.onsets, hit.press.time_s) - 1)

    def index_at(self, time_s: float, latest: Finished) -> int | None:
        """The trial that was up then, if any was."""
        index = bisect.bisect_right(self.onsets, time_s) - 1
        return None if index < 0 or (index == latest.index and time_s >= latest.end_s) else index

    def _code_for(self, response: Response[Any]) -> int:
        """Only the first press of a channel in a trial is its answer."""
        *earlier, hit = response.value
        index = self._index_of(hit)
        if any(one.channel == hit.channel and self._index_of(one) == index for one in earlier):
            return self._code("entry")
        return self._code(code_name(hit.value, self._beats[index].expected[hit.channel]))

    def settle(self, trial: Finished, collected: Collected) -> list[tuple[Answer[Any], list[Event]]]:
        """Each channel's answer, with the events of its presses."""
        onset_s, settled = self.onsets[trial.index], []
        presses = zip(collected.response.value, collected.counted, strict=True)
        own = [(hit, event) for hit, (_, event) in presses if onset_s <= hit.press.time_s < trial.end_s]
        for channel, expected in enumerate(self._beats[trial.index].expected):
            hits = [(hit, event) for hit, event in own if hit.channel == channel]
            first = hits[0][0] if hits else None
            if hits:
                hits[0][1].event = "response"
            answer = answer_of(
                first.value if first else None,
                (first.press, first.press) if first else None,
                expected=expected,
                onset_s=onset_s,
                shown=trial.shown,
            )
            settled.append((answer, [event for _, event in hits]))
        return settled
