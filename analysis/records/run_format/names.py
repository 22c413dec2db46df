"""What a run's folder and files are called, such as sub-p01/sub-p01_ses-1_task-ospan_run-1_trials.csv."""

import re
from dataclasses import dataclass
from pathlib import Path

PREFIX = "sub-"  # In front of an ID.
_RUN_FILE_NAME = re.compile(
    r"sub-(?P<participant>.+)_ses-(?P<session>\d+)_task-(?P<task>\w+?)_run-(?P<run>\d+)_(?:trials|events|meta)"
)
_CONDITIONS_FILE_NAME = re.compile(r"sub-.+_run-\d+_conditions(\.\w+)?")
_VOICE_FILE_NAME = re.compile(r"sub-.+_run-\d+_(review\.csv|trial-\d+(_segment-\d+)?\.wav)")
VOICE_FOLDER = "voice"  # In a participant's folder. It holds the recordings of their spoken answers.


def folder_of(data_folder: Path, participant: str) -> Path:
    """Return the folder for a participant's runs."""
    return data_folder / f"{PREFIX}{participant}"


def is_trials_name(name: str) -> bool:
    """Say whether a name is that of a trials file, of a copy of one, or of one that was saved in another format."""
    return name.startswith(PREFIX) and "_trials" in name


def is_original_name(name: str) -> bool:
    """Say whether a trials file's name still ends as the booth wrote it, unlike that of "..._trials (1).csv"."""
    return name.endswith("_trials.csv") and bool(_RUN_FILE_NAME.search(name))


def is_conditions_name(name: str) -> bool:
    """Say whether a name is that of a run's own copy of its conditions file."""
    return bool(_CONDITIONS_FILE_NAME.fullmatch(name))


def is_voice_name(name: str) -> bool:
    """Say whether a name is that of a spoken answer's recording, or of a run's review."""
    return bool(_VOICE_FILE_NAME.fullmatch(name))


def is_companion_name(name: str) -> bool:
    """Say whether a name is that of one of the files that go with a trials file."""
    if not name.startswith(PREFIX):
        return False
    return name.endswith(("_events.csv", "_meta.json")) or is_conditions_name(name) or is_voice_name(name)


def meta_named_after(trials_file: str) -> str | None:
    """Return the path of the meta.json that goes with a trials file, or with a copy of one."""
    if trials_file.endswith("_trials.csv"):
        return trials_file.removesuffix("trials.csv") + "meta.json"
    files = RunFiles.of(Path(trials_file))
    return str(files.meta) if files else None


@dataclass(frozen=True)
class RunFiles:
    """The paths of one run's files, whether or not they exist. `folder` is the participant's folder."""

    folder: Path
    participant: str
    session: int
    task: str
    run: int

    @classmethod
    def of(cls, path: Path) -> "RunFiles | None":
        """Return the run that a file is named after, or None if its name is not a run's."""
        return cls.named(path.parent, path.name)

    @classmethod
    def named(cls, folder: Path, name: str) -> "RunFiles | None":
        """Do the same as `of`, for a file that is given as its folder and its name."""
        match = _RUN_FILE_NAME.match(name)
        if not match:
            return None
        return cls(
            folder, match["participant"], session=int(match["session"]), task=match["task"], run=int(match["run"])
        )

    @property
    def stem(self) -> str:
        """How the names of all the run's files begin."""
        return f"sub-{self.participant}_ses-{self.session}_task-{self.task}_run-{self.run}"

    @property
    def trials(self) -> Path:
        return self.folder / f"{self.stem}_trials.csv"

    @property
    def events(self) -> Path:
        return self.folder / f"{self.stem}_events.csv"

    @property
    def meta(self) -> Path:
        return self.folder / f"{self.stem}_meta.json"

    @property
    def review(self) -> Path:
        return self.folder / f"{self.stem}_review.csv"

    def recording(self, trial: int, segment: int) -> Path:
        """Return the path of a trial's sound. A trial that is done again after a break gets a file of its own."""
        later_segment = f"_segment-{segment}" if segment > 1 else ""
        return self.folder / VOICE_FOLDER / f"{self.stem}_trial-{trial:03d}{later_segment}.wav"

    def conditions(self, original: str) -> Path:
        """Return the path of the run's own copy of its conditions file, which keeps the suffix of the `original`."""
        match = re.search(r"\.\w{1,8}$", original)
        suffix = match[0].lower() if match else ""
        return self.folder / f"{self.stem}_conditions{suffix}"

    @property
    def all(self) -> tuple[Path, Path, Path]:
        """The three files that every run has."""
        return self.trials, self.events, self.meta
