"""Block span: blocks light up one at a time, and the participant taps them in order or in reverse."""

from dataclasses import replace

from conditions.corsi.design import Plan
from conditions.corsi.settings import Settings
from conditions.span.design import Series
from conditions.span.row import Row
from experiments.booth.booth import Answer, Booth
from experiments.booth.screens import Screen, prompt, timed
from experiments.booth.triggers import with_practice
from experiments.cli import launch
from experiments.span import run_directions
from experiments.support.corsi import blocks, board, heaviest, model, recall_title, taps
from experiments.support.span import highlights, results
from experiments.task import Run, Task

CODES = with_practice(
    {f"block/{number}": 10 + number for number in range(1, 21)} | {"recall/forward": 41, "recall/backward": 42}
)


def procedure(booth: Booth, run: Run[Settings, Row], plan: Plan) -> None:
    settings, size = run.settings, booth.stimulus_size
    booth.page(run.text("title"), run.text("instructions"), board(settings, 0.34, y=-0.1))
    lit = [replace(block, chosen=True) for block in blocks(settings, size)]
    booth.prepare(lit)

    def light(number: int) -> list[Screen]:
        return [
            timed("stimulus", lit[number - 1], ms=settings.item_ms, trigger=booth.code(f"block/{number}"), lit=True),
            timed("blank", ms=settings.item_every_ms - settings.item_ms),
        ]

    def ask(series: Series) -> Answer[tuple[int, ...]]:
        title, code = recall_title(booth.layout, series.direction), booth.code(f"recall/{series.direction}")
        return booth.ask(
            timed("board", ms=settings.fixation_ms),
            *(screen for number in series.items for screen in light(number)),
            prompt("recall", title, trigger=code),
            choices=taps(booth.layout, settings, size),
            expected=series.wanted,
            about=series,
            backdrop=board(settings, size),
        )

    run_directions(booth, run, plan, ask)


def plan_run(run: Run[Settings, Row]) -> Plan:
    return Plan(run.settings, run.seed)


TASK = Task(
    name="corsi",
    settings=Settings,
    codes=CODES,
    plan=plan_run,
    procedure=procedure,
    results=results,
    model=model,
    heaviest=heaviest,
    highlights=highlights,
)

if __name__ == "__main__":
    launch(TASK.name)
