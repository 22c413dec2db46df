"""The operator's tables on a console."""

import rich.console
import rich.table
from rich.text import Text

from analysis.report.formatting import Table

WIDTH_IN_A_PIPE = 160


def print_table(table: Table) -> None:
    """Every cell is `Text`, so that brackets in a reason are not taken for markup."""
    shown = rich.table.Table(box=None, pad_edge=False)
    for at, heading in enumerate(table.header):
        shown.add_column(Text(heading), justify="left" if at < table.text_columns else "right", overflow="fold")
    for row in table.rows:
        shown.add_row(*(Text(str(cell)) for cell in row))
    console = rich.console.Console()
    if not console.is_terminal:
        console.width = WIDTH_IN_A_PIPE
    console.print(Text(f"\n{table.caption}", style="bold"), shown)
    if table.note:
        print(table.note)
