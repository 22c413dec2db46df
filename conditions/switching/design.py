"""Blocks of letter and digit pairs that go round a grid."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from conditions.ordering import no_order
from conditions.seeds import stream
from conditions.switching.settings import Settings

# By the side whose key they get.
LETTERS = {"L": "GKMR", "R": "AEIU"}
DIGITS = {"L": (3, 5, 7, 9), "R": (2, 4, 6, 8)}
CELLS = {"digits": (1, 2), "letters": (3, 4), "mixed": (1, 2, 3, 4)}
ATTEMPTS = 1000


@dataclass(frozen=True)
class Pair:
    cell: int
    letter: str
    digit: int
    side: str  # That of the right answer.
    is_congruent: bool
    transition: str

    @property
    def rule(self) -> str:
        return rule_in(self.cell)


def rule_in(cell: int) -> str:
    return "digit" if cell in CELLS["digits"] else "letter"


@dataclass(frozen=True)
class Block:
    number: int
    kind: str
    practice: tuple[Pair, ...]  # Every round that might be needed.
    test: tuple[Pair, ...]


@dataclass(frozen=True)
class Plan:
    blocks: tuple[Block, ...]

    @property
    def trials_planned(self) -> int:
        return sum(len(block.test) for block in self.blocks)


def make_plan(settings: Settings, seed: int) -> Plan:
    blocks = []
    for number, kind in enumerate(CELLS, 1):
        if count := settings.mixed_trials if kind == "mixed" else settings.pure_trials:
            practice_count = settings.practice_trials * settings.practice_rounds
            practice = _pairs(CELLS[kind], practice_count, settings.max_in_a_row, stream(seed, "practice", kind))
            blocks.append(
                Block(number, kind, practice, _pairs(CELLS[kind], count, settings.max_in_a_row, stream(seed, kind)))
            )
    return Plan(tuple(blocks))


def _pairs(cells: Sequence[int], count: int, max_in_a_row: int, rng: Random) -> tuple[Pair, ...]:
    pairs: list[Pair] = []
    for at, (side, is_congruent) in enumerate(_kinds(len(cells), count, max_in_a_row, rng)):
        cell, other = cells[at % len(cells)], side if is_congruent else "LR".replace(side, "")
        letter_side, digit_side = (other, side) if rule_in(cell) == "digit" else (side, other)
        last = pairs[-1] if pairs else None
        letter = rng.choice([one for one in LETTERS[letter_side] if not last or one != last.letter])
        digit = rng.choice([one for one in DIGITS[digit_side] if not last or one != last.digit])
        transition = "first"
        if last and len({rule_in(one) for one in cells}) == 1:
            transition = "pure"
        elif last:
            transition = "repeat" if last.rule == rule_in(cell) else "switch"
        pairs.append(Pair(cell, letter, digit, side, is_congruent, transition))
    return tuple(pairs)


def _kinds(cells: int, count: int, max_in_a_row: int, rng: Random) -> list[tuple[str, bool]]:
    """Each trial's right side, and whether both characters point to it. Every cell has each kind equally often."""
    every = list(itertools.product("LR", (True, False)))
    for _ in range(ATTEMPTS):
        left = [every * math.ceil(count / (cells * len(every))) for _ in range(cells)]
        kinds: list[tuple[str, bool]] = []
        for at in range(count):
            recent = [side for side, _ in kinds[-max_in_a_row:]]
            if not (allowed := [kind for kind in left[at % cells] if recent.count(kind[0]) < max_in_a_row]):
                break
            kinds.append(rng.choice(allowed))
            left[at % cells].remove(kinds[-1])
        else:
            return kinds
    raise no_order(max_in_a_row)
