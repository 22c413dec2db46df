"""The analysis that will be run: the study file's plan, with any flags laid over it as departures."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from analysis.cohort import timepoints
from analysis.cohort.rules import Rules
from analysis.reading.questionnaire_items import questionnaires_of
from analysis.records.problems import Problems
from analysis.records.run_format.names import PREFIX
from analysis.scorer import Scorer
from analysis.scoring.quality import all_flags
from analysis.scoring.questionnaire import Questionnaire
from analysis.scoring.trimming import LIMITS
from conditions.config.toml_files import read_toml
from conditions.errors import NumboothError, in_words, nearest
from conditions.study.analysis_plan import AnalysisPlan, Outcome
from conditions.study.folder import STUDY_FILE, find_study_folder, study_file_above
from conditions.study.study_file import Study, Visit, load_study

_NOT_KEYED = "Any questionnaire keeps the scales and reversals that it was run with."


@dataclass(frozen=True)
class Plan:
    rules: Rules
    control: str | None = None  # If one was named.
    study: Study | None = None
    path: Path | None = None
    departures: tuple[str, ...] = ()

    @property
    def is_written(self) -> bool:
        return bool(self.study and self.study.file.analysis)

    @property
    def written(self) -> AnalysisPlan:
        return (self.study and self.study.file.analysis) or AnalysisPlan()

    def record(self) -> dict[str, Any]:
        """For analysis.json."""
        return {
            "rules": asdict(self.rules),
            "study_file": self.path,
            "plan": self.written.model_dump(exclude_unset=True) if self.is_written else None,
            "departures": self.departures,
        }


def find_study(
    paths: Sequence[Path], named: Path | None, problems: Problems, strict: bool = True
) -> tuple[Study | None, Path | None]:
    """The study file that was named, or else the one beside the data. Only its text is read, never its tasks' code.

    `strict` refuses a plan that cannot be followed.
    """
    files = [named] if named else list({file.resolve(): file for path in paths for file in _beside(path)}.values())
    if not files and (study_folder := find_study_folder()) and (file := study_folder / STUDY_FILE).is_file():
        # Its data folder may be on another drive.
        study = _loaded(file, Problems(), strict=False)
        files = [file] if study and any(path.resolve().is_relative_to(study.data.resolve()) for path in paths) else []
    studies = {file: study for file in files if (study := _loaded(file, problems, strict))}
    if strict and len({study.file.analysis for study in studies.values()}) > 1:
        raise NumboothError(
            f"{' and '.join(map(str, studies))} have different analysis plans. Choose one with --study."
        )
    return next(((study, file) for file, study in studies.items()), (None, None))


def _beside(path: Path) -> Iterator[Path]:
    if above := study_file_above(path / STUDY_FILE if path.is_dir() else path):
        yield above
    elif path.is_dir():
        # Each booth's study folder, copied into one.
        folders = (folder for folder in path.glob("*") if not folder.name.startswith(PREFIX))
        yield from sorted(file for folder in folders if (file := folder / STUDY_FILE).is_file())


def _loaded(file: Path, problems: Problems, strict: bool = True) -> Study | None:
    """A faulty file stops the analysis only if it has a plan."""
    try:
        has_plan = "analysis" in read_toml(file)
    except NumboothError as error:
        problems.add("error", file, f"{error} Any analysis plan in it was not followed. {_NOT_KEYED}")
        return None
    try:
        return load_study(file)
    except NumboothError as error:
        if has_plan and strict:
            raise
        problems.add("warning", file, f"{error} The study's design is unknown. {_NOT_KEYED}")
        return None


def plan_for(
    study: Study | None,
    path: Path | None,
    flags: Rules,
    scorers: Mapping[str, Scorer],
    control: str | None = None,
    by: Sequence[str] = (),
) -> Plan:
    """Lay flags over the plan. `--exclude` and `--include` add to its lists, and the others replace its values."""
    flags.check_flags(all_flags(scorers.values()))
    plan = Plan(flags, control, study, path)
    if not (study and plan.is_written):
        return plan
    written = plan.written
    try:
        check_plan(study, scorers)
    except NumboothError as error:
        raise NumboothError(f"The analysis plan in {path} cannot be followed. {error}") from None
    departures, limits = [], {}
    for name in LIMITS:
        given, planned = getattr(flags, name), getattr(written, name)
        limits[name] = given or planned
        if given and given != planned:
            instead = f"the plan has {planned:g}" if planned else "the plan has no such limit"
            departures.append(f"--{name.replace('_', '-')} {given:g} was used; {instead}.")
    added = [flag for flag in dict.fromkeys(flags.exclude) if flag not in written.exclude]
    departures += [f"--exclude {flag} was added to the plan's exclusions." for flag in added]
    included = [flag for flag in dict.fromkeys(flags.include) if flag not in written.include]
    departures += [f"--include {flag} counts runs that the plan leaves out." for flag in included]
    if control and control != (planned_control := written.control_arm):
        instead = f"the plan's control arm is {planned_control}"
        if planned_control not in study.file.arms:
            instead = "the plan has no control arm"
        departures.append(f"--control {control} was used; {instead}.")
    departures += [f"--by {column} adds a breakdown that is not in the plan." for column in by]
    rules = Rules(
        exclude=tuple(flag for flag in (*written.exclude, *added) if flag not in included),
        include=tuple(flag for flag in (*written.include, *included) if flag not in added),
        alike=written.alike,
        **limits,
    )
    return replace(plan, rules=rules, control=control or written.control, departures=tuple(departures))


def check_plan(study: Study, scorers: Mapping[str, Scorer]) -> None:
    """Against the study's own design, so that a mistake shows before there are data."""
    if not (written := study.file.analysis):
        return
    limits = {name: getattr(written, name) for name in LIMITS}
    Rules(exclude=written.exclude, include=written.include, **limits).check_flags(all_flags(scorers.values()))
    for name in written.alike:
        _must_be_among(name, [*study.file.steps, *scorers, *study.questionnaires], "step or task")
    order = timepoints.of_study(study)
    if written.covariates and (len(study.file.arms) < 2 or len(order) < 2):
        raise NumboothError(
            "Covariates adjust a contrast between arms after a baseline, which needs two arms and two visits. This "
            "study has no contrast, so take the covariates out of the plan."
        )
    _must_be_among(written.baseline, order, "timepoint")
    _must_be_among(written.control, list(study.file.arms), "arm")
    files = questionnaires_of(study, Problems())
    scorers = {name: scorer for name, scorer in scorers.items() if scorer.step_kind.measures_performance}
    scorers |= {name: Questionnaire(name, files.get(name, ())) for name in study.questionnaires}
    for outcome in written.outcomes:
        if outcome.task not in scorers:
            raise NumboothError(
                f"There is no task '{outcome.task}' that can be scored. {nearest(outcome.task, scorers)} "
                "For a task of your own, name its study file with --study."
            )
        scores = [score.name for score in scorers[outcome.task].scores if score.kind is not str]
        # The data can be analysed where a questionnaire's file is not.
        if outcome.task in files or outcome.task not in study.questionnaires:
            _must_be_among(outcome.score, scores, f"{outcome.task} score")
        _must_be_among(outcome.timepoint, order, "timepoint")
        _must_be_among(outcome.arm, list(study.file.arms), "arm")
        if outcome.arm == written.control_arm:
            raise NumboothError(f"An outcome's arm is compared with the control, so it cannot be {outcome.arm}.")
        _check_schedule(study, outcome, order, written)


