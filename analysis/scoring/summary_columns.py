"""The columns that stand around a task's own scores, in its summary and its detail tables."""

from collections.abc import Iterable

from analysis.scorer import Score, Scorer
from analysis.scoring.quality import MEASURES
from conditions.columns import Column, columns_of
from conditions.trial import Stamp

# The columns that are stamped on every saved row, as columns of results.
_STAMP = {column.name: Score(column.name, column.about, column.kind) for column in columns_of(Stamp)}
PARTICIPANT = _STAMP["participant"]
SESSION = _STAMP["session"]
RUN = _STAMP["run"]
PROTOCOL = _STAMP["protocol"]
ARM = _STAMP["arm"]
TIMEPOINT = _STAMP["timepoint"]
SIMULATED = _STAMP["simulated"]
STEP = _STAMP["step"]

WHO = (PARTICIPANT, SESSION, RUN)
CONTEXT = (PROTOCOL, ARM, TIMEPOINT, SIMULATED, _STAMP["run_id"])

# The cohort's verdict on a run, which it adds to the run's own summary.
EXCLUDED = Score("excluded", "1 if the lab excluded the run, or --exclude names one of its flags.", bool)
RUN_COUNTS = Score("run_counts", "1 if the run counts in figures across people.", bool)
TIMES_COUNT = Score("times_count", "1 if its times, slopes and fits count too.", bool)
NOT_COUNTED_BECAUSE = Score("not_counted_because", "Why the run, or its times, count in no figure across people.", str)
VERDICT = (EXCLUDED, RUN_COUNTS, TIMES_COUNT, NOT_COUNTED_BECAUSE)
TRIAL_VERDICT = (
    Column("trial_counts", bool, "1 for a scored test trial of a run that counts in figures across people."),
    Column("time_counts", bool, "1 if its rt_ms is in the run's mean time, as figures across people take it."),
)

BEFORE_THE_SCORES = (*WHO, Score("complete", "1 if the run has all its planned trials.", bool))
AFTER_THE_SCORES = (*MEASURES, *VERDICT, *CONTEXT, _STAMP["started_at"], Score("file", "Its trials file.", str), STEP)
# The cohort keeps these beside each run's scores, and writes them into no file. No score may have such a name.
WORKING_COLUMNS = ("visit_name", "visit_number", "step_in_arm", "step_in_any_arm", "_step", "_details")


def summary_columns(scorer: Scorer) -> tuple[Score, ...]:
    """List the columns of <task>_summary.csv."""
    return (*BEFORE_THE_SCORES, *scorer.scores, *AFTER_THE_SCORES)


def breakdown_columns(declared: Iterable[Score]) -> tuple[Score, ...]:
    """List the columns of a table with several rows for each run: those that it declares, and those around them."""
    return (*WHO, *declared, *CONTEXT, STEP, RUN_COUNTS, TIMES_COUNT)
