"""Eucalculia, relational mode: answer questions about flashed pairs, and then questions about those answers.

The questions come in four layers:

0. Two quantities flash side by side and are masked. A yes-or-no question follows, such as "Left larger?".
1. After two pairs, the participant types a number that is worked out from them, such as the sum of all four.
2. After two such numbers, a yes-or-no question is about those, such as "Is the first larger?".
3. After two such answers, a yes-or-no question is about those, such as "Were they the same?".

A cycle ends with a question of the deepest layer in use. Each new layer is first taught, with an example and a practice
cycle. A wrong answer is followed by a self-paced review. In training, the flashes get shorter and the quantities larger
as the participant improves, from day to day.
"""

from collections.abc import Sequence
from dataclasses import replace

from conditions.config.wording import Wording
from conditions.eucalculia.drawing import Quantity
from conditions.relational.design import Plan, make_plan, pair_of, rows_asked_about
from conditions.relational.questions import check_wording
from conditions.relational.row import Row
from conditions.relational.settings import Settings
from experiments import eucalculia
from experiments.booth.booth import Answer, Booth
from experiments.booth.layout import FIXATION
from experiments.booth.screens import Figure, Screen, Text, prompt, timed
from experiments.booth.triggers import with_practice
from experiments.cli import launch
from experiments.support.relational import EXAMPLE_PAIRS, heaviest, model, results
from experiments.task import Run, Task

# The tens of a question's code give its layer, and the units its right answer.
CODES = with_practice(
    {
        "pair": 5,
        "layer1/number": 23,
        "layer0/yes": 11,
        "layer0/no": 12,
        "layer2/yes": 31,
        "layer2/no": 32,
        "layer3/yes": 41,
        "layer3/no": 42,
    }
)
ANSWER_NAMES = {"Y": "yes", "N": "no"}

RelationalRun = Run[Settings, Row]


def procedure(booth: Booth, run: RelationalRun, plan: Plan) -> None:
    """Give the instructions, teach each layer that is new to the participant, and run the test cycles."""
    settings = run.settings
    text = run.text
    how_to_answer = booth.layout.how_to_answer(booth.layout.either(settings, yes_no=True))
    instructions = text("instructions" if settings.depth > 0 else "instructions_pairs_only", how=how_to_answer)
    eucalculia.give_instructions(booth, run, instructions)

    new_layers = plan.layers_to_teach()
    with booth.practice():
        for layer in new_layers:
            show_lesson(booth, text, layer)
            run_cycle(booth, run, plan, depth=layer)
    if new_layers:
        booth.page(text("test_title"), text("test_body"))

    for _ in range(plan.cycles_left(run.saved)):
        run_cycle(booth, run, plan, settings.depth)


def show_lesson(booth: Booth, text: Wording, layer: int) -> None:
    """Explain a layer. The lesson on layer 0 shows one pair, and the lesson on layer 1 shows two."""
    layer_name = text(f"layer_{layer}")
    illustration = place_pairs(EXAMPLE_PAIRS[: layer + 1]) if layer <= 1 else []
    booth.page(f"{text('practice_title')}: {layer_name}", text(f"lesson_{layer}"), illustration)


def run_cycle(booth: Booth, run: RelationalRun, plan: Plan, depth: int) -> None:
    """Ask the questions of one cycle, each with its feedback."""
    cycle_number = run.saved[-1].cycle + 1 if run.saved else 1
    for unanswered in plan.cycle(cycle_number, depth, run.text):
        row = run_trial(booth, run, unanswered)
        plan.take(row)
        give_feedback(booth, run, row)


def run_trial(booth: Booth, run: RelationalRun, row: Row) -> Row:
    """Ask the question of an unanswered row, and record the row with its answer."""
    screens = [*screens_before_question(booth, run.settings, row), question_screen(booth, run.text, row)]
    answer: Answer[int] | Answer[str]
    if row.layer == 1:
        keypad = booth.layout.keypad(2, int, buttons=run.settings.keypad)
        answer = booth.ask(*screens, choices=keypad, expected=int(row.truth), about=row)
    else:
        yes_or_no = booth.layout.either(run.settings, yes_no=True, arrows=True)
        answer = booth.ask(*screens, choices=yes_or_no, expected=row.truth, about=row)

    row = replace(row, response=str(answer.value))
    if row.layer == 0:
        shown_ms, was_steady = answer.exposure("stimulus")
        row = replace(row, exposure_shown_ms=shown_ms, flash_ok=was_steady)
    return booth.record(row, answer)


def screens_before_question(booth: Booth, settings: Settings, row: Row) -> list[Screen]:
    """Make the fixation cross and, at layer 0, the masked flash. The question is withheld until the pair has gone."""
    if row.layer == 0 and row.exposure_ms:
        code = booth.code("pair")
        return eucalculia.masked_flash(
            settings, pair_of(row), size=booth.stimulus_size, exposure_ms=row.exposure_ms, code=code, listen=False
        )
    return [timed("fixation", FIXATION, ms=settings.fixation_ms)]


def question_screen(booth: Booth, text: Wording, row: Row) -> Screen:
    """Make the screen with the layer's name and the question. Any words before a colon go above the question."""
    lines = [Text(text(f"layer_{row.layer}"), y=0.33, size=0.03, colour="accent", bold=True, box=(1.1, 0.08))]
    before_colon, colon, after_colon = row.question.partition(": ")
    if colon:
        lines.append(Text(before_colon + colon, y=0.19, colour="muted", box=(1.1, 0.12)))
    lines.append(Text(after_colon or before_colon, y=0.03, size=0.04, box=(1.15, 0.18)))

    right_answer = ANSWER_NAMES.get(row.truth, "number")
    return prompt("question", *lines, trigger=booth.code(f"layer{row.layer}/{right_answer}"), lit=True)


def give_feedback(booth: Booth, run: RelationalRun, row: Row) -> None:
    """Give the verdict or a review. A review has the right answer and what it rests on, since later trials need it."""
    text = run.text
    correction = text(
        "review_answer", truth=answer_in_words(text, row.truth), response=answer_in_words(text, row.response)
    )
    if row.layer >= 2:
        earlier_answers = text("earlier", first=answer_in_words(text, row.r1), second=answer_in_words(text, row.r2))
        review = f"{row.question}\n\n{earlier_answers}\n\n{correction}"
        illustration = []
    else:
        pair_rows = [row] if row.layer == 0 else rows_asked_about(row.cycle, row.layer, run.saved)
        review = f"{row.question}\n{correction}"
        illustration = place_pairs([pair_of(pair_row) for pair_row in pair_rows])
    eucalculia.give_feedback(booth, run, row, review, illustration)


def answer_in_words(text: Wording, answer: str | None) -> str:
    """Write Y and N as YES and NO in the participant's language. A number stays as it is."""
    if answer in ANSWER_NAMES:
        return text(ANSWER_NAMES[answer]).upper()
    return str(answer)


def place_pairs(pairs: Sequence[Sequence[Quantity]]) -> list[Figure]:
    """Lay out one pair under a page's text, or two smaller pairs with the first above the second."""
    if len(pairs) == 1:
        return eucalculia.place_quantities(pairs[0], size=0.38, y=-0.11)
    upper = eucalculia.place_quantities(pairs[0], size=0.22, y=0.0)
    lower = eucalculia.place_quantities(pairs[1], size=0.22, y=-0.235)
    return upper + lower


def plan_run(run: RelationalRun) -> Plan:
    """Check the questions' wording, and find the level and the exposure at which this run goes on."""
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
