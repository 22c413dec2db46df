"""Number comparison: which of two digits is the larger? Or, for the SNARC effect: is this one larger than 5?"""

from conditions.symbolic.design import Block, Comparison, Plan, make_plan
from conditions.symbolic.lists import RULES
from conditions.symbolic.row import Row
from conditions.symbolic.settings import Settings
from experiments.booth.booth import Booth
from experiments.booth.layout import FIXATION
from experiments.booth.screens import Choices, prompt, timed
from experiments.booth.triggers import with_practice
from experiments.cli import launch
from experiments.phases import give_verdict, practise, still_to_test
from experiments.support.symbolic import answers, digits, example, heaviest, highlights, model, results
from experiments.task import Run, Task

# The tens give the kind of trial, and the units the distance, with 9 for anything further.
KINDS = ("pair/L", "pair/R", "single/smaller/L", "single/larger/R", "single/smaller/R", "single/larger/L")
CODES = with_practice(
    {
        f"{kind}/distance_{distance}": 10 * tens + distance
        for tens, kind in enumerate(KINDS, 1)
        for distance in range(1, 10)
    }
)


def procedure(booth: Booth, run: Run[Settings, Row], plan: Plan) -> None:
    began = len(run.saved)
    for block in plan.blocks:
        saved = [row for row in run.saved if row.block == block.number or len(plan.blocks) == 1]
        if sum(row.phase == "test" for row in saved) < len(block.test):
            give_block(booth, run, plan, block, saved, follows_another=len(run.saved) > began)


def give_block(
    booth: Booth, run: Run[Settings, Row], plan: Plan, block: Block, saved: list[Row], follows_another: bool
) -> None:
    settings, text, layout = run.settings, run.text, booth.layout
    choices = answers(layout, settings, booth.stimulus_size, plan, block)
    if not settings.against_reference:
        how = layout.how_to_choose(choices, settings.key_hints)
        booth.page(text("title"), text("instructions", how=how), example(layout, settings))
    else:
        how = layout.how_to_answer(choices)
        if follows_another:
            booth.page(text("swap_title"), text("swap_body", how=how))
        else:
            booth.page(text("title"), text("instructions_reference", reference=settings.reference, how=how))

    def practice_trial(comparison: Comparison) -> Row:
        own = comparison.listing.applied_to(settings)
        return give_verdict(booth, trial(booth, own, comparison, choices, block.number), own.feedback_ms)

    practise(booth, run, block.practice, practice_trial, saved=saved)
    for _, comparison in still_to_test(booth, run, block.test, saved=saved, how=how):
        listing = comparison.listing
        number = block.number if listing.block is None or settings.against_reference else listing.block
        trial(booth, listing.applied_to(settings), comparison, choices, number)


def trial(booth: Booth, settings: Settings, comparison: Comparison, choices: Choices[str], block: int) -> Row:
    size, kind = booth.stimulus_size, "pair"
    hints = booth.layout.key_hints(choices) if settings.key_hints and not settings.against_reference else []
    if settings.against_reference:
        kind = "single/larger" if comparison.number > comparison.reference else "single/smaller"
    code = booth.code(f"{kind}/{comparison.hand}/distance_{min(9, comparison.distance)}")
    answer = booth.ask(
        timed("fixation", FIXATION, ms=settings.fixation_ms),
        prompt("stimulus", *digits(comparison, settings, size, choices), trigger=code, lit=True),
        choices=choices,
        expected=comparison.hand,
        about=comparison,
        backdrop=(*choices.buttons, *hints),
    )
    row = Row(
        number=comparison.number,
        reference=comparison.reference,
        response="larger" if answer.value == comparison.larger_hand else "smaller",
        hand=answer.value,
        distance=comparison.distance,
        block=block,
        larger_hand=comparison.larger_hand,
    )
    return booth.record(row, answer)


def plan_run(run: Run[Settings, Row]) -> Plan:
    return make_plan(run.settings, run.seed, run.listed)


TASK = Task(
    name="symbolic",
    settings=Settings,
    codes=CODES,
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
