"""How often the tests of effects and groups are significant when there is no effect. Part of benchmarks.calibration."""

from collections import Counter

import numpy as np
from scipy import stats

from analysis.statistics.anova import CellMeans, analyse_variance
from analysis.statistics.t_tests import ALPHA, case_test, welch_test
from benchmarks.common import show

STUDIES = 10_000
GROUP_OF_ROW = np.repeat([0, 1], [20, 8])
CELL_SDS = np.array([0.3, 0.3, 1, 3])  # One level varies far more than the others, which breaks sphericity.


def p_values(seed: int, small_groups_sd: float) -> dict[str, float]:
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(len(GROUP_OF_ROW), 1)) + rng.normal(size=(len(GROUP_OF_ROW), len(CELL_SDS))) * CELL_SDS
    values[GROUP_OF_ROW == 1] *= small_groups_sd
    cells = CellMeans(values, GROUP_OF_ROW, {"within": list("abcd")}, {"group": ["large", "small"]})
    within, group, interaction = analyse_variance(cells)
    means = values.mean(axis=1)
    return {
        "effect within people": within.p,
        "the same, uncorrected": stats.f.sf(within.f, within.df1, within.df2),
        "group": group.p,
        "interaction": interaction.p,
        "Welch's test": welch_test(means[GROUP_OF_ROW == 1], means[GROUP_OF_ROW == 0]).p,
        "single case": case_test(means[0], means[1:11]).p,
    }


def main() -> None:
    columns = []
    for small_groups_sd in (1, 2):
        counts = Counter[str]()
        for seed in range(STUDIES):
            counts.update({name: int(p < ALPHA) for name, p in p_values(seed, small_groups_sd).items()})
        columns.append(counts)
    rows = [[name, *(100 * counts[name] / STUDIES for counts in columns)] for name in columns[0]]
    show(["significant (%), groups of 20 and 8", "equal SDs", "the small group's SD doubled"], rows)


if __name__ == "__main__":
    main()
