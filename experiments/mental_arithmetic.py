"""Mental arithmetic: how many problems can be solved before the time runs out?

The participant sees one problem at a time, types or taps its answer, and confirms with Enter. The next problem follows
at once, and the problems get harder as a round goes on. A bar shows the time that is left. A few practice problems come
first, with feedback and no clock. A round that is interrupted does not count, and a fresh one replaces it.

The problems are drawn in `conditions/fluency/design.py`, and scored in `analysis/fluency.py`.
"""

from collections.abc import Sequence
from dataclasses import replace

from conditions.fluency.design import HARDEST_TIER, PRACTICE_BLOCK, Plan, Problem
from conditions.fluency.lists import RULES, plan_from_list
from conditions.fluency.row import Row
from conditions.fluency.settings import Settings
from experiments.booth.booth import Booth, TimeLimit
from experiments.booth.screens import Text, prompt, timed
from experiments.booth.triggers import with_practice
from experiments.cli import launch
from experiments.phases import show_feedback
from experiments.support.fluency import heaviest, highlights, model, problem_text, results, time_bar
from experiments.task import Run, Task

TIME_UP_MS = 1500  # Long enough that keys meant for the last problem turn no page.


def procedure(booth: Booth, run: Run[Settings, Row], plan: Plan) -> None:
    """Give the instructions, the practice, and timed rounds until enough of them are finished."""
    text = run.text
    instructions = "instructions_listed" if run.listed else "instructions"
    booth.page(text("title"), text(instructions, done=booth.layout.key_name("return")))
    present_practice(booth, run, plan)

    while count_finished_rounds(run) < len(plan.rounds):
        round_index = count_finished_rounds(run)
        announce_round(booth, run, plan, round_index)
        present_timed_round(booth, run, plan, plan.rounds[round_index])


def present_practice(booth: Booth, run: Run[Settings, Row], plan: Plan) -> None:
    """Give the practice problems that are still to do, each with feedback."""
    settings = run.settings
    if len(run.saved) < plan.practice_count:
        booth.page(run.text("practice_title"), run.text("practice_body"))
    with booth.practice():
        while len(run.saved) < plan.practice_count:
            problem = plan.practice_problem(run.saved)
            row = present_trial(booth, run, plan, problem, PRACTICE_BLOCK, limit=None)
            show_feedback(booth, row, settings.feedback_ms)


def count_finished_rounds(run: Run[Settings, Row]) -> int:
    """Count the rounds that ran until the time was up. An interrupted round has no row that ends it."""
    return sum(bool(row.ends_block) for row in run.saved)


def announce_round(booth: Booth, run: Run[Settings, Row], plan: Plan, round_index: int) -> None:
    """Say which round comes next and how long it lasts, and count down to it."""
    text = run.text
    operations = plan.rounds[round_index]
    body = text(
        "round_body",
        number=round_index + 1,
        count=len(plan.rounds),
        operations=text("mixed") if len(operations) > 1 else text(operations[0]),
        seconds=run.settings.limit_s,
    )
    booth.page(text("test_title"), body)
    booth.countdown(run.settings.countdown_s)


def present_timed_round(booth: Booth, run: Run[Settings, Row], plan: Plan, operations: Sequence[str]) -> None:
    """Give problems until the time is up. A pause or lost focus ends the round at once, unfinished."""
    last_block = max((row.block or PRACTICE_BLOCK for row in run.saved), default=PRACTICE_BLOCK)
    block = last_block + 1
    with booth.voiding(), booth.time_limit(run.settings.limit_s) as limit:
        while not limit.is_up:
            problem = plan.problem(operations, block, run.saved, attempt=run.attempt + booth.voided)
            row = present_trial(booth, run, plan, problem, block, limit)
        time_up = Text(run.text("time_up"), size=0.04)
        booth.show(timed("time_up", time_up, ms=TIME_UP_MS), after=row)


def present_trial(
    booth: Booth, run: Run[Settings, Row], plan: Plan, problem: Problem, block: int, limit: TimeLimit | None
) -> Row:
    """Show a problem, take the typed answer, and save the row. In practice, `limit` is None."""
    keypad = booth.layout.keypad(plan.most_digits, int, buttons=run.settings.keypad)
    bar = time_bar(limit.share_left) if limit is not None and run.settings.time_bar else []
    shown = problem_text(run.text, problem, booth.stimulus_size)
    code = booth.code(f"{problem.operation}/tier_{problem.tier or 1}")
    answer = booth.ask(
        prompt("stimulus", shown, trigger=code, lit=True),
        choices=keypad,
        expected=problem.answer,
        about=problem,
        backdrop=(*keypad.buttons, *bar),
    )
    if answer.value is None:
        answer = replace(answer, correct=None)  # The problem on screen when time runs out is neither right nor wrong.

    row = Row(
        block=block,
        limit_s=None if limit is None else run.settings.limit_s,
        operation=problem.operation,
        operand1=problem.operand1,
        operand2=problem.operand2,
        response=answer.value,
        answer=problem.answer,
        tier=problem.tier,
        submit_ms=answer.submit_ms,
        ends_block=limit is not None and limit.is_up,
    )
    return booth.record(row, answer)


def trigger_codes() -> dict[str, int]:
    """Build the table of trigger codes. The tens give the operation, and the units the tier."""
    tens = {"addition": 10, "subtraction": 20, "multiplication": 30, "division": 40}
    codes = {}
    for operation, base in tens.items():
        for tier in range(1, HARDEST_TIER + 1):
            codes[f"{operation}/tier_{tier}"] = base + tier
    return with_practice(codes)


def plan_run(run: Run[Settings, Row]) -> Plan:
    """Plan the rounds, before the window opens."""
    if run.listed:
        return plan_from_list(run.listed, run.settings, run.seed)
    return Plan(run.settings, run.seed)


TASK = Task(
    name="fluency",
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
