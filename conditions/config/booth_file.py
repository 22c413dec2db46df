"""The booth file: what one room's hardware is."""

import math
from pathlib import Path
from typing import Literal

from pydantic import Field, model_validator

from conditions.config.file_names import BOOTH_FILE
from conditions.config.toml_files import Model, read_toml, validated
from conditions.keys import Key

BOOTLOADER_BAUD = 1200
BOX_BUTTONS = tuple("12345678")  # A response box's buttons answer to the names of the digit keys.


def button_name(button: int | str) -> str:
    """Return the name that tells a response box's button from the keyboard's digit of the same number."""
    return f"button_{button}"


class EegSetup(Model):
    """The booth file's [eeg] table: what a recording cannot say about itself. `bids` writes it into the sidecars."""

    reference: str | None = None
    ground: str | None = None
    mains_hz: Literal[50, 60] | None = None
    manufacturer: str | None = None
    not_eeg: dict[str, Literal["eog", "ecg", "emg", "resp", "gsr", "misc"]] = Field(default_factory=dict)


class BoothFile(Model):
    """One booth's screen, keys, sound and trigger outputs. templates/booth.toml explains each setting."""

    name: str = "unnamed"
    screen: int = Field(default=0, ge=0)
    windowed: bool = False
    screen_height_cm: float | None = Field(default=None, gt=0)
    distance_cm: float | None = Field(default=None, gt=0)
    refresh_hz: float | None = Field(default=None, ge=20, le=1000)
    allow_unsynced: bool = False
    photodiode: bool = False
    keyboard_layout: Literal["auto", "us", "de", "fr"] = "auto"
    left_key: Key | None = None
    right_key: Key | None = None
    next_key: Key | None = None
    responses: str | None = None
    sound_device: str | None = None
    microphone: str | None = None
    trigger: str | tuple[str, ...] | None = None
    baud: int | None = Field(default=None, gt=0)
    pulse_ms: int = Field(default=10, ge=1, le=100)
    eeg: EegSetup = Field(default_factory=EegSetup)

    @model_validator(mode="after")
    def _settings_fit_together(self) -> "BoothFile":
        for first, second in (("screen_height_cm", "distance_cm"), ("left_key", "right_key")):
            has_first = getattr(self, first) is not None
            has_second = getattr(self, second) is not None
            if has_first != has_second:
                raise ValueError(f"{first} and {second} go together: give both or neither")
        if self.left_key and self.left_key == self.right_key:
            raise ValueError("left_key and right_key must differ")
        if self.responses and not {self.left_key, self.right_key} <= {None, *BOX_BUTTONS}:
            raise ValueError(
                "with a response box, left_key and right_key are its buttons, from 1 to 8. Remove both, and "
                "`numbooth check` will ask for them"
            )
        if self.baud == BOOTLOADER_BAUD:
            raise ValueError(f"baud cannot be {BOOTLOADER_BAUD}, which puts many Arduinos into their bootloader")
        if len(set(self.triggers)) < len(self.triggers):
            raise ValueError("trigger names one output twice")
        return self

    @property
    def triggers(self) -> tuple[str, ...]:
        """Each trigger output, as DEVICE:PORT, whether the file names none, one or several."""
        if not self.trigger:
            return ()
        if isinstance(self.trigger, str):
            return (self.trigger,)
        return self.trigger

    def screen_share(self, degrees: float) -> float | None:
        """Return the share of the screen's height that fills a visual angle, or None if the geometry is not given."""
        if self.distance_cm is None or self.screen_height_cm is None:
            return None
        height_cm = 2 * self.distance_cm * math.tan(math.radians(degrees) / 2)
        return height_cm / self.screen_height_cm


def booth_file_path(path: Path | None, study_folder: Path | None) -> Path | None:
    """Return the booth file that applies: the one that was named, or else the study folder's, or else None."""
    if path is None and study_folder and (study_folder / BOOTH_FILE).is_file():
        return study_folder / BOOTH_FILE
    return path


def load_booth(path: Path | None, study_folder: Path | None = None, **flags: object) -> BoothFile:
    """Read the booth file at `path`, or else the study folder's. With neither, every setting has its default.

    `flags` are settings from the command line. Those that were given, and so are not None or False, win over the file.
    """
    path = booth_file_path(path, study_folder)
    values = dict(read_toml(path)) if path else {}
    values |= {name: value for name, value in flags.items() if value}
    return validated(BoothFile, values, str(path or "the booth settings"))
