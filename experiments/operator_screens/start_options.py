"""What the start screen knows and decides, apart from its widgets."""

import contextlib
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from analysis.records.data_folder import DataFolder
from analysis.records.files import DESIGN
from analysis.records.location import find_data_folder
from analysis.records.problems import Problems
from analysis.records.saved_runs import runs_of, saved_runs
from conditions.config.booth_file import BoothFile, load_booth
from conditions.config.ids import valid_id
from conditions.errors import NumboothError
from conditions.registry import task_names
from conditions.settings import protocol_names
from conditions.study.folder import STUDY_FILE
from conditions.study.study_file import Study, load_study
from experiments import MAIN
from experiments.booth.equipment.refresh import is_other_rate
from experiments.booth.triggers.devices import try_port
from experiments.session.admission import admit, id_notes, question_about_new_id
from experiments.session.claims import last_check
from experiments.session.kept_results import results_of
from experiments.visits.amending import Pending, pending_changes
from experiments.visits.corrections.common import HANDOUTS
from experiments.visits.corrections.journal import finish_pending
from experiments.visits.outcomes import title_of
from experiments.visits.roster import earlier_notes
from experiments.visits.schedule import has_declined, next_appointment, opening_left
from experiments.visits.steps import remarks_of, try_every_step

# In a process of its own, since a key queue that fails to load can take the process with it.
KEYBOARD_PROBE = (
    "import sys; from psychtoolbox import hid; sys.exit(not (sys.platform == 'win32' or hid.get_keyboard_indices()[0]))"
)


@dataclass(frozen=True)
class Choice:
    label: str
    task: str | None = None  # None: the study.
    protocol: str = "standard"


@dataclass(frozen=True)
class Outlook:
    """What pressing Start would do."""

    notes: Sequence[str]
    start: Sequence[str] | None = None  # The arguments of a numbooth command.
    resume: Sequence[str] | None = None
    session: int | None = None
    awaits_consent: bool = False  # Until it is given, nothing about the person is saved.
    question: str | None = None  # What the operator must first say yes to, for a new ID that looks like a known one.


@dataclass(frozen=True)
class Status:
    name: str
    good: bool
    text: str


