"""Task switching: judge the digit in the top row, and the letter in the bottom row.

A letter and a digit appear together in one cell of a 2 × 2 grid, and stay until the participant presses one of two
keys. In the top row they judge the digit as odd or even, and in the bottom row the letter as a consonant or a vowel.
The next pair comes shortly after the answer. An error is marked, and delays the next pair.

A block of digits comes first, and then one of letters. In the last block the pair goes clockwise round all four cells,
so that every second trial switches the rule. Each block has its own practice.

A pair is *congruent* if its letter and its digit call for the same key. Its *transition* is `first` at the start of a
block, `pure` in a block with one rule, and otherwise `repeat` or `switch`.

The pairs are drawn in `conditions/switching/design.py`, and scored in `analysis/switching.py`.
"""

from conditions.switching.design import Block, Pair, Plan, make_plan
from conditions.switching.row import Row
from conditions.switching.settings import Settings
from experiments.booth.booth import Booth
from experiments.booth.screens import prompt, timed
from experiments.booth.triggers import with_practice
from experiments.cli import launch
from experiments.phases import count_test_rows, give_practice, remaining_test_trials
from experiments.support.switching import (
    answer_choices,
    error_mark,
    grid,
    heaviest,
    highlights,
    how_to_answer,
    model,
    pair_text,
    results,
)
from experiments.task import Run, Task


def procedure(booth: Booth, run: Run[Settings, Row], plan: Plan) -> None:
    """Give the instructions, and then each block that is not yet finished. A resumed run already has saved rows."""
    booth.page(run.text("title"), run.text("instructions"))
    for block in plan.blocks:
        saved = [row for row in run.saved if row.block == block.number]
        if count_test_rows(saved) < len(block.test):
            present_block(booth, run, block, saved)


def present_block(booth: Booth, run: Run[Settings, Row], block: Block, saved: list[Row]) -> None:
    """Show a block's rules, and give what is left of its practice and test."""
    text = run.text
    how = how_to_answer(booth.layout, run.settings, block.kind)
    body = f"{text('mixed_body')}\n\n{how}" if block.kind == "mixed" else how
    booth.page(text(f"{block.kind}_title"), body)

    def present_practice_trial(pair: Pair) -> Row:
        return present_trial(booth, run, block, pair)

    give_practice(booth, run, block.practice, present_practice_trial, saved=saved)

    for pair in remaining_test_trials(booth, run, block.test, saved=saved, how=how):
        present_trial(booth, run, block, pair)


def present_trial(booth: Booth, run: Run[Settings, Row], block: Block, pair: Pair) -> Row:
    """Show a pair, take the answer, save the row, mark an error, and wait until the next pair is due."""
    settings = run.settings
    choices = answer_choices(booth.layout, settings)
    backdrop = (*grid(booth.stimulus_size), *choices.buttons)
    # `lit` turns the photodiode patch white.
    stimulus = prompt("stimulus", pair_text(pair, booth.stimulus_size), trigger=booth.code(code_name(pair)), lit=True)
    answer = booth.ask(
        stimulus,
        choices=choices,
        expected=pair.side,
        about=pair,  # What a model participant is told of the trial.
        backdrop=backdrop,
    )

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

    wait_ms = settings.interval_ms
    if not row.correct:
        # `after` logs the error mark as part of the trial that was just recorded.
        booth.show(timed("feedback", error_mark(run.text), ms=settings.error_ms), backdrop=backdrop, after=row)
        wait_ms += settings.error_ms
    booth.wait_from_answer(wait_ms, backdrop=backdrop)
    return row


def code_name(pair: Pair) -> str:
    """Name a pair's trigger code, such as `switch/digit/congruent`."""
    congruence = "congruent" if pair.is_congruent else "incongruent"
    return f"{pair.transition}/{pair.rule}/{congruence}"


def trigger_codes() -> dict[str, int]:
    """Build the table of trigger codes. The tens give the transition, and the units the rule and the congruence."""
    tens = {"first": 10, "pure": 20, "repeat": 30, "switch": 40}
    units = {"digit/congruent": 1, "digit/incongruent": 2, "letter/congruent": 3, "letter/incongruent": 4}
    codes = {}
    for transition, base in tens.items():
        for kind, unit in units.items():
            codes[f"{transition}/{kind}"] = base + unit
    return with_practice(codes)  # Each code gets a twin for practice, 100 higher.


def plan_run(run: Run[Settings, Row]) -> Plan:
    """Plan the trials, before the window opens."""
    return make_plan(run.settings, run.seed)


TASK = Task(
    name="switching",
    settings=Settings,
    codes=trigger_codes(),
    plan=plan_run,
    procedure=procedure,
    results=results,
    model=model,
    heaviest=heaviest,
    highlights=highlights,
)

if __name__ == "__main__":
    launch(TASK.name)
