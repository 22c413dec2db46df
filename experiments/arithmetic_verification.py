"""Arithmetic verification: is `7 × 8 = 54` right?"""

from collections.abc import Sequence

from conditions.arithmetic.design import Plan, make_plan
from conditions.arithmetic.problem import SYMBOLS, Problem, Row, make_row
from conditions.arithmetic.settings import Settings
from conditions.seeds import stream
from experiments.booth.booth import Booth
from experiments.booth.layout import FIXATION
from experiments.booth.screens import Element, Screen, Text, prompt, timed
from experiments.booth.triggers import with_practice
from experiments.cli import launch
from experiments.phases import give_verdict, practise, still_to_test
from experiments.support.arithmetic import example, heaviest, highlights, model, results, to_judge
from experiments.task import Run, Task

# A stimulus code's tens give operation and size, and its units the distance, with 9 for anything further.
CODES = with_practice(
    {"operand1": 11, "operator": 12, "operand2": 13}
    | {
        f"{operation}/{size}/off_by_{distance}": 20 * (place + 1) + tens + distance
        for place, operation in enumerate(SYMBOLS)
        for size, tens in (("small", 0), ("large", 10))
        for distance in range(10)
    }
)


def procedure(booth: Booth, run: Run[Settings, Row], plan: Plan) -> None:
    settings, text = run.settings, run.text
    how = booth.layout.how_to_answer(booth.layout.either(settings, buttons=settings.buttons))
    instructions = "instructions_short" if settings.short_instructions else "instructions"
    body = text("instructions_sequential" if settings.sequential else instructions, how=how)
    booth.page(text("title"), body, example(booth.layout, settings) if settings.for_children else ())

    def practice_trial(problem: Problem) -> Row:
        row = give_verdict(booth, trial(booth, run, problem, block=None), settings.feedback_ms)
        booth.show(timed("blank", ms=settings.blank_after_ms), after=row)
        return row

    practise(booth, run, plan.practice, practice_trial, saved=run.saved)
    for index, problem in still_to_test(booth, run, plan.test, saved=run.saved, how=how):
        bar = booth.layout.progress_bar(index / len(plan.test)) if settings.progress_bar else ()
        row = trial(booth, run, problem, block=index // plan.block_length + 1, bar=bar)
        booth.show(timed("blank", ms=settings.blank_after_ms), backdrop=bar, after=row)


def trial(
    booth: Booth, run: Run[Settings, Row], problem: Problem, block: int | None, bar: Sequence[Element] = ()
) -> Row:
    settings, size = run.settings, booth.stimulus_size
    jitter_ms = stream(run.seed, "fixation", len(run.saved)).uniform(0, settings.fixation_jitter_ms)
    screens: list[Screen] = [timed("fixation", FIXATION, ms=settings.fixation_ms + jitter_ms)]
    if settings.sequential:
        for name, part in zip(("operand1", "operator", "operand2"), problem.parts, strict=False):
            screens.append(
                timed(name.rstrip("12"), Text(part, size=size), ms=settings.part_ms, trigger=booth.code(name))
            )
            screens.append(timed("blank", ms=settings.part_blank_ms))

    large = problem.is_large(settings.small_max_sum)
    code = booth.code(f"{problem.operation}/{'large' if large else 'small'}/off_by_{min(9, abs(problem.off_by))}")
    choices = booth.layout.either(settings, buttons=settings.buttons)
    answer = booth.ask(
        *screens,
        prompt("stimulus", to_judge(problem, settings, size), trigger=code, lit=True),
        choices=choices,
        expected="F" if problem.off_by else "T",
        about=problem,
        backdrop=(*bar, *choices.buttons),
    )
    row = make_row(
        problem,
        response=answer.value,
        block=block,
        small_max_sum=settings.small_max_sum,
        sequential=settings.sequential,
    )
    return booth.record(row, answer)


def plan_run(run: Run[Settings, Row]) -> Plan:
    return make_plan(run.settings, run.seed, run.conditions)


TASK = Task(
    name="arithmetic",
    settings=Settings,
    codes=CODES,
    plan=plan_run,
    procedure=procedure,
    results=results,
    model=model,
    heaviest=heaviest,
    takes_conditions=True,
    highlights=highlights,
)

if __name__ == "__main__":
    launch(TASK.name)
