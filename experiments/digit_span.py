"""Digit span: digits come one at a time, and the participant enters them in order or in reverse."""

from conditions.digitspan.design import DIGITS, Plan
from conditions.digitspan.settings import Settings
from conditions.span.design import Series
from conditions.span.row import Row
from conditions.speech.sounds import load_speech
from experiments.booth.booth import Answer, Booth
from experiments.booth.layout import FIXATION
from experiments.booth.screens import Element, Screen, Text, prompt, timed
from experiments.booth.triggers import with_practice
from experiments.cli import launch
from experiments.span import run_directions
from experiments.support.digitspan import heaviest, keypad, model, recall_title
from experiments.support.span import highlights, results
from experiments.task import Run, Task

CODES = with_practice(
    {f"digit/{digit}": 10 + digit for digit in DIGITS} | {"recall/forward": 41, "recall/backward": 42}
)


def procedure(booth: Booth, run: Run[Settings, Row], plan: Plan) -> None:
    settings = run.settings
    booth.page(run.text("title"), run.text("instructions_spoken" if settings.spoken else "instructions"))

    def show(digit: int) -> list[Screen]:
        """While digits are spoken, the cross stays up."""
        cross: list[Element] = [FIXATION] if settings.spoken else []
        shown, code = cross or [Text(str(digit), size=booth.stimulus_size)], booth.code(f"digit/{digit}")
        return [
            timed("stimulus", *shown, ms=settings.item_ms, trigger=code, lit=True, sound=plan.speech.get(str(digit))),
            timed("blank", *cross, ms=settings.item_every_ms - settings.item_ms),
        ]

    def ask(series: Series) -> Answer[tuple[int, ...]]:
        title, code = recall_title(booth.layout, series.direction), booth.code(f"recall/{series.direction}")
        return booth.ask(
            timed("fixation", FIXATION, ms=settings.fixation_ms),
            *(screen for digit in series.items for screen in show(digit)),
            prompt("recall", title, trigger=code),
            choices=keypad(booth.layout, settings),
            expected=series.wanted,
            about=series,
        )

    run_directions(booth, run, plan, ask)


def plan_run(run: Run[Settings, Row]) -> Plan:
    digits = map(str, DIGITS if run.settings.spoken else ())
    return Plan(
        run.settings, run.seed, load_speech(digits, run.text.language, run.study_folder, run.settings.item_every_ms)
    )


TASK = Task(
    name="digitspan",
    settings=Settings,
    codes=CODES,
    plan=plan_run,
    procedure=procedure,
    results=results,
    model=model,
    heaviest=heaviest,
    highlights=highlights,
    sounds=lambda plan: plan.speech.values(),
)

if __name__ == "__main__":
    launch(TASK.name)
