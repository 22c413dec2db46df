"""A stream's screens in order, with all that can be worked out before the first one appears."""

from collections.abc import Sequence
from dataclasses import dataclass

from experiments.booth.screens import Beat, Screen

SCREENS_AHEAD = 3  # How far the frame loop looks ahead for the next trigger code or sound.


@dataclass(frozen=True)
class Slot:
    """One screen's place in a stream."""

    screen: Screen
    following: Sequence[Screen]  # The next few screens.
    end_ms: float  # When it should end, counted from the onset of the stream's first trial.
    trial_index: int
    begins_trial: bool
    ends_trial: bool


def schedule_stream(beats: Sequence[Beat]) -> list[Slot]:
    """Give every screen of these trials its slot. Screens of 0 ms are left out."""
    screens: list[Screen] = []
    trial_indices: list[int] = []
    for trial_index, beat in enumerate(beats):
        for screen in beat.screens:
            if screen.ms:
                screens.append(screen)
                trial_indices.append(trial_index)

    slots = []
    end_ms = 0.0
    for index, screen in enumerate(screens):
        end_ms += screen.ms or 0
        trial_index = trial_indices[index]
        slot = Slot(
            screen=screen,
            following=screens[index + 1 : index + 1 + SCREENS_AHEAD],
            end_ms=end_ms,
            trial_index=trial_index,
            begins_trial=index == 0 or trial_indices[index - 1] != trial_index,
            ends_trial=index == len(screens) - 1 or trial_indices[index + 1] != trial_index,
        )
        slots.append(slot)
    return slots
