"""Writing a dataset's folder, or bringing it up to date without losing what the lab has added."""

import contextlib
import enum
import hashlib
import json
import re
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from analysis.output.writing import json_text
from analysis.records.location import EXPORT_LIST
from analysis.records.problems import Problems
from analysis.records.run_format.names import PREFIX
from conditions.errors import NumboothError, cause_of, counted_as, in_words
from conditions.tables.decoding import decode, read_bytes
from conditions.tables.disk_calls import delete, is_too_long, move
from conditions.tables.table import unused_name

DESCRIPTION = "dataset_description.json"
README = "README"
DRAFT = ".draft"
_LONGER_IN_THE_DRAFT = 30  # How many more characters a file's path can have while it is being written.
# The files that a lab might edit. Of other files, no checksum is kept.
_EDITABLE_SUFFIXES = ("", ".tsv", ".json", ".toml", ".csv", ".py", ".vhdr", ".vmrk")
# The lab's files that are searched for participants who may not be shared.
_TEXT_SUFFIXES = ("", ".tsv", ".csv", ".json", ".txt", ".md", ".html")
# Numbooth 1 kept no list of the files that it exported. They are known by how their paths begin, or by their text.
_PATHS_OF_NUMBOOTH_1 = (PREFIX, "sourcedata", "participants.")
_README_OF_NUMBOOTH_1 = re.compile(
    rb"# [\w ]+\s+Data exported by Numbooth [^#]* maps labels [^#]*(gives those|one's alignment|not people)\.\s*"
)


class _Fate(enum.Enum):
    """Says what becomes of a file that is already in the dataset."""

    KEEP = enum.auto()
    REPLACE = enum.auto()
    DELETE = enum.auto()
    SET_ASIDE = enum.auto()


class Dataset:
    """Writes the folder of a BIDS dataset.

    Everything is first written into a draft inside the folder, so that a failure leaves the dataset as it was. Files
    are named by their paths inside the dataset, with forward slashes.
    """

    def __init__(self, folder: Path) -> None:
        """Refuse a folder that is neither empty nor an earlier export."""
        self.folder = folder
        self.draft = folder / DRAFT
        self.earlier_description = _read_json(folder / DESCRIPTION)
        self._earlier_checksums: dict[str, str] = _read_json(folder / EXPORT_LIST)  # Of each file that we wrote.
        is_ours = bool(self._earlier_checksums) or "Numbooth" in str(self.earlier_description.get("GeneratedBy"))
        if not is_ours and not _is_empty(folder):
            raise NumboothError(
                f"{folder} is neither empty nor a dataset that Numbooth wrote, and nothing is overwritten. Choose "
                "another --out."
            )

    @property
    def labels(self) -> set[str]:
        """Return the labels of the participants whom the folder holds now."""
        return {path.name.removeprefix(PREFIX) for path in self.folder.glob(f"{PREFIX}*")}

    @property
    def has_eeg(self) -> bool:
        return any(self.folder.glob(f"{PREFIX}*/ses-*/eeg/*_eeg.json"))

    def refuse_long_paths(self, names: Iterable[str]) -> None:
        """Refuse, before anything is written, a path that Windows would not take."""
        longest = self.folder / max(names, key=len)
        if is_too_long(longest / ("x" * _LONGER_IN_THE_DRAFT)):
            raise NumboothError(
                f"The path {longest.absolute()} would be too long for Windows. Choose an --out nearer the top of the "
                "drive, such as C:\\dataset."
            )

    @contextlib.contextmanager
    def drafting(self) -> Iterator[None]:
        """Begin an empty draft, and clear it away after the `with` block, whatever happens."""
        is_new = not self.folder.exists()
        shutil.rmtree(self.draft, ignore_errors=True)
        try:
            yield
        except OSError as error:
            raise NumboothError(
                f"{error.filename or self.folder} cannot be written: {cause_of(error)}. Close any program that has it "
                "open, and export again before you share the dataset."
            ) from None
        finally:
            shutil.rmtree(self.draft, ignore_errors=True)
            if is_new:
                with contextlib.suppress(OSError):
                    self.folder.rmdir()  # Only if it is still empty.

    def add_to_draft(self, files: Mapping[str, str | bytes]) -> None:
        """Write files into the draft."""
        for name, content in files.items():
            path = self.draft / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode("utf-8"))

    def put_draft_in_place(self, labels_left_out: Collection[str], problems: Problems) -> list[str]:
        """Make the draft the dataset, and return the lines that tell the lab what was taken out.

        `labels_left_out` are those of the participants who may not be shared.
        """
        if any(self.folder.glob(f"{README}.*")):  # BIDS allows only one README, and the lab has written its own.
            delete(self.draft / README)
        new_checksums = {name: _checksum(self.draft / name) for name in _files_in(self.draft)}
        labels_in_draft = {name.split("/")[0].removeprefix(PREFIX) for name in new_checksums}
        removed_labels = self.labels - labels_in_draft
        forbidden_labels = removed_labels | (set(labels_left_out) - labels_in_draft)

        kept = set()
        to_set_aside = []
        for name in _files_in(self.folder):
            fate = self._fate_of(name, new_checksums, forbidden_labels)
            if fate is _Fate.KEEP:
                kept.add(name)
            elif fate is _Fate.SET_ASIDE:
                to_set_aside.append(name)
            elif fate is _Fate.DELETE:
                delete(self.folder / name)
        aside_folder = self._name_aside_folder()
        _move_files(to_set_aside, self.folder, aside_folder)

        self.add_to_draft({EXPORT_LIST: json_text(new_checksums)})
        _move_files([name for name in new_checksums if name not in kept], self.draft, self.folder)
        # The list goes last. Until every file is in place, a later export must still know the earlier ones as ours.
        _move_files([EXPORT_LIST], self.draft, self.folder)
        self._remove_empty_folders()

        self._report_mentions(kept, forbidden_labels, problems)
        return _describe_removals(removed_labels, len(to_set_aside), aside_folder)

    def _fate_of(self, name: str, new_checksums: Mapping[str, str], forbidden_labels: Collection[str]) -> _Fate:
        if name in (DESCRIPTION, EXPORT_LIST):
            return _Fate.REPLACE
        earlier_checksum = self._earlier_checksums.get(name)
        is_as_we_wrote_it = name in self._earlier_checksums and _checksum(self.folder / name) == earlier_checksum
        if is_as_we_wrote_it:
            return _Fate.REPLACE if name in new_checksums else _Fate.DELETE

        # The lab added or edited this file, or else Numbooth 1 wrote it.
        if name == README:
            is_from_numbooth_1 = _README_OF_NUMBOOTH_1.fullmatch((self.folder / name).read_bytes())
            return _Fate.SET_ASIDE if is_from_numbooth_1 else _Fate.KEEP
        if _labels_in(name, forbidden_labels, also_without_prefix=True):
            return _Fate.SET_ASIDE
        if not self._earlier_checksums and name.startswith(_PATHS_OF_NUMBOOTH_1):
            return _Fate.SET_ASIDE
        # An edit, such as a channel marked as bad, stands as long as we would write the same file as before.
        # A file that the lab added has neither checksum, and so is kept too.
        return _Fate.KEEP if new_checksums.get(name) == earlier_checksum else _Fate.SET_ASIDE

    def _name_aside_folder(self) -> Path:
        """Return an unused path beside the dataset, for the lab's files that cannot stay in it."""
        folder = self.folder.resolve()
        taken = [path.name for path in folder.parent.iterdir()]
        return folder.with_name(unused_name(f"{folder.name}-set-aside", taken))

    def _remove_empty_folders(self) -> None:
        # In reverse order, a folder comes after all that is inside it.
        for path in sorted(self.folder.rglob("*"), reverse=True):
            is_hidden = path.relative_to(self.folder).parts[0].startswith(".")
            if not is_hidden and path.is_dir() and not any(path.iterdir()):
                path.rmdir()

    def _report_mentions(self, kept: Collection[str], forbidden_labels: Collection[str], problems: Problems) -> None:
        """Report each of the lab's text files that mentions a participant who may not be shared."""
        for name in sorted(kept):
            path = self.folder / name
            if path.suffix not in _TEXT_SUFFIXES:
                continue
            text = path.read_bytes().decode("latin-1")  # Labels are ASCII, and this encoding reads any bytes.
            mentioned = _labels_in(text, forbidden_labels, also_without_prefix=False)
            if mentioned:
                message = f"This file of yours mentions {in_words(mentioned)}, who may not be shared. Take that out."
                problems.add("error", path, message)


