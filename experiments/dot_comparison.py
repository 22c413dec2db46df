"""Dot comparison: which side had more dots?

After a fixation cross, two arrays of dots flash side by side. The participant chooses the side with more, by key or by
clicking on it. They may answer during the flash or after it, and there is no time limit. Practice comes first, and only
practice has feedback.

The pairs are drawn in `conditions/dots/design.py`, and scored in `analysis/dots.py`.
"""

from conditions.dots.design import Pair, Plan, make_plan
from conditions.dots.lists import RULES, plan_from_list
from conditions.dots.row import Row
from conditions.dots.settings import MOST_RATIOS, Settings
from experiments.booth.booth import Booth
from experiments.booth.layout import FIXATION
from experiments.booth.screens import prompt, timed
from experiments.booth.triggers import with_practice
from experiments.cli import launch
from experiments.phases import give_practice, remaining_test_trials, show_feedback
from experiments.support.dots import arrays_on_panels, example_picture, heaviest, highlights, model, results
from experiments.task import Run, Task


def procedure(booth: Booth, run: Run[Settings, Row], plan: Plan) -> None:
    """Give the instructions, the practice and the test."""
    settings = run.settings
    text = run.text
    panels = booth.layout.panels(booth.stimulus_size, settings.keys)
    how = booth.layout.how_to_choose(panels, settings.key_hints)
    booth.page(text("title"), text("instructions", how=how), example_picture(booth.layout, settings))

    def present_practice_trial(pair: Pair) -> Row:
        row = present_trial(booth, settings, pair)
        show_feedback(booth, row, pair.listing.applied_to(settings).feedback_ms)
        return row

    give_practice(booth, run, plan.practice, present_practice_trial, saved=run.saved)

    for pair in remaining_test_trials(booth, run, plan.test, saved=run.saved, how=how):
        present_trial(booth, settings, pair)


def present_trial(booth: Booth, settings: Settings, pair: Pair) -> Row:
    """Show the fixation cross, flash the arrays, take the answer, and save the row."""
    settings = pair.listing.applied_to(settings)  # A conditions file may give each row its own timings.
    panels = booth.layout.panels(booth.stimulus_size, settings.keys)
    key_hints = booth.layout.key_hints(panels) if settings.key_hints else []
    arrays = arrays_on_panels(pair, panels)
    code = booth.code(code_name(pair, settings))
    answer = booth.ask(
        timed("fixation", FIXATION, ms=settings.fixation_ms),
        # The reaction time runs from this screen, and an early answer does not shorten the exposure.
        timed("stimulus", *arrays, ms=settings.exposure_ms, trigger=code, listen=True, lit=True),
        prompt("blank"),
        choices=panels,
        expected=pair.side_with_more,
        about=pair,
        backdrop=(*panels.buttons, *key_hints),
    )

    exposure_shown_ms, flash_ok = answer.exposure("stimulus")
    row = Row(
        n_left=pair.left.count,
        n_right=pair.right.count,
        response=answer.value,
        area_left=pair.left.area,
        area_right=pair.right.area,
        hull_left=pair.left.hull,
        hull_right=pair.right.hull,
        ratio_planned=pair.ratio,
        drawing_seed=pair.left.seed,
        exposure_shown_ms=exposure_shown_ms,
        flash_ok=flash_ok,
    )
    return booth.record(row, answer)


def code_name(pair: Pair, settings: Settings) -> str:
    """Name a pair's trigger code, such as `left/ratio_2`."""
    side = "left" if pair.side_with_more == "L" else "right"
    # A conditions file may have ratios that the settings lack.
    nearest_ratio = min(settings.ratios, key=lambda ratio: abs(ratio - pair.ratio))
    ratio_number = settings.ratios.index(nearest_ratio) + 1
    return f"{side}/ratio_{ratio_number}"


def trigger_codes() -> dict[str, int]:
    """Build the table of trigger codes. The tens give the side with more, and the units say which of `ratios`."""
    tens = {"left": 10, "right": 20}
    codes = {}
    for side, base in tens.items():
        for ratio_number in range(1, MOST_RATIOS + 1):
            codes[f"{side}/ratio_{ratio_number}"] = base + ratio_number
    return with_practice(codes)


def plan_run(run: Run[Settings, Row]) -> Plan:
    """Plan the trials, before the window opens."""
    if run.listed:
        return plan_from_list(run.listed, run.settings, run.seed)
    return make_plan(run.settings, run.seed)


TASK = Task(
    name="dots",
    settings=Settings,
    codes=trigger_codes(),
    plan=plan_run,
    procedure=procedure,
    results=results,
    model=model,
    heaviest=heaviest,
    highlights=highlights,
    lists=RULES,
)

if __name__ == "__main__":
    launch(TASK.name)