class StartOptions:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.study: Study | None = load_study(folder / STUDY_FILE) if (folder / STUDY_FILE).is_file() else None
        self.booth: BoothFile = load_booth(None, folder)
        self.out = find_data_folder(folder / STUDY_FILE)
        self.pending: Pending | None = None  # Changes to the study that are not logged yet.
        self.choices = [Choice(f"The study: {self.study.file.name}")] if self.study else []
        self.choices += [
            Choice(f"Only {task} ({name})", task, name)
            for task in task_names(folder)
            for name in protocol_names(task, folder)
        ]

    def look_for_changes(self) -> None:
        """Read the study file again, since it may have been edited while the start screen was open."""
        self.pending = None
        with contextlib.suppress(NumboothError):  # Starting a visit says what is wrong with the files.
            if self.study and (self.out / DESIGN).exists():
                self.study = load_study(self.folder / STUDY_FILE)
                pending = pending_changes(self.study, self.out)
                self.pending = pending if pending.changes else None

    def outlook(self, participant: str, choice: Choice, session: int) -> Outlook:
        if self.pending and not choice.task:
            return Outlook(["The study has changed since its participants began. Press Amend to see how."])
        if not participant:
            return Outlook(["Enter the participant's ID."])
        try:
            participant = valid_id(participant)
            admit(self.out, participant, confirm_new=lambda _: True)
            question = question_about_new_id(self.out, participant)
            who = ["--participant", participant, "--out", str(self.out), *(["--new"] if question else [])]
            if self.study and not choice.task:
                outlook = self._visit(self.study, participant, ["study", str(self.folder / STUDY_FILE), *who])
            else:
                command = ["run", str(choice.task), *who, "--session", str(session)]
                outlook = self._single(choice, participant, session, command)
        except NumboothError as error:
            return Outlook([str(error)])
        return replace(outlook, notes=[*outlook.notes, question], question=question) if question else outlook

    def _visit(self, study: Study, participant: str, command: list[str]) -> Outlook:
        due = next_appointment(study, self.out, participant)
        if due is None:
            return self._first_visit(study, participant, command)
        notes = [f"This ID is already in the study. Next is {due.describe()}.", *due.warnings]
        if due.lacks_consent:
            notes.append("They have not given consent, so that is asked for first.")
        if not due.unfinished:
            return Outlook(notes, command, session=due.session)
        notes.append(f"One step is unfinished: {title_of(study, due.unfinished[0])}. Resume it, or start it again.")
        return Outlook(notes, [*command, "--restart"], command, due.session)

    def _first_visit(self, study: Study, participant: str, command: list[str]) -> Outlook:
        notes = [
            f"{participant} is new to the study, and starts with visit 1.",
            *id_notes(self.out, participant, 1, None),
        ]
        if self.has_declined(participant):
            notes = [f"{participant} declined to take part. Starting asks them again."]
        steps, unfinished = opening_left(study, self.out, participant)
        start, resume = ([*command, "--restart"], command) if unfinished else (command, None)
        return Outlook(notes, start, resume, session=1, awaits_consent=bool(steps))

    def has_declined(self, participant: str) -> bool:
        return any(has_declined(*run) for run in saved_runs(self.out, participant, "consent")[-1:])

    def has_place(self, participant: str) -> bool:
        return DataFolder(self.out).place_of(participant) is not None

    def _single(self, choice: Choice, participant: str, session: int, command: list[str]) -> Outlook:
        notes = id_notes(self.out, participant, session, choice.task)
        start = [
            *command,
            "--protocol",
            choice.protocol,
            *(["--language", self.study.file.language] if self.study else []),
        ]
        runs = [meta for _, meta in saved_runs(self.out, participant, choice.task) if meta.session == session]
        if unfinished := [meta for meta in runs if meta.status != "complete"]:
            notes.append(
                f"Run {unfinished[-1].run} ({unfinished[-1].protocol}) is unfinished. Resume it, or start a new run."
            )
        return Outlook(notes or ["Ready."], start, [*command, "--resume"] if unfinished else None)

    def briefing(self) -> list[str]:
        """What the study's conditions files and questionnaires will do. It also finishes an interrupted correction."""
        try:
            notes = finish_pending(self.out)
            if self.study and any(step.conditions for step in self.study.file.steps.values()):
                notes += remarks_of(try_every_step(self.study, None))
        except NumboothError as error:
            return [str(error)]
        return notes

    def earlier_results(self, participant: str) -> list[tuple[str, str]]:
        """A heading and the main scores for each run, the latest first. No step is named, lest it show the arm."""
        problems, rows = Problems(), []
        folders = sorted({run.folder for run in runs_of(self.out, participant)})
        try:
            results = results_of(folders, participant, self.folder, problems) if folders else []
        except NumboothError as error:
            return [("Earlier results cannot be shown", str(error))]
        for result in reversed(results):
            score = result.score
            facts = [f"{result.scorer.title} ({score['protocol']})", f"session {score['session']}", result.day]
            marks = ["SIMULATED"] if score["simulated"] else []
            marks += (score["flags"] or "").split()
            rows.append((" · ".join(filter(None, [*facts, ", ".join(marks).replace("_", " ")])), result.main_figures))
        return [*((f"Not scored: {Path(one.file).name}", one.message) for one in problems.errors), *rows]

    def earlier_notes(self, participant: str) -> list[str]:
        return earlier_notes(self.out, participant) if participant else []

    def handout(self, participant: str) -> list[str]:
        """The arguments of the command that writes it."""
        page = self.folder / HANDOUTS / f"{participant}.html"
        folders = sorted({str(run.folder) for run in runs_of(self.out, participant)})
        return ["handout", *folders, f"--participant={participant}", "--out", str(page)]

    def status(self, screens: Sequence[tuple[int, int, float]]) -> Iterator[Status]:
        """`screens` holds each one's width, height and nominal rate. Nothing is flashed, and no code is sent."""
        booth = self.booth
        if booth.screen < len(screens):
            width, height, hz = screens[booth.screen]
            text = f"{width} × {height}, set to {hz:.0f} Hz"
            if wrong := is_other_rate(hz, booth.refresh_hz):
                text += f", but the booth file expects {booth.refresh_hz:g}"
            if booth.allow_unsynced:
                text += "; running without vertical sync is allowed"
            yield Status("Display", not (wrong or booth.allow_unsynced), text)
        else:
            yield Status("Display", False, f"screen {booth.screen} is not connected")
        hardware = not subprocess.run(
            [sys.executable, "-c", KEYBOARD_PROBE], capture_output=True, check=False, cwd=MAIN.parents[1]
        ).returncode
        yield Status("Keyboard", hardware, "hardware timing is available" if hardware else "no hardware timing")
        try:
            if booth.trigger:
                try_port(booth)
            yield Status(
                "Triggers", True, ", ".join(f"{one} opens" for one in booth.triggers) if booth.trigger else "not used"
            )
        except NumboothError as error:
            yield Status("Triggers", False, str(error))
        yield Status("Last check", *last_check(self.out))