def _must_be_among(name: str | None, known: Sequence[str], kind: str) -> None:
    if name is not None and name not in known:
        raise NumboothError(f"The study has no {kind} '{name}'. {nearest(name, known)}")


def visits_with(study: Study, arm: str, task: str) -> dict[tuple[str, str, str], str]:
    """The step that gives an arm this task, by timepoint, protocol, and its own name where a visit has two alike."""

    def steps_of(visit: Visit) -> dict[str, str]:
        return {name: study.step(name).protocol for name in visit.steps if study.step(name).scored_as == task}

    every = [steps_of(visit) for one in study.file.arms.values() for visit in one.visits]
    paired = {name for steps in every for name, protocol in steps.items() if [*steps.values()].count(protocol) > 1}
    return {
        (timepoint, protocol, name if name in paired else ""): name
        for timepoint, visit in zip(timepoints.planned(study, arm), study.visits(arm), strict=True)
        for name, protocol in steps_of(visit).items()
    }


def _check_schedule(study: Study, outcome: Outcome, order: Sequence[str], written: AnalysisPlan) -> None:
    baseline, control = written.baseline or order[0], written.control_arm
    given = {arm: visits_with(study, arm, outcome.task) for arm in study.file.arms}
    _must_be_among(outcome.step, [name for own in given.values() for name in own.values()], f"{outcome.task} step")
    kinds = {
        (protocol, step_in_arm)
        for own in given.values()
        for (_, protocol, step_in_arm), name in own.items()
        if outcome.protocol in (None, protocol) and outcome.step in (None, name)
    }
    later = [name for name in order[order.index(baseline) + 1 :] if outcome.timepoint in (None, name)]

    def has(arm: str, timepoint: str, kind: tuple[str, str]) -> bool:
        return all((name, *kind) in given[arm] for name in (baseline, timepoint))

    others = [arm for arm in given if arm != control and outcome.arm in (None, arm)]
    fits = [
        (timepoint, kind)
        for timepoint in later
        for kind in sorted(kinds)
        if any(has(arm, timepoint, kind) for arm in others) and (control not in given or has(control, timepoint, kind))
    ]
    if not fits and others:
        raise NumboothError(
            f"The outcome {outcome} cannot be compared: the control and {outcome.arm or 'another arm'} must both do it "
            f"at the baseline, {baseline}, and {'then' if outcome.timepoint else 'later'}, with one protocol."
        )
    if outcome is written.primary and len(fits) > 1:
        ways = in_words(f"{step_in_arm or protocol} at {timepoint}" for timepoint, (protocol, step_in_arm) in fits)
        raise NumboothError(f"The primary outcome fits {ways}. Give it a timepoint, protocol or step that picks one.")


def check_control(study: Study) -> None:
    """For before the data exist. Afterwards, --control can stand in."""
    written = study.file.analysis or AnalysisPlan()
    if written.outcomes and (len(study.file.arms) < 2 or written.control_arm not in study.file.arms):
        raise NumboothError('Its outcomes need a control arm and one other. Name it with control = "ARM".')
