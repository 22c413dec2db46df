"""The procedure: is the digit odd or even? Change it into your own task.

After each change, `numbooth simulate` finds most mistakes in a second, and names their file and line.
"""

from collections.abc import Sequence

from analysis.summary import Scored, first_run
from experiments.booth.booth import Booth
from experiments.booth.card import Card, amount, percent
from experiments.booth.layout import FIXATION, Layout
from experiments.booth.model_input import Reply, Responder
from experiments.booth.screens import Choices, Element, Text, prompt, timed
from experiments.booth.triggers import with_practice
from experiments.task import Person, Run, Task

from .design import NAME, Plan, Row, Settings, make_plan

# Trigger codes, from 1 to 99. In practice they are 100 higher. Numbooth adds those for the responses.
CODES = with_practice({"odd": 11, "even": 12})


def procedure(booth: Booth, run: Run[Settings, Row], plan: Plan) -> None:
    settings, text = run.settings, run.text
    how = booth.layout.how_to_answer(answers(booth.layout, settings))
    booth.page(text("title"), text("instructions", how=how))

    # `run.saved` holds the rows so far. Skipping that many trials is all that resuming takes.
    with booth.practice():
        for digit in plan.practice[len(run.saved) :]:
            row = trial(booth, settings, digit)
            booth.show(timed("feedback", *booth.layout.verdict(bool(row.correct)), ms=settings.feedback_ms), after=row)
    booth.page(text("test_title"), text("test_body"))
    for digit in plan.test[len(run.saved) - len(plan.practice) :]:
        trial(booth, settings, digit)


def trial(booth: Booth, settings: Settings, digit: int) -> Row:
    shown, truth = Text(str(digit), size=booth.stimulus_size), parity(digit)
    choices = answers(booth.layout, settings)
    answer = booth.ask(
        timed("fixation", FIXATION, ms=settings.fixation_ms),
        # `lit` makes the photodiode patch white.
        prompt("stimulus", shown, limit_ms=settings.limit_ms, trigger=booth.code(truth), lit=True),
        choices=choices,
        expected=truth,
        about=digit,  # All that the model participant below gets to see.
        backdrop=choices.buttons,
    )
    return booth.record(Row(digit=digit, response=answer.value), answer)


def parity(digit: int) -> str:
    return "odd" if digit % 2 else "even"


def answers(layout: Layout, settings: Settings) -> Choices[str]:
    """Each by key, click or button box."""
    odd = layout.side("left", "odd", key=settings.odd_key, label=layout.text("odd"))
    even = layout.side("right", "even", key=settings.even_key, label=layout.text("even"))
    return Choices((odd, even))


def results(run: Run[Settings, Row], plan: Plan, scored: Scored) -> Card:
    """The participant's result screen, from the scores in scoring.py."""
    text, score = run.text, first_run(scored)
    tiles = [
        (percent(text, score["accuracy_pct"]), text("accuracy")),
        (amount(text, score["mean_rt_ms"], " ms"), text("mean_time")),
    ]
    return Card(text("results_title"), text("results_body"), tiles)


def model(person: Person) -> Responder:
    """A model participant, for rehearsals. `traits` are the same in each of their runs, and `noise` is not."""
    usual_ms = person.traits.gauss(600, 60)

    def reply(digit: int) -> Reply:
        slips = person.noise.random() < 0.05
        return Reply(parity(digit + 1 if slips else digit), rt_ms=usual_ms * person.noise.lognormvariate(0, 0.15))

    return reply


def heaviest(layout: Layout, size: float, run: Run[Settings, Row], plan: Plan) -> Sequence[Element]:
    """The fullest screen. It must fit the window, and `numbooth check` times it."""
    return [Text(str(max(plan.test)), size=size), *answers(layout, run.settings).buttons]


def plan_run(run: Run[Settings, Row]) -> Plan:
    return make_plan(run.settings, run.seed)


TASK = Task(
    name=NAME,
    settings=Settings,
    codes=CODES,
    plan=plan_run,
    procedure=procedure,
    results=results,
    model=model,
    heaviest=heaviest,
)
