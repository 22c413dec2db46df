"""Task switching: a letter and a digit go round a grid, and their row says which of them to judge."""

from conditions.switching.design import Block, Pair, Plan, make_plan
from conditions.switching.row import Row
from conditions.switching.settings import Settings
from experiments.booth.booth import Booth
from experiments.booth.screens import prompt, timed
from experiments.booth.triggers import with_practice
from experiments.cli import launch
from experiments.phases import practise, still_to_test
from experiments.support.switching import error_mark, grid, heaviest, highlights, model, results, rules, sides, written
from experiments.task import Run, Task

# The tens give the transition. The units are 1 or 2 for a digit and 3 or 4 for a letter, the even one if incongruent.
CODES = with_practice(
    {
        f"{transition}/{kind}": 10 * tens + units
        for tens, transition in enumerate(("first", "pure", "repeat", "switch"), 1)
        for units, kind in enumerate(
            ("digit/congruent", "digit/incongruent", "letter/congruent", "letter/incongruent"), 1
        )
    }
)


def procedure(booth: Booth, run: Run[Settings, Row], plan: Plan) -> None:
    booth.page(run.text("title"), run.text("instructions"))
    for block in plan.blocks:
        saved = [row for row in run.saved if row.block == block.number]
        if sum(row.phase == "test" for row in saved) < len(block.test):
            run_block(booth, run, block, saved)


def run_block(booth: Booth, run: Run[Settings, Row], block: Block, saved: list[Row]) -> None:
    text, how = run.text, rules(booth.layout, run.settings, block.kind)
    booth.page(text(f"{block.kind}_title"), f"{text('mixed_body')}\n\n{how}" if block.kind == "mixed" else how)
    practise(booth, run, block.practice, lambda pair: trial(booth, run, block, pair), saved=saved)
    for _, pair in still_to_test(booth, run, block.test, saved=saved, how=how):
        trial(booth, run, block, pair)


def trial(booth: Booth, run: Run[Settings, Row], block: Block, pair: Pair) -> Row:
    settings, size, choices = run.settings, booth.stimulus_size, sides(booth.layout, run.settings)
    backdrop = (*grid(size), *choices.buttons)
    code = booth.code(f"{pair.transition}/{pair.rule}/{'congruent' if pair.is_congruent else 'incongruent'}")
    stimulus = prompt("stimulus", written(pair, size), trigger=code, lit=True)
    answer = booth.ask(stimulus, choices=choices, expected=pair.side, about=pair, backdrop=backdrop)
    row = Row(
        block=block.number,
        rule=pair.rule,
        transition=pair.transition,
        cell=pair.cell,
        letter=pair.letter,
        digit=pair.digit,
        congruent=pair.is_congruent,
        response=answer.value,
        interval_ms=answer.interval_ms,
    )
    row = booth.record(row, answer)
    feedback = timed("feedback", error_mark(run.text), ms=0 if row.correct else settings.error_ms)
    booth.show(feedback, backdrop=backdrop, after=row)
    booth.wait_from_answer(settings.interval_ms + (0 if row.correct else settings.error_ms), backdrop=backdrop)
    return row


def plan_run(run: Run[Settings, Row]) -> Plan:
    return make_plan(run.settings, run.seed)


TASK = Task(
    name="switching",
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
