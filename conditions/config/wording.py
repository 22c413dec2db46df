"""Participant text: one file per language, checked against the English one before a run."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from conditions.config.toml_files import SHIPPED, flattened, read_toml
from conditions.errors import NumboothError, nearest

_PLACEHOLDER = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class Wording:
    """The strings of one task and the common ones, in one language."""

    language: str
    strings: Mapping[str, str]

    def __call__(self, name: str, /, **values: object) -> str:
        return _PLACEHOLDER.sub(lambda match: str(values[match[1]]), self.strings[name])

    def number(self, value: float, decimals: int = 0) -> str:
        return f"{value:.{decimals}f}".replace(".", self("decimal_mark")).replace("-", "−")


def _strings(path: Path, sections: Iterable[str]) -> dict[str, object]:
    tables = read_toml(path)
    strings: dict[str, object] = {}
    for section in sections:
        if isinstance(tables.get(section), Mapping):
            strings |= flattened(tables[section])
    return strings


def load_wording(language: str, task: str | None = None, lab: Path | None = None) -> Wording:
    folders = [SHIPPED / "language", *([lab / "conditions" / "language"] if lab else [])]
    files = {path.stem: path for folder in folders for path in sorted(folder.glob("*.toml"))}
    if language not in files:
        raise NumboothError(f"There is no text for the language '{language}'. {nearest(language, files)}")
    path, sections = files[language], ["common", *([task] if task else [])]
    given, strings = _strings(path, sections), {}
    for name, english in _strings(SHIPPED / "language" / "en.toml", sections).items():
        string = given.get(name)
        if not isinstance(string, str) or not string.strip():
            raise NumboothError(f"{path} lacks the string '{name}' under [{'] or ['.join(sections)}].")
        wanted, used = set(_PLACEHOLDER.findall(str(english))), set(_PLACEHOLDER.findall(string))
        if used - wanted:
            raise NumboothError(f"In {path}, '{name}' uses {{{min(used - wanted)}}}, which has no value there.")
        # A question without its threshold could not be answered.
        if "n" in wanted - used:
            raise NumboothError(f"In {path}, '{name}' must contain {{n}}.")
        strings[name] = string.strip()
    return Wording(language, strings)
