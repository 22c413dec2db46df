"""Operation span: the parts of its screens, its model participant and its result screen."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from analysis.ospan import SUM_CRITERION_PCT, letters_in_place
from analysis.summary import Scored, first_run
from conditions.config.wording import Wording
from conditions.listing import Listable
from conditions.ospan.design import Plan, Set
from conditions.ospan.row import BLANK, Row
from conditions.ospan.settings import Settings
from conditions.ospan.sums import Sum
from experiments.booth.card import Card, Tile, amount, percent
from experiments.booth.layout import Layout
from experiments.booth.model_input import Reply
from experiments.booth.screens import Button, Element, ItemSequence, Option, Text, TimeBar
from experiments.task import Person, Run

TIME_BAR = TimeBar(x=0, y=-0.2, width=0.74, height=0.012, colour="accent")
MAX_GRID_ROWS = 3
MIN_GRID_COLUMNS = 4
EDITING_BUTTONS_Y = -0.37  # Blank, Undo and Done.


def problem_text(sum_: Sum, settings: Settings, size: float) -> Text:
    """Write out a sum. With two screens, a question mark stands for the proposed answer."""
    right_side = "?" if settings.two_screens else sum_.shown
    return Text(f"{sum_.problem} = {right_side}", size=size)


def proposed_answer(sum_: Sum, size: float) -> Text:
    """Write the answer that is judged on the second of two screens."""
    return Text(str(sum_.shown), size=size)


def time_bar(settings: Settings, limit_ms: int | None) -> list[Element]:
    """Return the bar that shows the time left for a sum, or nothing where there is to be none."""
    return [TIME_BAR] if settings.time_bar and limit_ms else []


def recall_title(layout: Layout) -> Text:
    """Write the question above the grid of letters."""
    return Text(layout.text("recall_title"), y=0.4, size=0.028, box=(1.15, 0.08))


def recall_grid(layout: Layout, settings: Settings) -> ItemSequence[str]:
    """Make the grid of letters, with Blank, Undo and Done.

    There is room to enter every letter, so that nothing gives the set's length away.
    """
    columns = max(MIN_GRID_COLUMNS, math.ceil(len(settings.letters) / MAX_GRID_ROWS))
    middle_column = (columns - 1) / 2
    options = []
    for index, letter in enumerate(settings.letters):
        row, column = divmod(index, columns)
        button = Button(letter, x=(column - middle_column) * 0.16, y=0.1 - row * 0.135, width=0.14, height=0.115)
        options.append(Option(letter, (letter.lower(),), button, once=True))

    hint = layout.key_name("space") if settings.key_hints else ""
    blank = Button(layout.text("blank"), x=-0.29, y=EDITING_BUTTONS_Y, width=0.26, height=0.1, hint=hint)
    options.append(Option(BLANK, ("space", "minus"), blank))

    undo, done = layout.editing(y=EDITING_BUTTONS_Y, undo_x=0, done_x=0.29, hints=settings.key_hints)
    echo = Text("  ", y=0.26, size=0.045, colour="accent", box=(1.15, 0.1))
    lengths = (0, len(settings.letters))
    return ItemSequence(tuple(options), done=done, undo=undo, lengths=lengths, echo=echo, separator="")


def elements_of_set(letter_set: Set, layout: Layout, settings: Settings, size: float) -> list[Element]:
    """List what a set shows, so that it can be built before the set begins."""
    letters = [Text(letter, size=size) for letter in letter_set.letters]
    sum_texts = _sum_texts(letter_set, settings, size)
    return [recall_title(layout), *recall_grid(layout, settings).buttons, *letters, *sum_texts]


def _sum_texts(letter_set: Set, settings: Settings, size: float) -> list[Text]:
    texts = []
    for sum_ in letter_set.sums:
        texts.append(problem_text(sum_, settings, size))
        if settings.two_screens:
            texts.append(proposed_answer(sum_, size))
    return texts


def feedback_after_set(run: Run[Settings, Row], recall: Row) -> list[Text]:
    """Say how many letters were in place, and how the sums went in this set and in this stage so far."""
    in_place = letters_in_place(recall.presented or "", recall.recalled or "")
    about_letters = run.text("feedback_letters", right=sum(in_place), total=len(in_place))
    lines = [Text(about_letters, y=0.05, size=0.034, box=(1.15, 0.1))]

    sum_rows = [row for row in run.saved if row.kind == "sum" and row.stage == recall.stage]
    if sum_rows:
        errors_in_set = sum(row.set == recall.set and not row.correct for row in sum_rows)
        right_so_far = sum(bool(row.correct) for row in sum_rows)
        about_sums = run.text("feedback_sums", errors=errors_in_set, percent=100 * right_so_far // len(sum_rows))
        lines.append(Text(about_sums, y=-0.07, colour="muted", box=(1.15, 0.1)))
    return lines


def heaviest(layout: Layout, size: float, run: Run[Settings, Row], plan: Plan) -> Sequence[Element]:
    """Return the grid of letters together with the run's longest sum."""
    sum_texts = []
    for letter_set in plan.sets:
        sum_texts += _sum_texts(letter_set, run.settings, size)
    longest = max(sum_texts, key=lambda sum_text: len(sum_text.text))
    return (*recall_grid(layout, run.settings).buttons, TIME_BAR, longest)


