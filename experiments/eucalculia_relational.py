"""Eucalculia, relational mode: questions about flashed pairs, about those answers, and about those."""

from collections.abc import Sequence
from dataclasses import replace

from conditions.eucalculia.drawing import Quantity
from conditions.relational.design import Plan, make_plan, quantities, sources
from conditions.relational.questions import check_wording
from conditions.relational.row import Row
from conditions.relational.settings import Settings
from experiments import eucalculia
from experiments.booth.booth import Answer, Booth
from experiments.booth.layout import FIXATION
from experiments.booth.screens import Figure, Text, prompt, timed
from experiments.booth.triggers import with_practice
from experiments.cli import launch
from experiments.support.relational import EXAMPLE_PAIRS, heaviest, model, results
from experiments.task import Run, Task

# A question's tens give its layer, and its units the right answer.
CODES = with_practice(
    {"pair": 5, "layer1/number": 23}
    | {
        f"layer{layer}/{truth}": 10 * (layer + 1) + unit
        for layer in (0, 2, 3)
        for unit, truth in ((1, "yes"), (2, "no"))
    }
)
ANSWER_NAMES = {"Y": "yes", "N": "no"}
RelationalRun = Run[Settings, Row]


def procedure(booth: Booth, run: RelationalRun, plan: Plan) -> None:
    settings, text = run.settings, run.text
    how = booth.layout.how_to_answer(booth.layout.either(settings, yes_no=True))
    eucalculia.introduce(booth, run, text("instructions" if settings.depth else "instructions_pairs_only", how=how))

    lessons = plan.layers_to_teach()
    with booth.practice():
        for layer in lessons:
            examples = illustrate(EXAMPLE_PAIRS[: layer + 1] if layer < 2 else [])
            booth.page(f"{text('practice_title')}: {text(f'layer_{layer}')}", text(f"lesson_{layer}"), examples)
            cycle(booth, run, plan, depth=layer)
    if lessons:
        booth.page(text("test_title"), text("test_body"))
    for _ in range(plan.cycles_left(run.saved)):
        cycle(booth, run, plan, settings.depth)


def cycle(booth: Booth, run: RelationalRun, plan: Plan, depth: int) -> None:
    number = run.saved[-1].cycle + 1 if run.saved else 1
    for unanswered in plan.cycle(number, depth, run.text):
        row = trial(booth, run, unanswered)
        plan.take(row)
        give_feedback(booth, run, row)


def trial(booth: Booth, run: RelationalRun, row: Row) -> Row:
    settings, layout = run.settings, booth.layout
    if row.layer == 0 and row.exposure_ms:
        # The question is withheld until both quantities have gone.
        size, code = booth.stimulus_size, booth.code("pair")
        screens = eucalculia.masked_flash(
            settings, quantities(row), size=size, exposure_ms=row.exposure_ms, code=code, listen=False
        )
    else:
        screens = [timed("fixation", FIXATION, ms=settings.fixation_ms)]
    code = booth.code(f"layer{row.layer}/{ANSWER_NAMES.get(row.truth, 'number')}")
    name = Text(run.text(f"layer_{row.layer}"), y=0.33, size=0.03, colour="accent", bold=True, box=(1.1, 0.08))
    screens.append(prompt("question", name, *question(row.question), trigger=code, lit=True))
    answer: Answer[int] | Answer[str]
    if row.layer == 1:
        answer = booth.ask(*screens, choices=layout.keypad(2, int), expected=int(row.truth), about=row)
    else:
        yes_or_no = layout.either(settings, yes_no=True, arrows=True)
        answer = booth.ask(*screens, choices=yes_or_no, expected=row.truth, about=row)
    row = replace(row, response=str(answer.value))
    if row.layer == 0:
        shown_ms, steady = answer.exposure("stimulus")
        row = replace(row, exposure_shown_ms=shown_ms, flash_ok=steady)
    return booth.record(row, answer)


def question(wording: str) -> list[Text]:
    lead, colon, rest = wording.partition(": ")
    above = [Text(lead + colon, y=0.19, colour="muted", box=(1.1, 0.12))] if colon else []
    return [*above, Text(rest or lead, y=0.03, size=0.04, box=(1.15, 0.18))]


def give_feedback(booth: Booth, run: RelationalRun, row: Row) -> None:
    """A review gives the right answer and what it rests on, so that it can be carried forward."""
    text = run.text

    def spoken(answer: str | None) -> str:
        return text(ANSWER_NAMES[answer]).upper() if answer in ANSWER_NAMES else str(answer)

    lines = [row.question, text("review_answer", truth=spoken(row.truth), response=spoken(row.response))]
    if row.layer >= 2:
        lines.insert(1, text("earlier", first=spoken(row.r1), second=spoken(row.r2)))
        eucalculia.feedback(booth, run, row, "\n\n".join(lines), [])
    else:
        pairs = sources(row, run.saved) if row.layer == 1 else [row]
        eucalculia.feedback(booth, run, row, "\n".join(lines), illustrate([quantities(pair) for pair in pairs]))


def illustrate(pairs: Sequence[Sequence[Quantity]]) -> list[Figure]:
    """One pair, or two with the first above."""
    if len(pairs) == 1:
        return eucalculia.figures(pairs[0], 0.38, y=-0.11)
    return [
        figure for pair, y in zip(pairs, (0.0, -0.235), strict=False) for figure in eucalculia.figures(pair, 0.22, y)
    ]


def plan_run(run: RelationalRun) -> Plan:
    check_wording(run.text)
    return eucalculia.plan_from_history(
        run, lambda earlier: make_plan(run.settings, run.seed, earlier, saved=run.saved, attempt=run.attempt)
    )


TASK = Task(
    name="relational",
    settings=Settings,
    codes=CODES,
    plan=plan_run,
    procedure=procedure,
    results=results,
    model=model,
    heaviest=heaviest,
)

if __name__ == "__main__":
    launch(TASK.name)
