"""The tables at the end of each task's page, from the task's own declarations."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence

from analysis.scorer import Score
from analysis.scoring.loading import scorer_for
from conditions.columns import Column, columns_of
from conditions.config.toml_files import flattened, read_toml
from conditions.registry import task_folder
from conditions.trial import Trial

_SETTING = re.compile(r"(\w+) = (.*?) +# (.*)")
_TABLE = re.compile(r"\[(\w+)\]")


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in (header, *rows)]
    lines.insert(1, " | ".join(["---"] * len(header)))
    return "\n".join(f"| {line} |" for line in lines)


def titled_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return f"### {title}\n\n{table(header, rows)}"


def settings_of(task: str) -> Iterator[tuple[str, str, str]]:
    """Each one's name and standard value, and the comment beside it. A table has its comment above it."""
    path = task_folder(task) / "settings.toml"
    lines, values = path.read_text(encoding="utf-8").splitlines(), read_toml(path)
    for above, line in zip(["", *lines], lines, strict=False):
        if line.startswith("[protocols."):
            return
        if setting := _SETTING.fullmatch(line):
            yield f"`{setting[1]}`", f"`{setting[2]}`", setting[3]
        elif heading := _TABLE.fullmatch(line):
            yield f"`{heading[1]}`", _assignments(values[heading[1]]), above[2].lower() + above[3:]


def _assignments(table: dict[str, object]) -> str:
    return ", ".join(f"`{name} = {json.dumps(value)}`" for name, value in flattened(table).items())


def _column(column: Column) -> tuple[str, str, str]:
    values = f" One of {', '.join(f'`{level}`' for level in column.levels)}." if column.levels else ""
    return f"`{column.name}`", column.about + values, "yes" if column.role == "needed" else ""


def _score(score: Score) -> tuple[str, str, str]:
    return f"`{score.name}`", score.about, "yes" if score.main else ""


def tables_for(task: str) -> str:
    scorer, common = scorer_for(task), {column.name for column in columns_of(Trial)}
    own = [column for column in columns_of(scorer.row) if column.name not in common or column.role == "needed"]
    protocols = read_toml(task_folder(task) / "settings.toml")["protocols"]
    tables = [
        titled_table("Settings", ("Setting", "In `standard`", "Meaning"), settings_of(task)),
        titled_table(
            "What each protocol changes",
            ("Protocol", "Settings"),
            [(f"`{name}`", _assignments(changes)) for name, changes in protocols.items()],
        ),
        titled_table("Columns of trials.csv", ("Column", "Meaning", "Scoring needs it"), map(_column, own)),
        titled_table(f"Scores in {task}_summary.csv", ("Score", "Meaning", "Main score"), map(_score, scorer.scores)),
    ]
    common_columns = "[columns that every task has](../reference/data-format.md#trialscsv)"
    lead = f"The {common_columns} are left out, unless scoring needs them."
    return "\n\n".join(["## Reference", lead, *tables])
