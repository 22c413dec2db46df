"""Matching one person's sessions to the study's visits. Visits are known by name, as a study may gain one."""

from collections.abc import Sequence
from dataclasses import dataclass

from analysis.records.run_format.meta import Meta
from conditions.study.study_file import Study, Visit


@dataclass(frozen=True)
class Slot:
    number: int  # The visit's place in the arm, from 1.
    session: int  # The number in this person's file names.
    visit: Visit


def timetable(study: Study, arm: str, metas: Sequence[Meta]) -> list[Slot]:
    """Give each of an arm's visits its session for one person, whose runs in the study are `metas`.

    A visit that they began keeps its session. Any other gets its own number, or a free one where that is taken.
    """
    visits = dict(enumerate(study.visits(arm), 1))
    begun = sorted({(meta.session, meta.timepoint) for meta in metas if meta.timepoint})
    sessions = {number: number for number, visit in visits.items() if (number, visit.timepoint) in begun}
    for session, timepoint in begun:
        free = [number for number, visit in visits.items() if visit.timepoint == timepoint and number not in sessions]
        if free and session not in sessions.values():
            sessions[free[0]] = session

    taken = {session for session, _ in begun}
    for number in visits:
        if number not in sessions:
            sessions[number] = max(taken) + 1 if number in taken else number
            taken.add(sessions[number])
    return [Slot(number, sessions[number], visit) for number, visit in visits.items()]
