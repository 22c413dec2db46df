"""Arithmetic verification: is `7 × 8 = 54` right?

After a fixation cross, the participant sees an equation and answers true or false, by key or by button. The equation
stays until the answer, or until the deadline if there is one. Practice comes first, and only practice has feedback.

With the setting `sequential`, as in the `eeg` protocol, the operands and the operator appear one after another, and
the participant then judges the proposed answer alone.

The problems are drawn in `conditions/arithmetic/design.py`, and scored in `analysis/arithmetic.py`.
"""

from collections.abc import Sequence

from conditions.arithmetic.design import Plan, make_plan
from conditions.arithmetic.lists import LARGEST_CODED_DISTANCE, PART_CODE_NAMES, RULES, code_name
from conditions.arithmetic.problem import Problem, Row, make_row
from conditions.arithmetic.settings import Settings
from conditions.config.wording import Wording
from conditions.seeds import stream
from experiments.booth.booth import Booth
from experiments.booth.layout import FIXATION
from experiments.booth.screens import Element, Screen, prompt, timed
from experiments.booth.triggers import with_practice
from experiments.cli import launch
from experiments.phases import count_test_rows, give_practice, remaining_test_trials, show_feedback
from experiments.support.arithmetic import (
    example_picture,
    heaviest,
    highlights,
    line_of,
    line_to_judge,
    model,
    parts_of,
    results,
)
from experiments.task import Run, Task


def procedure(booth: Booth, run: Run[Settings, Row], plan: Plan) -> None:
    """Give the instructions, the practice and the test."""
    how = how_to_answer(booth, run, plan)
    show_instructions(booth, run, how)

    def present_practice_trial(problem: Problem) -> Row:
        settings = problem.listing.applied_to(run.settings)  # A conditions file may give each row its own timings.
        row = present_trial(booth, run, problem, block=None)
        show_feedback(booth, row, settings.feedback_ms, too_slow=row.response is None)
        booth.show(timed("blank", ms=settings.blank_after_ms), after=row)
        return row

    give_practice(booth, run, plan.practice, present_practice_trial, saved=run.saved)

    problems = remaining_test_trials(booth, run, plan.test, saved=run.saved, how=how)
    for index, problem in enumerate(problems, start=count_test_rows(run.saved)):
        settings = problem.listing.applied_to(run.settings)
        progress_bar = booth.layout.progress_bar(index / len(plan.test)) if settings.progress_bar else ()
        row = present_trial(booth, run, problem, block=plan.block_of(index), backdrop=progress_bar)
        booth.show(timed("blank", ms=settings.blank_after_ms), backdrop=progress_bar, after=row)


def how_to_answer(booth: Booth, run: Run[Settings, Row], plan: Plan) -> str:
    """Word which keys to press, with a warning if any test problem has a deadline."""
    choices = booth.layout.either(run.settings, buttons=run.settings.buttons)
    how = booth.layout.how_to_answer(choices)
    has_deadline = any(problem.listing.applied_to(run.settings).deadline_ms for problem in plan.test)
    if has_deadline:
        return f"{how} {run.text('deadline')}"
    return how


def show_instructions(booth: Booth, run: Run[Settings, Row], how: str) -> None:
    """Show the opening page. Children also get a pictured example."""
    settings = run.settings
    text = run.text
    if settings.sequential:
        body = text("instructions_sequential", how=how)
    elif settings.short_instructions:
        body = text("instructions_short", how=how)
    else:
        body = text("instructions", how=how)
    picture = example_picture(booth.layout, settings) if settings.for_children else ()
    booth.page(text("title"), body, picture)


def present_trial(
    booth: Booth, run: Run[Settings, Row], problem: Problem, block: int | None, backdrop: Sequence[Element] = ()
) -> Row:
    """Show the fixation cross and the equation, take the answer, and save the row."""
    settings = problem.listing.applied_to(run.settings)
    jitter_ms = stream(run.seed, "fixation", len(run.saved)).uniform(0, settings.fixation_jitter_ms)

    screens = [timed("fixation", FIXATION, ms=settings.fixation_ms + jitter_ms)]
    if settings.sequential:
        screens += screens_of_parts(booth, problem, settings, run.text)
    to_judge = line_to_judge(problem, settings, run.text, booth.stimulus_size)
    stimulus = prompt(
        "stimulus",
        *to_judge.elements(),
        limit_ms=settings.deadline_ms or None,  # A deadline of 0 means no limit.
        trigger=booth.code(code_name(problem, settings)),
        lit=True,
    )

    choices = booth.layout.either(settings, buttons=settings.buttons)
    answer = booth.ask(
        *screens,
        stimulus,
        choices=choices,
        expected="T" if problem.is_true_equation else "F",
        about=problem,
        backdrop=(*backdrop, *choices.buttons),
    )
    row = make_row(problem, settings, response=answer.value, block=block)
    return booth.record(row, answer)


def screens_of_parts(booth: Booth, problem: Problem, settings: Settings, text: Wording) -> list[Screen]:
    """Make the screens for the first operand, the operator and the second operand, each followed by a blank."""
    parts = parts_of(problem, text)
    screens = []
    for name in PART_CODE_NAMES:
        event = "operator" if name == "operator" else "operand"
        shown = line_of([parts[name]], settings, booth.stimulus_size).elements()
        screens.append(timed(event, *shown, ms=settings.part_ms, trigger=booth.code(name)))
        screens.append(timed("blank", ms=settings.part_blank_ms))
    return screens


def trigger_codes() -> dict[str, int]:
    """Build the table of trigger codes. The tens give operation and size, and the units how far the answer is off."""
    tens = {
        "addition/small": 20,
        "addition/large": 30,
        "subtraction/small": 40,
        "subtraction/large": 50,
        "multiplication/small": 60,
        "multiplication/large": 70,
        "division/small": 80,
        "division/large": 90,
    }
    codes = {"operand1": 11, "operator": 12, "operand2": 13}
    for kind, base in tens.items():
        for distance in range(LARGEST_CODED_DISTANCE + 1):
            codes[f"{kind}/off_by_{distance}"] = base + distance
    return with_practice(codes)


def plan_run(run: Run[Settings, Row]) -> Plan:
    """Plan the trials, before the window opens."""
    return make_plan(run.settings, run.seed, run.listed)


TASK = Task(
    name="arithmetic",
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
