"""Whole simulated studies, from their files to the primary test: how often it is significant. About five minutes."""

import os
import re
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import analysis
from benchmarks import false_positives
from benchmarks.common import show
from tests.analysis.statistics.studies import write_study
from tests.helpers import ROOT, call

STUDIES = 1000
EFFECT_SDS, CORRELATION, SD_MS = 0.6, 0.7, 100
PLAN = """
control = "waiting"
primary = { task = "subitizing", score = "mean_rt_ms", timepoint = "post", arm = "training" }
covariates = ["age"]
"""


def people_of(seed: int, per_arm: int, effect_sds: float) -> pd.DataFrame:
    """Two more in each arm drop out."""
    rng, arms = np.random.default_rng(seed), np.repeat(["training", "games", "waiting"], per_arm + 2)
    before, noise = rng.normal(size=(2, len(arms)))
    after = CORRELATION * before + np.sqrt(1 - CORRELATION**2) * noise - effect_sds * (arms == "training")
    after[np.arange(len(arms)) % (per_arm + 2) < 2] = np.nan
    times = {"pre": 1000 + SD_MS * before, "post": 950 + SD_MS * after, "followup": np.nan}
    people = pd.DataFrame({"participant": [f"p{at}" for at in range(len(arms))], "arm": arms, "site": "one"})
    scores = {f"mean_rt_ms_{name}": values for name, values in times.items()}
    return people.assign(age=rng.integers(18, 60, len(arms)), **scores, **{f"accuracy_pct_{one}": 100 for one in times})


def is_significant(seed: int, per_arm: int, effect_sds: float) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        write_study(PLAN, people_of(seed, per_arm, effect_sds), Path(scratch), simulated=1)
        contrasts = analysis.load(Path(scratch, "data")).contrasts()
    return bool(contrasts.loc[contrasts["primary"] == 1, "p"].item() < 0.05)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        write_study(PLAN, people_of(0, 3, 0), Path(scratch))
        flags = ("--effect", EFFECT_SDS, "--correlation", CORRELATION)
        said = call(sys.executable, "-m", "experiments", "power", Path(scratch, "study.toml"), *flags, cwd=ROOT)
    per_arm, promised = map(float, re.findall(r"^(\d+) people per arm.* of ([\d.]+)%", said)[0])
    rows = []
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        for first, effect_sds, expected in ((0, 0, 5.0), (STUDIES, EFFECT_SDS, promised)):
            cases = (range(first, first + STUDIES), [int(per_arm)] * STUDIES, [effect_sds] * STUDIES)
            count = sum(pool.map(is_significant, *cases, chunksize=20))
            low, high = stats.binomtest(count, STUDIES).proportion_ci()
            rows.append([effect_sds, int(per_arm), expected, 100 * count / STUDIES, f"{low:.1%} to {high:.1%}"])
    show(["effect (SDs)", "per arm", "promised (%)", "significant (%)", "95% interval"], rows)
    false_positives.main()


if __name__ == "__main__":
    main()
