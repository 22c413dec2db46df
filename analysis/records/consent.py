"""What someone's decisions on consent forms come to."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.records.files import is_consent
from analysis.records.run_format.meta import Meta
from analysis.records.run_format.names import RunFiles
from analysis.records.run_format.saved_run import saved_rows
from analysis.records.saved_runs import saved_runs
from conditions.forms.rows import ConsentRow


@dataclass(frozen=True)
class Decision:
    session: int
    step: str | None
    consented: bool


def sessions_declined(decisions: Sequence[Decision]) -> tuple[int, ...]:
    """Give the sessions whose "no" still stands, from decisions in the order they were made.

    A later decision on the same form, or in the same session, takes its place.
    """
    declined = set()
    for at, decision in enumerate(decisions):
        later = decisions[at + 1 :]
        is_replaced = any(one.step == decision.step or one.session == decision.session for one in later)
        if not (decision.consented or is_replaced):
            declined.add(decision.session)
    return tuple(sorted(declined))


def decision_in(files: RunFiles, meta: Meta) -> Decision | None:
    """Read the decision of a run, if it is a consent form that was finished."""
    if not is_consent(meta) or meta.status != "complete":
        return None
    return Decision(meta.session, meta.step, all(row.consented for row in saved_rows(files, ConsentRow)))


def decisions_of(out: Path, participant: str, simulated: bool = False) -> list[Decision]:
    """Read one person's decisions from their folder, in the order they were made."""
    found = (decision_in(files, meta) for files, meta in saved_runs(out, participant, "consent", simulated))
    return [decision for decision in found if decision]
