"""The procedure: is the digit odd or even? Change it into your own task.

After a fixation cross, the participant sees a digit, and answers odd or even before the time runs out. Practice comes
first, and only practice has feedback.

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
    """Give the instructions, the practice and the test."""
    settings = run.settings
    text = run.text  # It looks a string up in en.toml, or in the file of the run's language.
    how = booth.layout.how_to_answer(answer_choices(booth.layout, settings))
    booth.page(text("title"), text("instructions", how=how))

    # `run.saved` holds the rows so far. Skipping that many trials is all that resuming takes.
    trials_done = len(run.saved)
    with booth.practice():
        for digit in plan.practice[trials_done:]:
            row = present_trial(booth, settings, digit)
            verdict = booth.layout.verdict(bool(row.correct))
            booth.show(timed("feedback", *verdict, ms=settings.feedback_ms), after=row)

    booth.page(text("test_title"), text("test_body"))
    test_trials_done = len(run.saved) - len(plan.practice)
    for digit in plan.test[test_trials_done:]:
        present_trial(booth, settings, digit)


def present_trial(booth: Booth, settings: Settings, digit: int) -> Row:
    """Show the fixation cross and the digit, take the answer, and save the row."""
    shown = Text(str(digit), size=booth.stimulus_size)
    truth = parity(digit)
    choices = answer_choices(booth.layout, settings)
    answer = booth.ask(
        timed("fixation", FIXATION, ms=settings.fixation_ms),
        # A prompt lasts until the answer or its limit. `lit` makes the photodiode patch white.
        prompt("stimulus", shown, limit_ms=settings.limit_ms, trigger=booth.code(truth), lit=True),
        choices=choices,
        expected=truth,
        about=digit,  # All that the model participant below gets to see.
        backdrop=choices.buttons,  # The buttons lie under both screens.
    )
    return booth.record(Row(digit=digit, response=answer.value), answer)


def parity(digit: int) -> str:
    """Return the right answer for a digit."""
    return "odd" if digit % 2 else "even"


def answer_choices(layout: Layout, settings: Settings) -> Choices[str]:
    """Make the two answers. Each can be given by key, by click or on a button box."""
    odd = layout.side("left", "odd", key=settings.odd_key, label=layout.text("odd"))
    even = layout.side("right", "even", key=settings.even_key, label=layout.text("even"))
    return Choices((odd, even))


def results(run: Run[Settings, Row], plan: Plan, scored: Scored) -> Card:
    """Make the participant's result screen, from the scores in scoring.py."""
    text = run.text
    score = first_run(scored)
    # Each tile is a figure and its label.
    tiles = [
        (percent(text, score["accuracy_pct"]), text("accuracy")),
        (amount(text, score["mean_rt_ms"], " ms"), text("mean_time")),
    ]
    return Card(text("results_title"), text("results_body"), tiles)


def model(person: Person) -> Responder:
    """Make a model participant, for simulations: a function that is given each trial's `about`, and replies.

    `person.traits` draws the same numbers in each of this participant's runs, and `person.noise` draws new ones.
    """
    usual_ms = person.traits.gauss(600, 60)

    def reply(digit: int) -> Reply:
        slips = person.noise.random() < 0.05  # A slip gives the parity of the next digit, which is the wrong answer.
        rt_ms = usual_ms * person.noise.lognormvariate(0, 0.15)
        return Reply(parity(digit + 1 if slips else digit), rt_ms=rt_ms)

    return reply


def heaviest(layout: Layout, size: float, run: Run[Settings, Row], plan: Plan) -> Sequence[Element]:
    """Return the fullest screen. It must fit the window, and `numbooth check` times how long it takes to draw."""
    largest = Text(str(max(plan.test)), size=size)
    return [largest, *answer_choices(layout, run.settings).buttons]


def plan_run(run: Run[Settings, Row]) -> Plan:
    """Plan the trials, before the window opens."""
    return make_plan(run.settings, run.seed)


# Numbooth finds the parts of the task here.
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
