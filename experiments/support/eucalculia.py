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
    towards: str,
    rule: str = "",
) -> Card:
    """`towards` labels the progress to the next level, and `rule` says what that takes."""
    score, settings = first_run(scored), progress.settings
    tiles = [*accuracy_and_time(text, score), (amount(text, score["best_streak"]), text("best_streak"))]
    if settings.adapts and len(settings.levels) > 1:
        tiles.append((text("level_of", level=score["level"], levels=len(settings.levels)), text("level")))
    lead = text("about")
    if settings.adapts and progress.at_top:
        lead = text("top_level")
    elif settings.adapts:
        met, needed = progress.towards_next()
        tiles.append((text("level_of", level=met, levels=needed), towards))
        lead = f"{text('next_level', level=progress.level)} {rule}"
    return Card(text("results_title"), lead, tiles=tiles, tables=tables, notes=[text("training_note")])


def breakdown(text: Wording, scored: Scored, detail: str) -> list[tuple[int, str, str, str]]:
    """A detail table's key, trials, accuracy and mean correct time, ready to show."""
    table = scored.details[detail].drop(columns="run_index")
    return [
        (
            int(key),
            str(trials),
            percent(text, round(accuracy)),
            amount(text, rt_ms),
        )
        for key, trials, accuracy, rt_ms in table.itertuples(index=False)
    ]
