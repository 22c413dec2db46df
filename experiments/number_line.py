"""Number line: where does this number belong?

After a blank, the participant sees a number above a line that has only its ends labelled. They put a marker on the line
by click or by key, may move it, and confirm. There is no time limit and no feedback, and no fixation cross, which would
mark the middle. Practice comes first, and asks only for the two ends.

The targets are drawn in `conditions/numberline/design.py`, and scored in `analysis/numberline.py`.
"""

from conditions.numberline.design import Placing, Plan, make_plan
from conditions.numberline.lists import RULES
from conditions.numberline.row import Row
from conditions.numberline.settings import Settings
from experiments.booth.booth import Booth
from experiments.booth.screens import LinePosition, prompt, timed
from experiments.booth.triggers import with_practice
from experiments.cli import launch
from experiments.phases import give_practice, remaining_test_trials
from experiments.support.numberline import (
    example_picture,
    heaviest,
    highlights,
    line_for,
    model,
    results,
    target_text,
)
from experiments.task import Run, Task


def procedure(booth: Booth, run: Run[Settings, Row], plan: Plan) -> None:
    """Give the instructions, the practice and the test."""
    settings = run.settings
    text = run.text
    first_line = line_for(booth.layout, settings, plan.test[0])
    low, high = first_line.labels
    how = how_to_answer(booth, run, plan, first_line)
    booth.page(text("title"), text("instructions", low=low, high=high, how=how), example_picture(first_line))

    def present_practice_trial(placing: Placing) -> Row:
        return present_trial(booth, run, placing)

    def is_near_target(row: Row) -> bool:
        length = row.line_max - (row.line_min or 0)
        error = abs((row.estimate or 0) - row.target)
        return 100 * error <= settings.practice_within_pct * length

    give_practice(booth, run, plan.practice, present_practice_trial, saved=run.saved, passes=is_near_target)

    for placing in remaining_test_trials(booth, run, plan.test, saved=run.saved, how=how):
        present_trial(booth, run, placing)


def how_to_answer(booth: Booth, run: Run[Settings, Row], plan: Plan, line: LinePosition) -> str:
    """Word how to place the marker, with a warning if the line's ends will change."""
    text = run.text
    left_key = booth.layout.key_name(line.leftwards.keys[0])
    right_key = booth.layout.key_name(line.rightwards.keys[0])
    how = text("how_to_place", left_key=left_key, right_key=right_key, done=text("done"))
    if plan.has_several_lines:
        return f"{text('several_lines')} {how}"
    return how


def present_trial(booth: Booth, run: Run[Settings, Row], placing: Placing) -> Row:
    """Show the blank and then the target with its line, take the estimate, and save the row."""
    settings = placing.listing.applied_to(run.settings)  # A conditions file may give each row its own timings.
    target = target_text(run.text, placing, booth.stimulus_size)
    answer = booth.ask(
        timed("blank", ms=settings.blank_ms),
        prompt("stimulus", target, trigger=booth.code(code_name(placing)), lit=True),
        choices=line_for(booth.layout, settings, placing),
        expected=None,  # No estimate is right or wrong.
        about=placing,
    )

    low, high = placing.ends
    row = Row(
        target=placing.target,
        estimate=answer.value,
        line_min=low,
        line_max=high,
        start=low + placing.start_share * (high - low),
        submit_ms=answer.submit_ms,
        block=placing.listing.block,
    )
    return booth.record(row, answer)


def code_name(placing: Placing) -> str:
    """Name a trial's trigger code by the tenth of the line in which its target lies, such as `target/tenth_3`."""
    low, high = placing.ends
    tenth = 10 * (placing.target - low) // (high - low) + 1
    return f"target/tenth_{min(10, tenth)}"  # The right end belongs to the last tenth.


def trigger_codes() -> dict[str, int]:
    """Build the table of trigger codes: 11 to 20, for the tenths of the line from left to right."""
    return with_practice({f"target/tenth_{tenth}": 10 + tenth for tenth in range(1, 11)})


def plan_run(run: Run[Settings, Row]) -> Plan:
    """Plan the trials, before the window opens."""
    return make_plan(run.settings, run.seed, run.listed)


TASK = Task(
    name="numberline",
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
