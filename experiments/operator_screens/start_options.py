"""What the start screen knows and decides, apart from its widgets."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from analysis.records.data_folder import DataFolder
from analysis.records.files import DESIGN
from analysis.records.location import find_data_folder
from analysis.records.problems import Problems
from analysis.records.saved_runs import runs_of, saved_runs
from analysis.scoring.quality import flag_labels
from conditions.config.booth_file import BoothFile, load_booth
from conditions.config.ids import valid_id
from conditions.errors import NumboothError
from conditions.registry import task_names
from conditions.settings import protocol_names
from conditions.study.folder import STUDY_FILE
from conditions.study.study_file import Study, load_study
from conditions.tables.lab_columns import tidy_name
from experiments.operator_screens.booth_status import Monitor, StatusLine, booth_status
from experiments.session.admission import admit, id_notes, question_about_new_id
from experiments.session.participant_results import Result, results_of
from experiments.visits.amending import DesignComparison, compare_with_saved_design
from experiments.visits.corrections.finding import HANDOUTS
from experiments.visits.corrections.journal import finish_interrupted_correction
from experiments.visits.outcomes import step_title
from experiments.visits.roster import earlier_notes, remark_on_unlisted_id, still_to_come
from experiments.visits.schedule import is_declined_consent, next_appointment, opening_left
from experiments.visits.steps import remarks_of, try_every_step
from experiments.visits.strata import stratum_of


@dataclass(frozen=True)
class Choice:
    """Names one item in the menu of what to run."""

    label: str
    task: str | None = None  # None stands for the study's next visit.
    protocol: str = "standard"


@dataclass(frozen=True)
class Outlook:
    """Says what the buttons Start and Resume would do."""

    notes: Sequence[str]  # The lines of the notice. These are not the operator's notes on a participant.
    start: Sequence[str] | None = None  # The arguments of a numbooth command. None disables the button.
    resume: Sequence[str] | None = None  # Likewise.
    session: int | None = None  # Given where the study decides it.
    awaits_consent: bool = False  # Until it is given, nothing about the participant is saved.
    question: str | None = None  # What the operator must first say yes to, for a new ID that looks like a known one.
    too_early: str | None = None  # Why the visit is too early. The operator must then give a reason.
    is_first_visit: bool = False


class EarlierRun(NamedTuple):
    """Holds one item in the list of a participant's earlier results."""

    heading: str
    text: str  # The run's main scores, or why there are none.


