"""Participant text. As with settings, a study folder's strings are laid over the shipped ones.

A section is the strings of one task, or one of the groups that belong to no task. English defines which strings a
section has, and which {placeholders} each may use. A string that a language lacks is shown in English.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from conditions.config.toml_files import SHIPPED, flattened, read_toml
from conditions.errors import NumboothError, TaskMistake, closest, did_you_mean
from conditions.registry import SCRIPTS, task_folder, task_names

COMMON = "common"
HANDOUT = "handout"
FORM_STEPS = "form_steps"
_SHARED_SECTIONS = (COMMON, HANDOUT, FORM_STEPS)  # They belong to no task.
_SHARED_TEXT_FOLDER = SHIPPED / "language"
CHILD_PREFIX = "child."  # In front of a string's name, for the version that children get instead.
_RETIRED_STRINGS = ("saved_to", "exposure")  # Older study folders have these, and nothing shows them any more.
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_MOST_NAMED = 5  # A notice names this many strings, and counts the rest.
_MISSPELLING_LIKENESS = 0.8  # An unknown name that is this like a missing one is taken for a misspelling of it.


@dataclass(frozen=True)
class Wording:
    """The strings of one task and the common ones, in one language. A task gets it as `run.text`.

    Attributes:
        language: The language's code, such as "en".
        strings: Each string by its name, with its {placeholders} still in it.
        files: The file that gave each string.
        notices: What the operator should know about the text, such as which strings are not translated.

    Example:
        text("mean_was", ms=text.number(612.4))  # In en.toml: mean_was = "You took {ms} ms."
    """

    language: str
    strings: Mapping[str, str]
    files: Mapping[str, Path] = field(default_factory=dict)
    notices: Sequence[str] = ()

    def __call__(self, name: str, /, **values: object) -> str:
        """Return the string of this name, with the values in place of its placeholders."""
        if name not in self.strings:
            raise TaskMistake(f"The task's en.toml has no string '{name}'. {did_you_mean(name, self.strings)}")
        try:
            return _PLACEHOLDER.sub(lambda match: str(values[match[1]]), self.strings[name])
        except KeyError as error:
            raise TaskMistake(f"The string '{name}' uses {{{error.args[0]}}}, which was given no value.") from None

    def number(self, value: float, decimals: int = 0) -> str:
        """Write a number with this many decimals, the language's decimal mark and a true minus sign."""
        rounded = round(value, decimals) + 0  # Adding 0 turns -0.0 into 0.0.
        text = f"{rounded:.{decimals}f}"
        return text.replace(".", self("decimal_mark")).replace("-", "−")

    def numeral(self, value: float) -> str:
        """Write a number with just the decimals that it has, up to six, and no mark between the thousands."""
        _, _, decimal_digits = f"{value:.6f}".rstrip("0").partition(".")
        return self.number(value, decimals=len(decimal_digits))

    def require(self, name: str, placeholder: str) -> None:
        """Refuse a string that lacks a placeholder without which it makes no sense, as a translation might."""
        if placeholder not in _PLACEHOLDER.findall(self.strings[name]):
            raise NumboothError(f"In {self.files[name]}, '{name}' must contain {{{placeholder}}}.")


@dataclass(frozen=True)
class _String:
    """A string as a file gave it. Until it has been checked, its value may be any TOML value."""

    value: object
    file: Path


_Strings = dict[str, _String]  # By name.


@dataclass(frozen=True)
class _Section:
    """One section in one language.

    Attributes:
        strings: Its strings, in English where there is no translation.
        untranslated: The names of the strings that are in English for that reason.
        notices: What the operator should know about strings that nothing uses.
    """

    strings: _Strings
    untranslated: list[str]
    notices: list[str]


def load_wording(
    language: str, task: str | None = None, study_folder: Path | None = None, for_children: bool = False
) -> Wording:
    """Read and check the common strings, and those of `task`, which may also be HANDOUT or FORM_STEPS."""
    _refuse_unknown_language(language, task, study_folder)

    strings: _Strings = {}
    notices = []
    untranslated = []
    section_names = [COMMON, task] if task else [COMMON]
    for section_name in section_names:
        section = _load_section(section_name, language, study_folder, earlier_strings=strings)
        strings |= section.strings
        notices += section.notices
        untranslated += section.untranslated

    if for_children:
        child_names = [name for name in strings if name.startswith(CHILD_PREFIX)]
        strings |= {name.removeprefix(CHILD_PREFIX): strings[name] for name in child_names}
    else:
        untranslated = [name for name in untranslated if not name.startswith(CHILD_PREFIX)]

    if study_folder:
        notices += _notices_of_unused_sections(language, study_folder)
    if untranslated:
        notices.append(
            f"These texts have no '{language}' text, and will be in English: {_first_few(untranslated)}. Add them to "
            f"the study folder's conditions/language/{language}.toml."
        )
    texts = {name: str(string.value).strip() for name, string in strings.items()}
    files = {name: string.file for name, string in strings.items()}
    return Wording(language, texts, files, notices)


