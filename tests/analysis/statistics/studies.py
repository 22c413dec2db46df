"""Small studies whose scores are known, written as another program might write them."""

from pathlib import Path

import pandas as pd

from tests.analysis.tables import subitizing_rows
from tests.helpers import write_csv

R = Path(__file__).parent / "r"
TIMEPOINTS = ("pre", "post", "followup")
PLAN = """
baseline = "pre"
control = "waiting"
primary = { task = "subitizing", score = "mean_rt_ms", timepoint = "post", arm = "training" }
covariates = ["age", "site"]
"""


def scores():
    return pd.read_csv(R / "scores.csv", dtype={"participant": str, "age": "Int64"})


def write_study(plan=PLAN, people=None, folder=Path(), **columns):
    """The waiting arm has no days between, so its post-test is session 2 where the others' is session 6."""
    people, rows = scores() if people is None else people, []
    for person in people.to_dict("records"):
        for timepoint, session in zip(TIMEPOINTS, (1, 2, 3) if person["arm"] == "waiting" else (1, 6, 7), strict=True):
            ms, accuracy = person[f"mean_rt_ms_{timepoint}"], person[f"accuracy_pct_{timepoint}"]
            if pd.notna(ms + accuracy):
                facts = {"arm": person["arm"], "timepoint": timepoint, "session": session, "max_value": 9, **columns}
                rows += subitizing_rows(person["participant"], [ms] * 20, round(accuracy / 5), **facts)
    (folder / "data").mkdir(parents=True, exist_ok=True)
    write_csv(folder / "data" / "all.csv", rows)
    details = people[["age", "site"]].assign(participant_id="sub-" + people["participant"], notes="Ann was late")
    details.to_csv(folder / "data" / "participants.tsv", sep="\t", na_rep="n/a", index=False, lineterminator="\n")
    pre, post, followup = (f'{{ timepoint = "{name}", steps = ["subitizing"] }}' for name in TIMEPOINTS)
    days = '{ timepoint = "day", repeat = 4, steps = ["relational"] }'
    text = f'name = "Three arms"\nseed = 1\n[arms.waiting]\nvisits = [{pre}, {post}, {followup}]\n'
    text += "".join(f"[arms.{arm}]\nvisits = [{pre}, {days}, {post}, {followup}]\n" for arm in ("training", "games"))
    (folder / "study.toml").write_text(text + (f"[analysis]\n{plan}" if plan else ""), encoding="utf-8")
