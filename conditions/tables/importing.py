"""Importers turn another program's file into a table of text, which is then checked like any other."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Imported:
    rows: Sequence[tuple[int, Mapping[str, object]]]  # Each with the line of the file that it comes from.
    # Scores that the program worked out itself, by our names, to be compared with ours.
    totals: Mapping[str, float] = field(default_factory=dict)
    warnings: Sequence[str] = ()


# Given a file's text. None if it is not that program's.
Importer = Callable[[str], Imported | None]
