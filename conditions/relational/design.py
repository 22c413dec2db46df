"""Draws the questions of the relational mode, in nested cycles.

A question of layer 0 is about a flashed pair of quantities. A question of any other layer is about the two latest
questions of the layer below. A cycle is one question of the deepest layer, with all the questions that it rests on.

For a yes-or-no question, the right answer is drawn first, and then a question that has this answer. So yes and no are
equally likely.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

from conditions.config.wording import Wording
from conditions.eucalculia.drawing import Quantity
from conditions.relational.calibration import THRESHOLD_MEASURES, calibrate
from conditions.relational.progress import RelationalProgress
from conditions.relational.questions import CATALOGUE, Question, pairs_answering
from conditions.relational.row import Row
from conditions.relational.settings import Settings
from conditions.seeds import SEED_LIMIT, stream


def cycle_layers(depth: int) -> list[int]:
    """List the layer of each trial of a cycle. At depth 2, that is [0, 0, 1, 0, 0, 1, 2]."""
    if depth == 0:
        return [0]
    shallower_cycle = cycle_layers(depth - 1)
    return [*shallower_cycle, *shallower_cycle, depth]


def pair_of(row: Row) -> tuple[Quantity, Quantity]:
    """Return the left and right quantities of a layer-0 row."""
    assert row.left and row.right and row.format and row.drawing_seed is not None
    return Quantity(row.left, row.format, row.drawing_seed), Quantity(row.right, row.format, row.drawing_seed + 1)


def rows_asked_about(cycle: int, layer: int, earlier: Sequence[Row]) -> list[Row]:
    """Return the two rows that a question of this cycle and layer is about. At layer 0 there are none."""
    layer_below = [row for row in earlier if row.cycle == cycle and row.layer == layer - 1]
    return layer_below[-2:]


@dataclass(frozen=True)
class _DrawnQuestion:
    """Holds a question and what was drawn for it. The fields after `question` are described in `Row`."""

    question: Question
    truth: str
    # Layer 0
    left: int | None = None
    right: int | None = None
    format: str | None = None
    drawing_seed: int | None = None
    exposure_ms: int | None = None
    # Layer 2
    operation1: str | None = None
    operation2: str | None = None
    threshold: int | None = None
    # Layers 2 and 3
    r1: str | None = None
    r2: str | None = None
    fallback: bool = False


@dataclass
class Plan(RelationalProgress):
    """Draws each question when it is due, from the progress so far. Give every finished row to `take`."""

    seed: int = 0
    attempt: int = 0  # How many breaks the run has had.

    @property
    def cycles_planned(self) -> int:
        """Count the whole cycles that it takes to reach the `trials` setting."""
        return math.ceil(self.settings.trials / len(cycle_layers(self.settings.depth)))

    @property
    def trials_planned(self) -> int:
        """Count the test trials."""
        return self.cycles_planned * len(cycle_layers(self.settings.depth))

    def layers_to_teach(self) -> list[int]:
        """List the layers that the participant has never met, if the tutorial is on."""
        if not self.settings.tutorial:
            return []
        return [layer for layer in range(self.settings.depth + 1) if layer not in self.layers_met]

    def cycles_left(self, saved: Sequence[Row]) -> int:
        """Count the test cycles still to do. A cycle is finished once its deepest question is answered."""
        finished = sum(row.phase == "test" and row.layer == row.depth for row in saved)
        return self.cycles_planned - finished

    def cycle(self, number: int, depth: int, text: Wording) -> Iterator[Row]:
        """Yield a cycle's rows, still unanswered. Each is drawn only when due, so it reflects the answers before it."""
        asked: list[Row] = []
        for index, layer in enumerate(cycle_layers(depth)):
            rng = stream(self.seed, "cycle", number, index, self.attempt)
            drawn = self._draw_question(layer, rows_asked_about(number, layer, asked), rng)
            row = Row(
                training=self.settings.training,
                level=self.level,
                max_value=self.max_value,
                cycle=number,
                depth=depth,
                layer=layer,
                category=drawn.question.category,
                variant=drawn.question.variant,
                question=text(drawn.question.text_key, n=drawn.threshold),
                truth=drawn.truth,
                left=drawn.left,
                right=drawn.right,
                format=drawn.format,
                drawing_seed=drawn.drawing_seed,
                exposure_ms=drawn.exposure_ms,
                operation1=drawn.operation1,
                operation2=drawn.operation2,
                threshold=drawn.threshold,
                r1=drawn.r1,
                r2=drawn.r2,
                fallback=drawn.fallback,
            )
            asked.append(row)
            yield row

    def _draw_question(self, layer: int, asked_about: Sequence[Row], rng: Random) -> _DrawnQuestion:
        category = self._draw_category(layer, rng)
        if layer == 0:
            return self._draw_pair(category, rng)
        first, second = asked_about
        if layer == 1:
            return self._draw_calculation(category, first, second, rng)
        if layer == 2:
            return self._draw_question_about_numbers(category, first, second, rng)
        return self._draw_question_about_answers(category, first, second, rng)

    def _draw_category(self, layer: int, rng: Random) -> str:
        """Draw a category. At layers 0 and 1, those at which the participant is weak come more often."""
        categories = self.settings.categories(layer, self.max_value)
        if layer >= 2:
            return rng.choices(categories)[0]
        weights = [self.weight(layer, category) for category in categories]
        return rng.choices(categories, weights)[0]

    def _draw_pair(self, category: str, rng: Random) -> _DrawnQuestion:
        """Draw for layer 0: the right answer, and then a pair of quantities that gives this answer."""
        is_yes = rng.random() < 0.5
        left, right = rng.choice(pairs_answering(category, self.max_value, is_yes))
        return _DrawnQuestion(
            CATALOGUE[0][category]["plain"],
            truth=_yes_or_no(is_yes),
            left=left,
            right=right,
            format=self.settings.draw_format(max(left, right), rng),
            drawing_seed=rng.randrange(SEED_LIMIT),
            exposure_ms=self.exposure_ms,
        )

    def _draw_calculation(self, category: str, first: Row, second: Row, rng: Random) -> _DrawnQuestion:
        """Draw for layer 1: a calculation on two pairs, whose result is not negative."""
        quantities = (first.left, first.right, second.left, second.right)
        variants = CATALOGUE[1][category].values()
        question = rng.choice([variant for variant in variants if variant.answer(*quantities) >= 0])
        return _DrawnQuestion(question, truth=str(question.answer(*quantities)))

    def _draw_question_about_numbers(self, category: str, first: Row, second: Row, rng: Random) -> _DrawnQuestion:
        """Draw for layer 2: a yes-or-no question about the results of two calculations."""
        threshold = None
        if category in THRESHOLD_MEASURES:
            calibrated = calibrate(category, first.category, second.category, self.max_value, self.settings.target_rate)
            threshold = calibrated.draw(rng)
        drawn = _draw_variant(CATALOGUE[2][category].values(), [int(first.truth), int(second.truth), threshold], rng)
        return replace(
            drawn,
            r1=first.truth,
            r2=second.truth,
            operation1=first.category,
            operation2=second.category,
            threshold=threshold,
        )

    def _draw_question_about_answers(self, category: str, first: Row, second: Row, rng: Random) -> _DrawnQuestion:
        """Draw for layer 3: a yes-or-no question about two answers of yes or no."""
        drawn = _draw_variant(CATALOGUE[3][category].values(), [first.truth == "Y", second.truth == "Y"], rng)
        return replace(drawn, r1=first.truth, r2=second.truth)


def _draw_variant(variants: Iterable[Question], arguments: Sequence[object], rng: Random) -> _DrawnQuestion:
    """Draw yes or no, and then a variant that has this answer. If no variant has it, fall back on any variant."""
    all_variants = list(variants)
    wants_yes = rng.random() < 0.5
    fitting = [variant for variant in all_variants if variant.answer(*arguments) == wants_yes]
    question = rng.choice(fitting or all_variants)
    return _DrawnQuestion(question, truth=_yes_or_no(question.answer(*arguments)), fallback=not fitting)


def _yes_or_no(is_yes: int) -> str:
    return "Y" if is_yes else "N"


def make_plan(
    settings: Settings,
    seed: int,
    earlier: Iterable[tuple[Settings, Sequence[Row]]] = (),
    saved: Sequence[Row] = (),
    attempt: int = 0,
) -> Plan:
    """Make a plan that goes on from the participant's earlier runs, and from this run's saved rows."""
    plan = Plan(settings, seed=seed, attempt=attempt)
    plan.replay(earlier, saved)
    return plan
