"""Naming and ordering a study's timepoints. Arms are compared by these, since their session numbers can differ."""

import re
from collections.abc import Iterable, Sequence

import pandas as pd

from conditions.study.study_file import Study

_NUMBERED = re.compile(r"(.*\D)(\d+)")
FEWEST_IN_A_SERIES = 4  # Such as day1 to day4. With fewer, t1, t2 and t3 are each worth showing.


def visit_names(runs: pd.DataFrame) -> pd.Series:
    """Each run's timepoint, or else `session 2`. Where someone has two visits of one name, the second is `name_2`."""
    names = runs["timepoint"].astype(object)
    visits = runs.assign(timepoint=names).dropna(subset="timepoint")
    is_repeated = visits.groupby(["participant", "simulated", "timepoint"])["session"].transform("nunique") > 1
    repeated = visits[visits["timepoint"].isin(visits.loc[is_repeated, "timepoint"])]
    for (_, name), own in repeated.groupby(["arm", "timepoint"], dropna=False):
        if is_repeated[own.index].any():
            count = own["session"].rank(method="dense").astype(int)
            names = names.mask(names.index.isin(own.index[count > 1]), f"{name}_" + count.astype(str))
    return names.where(names.notna(), "session " + runs["session"].astype(str)).astype(object)


def visit_numbers(runs: pd.DataFrame, study: Study | None) -> pd.Series:
    """Number each run's visit within its arm, so that one name has one number.

    That is its session, unless a visit was added or removed on the way. Then "post" may be one person's session 2 and
    another's session 3, and the visits are numbered afresh in their order.
    """
    numbers = runs["session"].copy()
    for (arm, _), own in runs.groupby(["arm", "simulated"]):
        visits = own.drop_duplicates(["session", "visit_name"])
        if visits["session"].is_unique and visits["visit_name"].is_unique:
            continue
        attended = own.drop_duplicates(["participant", "visit_name"]).sort_values("session", kind="stable")
        sequences = dict.fromkeys(attended.groupby("participant")["visit_name"].agg(tuple))
        plans = [planned(study, arm)] if study and arm in study.file.arms else []
        order = [name for name in merged_order([*plans, *sequences]) if name in set(visits["visit_name"])]
        numbers[own.index] = own["visit_name"].map(order.index) + 1
    return numbers


def planned(study: Study, arm: str) -> list[str]:
    """An arm's timepoints, named as `visit_names` names them."""
    return numbered_repeats([visit.timepoint for visit in study.visits(arm)])


def numbered_repeats(names: Sequence[str]) -> list[str]:
    """Tell visits of one name apart: the second is `name_2`."""
    counts = [names[: at + 1].count(name) for at, name in enumerate(names)]
    return [name if count == 1 else f"{name}_{count}" for name, count in zip(names, counts, strict=True)]


def merged_order(sequences: Iterable[Sequence[str]]) -> list[str]:
    """One order that keeps each arm's."""
    order: list[str] = []
    for sequence in sorted(sequences, key=len, reverse=True):
        for at, name in enumerate(sequence):
            if name not in order:
                later = [order.index(one) for one in sequence[at:] if one in order]
                order.insert(min(later, default=len(order)), name)
    return order


def of_study(study: Study) -> list[str]:
    return merged_order(planned(study, arm) for arm in study.file.arms)


def in_order(runs: pd.DataFrame, study: Study | None) -> list[str]:
    """The timepoints that these runs have. Those of runs outside the study's arms come last."""
    sessions = runs.groupby(["arm", "visit_name"])["visit_number"].median().sort_values(kind="stable")
    sequences = [list(own.index.get_level_values("visit_name")) for _, own in sessions.groupby("arm")]
    if study and runs["arm"].isin(list(study.file.arms)).any():
        sequences += [planned(study, arm) for arm in study.file.arms]
    every = runs.groupby("visit_name")["visit_number"].median().sort_values(kind="stable").index
    return [name for name in dict.fromkeys([*merged_order(sequences), *every]) if name in every]


def stem_and_number(name: str) -> tuple[str, int] | None:
    found = _NUMBERED.fullmatch(name)
    return (found[1].rstrip(" _-"), int(found[2])) if found else None


def in_series(names: Sequence[str]) -> list[list[str]]:
    """In order, with a long run of numbered ones, such as the days of training, as one item."""
    runs: list[list[str]] = []
    for name in names:
        own, last = stem_and_number(name), stem_and_number(runs[-1][-1]) if runs else None
        if own and last and own == (last[0], last[1] + 1):
            runs[-1].append(name)
        else:
            runs.append([name])
    return [part for run in runs for part in ([run] if len(run) >= FEWEST_IN_A_SERIES else [[one] for one in run])]
