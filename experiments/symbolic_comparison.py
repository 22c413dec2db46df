"""Number comparison: which of two digits is the larger?

After a fixation cross, two digits appear side by side, and stay until the participant chooses the larger, by key or by
clicking on it. Practice comes first, and only practice has feedback.

With the setting `against_reference`, as in the `snarc` protocol, one digit appears at a time, and the participant says
whether it is smaller or larger than 5. The keys then swap for a second block, which has its own practice.

The trials are drawn in `conditions/symbolic/design.py`, and scored in `analysis/symbolic.py`.
"""

import math

from conditions.symbolic.design import Block, Comparison, Plan, make_plan
from conditions.symbolic.lists import RULES
from conditions.symbolic.row import Row
from conditions.symbolic.settings import Settings
from experiments.booth.booth import Booth
from experiments.booth.layout import FIXATION
from experiments.booth.screens import Choices, prompt, timed
from experiments.booth.triggers import with_practice
from experiments.cli import launch
from experiments.phases import count_test_rows, give_practice, remaining_test_trials, show_feedback
from experiments.support.symbolic import (
    answer_choices,
    example_picture,
    heaviest,
    highlights,
    model,
    numerals,
    results,
)
from experiments.task import Run, Task

LARGEST_CODED_DISTANCE = 9  # Numbers that are further apart have the same trigger code.


def procedure(booth: Booth, run: Run[Settings, Row], plan: Plan) -> None:
    """Give the instructions, the practice and the test of each block that is not yet finished."""
    # After a resume, the first block gets the whole instructions, even if it is the second of the run.
    follows_a_block = False
    for block in plan.blocks:
        saved = rows_of_block(run, plan, block)
        if count_test_rows(saved) < len(block.test):
            choices = answer_choices(booth.layout, run.settings, booth.stimulus_size, plan, block)
            how = how_to_answer(booth, run.settings, choices)
            show_instructions(booth, run, how, follows_a_block)
            present_block(booth, run, block, choices, how, saved)
            follows_a_block = True


def rows_of_block(run: Run[Settings, Row], plan: Plan, block: Block) -> list[Row]:
    """Return the rows of a block that are already saved."""
    if len(plan.blocks) == 1:
        return list(run.saved)  # Pairs from a conditions file are saved with that file's own block numbers.
    return [row for row in run.saved if row.block == block.number]


def how_to_answer(booth: Booth, settings: Settings, choices: Choices[str]) -> str:
    """Word which keys to press."""
    if settings.against_reference:
        return booth.layout.how_to_answer(choices)
    return booth.layout.how_to_choose(choices, settings.key_hints)


def show_instructions(booth: Booth, run: Run[Settings, Row], how: str, follows_a_block: bool) -> None:
    """Show the page before a block. Straight after another block, it says only that the keys swap."""
    settings = run.settings
    text = run.text
    if not settings.against_reference:
        booth.page(text("title"), text("instructions", how=how), example_picture(booth.layout, settings))
    elif follows_a_block:
        booth.page(text("swap_title"), text("swap_body", how=how))
    else:
        booth.page(text("title"), text("instructions_reference", reference=text.numeral(settings.reference), how=how))


def present_block(
    booth: Booth, run: Run[Settings, Row], block: Block, choices: Choices[str], how: str, saved: list[Row]
) -> None:
    """Give what is left of a block's practice and test."""

    def present_practice_trial(comparison: Comparison) -> Row:
        settings = comparison.listing.applied_to(run.settings)  # A conditions file may give each row its own timings.
        row = present_trial(booth, settings, comparison, choices, block.number)
        show_feedback(booth, row, settings.feedback_ms)
        return row

    give_practice(booth, run, block.practice, present_practice_trial, saved=saved)

    for comparison in remaining_test_trials(booth, run, block.test, saved=saved, how=how):
        settings = comparison.listing.applied_to(run.settings)
        block_number = block.number
        if not settings.against_reference and comparison.listing.block is not None:
            block_number = comparison.listing.block
        present_trial(booth, settings, comparison, choices, block_number)


def present_trial(
    booth: Booth, settings: Settings, comparison: Comparison, choices: Choices[str], block_number: int
) -> Row:
    """Show the fixation cross and the number or pair, take the answer, and save the row."""
    # The panels of a pair get their key hints here. The buttons for smaller and larger already have theirs.
    needs_key_hints = settings.key_hints and not settings.against_reference
    key_hints = booth.layout.key_hints(choices) if needs_key_hints else []
    shown = numerals(comparison, settings, booth.layout.text, booth.stimulus_size, choices)
    code = booth.code(code_name(comparison, settings))
    answer = booth.ask(
        timed("fixation", FIXATION, ms=settings.fixation_ms),
        prompt("stimulus", *shown, trigger=code, lit=True),
        choices=choices,
        expected=comparison.hand,
        about=comparison,
        backdrop=(*choices.buttons, *key_hints),
    )

    row = Row(
        number=comparison.number,
        reference=comparison.reference,
        response="larger" if answer.value == comparison.larger_hand else "smaller",
        hand=answer.value,
        distance=comparison.distance,
        block=block_number,
        larger_hand=comparison.larger_hand,
    )
    return booth.record(row, answer)


def code_name(comparison: Comparison, settings: Settings) -> str:
    """Name a trial's trigger code, such as `pair/L/distance_3` or `single/larger/R/distance_1`."""
    if not settings.against_reference:
        kind = "pair"
    elif comparison.number > comparison.reference:
        kind = "single/larger"
    else:
        kind = "single/smaller"
    distance = min(LARGEST_CODED_DISTANCE, math.ceil(comparison.distance))
    return f"{kind}/{comparison.hand}/distance_{distance}"


def trigger_codes() -> dict[str, int]:
    """Build the table of trigger codes. The tens give the kind of trial and its hand, and the units the distance."""
    tens = {
        "pair/L": 10,
        "pair/R": 20,
        "single/smaller/L": 30,
        "single/larger/R": 40,
        "single/smaller/R": 50,
        "single/larger/L": 60,
    }
    codes = {}
    for kind, base in tens.items():
        for distance in range(1, LARGEST_CODED_DISTANCE + 1):
            codes[f"{kind}/distance_{distance}"] = base + distance
    return with_practice(codes)


def plan_run(run: Run[Settings, Row]) -> Plan:
    """Plan the trials, before the window opens."""
    return make_plan(run.settings, run.seed, run.listed)


TASK = Task(
    name="symbolic",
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
