"""Symbolic number comparison: the closer two digits are, the longer it takes to pick the larger."""

from collections.abc import Sequence

from conditions.comparison import Pair, Plan, Row, Settings, make_plan

from analysis.summary import Scored, first_run
from experiments.booth.booth import Booth
from experiments.booth.card import Card, amount, percent
from experiments.booth.layout import FIXATION, Layout
from experiments.booth.model_input import Reply, Responder
from experiments.booth.screens import Choices, Element, Option, Text, prompt, timed
from experiments.booth.triggers import with_practice
from experiments.cli import launch
from experiments.task import Person, Run, Task

CODES = with_practice({f"distance/{distance}": distance for distance in range(1, 9)})


def procedure(booth: Booth, run: Run[Settings, Row], plan: Plan) -> None:
    settings, text = run.settings, run.text
    left, right = (booth.layout.key_name(key) for key in (settings.left_key, settings.right_key))
    booth.page(text("title"), text("instructions", left=left, right=right))
    # Skipping as many trials as are saved is all that resuming takes.
    with booth.practice():
        for pair in plan.practice[len(run.saved) :]:
            row = trial(booth, settings, pair)
            booth.show(timed("feedback", *booth.layout.verdict(bool(row.correct)), ms=settings.feedback_ms), after=row)
    booth.page(text("test_title"), text("test_body"))
    for pair in plan.test[len(run.saved) - len(plan.practice) :]:
        trial(booth, settings, pair)


def trial(booth: Booth, settings: Settings, pair: Pair) -> Row:
    left, right = pair
    answer = booth.ask(
        timed("fixation", FIXATION, ms=settings.fixation_ms),
        prompt("stimulus", *digits(pair, booth.stimulus_size), trigger=booth.code(f"distance/{abs(left - right)}")),
        choices=Choices((Option("L", (settings.left_key,)), Option("R", (settings.right_key,)))),
        expected="L" if left > right else "R",
        about=pair,
    )
    row = Row(left_digit=left, right_digit=right, response=answer.value, distance=abs(left - right))
    return booth.record(row, answer)


def digits(pair: Pair, size: float) -> list[Text]:
    return [Text(str(digit), x=side * 1.5 * size, size=size) for digit, side in zip(pair, (-1, 1), strict=True)]


def results(run: Run[Settings, Row], plan: Plan, scored: Scored) -> Card:
    text, score = run.text, first_run(scored)
    tiles = [
        (percent(text, score["accuracy_pct"]), text("accuracy")),
        (amount(text, score["distance_effect_ms"], " ms"), text("distance_effect")),
    ]
    return Card(text("results_title"), text("results_body"), tiles)


def model(person: Person) -> Responder:
    slope_ms = person.traits.gauss(20, 4)

    def reply(pair: Pair) -> Reply:
        says_left = (pair[0] > pair[1]) != (person.noise.random() < 0.04)
        return Reply("L" if says_left else "R", 620 - slope_ms * abs(pair[0] - pair[1]) + person.noise.gauss(0, 60))

    return reply


def heaviest(layout: Layout, size: float, run: Run[Settings, Row], plan: Plan) -> Sequence[Element]:
    return digits((8, 9), size)


def plan_run(run: Run[Settings, Row]) -> Plan:
    return make_plan(run.settings, run.seed)


TASK = Task("comparison", Settings, CODES, plan_run, procedure, results, model, heaviest)

if __name__ == "__main__":
    launch(TASK.name)
