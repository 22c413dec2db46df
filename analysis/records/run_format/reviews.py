"""review.csv: what a person decided about a run's spoken answers. It has one row for each trial that was reviewed."""

from dataclasses import dataclass
from pathlib import Path

from analysis.records.run_format.rows import cell_text, header_line
from conditions.columns import Column, column, columns_of
from conditions.errors import NumboothError
from conditions.tables.editing import EditedTable
from conditions.tables.reading import expected_headings, naming_the_file, read_tables, rows_of
from conditions.tables.writing import replace_file, unescaped


@dataclass(frozen=True, kw_only=True)
class Decision:
    """A row of review.csv."""

    run_id: str = column("The run.", "needed")
    trial: int = column("The trial's number in the run.", "needed", minimum=1)
    response: str | None = column("What was said. Empty for no answer.", "needed")
    rt_ms: float | None = column("The voice's onset, as the reviewer left it.", "needed", minimum=0)
    spoilt: bool = column("1 if the time counts nowhere.", "needed")
    reviewed_at: str | None = column("When this was decided.")


REVIEW_COLUMNS = columns_of(Decision)


def read_review(path: Path) -> list[Decision]:
    """Read a review's rows. A run that has no review file has none."""
    if not path.exists():
        return []
    tables = read_tables(path, expected_headings(REVIEW_COLUMNS))
    with naming_the_file(path):
        decisions = list(rows_of(tables, Decision).values())
        trials = [decision.trial for decision in decisions]
        if len(set(trials)) < len(trials):
            raise NumboothError(f"It has trial {max(trials, key=trials.count)} twice. Remove one of those rows.")
    return decisions


def save_decision(path: Path, decision: Decision) -> None:
    """Save a trial's row, in place of any earlier one. Every other cell stays as it is, a lab's own notes included."""
    if not path.exists():
        replace_file(path, header_line(REVIEW_COLUMNS))
    table = EditedTable(path, expected_headings(REVIEW_COLUMNS))
    cells = {column.name: unescaped(cell_text(getattr(decision, column.name), column)) for column in REVIEW_COLUMNS}
    earlier_rows = [row for row in table.rows if table.get(row, "trial") == cells["trial"]]
    for row in earlier_rows or [table.add(cells)]:
        for name, text in cells.items():
            table.set(row, name, text)
    replace_file(path, table.to_bytes())


def as_answer(text: str, answer_column: Column) -> str | float:
    """Turn what a reviewer typed into a cell of a task's answer column, or refuse it."""
    if answer_column.kind is str:
        if answer_column.levels and text not in answer_column.levels:
            raise NumboothError(f"'{text}' is none of the answers: {', '.join(answer_column.levels)}.")
        return text
    digits = text.removeprefix("-")
    if answer_column.kind is float:
        digits = digits.replace(".", "", 1)
    if not digits.isdecimal():
        raise NumboothError(f"'{text}' is not a number of the kind that this task takes.")
    return float(text)
