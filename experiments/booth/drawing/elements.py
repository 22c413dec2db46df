"""What a screen is made of, as plain data.

Lengths are shares of the window's height, measured from its centre with y upwards. Everything within 0.6
of the centre line fits a 5:4 screen, and on a narrower one all lengths shrink alike.
A colour is a name in `look.toml`, black, white, or a code such as #ff8800.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from conditions.marks import Drawing
from conditions.pictures import PictureFile


@dataclass(frozen=True)
class Text:
    """Some text, centred on x and y.

    Attributes:
        text: What is written. A line break in it begins a new line.
        x: The distance to the right of the centre, as a share of the window's height. By default 0.
        y: The distance above the centre, in the same unit. By default 0.
        size: The height of a capital or a digit, in the same unit. By default 0.024.
        colour: A name in `look.toml`, or a code such as "#00aa00". By default "text".
        bold: Whether it is bold. By default it is not.
        align: "left" or "right" puts that edge of the text at x. By default "centre".
        box: A width and a height. With a box, the text wraps, and shrinks if it must. Without one, it is a single line
            of exactly `size`.

    Example:
        Text("RED", size=0.1, colour="#00aa00")
    """

    text: str
    x: float = 0
    y: float = 0
    size: float = 0.024
    colour: str = "text"
    bold: bool = False
    align: Literal["left", "centre", "right"] = "centre"
    box: tuple[float, float] | None = None


@dataclass(frozen=True)
class Box:
    """A filled rectangle, centred on x and y.

    Attributes:
        x: The distance to the right of the centre, as a share of the window's height.
        y: The distance above the centre, in the same unit.
        width: In the same unit.
        height: In the same unit.
        colour: A name in `look.toml`, or a code such as "#00aa00".
        opacity: From 0, which is invisible, to 1, the default.

    Example:
        Box(x=0, y=0, width=0.2, height=0.2, colour="accent")
    """

    x: float
    y: float
    width: float
    height: float
    colour: str
    opacity: float = 1.0


@dataclass(frozen=True)
class TimeBar(Box):
    """A box that shrinks towards its left end as the screen's time runs out.

    It takes the same values as a `Box`, and `width` is its full width. On a prompt with no time limit it stays full.

    Example:
        bar = TimeBar(x=0, y=-0.2, width=0.74, height=0.012, colour="accent")
        prompt("stimulus", Text("3 + 4"), bar, limit_ms=5000)
    """


@dataclass(frozen=True)
class Button:
    """A button, centred on x and y. Give it to an `Option`, so that a click or a tap picks that option.

    Attributes:
        label: What is written on it.
        x: The distance to the right of the centre, as a share of the window's height.
        y: The distance above the centre, in the same unit.
        width: In the same unit.
        height: In the same unit.
        hint: Small text under the label, usually the key's name. By default there is none.
        spent: Whether it is greyed out. By default it is not.
        label_size: The height of the label's capitals. None, the default, gives the usual height.
        chosen: Whether it is marked as the one picked. By default it is not.

    Example:
        Button("Red", x=-0.3, y=-0.39, width=0.2, height=0.1, hint="D")
    """

    label: str
    x: float
    y: float
    width: float
    height: float
    hint: str = ""
    spent: bool = False
    label_size: float | None = None
    chosen: bool = False

    def contains(self, x: float, y: float) -> bool:
        """Say whether a click at this place lands on the button."""
        return abs(x - self.x) <= self.width / 2 and abs(y - self.y) <= self.height / 2


@dataclass(frozen=True)
class Figure:
    """A drawing in a square of side `size`, centred on x and y.

    Attributes:
        drawing: Any frozen dataclass whose `marks()` gives the `Dot`s, `Stroke`s and `Numeral`s of `conditions.marks`.
            In their coordinates, the square runs from −1 to 1.
        size: The square's side, as a share of the window's height.
        x: The distance to the right of the centre, in the same unit. By default 0.
        y: The distance above the centre, in the same unit. By default 0.

    Example:
        @dataclass(frozen=True)
        class TwoDots:
            def marks(self):
                return Dot(-0.5, 0, radius=0.1), Dot(0.5, 0, radius=0.1)

        Figure(TwoDots(), size=0.3)
    """

    drawing: Drawing
    size: float
    x: float = 0
    y: float = 0


@dataclass(frozen=True)
class Picture:
    """A PNG or JPEG picture, centred on x and y. It keeps its shape, and its transparency.

    Attributes:
        file: What `run.picture("fingers/3.png")` returns.
        height: As a share of the window's height. For degrees of visual angle, give `booth.layout.degrees(4)`.
        x: The distance to the right of the centre, in the same unit. By default 0.
        y: The distance above the centre, in the same unit. By default 0.
        max_width: A picture that would be wider than this is made smaller. By default there is no limit.
        background: A colour to show through its transparent parts. By default whatever lies under it shows.

    Example:
        Picture(run.picture("fingers/3.png"), height=0.4)
    """

    file: PictureFile
    height: float
    x: float = 0
    y: float = 0
    max_width: float = math.inf
    background: str | None = None

    @property
    def width(self) -> float:
        """Return how wide it is shown, as a share of the window's height."""
        return min(self.height * self.file.aspect, self.max_width)


@dataclass(frozen=True, eq=False)  # Two that have the same functions may differ, since a function can read anything.
class PsychoPyStimulus:
    """Any stimulus of PsychoPy's, such as a Gabor patch or a shape, which may change on each frame.

    The booth draws it and flips the window. A simulation has no window, and calls neither function.

    Attributes:
        build: `build(window)` makes and returns the stimulus. It is called before the first screen of the trial.
            Import `psychopy.visual` inside it. The window's units are "height".
        update: `update(stimulus, time_s, frame)` changes the stimulus before each frame is drawn. `frame` counts
            refreshes from 0 at its onset, and `time_s` is the same in seconds. By default the stimulus stands still.

    Example:
        def gabor(window):
            from psychopy import visual

            return visual.GratingStim(window, mask="gauss", size=0.3, sf=6)

        def drift(grating, time_s, frame):
            grating.phase = 2 * time_s

        timed("stimulus", PsychoPyStimulus(gabor, update=drift), ms=500)
    """

    build: Callable[[Any], Any]
    update: Callable[[Any, float, int], None] | None = None


# Anything that a screen can show. Use it in annotations, as in `def clock() -> list[Element]`.
Element = Text | Box | Button | Figure | Picture | PsychoPyStimulus
