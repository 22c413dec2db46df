"""The spoken answers that a review goes through, and saving what the reviewer decides of each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import Timeout

from analysis.cohort.counting import reason_in_words, why_person_does_not_count
from analysis.cohort.identities import identify, who_of
from analysis.reading.trials import TaskData, read_trials, usable_scorers
from analysis.records.data_folder import records_for
from analysis.records.problems import Problems
from analysis.records.run_format.names import RunFiles
from analysis.records.run_format.reviews import Decision, as_answer, read_review, save_decision
from analysis.records.run_format.saved_run import refuse_if_in_a_spreadsheet
from analysis.scorer import Scorer
from analysis.summary import plain_values
from conditions.config.ids import folded
from conditions.errors import NumboothError, cause_of, counted_as
from experiments.session.claims import locked
from experiments.session.request import timestamp_now

_NOT_THE_STIMULUS = ("participant", "rt_ms")  # Among the columns that scoring needs.


@dataclass(kw_only=True)
class SpokenAnswer:
    """One spoken test trial, as it stands after any review so far.

    Attributes:
        stimulus: What was shown, in words.
        lead_ms: How long before the stimulus the recording begins.
        response: What someone entered. None for no answer, or while `is_entered` is False.
        rt_ms: The voice's onset, even where the time is spoilt. None if there is none.
    """

    scorer: Scorer
    files: RunFiles
    run_id: str
    trial: int
    recording: Path
    stimulus: str
    expected: str | None
    lead_ms: float
    is_doubtful: bool
    response: str | None
    rt_ms: float | None
    is_entered: bool
    is_spoilt: bool
    is_reviewed: bool

    @property
    def needs_attention(self) -> bool:
        """Say whether the run's scores wait for this answer, or its onset may be wrong."""
        return self.is_doubtful or not self.is_entered

    def decide(self, response: str | None, rt_ms: float | None, is_spoilt: bool) -> None:
        """Save the reviewer's decision. A response of None is no answer. Raise NumboothError if it is not saved."""
        if response is not None:
            assert self.scorer.answer_column
            as_answer(response, self.scorer.answer_column)
        decision = Decision(
            run_id=self.run_id,
            trial=self.trial,
            response=response,
            rt_ms=rt_ms,
            spoilt=is_spoilt,
            reviewed_at=timestamp_now(),
        )
        path = self.files.review
        if not self.recording.exists():
            raise NumboothError("This run has been renamed or deleted meanwhile. Close the review, and open it again.")
        refuse_if_in_a_spreadsheet(path)
        try:
            with locked(path):
                save_decision(path, decision)
        except Timeout:
            raise NumboothError(f"Someone else is saving {path.name}. Try again.") from None
        except OSError as error:
            raise NumboothError(f"{path} cannot be written: {cause_of(error)}.") from None
        self.take_on(decision)

    def take_on(self, decision: Decision) -> None:
        """Make this answer stand as a review has decided."""
        self.response = decision.response
        self.rt_ms = decision.rt_ms
        self.is_spoilt = decision.spoilt
        self.is_entered = True
        self.is_reviewed = True


@dataclass
class FoundAnswers:
    """Holds the spoken answers in some folders, and what the reviewer is told of those that were left out."""

    answers: list[SpokenAnswer] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def find_spoken_answers(paths: Sequence[Path], participant: str | None, study_folder: Path | None) -> FoundAnswers:
    """List the spoken test trials, run by run. Nobody listens to someone whose data may not be used."""
    problems = Problems()
    data_by_task = read_trials(paths, usable_scorers(study_folder, problems), problems)
    found = FoundAnswers(errors=[f"{error.file}: {error.message}" for error in problems.errors])
    identities = identify(data_by_task, paths, records_for(paths), problems, study=None, trust_ids=True)
    for data in identities.tasks.values():
        if not data.scorer.takes_spoken_answers:
            continue
        for run_index, who in enumerate(who_of(data.runs)):
            run = data.runs.iloc[run_index]
            is_theirs = participant is None or folded(run["participant"]) == folded(participant.strip())
            rows = _spoken_test_rows(data, run_index) if is_theirs else []
            why_not = why_person_does_not_count(who, identities)
            if rows and why_not and why_not.reason in ("withdrew", "declined"):
                found.notes.append(f"{run['file']} is left out: {reason_in_words(*why_not)}.")
            elif rows:
                _add_run(found, data.scorer, Path(run["file"]), rows)
    if not found.answers:
        whose = f" of participant {participant}" if participant else ""
        where = " or ".join(str(path) for path in paths)
        sentences = [f"There are no spoken answers{whose} to review in {where}.", *found.notes, *found.errors]
        raise NumboothError("\n".join(sentences))
    return found


def _spoken_test_rows(data: TaskData, run_index: int) -> list[dict[str, Any]]:
    trials = data.trials
    is_wanted = (trials["run_index"] == run_index) & (trials["phase"] != "practice") & trials["unscored"].notna()
    return [plain_values(row) for row in trials[is_wanted].to_dict("records")]


def _add_run(found: FoundAnswers, scorer: Scorer, trials_file: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    files = RunFiles.of(trials_file)
    if not files:
        found.errors.append(f"{trials_file} is not a run's own trials file, so its recordings cannot be found.")
        return
    try:
        decisions = {decision.trial: decision for decision in read_review(files.review)}
    except NumboothError:
        return  # Reading the trials has reported it.

    answers = [_answer_in(row, scorer, files) for row in rows]
    for answer in answers:
        if answer.trial in decisions:
            answer.take_on(decisions[answer.trial])
    missing = [answer.recording for answer in answers if not answer.recording.exists()]
    if missing:
        recordings = counted_as(len(missing), "recording")
        found.errors.append(f"{trials_file} lacks {recordings}, such as {missing[0]}. Copy the voice folder too.")
    found.answers += [answer for answer in answers if answer.recording not in missing]


def _answer_in(row: Mapping[str, Any], scorer: Scorer, files: RunFiles) -> SpokenAnswer:
    needed = [column.name for column in scorer.columns if column.role == "needed"]
    shown = [name for name in needed if name not in (*_NOT_THE_STIMULUS, scorer.answer)]
    trial = int(row["trial"])
    return SpokenAnswer(
        scorer=scorer,
        files=files,
        run_id=row["run_id"],
        trial=trial,
        recording=files.recording(trial, segment=int(row["segment"] or 1)),
        stimulus=", ".join(f"{name} {_as_text(row[name])}" for name in shown),
        expected=row["expected_answer"],
        lead_ms=row["recording_lead_ms"] or 0,
        is_doubtful=bool(row["onset_doubtful"]),
        response=_as_text(row[scorer.answer]),
        rt_ms=row["voice_rt_ms"],
        is_entered=not row["unscored"],
        is_spoilt=bool(row["spoilt"]),
        is_reviewed=False,
    )


def _as_text(cell: object) -> str | None:
    if cell is None:
        return None
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)
