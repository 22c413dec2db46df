"""The result screen that the two Eucalculia modes share."""

from collections.abc import Sequence
from typing import Any

from analysis.summary import Scored, first_run
from conditions.config.wording import Wording
from conditions.eucalculia.progress import Progress
from experiments.booth.card import Card, Rows, accuracy_and_time, amount, percent


def training_card(
    text: Wording,
    progress: Progress[Any, Any],
    scored: Scored,
    tables: Sequence[Rows],
    progress_label: str,
    level_rule: str = "",
) -> Card:
    """Make the result screen. Where the run adapts, it also shows the level, and how near the next level is.

    `progress_label` names what is counted towards the next level, and `level_rule` says what that level takes.
    """
    settings = progress.settings
    score = first_run(scored)
    tiles = [*accuracy_and_time(text, score), (amount(text, score["best_streak"]), text("best_streak"))]
    if settings.adapts and len(settings.levels) > 1:
        tiles.append((text("level_of", level=score["level"], levels=len(settings.levels)), text("level")))

    if not settings.adapts:
        lead = text("about")
    elif progress.is_at_top_level:
        lead = text("top_level")
    else:
        lead = f"{text('next_level', level=progress.level)} {level_rule}"
        met, needed = progress.towards_next_level()
        tiles.append((text("level_of", level=met, levels=needed), progress_label))
    return Card(text("results_title"), lead, tiles=tiles, tables=tables, notes=[text("training_note")])


def breakdown_headings(text: Wording) -> tuple[str, str, str]:
    """Return the headings of the cells that `breakdown_cells` gives."""
    return text("trials"), text("accuracy"), f"{text('mean_time')} (ms)"


def breakdown_cells(text: Wording, row: Any) -> tuple[str, str, str]:
    """Write out the trials, accuracy and mean correct time of one row of a detail table."""
    return str(row.trials), percent(text, round(row.accuracy_pct)), amount(text, row.mean_rt_ms)
