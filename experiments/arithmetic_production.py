"""Arithmetic production: what is `7 × 8`?

After a fixation cross, the participant sees a problem and types its answer, or in the `spoken` protocol says it aloud.
The problem stays until the answer, or until the deadline. With the setting `strategies`, the participant then says how
they solved it. Practice comes first, and only practice has feedback.

The problems are drawn in `conditions/production/design.py`, and scored in `analysis/production.py`.
"""

from collections.abc import Sequence

from conditions.production.design import Plan, make_plan
from conditions.production.lists import RULES, code_name
from conditions.production.problem import Problem, Row
from conditions.production.settings import Settings
from conditions.seeds import stream
from experiments.booth.booth import Booth
from experiments.booth.layout import FIXATION
from experiments.booth.screens import Element, Response, Text, prompt, timed
from experiments.booth.triggers import with_practice
from experiments.cli import launch
from experiments.phases import count_test_rows, give_practice, remaining_test_trials, show_feedback
from experiments.support.production import (
    StrategyQuestion,
    heaviest,
    highlights,
    model,
    problem_line,
    results,
    strategy_choices,
)
from experiments.task import Run, Task

CODES = with_practice(
    {
        "addition/small": 20,
        "addition/large": 30,
        "subtraction/small": 40,
        "subtraction/large": 50,
        "multiplication/small": 60,
        "multiplication/large": 70,
        "division/small": 80,
        "division/large": 90,
        "strategy": 10,
    }
)


def procedure(booth: Booth, run: Run[Settings, Row], plan: Plan) -> None:
    """Give the instructions, the practice and the test."""
    text = run.text
    how = text("how_spoken") if run.settings.spoken else text("how_typed", done=booth.layout.key_name("return"))
    booth.page(text("title"), text("instructions", how=how))

    def present_practice_trial(problem: Problem) -> Row:
        settings = problem.listing.applied_to(run.settings)  # A conditions file may give each row its own timings.
        row = present_trial(booth, run, plan, problem, block=None)
        show_feedback(booth, row, settings.feedback_ms, too_slow=row.response is None)
        booth.show(timed("blank", ms=settings.blank_after_ms), after=row)
        return row

    give_practice(booth, run, plan.practice, present_practice_trial, saved=run.saved)

    problems = remaining_test_trials(booth, run, plan.test, saved=run.saved, how=how)
    for index, problem in enumerate(problems, start=count_test_rows(run.saved)):
        settings = problem.listing.applied_to(run.settings)
        progress_bar = booth.layout.progress_bar(index / len(plan.test)) if settings.progress_bar else ()
        row = present_trial(booth, run, plan, problem, block=plan.block_of(index), backdrop=progress_bar)
        booth.show(timed("blank", ms=settings.blank_after_ms), backdrop=progress_bar, after=row)


def present_trial(
    booth: Booth,
    run: Run[Settings, Row],
    plan: Plan,
    problem: Problem,
    block: int | None,
    backdrop: Sequence[Element] = (),
) -> Row:
    """Show the fixation cross and the problem, take the answer and any strategy, and save the row."""
    settings = problem.listing.applied_to(run.settings)
    jitter_ms = stream(run.seed, "fixation", len(run.saved)).uniform(0, settings.fixation_jitter_ms)
    fixation = timed("fixation", FIXATION, ms=settings.fixation_ms + jitter_ms)
    stimulus = prompt(
        "stimulus",
        *problem_line(problem, settings, run.text, booth.stimulus_size).elements(),
        limit_ms=settings.deadline_ms or None,  # A deadline of 0 means no limit.
        trigger=booth.code(code_name(problem, settings)),
    )

    choices = way_to_answer(booth, settings, plan)
    answer = booth.ask(
        fixation,
        stimulus,
        choices=choices,
        expected=int(problem.result),
        about=problem,
        backdrop=(*backdrop, *choices.buttons),
    )
    ran_out_of_time = answer.first is None and answer.value is None
    strategy = ask_strategy(booth, run, problem, backdrop) if settings.strategies and not ran_out_of_time else None

    first_term, second_term = problem.terms
    row = Row(
        operation=problem.operation,
        operand1=problem.operand1,
        operand2=problem.operand2,
        response=answer.value,
        block=block,
        answer=problem.result,
        size=problem.size_name(settings.small_max_sum),
        tie=first_term == second_term,
        small_max_sum=settings.small_max_sum,
        submit_ms=answer.submit_ms,
        strategy=strategy,
    )
    return booth.record(row, answer)


def way_to_answer(booth: Booth, settings: Settings, plan: Plan) -> Response[int]:
    """Return the microphone or the keypad."""
    if settings.spoken:
        return booth.layout.spoken(int, experimenter_types=settings.experimenter_types)
    return booth.layout.keypad(plan.most_digits, int, buttons=settings.keypad)


def ask_strategy(booth: Booth, run: Run[Settings, Row], problem: Problem, backdrop: Sequence[Element]) -> str | None:
    """Ask how the participant solved the problem."""
    heading = Text(run.text("strategy_question"), y=0.3, size=0.035, box=(1.15, 0.1))
    question = prompt("strategy", heading, trigger=booth.code("strategy"))
    choices = strategy_choices(run.text)
    return booth.follow_up(question, choices=choices, about=StrategyQuestion(problem), backdrop=backdrop)


def plan_run(run: Run[Settings, Row]) -> Plan:
    """Plan the trials, before the window opens."""
    return make_plan(run.settings, run.seed, run.listed)


TASK = Task(
    name="production",
    settings=Settings,
    codes=CODES,
    plan=plan_run,
    procedure=procedure,
    results=results,
    model=model,
    heaviest=heaviest,
    highlights=highlights,
    lists=RULES,
    uses_microphone=lambda settings: settings.spoken,
)

if __name__ == "__main__":
    launch(TASK.name)
