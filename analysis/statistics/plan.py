"""The analysis that will be run: the study file's plan, with any options laid over it as departures."""

from collections.abc import Mapping, Sequence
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
from analysis.statistics.outcome_checks import check_is_known, check_outcome
from conditions.config.toml_files import read_toml
from conditions.errors import NumboothError, did_you_mean, in_words
from conditions.study.analysis_plan import AnalysisPlan, AnovaDesign, check_factors
from conditions.study.folder import STUDY_FILE, find_study_folder, study_file_above
from conditions.study.study_file import Study, load_study
from conditions.tables.lab_columns import tidy_name

_WITHOUT_THE_STUDY_FILE = "Any questionnaire keeps the scales and reversals that it was run with."


@dataclass(frozen=True)
class Plan:
    """Says how the data are analysed: by the study file's analysis plan, if any, and the analyst's options."""

    rules: Rules
    control: str | None = None  # The control arm, if one was named.
    study: Study | None = None
    path: Path | None = None  # The study file's.
    departures: tuple[str, ...] = ()  # A sentence for each option that differs from the written plan.
    design_asked: AnovaDesign | None = None  # From --within and --between.
    cases_asked: tuple[str, ...] = ()  # From --case.

    @property
    def designs(self) -> list[AnovaDesign]:
        """List the analyses of variance: those of the written plan, and then any other that was asked for."""
        designs = self.written.designs
        if self.design_asked and self.design_asked not in designs:
            designs.append(self.design_asked)
        return designs

    @property
    def between(self) -> list[str]:
        """Name the factors whose groups are compared on every main score."""
        names = []
        for design in self.designs:
            names += [tidy_name(name) for name in design.between]
        return list(dict.fromkeys(names))

    @property
    def cases(self) -> list[str]:
        """List the IDs that are each tested against the controls."""
        return list(dict.fromkeys([*self.written.case, *self.cases_asked]))

    @property
    def is_written(self) -> bool:
        """Tell whether the study file has an [analysis] table."""
        return bool(self.study and self.study.file.analysis)

    @property
    def written(self) -> AnalysisPlan:
        """Return the study file's [analysis] table, or an empty one."""
        if self.study and self.study.file.analysis:
            return self.study.file.analysis
        return AnalysisPlan()

    def record(self) -> dict[str, Any]:
        """Return what analysis.json says of the plan."""
        return {
            "rules": asdict(self.rules),
            "study_file": self.path,
            "plan": self.written.model_dump(exclude_unset=True) if self.is_written else None,
            "departures": self.departures,
            "effects": [design.model_dump(exclude_defaults=True) for design in self.designs],
            "cases": self.cases,
        }


# Finding the study file.


def find_study(
    paths: Sequence[Path], named: Path | None, problems: Problems, strict: bool = True
) -> tuple[Study | None, Path | None]:
    """Return the study and its file: the file that was named, or else the one beside the data. Both may be None.

    Only the file's text is read, never its tasks' code. `strict` refuses an analysis plan that cannot be followed.
    """
    files = [named] if named else _study_files_of_data(paths)
    studies = {}
    for file in files:
        study = _try_to_load(file, problems, strict)
        if study:
            studies[file] = study
    if not studies:
        return None, None
    first_plan, *other_plans = [study.file.analysis for study in studies.values()]
    if strict and any(plan != first_plan for plan in other_plans):
        raise NumboothError(f"{' and '.join(map(str, studies))} have different analysis plans. Name one with --study.")
    first_file, *_ = studies
    return studies[first_file], first_file


def _study_files_of_data(paths: Sequence[Path]) -> list[Path]:
    """Return the study files beside the data, or else that of the present study folder, if the data are its own."""
    files_by_real_path = {}
    for path in paths:
        for file in _study_files_beside(path):
            files_by_real_path[file.resolve()] = file
    if files_by_real_path:
        return list(files_by_real_path.values())

    # The present study folder may keep its data on another drive.
    study_folder = find_study_folder()
    if not study_folder or not (study_folder / STUDY_FILE).is_file():
        return []
    study = _try_to_load(study_folder / STUDY_FILE, Problems(), strict=False)
    if study and any(path.resolve().is_relative_to(study.data.resolve()) for path in paths):
        return [study_folder / STUDY_FILE]
    return []


