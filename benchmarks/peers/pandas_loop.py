"""The obvious way to score arithmetic runs: read and score one file at a time. Arguments: folder, out."""

import sys
from pathlib import Path

import pandas as pd

summaries = []
for path in sorted(Path(sys.argv[1]).rglob("*_trials.csv")):
    trials = pd.read_csv(path, dtype={"participant": str})
    test = trials[trials["phase"] == "test"]
    right = test[test["correct"] == 1]
    by_size, by_distance = (right.groupby(name)["rt_ms"].mean() for name in ("size", "distance"))
    summaries.append(
        {
            "participant": trials["participant"].iloc[0],
            "n_trials": len(test),
            "accuracy_pct": 100 * test["correct"].mean(),
            "mean_rt_ms": right["rt_ms"].mean(),
            **(100 * test.groupby("operation")["correct"].mean()).add_suffix("_accuracy_pct"),
            **right.groupby("operation")["rt_ms"].mean().add_suffix("_mean_rt_ms"),
            "size_effect_ms": by_size["large"] - by_size["small"],
            "split_gradient_ms": by_distance[1] - by_distance[5],
        }
    )
pd.DataFrame(summaries).to_csv(sys.argv[2], index=False)
