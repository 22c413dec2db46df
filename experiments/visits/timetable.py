"""Matching a participant's sessions to the study's visits. Visits are matched by timepoint, as a study may gain one."""

from collections.abc import Sequence
from dataclasses import dataclass

from analysis.records.run_format.meta import Meta
from conditions.study.study_file import Study, Visit


@dataclass(frozen=True)
class Slot:
    """Pairs one of an arm's visits with the session in which a participant does it."""

    number: int  # The visit's place in the arm, from 1.
    session: int  # The number in this participant's file names.
    visit: Visit


def timetable(study: Study, arm: str, runs: Sequence[Meta]) -> list[Slot]:
    """Give each of an arm's visits its session, for the participant who has these runs in the study.

    A visit that they began keeps its session. Any other gets its own number, or a free one where that is taken.
    """
    visit_by_number = dict(enumerate(study.visits(arm), 1))
    sessions_begun = sorted({(meta.session, meta.timepoint) for meta in runs if meta.timepoint})
    session_by_number = {}

    # First come the visits that were begun and are still where they were.
    for number, visit in visit_by_number.items():
        if (number, visit.timepoint) in sessions_begun:
            session_by_number[number] = number

    # Then come those that were begun, and that an amendment has since moved.
    for session, timepoint in sessions_begun:
        if session in session_by_number.values():
            continue
        for number, visit in visit_by_number.items():
            if visit.timepoint == timepoint and number not in session_by_number:
                session_by_number[number] = session
                break

    # The rest have not been begun.
    sessions_taken = {session for session, _ in sessions_begun}
    for number in visit_by_number:
        if number not in session_by_number:
            session = max(sessions_taken) + 1 if number in sessions_taken else number
            session_by_number[number] = session
            sessions_taken.add(session)
    return [Slot(number, session_by_number[number], visit) for number, visit in visit_by_number.items()]
