"""What can be known to be wrong with a booth's time stamps. meta.json lists the names that apply to a segment."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Caveat:
    """One known fault of the time stamps.

    Attributes:
        warning: What the operator is told.
        remedy: What the operator can do about it.
        for_methods: The rest of a sentence of the Method section that begins "In 3 runs".
        unlocks: Whether it sets `frame_locked` to 0.
    """

    warning: str
    remedy: str
    for_methods: str
    unlocks: bool = True


CAVEATS = {
    "no_sync": Caveat(
        warning="The display has no vertical sync, so the times of stimuli may be off by a frame.",
        remedy="Switch vertical sync on and variable refresh off in the graphics settings.",
        for_methods="the display had no vertical sync and was paced in software",
    ),
    "sync_lost": Caveat(
        warning="The display has stopped keeping a fixed refresh, so the times of stimuli may now be off by a frame.",
        remedy="Before the next participant, switch variable refresh (G-Sync, FreeSync) off and run the booth check.",
        for_methods="the display stopped keeping a fixed refresh and was then paced in software",
    ),
    "windowed": Caveat(
        warning="In a window, Windows shows each picture a refresh or more after its time stamp and trigger.",
        remedy="Use the full screen: leave out --windowed, and set windowed = false in the booth file.",
        for_methods="the task ran in a window, so onsets were stamped at least one refresh early",
    ),
    "stretched": Caveat(
        warning="Windows is stretching the picture, which blurs it and shows it about a refresh after its time stamp.",
        remedy="Set Scale to 100% in the display settings, or untick the high DPI override in python.exe's properties.",
        for_methods="Windows stretched the picture, so onsets were stamped about one refresh early",
    ),
    "macos_lag": Caveat(
        warning="macOS is reported to show each picture one refresh after its time stamp and trigger.",
        remedy="It cannot be switched off. Measure it with a photodiode, and subtract it.",
        for_methods="the system was macOS, where onsets may be stamped one refresh early",
        unlocks=False,
    ),
}
