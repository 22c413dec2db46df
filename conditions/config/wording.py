"""Participant text. As with settings, a study folder's strings are laid over the shipped ones."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from conditions.config.toml_files import SHIPPED, flattened, read_toml
from conditions.errors import NumboothError, TaskMistake, closest, nearest
from conditions.registry import SCRIPTS, task_folder, task_names

COMMON = "common"
HANDOUT = "handout"
FORM_STEPS = "form_steps"
_SHARED = (COMMON, HANDOUT, FORM_STEPS)  # The sections that belong to no task.
CHILD = "child."  # In front of a string's name, for the form that children get instead.
# Older study folders have these, and nothing shows them any more.
_RETIRED = ("saved_to", "exposure")
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_MOST_NAMED = 5
Strings = dict[str, tuple[object, Path]]  # By name, each with the file that gave it.


@dataclass(frozen=True)
class Wording:
    """The strings of one task and the common ones, in one language."""

    language: str
    strings: Mapping[str, str]
    files: Mapping[str, Path] = field(default_factory=dict)
    notices: Sequence[str] = ()  # For the operator.

    def __call__(self, name: str, /, **values: object) -> str:
        if name not in self.strings:
            raise TaskMistake(f"The task's en.toml has no string '{name}'. {nearest(name, self.strings)}")
        try:
            return _PLACEHOLDER.sub(lambda match: str(values[match[1]]), self.strings[name])
        except KeyError as error:
            raise TaskMistake(f"The string '{name}' uses {{{error.args[0]}}}, which was given no value.") from None

    def number(self, value: float, decimals: int = 0) -> str:
        return f"{round(value, decimals) + 0:.{decimals}f}".replace(".", self("decimal_mark")).replace("-", "−")

    def numeral(self, value: float) -> str:
        """With just the decimals that it has, and no mark between the thousands."""
        return self.number(value, decimals=len(f"{value:.6f}".rstrip("0").partition(".")[2]))

    def require(self, name: str, placeholder: str) -> None:
        """For a string that makes no sense without this value, which a translation might leave out."""
        if placeholder not in _PLACEHOLDER.findall(self.strings[name]):
            raise NumboothError(f"In {self.files[name]}, '{name}' must contain {{{placeholder}}}.")


def load_wording(
    language: str, task: str | None = None, study_folder: Path | None = None, for_children: bool = False
) -> Wording:
    lab_folder = [study_folder / "conditions" / "language"] if study_folder else []
    own_folder = [task_folder(task, study_folder)] if task else []
    files = [path for folder in (SHIPPED / "language", *own_folder, *lab_folder) for path in folder.glob("*.toml")]
    if language not in (languages := sorted({path.stem for path in files} - {"settings"})):
        raise NumboothError(f"There is no text for the language '{language}'. {nearest(language, languages)}")

    strings: Strings = {}
    notices, untranslated = [], []
    for section in (COMMON, task) if task else (COMMON,):
        english, shipped = (_shipped(code, section, study_folder) for code in ("en", language))
        edited = _section(lab_folder[0] / f"{language}.toml", section) if study_folder else {}
        if english and not (shipped or edited) and section not in _SHARED:
            raise NumboothError(
                f"{task} has no text in the language '{language}'. Translate {own_folder[0] / 'en.toml'}, and put "
                f"the strings under [{task}] in the study folder's conditions/language/{language}.toml."
            )
        known = strings | english
        for layer in (shipped, edited):
            notices += _unused(layer, known, section)
        given = {name: string for name, string in (shipped | edited).items() if name in known}
        _check(given, known)
        untranslated += [name for name in english if name not in given and (for_children or not name.startswith(CHILD))]
        strings |= english | given
    if for_children:
        strings |= {name.removeprefix(CHILD): string for name, string in strings.items() if name.startswith(CHILD)}
    if study_folder:
        notices += _unused_sections(lab_folder[0] / f"{language}.toml", study_folder)
    if untranslated:
        notices.append(
            f"These strings have no '{language}' text, and will be in English: {_some(untranslated)}. Add them to the "
            f"study folder's conditions/language/{language}.toml."
        )
    texts = {name: str(string).strip() for name, (string, _) in strings.items()}
    return Wording(language, texts, {name: path for name, (_, path) in strings.items()}, notices)


def editable_copy(language: str) -> str:
    """All the shipped text of a language as one file, for a study folder."""
    parts = [(SHIPPED / "language" / f"{language}.toml").read_text(encoding="utf-8")]
    for task in SCRIPTS:
        if (path := task_folder(task) / f"{language}.toml").is_file():
            _, _, strings = path.read_text(encoding="utf-8").partition("\n\n")  # Without its opening comment.
            parts.append(f"[{task}]\n" + re.sub(r"^\[", f"[{task}.", strings, flags=re.MULTILINE))
    return "\n".join(parts)


def _tables(path: Path) -> Mapping[str, Any]:
    return read_toml(path) if path.is_file() else {}


def _section(path: Path, section: str | None) -> Strings:
    table = _tables(path).get(section, {}) if section else _tables(path)
    return {name: (string, path) for name, string in flattened(table).items()} if isinstance(table, Mapping) else {}


def _shipped(language: str, section: str, study_folder: Path | None) -> Strings:
    """What comes with Numbooth, or with a lab's own task."""
    if section in _SHARED:
        return _section(SHIPPED / "language" / f"{language}.toml", section)
    return _section(task_folder(section, study_folder) / f"{language}.toml", None)


def _check(given: Strings, english: Strings) -> None:
    for name, (string, path) in given.items():
        if not isinstance(string, str) or not string.strip():
            raise NumboothError(f"In {path}, '{name}' must be some text in quotes.")
        if unknown := set(_PLACEHOLDER.findall(string)) - set(_PLACEHOLDER.findall(str(english[name][0]))):
            raise NumboothError(f"In {path}, '{name}' uses {{{min(unknown)}}}, which has no value there.")


def _unused(layer: Strings, english: Strings, section: str) -> list[str]:
    """A string that stands in for a like one is a misspelling. Any other may be a lab's note, or an old string."""
    unknown = [name for name in layer if name not in english and name not in _RETIRED]
    for name in unknown:
        if meant := closest(name, english.keys() - layer.keys(), likeness=0.8):
            raise NumboothError(f"In {layer[name][1]}, there is no string '{name}'. Did you mean '{meant}'?")
    if not unknown:
        return []
    return [f"In {layer[unknown[0]][1]}, nothing uses these strings of [{section}]: {_some(unknown)}."]


def _unused_sections(path: Path, study_folder: Path) -> list[str]:
    unknown = [name for name in _tables(path) if name not in (*_SHARED, *task_names(study_folder))]
    return [f"In {path}, these are neither [common] nor a task, and are not used: {_some(unknown)}."] if unknown else []


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
