"""The one reader and writer of users' tables. A task reads its conditions file with `read_conditions`."""

from conditions.tables.numerals import possible_numbers
from conditions.tables.reading import read_conditions

__all__ = ["possible_numbers", "read_conditions"]
