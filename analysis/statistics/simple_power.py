"""`numbooth power --design`: how many participants a paired effect, two groups or a correlation need."""

import bisect
import math
from collections.abc import Callable

import numpy as np
from scipy import stats
from statsmodels.stats.power import TTestIndPower, TTestPower

from analysis.statistics.power import MOST_PER_ARM
from analysis.statistics.sample_size import SMALLER_EFFECT_SHARE, check_ranges, enrolment_for
from conditions.errors import NumboothError, did_you_mean

DESIGNS = ("trial", "paired", "groups", "correlation")
FEWEST_PEOPLE = 4
MOST_CONTROLS_EACH = 20


def simple_sample_size(
    design: str,
    *,
    effect: float | None,
    correlation: float | None,
    ratio: float,
    power: float,
    alpha: float,
    dropout_pct: float,
) -> list[str]:
    """Work out the sample size, and return the lines to print. The arguments are the options of `numbooth power`."""
    if design not in DESIGNS:
        raise NumboothError(f"There is no design '{design}'. {did_you_mean(design, DESIGNS)}")
    check_ranges(effect=effect, correlation=correlation, power=power, alpha=alpha, dropout_pct=dropout_pct)
    if not 1 <= ratio <= MOST_CONTROLS_EACH:
        raise NumboothError(
            f"--ratio is the larger group's size over the smaller's, from 1 to {MOST_CONTROLS_EACH}, not {ratio:g}."
        )
    size = _size_of_effect(design, effect, correlation)

    def power_with(count: int, share: float = 1) -> float:
        return _power(design, share * size, count, ratio, alpha)

    count = _fewest(lambda count: power_with(count) >= power)
    meaning = {
        "paired": f"a mean difference of {size:.2f} times the SD of the differences (dz)",
        "groups": f"a difference of {size:.2f} SDs between groups with equal variances",
        "correlation": f"a correlation of {size:.2f}",
    }
    lines = [
        f"{_people(design, count, ratio)} give a power of {power_with(count):.1%}.",
        f"That is for {meaning[design]}, and one two-sided test at {alpha:g}.",
    ]
    if dropout_pct:
        lines.append(
            f"If {dropout_pct:g}% drop out, enrol {_people(design, enrolment_for(count, dropout_pct), ratio)}."
        )
    smaller = SMALLER_EFFECT_SHARE * size
    lines.append(f"If it is only {smaller:.2f}, the power is {power_with(count, SMALLER_EFFECT_SHARE):.0%}.")
    return lines


def _size_of_effect(design: str, effect: float | None, correlation: float | None) -> float:
    """Return the effect that the design's test depends on, without its sign."""
    if design == "correlation":
        if not correlation or effect is not None:
            raise NumboothError("Give --correlation, the r that you want to find, such as 0.3, and no --effect.")
        return abs(correlation)
    if effect is None:
        unit = "the SD of the differences" if design == "paired" else "the SD within a group"
        raise NumboothError(f"Give --effect, the mean difference over {unit}, such as 0.5.")
    if correlation is None:
        return abs(effect)
    if design == "groups":
        raise NumboothError("Two groups of different people have no --correlation. Leave it out.")
    # With the correlation of the two conditions, --effect is in one condition's SDs.
    return abs(effect) / math.sqrt(2 * (1 - correlation))


def _larger_group(count: int, ratio: float) -> int:
    return math.ceil(round(count * ratio, 9))


def _people(design: str, count: int, ratio: float) -> str:
    if design != "groups":
        return f"{count} people"
    larger = _larger_group(count, ratio)
    sizes = f"{count} people per group" if larger == count else f"{count} people in one group and {larger} in the other"
    return f"{sizes} ({count + larger} in all)"


def _power(design: str, size: float, count: int, ratio: float, alpha: float) -> float:
    """Return the power with `count` participants, who for two groups are those of the smaller."""
    if design == "correlation":
        return _power_of_correlation(size, count, alpha)
    if design == "paired":
        power = TTestPower().power(size, count, alpha)
    else:
        power = TTestIndPower().power(size, count, alpha, ratio=_larger_group(count, ratio) / count)
    return 1.0 if np.isnan(power) else float(power)  # SciPy gives NaN for the far tail of a certain result.


def _power_of_correlation(r: float, count: int, alpha: float) -> float:
    """Use Fisher's z with its correction for bias, as Cohen's tables and R's pwr package do."""
    critical_t = stats.t.isf(alpha / 2, count - 2)
    critical_z = np.arctanh(critical_t / np.sqrt(critical_t**2 + count - 2))
    expected_z = np.arctanh(r) + r / (2 * (count - 1))
    in_both_tails = stats.norm.cdf(np.array([expected_z - critical_z, -expected_z - critical_z]) * np.sqrt(count - 3))
    return float(in_both_tails.sum())


def _fewest(is_enough: Callable[[int], bool]) -> int:
    if not is_enough(MOST_PER_ARM):
        raise NumboothError(f"So small an effect needs over {MOST_PER_ARM:,} people.")
    return bisect.bisect_left(range(MOST_PER_ARM), True, lo=FEWEST_PEOPLE, key=is_enough)
