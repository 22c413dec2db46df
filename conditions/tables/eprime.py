"""E-Prime's text logs: a header, and then a frame of `name: value` lines for each procedure as it ends."""

from dataclasses import dataclass

from conditions.errors import NumboothError

_START = "*** Header Start ***"


@dataclass(frozen=True)
class Frame:
    line: int
    values: dict[str, str]


def is_log(text: str) -> bool:
    return text.startswith(_START)


def frames_of(text: str) -> list[Frame]:
    """The header first. A frame that a crash cut short is left out."""
    frames, current = list[Frame](), Frame(1, {})
    for number, line in enumerate(text.splitlines(), 1):
        name, colon, value = line.strip().partition(":")
        if frames and name.endswith(_START):
            raise NumboothError(f"Another log begins at line {number}. Give each log as a file of its own.")
        if name.endswith("Start ***"):
            current = Frame(number, {})
        elif name.endswith("End ***"):
            frames.append(current)
            current = Frame(number, {})
        elif colon:
            current.values[name] = value.strip()
    return frames
