"""Shifting each person's dates to before 1925, as BIDS asks."""

import contextlib
import hashlib
from collections import defaultdict
from collections.abc import Iterable
from datetime import date, datetime, timedelta, timezone

EARLIEST = date(1900, 1, 1)
SPREAD_DAYS = 3650


class DateShift:
    """Moves a person's first day to one that follows from their label alone, so the dataset cannot give the shift away.

    The time between their runs and the time of day are kept, to the minute. The time zone is not.
    """

    def __init__(self, starts: Iterable[tuple[str, object]]) -> None:
        """`starts` has each run's label and its started_at."""
        moments = defaultdict(list)
        for label, text in starts:
            if moment := _moment(text):
                moments[label].append(moment)
        self._first = {label: min(own) for label, own in moments.items()}

    def shifted(self, label: str, text: object) -> str | None:
        """Give a person's date and time as it is shared, or None if the text is none."""
        moment, first = _moment(text), self._first.get(label)
        if not (moment and first):
            return None
        days = int(hashlib.sha256(label.encode("utf-8")).hexdigest(), 16) % SPREAD_DAYS
        shift = first.date() - (EARLIEST + timedelta(days))
        moved = moment.astimezone(first.tzinfo) - shift
        return moved.replace(second=0, microsecond=0, tzinfo=timezone.utc).isoformat()


def _moment(text: object) -> datetime | None:
    with contextlib.suppress(ValueError):
        moment = datetime.fromisoformat(str(text).replace("Z", "+00:00"))
        return moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)
    return None
