"""E-Prime's text logs: a header, and then a frame of `name: value` lines for each procedure as it ends."""

from dataclasses import dataclass

from conditions.errors import NumboothError

_LOG_START = "*** Header Start ***"


@dataclass(frozen=True)
class Frame:
    """Holds what a log says between a Start line and its End line."""

    line: int  # Where it starts.
    values: dict[str, str]


def is_log(text: str) -> bool:
    """Say whether a file's text is an E-Prime log."""
    return text.startswith(_LOG_START)


def frames_of(text: str) -> list[Frame]:
    """List a log's frames, with its header as the first. A frame that a crash cut short is left out."""
    frames: list[Frame] = []
    frame = Frame(1, {})
    for number, line in enumerate(text.splitlines(), 1):
        name, colon, value = line.strip().partition(":")
        if frames and name.endswith(_LOG_START):
            raise NumboothError(f"Another log begins at line {number}. Give each log as a file of its own.")
        if name.endswith("Start ***"):
            frame = Frame(number, {})
        elif name.endswith("End ***"):
            frames.append(frame)
            frame = Frame(number, {})
        elif colon:
            frame.values[name] = value.strip()
    return frames
