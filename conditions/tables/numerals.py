"""Numbers as spreadsheets write them in any locale.

A file does not say which locale saved it. So each text is read twice, once with a decimal dot and once with a decimal
comma. These are its two "readings": 812,5 has only the second, and 1.234 has both, 1.234 and 1234.

Arrow turns the digits into numbers, and the patterns here decide which texts it may be given. No library decides that
safely. pandas, told of a thousands separator, reads 812,5 as 8125 and the date 1.5.2026 as 152026. Babel's strict
`parse_decimal` refuses both, but for English or German it also refuses 5 123, 1'234.5 and −1,5, and it took 13 times
as long over 100,000 reaction times.
"""

import functools
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conditions.tables.table import Array, to_mask

DOT = 0  # The row of an array of readings that takes a dot for the decimal mark.
COMMA = 1  # The row that takes a comma for it.
LARGEST = 1e15  # Beyond this a float no longer holds every whole number.

_GAP = "[ \u00a0\u202f\u2009'’]"  # A space of any width, or an apostrophe.
_OTHER_MINUS_SIGNS = "[−–]"
# Between digits, a gap can only group thousands. So 5 123 is a number, and 512 3 is none.
_GAPS_GROUP_THOUSANDS = rf"[1-9]\d{{0,2}}({_GAP}\d{{3}})+([.,]\d*)?"
_NO_GAPS = r"[\d.,eE+−–-]+"
_WELL_SPACED = rf"^[^\d.,]*({_GAPS_GROUP_THOUSANDS}|{_NO_GAPS}){_GAP}*$"

_DATE = re.compile(
    r"""
      \d+ [./-] \d+ [./-] \d+ .*    # 2026-05-01
    | \d+ / \d+                     # 1/5
    | \d+ \. \d+ \.                 # 1.5.
    | \d+ [-. ]+ [^\W\d]{3,} .*     # 01. Mai
    | [^\W\d]{3,4} [-. ]+ \d+       # May-01
    | \d+ : \d\d .*                 # 12:30
    """,
    re.VERBOSE,
)


def all_readings(texts: pa.Array) -> Array:
    """Return what each text means with a decimal dot (row DOT) and with a decimal comma (row COMMA), or else NaN."""
    numbers = _read_with_both_marks(texts)
    # Few texts have gaps or typeset minus signs, so only those that are still unread are tidied.
    unread = np.flatnonzero(np.isnan(numbers).all(axis=0))
    if len(unread):
        numbers[:, unread] = _read_with_both_marks(_tidied(texts.take(unread)))
    return np.where(np.abs(numbers) < LARGEST, numbers, np.nan)


def _tidied(texts: pa.Array) -> pa.Array:
    """Remove gaps and make minus signs plain. A text with a gap in the wrong place becomes empty."""
    well_spaced = pc.if_else(pc.match_substring_regex(texts, _WELL_SPACED), texts, "")
    without_gaps = pc.replace_substring_regex(well_spaced, _GAP, "")
    return pc.replace_substring_regex(without_gaps, _OTHER_MINUS_SIGNS, "-")


def _read_with_both_marks(texts: pa.Array) -> Array:
    with_dot = _read(texts, decimal_mark=".", thousands_mark=",")
    with_comma = _read(texts, decimal_mark=",", thousands_mark=".")
    return np.array([with_dot, with_comma])


def _read(texts: pa.Array, *, decimal_mark: str, thousands_mark: str) -> Array:
    """Read the texts that are numbers under these marks. The others give NaN."""
    point = re.escape(decimal_mark)
    separator = re.escape(thousands_mark)
    ungrouped = rf"(\d+({point}\d*)?|{point}\d+)([eE][+-]?\d{{1,2}})?"  # 12, 12.5, .5 or 1.2E+05
    grouped = rf"[1-9]\d{{0,2}}({separator}\d{{2,3}})*{separator}\d{{3}}({point}\d*)?"  # 1,234.5 or India's 1,23,456
    is_number = pc.match_substring_regex(texts, rf"^[+-]?({ungrouped}|{grouped})$")

    digits = pc.replace_substring(texts.filter(is_number), thousands_mark, "")
    if decimal_mark != ".":
        digits = pc.replace_substring(digits, decimal_mark, ".")
    numbers = np.full(len(texts), np.nan)
    numbers[to_mask(is_number)] = digits.cast(pa.float64()).to_numpy()
    return numbers


@functools.lru_cache(maxsize=1024)
def possible_numbers(text: str) -> tuple[float, ...]:
    """Return the numbers that a text may mean, smallest first: none, one or two."""
    numbers = all_readings(pa.array([text], pa.string()))[:, 0]
    possible = numbers[~np.isnan(numbers)]
    return tuple(sorted(set(possible.tolist())))


def evident_mark(both_readings: Array) -> int | None:
    """Return DOT or COMMA if some cells allow only that decimal mark, and none allows only the other."""
    allows_dot, allows_comma = ~np.isnan(both_readings)
    some_need_dot = (allows_dot & ~allows_comma).any()
    some_need_comma = (allows_comma & ~allows_dot).any()
    if some_need_dot == some_need_comma:
        return None
    return DOT if some_need_dot else COMMA


def nearest_in_size(both_readings: Array, certain_values: Array) -> Array:
    """Choose the reading of each cell that is nearer to the usual size of its column's other values.

    The two readings are a thousandfold apart, so their size tells them apart.
    """
    usual_size = np.median(np.abs(certain_values))
    distance = np.abs(np.log(np.abs(both_readings) / usual_size))
    chosen: Array = np.where(distance[DOT] <= distance[COMMA], both_readings[DOT], both_readings[COMMA])
    return chosen


def why_not_a_number(text: str) -> str:
    """Give the end of a sentence about a cell that should hold a number, and does not."""
    if _DATE.fullmatch(text):
        return "looks like a date, which a spreadsheet may have made of it"
    return "is not a number"
