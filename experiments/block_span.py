"""Block span (Corsi): tap blocks in the order in which they lit up.

The participant sees a board with nine blocks. Some of the blocks light up, one at a time. The participant then clicks
or taps them, in the same order in the forward direction, and in reverse in the backward direction.

Each direction begins with practice. It then has two trials at each length, and the sequences grow by one block for as
long as one of the two trials is right. `experiments/span.py` runs the directions.
"""

from dataclasses import replace

from conditions.corsi.design import Plan
from conditions.corsi.settings import MAX_BLOCKS, Settings
from conditions.span.design import Series
from conditions.span.row import Row
from experiments.booth.booth import Answer, Booth
from experiments.booth.screens import prompt, timed
from experiments.booth.triggers import with_practice
from experiments.cli import launch
from experiments.span import RECALL_CODES, run_directions
from experiments.support import corsi, span
from experiments.task import Run, Task

BLOCK_CODES = {f"block/{number}": 10 + number for number in range(1, MAX_BLOCKS + 1)}
CODES = with_practice(BLOCK_CODES | RECALL_CODES)


def procedure(booth: Booth, run: Run[Settings, Row], plan: Plan) -> None:
    """Give the instructions with a small picture of the board, and run each direction."""
    settings = run.settings
    size = booth.stimulus_size
    booth.page(run.text("title"), run.text("instructions"), corsi.board(settings, size=0.34, y=-0.1))
    lit_blocks = [replace(block, chosen=True) for block in corsi.block_buttons(settings, size)]
    booth.prepare(lit_blocks)

    def present_and_ask(series: Series) -> Answer[tuple[int, ...]]:
        """Show the board, light the blocks one at a time, and take the taps."""
        screens = [timed("board", ms=settings.fixation_ms)]
        for number in series.items:
            code = booth.code(f"block/{number}")
            screens.append(timed("stimulus", lit_blocks[number - 1], ms=settings.item_ms, trigger=code, lit=True))
            screens.append(timed("blank", ms=settings.item_every_ms - settings.item_ms))
        title = corsi.recall_title(booth.layout, series.direction)
        screens.append(prompt("recall", title, trigger=booth.code(f"recall/{series.direction}")))
        return booth.ask(
            *screens,
            choices=corsi.tappable_blocks(booth.layout, settings, size),
            expected=series.right_answer,
            about=series,
            backdrop=corsi.board(settings, size),
        )

    run_directions(booth, run, plan, present_and_ask)


def plan_run(run: Run[Settings, Row]) -> Plan:
    """Make the plan, which draws each sequence when it is due."""
    return Plan(run.settings, run.seed)


TASK = Task(
    name="corsi",
    settings=Settings,
    codes=CODES,
    plan=plan_run,
    procedure=procedure,
    results=span.results,
    model=corsi.model,
    heaviest=corsi.heaviest,
    highlights=span.highlights,
)

if __name__ == "__main__":
    launch(TASK.name)
