"""The simulated experiment of r/design.csv, written as another program's trials of number comparison."""

from pathlib import Path

import pandas as pd

from tests.analysis.statistics.studies import R


def design():
    return pd.read_csv(R / "design.csv")


def write_experiment(plan="", cells=None, folder=Path()):
    """Each cell gets four right answers. Their mean time is its `ms`, and their slope on distance is `slope`."""
    cells = design() if cells is None else cells
    trials = cells.merge(pd.DataFrame({"number": [1, 4, 6, 9]}), how="cross")
    trials = trials.assign(
        task="symbolic",
        reference=5,
        response=(trials["number"] > 5).map({True: "larger", False: "smaller"}),
        rt_ms=trials["ms"] + trials["slope"] * ((trials["number"] - 5).abs() - 2.5),
    )
    details = [name for name in ("group", "site", "age") if name in cells]
    (folder / "data").mkdir(parents=True, exist_ok=True)
    trials.drop(columns=[*details, "ms", "slope"]).to_csv(folder / "data" / "all.csv", index=False)
    people = cells.drop_duplicates("participant")
    people = people[details].assign(participant_id="sub-" + people["participant"])
    people.to_csv(folder / "data" / "participants.tsv", sep="\t", index=False, na_rep="n/a", lineterminator="\n")
    if plan:
        study = 'name = "Loads"\nseed = 1\nvisits = [{ timepoint = "once", steps = ["symbolic"] }]\n'
        (folder / "study.toml").write_text(f"{study}[analysis]\n{plan}", encoding="utf-8")
