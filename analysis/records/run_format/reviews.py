"""review.csv: what a person decided about a run's spoken answers. It only grows, and a trial's last row counts."""

from dataclasses import dataclass
from pathlib import Path

from analysis.records.run_format.rows import header_line, row_line
from conditions.columns import Column, column, columns_of
from conditions.errors import NumboothError
from conditions.tables.reading import expected_headings, naming_the_file, read_tables, rows_of
from conditions.tables.writing import replace_file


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
    """Read a review's rows in order. A run that has no review file has none."""
    if not path.exists():
        return []
    tables = read_tables(path, expected_headings(REVIEW_COLUMNS))
    with naming_the_file(path):
        return list(rows_of(tables, Decision).values())


def add_to_review(path: Path, decision: Decision) -> None:
    """Save one more row. The file holds either the old rows or all of them, whenever the power fails."""
    lines = [row_line(vars(row), REVIEW_COLUMNS) for row in (*read_review(path), decision)]
    replace_file(path, header_line(REVIEW_COLUMNS) + b"".join(lines))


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
