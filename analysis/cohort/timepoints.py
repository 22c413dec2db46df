"""Naming and ordering a study's visits. Arms are compared by these names, since their session numbers can differ."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import pandas as pd

from conditions.study.study_file import Study

FEWEST_IN_A_SERIES = 4  # Such as day1 to day4. With fewer, t1, t2 and t3 are each worth showing.
_NUMBERED = re.compile(r"(?P<stem>.*\D)(?P<number>\d+)")


def visit_names(runs: pd.DataFrame) -> pd.Series:
    """Return the name of each run's visit: its timepoint, or else such as `session 2`.

    Where a participant has two visits of one name, their arm's second is `name_2`.
    """
    names = runs["timepoint"].astype(object)
    named = runs.assign(timepoint=names).dropna(subset="timepoint")
    is_repeated = named.groupby(["participant", "simulated", "timepoint"])["session"].transform("nunique") > 1
    repeated_names = named.loc[is_repeated, "timepoint"]
    with_such_a_name = named[named["timepoint"].isin(repeated_names)]
    for (_, name), runs_of_arm in with_such_a_name.groupby(["arm", "timepoint"], dropna=False):
        if is_repeated[runs_of_arm.index].any():
            turn = runs_of_arm["session"].rank(method="dense").astype(int)
            is_later = names.index.isin(runs_of_arm.index[turn > 1])
            names = names.mask(is_later, f"{name}_" + turn.astype(str))
    return names.where(names.notna(), "session " + runs["session"].astype(str)).astype(object)


def visit_numbers(runs: pd.DataFrame, study: Study | None) -> pd.Series:
    """Number each run's visit within its arm, so that one name has one number.

    That is its session, unless a visit was added or removed on the way. Then "post" may be one participant's session 2
    and another's session 3, and the visits are numbered afresh in their order.
    """
    numbers = runs["session"].copy()
    for (arm, _), runs_of_arm in runs.groupby(["arm", "simulated"]):
        visits = runs_of_arm.drop_duplicates(["session", "visit_name"])
        sessions_match_names = visits["session"].is_unique and visits["visit_name"].is_unique
        if not sessions_match_names:
            order = _order_of_arms_visits(runs_of_arm, arm, study)
            numbers[runs_of_arm.index] = runs_of_arm["visit_name"].map(order.index) + 1
    return numbers


def _order_of_arms_visits(runs: pd.DataFrame, arm: str, study: Study | None) -> list[str]:
    """Return the names of the visits that an arm's runs have, in an order that fits the plan and each participant."""
    sequences: list[Sequence[str]] = []
    if study and arm in study.file.arms:
        sequences.append(visits_of_arm(study, arm))
    attended = runs.drop_duplicates(["participant", "visit_name"]).sort_values("session", kind="stable")
    sequence_of_each_participant = attended.groupby("participant")["visit_name"].agg(tuple)
    sequences += dict.fromkeys(sequence_of_each_participant)
    names_with_runs = set(runs["visit_name"])
    return [name for name in _merged_order(sequences) if name in names_with_runs]


def visits_of_arm(study: Study, arm: str) -> list[str]:
    """Return the names of an arm's visits in the study file, as `visit_names` names them."""
    return numbered_repeats([visit.timepoint for visit in study.visits(arm)])


def visits_of_study(study: Study) -> list[str]:
    """Return the names of all the visits in the study file, in an order that keeps each arm's."""
    return _merged_order(visits_of_arm(study, arm) for arm in study.file.arms)


def numbered_repeats(names: Sequence[str]) -> list[str]:
    """Tell visits of one name apart: the second is `name_2`."""
    times_seen = Counter[str]()
    numbered = []
    for name in names:
        times_seen[name] += 1
        numbered.append(name if times_seen[name] == 1 else f"{name}_{times_seen[name]}")
    return numbered


def _merged_order(sequences: Iterable[Sequence[str]]) -> list[str]:
    """Merge several orders of names into one that keeps each. Where they disagree, the longest wins."""
    order: list[str] = []
    for sequence in sorted(sequences, key=len, reverse=True):
        for position, name in enumerate(sequence):
            if name not in order:
                # It goes before all the names that follow it in its own sequence.
                positions_of_later = [order.index(later) for later in sequence[position:] if later in order]
                order.insert(min(positions_of_later, default=len(order)), name)
    return order


def visits_in_order(runs: pd.DataFrame, study: Study | None) -> list[str]:
    """Return the names of the visits that these runs have, in order. Those of runs outside the arms come last."""
    number_in_arm = runs.groupby(["arm", "visit_name"])["visit_number"].median().sort_values(kind="stable")
    sequences = []
    for _, numbers_of_arm in number_in_arm.groupby("arm"):
        sequences.append(list(numbers_of_arm.index.get_level_values("visit_name")))
    if study and runs["arm"].isin(list(study.file.arms)).any():
        sequences += [visits_of_arm(study, arm) for arm in study.file.arms]
    names_with_runs = runs.groupby("visit_name")["visit_number"].median().sort_values(kind="stable").index
    in_arms = [name for name in _merged_order(sequences) if name in names_with_runs]
    outside_arms = [name for name in names_with_runs if name not in in_arms]
    return in_arms + outside_arms


def stem_and_number(name: str) -> tuple[str, int] | None:
    """Split a name such as `day_3` into ("day", 3). Return None for a name that does not end in a number."""
    match = _NUMBERED.fullmatch(name)
    if not match:
        return None
    return match["stem"].rstrip(" _-"), int(match["number"])


def in_series(names: Sequence[str]) -> list[list[str]]:
    """Group visits' names, keeping their order. A long series, such as the days of training, becomes one group.

    Every other name is a group by itself: [["pre"], ["day1", "day2", "day3", "day4"], ["post"]].
    """
    all_series: list[list[str]] = []
    for name in names:
        if all_series and _is_next_in_series(name, after=all_series[-1][-1]):
            all_series[-1].append(name)
        else:
            all_series.append([name])
    groups = []
    for series in all_series:
        if len(series) >= FEWEST_IN_A_SERIES:
            groups.append(series)
        else:
            groups += [[name] for name in series]
    return groups


def _is_next_in_series(name: str, after: str) -> bool:
    previous = stem_and_number(after)
    if not previous:
        return False
    stem, number = previous
    return stem_and_number(name) == (stem, number + 1)
