"""The start of a map for a table that could not be scored, with that table's own headings."""

import json
import textwrap
from collections.abc import Sequence

from analysis.reading.headless import is_a_row_of_data
from analysis.scorer import Scorer
from conditions.tables.table import plain_name

MOST_HEADINGS = 100


def start_of_a_map(file_name: str, headings: Sequence[str], scorer: Scorer | None, task_names: Sequence[str]) -> str:
    """Return a valid map, in which each heading is a comment to fill in. `scorer` is the likeliest task's, if any."""
    lines = [f"# A map for {_quoted(file_name)}. Fill it in, save it as map.toml, and add --map map.toml."]
    lines += _comment(f"The tasks: {', '.join(task_names)}.")
    lines.append(f"task = {_quoted(scorer.name if scorer else '')}")

    names = [plain_name(heading) for heading in headings]
    if scorer:
        needed = [column for column in scorer.columns if column.role == "needed" and column.name not in names]
        words = [f"{column.name} ({', '.join(column.levels)})" if column.levels else column.name for column in needed]
        lines += _comment(f"It still needs these columns: {', '.join(words)}.")
    else:
        lines.append("# With --task TASK, this list says which columns that task needs.")
    if "participant" not in names:
        lines.append('# file_name = "{participant}_{}"    # if only the file\'s name has the ID')

    if is_a_row_of_data(headings):
        lines.append(f"headings = [{', '.join([_quoted('')] * len(headings))}]    # one name for each column")
        return "\n".join(lines)
    lines += ['# seconds = ["rt_ms"]    # if the times are in seconds', "", "[rename]"]
    lines.append("# For each column that is needed, remove the # and write our name for it.")
    lines += [f'# {_quoted(heading.strip())} = ""' for heading in headings[:MOST_HEADINGS] if heading.strip()]
    return "\n".join(lines)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)  # A JSON string is a TOML string too.


def _comment(text: str) -> list[str]:
    return textwrap.wrap(text, 110, initial_indent="# ", subsequent_indent="# ")
