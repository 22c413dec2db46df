"""Arithmetic verification: is `7 × 8 = 54` right?"""

from collections.abc import Sequence

from conditions.arithmetic.design import Plan, make_plan
from conditions.arithmetic.lists import PARTS, RULES, code_name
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
    dict(zip(PARTS, (11, 12, 13), strict=True))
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
    if any(one.listing.applied_to(settings).deadline_ms for one in plan.test):
        how = f"{how} {text('deadline')}"
    instructions = "instructions_short" if settings.short_instructions else "instructions"
    body = text("instructions_sequential" if settings.sequential else instructions, how=how)
    booth.page(text("title"), body, example(booth.layout, settings) if settings.for_children else ())

    def practice_trial(problem: Problem) -> Row:
        row, own = trial(booth, run, problem, block=None), problem.listing.applied_to(settings)
        give_verdict(booth, row, own.feedback_ms, too_slow=row.response is None)
        booth.show(timed("blank", ms=own.blank_after_ms), after=row)
        return row

    practise(booth, run, plan.practice, practice_trial, saved=run.saved)
    for index, problem in still_to_test(booth, run, plan.test, saved=run.saved, how=how):
        bar = booth.layout.progress_bar(index / len(plan.test)) if settings.progress_bar else ()
        block = index // plan.block_length + 1 if problem.listing.block is None else problem.listing.block
        row = trial(booth, run, problem, block=block, bar=bar)
        booth.show(timed("blank", ms=problem.listing.applied_to(settings).blank_after_ms), backdrop=bar, after=row)


def trial(
    booth: Booth, run: Run[Settings, Row], problem: Problem, block: int | None, bar: Sequence[Element] = ()
) -> Row:
    settings, size = problem.listing.applied_to(run.settings), booth.stimulus_size
    jitter_ms = stream(run.seed, "fixation", len(run.saved)).uniform(0, settings.fixation_jitter_ms)
    screens: list[Screen] = [timed("fixation", FIXATION, ms=settings.fixation_ms + jitter_ms)]
    if settings.sequential:
        for name, part in zip(PARTS, problem.parts, strict=False):
            screens.append(
                timed(name.rstrip("12"), Text(part, size=size), ms=settings.part_ms, trigger=booth.code(name))
            )
            screens.append(timed("blank", ms=settings.part_blank_ms))

    code, limit_ms = booth.code(code_name(problem, settings)), settings.deadline_ms or None
    choices = booth.layout.either(settings, buttons=settings.buttons)
    answer = booth.ask(
        *screens,
        prompt("stimulus", to_judge(problem, settings, size), limit_ms=limit_ms, trigger=code, lit=True),
        choices=choices,
        expected="F" if problem.off_by else "T",
        about=problem,
        backdrop=(*bar, *choices.buttons),
    )
    return booth.record(make_row(problem, settings, response=answer.value, block=block), answer)


def plan_run(run: Run[Settings, Row]) -> Plan:
    return make_plan(run.settings, run.seed, run.listed)


TASK = Task(
    name="arithmetic",
    settings=Settings,
    codes=CODES,
    plan=plan_run,
    procedure=procedure,
    results=results,
    model=model,
    heaviest=heaviest,
    lists=RULES,
    highlights=highlights,
)

if __name__ == "__main__":
    launch(TASK.name)
