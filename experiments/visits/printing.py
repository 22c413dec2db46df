"""Printing the operator's tables on a console."""

import rich.console
import rich.table
from rich.text import Text

from analysis.report.formatting import Table

WIDTH_IN_A_PIPE = 160


def print_table(table: Table) -> None:
    """Print a table with its caption and note."""
    # Every cell is wrapped in `Text`, so that Rich does not take the brackets in a reason for markup.
    rich_table = rich.table.Table(box=None, pad_edge=False)
    for index, heading in enumerate(table.header):
        is_text = index < table.text_columns
        rich_table.add_column(Text(heading), justify="left" if is_text else "right", overflow="fold")
    for row in table.rows:
        cells = [Text(str(cell)) for cell in row]
        rich_table.add_row(*cells)

    console = rich.console.Console()
    if not console.is_terminal:
        console.width = WIDTH_IN_A_PIPE
    console.print(Text(f"\n{table.caption}", style="bold"), rich_table)
    if table.note:
        print(table.note)