@dataclass(frozen=True)
class Solve(Listable):
    """Tells the model participant that it sees a sum to work out."""

    sum: Sum
    and_judge: bool = False  # Whether the same screen proposes an answer.


@dataclass(frozen=True)
class Rememberer:
    """Answers as a participant who can hold only so many letters, and who keeps the first and last ones best."""

    capacity: float  # In letters.
    solve_ms: float
    error_rate: float  # On the sums, from 0 to 1.
    noise: Random

    def __call__(self, about: Solve | Sum | Set) -> Reply:
        if isinstance(about, Set):
            return Reply(self._recall(about.letters), self.noise.uniform(700, 1500))
        if isinstance(about, Sum):  # The second of two screens.
            return Reply([self._judge(about)], self.noise.uniform(600, 1100))
        rt_ms = self.solve_ms * self.noise.lognormvariate(0, 0.3)
        if about.and_judge:
            return Reply([self._judge(about.sum)], rt_ms)
        return Reply(["continue"], rt_ms)

    def _judge(self, sum_: Sum) -> str:
        makes_error = self.noise.random() < self.error_rate
        says_true = not sum_.is_true if makes_error else sum_.is_true
        return "T" if says_true else "F"

    def _recall(self, letters: str) -> list[str]:
        strength = 0.9 * (self.capacity - len(letters)) + self.noise.gauss(0.8, 0.7)  # In log odds.
        lost_positions = []
        for position in range(len(letters)):
            chance_to_keep = 1 / (1 + math.exp(-strength - _position_advantage(position, len(letters))))
            if self.noise.random() >= chance_to_keep:
                lost_positions.append(position)

        # Half of the lost letters are half remembered, and turn up in the place of another lost letter.
        strays = [letters[position] if self.noise.random() < 0.5 else BLANK for position in lost_positions]
        misplaced = strays[1:] + strays[:1] if len(strays) > 1 else [BLANK]
        recalled = list(letters)
        for position, entry in zip(lost_positions, misplaced, strict=False):
            recalled[position] = entry
        return recalled


def _position_advantage(position: int, set_size: int) -> float:
    """Return how much better the first two letters and the last are kept, in log odds."""
    if position == 0:
        return 1.2
    if position == 1:
        return 0.5
    if position == set_size - 1:
        return 0.6
    return 0


def model(person: Person) -> Rememberer:
    """Make a model participant, whose capacity grows a little with practice."""
    traits = person.traits
    ability = person.ability
    practice_gain = 0.3 * (1 - 0.5**person.experience)
    return Rememberer(
        capacity=5.6 + 0.8 * ability + traits.gauss(0, 0.9) + practice_gain,
        solve_ms=2500 * math.exp(-0.1 * ability + traits.gauss(0, 0.15)),
        error_rate=min(0.35, 0.05 * math.exp(-0.3 * ability + traits.gauss(0, 0.5))),
        noise=person.noise,
    )


def highlights(text: Wording, score: Mapping[str, Any]) -> list[Tile]:
    """Give the letters in place, and the share of sums that were right."""
    letters = text("in_place_value", right=score["letters_in_place"], total=score["letters_total"])
    return [(letters, text("in_place")), (percent(text, score["sum_accuracy_pct"]), text("sums_right"))]


def results(run: Run[Settings, Row], plan: Plan, scored: Scored) -> Card:
    """Make the result screen, with a warning if too few sums were right."""
    text = run.text
    score = first_run(scored)
    letters_tile, sums_tile = highlights(text, score)
    letters_by_guessing = round(score["letters_total"] / len(run.settings.letters))
    return Card(
        title=text("results_title"),
        lead=text("results_body", chance=letters_by_guessing),
        tiles=[
            letters_tile,
            (amount(text, score["perfect_sets"]), text("perfect_sets")),
            (amount(text, score["longest_perfect_set"]), text("longest")),
            sums_tile,
        ],
        warning=_warning_about_sums(text, score),
        notes=[text("note_long" if run.settings.personal_deadline else "note_short")],
    )


def _warning_about_sums(text: Wording, score: Mapping[str, Any]) -> str:
    if not score["low_sum_accuracy"]:
        return ""
    # Neglecting the sums can only have flattered a good score, so a poor score gets other words.
    has_most_letters = score["letters_in_place"] > score["letters_total"] / 2
    return text("low_sums" if has_most_letters else "low_sums_and_letters", criterion=SUM_CRITERION_PCT)
