"""What every task's settings share, and how files, protocols and `--set` combine."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import Field, model_validator

from conditions.config.ids import folded
from conditions.config.toml_files import SHIPPED, Model, flattened, merged, parse_value, path_from, read_toml, validated
from conditions.errors import NumboothError, nearest
from conditions.keys import Key
from conditions.registry import SCRIPTS, lab_tasks
from conditions.seeds import derive

Colour = Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")]
Ms = Annotated[int, Field(ge=0, le=600_000)]
PositiveMs = Annotated[int, Field(ge=1, le=600_000)]
Count = Annotated[int, Field(ge=0, le=100_000)]
PositiveCount = Annotated[int, Field(ge=1, le=100_000)]


class Look(Model):
    font: str
    background: Colour
    text: Colour
    muted: Colour
    panel: Colour
    accent: Colour
    right: Colour
    wrong: Colour
    caution: Colour


class TaskSettings(Model):
    show_results: bool
    stimulus_height: float = Field(gt=0, le=0.6)
    stimulus_deg: float = Field(gt=0, le=40)
    look: Look
    suggest_next: bool = True

    @property
    def is_for_children(self) -> bool:
        return False

    @property
    def answer_keys(self) -> list[str]:
        """The values of the settings whose type is `Key`."""
        fields = type(self).model_fields
        return [getattr(self, name) for name in fields if get_args(Key)[1] in fields[name].metadata]

    def for_participant(self: "S", participant: str, key_mapping: str | None) -> "S":
        """The settings with whatever depends on the participant decided."""
        return self


S = TypeVar("S", bound=TaskSettings)


class PhaseSettings(TaskSettings):
    """For tasks that are practice and then a list of test trials, as `experiments.phases` presents them."""

    for_children: bool
    short_instructions: bool
    practice_rounds: int = Field(ge=1, le=10)
    practice_pass_pct: float = Field(ge=0, le=100)
    countdown_s: int = Field(ge=0, le=60)
    rest_every: Count

    @property
    def is_for_children(self) -> bool:
        return self.for_children


class ListSettings(TaskSettings):
    """For tasks that take their trials from a conditions file."""

    shuffle_conditions: bool = True
    repetitions: int = Field(default=1, ge=1, le=1000)
    max_in_a_row_by: dict[str, PositiveCount] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _may_be_ordered(self) -> "ListSettings":
        if self.max_in_a_row_by and not self.shuffle_conditions:
            raise ValueError("max_in_a_row_by needs shuffle_conditions = true, since otherwise the file sets the order")
        return self


class MappedSettings(TaskSettings):
    """For tasks whose keys can be given out in two ways."""

    key_mapping: Literal["standard", "swapped", "counterbalanced"]

    def for_participant(self: "K", participant: str, key_mapping: str | None) -> "K":
        if self.key_mapping != "counterbalanced":
            return self
        digits = re.findall(r"\d", participant)
        odd = (int(digits[-1]) if digits else derive(0, folded(participant))) % 2
        return self.model_copy(update={"key_mapping": key_mapping or ("standard" if odd else "swapped")})


K = TypeVar("K", bound=MappedSettings)


class TwoKeySettings(MappedSettings):
    """For tasks answered with one of two keys."""

    true_key: Key
    false_key: Key
    key_hints: bool

    @model_validator(mode="after")
    def _keys_differ(self) -> "TwoKeySettings":
        if self.true_key == self.false_key:
            raise ValueError(f"true_key and false_key must differ, and both are '{self.true_key}'")
        return self


class LeftRightSettings(TaskSettings):
    """For tasks answered with a left and a right key."""

    left_key: Key
    right_key: Key

    @property
    def keys(self) -> tuple[str, str]:
        return self.left_key, self.right_key

    @model_validator(mode="after")
    def _sides_differ(self) -> "LeftRightSettings":
        if self.left_key == self.right_key:
            raise ValueError(f"left_key and right_key must differ, and both are '{self.left_key}'")
        return self


def parse_overrides(pairs: Sequence[str]) -> dict[str, Any]:
    """`KEY=VALUE` pairs as a table. A dot in a key reaches into a table, as in `look.text`."""
    layers = []
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not equals:
            raise NumboothError(f"--set takes KEY=VALUE, not '{pair}'.")
        value = parse_value(text.strip())
        for part in reversed(key.strip().split(".")):
            value = {part: value}
        layers.append(value)
    return merged(*layers)


def _with_font_found(table: Mapping[str, Any], *folders: Path, is_look: bool = False) -> Mapping[str, Any]:
    """A font's path counts from the file that names it. One from the study folder is found too."""
    found = dict(table)
    for name, value in table.items():
        if isinstance(value, Mapping):
            found[name] = _with_font_found(value, *folders, is_look=name == "look")
        elif is_look and name == "font" and isinstance(value, str) and Path(value).suffix:
            found[name] = str(path_from(value, *folders).absolute())
    return found


def _read(path: Path, study_folder: Path | None) -> Mapping[str, Any]:
    return _with_font_found(
        read_toml(path), path.parent, study_folder or Path(), Path(), is_look=path.name == "look.toml"
    )


def _layers(name: str, study_folder: Path | None) -> list[Mapping[str, Any]]:
    """The shipped file, then a study folder's own copy where it has one."""
    paths = [SHIPPED / name, *([study_folder / "conditions" / name] if study_folder else [])]
    return [_read(path, study_folder) for path in paths if path.is_file()]


def load_look(study_folder: Path | None = None) -> Look:
    return validated(Look, merged(*_layers("look.toml", study_folder)), "look.toml")


def _task_tables(task: str, study_folder: Path | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """A task's standard values, and what each protocol changes."""
    own = lab_tasks(study_folder).get(task)
    layers = [_read(own / "settings.toml", study_folder)] if own else _layers(f"{task}/settings.toml", study_folder)
    values = merged({"look": merged(*_layers("look.toml", study_folder))}, *layers)
    protocols = values.pop("protocols", {})
    if not isinstance(protocols, Mapping) or not all(isinstance(one, Mapping) for one in protocols.values()):
        raise NumboothError(f"In the {task} settings, a protocol must be a table: [protocols.NAME].")
    return values, {"standard": {}, **protocols}


def protocol_names(task: str, study_folder: Path | None = None) -> list[str]:
    return list(_task_tables(task, study_folder)[1])


def load_settings(
    model: type[S],
    task: str,
    protocol: str = "standard",
    overrides: Mapping[str, Any] | None = None,
    study_folder: Path | None = None,
) -> S:
    values, protocols = _task_tables(task, study_folder)
    if protocol not in protocols:
        raise NumboothError(f"{task} has no protocol '{protocol}'. {nearest(protocol, protocols)}")
    own, changes = lab_tasks(study_folder).get(task), _with_font_found(overrides or {}, study_folder or Path(), Path())
    source = f"the {task} settings ({own / 'settings.toml'})" if own else f"the {task} settings"
    return validated(model, merged(values, protocols[protocol], changes), source)


def comparable_settings(task: str, protocol: str, saved: Mapping[str, Any]) -> dict[str, Any]:
    """Put saved settings into a form in which those of two computers, or two versions of Numbooth, can be compared.

    A setting that is newer than they are gets its shipped value, which is what the task did before it could be set.
    """
    values = dict(saved)
    if task in SCRIPTS:
        standard, protocols = _task_tables(task, None)
        values = standard | protocols.get(protocol, {}) | values
    values |= flattened({"look": values.pop("look", {})})
    if "look.font" in values:
        values["look.font"] = PureWindowsPath(values["look.font"]).name  # Its folder may have moved.
    return values
