"""The columns that stand around a task's own scores, in its summary and its detail tables."""

from analysis.scorer import Score, Scorer
from analysis.statistics.quality import MEASURES
from conditions.columns import columns_of
from conditions.trial import Stamp

_STAMP = {column.name: Score(column.name, column.about, column.kind) for column in columns_of(Stamp)}
WHO = tuple(_STAMP[name] for name in ("participant", "session", "run"))
CONTEXT = tuple(_STAMP[name] for name in ("protocol", "arm", "timepoint", "simulated", "run_id"))
STEP = _STAMP["step"]

BEFORE_THE_SCORES = (*WHO, Score("complete", "1 if the run has all its planned trials.", bool))
AFTER_THE_SCORES = (*MEASURES, *CONTEXT, _STAMP["started_at"], Score("file", "Its trials file.", str))


def summary_columns(scorer: Scorer) -> tuple[Score, ...]:
    # A scorer that is older than the column may have a score of that name.
    step = [] if any(score.name == STEP.name for score in scorer.scores) else [STEP]
    return (*BEFORE_THE_SCORES, *scorer.scores, *AFTER_THE_SCORES, *step)
