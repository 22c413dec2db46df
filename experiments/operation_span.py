"""Operation span: check a sum, see a letter, do so several times, then recall the letters in order."""

from collections.abc import Sequence
from dataclasses import replace

from analysis.ospan import SUM_CRITERION_PCT, in_place
from conditions.ospan.design import Plan, Set, make_plan
from conditions.ospan.row import BLANK, Row
from conditions.ospan.settings import Settings
from conditions.ospan.sums import Sum
from experiments.booth.booth import Booth
from experiments.booth.layout import Layout
from experiments.booth.screens import Button, Choices, Element, Option, Screen, Text, TimeBar, prompt, timed
from experiments.booth.triggers import with_practice
from experiments.cli import launch
from experiments.support.ospan import Solve, model, results
from experiments.task import Run, Task

# A letter's code gives its position in the set, and a recall's the set's size.
CODES = with_practice(
    {"sum/true": 11, "sum/false": 12, "problem": 13}
    | {f"letter/{number}": 20 + number for number in range(1, 19)}
    | {f"recall/{number}": 40 + number for number in range(1, 19)}
)
TIME_BAR = TimeBar(0, -0.2, 0.74, 0.012, "accent")
SpanRun = Run[Settings, Row]


def procedure(booth: Booth, run: SpanRun, plan: Plan) -> None:
    settings, text = run.settings, run.text
    how = booth.layout.how_to_answer(booth.layout.either(settings))
    how = f"{text('two_screens')} {how}" if settings.two_screens else how
    booth.page(text("title"), text("instructions", how=how, criterion=SUM_CRITERION_PCT))

    with booth.practice():
        stage(booth, run, plan, "letters", text("practice_title"), text("letters_body"))
        while sums := list(plan.sums_alone(run.saved)):
            again = sum(row.stage == "sums" for row in run.saved) >= settings.sum_practice
            booth.page(text("practice_title"), text("sums_again") if again else text("sums_body", how=how))
            for one in sums:
                row = check_sum(booth, run, one, Row(set=None, kind="sum", set_size=None, block=None, stage="sums"))
                booth.show(
                    timed("feedback", *booth.layout.verdict(bool(row.correct)), ms=settings.sum_feedback_ms),
                    after=row,
                )
        stage(booth, run, plan, "combined", text("practice_title"), text("combined_body"))
    stage(
        booth,
        run,
        plan,
        "test",
        text("test_title"),
        text("test_body", count=len(plan.remaining("test", run.saved))),
    )


def stage(booth: Booth, run: SpanRun, plan: Plan, name: str, title: str, body: str) -> None:
    if sets := plan.remaining(name, run.saved):
        first_recall = not any(row.kind == "recall" for row in run.saved)
        booth.page(title, f"{body}\n\n{run.text('recall_instructions')}" if first_recall else body)
    for one in sets:
        with booth.unbroken():
            run_set(booth, run, one, plan.limit_ms(run.saved))


