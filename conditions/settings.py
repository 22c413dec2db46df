"""What every task's settings share, and how settings files, protocols and `--set` combine."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import Field, model_validator

from conditions.config.ids import folded
from conditions.config.toml_files import SHIPPED, Model, flattened, merged, parse_value, path_from, read_toml, validated
from conditions.errors import NumboothError, did_you_mean
from conditions.keys import Key
from conditions.registry import SCRIPTS, lab_tasks
from conditions.seeds import derive

STANDARD_PROTOCOL = "standard"  # Every task has this protocol, which changes no setting.
LONGEST_MS = 600_000
LARGEST_COUNT = 100_000

Colour = Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")]

Ms = Annotated[int, Field(ge=0, le=LONGEST_MS)]
"""The type of a setting in whole milliseconds, from 0 to ten minutes. Example: `feedback_ms: Ms`."""

PositiveMs = Annotated[int, Field(ge=1, le=LONGEST_MS)]
"""The type of a setting in whole milliseconds, from 1 to ten minutes. Example: `fixation_ms: PositiveMs`."""

Count = Annotated[int, Field(ge=0, le=LARGEST_COUNT)]
"""The type of a setting that is a whole number from 0 to 100,000. Example: `practice_trials: Count`."""

PositiveCount = Annotated[int, Field(ge=1, le=LARGEST_COUNT)]
"""The type of a setting that is a whole number from 1 to 100,000. Example: `repeats: PositiveCount`."""


class Look(Model):
    """The font and the named colours, as conditions/look.toml gives and explains them."""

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
    """The base class of every task's settings. Declare each setting's type here, and its value in settings.toml.

    A value of the wrong type, or a setting that is not declared, is refused before the window opens.

    Attributes:
        show_results: Whether the participant sees a result screen at the end.
        stimulus_height: The height of a stimulus, as a share of the window's height, up to 0.6.
        stimulus_deg: Its height in degrees of visual angle, up to 40. This is used instead where the booth file gives
            the screen's height and distance. A script gets whichever applies as `booth.stimulus_size`.
        look: The font and colours. They come from look.toml, so a task need not give them.
        suggest_next: Whether the result screen of a single run suggests another task. By default it does.

    Example:
        class Settings(TaskSettings):
            repeats: PositiveCount
            fixation_ms: PositiveMs
            odd_key: Key
    """

    show_results: bool
    stimulus_height: float = Field(gt=0, le=0.6)
    stimulus_deg: float = Field(gt=0, le=40)
    look: Look
    suggest_next: bool = True

    @property
    def is_for_children(self) -> bool:
        """Whether the run has the children's wording and large buttons."""
        return False

    @property
    def answer_keys(self) -> list[str]:
        """The values of the settings whose type is `Key`."""
        _, key_validator = get_args(Key)  # Pydantic keeps this in the metadata of each such setting.
        fields = type(self).model_fields
        return [getattr(self, name) for name, field in fields.items() if key_validator in field.metadata]

    def check_for_drawing(self) -> None:
        """Raise ValueError if no test trials could be drawn. This is not asked where a conditions file gives them."""

    def for_participant(self: "S", participant: str, key_mapping: str | None) -> "S":
        """Return the settings with whatever depends on the participant decided.

        `key_mapping` is the mapping that a study has allocated to the participant, if any.
        """
        return self


S = TypeVar("S", bound=TaskSettings)


class PhaseSettings(TaskSettings):
    """The settings of a task that is practice and then a list of test trials. Each settings.toml explains them."""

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
    """The base class of the settings of a task that can take its trials from a conditions file.

    It adds three settings to `TaskSettings`, which `run.listed.test_order` obeys.

    Attributes:
        shuffle_conditions: Whether the rows are shuffled within each block, as they are by default. False keeps the
            file's order.
        repetitions: How many times each test row comes, from 1, the default, to 1000.
        max_in_a_row_by: For some columns of the file, the most trials in a row that may share a value there. By
            default there is no limit.

    Example:
        class Settings(ListSettings):  # In settings.toml: max_in_a_row_by = { relatedness = 2 }
            fixation_ms: PositiveMs
    """

    shuffle_conditions: bool = True
    repetitions: int = Field(default=1, ge=1, le=1000)
    max_in_a_row_by: dict[str, PositiveCount] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _may_be_ordered(self) -> "ListSettings":
        if self.max_in_a_row_by and not self.shuffle_conditions:
            raise ValueError("max_in_a_row_by needs shuffle_conditions = true, since otherwise the file sets the order")
        return self


