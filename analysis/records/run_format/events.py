"""events.csv: one row per screen and per press."""

import re
from dataclasses import dataclass

from conditions.columns import column, columns_of

TRIGGER_STATUSES = ("sent", "deferred", "failed", "partial")


@dataclass(kw_only=True)
class Event:
    """A row of events.csv. It is filled in as the screen ends and as its code goes out."""

    trial: int | None = column("The trial it belongs to; empty between trials.", default=None)
    event: str = column("stimulus, response, entry, uncounted, or a plain name for another screen or press.", "needed")
    onset_s: float = column("The flip, the press or the sound, from the start of the segment.", "needed")
    duration_s: float | None = column("From this flip to the one that replaced the screen.", default=None)
    frames_planned: int | None = column("The refreshes asked for, or allowed.", default=None)
    frames_shown: int | None = column("The refreshes that passed.", default=None)
    trigger: int | None = column("Its trigger code.", "needed", default=None)
    trigger_s: float | None = column("When the code went out; empty with no port.", default=None)
    trigger_status: str | None = column(
        "Empty with no port. partial: it reached only some of several outputs.", levels=TRIGGER_STATUSES, default=None
    )
    value: str | None = column(
        "What a press meant; for an uncounted one, its key or place; a sound's name.", default=None
    )
    segment: int = column("1, then one more after each resume.", default=1)
    simulated: bool = column("1 if a model, not a person, gave the answers.", default=False)


EVENT_COLUMNS = columns_of(Event)


# Finds a lost code in the bytes of events.csv, which is far quicker than reading every file as a table. Between the
# code and "failed" lies an empty trigger_s, and before "partial" a filled one.
FAILED_TRIGGER = re.compile(rb"\d\W\Wfailed\b|\d\Wpartial\b")
