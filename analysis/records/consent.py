"""What a participant's decisions on consent forms come to."""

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
    """A participant's yes or no on one consent form. `step` is the form's name in the study."""

    session: int
    step: str | None
    consented: bool


def sessions_declined(decisions: Sequence[Decision]) -> tuple[int, ...]:
    """Return the sessions whose "no" still stands, from decisions in the order they were made.

    A later decision on the same form, or in the same session, takes the place of an earlier one.
    """
    declined = set()
    for index, decision in enumerate(decisions):
        later_decisions = decisions[index + 1 :]
        is_replaced = any(later.step == decision.step or later.session == decision.session for later in later_decisions)
        if not decision.consented and not is_replaced:
            declined.add(decision.session)
    return tuple(sorted(declined))


def decision_in(files: RunFiles, meta: Meta) -> Decision | None:
    """Read the decision of a run. Return None unless the run is a consent form that was finished."""
    if not is_consent(meta) or meta.status != "complete":
        return None
    consented = all(row.consented for row in saved_rows(files, ConsentRow))
    return Decision(meta.session, meta.step, consented)


def decisions_of(out: Path, participant: str, simulated: bool = False) -> list[Decision]:
    """Read one participant's decisions from the data folder `out`, in the order they were made."""
    decisions = [decision_in(files, meta) for files, meta in saved_runs(out, participant, "consent", simulated)]
    return [decision for decision in decisions if decision]
