"""Dot comparison: two arrays flash, and the participant says which had more dots."""

from conditions.dots.design import Pair, Plan, make_plan
from conditions.dots.row import Row
from conditions.dots.settings import MOST_RATIOS, Settings
from experiments.booth.booth import Booth
from experiments.booth.layout import FIXATION
from experiments.booth.screens import prompt, timed
from experiments.booth.triggers import with_practice
from experiments.cli import launch
from experiments.phases import give_verdict, practise, still_to_test
from experiments.support.dots import arrays, example, heaviest, highlights, model, results
from experiments.task import Run, Task

# The tens give the side that has more, and the units the ratio's place in the settings.
CODES = with_practice(
    {
        f"{side}/ratio_{place}": tens + place
        for side, tens in (("left", 10), ("right", 20))
        for place in range(1, MOST_RATIOS + 1)
    }
)


def procedure(booth: Booth, run: Run[Settings, Row], plan: Plan) -> None:
    settings, text, layout = run.settings, run.text, booth.layout
    how = layout.how_to_choose(layout.panels(booth.stimulus_size, settings.keys), settings.key_hints)
    booth.page(text("title"), text("instructions", how=how), example(layout, settings))

    def practice_trial(pair: Pair) -> Row:
        return give_verdict(booth, trial(booth, run, pair), settings.feedback_ms)

    practise(booth, run, plan.practice, practice_trial, saved=run.saved)
    for _, pair in still_to_test(booth, run, plan.test, saved=run.saved, how=how):
        trial(booth, run, pair)


def trial(booth: Booth, run: Run[Settings, Row], pair: Pair) -> Row:
    settings, panels = run.settings, booth.layout.panels(booth.stimulus_size, run.settings.keys)
    hints = booth.layout.key_hints(panels) if settings.key_hints else []
    code = booth.code(f"{'left' if pair.more == 'L' else 'right'}/ratio_{settings.ratios.index(pair.ratio) + 1}")
    answer = booth.ask(
        timed("fixation", FIXATION, ms=settings.fixation_ms),
        # Time runs from here, and an early answer does not shorten the exposure.
        timed("stimulus", *arrays(pair, panels), ms=settings.exposure_ms, trigger=code, listen=True, lit=True),
        prompt("blank"),
        choices=panels,
        expected=pair.more,
        about=pair,
        backdrop=(*panels.buttons, *hints),
    )
    shown_ms, steady = answer.exposure("stimulus")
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
        exposure_shown_ms=shown_ms,
        flash_ok=steady,
    )
    return booth.record(row, answer)


def plan_run(run: Run[Settings, Row]) -> Plan:
    return make_plan(run.settings, run.seed)


TASK = Task(
    name="dots",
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
