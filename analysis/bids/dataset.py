"""Writing a dataset's folder, or bringing it up to date without losing what the lab has added."""

import contextlib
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
from conditions.errors import NumboothError, counted_as, in_words, reason
from conditions.tables.decoding import decode, read_bytes
from conditions.tables.disk_calls import delete, is_too_long, move
from conditions.tables.table import unused_name

DESCRIPTION = "dataset_description.json"
README = "README"
DRAFT = ".draft"
_LONGER_IN_THE_DRAFT = 30  # In characters, at most.
_EDITABLE = ("", ".tsv", ".json", ".toml", ".csv", ".py", ".vhdr", ".vmrk")  # Of other files, no checksum is kept.
_OF_NUMBOOTH_1 = (PREFIX, "sourcedata", "participants.")  # It kept no list of its files.
_README_OF_NUMBOOTH_1 = re.compile(
    rb"# [\w ]+\s+Data exported by Numbooth [^#]* maps labels [^#]*(gives those|one's alignment|not people)\.\s*"
)
_TEXT = ("", ".tsv", ".csv", ".json", ".txt", ".md", ".html")


class Dataset:
    """Everything is first written into a draft inside the folder, so that a failure leaves the dataset as it was."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.draft = folder / DRAFT
        self.description = _read_json(folder / DESCRIPTION)
        self._earlier: dict[str, str] = _read_json(folder / EXPORT_LIST)  # A checksum for each file that we wrote.
        is_ours = self._earlier or "Numbooth" in str(self.description.get("GeneratedBy"))
        is_empty = not folder.exists() or (folder.is_dir() and all(path.name[0] == "." for path in folder.iterdir()))
        if not (is_ours or is_empty):
            raise NumboothError(
                f"{folder} is neither empty nor a dataset that Numbooth wrote, and nothing is overwritten. Choose "
                "another --out."
            )

    @property
    def labels(self) -> set[str]:
        """Those of the people whom it holds."""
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
        """Clear the draft away afterwards, whatever happens."""
        is_new = not self.folder.exists()
        shutil.rmtree(self.draft, ignore_errors=True)
        try:
            yield
        except OSError as error:
            raise NumboothError(
                f"{error.filename or self.folder} cannot be written: {reason(error)}. Close any program that has it "
                "open, and export again before you share the dataset."
            ) from None
        finally:
            shutil.rmtree(self.draft, ignore_errors=True)
            if is_new:
                with contextlib.suppress(OSError):
                    self.folder.rmdir()  # Only if it is still empty.

    def write(self, files: Mapping[str, str | bytes]) -> None:
        """Add files to the draft."""
        for name, content in files.items():
            (self.draft / name).parent.mkdir(parents=True, exist_ok=True)
            (self.draft / name).write_bytes(content if isinstance(content, bytes) else content.encode("utf-8"))

    def put_in_place(self, left_out: Collection[str], problems: Problems) -> list[str]:
        """Make the draft the dataset. Returns what the lab should be told. `left_out` are labels that it must lack."""
        if any(self.folder.glob(f"{README}.*")):  # BIDS allows only one, and the lab has written its own.
            delete(self.draft / README)
        fresh = {name: _checksum(self.draft / name) for name in _files_in(self.draft)}
        present = {name.split("/")[0].removeprefix(PREFIX) for name in fresh}
        removed = self.labels - present
        gone = removed | (set(left_out) - present)
        kept, set_aside = set(), []
        for name in _files_in(self.folder):
            match self._fate_of(name, fresh, gone):
                case "keep":
                    kept.add(name)
                case "set aside":
                    set_aside.append(name)
                case "delete":
                    delete(self.folder / name)
        aside = self._set_aside(set_aside)
        # Until the last file is in place, a later export must still know the earlier ones as ours.
        self.write({EXPORT_LIST: json_text(fresh)})
        for name in [*(name for name in fresh if name not in kept), EXPORT_LIST]:
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            move(self.draft / name, self.folder / name)
        self._remove_empty_folders()

        for path in (self.folder / name for name in sorted(kept) if Path(name).suffix in _TEXT):
            if named := _named_in(path.read_bytes().decode("latin-1"), gone, bare=False):
                message = f"This file of yours mentions {in_words(named)}, who may not be shared. Take that out."
                problems.add("error", path, message)

        said = [f"Removed from the dataset: {in_words(sorted(removed))}."] if removed else []
        if set_aside:
            said.append(
                f"{counted_as(len(set_aside), 'file')} that may hold your own work could not stay, and "
                f"{'is' if len(set_aside) == 1 else 'are'} now in {aside}. Do not share that folder."
            )
        return said

    def _fate_of(self, name: str, fresh: Mapping[str, str], gone: set[str]) -> str:
        """keep, replace, delete or set aside."""
        if name in (DESCRIPTION, EXPORT_LIST):
            return "replace"
        if name in self._earlier and _checksum(self.folder / name) == self._earlier[name]:
            return "replace" if name in fresh else "delete"
        # The lab added or edited it.
        if name == README:
            return "set aside" if _README_OF_NUMBOOTH_1.fullmatch((self.folder / name).read_bytes()) else "keep"
        if _named_in(name, gone, bare=True) or (not self._earlier and name.startswith(_OF_NUMBOOTH_1)):
            return "set aside"
        # An edit, such as a channel marked as bad, stands as long as we would write the same file as before.
        return "keep" if fresh.get(name) == self._earlier.get(name) else "set aside"

    def _set_aside(self, names: Iterable[str]) -> Path:
        whole = self.folder.resolve()
        aside = whole.with_name(unused_name(f"{whole.name}-set-aside", [path.name for path in whole.parent.iterdir()]))
        for name in names:
            (aside / name).parent.mkdir(parents=True, exist_ok=True)
            move(self.folder / name, aside / name)
        return aside

    def _remove_empty_folders(self) -> None:
        for path in sorted(self.folder.rglob("*"), reverse=True):
            is_hidden = path.relative_to(self.folder).parts[0].startswith(".")
            if not is_hidden and path.is_dir() and not any(path.iterdir()):
                path.rmdir()


def _named_in(text: str, labels: Collection[str], bare: bool) -> list[str]:
    """Those that stand in a text as sub-LABEL. With `bare`, also without sub-, unless the label is only a number."""
    words = re.findall(rf"({PREFIX})?([A-Za-z0-9]+)", text)
    return sorted({word for prefix, word in words if word in labels and (prefix or (bare and not word.isdecimal()))})


def _files_in(folder: Path) -> list[str]:
    """Without the hidden ones at the top, such as git's."""
    names = (path.relative_to(folder).as_posix() for path in sorted(folder.rglob("*")) if not path.is_dir())
    return [name for name in names if not name.startswith(".")]


def _checksum(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.suffix in _EDITABLE else ""


def _read_json(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    try:
        return dict(json.loads(decode(read_bytes(path))[0]))
    except (ValueError, TypeError) as error:
        raise NumboothError(f"{path} is not valid JSON: {error}. Mend it, so that what it says can be kept.") from None
