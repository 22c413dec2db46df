"""Eucalculia, subitizing mode: say how many there were.

After a fixation cross, a quantity flashes as random dots, dice, ten-frames or tally marks, and a mask covers it. The
participant enters the number, by key or on a keypad on the screen. A wrong answer is followed by a self-paced look at
the quantity.

In training, the flashes get shorter and the quantities larger as the participant improves, from day to day. In the
`assessment` protocol nothing adapts, and the dots stay until the answer.
"""

from conditions.eucalculia.settings import MAX_VALUE
from conditions.subitizing.design import Flash, Plan, make_plan
from conditions.subitizing.row import Row
from conditions.subitizing.settings import Settings
from experiments import eucalculia
from experiments.booth.booth import Booth
from experiments.booth.layout import FIXATION
from experiments.booth.screens import Screen, Text, prompt, timed
from experiments.booth.triggers import with_practice
from experiments.cli import launch
from experiments.phases import show_feedback
from experiments.support.subitizing import heaviest, model, results
from experiments.task import Run, Task

CODES = with_practice({f"value/{value}": value for value in range(1, MAX_VALUE + 1)})

SubitizingRun = Run[Settings, Row]


def procedure(booth: Booth, run: SubitizingRun, plan: Plan) -> None:
    """Give the instructions, any practice, and the test trials with their feedback."""
    settings = run.settings
    instructions = run.text("instructions_until_response" if settings.until_response else "instructions")
    eucalculia.give_instructions(booth, run, instructions)
    if len(run.saved) < settings.practice_trials:
        practise(booth, run, plan)

    test_trials_done = len(run.saved) - settings.practice_trials
    for index in range(test_trials_done, plan.trials_planned):
        flash = plan.flash(index)
        row = run_trial(booth, run, flash, plan.level)
        plan.take(row)
        review = run.text("review_answer", truth=row.value, response=row.response)
        illustration = eucalculia.place_quantities([flash.quantity], size=0.42, y=-0.1)
        eucalculia.give_feedback(booth, run, row, review, illustration)


def practise(booth: Booth, run: SubitizingRun, plan: Plan) -> None:
    """Give the practice trials that are left, each with its verdict, and then announce the test."""
    text = run.text
    indices_left = range(len(run.saved), run.settings.practice_trials)
    booth.page(text("practice_title"), text("practice_body", count=len(indices_left)))
    with booth.practice():
        for index in indices_left:
            row = run_trial(booth, run, plan.practice_flash(index), plan.level)
            show_feedback(booth, row, run.settings.practice_feedback_ms)
    booth.page(text("test_title"), text("test_body"))


def run_trial(booth: Booth, run: SubitizingRun, flash: Flash, level: int) -> Row:
    """Show a quantity, ask for its number, and record the trial."""
    quantity = flash.quantity
    most_digits = len(str(flash.max_value))
    keypad = booth.layout.keypad(most_digits, int)
    # The keypad stays up for early taps, unless it would cover part of the quantity.
    keypad_top = max(button.y + button.height / 2 for button in keypad.buttons)
    quantity_bottom = -booth.stimulus_size / 2
    backdrop = keypad.buttons if keypad_top <= quantity_bottom else ()

    screens = trial_screens(booth, run, flash)
    answer = booth.ask(*screens, choices=keypad, expected=quantity.value, about=flash, backdrop=backdrop)

    shown_ms, was_steady = answer.exposure("stimulus")
    was_flashed = flash.exposure_ms is not None
    row = Row(
        training=run.settings.training,
        level=level,
        max_value=flash.max_value,
        format=quantity.format,
        drawing_seed=quantity.seed,
        exposure_ms=flash.exposure_ms,
        exposure_shown_ms=shown_ms,
        flash_ok=was_steady if was_flashed else None,
        value=quantity.value,
        response=answer.value,
        submit_ms=answer.submit_ms,
        mask_end_ms=answer.ms_to_end_of("stimulus", "mask") if was_flashed else None,
    )
    return booth.record(row, answer)


def trial_screens(booth: Booth, run: SubitizingRun, flash: Flash) -> list[Screen]:
    """Make the screens of a trial: a masked flash and then a prompt, or a quantity that stays until the answer."""
    settings = run.settings
    size = booth.stimulus_size
    code = booth.code(f"value/{flash.quantity.value}")
    if flash.exposure_ms is None:
        return [
            timed("fixation", FIXATION, ms=settings.fixation_ms),
            prompt("stimulus", *eucalculia.place_quantities([flash.quantity], size), trigger=code, lit=True),
        ]
    # The response time runs from the flash, and an early answer does not shorten the flash.
    flash_screens = eucalculia.masked_flash(
        settings, [flash.quantity], size=size, exposure_ms=flash.exposure_ms, code=code, listen=True
    )
    return [*flash_screens, prompt("keypad", Text(run.text("prompt"), size=0.036, box=(1.15, 0.1)))]


def plan_run(run: SubitizingRun) -> Plan:
    """Find the level and the exposures at which this run goes on."""
    return eucalculia.plan_from_history(run, lambda earlier: make_plan(run.settings, run.seed, earlier, run.saved))


TASK = Task(
    name="subitizing",
    settings=Settings,
    codes=CODES,
    plan=plan_run,
    procedure=procedure,
    results=results,
    model=model,
    heaviest=heaviest,
)

if __name__ == "__main__":
    launch(TASK.name)
