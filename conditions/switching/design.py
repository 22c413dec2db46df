"""The plan of a run of task switching: blocks of pairs, each a letter and a digit, that go round a grid.

    1  2    In the top row, the rule is to judge the digit.
    4  3    In the bottom row, the rule is to judge the letter.

Two *pure* blocks keep to one row each. The *mixed* block goes round all four cells, so that every second trial switches
the rule. A pair is *congruent* if its letter and its digit call for the same key.
"""

import itertools
import math
from dataclasses import dataclass
from random import Random

from conditions.ordering import no_order_error
from conditions.seeds import stream
from conditions.switching.settings import Settings

# Consonants and odd digits get the left key. Vowels and even digits get the right key.
LETTERS_BY_SIDE = {"L": "GKMR", "R": "AEIU"}
DIGITS_BY_SIDE = {"L": (3, 5, 7, 9), "R": (2, 4, 6, 8)}
OTHER_SIDE = {"L": "R", "R": "L"}

CELLS_BY_BLOCK = {"digits": (1, 2), "letters": (3, 4), "mixed": (1, 2, 3, 4)}  # In the order in which the blocks come.
RULE_BY_CELL = {1: "digit", 2: "digit", 3: "letter", 4: "letter"}
ATTEMPTS = 1000  # To find an order that keeps to max_in_a_row.


@dataclass(frozen=True)
class Pair:
    """Holds one trial."""

    cell: int
    letter: str
    digit: int
    side: str  # Of the correct key, L or R.
    is_congruent: bool
    transition: str  # From the trial before: first, pure, repeat or switch.

    @property
    def rule(self) -> str:
        """Return what is to be judged: `digit` or `letter`."""
        return RULE_BY_CELL[self.cell]


@dataclass(frozen=True)
class Block:
    """Holds a block's trials, with the practice that leads up to them."""

    number: int
    kind: str  # digits, letters or mixed.
    practice: tuple[Pair, ...]  # Every round that might be needed.
    test: tuple[Pair, ...]


@dataclass(frozen=True)
class Plan:
    """Holds a run's blocks, in the order in which they come."""

    blocks: tuple[Block, ...]

    @property
    def trials_planned(self) -> int:
        """Count the test rows of a complete run."""
        return sum(len(block.test) for block in self.blocks)


@dataclass(frozen=True)
class _Condition:
    """Holds what is balanced within each cell."""

    side: str
    is_congruent: bool


CONDITIONS = (_Condition("L", True), _Condition("L", False), _Condition("R", True), _Condition("R", False))


def make_plan(settings: Settings, seed: int) -> Plan:
    """Draw a run's blocks. With `pure_trials = 0` only the mixed block is left, and its number is still 3."""
    practice_count = settings.practice_trials * settings.practice_rounds
    blocks = []
    for number, kind in enumerate(CELLS_BY_BLOCK, start=1):
        test_count = settings.mixed_trials if kind == "mixed" else settings.pure_trials
        if test_count > 0:
            practice = _draw_pairs(kind, practice_count, settings.max_in_a_row, stream(seed, "practice", kind))
            test = _draw_pairs(kind, test_count, settings.max_in_a_row, stream(seed, kind))
            blocks.append(Block(number, kind, practice, test))
    return Plan(tuple(blocks))


def _draw_pairs(block_kind: str, count: int, max_in_a_row: int, rng: Random) -> tuple[Pair, ...]:
    """Draw pairs that go round a block's cells. No letter or digit comes twice in a row."""
    cells = CELLS_BY_BLOCK[block_kind]
    conditions = _draw_conditions(cells, count, max_in_a_row, rng)
    pairs = []
    previous = None
    for cell, condition in zip(itertools.cycle(cells), conditions):
        letter, digit = _draw_characters(RULE_BY_CELL[cell], condition, previous, rng)
        transition = _transition(block_kind, RULE_BY_CELL[cell], previous)
        pair = Pair(cell, letter, digit, condition.side, condition.is_congruent, transition)
        pairs.append(pair)
        previous = pair
    return tuple(pairs)


def _draw_characters(rule: str, condition: _Condition, previous: Pair | None, rng: Random) -> tuple[str, int]:
    judged_side = condition.side
    ignored_side = judged_side if condition.is_congruent else OTHER_SIDE[judged_side]
    letters = list(LETTERS_BY_SIDE[judged_side if rule == "letter" else ignored_side])
    digits = list(DIGITS_BY_SIDE[judged_side if rule == "digit" else ignored_side])
    if previous is not None:
        letters = [letter for letter in letters if letter != previous.letter]
        digits = [digit for digit in digits if digit != previous.digit]
    return rng.choice(letters), rng.choice(digits)


def _transition(block_kind: str, rule: str, previous: Pair | None) -> str:
    if previous is None:
        return "first"
    if block_kind != "mixed":
        return "pure"
    return "repeat" if rule == previous.rule else "switch"


def _draw_conditions(cells: tuple[int, ...], count: int, max_in_a_row: int, rng: Random) -> list[_Condition]:
    """Draw each trial's condition. Every cell has each equally often, and no side comes too often in a row."""
    for _ in range(ATTEMPTS):
        conditions = _try_to_draw_conditions(cells, count, max_in_a_row, rng)
        if conditions is not None:
            return conditions
    raise no_order_error(max_in_a_row)


def _try_to_draw_conditions(
    cells: tuple[int, ...], count: int, max_in_a_row: int, rng: Random
) -> list[_Condition] | None:
    """Draw the conditions one by one, and return None if all that a cell has left would break `max_in_a_row`."""
    copies = math.ceil(count / (len(cells) * len(CONDITIONS)))
    unused_by_cell = {cell: list(CONDITIONS) * copies for cell in cells}
    drawn: list[_Condition] = []
    for index in range(count):
        unused = unused_by_cell[cells[index % len(cells)]]
        recent_sides = [condition.side for condition in drawn[-max_in_a_row:]]
        allowed = [condition for condition in unused if recent_sides.count(condition.side) < max_in_a_row]
        if not allowed:
            return None
        chosen = rng.choice(allowed)
        unused.remove(chosen)
        drawn.append(chosen)
    return drawn