def _study_files_beside(path: Path) -> list[Path]:
    file_above = study_file_above(path / STUDY_FILE if path.is_dir() else path)
    if file_above:
        return [file_above]
    if not path.is_dir():
        return []
    # Each booth's study folder may have been copied into this one.
    candidates = [folder / STUDY_FILE for folder in path.glob("*") if not folder.name.startswith(PREFIX)]
    return sorted(file for file in candidates if file.is_file())


def _try_to_load(file: Path, problems: Problems, strict: bool) -> Study | None:
    """Load a study file, or tell `problems` why not. With `strict`, a faulty file that has a plan is refused."""
    try:
        has_plan = "analysis" in read_toml(file)
    except NumboothError as error:
        problems.add("error", file, f"{error} Any analysis plan in it was not followed. {_WITHOUT_THE_STUDY_FILE}")
        return None
    try:
        return load_study(file)
    except NumboothError as error:
        if has_plan and strict:
            raise
        problems.add("warning", file, f"{error} The study's design is unknown. {_WITHOUT_THE_STUDY_FILE}")
        return None


# Laying the analyst's options over the written plan.


def build_plan(
    study: Study | None,
    path: Path | None,
    options: Rules,
    scorers: Mapping[str, Scorer],
    control: str | None = None,
    by: Sequence[str] = (),
) -> Plan:
    """Lay the analyst's options over the analysis plan of the study file at `path`, and refuse mistakes in either.

    `--exclude` and `--include` add to the plan's lists, and the other options replace its values.
    """
    options.check_flags(all_flags(scorers.values()))
    if not (study and study.file.analysis):
        return Plan(options, control, study, path)
    written = study.file.analysis
    try:
        check_plan(study, scorers)
    except NumboothError as error:
        raise NumboothError(f"The analysis plan in {path} cannot be followed. {error}") from None

    newly_excluded = [flag for flag in dict.fromkeys(options.exclude) if flag not in written.exclude]
    newly_included = [flag for flag in dict.fromkeys(options.include) if flag not in written.include]
    rules = Rules(
        exclude=tuple(flag for flag in (*written.exclude, *newly_excluded) if flag not in newly_included),
        include=tuple(flag for flag in (*written.include, *newly_included) if flag not in newly_excluded),
        alike=written.alike,
        min_rt_ms=options.min_rt_ms or written.min_rt_ms,
        max_rt_ms=options.max_rt_ms or written.max_rt_ms,
        trim_sd=options.trim_sd or written.trim_sd,
    )

    departures = _departures_in_limits(options, written)
    departures += [f"--exclude {flag} was added to the plan's exclusions." for flag in newly_excluded]
    departures += [f"--include {flag} counts runs that the plan leaves out." for flag in newly_included]
    if control and control != written.control_arm:
        if written.control_arm in study.file.arms:
            departures.append(f"--control {control} was used; the plan's control arm is {written.control_arm}.")
        else:
            departures.append(f"--control {control} was used; the plan has no control arm.")
    departures += [f"--by {column} adds a breakdown that is not in the plan." for column in by]
    return Plan(rules, control or written.control, study, path, tuple(departures))


def with_questions(plan: Plan, within: Sequence[str], between: Sequence[str], cases: Sequence[str]) -> Plan:
    """Add what --within, --between and --case ask for. The written plan's own analyses are made all the same."""
    design = None
    if within or between:
        within = tuple(tidy_name(name) for name in within)
        between = tuple(tidy_name(name) for name in between)
        try:
            check_factors(within, between)
        except ValueError as error:
            raise NumboothError(f"--within and --between cannot be followed: {error}.") from None
        design = AnovaDesign(within=within, between=between)

    departures = list(plan.departures)
    if plan.is_written and design and design not in plan.written.designs:
        planned_tasks = [one.task for one in plan.written.designs if one.task and one.for_any_task() == design]
        where = f"is in the plan only for {in_words(planned_tasks)}" if planned_tasks else "is not in the plan"
        departures.append(f"The analysis by {in_words(design.factors)} {where}.")
    if plan.is_written and set(cases) - set(plan.written.case):
        departures.append("--case tests a participant whom the plan does not name.")  # The report names nobody.
    return replace(plan, design_asked=design, cases_asked=tuple(cases), departures=tuple(departures))


