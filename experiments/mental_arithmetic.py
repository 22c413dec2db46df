"""Mental arithmetic: the participant types the answers to as many problems as they can before time runs out."""

from collections.abc import Sequence
from dataclasses import replace

from conditions.fluency.design import TIERS, Plan, Problem
from conditions.fluency.row import OPERATIONS, Row
from conditions.fluency.settings import Settings
from experiments.booth.booth import Booth, TimeLimit
from experiments.booth.screens import Text, prompt, timed
from experiments.booth.triggers import with_practice
from experiments.cli import launch
from experiments.phases import give_verdict
from experiments.support.fluency import DIGITS, clock, heaviest, highlights, model, results, written
from experiments.task import Run, Task

# The tens give the operation, and the units the tier.
CODES = with_practice(
    {f"{name}/tier_{tier}": 10 * tens + tier for tens, name in enumerate(OPERATIONS, 1) for tier in range(1, TIERS + 1)}
)
PRACTICE_BLOCK = 0
TIME_UP_MS = 1500  # Long enough that keys meant for the last problem turn no page.


def procedure(booth: Booth, run: Run[Settings, Row], plan: Plan) -> None:
    settings, text = run.settings, run.text
    booth.page(text("title"), text("instructions", done=booth.layout.key_name("return")))
    if len(run.saved) < settings.practice_problems:
        booth.page(text("practice_title"), text("practice_body"))
    with booth.practice():
        while len(run.saved) < settings.practice_problems:
            problem = plan.problem(settings.operations, PRACTICE_BLOCK, run.saved)
            give_verdict(booth, trial(booth, run, problem, PRACTICE_BLOCK), settings.feedback_ms)

    while (done := sum(bool(row.ends_block) for row in run.saved)) < len(plan.rounds):
        operations = plan.rounds[done]
        name = text("mixed" if len(operations) > 1 else operations[0])
        body = text("round_body", number=done + 1, count=len(plan.rounds), operations=name, seconds=settings.limit_s)
        booth.page(text("test_title"), body)
        booth.countdown(settings.countdown_s)
        timed_round(booth, run, plan, operations)


def timed_round(booth: Booth, run: Run[Settings, Row], plan: Plan, operations: Sequence[str]) -> None:
    """If it is interrupted, none of its rows ends it, and so the procedure gives another."""
    block = max((row.block or 0 for row in run.saved), default=0) + 1
    with booth.voiding(), booth.time_limit(run.settings.limit_s) as limit:
        while not limit.is_up:
            row = trial(
                booth, run, plan.problem(operations, block, run.saved, run.attempt + booth.voided), block, limit
            )
        booth.show(timed("time_up", Text(run.text("time_up"), size=0.04), ms=TIME_UP_MS), after=row)


def trial(booth: Booth, run: Run[Settings, Row], problem: Problem, block: int, limit: TimeLimit | None = None) -> Row:
    keypad, code = booth.layout.keypad(DIGITS, int), booth.code(f"{problem.operation}/tier_{problem.tier}")
    bar = clock(limit.share_left) if limit and run.settings.time_bar else []
    answer = booth.ask(
        prompt("stimulus", written(run.text, problem, booth.stimulus_size), trigger=code, lit=True),
        choices=keypad,
        expected=problem.answer,
        about=problem,
        backdrop=(*keypad.buttons, *bar),
    )
    row = Row(
        block=block,
        limit_s=run.settings.limit_s if limit else None,
        operation=problem.operation,
        operand1=problem.operand1,
        operand2=problem.operand2,
        response=answer.value,
        answer=problem.answer,
        tier=problem.tier,
        submit_ms=answer.submit_ms,
        ends_block=bool(limit and limit.is_up),
    )
    return booth.record(row, replace(answer, correct=None) if answer.value is None else answer)


def plan_run(run: Run[Settings, Row]) -> Plan:
    return Plan(run.settings, run.seed)


TASK = Task(
    name="fluency",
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
