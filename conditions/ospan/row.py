"""The row that records a sum or a recall."""

from dataclasses import dataclass

from conditions.columns import column
from conditions.trial import Trial

BLANK = "_"  # Stands in `recalled` for a letter that was left out.


@dataclass(frozen=True, kw_only=True)
class Row(Trial):
    """Records a sum or a recall. A set of three letters has three sum rows and then one recall row."""

    correct: bool | None = column("1 for a right sum or a perfect recall.", "needed", default=None)
    rt_ms: float | None = column("Time from onset_s to the first press.", "used", minimum=0, default=None)
    set: int | None = column("Set number through the run. A set restarted after a break gets a new one.", "needed")
    kind: str = column("What the row records.", "needed", levels=("sum", "recall"))
    set_size: int | None = column("Letters in the set.")
    block: int | None = column("Test block, from 1.", "used")
    stage: str = column("Practice stage, or test.", levels=("letters", "sums", "combined", "test"))
    problem: str | None = column("The sum.", default=None)
    shown: int | None = column("The proposed answer.", default=None)
    response: str | None = column("T for true, F for false.", levels=("T", "F"), default=None)
    timed_out: bool | None = column("1 if the time for the sum ran out.", "used", default=None)
    deadline_ms: int | None = column("The time allowed for the sum.", "used", default=None)
    problem_rt_ms: float | None = column("Time on the first of two screens.", default=None)
    letter: str | None = column("The letter that followed the sum.", default=None)
    presented: str | None = column("The set's letters in order.", "needed", default=None)
    recalled: str | None = column("The letters entered; _ is a blank.", "needed", default=None)
