"""The columns that stand around a task's own scores, in its summary and its detail tables."""

from collections.abc import Iterable

from analysis.scorer import Score, Scorer
from analysis.scoring.quality import MEASURES
from conditions.columns import Column, columns_of
from conditions.trial import Stamp

_STAMP = {column.name: Score(column.name, column.about, column.kind) for column in columns_of(Stamp)}
WHO = tuple(_STAMP[name] for name in ("participant", "session", "run"))
CONTEXT = tuple(_STAMP[name] for name in ("protocol", "arm", "timepoint", "simulated", "run_id"))
STEP = _STAMP["step"]

BEFORE_THE_SCORES = (*WHO, Score("complete", "1 if the run has all its planned trials.", bool))
_ORIGIN = (*CONTEXT, _STAMP["started_at"], Score("file", "Its trials file.", str))
# The cohort adds these to a run's own summary.
NOT_COUNTED_BECAUSE = Score("not_counted_because", "Why the run, or its times, count in no figure across people.", str)
VERDICT = (
    Score("excluded", "1 if the lab excluded the run, or --exclude names one of its flags.", bool),
    Score("run_counts", "1 if the run counts in figures across people.", bool),
    Score("times_count", "1 if its times, slopes and fits count too.", bool),
    NOT_COUNTED_BECAUSE,
)
AFTER_THE_SCORES = (*MEASURES, *VERDICT, *_ORIGIN)
TRIAL_VERDICT = (
    Column("trial_counts", bool, "1 for a scored test trial of a run that counts in figures across people."),
    Column("time_counts", bool, "1 if its rt_ms is in the run's mean time, as figures across people take it."),
)


def summary_columns(scorer: Scorer) -> tuple[Score, ...]:
    """List the columns of <task>_summary.csv."""
    # A scorer that is older than the column may have a score of that name.
    step = [] if any(score.name == STEP.name for score in scorer.scores) else [STEP]
    return (*BEFORE_THE_SCORES, *scorer.scores, *AFTER_THE_SCORES, *step)


def breakdown_columns(own: Iterable[Score]) -> tuple[Score, ...]:
    """List the columns of a table with several rows for each run, around its own."""
    return (*WHO, *own, *CONTEXT, STEP, *VERDICT[1:3])
