"""Operation span: check a sum, see a letter, do so several times, then recall the letters in order."""

from collections.abc import Sequence
from dataclasses import replace

from analysis.ospan import SUM_CRITERION_PCT, in_place
from conditions.ospan.design import Plan, Set, make_plan
from conditions.ospan.lists import RULES
from conditions.ospan.row import BLANK, Row
from conditions.ospan.settings import Settings
from conditions.ospan.sums import Sum
from experiments.booth.booth import Booth
from experiments.booth.screens import Screen, Text, prompt, timed
from experiments.booth.triggers import with_practice
from experiments.cli import launch
from experiments.phases import give_verdict
from experiments.support import ospan
from experiments.support.ospan import Solve
from experiments.task import Run, Task

# A letter's code gives its position in the set, and a recall's the set's size.
CODES = with_practice(
    {"sum/true": 11, "sum/false": 12, "problem": 13}
    | {f"letter/{number}": 20 + number for number in range(1, 19)}
    | {f"recall/{number}": 40 + number for number in range(1, 19)}
)
SpanRun = Run[Settings, Row]


def procedure(booth: Booth, run: SpanRun, plan: Plan) -> None:
    settings, text = run.settings, run.text
    how = booth.layout.how_to_answer(booth.layout.either(settings))
    if settings.two_screens:
        how = f"{text('two_screens')} {how}"
    booth.page(text("title"), text("instructions", how=how, criterion=SUM_CRITERION_PCT))

    with booth.practice():
        stage(booth, run, plan, "letters", text("letters_body"))
        while sums := list(plan.sums_alone(run.saved)):
            again = sum(row.stage == "sums" for row in run.saved) >= settings.sum_practice
            booth.page(text("practice_title"), text("sums_again") if again else text("sums_body", how=how))
            for one in sums:
                row = check_sum(booth, run, one, Row(set=None, kind="sum", set_size=None, block=None, stage="sums"))
                give_verdict(booth, row, one.listing.applied_to(settings).sum_feedback_ms)
        stage(booth, run, plan, "combined", text("combined_body"))
    stage(booth, run, plan, "test", text("test_body", count=len(plan.remaining("test", run.saved))))


def stage(booth: Booth, run: SpanRun, plan: Plan, name: str, body: str) -> None:
    if sets := plan.remaining(name, run.saved):
        if not any(row.kind == "recall" for row in run.saved):
            body = f"{body}\n\n{run.text('recall_instructions')}"
        booth.page(run.text("test_title" if name == "test" else "practice_title"), body)
    for at, one in enumerate(sets):
        if plan.dealer.has_blocks and at and one.block != sets[at - 1].block:
            booth.rest()
        with booth.unbroken():
            run_set(booth, run, one, plan.limit_ms(run.saved))


def run_set(booth: Booth, run: SpanRun, items: Set, limit_ms: int | None) -> None:
    settings, size = run.settings, len(items.letters)
    base = Row(set=items.number, kind="sum", set_size=size, block=items.block, stage=items.stage)
    timings = [one.listing.applied_to(settings) for one in items.sums] or [settings] * size
    letters = [show_letter(booth, timings[at], letter, at + 1) for at, letter in enumerate(items.letters)]
    booth.prepare(ospan.everything_in(items, booth.layout, settings, booth.stimulus_size))
    booth.show(timed("blank", ms=settings.set_pause_ms))

    for one, letter, screens in zip(items.sums, items.letters, letters, strict=False):
        deadline_ms = one.listing.timings.get("limit_ms", limit_ms)
        check_sum(booth, run, one, replace(base, letter=letter, deadline_ms=deadline_ms), then=screens)

    letters_alone = [] if items.sums else [screen for screens in letters for screen in screens]
    answer = booth.ask(
        *letters_alone,
        prompt("recall", ospan.recall_title(booth.layout), trigger=booth.code(f"recall/{size}")),
        choices=ospan.recall_grid(booth.layout, settings),
        expected=lambda entered: all(in_place(items.letters, "".join(entered))),
        about=items,
    )
    recalled = "".join(answer.value or ()).ljust(size, BLANK)
    row = booth.record(replace(base, kind="recall", presented=items.letters, recalled=recalled), answer)
    booth.show(timed("feedback", *ospan.set_feedback(run, row), ms=settings.feedback_ms), after=row)


def check_sum(booth: Booth, run: SpanRun, one: Sum, row: Row, then: Sequence[Screen] = ()) -> Row:
    """A sum that runs out of time is wrong, and the set goes on to its letter."""
    settings, limit_ms = run.settings, row.deadline_ms
    row = replace(row, problem=one.problem, shown=one.shown)
    bar = [ospan.TIME_BAR] if settings.time_bar and limit_ms else []
    lines = ospan.sum_lines(one, settings, booth.stimulus_size)
    code = booth.code("sum/true" if one.is_true else "sum/false")
    judge = prompt("stimulus", lines[0], *bar, limit_ms=limit_ms, trigger=code, lit=True)
    about: Solve | Sum = Solve(one, and_judge=True, listing=one.listing)
    if settings.two_screens:
        solve, solved = replace(judge, trigger=booth.code("problem")), booth.layout.onward(run.text("solved"))
        answer = booth.ask(solve, choices=solved, expected=None, about=Solve(one, listing=one.listing))
        if answer.value is None:
            booth.show(*then)
            return booth.record(replace(row, timed_out=True), replace(answer, correct=False))
        row = replace(row, problem_rt_ms=answer.rt_ms)
        judge, about = prompt("question", lines[1], trigger=code, lit=True), one
    truth = "T" if one.is_true else "F"
    answer = booth.ask(judge, *then, choices=booth.layout.either(settings), expected=truth, about=about)
    return booth.record(replace(row, response=answer.value, timed_out=answer.value is None), answer)


def show_letter(booth: Booth, settings: Settings, letter: str, position: int) -> list[Screen]:
    shown, code = Text(letter, size=booth.stimulus_size), booth.code(f"letter/{position}")
    return [
        timed("blank", ms=settings.blank_before_letter_ms),
        timed("stimulus", shown, ms=settings.letter_ms, trigger=code, lit=True),
        timed("blank", ms=settings.blank_after_letter_ms),
    ]


def plan_run(run: SpanRun) -> Plan:
    return make_plan(run.settings, run.seed, run.listed, run.attempt, run.saved)


TASK = Task(
    name="ospan",
    settings=Settings,
    codes=CODES,
    plan=plan_run,
    procedure=procedure,
    results=ospan.results,
    model=ospan.model,
    heaviest=ospan.heaviest,
    lists=RULES,
    highlights=ospan.highlights,
)

if __name__ == "__main__":
    launch(TASK.name)
