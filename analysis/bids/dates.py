"""Shifting each participant's dates to before 1925, as BIDS asks."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from datetime import date, datetime, timedelta, timezone

EARLIEST_DAY = date(1900, 1, 1)
SPREAD_DAYS = 3650


class DateShift:
    """Moves a participant's first day to a day that follows from their label alone.

    That day says nothing of the real one, so the dataset cannot give the shift away. The time between their runs and
    the time of day are kept, to the minute. The time zone is not.
    """

    def __init__(self, labels: Iterable[str], start_times: Iterable[object]) -> None:
        """Find each participant's first run. Both arguments have an entry for each run: its label, and `started_at`."""
        starts_by_label = defaultdict(list)
        for label, start_time in zip(labels, start_times, strict=True):
            moment = _parse_moment(start_time)
            if moment:
                starts_by_label[label].append(moment)
        self._first_starts = {label: min(starts) for label, starts in starts_by_label.items()}

    def shifted(self, label: str, text: object) -> str | None:
        """Return a participant's date and time as it is shared, or None if the text is no date."""
        moment = _parse_moment(text)
        first_start = self._first_starts.get(label)
        if moment is None or first_start is None:
            return None
        shift = first_start.date() - _shared_first_day(label)
        moved = moment.astimezone(first_start.tzinfo) - shift
        return moved.replace(second=0, microsecond=0, tzinfo=timezone.utc).isoformat()


def _shared_first_day(label: str) -> date:
    checksum = int(hashlib.sha256(label.encode("utf-8")).hexdigest(), 16)
    return EARLIEST_DAY + timedelta(days=checksum % SPREAD_DAYS)


def _parse_moment(text: object) -> datetime | None:
    """Return the moment that a text gives, or None. Without a time zone, it is taken as UTC."""
    try:
        moment = datetime.fromisoformat(str(text).replace("Z", "+00:00"))
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)
