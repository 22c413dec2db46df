"""Giving each press in a stream to exactly one trial and channel, by the time at which it was made."""

import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from analysis.records.run_format.events import Event
from experiments.booth.equipment.listener import Collected, Question
from experiments.booth.playing.answers import Answer, make_answer, response_code_name
from experiments.booth.responses.channels import Channels, Hit
from experiments.booth.responses.protocol import Response
from experiments.booth.screens import Beat
from experiments.booth.timing.shown import StreamTrial


@dataclass(frozen=True)
class ChannelAnswer:
    """One channel's answer in one trial, with the events of all its presses."""

    answer: Answer[Any]
    press_events: list[Event]


class StreamLedger:
    """Knows when each trial of a stream began, and so which trial a press belongs to."""

    def __init__(self, beats: Sequence[Beat], channels: Channels, code: Callable[[str], int], rows_before: int) -> None:
        """Begin a ledger. `code` gives a trigger code by its name, and `rows_before` were saved before the stream."""
        self._beats = beats
        self._channel_count = len(channels.choices)
        self._code = code
        self._rows_before = rows_before
        self._onsets_s: list[float] = []  # The frame loop's thread adds to these, and the listener's thread reads them.
        self.question = Question(channels, code=self._code_for_latest_press, is_stream=True)

    def add_onset(self, onset_s: float) -> None:
        """Note that the next trial has begun."""
        self._onsets_s.append(onset_s)

    def trial_number_at(self, time_s: float, just_ended: StreamTrial) -> int | None:
        """Return the number of the first row of the trial that was up at this time, or None if no trial was."""
        index = bisect.bisect_right(self._onsets_s, time_s) - 1
        is_before_stream = index < 0
        is_after_stream = index == just_ended.index and time_s >= just_ended.end_s
        if is_before_stream or is_after_stream:
            return None
        return self._rows_before + index * self._channel_count + 1

    def answers_in(self, trial: StreamTrial, collected: Collected) -> list[ChannelAnswer]:
        """Return each channel's answer in a trial that is over. The answer is the channel's first press."""
        onset_s = self._onsets_s[trial.index]
        hits_in_trial = []
        for hit, (_, event) in zip(collected.response.value, collected.counted, strict=True):
            if onset_s <= hit.press.time_s < trial.end_s:
                hits_in_trial.append((hit, event))

        answers = []
        for channel, expected in enumerate(self._beats[trial.index].expected):
            hits = [(hit, event) for hit, event in hits_in_trial if hit.channel == channel]
            value = None
            press = None
            if hits:
                first_hit, first_event = hits[0]
                first_event.event = "response"  # Later presses remain entries.
                value = first_hit.value
                press = first_hit.press
            answer = make_answer(value, first=press, last=press, expected=expected, onset_s=onset_s, shown=trial.shown)
            answers.append(ChannelAnswer(answer, [event for _, event in hits]))
        return answers

    def _trial_index_of(self, hit: Hit) -> int:
        return max(0, bisect.bisect_right(self._onsets_s, hit.press.time_s) - 1)

    def _code_for_latest_press(self, response: Response[Any]) -> int:
        """Return a response's code for the first press of a channel in a trial, and the entry code for any other."""
        *earlier_hits, hit = response.value
        index = self._trial_index_of(hit)
        for earlier_hit in earlier_hits:
            if earlier_hit.channel == hit.channel and self._trial_index_of(earlier_hit) == index:
                return self._code("entry")
        expected = self._beats[index].expected[hit.channel]
        return self._code(response_code_name(hit.value, expected))
