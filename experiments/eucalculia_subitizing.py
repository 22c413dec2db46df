"""Eucalculia, subitizing mode: a quantity flashes, and the participant enters it."""

from conditions.eucalculia.settings import MAX_VALUE
from conditions.subitizing.design import Flash, Plan, make_plan
from conditions.subitizing.row import Row
from conditions.subitizing.settings import Settings
from experiments import eucalculia
from experiments.booth.booth import Booth
from experiments.booth.layout import FIXATION
from experiments.booth.screens import Text, prompt, timed
from experiments.booth.triggers import with_practice
from experiments.cli import launch
from experiments.phases import give_verdict
from experiments.support.subitizing import heaviest, model, results
from experiments.task import Run, Task

CODES = with_practice({f"value/{value}": value for value in range(1, MAX_VALUE + 1)})


def procedure(booth: Booth, run: Run[Settings, Row], plan: Plan) -> None:
    settings, text = run.settings, run.text
    eucalculia.introduce(booth, run, text("instructions_until_response" if settings.until_response else "instructions"))
    if len(run.saved) < settings.practice_trials:
        booth.page(text("practice_title"), text("practice_body", count=settings.practice_trials - len(run.saved)))
        with booth.practice():
            for index in range(len(run.saved), settings.practice_trials):
                row = trial(booth, run, plan.practice_flash(index), plan.level)
                give_verdict(booth, row, settings.practice_feedback_ms)
        booth.page(text("test_title"), text("test_body"))
    for index in range(len(run.saved) - settings.practice_trials, plan.trials_planned):
        flash = plan.flash(index)
        row = trial(booth, run, flash, plan.level)
        plan.take(row)
        review = text("review_answer", truth=row.value, response=row.response)
        eucalculia.feedback(booth, run, row, review, eucalculia.figures([flash.quantity], 0.42, y=-0.1))


def trial(booth: Booth, run: Run[Settings, Row], flash: Flash, level: int) -> Row:
    settings, quantity, size = run.settings, flash.quantity, booth.stimulus_size
    keypad, code = booth.layout.keypad(len(str(flash.max_value)), int), booth.code(f"value/{quantity.value}")
    if flash.exposure_ms is None:
        shown = prompt("stimulus", *eucalculia.figures([quantity], size), trigger=code, lit=True)
        screens = [timed("fixation", FIXATION, ms=settings.fixation_ms), shown]
    else:
        # Time runs from the flash, and an early answer does not shorten it.
        screens = eucalculia.masked_flash(
            settings, [quantity], size=size, exposure_ms=flash.exposure_ms, code=code, listen=True
        )
        screens.append(prompt("keypad", Text(run.text("prompt"), size=0.036, box=(1.15, 0.1))))
    # The pad stays up for early taps, unless it would cover part of the quantity.
    is_clear = all(button.y + button.height / 2 <= -size / 2 for button in keypad.buttons)
    backdrop = keypad.buttons if is_clear else ()
    answer = booth.ask(*screens, choices=keypad, expected=quantity.value, about=flash, backdrop=backdrop)

    shown_ms, steady = answer.exposure("stimulus")
    row = Row(
        training=settings.training,
        level=level,
        max_value=flash.max_value,
        format=quantity.format,
        drawing_seed=quantity.seed,
        exposure_ms=flash.exposure_ms,
        exposure_shown_ms=shown_ms,
        flash_ok=steady if flash.exposure_ms else None,
        value=quantity.value,
        response=answer.value,
        submit_ms=answer.submit_ms,
        mask_end_ms=answer.ms_to_end_of("stimulus", "mask") if flash.exposure_ms else None,
    )
    return booth.record(row, answer)


def plan_run(run: Run[Settings, Row]) -> Plan:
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
