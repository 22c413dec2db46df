"""Eucalculia, subitizing mode: a quantity flashes, and the participant enters it."""

from collections.abc import Sequence

from conditions.eucalculia.drawing import Quantity
from conditions.eucalculia.settings import MAX_VALUE
from conditions.subitizing.design import Flash, Plan, make_plan
from conditions.subitizing.row import Row
from conditions.subitizing.settings import Settings
from experiments import eucalculia
from experiments.booth.booth import Booth
from experiments.booth.layout import FIXATION, Layout
from experiments.booth.screens import Element, Text, prompt, timed
from experiments.cli import launch
from experiments.support.subitizing import model, results
from experiments.task import Run, Task

CODES = {f"value/{value}": value for value in range(1, MAX_VALUE + 1)}


def procedure(booth: Booth, run: Run[Settings, Row], plan: Plan) -> None:
    settings, text = run.settings, run.text
    eucalculia.introduce(booth, run, text("instructions_until_response" if settings.until_response else "instructions"))
    for index in range(len(run.saved), plan.trials_planned):
        flash = plan.flash(index)
        row = trial(booth, run, flash, plan.level)
        plan.take(row)
        review = text("review_answer", truth=row.value, response=row.response)
        eucalculia.feedback(booth, run, row, review, eucalculia.figures([flash.quantity], 0.42, y=-0.1))


def trial(booth: Booth, run: Run[Settings, Row], flash: Flash, level: int) -> Row:
    settings, quantity, size = run.settings, flash.quantity, booth.stimulus_size
    keypad, code = booth.layout.keypad(len(str(flash.max_value))), booth.code(f"value/{quantity.value}")
    if flash.exposure_ms is None:
        shown = prompt("stimulus", *eucalculia.figures([quantity], size), trigger=code)
        screens = [timed("fixation", FIXATION, ms=settings.fixation_ms), shown]
    else:
        # Time runs from the flash, and an early answer does not shorten it.
        screens = eucalculia.masked_flash(settings, [quantity], size, flash.exposure_ms, code, listen=True)
        screens.append(prompt("keypad", Text(run.text("prompt"), size=0.036, box=(1.15, 0.1))))
    # The pad stays up for early taps, unless it would cover part of the quantity.
    clear = all(button.y + button.height / 2 <= -size / 2 for button in keypad.buttons)
    answer = booth.ask(
        *screens, choices=keypad, expected=str(quantity.value), about=flash, backdrop=keypad.buttons * clear
    )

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
        response=int(answer.value or 0),
        submit_ms=answer.submit_ms,
        mask_end_ms=answer.ms_to_end_of("stimulus", "mask") if flash.exposure_ms else None,
    )
    return booth.record(row, answer)


def heaviest(layout: Layout, size: float, run: Run[Settings, Row], plan: Plan) -> Sequence[Element]:
    return *eucalculia.masks(eucalculia.figures([Quantity(1, "dots", 0)], size), 0), *layout.keypad(2).buttons


def plan_run(run: Run[Settings, Row]) -> Plan:
    earlier = eucalculia.training_so_far(run)
    plan = make_plan(run.settings, run.seed, earlier.runs, run.saved)
    eucalculia.note_progress(run, earlier, plan)
    return plan


TASK = Task("subitizing", Settings, CODES, plan_run, procedure, results, model, heaviest)

if __name__ == "__main__":
    launch(TASK.name)