def editable_copy(language: str) -> str:
    """Return all the shipped text of a language as the content of one file, for a study folder."""
    parts = [(_SHARED_TEXT_FOLDER / f"{language}.toml").read_text(encoding="utf-8")]
    for task in SCRIPTS:
        path = task_folder(task) / f"{language}.toml"
        if path.is_file():
            _opening_comment, _, strings = path.read_text(encoding="utf-8").partition("\n\n")
            # A table such as [child] becomes [ospan.child].
            strings = re.sub(r"^\[", f"[{task}.", strings, flags=re.MULTILINE)
            parts.append(f"[{task}]\n{strings}")
    return "\n".join(parts)


def _edited_text_folder(study_folder: Path) -> Path:
    return study_folder / "conditions" / "language"


def _refuse_unknown_language(language: str, task: str | None, study_folder: Path | None) -> None:
    folders = [_SHARED_TEXT_FOLDER]
    if task:
        folders.append(task_folder(task, study_folder))
    if study_folder:
        folders.append(_edited_text_folder(study_folder))
    file_stems: set[str] = set()
    for folder in folders:
        file_stems.update(path.stem for path in folder.glob("*.toml"))
    languages = sorted(file_stems - {"settings"})
    if language not in languages:
        raise NumboothError(f"There is no text for the language '{language}'. {did_you_mean(language, languages)}")


def _load_section(section: str, language: str, study_folder: Path | None, earlier_strings: _Strings) -> _Section:
    """Read and check one section. It may also give new text for the `earlier_strings`, which are the common ones."""
    english = _shipped_strings("en", section, study_folder)
    shipped = _shipped_strings(language, section, study_folder)
    edited: _Strings = {}
    if study_folder:
        edited = _read_strings(_edited_text_folder(study_folder) / f"{language}.toml", section)
    if english and not (shipped or edited) and section not in _SHARED_SECTIONS:
        english_file = task_folder(section, study_folder) / "en.toml"
        raise NumboothError(
            f"{section} has no text in the language '{language}'. Translate {english_file}, and put "
            f"the translation under [{section}] in the study folder's conditions/language/{language}.toml."
        )

    known = earlier_strings | english
    notices = _check_unknown_names(shipped, known, section) + _check_unknown_names(edited, known, section)
    translated = {name: string for name, string in (shipped | edited).items() if name in known}
    _check_values(translated, known)
    untranslated = [name for name in english if name not in translated]
    return _Section(english | translated, untranslated, notices)


def _shipped_strings(language: str, section: str, study_folder: Path | None) -> _Strings:
    """Read the strings that come with Numbooth, or with a lab's own task."""
    if section in _SHARED_SECTIONS:
        return _read_strings(_SHARED_TEXT_FOLDER / f"{language}.toml", section)
    return _read_strings(task_folder(section, study_folder) / f"{language}.toml", section=None)


def _read_strings(path: Path, section: str | None) -> _Strings:
    """Read one section of a file or, with None, the whole file."""
    table = _read_if_present(path)
    if section:
        table = table.get(section, {})
    if not isinstance(table, Mapping):
        return {}
    return {name: _String(value, path) for name, value in flattened(table).items()}


def _read_if_present(path: Path) -> Mapping[str, Any]:
    return read_toml(path) if path.is_file() else {}


def _check_values(translated: _Strings, known: _Strings) -> None:
    """Refuse a string that is not text, or that has a placeholder which the string it replaces does not have."""
    for name, string in translated.items():
        if not isinstance(string.value, str) or not string.value.strip():
            raise NumboothError(f"In {string.file}, '{name}' must be some text in quotes.")
        allowed = set(_PLACEHOLDER.findall(str(known[name].value)))
        unknown = set(_PLACEHOLDER.findall(string.value)) - allowed
        if unknown:
            raise NumboothError(f"In {string.file}, '{name}' uses {{{min(unknown)}}}, which has no value there.")


def _check_unknown_names(file_strings: _Strings, known: _Strings, section: str) -> list[str]:
    """Refuse a misspelt name in one file, and return a notice of its other unknown names, if it has any.

    A name is misspelt if it is like a name that the file lacks. Any other may be a lab's note, or an old string.
    """
    unknown = [name for name in file_strings if name not in known and name not in _RETIRED_STRINGS]
    if not unknown:
        return []
    file = file_strings[unknown[0]].file
    lacking = known.keys() - file_strings.keys()
    for name in unknown:
        meant = closest(name, lacking, likeness=_MISSPELLING_LIKENESS)
        if meant:
            raise NumboothError(f"In {file}, there is no text called '{name}'. Did you mean '{meant}'?")
    return [f"In {file}, nothing uses these texts of [{section}]: {_first_few(unknown)}."]


def _notices_of_unused_sections(language: str, study_folder: Path) -> list[str]:
    path = _edited_text_folder(study_folder) / f"{language}.toml"
    known_sections = [*_SHARED_SECTIONS, *task_names(study_folder)]
    unknown = [name for name in _read_if_present(path) if name not in known_sections]
    if not unknown:
        return []
    return [f"In {path}, these are neither [common] nor a task, and are not used: {_first_few(unknown)}."]


def _first_few(names: Sequence[str]) -> str:
    text = ", ".join(names[:_MOST_NAMED])
    if len(names) > _MOST_NAMED:
        text += f" and {len(names) - _MOST_NAMED} more"
    return text
