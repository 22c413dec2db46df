"""Operation span: remember letters while checking sums.

The participant judges whether a sum such as (8 ÷ 4) + 3 = 5 is true, and then sees a letter. After a set of several
sums and letters, they give the letters in order, by key or on a grid. Each sum has a time limit. A sum that runs out
of time is wrong, and its letter still follows.

Practice comes first, in up to three stages: letters alone, sums alone, and both together. In the `automated` protocol
a sum takes two screens, one to solve it and one to judge a proposed answer, and the time limit comes from the
participant's own practice.
"""

from collections.abc import Sequence
from dataclasses import replace

from analysis.ospan import SUM_CRITERION_PCT, letters_in_place
from conditions.ospan.design import Plan, Set, make_plan
from conditions.ospan.lists import RULES
from conditions.ospan.row import BLANK, Row
from conditions.ospan.settings import MAX_LETTERS, Settings
from conditions.ospan.sums import Sum
from experiments.booth.booth import Booth
from experiments.booth.screens import Screen, Text, prompt, timed
from experiments.booth.triggers import with_practice
from experiments.cli import launch
from experiments.phases import show_feedback
from experiments.support import ospan
from experiments.support.ospan import Solve
from experiments.task import Run, Task

SUM_CODES = {"sum/true": 11, "sum/false": 12, "problem": 13}
LETTER_CODES = {f"letter/{position}": 20 + position for position in range(1, MAX_LETTERS + 1)}
RECALL_CODES = {f"recall/{set_size}": 40 + set_size for set_size in range(1, MAX_LETTERS + 1)}
CODES = with_practice(SUM_CODES | LETTER_CODES | RECALL_CODES)

OspanRun = Run[Settings, Row]


def procedure(booth: Booth, run: OspanRun, plan: Plan) -> None:
    """Give the instructions, the three stages of practice, and the test."""
    text = run.text
    how_to_answer = booth.layout.how_to_answer(booth.layout.either(run.settings))
    if run.settings.two_screens:
        how_to_answer = f"{text('two_screens')} {how_to_answer}"
    booth.page(text("title"), text("instructions", how=how_to_answer, criterion=SUM_CRITERION_PCT))

    with booth.practice():
        run_stage(booth, run, plan, "letters", text("letters_body"))
        practise_sums_alone(booth, run, plan, how_to_answer)
        run_stage(booth, run, plan, "combined", text("combined_body"))

    test_sets = plan.remaining_sets("test", run.saved)
    run_stage(booth, run, plan, "test", text("test_body", count=len(test_sets)))


def practise_sums_alone(booth: Booth, run: OspanRun, plan: Plan, how_to_answer: str) -> None:
    """Give a round of sums with feedback. Another follows if too few were right to set a personal deadline."""
    text = run.text
    empty_row = Row(set=None, kind="sum", set_size=None, block=None, stage="sums")
    while sums := plan.remaining_sums_alone(run.saved):
        sums_done = sum(row.stage == "sums" for row in run.saved)
        is_first_round = sums_done < run.settings.sum_practice
        instructions = text("sums_body", how=how_to_answer) if is_first_round else text("sums_again")
        booth.page(text("practice_title"), instructions)
        for sum_ in sums:
            row = run_sum(booth, run, sum_, empty_row)
            timings = sum_.listing.applied_to(run.settings)
            show_feedback(booth, row, timings.sum_feedback_ms)


def run_stage(booth: Booth, run: OspanRun, plan: Plan, stage: str, instructions: str) -> None:
    """Introduce a stage and run its sets. Where a conditions file has blocks, a rest comes between them."""
    sets = plan.remaining_sets(stage, run.saved)
    if not sets:
        return
    has_recalled_before = any(row.kind == "recall" for row in run.saved)
    if not has_recalled_before:
        instructions = f"{instructions}\n\n{run.text('recall_instructions')}"
    booth.page(run.text("test_title" if stage == "test" else "practice_title"), instructions)

    current_block = sets[0].block
    for letter_set in sets:
        if plan.dealer.has_blocks and letter_set.block != current_block:
            booth.rest()
            current_block = letter_set.block
        with booth.unbroken():
            run_set(booth, run, letter_set, plan.limit_ms(run.saved))


