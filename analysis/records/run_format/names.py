"""What a run's folder and files are called."""

import re
from dataclasses import dataclass
from pathlib import Path

PREFIX = "sub-"
_NAME = re.compile(r"sub-(.+)_ses-(\d+)_task-(\w+?)_run-(\d+)_(?:trials|events|meta)")

_COPY = re.compile(r"sub-.+_run-\d+_conditions(\.\w+)?")


def folder_of(data_folder: Path, participant: str) -> Path:
    return data_folder / f"{PREFIX}{participant}"


def is_trials_name(name: str) -> bool:
    """Also of a copy, or of one that was saved again in another form."""
    return name.startswith(PREFIX) and "_trials" in name


def is_original_name(name: str) -> bool:
    return name.endswith("_trials.csv") and bool(_NAME.search(name))


def is_conditions_name(name: str) -> bool:
    return bool(_COPY.fullmatch(name))


def is_companion_name(name: str) -> bool:
    """Of the events, meta.json or conditions that go with a trials file."""
    return name.startswith(PREFIX) and (name.endswith(("_events.csv", "_meta.json")) or is_conditions_name(name))


def meta_named_after(trials_file: str) -> str | None:
    """Give the path of the meta.json that goes with a trials file, or with a copy of one."""
    if trials_file.endswith("_trials.csv"):
        return trials_file.removesuffix("trials.csv") + "meta.json"
    files = RunFiles.of(Path(trials_file))
    return str(files.meta) if files else None


@dataclass(frozen=True)
class RunFiles:
    folder: Path
    participant: str
    session: int
    task: str
    run: int

    @classmethod
    def of(cls, path: Path) -> "RunFiles | None":
        """The run that a file is named after, if it is."""
        return cls.named(path.parent, path.name)

    @classmethod
    def named(cls, folder: Path, name: str) -> "RunFiles | None":
        match = _NAME.match(name)
        return cls(folder, match[1], session=int(match[2]), task=match[3], run=int(match[4])) if match else None

    @property
    def stem(self) -> str:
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

    def conditions(self, original: str) -> Path:
        """The run's own copy of its conditions file."""
        suffix = re.search(r"(\.\w{1,8})?$", original)
        return self.folder / f"{self.stem}_conditions{suffix[0].lower() if suffix else ''}"

    @property
    def all(self) -> tuple[Path, Path, Path]:
        return self.trials, self.events, self.meta