def _describe_removals(removed_labels: Collection[str], set_aside_count: int, aside_folder: Path) -> list[str]:
    lines = []
    if removed_labels:
        lines.append(f"Removed from the dataset: {in_words(sorted(removed_labels))}.")
    if set_aside_count:
        verb = "is" if set_aside_count == 1 else "are"
        lines.append(
            f"{counted_as(set_aside_count, 'file')} that may hold your own work could not stay, and {verb} now in "
            f"{aside_folder}. Do not share that folder."
        )
    return lines


def _labels_in(text: str, labels: Collection[str], *, also_without_prefix: bool) -> list[str]:
    """Return those of the labels that stand in a text as sub-LABEL.

    With `also_without_prefix`, a label counts without sub- too, unless it is only a number.
    """
    mentioned = set()
    for prefix, word in re.findall(rf"({PREFIX})?([A-Za-z0-9]+)", text):
        counts_alone = also_without_prefix and not word.isdecimal()
        if word in labels and (prefix or counts_alone):
            mentioned.add(word)
    return sorted(mentioned)


def _is_empty(folder: Path) -> bool:
    """Say whether a folder does not exist, or holds only hidden files."""
    if not folder.exists():
        return True
    return folder.is_dir() and all(path.name.startswith(".") for path in folder.iterdir())


def _files_in(folder: Path) -> list[str]:
    """List the files under a folder, without what is hidden at its top, such as git's files and the draft."""
    names = [path.relative_to(folder).as_posix() for path in sorted(folder.rglob("*")) if not path.is_dir()]
    return [name for name in names if not name.startswith(".")]


def _move_files(names: Iterable[str], from_folder: Path, to_folder: Path) -> None:
    for name in names:
        (to_folder / name).parent.mkdir(parents=True, exist_ok=True)
        move(from_folder / name, to_folder / name)


def _checksum(path: Path) -> str:
    if path.suffix not in _EDITABLE_SUFFIXES:
        return ""
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _read_json(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    try:
        text = decode(read_bytes(path))[0]
        return dict(json.loads(text))
    except (ValueError, TypeError) as error:
        raise NumboothError(f"{path} is not valid JSON: {error}. Mend it, so that what it says can be kept.") from None