class MappedSettings(TaskSettings):
    """The settings of a task whose answers can be mapped to its keys in two ways."""

    key_mapping: Literal["standard", "swapped", "counterbalanced"]

    def for_participant(self: "K", participant: str, key_mapping: str | None) -> "K":
        """Replace "counterbalanced" with the mapping that was allocated, or else with the one that the ID gives."""
        if self.key_mapping != "counterbalanced":
            return self
        return self.model_copy(update={"key_mapping": key_mapping or _key_mapping_from_id(participant)})


K = TypeVar("K", bound=MappedSettings)


def _key_mapping_from_id(participant: str) -> str:
    """Return "standard" if the ID's last digit is odd, and "swapped" if it is even. An ID with no digit is hashed."""
    digits = re.findall(r"\d", participant)
    number = int(digits[-1]) if digits else derive(0, folded(participant))
    return "standard" if number % 2 else "swapped"


class TwoKeySettings(MappedSettings):
    """The base class of the settings of a task that is answered with true or false, or with yes or no.

    It adds four settings to `TaskSettings`, which `booth.layout.either` obeys. None has a default.

    Attributes:
        true_key: The key for true or yes, under the standard mapping.
        false_key: The key for false or no. It must differ from `true_key`.
        key_hints: Whether each button names its key. Make it false for touch screens.
        key_mapping: "standard", "swapped" or "counterbalanced". The last becomes one of the first two before the run.
            In a study the roster decides. Otherwise an ID whose last digit is odd gets the standard mapping.

    Example:
        class Settings(TwoKeySettings):
            fixation_ms: PositiveMs

        choices = booth.layout.either(run.settings)
    """

    true_key: Key
    false_key: Key
    key_hints: bool

    @model_validator(mode="after")
    def _keys_differ(self) -> "TwoKeySettings":
        if self.true_key == self.false_key:
            raise ValueError(f"true_key and false_key must differ, and both are '{self.true_key}'")
        return self


class LeftRightSettings(TaskSettings):
    """The settings of a task that is answered with a left and a right key."""

    left_key: Key
    right_key: Key

    @property
    def keys(self) -> tuple[str, str]:
        """The left key and the right key."""
        return self.left_key, self.right_key

    @model_validator(mode="after")
    def _sides_differ(self) -> "LeftRightSettings":
        if self.left_key == self.right_key:
            raise ValueError(f"left_key and right_key must differ, and both are '{self.left_key}'")
        return self


def load_settings(
    model: type[S],
    task: str,
    protocol: str = STANDARD_PROTOCOL,
    overrides: Mapping[str, Any] | None = None,
    study_folder: Path | None = None,
    has_conditions_file: bool = False,
) -> S:
    """Read a task's settings, and check them against their class, `model`.

    Each of these is laid over those before it: look.toml, the task's settings.toml, the protocol, and `overrides`,
    which come from `--set` or a study's step. A study folder's copy of either file is laid over the shipped file.
    """
    standard_values, protocols = _standard_values_and_protocols(task, study_folder)
    if protocol not in protocols:
        raise NumboothError(f"{task} has no protocol '{protocol}'. {did_you_mean(protocol, protocols)}")
    overrides = _with_absolute_font_paths(overrides or {}, [study_folder or Path(), Path()])
    values = merged(standard_values, protocols[protocol], overrides)

    source = f"the {task} settings"
    lab_task_folder = lab_tasks(study_folder).get(task)
    if lab_task_folder:
        source += f" ({lab_task_folder / 'settings.toml'})"
    settings = validated(model, values, source)
    if not has_conditions_file:
        try:
            settings.check_for_drawing()
        except ValueError as error:
            raise NumboothError(f"In {source}, {error}.") from None
    return settings


