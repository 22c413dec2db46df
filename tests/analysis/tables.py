"""Small tables as another program might write them."""

import analysis
from tests.helpers import write_csv


def subitizing_rows(participant, times, right=None, **columns):
    return [
        {
            "participant": participant,
            "value": 2,
            "response": 2 if right is None or at < right else 3,
            "rt_ms": rt_ms,
            "max_value": 2,
            **columns,
        }
        for at, rt_ms in enumerate(times)
    ]


def load(rows, **rules):
    return analysis.load(write_csv("other.csv", rows), **rules)
