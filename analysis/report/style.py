"""How every plot looks, and how it is saved. Each is one journal column wide, with no text under 7 points."""

import contextlib
import io
import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure

# Okabe and Ito's palette, which readers with any colour vision can tell apart. Markers differ too, for print in grey.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#e69f00", "#56b4e9", "#cc79a7", "#555555")
MARKERS = "o^DvP"
STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "numbooth",
    "font.size": 8,
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#6b7480",
    "axes.linewidth": 0.7,
    "axes.titlesize": 8,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titlepad": 4,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e9ecf0",
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "xtick.labelsize": 7.5,
    "ytick.labelsize": 7.5,
}
FALLBACK_FONTS = ("DejaVu Sans", "Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS", "Noto Sans CJK JP")
WIDTH_IN = 3.5
DPI = 300
CHARACTER_IN = 0.062  # Roughly, in a tick label.
LONGEST_LABEL = 18
_LEFT_IN, _RIGHT_IN, _LINE_IN = 0.6, 0.22, 0.16


@dataclass(frozen=True)
class Chart:
    title: str
    svg: bytes
    png: bytes
    lacks_letters: bool  # In the PNG. A browser finds its own fonts for the SVG.


@dataclass(frozen=True)
class Look:
    colour: Any
    marker: str


def arm_looks(arms: Sequence[str], control: str | None) -> dict[str, Look]:
    """For a whole report, so that a colour is one arm wherever it is seen."""
    others, colours = [arm for arm in arms if arm != control], COLOURS[:-1]
    looks = {arm: Look(colours[at % len(colours)], MARKERS[at % len(MARKERS)]) for at, arm in enumerate(others)}
    return looks | ({control: Look(COLOURS[-1], "s")} if control else {})


def series_looks(names: Sequence[str]) -> dict[str, Look]:
    """For lines that are not arms: shades of a purple that no arm has."""
    shades = matplotlib.colormaps["RdPu"]
    return {
        name: Look(shades(1 - 0.6 * at / max(1, len(names) - 1)), MARKERS[at % len(MARKERS)])
        for at, name in enumerate(names)
    }


def shortened(text: str, most: int = LONGEST_LABEL) -> str:
    """Long names tend to differ at their ends."""
    return text if len(text) <= most else f"{text[: (most - 1) // 2]}…{text[-(most // 2) :]}"


class Panels:
    """A figure of panels that share both axes. Its margins are reckoned, since fitting them is five times slower."""

    def __init__(self, titles: Sequence[str], across: int, simulated: bool) -> None:
        self.figure, self._simulated = Figure(), simulated
        self._down = math.ceil(len(titles) / across)
        grid = self.figure.subplots(self._down, across, sharey=True, squeeze=False).ravel()
        self.axes, self._title_lines = list(grid[: len(titles)]), max(len(title.splitlines()) for title in titles)
        self._width_in = (WIDTH_IN - _LEFT_IN - _RIGHT_IN) / across
        self._ticks_in, self._legend_rows = 0.22, 0
        for axes, title in zip(self.axes, titles, strict=False):
            lines = [shortened(line, int(self._width_in / CHARACTER_IN) - 2) for line in title.splitlines()]
            axes.set_title("\n".join(lines), fontsize=7.5 if across > 2 else 8)
            axes.grid(axis="y")
        for spare in grid[len(titles) :]:
            spare.remove()

    def name_places(self, names: Sequence[str]) -> None:
        """Categories along x, slanted if they would touch."""
        labels = [shortened(name) for name in names]
        pairs = [len(one) + len(other) for one, other in zip(labels, [*labels[1:], ""], strict=True)]
        is_tight = max(pairs) / 2 * CHARACTER_IN > 0.9 * self._width_in / len(labels)
        slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_tight else {}
        if is_tight and self._width_in / len(labels) < 0.16:
            slant = {"rotation": 90, "fontsize": 7}
        for axes in self.axes:
            axes.set_xticks(range(len(labels)), labels, **slant)
            axes.set_xlim(-0.5, len(labels) - 0.5)
        if is_tight:
            self._ticks_in = 0.16 + max(map(len, labels)) * CHARACTER_IN * math.sin(math.radians(slant["rotation"]))

    def add_legend(self, title: str = "") -> None:
        found = {
            label: handle for axes in self.axes for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
        }
        if len(found) < 2:
            return
        labels = [shortened(label) for label in found]
        room = (WIDTH_IN - _LEFT_IN) / CHARACTER_IN
        across = max(1, int(room // (max(map(len, labels)) + 6)))
        self._legend_rows = math.ceil(len(labels) / across) + (1 if title else 0)
        spacing = {"borderaxespad": 0.2, "borderpad": 0, "columnspacing": 1, "handlelength": 1.5, "labelspacing": 0.2}
        self.figure.legend(
            list(found.values()),
            labels,
            ncols=across,
            loc="upper left",
            bbox_to_anchor=(_LEFT_IN / WIDTH_IN, 1),
            handletextpad=0.4,
            title=title or None,
            title_fontsize=7.5,
            alignment="left",
            **spacing,
        )

    def finished(self, title: str, x_label: str, y_label: str) -> Chart:
        title_in = 0.14 * self._title_lines
        top_in, bottom_in = 0.1 + title_in + _LINE_IN * self._legend_rows, self._ticks_in + 0.22
        panel_in, between_in = 1.85 if self._down == 1 else 1.15, self._ticks_in + title_in + 0.04
        height_in = top_in + bottom_in + self._down * panel_in + (self._down - 1) * between_in
        self.figure.set_size_inches(WIDTH_IN, height_in)
        left, right = _LEFT_IN / WIDTH_IN, 1 - _RIGHT_IN / WIDTH_IN
        bottom, top = bottom_in / height_in, 1 - top_in / height_in
        self.figure.subplots_adjust(left, bottom, right, top, wspace=0.12, hspace=between_in / panel_in)
        self.figure.text((left + right) / 2, 0.06 / height_in, x_label, ha="center", va="bottom")
        self.figure.text(0.015, (bottom + top) / 2, y_label, rotation=90, ha="left", va="center")
        if self._simulated:
            self.figure.text(0.005, 0.03 / height_in, "simulated", va="bottom", fontsize=7, color="#8a5a00")
        svg, png = io.BytesIO(), io.BytesIO()
        with warnings.catch_warnings(record=True) as caught:
            warnings.filterwarnings("always", "Glyph")
            self.figure.savefig(
                svg, format="svg", dpi=DPI, metadata=dict.fromkeys(("Date", "Creator", "Type", "Format"))
            )
            self.figure.savefig(png, format="png", dpi=DPI, pil_kwargs={"compress_level": 3})
        return Chart(title, svg.getvalue(), png.getvalue(), any("Glyph" in str(one.message) for one in caught))


@contextlib.contextmanager
def panels(titles: Sequence[str], simulated: bool, across: int | None = None) -> Iterator[Panels]:
    """Up to three abreast, unless told."""
    installed = {font.name for font in font_manager.fontManager.ttflist}
    families: Any = {"font.family": ["sans-serif", *(name for name in FALLBACK_FONTS if name in installed)]}
    with matplotlib.rc_context(STYLE | families):
        yield Panels(titles, across or (2 if len(titles) == 4 else min(3, len(titles))), simulated)
