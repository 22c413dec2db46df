"""Nested cycles of questions, each generated from the answer that it should have."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from conditions.config.wording import Wording
from conditions.eucalculia.drawing import Quantity
from conditions.relational.calibration import MEASURES, calibrate
from conditions.relational.progress import RelationalProgress
from conditions.relational.questions import CATALOGUE, Question, pairs_answering
from conditions.relational.row import Row
from conditions.relational.settings import Settings
from conditions.seeds import SEED_LIMIT, stream


def cycle_layers(depth: int) -> list[int]:
    return [*cycle_layers(depth - 1) * 2, depth] if depth else [0]


def quantities(row: Row) -> tuple[Quantity, Quantity]:
    """A layer-0 row's left and right drawings."""
    assert row.left and row.right and row.format and row.drawing_seed is not None
    return Quantity(row.left, row.format, row.drawing_seed), Quantity(row.right, row.format, row.drawing_seed + 1)


def sources(row: Row, earlier: Sequence[Row]) -> list[Row]:
    """The two trials of its cycle that an upper-layer question is about."""
    return [one for one in earlier if one.cycle == row.cycle and one.layer == row.layer - 1][-2:]


def _yes_no(answer: int) -> str:
    return "Y" if answer else "N"


@dataclass
class Plan(RelationalProgress):
    seed: int = 0
    attempt: int = 0  # How many breaks the run has had.

    @property
    def cycles_planned(self) -> int:
        return math.ceil(self.settings.trials / len(cycle_layers(self.settings.depth)))

    @property
    def trials_planned(self) -> int:
        return self.cycles_planned * len(cycle_layers(self.settings.depth))

    def layers_to_teach(self) -> list[int]:
        unmet = [layer for layer in range(self.settings.depth + 1) if layer not in self.layers_met]
        return unmet if self.settings.tutorial else []

    def cycles_left(self, saved: Sequence[Row]) -> int:
        return self.cycles_planned - sum(row.phase == "test" and row.layer == row.depth for row in saved)

    def cycle(self, number: int, depth: int, text: Wording) -> Iterator[Row]:
        """A cycle's unanswered rows. Each is drawn when asked for, so it reflects the answers before it."""
        asked: list[Row] = []
        for place, layer in enumerate(cycle_layers(depth)):
            rng = stream(self.seed, "cycle", number, place, self.attempt)
            below = [row for row in asked if row.layer == layer - 1][-2:]
            draw = (self._pair, self._number, self._about_numbers, self._about_answers)[layer]
            question, truth, details = draw(below, rng)
            row = Row(
                training=self.settings.training,
                level=self.level,
                max_value=self.max_value,
                cycle=number,
                depth=depth,
                layer=layer,
                category=question.category,
                variant=question.variant,
                question=text(question.text_key, n=details.get("threshold")),
                truth=truth,
                **details,
            )
            asked.append(replace(row, r1=below[0].truth, r2=below[1].truth) if layer >= 2 else row)
            yield asked[-1]

    def _category(self, layer: int, rng: Random) -> str:
        names = self.settings.categories(layer, self.max_value)
        return rng.choices(names, [self.weight(layer, name) for name in names] if layer <= 1 else None)[0]

    def _pair(self, _: Sequence[Row], rng: Random) -> tuple[Question, str, dict[str, Any]]:
        category, target = self._category(0, rng), rng.random() < 0.5
        left, right = rng.choice(pairs_answering(category, self.max_value, target))
        details = {
            "left": left,
            "right": right,
            "format": self.settings.draw_format(max(left, right), rng),
            "drawing_seed": rng.randrange(SEED_LIMIT),
            "exposure_ms": self.exposure_ms,
        }
        return CATALOGUE[0][category]["plain"], _yes_no(target), details

    def _number(self, below: Sequence[Row], rng: Random) -> tuple[Question, str, dict[str, Any]]:
        values = [value for row in below for value in (row.left, row.right)]
        wordings = CATALOGUE[1][self._category(1, rng)].values()
        question = rng.choice([one for one in wordings if one.answer(*values) >= 0])
        return question, str(question.answer(*values)), {}

    def _about_numbers(self, below: Sequence[Row], rng: Random) -> tuple[Question, str, dict[str, Any]]:
        category, first, second = self._category(2, rng), below[0].category, below[1].category
        n = None
        if category in MEASURES:
            n = calibrate(category, first, second, self.max_value, self.settings.target_rate).draw(rng)
        question, truth, details = _balanced(
            CATALOGUE[2][category].values(), [*(int(row.truth) for row in below), n], rng
        )
        return question, truth, details | {"operation1": first, "operation2": second, "threshold": n}

    def _about_answers(self, below: Sequence[Row], rng: Random) -> tuple[Question, str, dict[str, Any]]:
        return _balanced(CATALOGUE[3][self._category(3, rng)].values(), [row.truth == "Y" for row in below], rng)


def _balanced(
    wordings: Iterable[Question], values: Sequence[object], rng: Random
) -> tuple[Question, str, dict[str, Any]]:
    target, every = rng.random() < 0.5, list(wordings)
    fitting = [one for one in every if one.answer(*values) == target]
    question = rng.choice(fitting or every)
    return question, _yes_no(question.answer(*values)), {"fallback": not fitting}


def make_plan(
    settings: Settings,
    seed: int,
    earlier: Iterable[tuple[Settings, Sequence[Row]]] = (),
    saved: Sequence[Row] = (),
    attempt: int = 0,
) -> Plan:
    plan = Plan(settings, seed=seed, attempt=attempt)
    plan.fold(earlier, saved)
    return plan
