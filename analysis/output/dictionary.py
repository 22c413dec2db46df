"""The data dictionary, generated from the declared columns."""

from collections.abc import Iterable

import pandas as pd

from analysis.scorer import Score, Scorer
from analysis.statistics.groups import CHANGE_COLUMNS, GROUP_COLUMNS, RETEST_COLUMNS
from analysis.statistics.reliability import RELIABILITY_COLUMNS
from analysis.summary import CONTEXT, WHO, summary_columns
from conditions.columns import Column, unit_of
from conditions.run_format.events import EVENT_COLUMNS

_TYPES = {str: "text", int: "whole number", float: "number", bool: "1 or 0"}


def data_dictionary(scorers: Iterable[Scorer]) -> pd.DataFrame:
    tables: dict[str, Iterable[Score | Column]] = {"events": EVENT_COLUMNS}
    for scorer in scorers:
        tables[f"{scorer.name}_trials"] = scorer.columns
        tables[f"{scorer.name}_summary"] = summary_columns(scorer)
        for name, columns in scorer.detail_columns.items():
            tables[f"{scorer.name}_{name}"] = (*WHO, *columns, *CONTEXT)
    tables |= {
        "groups": GROUP_COLUMNS,
        "reliability": RELIABILITY_COLUMNS,
        "retest": RETEST_COLUMNS,
        "change": CHANGE_COLUMNS,
    }
    rows = [
        (
            table,
            column.name,
            _TYPES[column.kind],
            unit_of(column.name),
            " ".join(getattr(column, "levels", ())),
            column.about,
        )
        for table, columns in tables.items()
        for column in columns
    ]
    return pd.DataFrame(rows, columns=["table", "column", "type", "unit", "values", "description"])
