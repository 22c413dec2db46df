"""The one reader and writer of users' tables. A task reads its conditions file with `read_conditions`."""

from conditions.tables.reading import read_conditions

__all__ = ["read_conditions"]
