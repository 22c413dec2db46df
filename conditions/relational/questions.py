"""Lists every question of the relational mode, with the rule that gives its answer.

Each layer has several categories of question. A category has one or more variants, such as "Is the first larger?" and
"Is the second larger?".

A question's wording is keyed, in the language files, by its rule written out, so that a translator can see what it
must mean. Labs keep copies of those files, so a written rule never changes.
"""

import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass

from conditions.config.wording import Wording


def prime(value: int) -> bool:
    """Say whether a value is prime. The written rules call this function by the same name."""
    return value > 1 and all(value % divisor != 0 for divisor in range(2, value))


@dataclass(frozen=True)
class Question:
    """Describes one variant of a category of question."""

    layer: int
    category: str
    variant: str
    rule: str  # As the language files write it.
    answer: Callable[..., int]  # The same rule as a function. It gives a number at layer 1, and otherwise a bool.

    @property
    def text_key(self) -> str:
        """Return the key of the question's wording in the language files."""
        return f"layer{self.layer}.{self.rule}"


# By layer, category and variant: the rule as the language files write it, and as a function.
_RULES: tuple[dict[str, dict[str, tuple[str, Callable[..., int]]]], ...] = (
    # Layer 0: a is the left quantity and b the right one.
    {
        "equal": {"plain": ("a == b", lambda a, b: a == b)},
        "left_larger": {"plain": ("a > b", lambda a, b: a > b)},
        "differ_by_one": {"plain": ("abs(a - b) == 1", lambda a, b: abs(a - b) == 1)},
        "same_parity": {"plain": ("a % 2 == b % 2", lambda a, b: a % 2 == b % 2)},
        "one_is_double": {"plain": ("a == 2 * b or b == 2 * a", lambda a, b: a == 2 * b or b == 2 * a)},
        "both_at_most_4": {"plain": ("a <= 4 and b <= 4", lambda a, b: a <= 4 and b <= 4)},
        "differ_by_more_than_3": {"plain": ("abs(a - b) > 3", lambda a, b: abs(a - b) > 3)},
        "both_prime": {"plain": ("prime(a) and prime(b)", lambda a, b: prime(a) and prime(b))},
        "both_multiples_of_3": {"plain": ("a % 3 == 0 and b % 3 == 0", lambda a, b: a % 3 == 0 and b % 3 == 0)},
        "product_over_20": {"plain": ("a * b > 20", lambda a, b: a * b > 20)},
        "sum_is_prime": {"plain": ("prime(a + b)", lambda a, b: prime(a + b))},
        "both_over_5": {"plain": ("a > 5 and b > 5", lambda a, b: a > 5 and b > 5)},
        "sum_over_10": {"plain": ("a + b > 10", lambda a, b: a + b > 10)},
        "sum_is_10": {"plain": ("a + b == 10", lambda a, b: a + b == 10)},
    },
    # Layer 1: a and b are the first pair, c and d the second.
    {
        "sum_all": {"plain": ("a + b + c + d", lambda a, b, c, d: a + b + c + d)},
        "max_all": {"plain": ("max(a, b, c, d)", lambda a, b, c, d: max(a, b, c, d))},
        "min_all": {"plain": ("min(a, b, c, d)", lambda a, b, c, d: min(a, b, c, d))},
        "sum_of_maxima": {"plain": ("max(a, b) + max(c, d)", lambda a, b, c, d: max(a, b) + max(c, d))},
        "sum_of_minima": {"plain": ("min(a, b) + min(c, d)", lambda a, b, c, d: min(a, b) + min(c, d))},
        "difference_of_totals": {
            "first_minus_second": ("(a + b) - (c + d)", lambda a, b, c, d: (a + b) - (c + d)),
            "second_minus_first": ("(c + d) - (a + b)", lambda a, b, c, d: (c + d) - (a + b)),
        },
        "difference_of_maxima": {
            "first_minus_second": ("max(a, b) - max(c, d)", lambda a, b, c, d: max(a, b) - max(c, d)),
            "second_minus_first": ("max(c, d) - max(a, b)", lambda a, b, c, d: max(c, d) - max(a, b)),
        },
        "difference_of_minima": {
            "first_minus_second": ("min(a, b) - min(c, d)", lambda a, b, c, d: min(a, b) - min(c, d)),
            "second_minus_first": ("min(c, d) - min(a, b)", lambda a, b, c, d: min(c, d) - min(a, b)),
        },
    },
    # Layer 2: r1 and r2 are the two layer-1 answers, and n the threshold.
    {
        "larger": {
            "first_larger": ("r1 > r2", lambda r1, r2, n: r1 > r2),
            "second_larger": ("r2 > r1", lambda r1, r2, n: r2 > r1),
            "first_at_least": ("r1 >= r2", lambda r1, r2, n: r1 >= r2),
            "second_at_least": ("r2 >= r1", lambda r1, r2, n: r2 >= r1),
        },
        "parity": {
            "same": ("r1 % 2 == r2 % 2", lambda r1, r2, n: r1 % 2 == r2 % 2),
            "different": ("r1 % 2 != r2 % 2", lambda r1, r2, n: r1 % 2 != r2 % 2),
        },
        "gap": {
            "more_than": ("abs(r1 - r2) > n", lambda r1, r2, n: abs(r1 - r2) > n),
            "at_most": ("abs(r1 - r2) <= n", lambda r1, r2, n: abs(r1 - r2) <= n),
        },
        "sum": {
            "more_than": ("r1 + r2 > n", lambda r1, r2, n: r1 + r2 > n),
            "at_most": ("r1 + r2 <= n", lambda r1, r2, n: r1 + r2 <= n),
        },
        "both": {
            "more_than": ("r1 > n and r2 > n", lambda r1, r2, n: r1 > n and r2 > n),
            "at_most": ("r1 <= n or r2 <= n", lambda r1, r2, n: r1 <= n or r2 <= n),
        },
    },
    # Layer 3: q1 and q2 are the two layer-2 answers.
    {
        "one_answer": {
            "first_yes": ("q1", lambda q1, q2: q1),
            "second_yes": ("q2", lambda q1, q2: q2),
            "first_no": ("not q1", lambda q1, q2: not q1),
            "second_no": ("not q2", lambda q1, q2: not q2),
        },
        "agreement": {
            "same": ("q1 == q2", lambda q1, q2: q1 == q2),
            "different": ("q1 != q2", lambda q1, q2: q1 != q2),
        },
        "both": {
            "both_yes": ("q1 and q2", lambda q1, q2: q1 and q2),
            "both_no": ("not q1 and not q2", lambda q1, q2: not q1 and not q2),
            "any_yes": ("q1 or q2", lambda q1, q2: q1 or q2),
            "any_no": ("not q1 or not q2", lambda q1, q2: not q1 or not q2),
        },
    },
)


def _questions_of_layer(layer: int) -> dict[str, dict[str, Question]]:
    questions: dict[str, dict[str, Question]] = {}
    for category, variants in _RULES[layer].items():
        questions[category] = {}
        for variant, (rule, answer) in variants.items():
            questions[category][variant] = Question(layer, category, variant, rule, answer)
    return questions


# CATALOGUE[layer][category][variant] is a Question.
CATALOGUE = tuple(_questions_of_layer(layer) for layer in range(len(_RULES)))


@functools.cache
def pairs_answering(category: str, max_value: int, answer: bool) -> tuple[tuple[int, int], ...]:
    """List every pair of quantities up to `max_value` for which a layer-0 question has this answer."""
    question = CATALOGUE[0][category]["plain"]
    pairs = itertools.product(range(1, max_value + 1), range(1, max_value + 1))
    return tuple((left, right) for left, right in pairs if question.answer(left, right) == answer)


def check_wording(text: Wording) -> None:
    """Refuse a language file that leaves the threshold out of a question, which then could not be answered."""
    for variants in CATALOGUE[2].values():
        for question in variants.values():
            has_threshold = "n" in question.rule.split()
            if has_threshold:
                text.require(question.text_key, "n")