def _departures_in_limits(options: Rules, written: AnalysisPlan) -> list[str]:
    departures = []
    for name in LIMITS:
        asked = getattr(options, name)
        in_plan = getattr(written, name)
        if asked and asked != in_plan:
            instead = f"the plan has {in_plan:g}" if in_plan else "the plan has no such limit"
            departures.append(f"--{name.replace('_', '-')} {asked:g} was used; {instead}.")
    return departures


# Checking the written plan.


def check_plan(study: Study, scorers: Mapping[str, Scorer]) -> None:
    """Refuse an analysis plan that does not fit the study's design, so that a mistake shows before there are data."""
    written = study.file.analysis
    if not written:
        return
    rules = Rules(
        exclude=written.exclude,
        include=written.include,
        min_rt_ms=written.min_rt_ms,
        max_rt_ms=written.max_rt_ms,
        trim_sd=written.trim_sd,
    )
    rules.check_flags(all_flags(scorers.values()))
    for name in written.alike:
        check_is_known(name, [*study.file.steps, *scorers, *study.questionnaires], "step or task")
    visits = timepoints.visits_of_study(study)
    has_contrasts = len(study.file.arms) > 1 and len(visits) > 1
    has_groups = any(design.between for design in written.designs)
    if written.covariates and not (has_contrasts or has_groups):
        raise NumboothError(
            "Covariates adjust a contrast between arms after a baseline, which needs two arms and two visits, or a "
            "comparison of the groups under `between`. This study has neither, so take the covariates out of the plan."
        )
    for design in written.designs:
        _check_design(study, design, visits, scorers)
    check_is_known(written.baseline, visits, "timepoint")
    check_is_known(written.control, list(study.file.arms), "arm")
    _check_outcomes(study, written, scorers)


def _check_design(study: Study, design: AnovaDesign, visits: Sequence[str], scorers: Mapping[str, Scorer]) -> None:
    """Refuse an analysis of variance that names what the study lacks. Only the data can show which columns exist."""
    steps: list[str] = []
    for arm in study.file.arms.values():
        for visit in arm.visits:
            steps += visit.steps
    check_is_known(design.task, [*scorers, *study.questionnaires], "task")
    check_is_known(design.step, steps, "step")
    check_is_known(design.protocol, [study.step(name).protocol for name in steps], "protocol")
    check_is_known(design.timepoint, visits, "timepoint")


def _check_outcomes(study: Study, written: AnalysisPlan, scorers: Mapping[str, Scorer]) -> None:
    items_by_questionnaire = questionnaires_of(study, Problems())
    scorers = {name: scorer for name, scorer in scorers.items() if scorer.step_kind.measures_performance}
    scorers |= {name: Questionnaire(name, items_by_questionnaire.get(name, ())) for name in study.questionnaires}
    for outcome in written.outcomes:
        if outcome.task not in scorers:
            raise NumboothError(
                f"There is no task '{outcome.task}' that can be scored. {did_you_mean(outcome.task, scorers)} "
                "For a task of your own, name its study file with --study."
            )
        # The data can be analysed without a questionnaire's file, but its scores' names cannot be checked then.
        lacks_its_file = outcome.task in study.questionnaires and outcome.task not in items_by_questionnaire
        if not lacks_its_file:
            numeric_scores = [score.name for score in scorers[outcome.task].scores if score.kind is not str]
            check_is_known(outcome.score, numeric_scores, f"{outcome.task} score")
        check_outcome(study, written, outcome)


def check_control(study: Study) -> None:
    """Refuse a plan that has outcomes but no control arm. Call it before data exist: later, --control can stand in."""
    written = study.file.analysis or AnalysisPlan()
    if written.outcomes and (len(study.file.arms) < 2 or written.control_arm not in study.file.arms):
        raise NumboothError('Its outcomes need a control arm and one other. Name it with control = "ARM".')