def run_set(booth: Booth, run: OspanRun, letter_set: Set, limit_ms: int | None) -> None:
    """Show each sum with its letter, ask for the letters, and give feedback."""
    settings = run.settings
    set_size = len(letter_set.letters)
    set_row = Row(set=letter_set.number, kind="sum", set_size=set_size, block=letter_set.block, stage=letter_set.stage)
    # Everything is built first, so that nothing lengthens the blank between a letter and the next sum.
    screens_by_letter = [letter_screens(booth, settings, letter_set, index) for index in range(set_size)]
    booth.prepare(ospan.elements_of_set(letter_set, booth.layout, settings, booth.stimulus_size))
    booth.show(timed("blank", ms=settings.set_pause_ms))

    letters_alone: list[Screen] = []
    if letter_set.sums:
        for sum_, letter, screens in zip(letter_set.sums, letter_set.letters, screens_by_letter, strict=True):
            deadline_ms = sum_.listing.timings.get("limit_ms", limit_ms)
            run_sum(booth, run, sum_, replace(set_row, letter=letter, deadline_ms=deadline_ms), followed_by=screens)
    else:
        for screens in screens_by_letter:
            letters_alone += screens

    answer = booth.ask(
        *letters_alone,
        prompt("recall", ospan.recall_title(booth.layout), trigger=booth.code(f"recall/{set_size}")),
        choices=ospan.recall_grid(booth.layout, settings),
        expected=lambda entered: all(letters_in_place(letter_set.letters, "".join(entered))),
        about=letter_set,
    )
    recalled = "".join(answer.value or ()).ljust(set_size, BLANK)
    row = booth.record(replace(set_row, kind="recall", presented=letter_set.letters, recalled=recalled), answer)
    booth.show(timed("feedback", *ospan.feedback_after_set(run, row), ms=settings.feedback_ms), after=row)


def letter_screens(booth: Booth, settings: Settings, letter_set: Set, index: int) -> list[Screen]:
    """Make the screens of one letter of a set: a blank, the letter, and a blank."""
    timings = settings
    if letter_set.sums:  # A row of a conditions file can time the letter that follows its sum.
        timings = letter_set.sums[index].listing.applied_to(settings)
    letter = Text(letter_set.letters[index], size=booth.stimulus_size)
    return [
        timed("blank", ms=timings.blank_before_letter_ms),
        timed("stimulus", letter, ms=timings.letter_ms, trigger=booth.code(f"letter/{index + 1}"), lit=True),
        timed("blank", ms=timings.blank_after_letter_ms),
    ]


def run_sum(booth: Booth, run: OspanRun, sum_: Sum, row: Row, followed_by: Sequence[Screen] = ()) -> Row:
    """Ask whether a sum is true, show the screens that follow it, and record it.

    `row` has the columns that the caller knows, among them `deadline_ms`, the time allowed.
    """
    settings = run.settings
    row = replace(row, problem=sum_.problem, shown=sum_.shown)
    problem = [ospan.problem_text(sum_, settings, booth.stimulus_size), *ospan.time_bar(settings, row.deadline_ms)]
    truth_code = booth.code("sum/true" if sum_.is_true else "sum/false")

    about: Sum | Solve
    if settings.two_screens:
        solved = booth.ask(
            prompt("stimulus", *problem, limit_ms=row.deadline_ms, trigger=booth.code("problem"), lit=True),
            choices=booth.layout.onward(run.text("solved")),
            expected=None,
            about=Solve(sum_, listing=sum_.listing),
        )
        if solved.value is None:  # The time ran out. The sum is wrong, and no answer is proposed.
            booth.show(*followed_by)
            return booth.record(replace(row, timed_out=True), replace(solved, correct=False))
        row = replace(row, problem_rt_ms=solved.rt_ms)
        judging = prompt("question", ospan.proposed_answer(sum_, booth.stimulus_size), trigger=truth_code, lit=True)
        about = sum_
    else:
        judging = prompt("stimulus", *problem, limit_ms=row.deadline_ms, trigger=truth_code, lit=True)
        about = Solve(sum_, and_judge=True, listing=sum_.listing)

    expected = "T" if sum_.is_true else "F"
    answer = booth.ask(judging, *followed_by, choices=booth.layout.either(settings), expected=expected, about=about)
    return booth.record(replace(row, response=answer.value, timed_out=answer.value is None), answer)


def plan_run(run: OspanRun) -> Plan:
    """Draw the run's sets, from the conditions file if there is one."""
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