class StartOptions:
    """Answers the start screen's questions about one folder, which need not have a study file."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._study_file = folder / STUDY_FILE
        self.study: Study | None = load_study(self._study_file) if self._study_file.is_file() else None
        self.booth: BoothFile = load_booth(path=None, study_folder=folder)
        self.data_folder = find_data_folder(self._study_file)
        self.unlogged_changes: DesignComparison | None = None  # None while the study is as its design has it.

        self.choices: list[Choice] = []
        if self.study:
            self.choices.append(Choice(f"The study: {self.study.file.name}"))
        for task in task_names(folder):
            for protocol in protocol_names(task, folder):
                self.choices.append(Choice(f"Only {task} ({protocol})", task, protocol))

    def look_for_changes(self) -> None:
        """Set `unlogged_changes` by comparing the study file with the saved design, if there is one yet.

        The study file is read again for this, since it may have been edited while the start screen was open.
        """
        self.unlogged_changes = None
        if not (self.study and (self.data_folder / DESIGN).exists()):
            return
        with contextlib.suppress(NumboothError):  # Starting a visit says what is wrong with the files.
            self.study = load_study(self._study_file)
            comparison = compare_with_saved_design(self.study, self.data_folder)
            if comparison.changes:
                self.unlogged_changes = comparison

    def outlook(self, participant: str, choice: Choice, session: int) -> Outlook:
        """Work out what Start and Resume would do, for the ID as it is typed so far."""
        if self.unlogged_changes and not choice.task:
            return Outlook(["The study has changed since its participants began. Press Amend to see how."])
        if not participant:
            return Outlook(["Enter the participant's ID."])
        try:
            participant = valid_id(participant)
            # This refuses someone who withdrew. A look-alike ID is let through, to be asked about at Start.
            admit(self.data_folder, participant, confirm_new=lambda _: True)
            question = question_about_new_id(self.data_folder, participant)
            options = ["--participant", participant, "--out", str(self.data_folder)]
            if question:
                options.append("--new")  # The start screen asks the question itself, so the command must not.
            unlisted = remark_on_unlisted_id(self.data_folder, participant)
            if unlisted and not question:
                question = f"{unlisted} Is {participant} a new person?"
            if self.study and not choice.task:
                command = ["study", str(self._study_file), *options]
                outlook = self._outlook_of_visit(self.study, participant, command)
            else:
                command = ["run", str(choice.task), *options, "--session", str(session)]
                outlook = self._outlook_of_single_run(choice, participant, session, command)
        except NumboothError as error:
            return Outlook([str(error)])
        if question:
            return replace(outlook, notes=[*outlook.notes, question], question=question)
        return outlook

    def _outlook_of_visit(self, study: Study, participant: str, command: list[str]) -> Outlook:
        """Offer the next visit. `numbooth study` resumes an unfinished step, unless it is given --restart."""
        appointment = next_appointment(study, self.data_folder, participant)
        if appointment is None:
            return replace(self._outlook_of_first_visit(study, participant, command), is_first_visit=True)
        notes = [f"This ID is already in the study. Next is {appointment.describe()}.", *appointment.warnings]
        if appointment.lacks_consent:
            notes.append("They have not given consent, so that is asked for first.")
        if appointment.too_early:
            early = appointment.too_early
            too_early = f"It is too early: {early.describe()}. It can begin on {early.first_day}."
            return Outlook([*notes, too_early], start=command, session=appointment.session, too_early=too_early)
        if not appointment.unfinished:
            return Outlook(notes, start=command, session=appointment.session)
        title = step_title(study, appointment.unfinished[0])
        notes.append(f"One step is unfinished: {title}. Resume it, or start it again.")
        return Outlook(notes, start=[*command, "--restart"], resume=command, session=appointment.session)

    def _outlook_of_first_visit(self, study: Study, participant: str, command: list[str]) -> Outlook:
        """Offer visit 1 to someone who has no place yet. Consent is awaited while steps of the opening are left."""
        notes = [f"{participant} is new to the study, and starts with visit 1."]
        notes += id_notes(self.data_folder, participant, session=1, task=None)
        if self.has_declined(participant):
            notes = [f"{participant} declined to take part. Starting asks them again."]
        opening = opening_left(study, self.data_folder, participant)
        if opening.unfinished:
            return Outlook(notes, start=[*command, "--restart"], resume=command, session=1, awaits_consent=True)
        return Outlook(notes, start=command, session=1, awaits_consent=bool(opening.steps))

    def _outlook_of_single_run(self, choice: Choice, participant: str, session: int, command: list[str]) -> Outlook:
        """Offer one task outside a visit. `numbooth run` starts a new run, unless it is given --resume."""
        notes = id_notes(self.data_folder, participant, session, choice.task)
        start = [*command, "--protocol", choice.protocol]
        if self.study:
            start += ["--language", self.study.file.language]
        runs = saved_runs(self.data_folder, participant, choice.task)
        unfinished = [meta for _, meta in runs if meta.session == session and meta.status != "complete"]
        if not unfinished:
            return Outlook(notes or ["Ready."], start=start)
        latest = unfinished[-1]
        notes.append(f"Run {latest.run} ({latest.protocol}) is unfinished. Resume it, or start a new run.")
        return Outlook(notes, start=start, resume=[*command, "--resume"])

    def stratum_options(self, participant: str, typed: Mapping[str, str]) -> list[str]:
        """Return the options that pass typed details on to a stratified study. Refuse if one that it needs is missing.

        They cannot go through participants.tsv, since nothing is saved there before consent.
        """
        assert self.study
        stratum_of(self.study, self.data_folder, participant, typed)
        names = [tidy_name(name) for name in self.study.file.stratify_by]
        return [f"--stratum={name}={typed[name]}" for name in names if typed.get(name)]

    def ids_to_offer(self) -> list[str]:
        """List those whom participants.tsv has, and who are still to come."""
        try:
            return still_to_come(self.data_folder)
        except NumboothError:
            return []  # The notes on the typed ID say what is wrong with the file.

    def has_declined(self, participant: str) -> bool:
        """Say whether the answer on a participant's latest consent form was no."""
        consent_runs = saved_runs(self.data_folder, participant, "consent")
        if not consent_runs:
            return False
        files, meta = consent_runs[-1]
        return is_declined_consent(files, meta)

    def has_place(self, participant: str) -> bool:
        """Say whether a participant is in the roster."""
        return DataFolder(self.data_folder).place_of(participant) is not None

    def briefing(self) -> list[str]:
        """Finish any interrupted correction, and say what the study's conditions files and questionnaires will do."""
        try:
            notes = finish_interrupted_correction(self.data_folder)
            # A step's `conditions` is its conditions file or, for a form, the form's file.
            if self.study and any(step.conditions for step in self.study.file.steps.values()):
                notes += remarks_of(try_every_step(self.study, booth=None))
        except NumboothError as error:
            return [str(error)]
        return notes

    def earlier_results(self, participant: str) -> list[EarlierRun]:
        """List a participant's files that cannot be scored, and then their runs, the latest first."""
        folders = sorted({run.folder for run in runs_of(self.data_folder, participant)})
        if not folders:
            return []
        problems = Problems()
        try:
            results = results_of(folders, participant, self.folder, problems)
        except NumboothError as error:
            return [EarlierRun("Earlier results cannot be shown", str(error))]
        unscored = [EarlierRun(f"Not scored: {Path(error.file).name}", error.message) for error in problems.errors]
        scored = [EarlierRun(_heading_of(result), result.main_figures) for result in reversed(results)]
        return unscored + scored

    def earlier_notes(self, participant: str) -> list[str]:
        """Return the lines that show the notes on a participant, whose ID may still be empty."""
        return earlier_notes(self.data_folder, participant) if participant else []

    def handout_command(self, participant: str) -> list[str]:
        """Return the arguments of the numbooth command that writes a participant's handout."""
        page = self.folder / HANDOUTS / f"{participant}.html"
        folders = sorted({str(run.folder) for run in runs_of(self.data_folder, participant)})
        return ["handout", *folders, f"--participant={participant}", "--out", str(page)]

    def status(self, screens: Sequence[Monitor]) -> list[StatusLine]:
        """Say whether the booth looks ready, given the screens that are connected."""
        return booth_status(self.booth, screens, self.data_folder)


def _heading_of(result: Result) -> str:
    """Name a run by its task, session, day and flags. Its step is not named, since that could show the arm."""
    score = result.score
    parts = [
        f"{result.scorer.title} ({score['protocol']})",
        f"session {score['session']}",
        result.day,
        "SIMULATED" if score["simulated"] else "",
        flag_labels(score["flags"]),
    ]
    return " · ".join(part for part in parts if part)