def run_set(booth: Booth, run: SpanRun, items: Set, limit_ms: int | None) -> None:
    settings, text, size = run.settings, run.text, len(items.letters)
    base = Row(set=items.number, kind="sum", set_size=size, block=items.block, stage=items.stage)
    letters = [show_letter(booth, settings, letter, position) for position, letter in enumerate(items.letters, 1)]
    recall, title = (
        recall_choices(booth.layout, settings),
        Text(text("recall_title"), y=0.4, size=0.028, box=(1.15, 0.08)),
    )
    booth.prepare(
        [
            title,
            *recall.buttons,
            *(element for screens in letters for screen in screens for element in screen.elements),
        ]
    )
    booth.prepare(line for one in items.sums for line in sum_lines(one, settings, booth.stimulus_size))
    booth.show(timed("blank", ms=settings.set_pause_ms))

    errors = 0
    for one, letter, screens in zip(items.sums, items.letters, letters, strict=False):
        errors += not check_sum(booth, run, one, replace(base, letter=letter, deadline_ms=limit_ms), screens).correct

    alone = [] if items.sums else [screen for screens in letters for screen in screens]
    answer = booth.ask(
        *alone,
        prompt("recall", title, trigger=booth.code(f"recall/{size}")),
        choices=recall,
        expected=lambda entered: all(in_place(items.letters, entered)),
        about=items,
    )
    recalled = (answer.value or "").ljust(size, BLANK)
    placed = sum(in_place(items.letters, recalled))
    row = replace(base, kind="recall", presented=items.letters, recalled=recalled)
    row = booth.record(row, answer)

    feedback = [Text(text("feedback_letters", right=placed, total=size), y=0.05, size=0.034, box=(1.15, 0.1))]
    if sums := [one.correct for one in run.saved if one.kind == "sum" and one.stage == items.stage]:
        so_far = text("feedback_sums", errors=errors, percent=100 * sum(map(bool, sums)) // len(sums))
        feedback.append(Text(so_far, y=-0.07, colour="muted", box=(1.15, 0.1)))
    booth.show(timed("feedback", *feedback, ms=settings.feedback_ms), after=row)


def check_sum(booth: Booth, run: SpanRun, one: Sum, row: Row, then: Sequence[Screen] = ()) -> Row:
    """A sum that runs out of time is wrong, and the set goes on to its letter."""
    settings, limit_ms = run.settings, row.deadline_ms
    bar = [TIME_BAR] if settings.time_bar and limit_ms else []
    lines, code = (
        sum_lines(one, settings, booth.stimulus_size),
        booth.code("sum/true" if one.is_true else "sum/false"),
    )
    judge = prompt("stimulus", lines[0], *bar, limit_ms=limit_ms, trigger=code)
    if settings.two_screens:
        solved = booth.layout.onward(run.text("solved"))
        answer = booth.ask(
            replace(judge, trigger=booth.code("problem")), choices=solved, expected=None, about=Solve(one)
        )
        row, judge = replace(row, problem_rt_ms=answer.rt_ms), prompt("question", lines[1], trigger=code)
    if settings.two_screens and answer.value is None:
        booth.show(*then)
    else:
        about = one if settings.two_screens else Solve(one, and_judge=True)
        answer = booth.ask(
            judge,
            *then,
            choices=booth.layout.either(settings),
            expected="T" if one.is_true else "F",
            about=about,
        )
    row = replace(row, problem=one.problem, shown=one.shown, response=answer.value, timed_out=answer.value is None)
    return booth.record(row, answer)


def sum_lines(one: Sum, settings: Settings, size: float) -> list[Text]:
    lines = [f"{one.problem} = ?", str(one.shown)] if settings.two_screens else [f"{one.problem} = {one.shown}"]
    return [Text(line, size=size) for line in lines]


def show_letter(booth: Booth, settings: Settings, letter: str, position: int) -> list[Screen]:
    return [
        timed("blank", ms=settings.blank_before_letter_ms),
        timed(
            "stimulus",
            Text(letter, size=booth.stimulus_size),
            ms=settings.letter_ms,
            trigger=booth.code(f"letter/{position}"),
        ),
        timed("blank", ms=settings.blank_after_letter_ms),
    ]


def recall_choices(layout: Layout, settings: Settings) -> Choices:
    """There is room for every letter, so that nothing gives the set's length away."""
    across = max(4, -(-len(settings.letters) // 3))
    grid = [
        Option(
            letter,
            (letter.lower(),),
            Button(letter, (at % across - (across - 1) / 2) * 0.16, 0.1 - at // across * 0.135, 0.14, 0.115),
            once=True,
        )
        for at, letter in enumerate(settings.letters)
    ]
    hint = layout.key_name("space") if settings.key_hints else ""
    blank = Option(BLANK, ("space", "minus"), Button(layout.text("blank"), -0.29, -0.37, 0.26, 0.1, hint))
    undo, done = layout.editing(-0.37, 0, 0.29, settings.key_hints)
    echo = Text("  ", y=0.26, size=0.045, colour="accent", box=(1.15, 0.1))
    return Choices((*grid, blank), done, undo, (0, len(settings.letters)), echo)


def heaviest(layout: Layout, size: float, run: SpanRun, plan: Plan) -> Sequence[Element]:
    lines = (line for one in plan.sets for each in one.sums for line in sum_lines(each, run.settings, size))
    return (
        *recall_choices(layout, run.settings).buttons,
        TIME_BAR,
        max(lines, key=lambda line: len(line.text)),
    )


def plan_run(run: SpanRun) -> Plan:
    return make_plan(run.settings, run.seed, run.conditions, run.attempt, run.saved)


TASK = Task("ospan", Settings, CODES, plan_run, procedure, results, model, heaviest, takes_conditions=True)

if __name__ == "__main__":
    launch(TASK.name)
