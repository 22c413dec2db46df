"""Digit span: give back a sequence of digits.

After a fixation cross, the participant sees digits one at a time, or hears them in the `spoken` protocol. They then
enter the digits by key or on a keypad on the screen: in the same order in the forward direction, and in reverse in the
backward direction.

Each direction begins with practice, and then has a fixed number of trials. The sequence grows by one digit after a
success, and shrinks by one after two errors in a row. `experiments/span.py` runs the directions.
"""

from conditions.digitspan.design import DIGITS, Plan
from conditions.digitspan.settings import Settings
from conditions.span.design import Series
from conditions.span.row import Row
from conditions.speech.sounds import load_speech
from experiments.booth.booth import Answer, Booth
from experiments.booth.layout import FIXATION
from experiments.booth.screens import Screen, Text, prompt, timed
from experiments.booth.triggers import with_practice
from experiments.cli import launch
from experiments.span import RECALL_CODES, run_directions
from experiments.support import digitspan, span
from experiments.task import Run, Task

DIGIT_CODES = {f"digit/{digit}": 10 + digit for digit in DIGITS}
CODES = with_practice(DIGIT_CODES | RECALL_CODES)


def procedure(booth: Booth, run: Run[Settings, Row], plan: Plan) -> None:
    """Give the instructions, and run each direction."""
    settings = run.settings
    booth.page(run.text("title"), run.text("instructions_spoken" if settings.spoken else "instructions"))

    def present_and_ask(series: Series) -> Answer[tuple[int, ...]]:
        """Show the cross, present the digits one at a time, and take the answer."""
        screens = [timed("fixation", FIXATION, ms=settings.fixation_ms)]
        for digit in series.items:
            screens += digit_screens(booth, settings, plan, digit)
        title = digitspan.recall_title(booth.layout, series.direction)
        screens.append(prompt("recall", title, trigger=booth.code(f"recall/{series.direction}")))
        keypad = digitspan.keypad(booth.layout, settings)
        return booth.ask(*screens, choices=keypad, expected=series.right_answer, about=series)

    run_directions(booth, run, plan, present_and_ask)


def digit_screens(booth: Booth, settings: Settings, plan: Plan, digit: int) -> list[Screen]:
    """Make the screens of one digit and of the gap after it. While digits are spoken, the cross stays up."""
    code = booth.code(f"digit/{digit}")
    gap_ms = settings.item_every_ms - settings.item_ms
    if settings.spoken:
        return [
            timed("stimulus", FIXATION, ms=settings.item_ms, trigger=code, lit=True, sound=plan.speech[str(digit)]),
            timed("blank", FIXATION, ms=gap_ms),
        ]
    return [
        timed("stimulus", Text(str(digit), size=booth.stimulus_size), ms=settings.item_ms, trigger=code, lit=True),
        timed("blank", ms=gap_ms),
    ]


def plan_run(run: Run[Settings, Row]) -> Plan:
    """Make the plan, with the sound of each digit if the digits are spoken."""
    settings = run.settings
    spoken_digits = [str(digit) for digit in DIGITS] if settings.spoken else []
    speech = load_speech(spoken_digits, run.text.language, run.study_folder, settings.item_every_ms)
    return Plan(settings, run.seed, speech)


TASK = Task(
    name="digitspan",
    settings=Settings,
    codes=CODES,
    plan=plan_run,
    procedure=procedure,
    results=span.results,
    model=digitspan.model,
    heaviest=digitspan.heaviest,
    highlights=span.highlights,
    sounds=lambda plan: plan.speech.values(),
)

if __name__ == "__main__":
    launch(TASK.name)
