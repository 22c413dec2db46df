"""Eucalculia, subitizing mode: say how many there were.

After a fixation cross, a quantity flashes as random dots, dice, ten-frames or tally marks, and a mask covers it. The
participant enters the number, by key or on a keypad on the screen. A wrong answer is followed by a self-paced look at
the quantity.

In training, the flashes get shorter and the quantities larger as the participant improves, from day to day. In the
`assessment` protocol nothing adapts, and the dots stay until the answer. The keypad is never on the screen together
with the quantity, since its digits would be seen and could be counted along. The `spoken` protocol is the
assessment with answers that are said aloud.
"""

from conditions.eucalculia.settings import MAX_VALUE
from conditions.subitizing.design import Flash, Plan, make_plan
from conditions.subitizing.row import Row
from conditions.subitizing.settings import Settings
from experiments import eucalculia
from experiments.booth.booth import Answer, Booth
from experiments.booth.layout import FIXATION
from experiments.booth.screens import Response, Text, prompt, timed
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
    if settings.spoken:
        instructions = run.text("instructions_spoken")
    else:
        instructions = run.text("instructions_until_response" if settings.until_response else "instructions")
    eucalculia.give_instructions(booth, run, instructions)
    if len(run.saved) < settings.practice_trials:
        practise(booth, run, plan)

    test_trials_done = len(run.saved) - settings.practice_trials
    for index in range(test_trials_done, plan.trials_planned):
        flash = plan.flash(index)
        row = run_trial(booth, run, flash, plan.level)
        plan.take(row)
        if row.response is None:
            continue  # Nobody has entered a spoken answer, so there is nothing to give feedback on.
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
    choices: Response[int]
    if run.settings.spoken:
        choices = booth.layout.spoken(int, experimenter_types=run.settings.experimenter_types)
    else:
        choices = booth.layout.keypad(len(str(flash.max_value)), int, buttons=run.settings.keypad)
    if flash.exposure_ms is None:
        answer = ask_while_shown(booth, run, flash, choices)
    else:
        answer = ask_after_flash(booth, run, flash, choices)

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


def ask_after_flash(booth: Booth, run: SubitizingRun, flash: Flash, choices: Response[int]) -> Answer[int]:
    """Flash and mask the quantity, and then show any keypad. The number keys and the voice count from the flash on."""
    assert flash.exposure_ms is not None
    code = booth.code(f"value/{flash.quantity.value}")
    # The response time runs from the flash, and an early answer does not shorten the flash.
    flash_screens = eucalculia.masked_flash(
        run.settings, [flash.quantity], size=booth.stimulus_size, exposure_ms=flash.exposure_ms, code=code, listen=True
    )
    question = prompt("keypad", Text(run.text("prompt"), size=0.036, box=(1.15, 0.1)), limit_ms=time_limit_ms(run))
    return booth.ask(*flash_screens, question, choices=choices, expected=flash.quantity.value, about=flash)


def ask_while_shown(booth: Booth, run: SubitizingRun, flash: Flash, choices: Response[int]) -> Answer[int]:
    """Show the quantity until the answer. On a touch screen, a tap on one button puts the keypad in its place."""
    code = booth.code(f"value/{flash.quantity.value}")
    shown = eucalculia.place_quantities([flash.quantity], booth.stimulus_size)
    if choices.buttons:
        choices = booth.layout.on_request(choices, run.text("prompt"), instead=shown)
        stimulus = prompt("stimulus", trigger=code, lit=True)
    else:
        stimulus = prompt("stimulus", *shown, limit_ms=time_limit_ms(run), trigger=code, lit=True)
    fixation = timed("fixation", FIXATION, ms=run.settings.fixation_ms)
    return booth.ask(fixation, stimulus, choices=choices, expected=flash.quantity.value, about=flash)


def time_limit_ms(run: SubitizingRun) -> int | None:
    """Return the time allowed for an answer. Only a spoken answer has a limit."""
    return run.settings.spoken_limit_ms if run.settings.spoken else None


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
    uses_microphone=lambda settings: settings.spoken,
)

if __name__ == "__main__":
    launch(TASK.name)
