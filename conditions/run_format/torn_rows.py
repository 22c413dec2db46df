"""The one rule for a last row that a power cut tore. Scoring, training history and resuming all go by it."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from conditions.tables.numerals import readings
from conditions.tables.splitting import Table, parse_table

_OUR_HEADERS = (b"participant,session,run,run_id", b"trial,event,onset_s")
# Our rows end in a digit, so these are unwritten space, or the stump of a character that would spoil the decoding.
_DEBRIS = bytes([0, *range(128, 256)])


@dataclass(frozen=True)
class WholeRows:
    table: Table
    torn_row: int | None  # The number of the row that was left out.

    @property
    def message(self) -> str:
        return f"Row {self.torn_row} is cut short, as by a power cut, and was left out. Earlier rows were used."


def whole_rows(data: bytes, name: str, expected: Collection[str]) -> WholeRows:
    table = parse_table(data.rstrip(_DEBRIS) if data.startswith(_OUR_HEADERS) else data, name, expected)
    if table.ends_mid_line and _is_torn(table):
        return WholeRows(table.without_last_row(), table.lines[-1])
    return WholeRows(table, None)


def split_torn(data: bytes, name: str, expected: Collection[str]) -> tuple[bytes, bytes]:
    """One of our files as its whole lines, and what there is of a torn one."""
    if whole_rows(data, name, expected).table.ends_mid_line:
        return data.rstrip(_DEBRIS) + b"\n", b""  # The last row lacks only its line end.
    whole, line_end, torn = data.rpartition(b"\n")
    return whole + line_end, torn


def mend(path: Path, expected: Collection[str]) -> None:
    """Make one of our files ready for more rows. A torn row moves to a `.torn` file beside it."""
    with path.open("r+b") as file:
        whole, torn = split_torn(file.read(), path.name, expected)
        if torn.strip(b"\0"):
            with path.with_suffix(".torn").open("ab") as kept:
                kept.write(torn + b"\n")
        file.truncate(len(whole))
        file.seek(len(whole) - 1)
        file.write(b"\n")


def _is_torn(table: Table) -> bool:
    """Whether a last line with no line end lacks cells, or ends in a cell shorter than any above it."""
    *earlier, last = table.rows
    width = table.width
    above = [row[width - 1] for row in earlier if len(row) >= width]
    if len(last) < width:
        return True
    if not last[width - 1]:
        return all(above)
    return bool(above) and _whole_digits(last[width - 1]) < min(map(_whole_digits, filter(None, above)), default=0)


def _whole_digits(cell: str) -> float:
    return len(re.split(r"[.,]", cell)[0]) if readings(cell) else math.inf
