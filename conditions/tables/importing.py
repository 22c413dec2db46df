"""Importers turn another program's file into a table of text, which is then checked like any other."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from conditions.tables.table import Table


@dataclass(frozen=True)
class Imported:
    """Holds what an importer made of a file."""

    rows: Sequence[tuple[int, Mapping[str, object]]]  # Each with the line of the file that it comes from.
    # Scores that the program worked out itself, by our names, to be compared with ours.
    totals: Mapping[str, float] = field(default_factory=dict)
    warnings: Sequence[str] = ()

    def to_table(self, source: int) -> Table:
        """Return the rows as text, with a column for every name that any row has."""
        names: list[str] = []
        for _, row in self.rows:
            names += [name for name in row if name not in names]
        text_rows = []
        for line, row in self.rows:
            cells = ["" if row.get(name) is None else str(row[name]) for name in names]
            text_rows.append((line, cells))
        return Table.from_rows(names, text_rows, source)


# An importer is given a file's text. It returns None if the file is not its program's.
Importer = Callable[[str], Imported | None]