def load_look(study_folder: Path | None = None) -> Look:
    """Read the font and colours, for screens that belong to no task."""
    return validated(Look, _look_values(study_folder), "look.toml")


def protocol_names(task: str, study_folder: Path | None = None) -> list[str]:
    """List a task's protocols, beginning with the standard one."""
    _, protocols = _standard_values_and_protocols(task, study_folder)
    return list(protocols)


def parse_overrides(pairs: Sequence[str]) -> dict[str, Any]:
    """Turn the `KEY=VALUE` texts of `--set` into a table. A dot in a key reaches into a table, as in `look.text`."""
    layers = []
    for pair in pairs:
        key, equals_sign, text = pair.partition("=")
        if not equals_sign:
            raise NumboothError(f"--set takes KEY=VALUE, not '{pair}'.")
        layer = parse_value(text.strip())
        for name in reversed(key.strip().split(".")):
            layer = {name: layer}
        layers.append(layer)
    return merged(*layers)


def comparable_settings(task: str, protocol: str, saved: Mapping[str, Any]) -> dict[str, Any]:
    """Put saved settings into a form in which those of two computers, or two versions of Numbooth, can be compared.

    A setting that is newer than they are gets its shipped value, which is what the task did before it could be set.
    """
    values = dict(saved)
    if task in SCRIPTS:
        standard_values, protocols = _standard_values_and_protocols(task, None)
        values = standard_values | protocols.get(protocol, {}) | values
    look = values.pop("look", {})
    values |= flattened({"look": look})
    if "look.font" in values:
        values["look.font"] = PureWindowsPath(values["look.font"]).name  # The font's folder may have moved.
    return values


def _standard_values_and_protocols(task: str, study_folder: Path | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return a task's standard values and, by each protocol's name, the values that the protocol changes."""
    lab_task_folder = lab_tasks(study_folder).get(task)
    if lab_task_folder:
        layers = [_read_settings_file(lab_task_folder / "settings.toml", study_folder)]
    else:
        layers = _shipped_and_edited(f"{task}/settings.toml", study_folder)
    values = merged({"look": _look_values(study_folder)}, *layers)

    protocols = values.pop("protocols", {})
    if not isinstance(protocols, Mapping) or not all(isinstance(changes, Mapping) for changes in protocols.values()):
        raise NumboothError(f"In the {task} settings, a protocol must be a table: [protocols.NAME].")
    return values, {STANDARD_PROTOCOL: {}, **protocols}


def _look_values(study_folder: Path | None) -> dict[str, Any]:
    return merged(*_shipped_and_edited("look.toml", study_folder))


def _shipped_and_edited(file_name: str, study_folder: Path | None) -> list[Mapping[str, Any]]:
    """Read a shipped settings file, and then the study folder's copy of it, as far as they exist."""
    paths = [SHIPPED / file_name]
    if study_folder:
        paths.append(study_folder / "conditions" / file_name)
    return [_read_settings_file(path, study_folder) for path in paths if path.is_file()]


def _read_settings_file(path: Path, study_folder: Path | None) -> Mapping[str, Any]:
    # A font's path counts from the file that names it. A path from the study folder or the current one works too.
    font_folders = [path.parent, study_folder or Path(), Path()]
    return _with_absolute_font_paths(read_toml(path), font_folders, is_look=path.name == "look.toml")


def _with_absolute_font_paths(
    table: Mapping[str, Any], folders: Sequence[Path], is_look: bool = False
) -> Mapping[str, Any]:
    """Return a copy of a table in which the font file of every `look` has been looked up in these folders."""
    copy = dict(table)
    for name, value in table.items():
        if isinstance(value, Mapping):
            copy[name] = _with_absolute_font_paths(value, folders, is_look=name == "look")
        elif is_look and name == "font" and _is_file_name(value):
            copy[name] = str(path_from(value, *folders).absolute())
    return copy


def _is_file_name(font: object) -> bool:
    """Say whether a font is given as a file, such as fonts/Andika.ttf, and not by its name, such as Noto Sans."""
    return isinstance(font, str) and bool(Path(font).suffix)
