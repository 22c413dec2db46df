"""The columns that several tables of statistics share, and making such a table from its rows."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.scorer import Score
from analysis.summary import typed_table
from conditions.columns import Column

Row = dict[str, Any]  # One row of a table: its cells, by the names of their columns.

TASK = Score("task", "The task.", str)
SCORE = Score("score", "The summary column.", str)
N = Score("n", "Participants.", int)
COMMON_STEP = Score("step", "The study's step, where all the runs are of one.", str)
VISIT_NAME = Score("timepoint", "The visit's name in the study, or else its session.", str)
INTERVAL = (
    Score("ci_low", "Lower end of the 95% interval."),
    Score("ci_high", "Upper end of the 95% interval."),
)


def table_of(rows: Iterable[Mapping[str, Any]], columns: Sequence[Score | Column]) -> pd.DataFrame:
    """Make a table of exactly these columns. A cell that a row lacks is empty, and a cell of no column is dropped."""
    rows = list(rows)
    cells_by_column = {}
    for column in columns:
        cells = np.array([row.get(column.name) for row in rows], dtype=object)
        cells_by_column[column.name] = np.where(pd.isna(cells), np.nan, cells)
    return typed_table(cells_by_column, columns)
