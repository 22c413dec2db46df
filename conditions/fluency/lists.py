"""Mental arithmetic from a conditions file.

Each block of the file is one timed round, and `rounds` says how often the blocks are given. A round begins at the top
of its block, shuffled afresh unless the file's order is kept. Someone who gets to the end goes through it again.
"""

import functools
import operator
from collections.abc import Sequence
from dataclasses import dataclass

from conditions.columns import column
from conditions.errors import notify
from conditions.facts.written import columns_of_problem
from conditions.fluency.design import MOST_DIGITS, Plan, Problem
from conditions.fluency.row import OPERATIONS, Row
from conditions.fluency.settings import Settings
from conditions.listing import Listable, ListRules, TrialList
from conditions.seeds import stream

CALCULATE = {
    "addition": operator.add,
    "subtraction": operator.sub,
    "multiplication": operator.mul,
    "division": operator.truediv,
}
LARGEST_ANSWER = 999_999
FASTEST_S_PER_PROBLEM = 1  # Hardly anyone types answers faster than this for a whole round.


@dataclass(frozen=True, kw_only=True)
class ListedProblem(Listable):
    """Declares the columns that this task reads from a conditions file."""

    operation: str = column("The operation.", "needed", levels=OPERATIONS)
    operand1: int = column("The first number.", "needed", minimum=0)
    operand2: int = column("The second number.", "needed", minimum=0)


RULES = ListRules(
    row=ListedProblem,
    # If every row brings its trigger code, the task sends none of its own. Otherwise it may send any (None).
    own_codes=lambda settings, without_trigger: None if without_trigger else (),
    drawing_settings=("mixed", "problems_per_tier"),
    practice_setting="practice_problems",
    in_one_cell=columns_of_problem,
)


@dataclass(frozen=True)
class ListedPlan(Plan):
    """A plan whose problems come from a conditions file. Without a `phase` column, the practice is still drawn."""

    practice: Sequence[Problem] | None
    problems_by_round: Sequence[Sequence[Problem]]

    @property
    def rounds(self) -> Sequence[tuple[str, ...]]:
        """List the timed rounds, each as the operations that it has."""
        return [tuple(sorted({problem.operation for problem in problems})) for problems in self.problems_by_round]

    @property
    def practice_count(self) -> int:
        """Count the practice problems."""
        return super().practice_count if self.practice is None else len(self.practice)

    @property
    def widest_problem(self) -> Problem:
        """Return the problem whose operands have the most digits."""
        problems = [super().widest_problem, *self._listed_problems]
        return max(problems, key=lambda problem: len(f"{problem.operand1}{problem.operand2}"))

    @functools.cached_property
    def most_digits(self) -> int:
        """Return how many digits a typed answer can have."""
        return max(MOST_DIGITS, *(len(str(problem.answer)) for problem in self._listed_problems))

    @property
    def _listed_problems(self) -> list[Problem]:
        problems = list(self.practice or ())
        for problems_of_round in self.problems_by_round:
            problems += problems_of_round
        return problems

    def practice_problem(self, saved: Sequence[Row]) -> Problem:
        """Return the practice problem that comes after these rows."""
        if self.practice is None:
            return Plan(self.settings, self.seed).practice_problem(saved)
        return self.practice[len(saved)]

    def problem(self, operations: Sequence[str], block: int, saved: Sequence[Row], attempt: int = 0) -> Problem:
        """Return the next problem of the round that is under way."""
        finished_rounds = sum(bool(row.ends_block) for row in saved)
        problems = self.problems_by_round[finished_rounds]
        # A round that replaces an interrupted one begins again, since the list may get harder as it goes on.
        done = sum(row.block == block for row in saved)
        return problems[done % len(problems)]


def plan_from_list(listed_rows: TrialList[ListedProblem], settings: Settings, seed: int) -> ListedPlan:
    """Order the problems of a conditions file, or refuse a problem whose answer cannot be typed."""
    listed = listed_rows.converted(lambda row: _problem_from_row(row, listed_rows))
    problems_by_round = []
    for round_number, block in enumerate(listed.blocks * settings.rounds, start=1):
        problems_by_round.append(listed.ordered(block, stream(seed, "round", round_number), passes=listed.repetitions))

    fewest_problems = min(len(problems) for problems in problems_by_round)
    if fewest_problems * FASTEST_S_PER_PROBLEM < settings.limit_s:
        notify(
            f"{listed.path.name} gives a round of {settings.limit_s} s only {fewest_problems} problems. Someone who "
            "finishes them gets them again."
        )
    practice = listed.practice_order(stream(seed, "practice")) if listed.has_phase else None
    return ListedPlan(settings, seed, practice, problems_by_round)


def _problem_from_row(row: ListedProblem, listed: TrialList[ListedProblem]) -> Problem:
    if row.operation == "division" and row.operand2 == 0:
        raise listed.refusal(row, "it divides by zero")
    answer = CALCULATE[row.operation](row.operand1, row.operand2)
    if answer % 1 != 0 or not 0 <= answer <= LARGEST_ANSWER:
        raise listed.refusal(
            row, f"its answer is {float(answer):g}, and the keypad takes whole numbers from 0 to {LARGEST_ANSWER}"
        )
    return Problem(row.operation, row.operand1, row.operand2, answer=int(answer), tier=None)
