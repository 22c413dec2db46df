"""Number line: the participant shows where a number belongs on a line that has only its ends labelled."""

from conditions.numberline.design import Placing, Plan, make_plan
from conditions.numberline.lists import RULES
from conditions.numberline.row import Row
from conditions.numberline.settings import Settings
from experiments.booth.booth import Booth
from experiments.booth.screens import prompt, timed
from experiments.booth.triggers import with_practice
from experiments.cli import launch
from experiments.phases import practise, still_to_test
from experiments.support.numberline import example, heaviest, highlights, line_for, model, results, target_text
from experiments.task import Run, Task

# By the tenth of the line in which the target lies.
CODES = with_practice({f"target/tenth_{tenth}": 10 + tenth for tenth in range(1, 11)})


def procedure(booth: Booth, run: Run[Settings, Row], plan: Plan) -> None:
    settings, text, layout = run.settings, run.text, booth.layout
    line = line_for(layout, settings, plan.test[0])
    left, right = (layout.key_name(option.keys[0]) for option in (line.leftwards, line.rightwards))
    how = text("how_to_place", left_key=left, right_key=right, done=text("done"))
    if plan.has_several_lines:
        how = f"{text('several_lines')} {how}"
    body = text("instructions", low=line.labels[0], high=line.labels[1], how=how)
    booth.page(text("title"), body, example(line))

    def is_near_its_end(row: Row) -> bool:
        length = row.line_max - (row.line_min or 0)
        return 100 * abs((row.estimate or 0) - row.target) <= settings.practice_within_pct * length

    practise(booth, run, plan.practice, lambda one: trial(booth, run, one), saved=run.saved, passes=is_near_its_end)
    for _, placing in still_to_test(booth, run, plan.test, saved=run.saved, how=how):
        trial(booth, run, placing)


def trial(booth: Booth, run: Run[Settings, Row], placing: Placing) -> Row:
    settings, (low, high) = placing.listing.applied_to(run.settings), placing.ends
    tenth = min(10, 10 * (placing.target - low) // (high - low) + 1)
    target = target_text(run.text, placing, booth.stimulus_size)
    answer = booth.ask(
        timed("blank", ms=settings.blank_ms),
        prompt("stimulus", target, trigger=booth.code(f"target/tenth_{tenth}"), lit=True),
        choices=line_for(booth.layout, settings, placing),
        expected=None,
        about=placing,
    )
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


def plan_run(run: Run[Settings, Row]) -> Plan:
    return make_plan(run.settings, run.seed, run.listed)


TASK = Task(
    name="numberline",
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
