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
BLUE = "#0072b2"
RED = "#d55e00"
GREEN = "#009e73"
GREY = "#555555"
ARM_COLOURS = (BLUE, RED, GREEN, "#e69f00", "#56b4e9", "#cc79a7")
MARKERS = ("o", "^", "D", "v", "P")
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
DPI = 300
MOST_PANELS_ACROSS = 3
LONGEST_LABEL = 18  # In characters.

# Lengths in inches.
WIDTH_IN = 3.5
CHARACTER_IN = 0.062  # Roughly, in a tick label.
_LEFT_MARGIN_IN = 0.6
_RIGHT_MARGIN_IN = 0.22
_TOP_MARGIN_IN = 0.1
_LEGEND_LINE_IN = 0.16
_TITLE_LINE_IN = 0.14
_LEVEL_TICK_LABELS_IN = 0.22
_X_LABEL_IN = 0.22
_NARROWEST_FOR_A_SLANT_IN = 0.16  # Where a category has less room than this, its name stands upright.
_SINGLE_ROW_HEIGHT_IN = 1.85
_STACKED_ROW_HEIGHT_IN = 1.15


@dataclass(frozen=True)
class Chart:
    """Holds a finished plot in both formats."""

    title: str
    svg: bytes
    png: bytes
    lacks_letters: bool  # In the PNG. A browser finds its own fonts for the SVG.


@dataclass(frozen=True)
class Look:
    """Says how one arm or one line is drawn."""

    colour: Any
    marker: str


def arm_looks(arms: Sequence[str], control: str | None) -> dict[str, Look]:
    """Give each arm a look for the whole report, so that a colour means one arm wherever it is seen."""
    other_arms = [arm for arm in arms if arm != control]
    looks = {}
    for index, arm in enumerate(other_arms):
        looks[arm] = Look(ARM_COLOURS[index % len(ARM_COLOURS)], MARKERS[index % len(MARKERS)])
    if control:
        looks[control] = Look(GREY, "s")
    return looks


def series_looks(names: Sequence[str]) -> dict[str, Look]:
    """Give a look to each line that is not an arm, in shades of a purple that no arm has."""
    shades = matplotlib.colormaps["RdPu"]
    last_index = max(1, len(names) - 1)
    looks = {}
    for index, name in enumerate(names):
        darkness = 1 - 0.6 * index / last_index
        looks[name] = Look(shades(darkness), MARKERS[index % len(MARKERS)])
    return looks


def shortened(text: str, most_characters: int = LONGEST_LABEL) -> str:
    """Cut the middle out of a long name, since long names tend to differ at their ends."""
    if len(text) <= most_characters:
        return text
    head_length = (most_characters - 1) // 2
    tail_length = most_characters // 2
    return f"{text[:head_length]}…{text[-tail_length:]}"


class Panels:
    """Lays out a figure of panels that share both axes. Get one from `open_panels`.

    Its margins are worked out here, since letting Matplotlib fit them is five times slower.
    """

    def __init__(self, titles: Sequence[str], column_count: int, simulated: bool) -> None:
        self._figure = Figure()
        self._simulated = simulated
        self._row_count = math.ceil(len(titles) / column_count)
        self._panel_width_in = (WIDTH_IN - _LEFT_MARGIN_IN - _RIGHT_MARGIN_IN) / column_count
        self._title_lines = max(len(title.splitlines()) for title in titles)
        self._tick_labels_in = _LEVEL_TICK_LABELS_IN
        self._legend_lines = 0

        grid = self._figure.subplots(self._row_count, column_count, sharey=True, squeeze=False).ravel()
        self.axes = list(grid[: len(titles)])
        longest_title = int(self._panel_width_in / CHARACTER_IN) - 2
        for axes, title in zip(self.axes, titles, strict=True):
            lines = [shortened(line, longest_title) for line in title.splitlines()]
            axes.set_title("\n".join(lines), fontsize=7.5 if column_count > 2 else 8)
            axes.grid(axis="y")
        for spare_axes in grid[len(titles) :]:
            spare_axes.remove()

    def label_categories(self, names: Sequence[str]) -> None:
        """Write the names of categories along the x axis, turned if they would touch."""
        labels = [shortened(name) for name in names]
        next_labels = [*labels[1:], ""]
        longest_pair = max(len(label) + len(next_label) for label, next_label in zip(labels, next_labels, strict=True))
        would_touch = longest_pair / 2 * CHARACTER_IN > 0.9 * self._panel_width_in / len(labels)

        text_style: dict[str, Any] = {}
        if would_touch:
            if self._panel_width_in / len(labels) < _NARROWEST_FOR_A_SLANT_IN:
                text_style = {"rotation": 90, "fontsize": 7}
            else:
                text_style = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
            longest_label_in = max(len(label) for label in labels) * CHARACTER_IN
            self._tick_labels_in = 0.16 + longest_label_in * math.sin(math.radians(text_style["rotation"]))
        for axes in self.axes:
            axes.set_xticks(range(len(labels)), labels, **text_style)
            axes.set_xlim(-0.5, len(labels) - 0.5)

    def add_legend(self, title: str = "") -> None:
        """Put one legend above all the panels, if they have at least two labelled lines."""
        handle_by_label = {}
        for axes in self.axes:
            for handle, label in zip(*axes.get_legend_handles_labels(), strict=True):
                handle_by_label[label] = handle
        if len(handle_by_label) < 2:
            return
        labels = [shortened(label) for label in handle_by_label]
        characters_per_line = (WIDTH_IN - _LEFT_MARGIN_IN) / CHARACTER_IN
        characters_per_entry = max(len(label) for label in labels) + 6  # With its symbol and the gap after it.
        column_count = max(1, int(characters_per_line // characters_per_entry))
        self._legend_lines = math.ceil(len(labels) / column_count)
        if title:
            self._legend_lines += 1
        self._figure.legend(
            list(handle_by_label.values()),
            labels,
            ncols=column_count,
            loc="upper left",
            bbox_to_anchor=(_LEFT_MARGIN_IN / WIDTH_IN, 1),
            title=title or None,
            title_fontsize=7.5,
            alignment="left",
            borderaxespad=0.2,
            borderpad=0,
            columnspacing=1,
            handlelength=1.5,
            handletextpad=0.4,
            labelspacing=0.2,
        )

    def finish(self, title: str, x_label: str, y_label: str) -> Chart:
        """Size the figure, label its axes, and return it as SVG and PNG."""
        self._lay_out(x_label, y_label)
        svg = io.BytesIO()
        png = io.BytesIO()
        no_metadata = {"Date": None, "Creator": None, "Type": None, "Format": None}
        with warnings.catch_warnings(record=True) as caught:
            warnings.filterwarnings("always", "Glyph")
            self._figure.savefig(svg, format="svg", dpi=DPI, metadata=no_metadata)
            self._figure.savefig(png, format="png", dpi=DPI, pil_kwargs={"compress_level": 3})
        lacks_letters = any("Glyph" in str(warning.message) for warning in caught)
        return Chart(title, svg.getvalue(), png.getvalue(), lacks_letters)

    def _lay_out(self, x_label: str, y_label: str) -> None:
        title_in = _TITLE_LINE_IN * self._title_lines
        top_in = _TOP_MARGIN_IN + title_in + _LEGEND_LINE_IN * self._legend_lines
        bottom_in = self._tick_labels_in + _X_LABEL_IN
        row_in = _SINGLE_ROW_HEIGHT_IN if self._row_count == 1 else _STACKED_ROW_HEIGHT_IN
        between_rows_in = self._tick_labels_in + title_in + 0.04
        height_in = top_in + bottom_in + self._row_count * row_in + (self._row_count - 1) * between_rows_in
        self._figure.set_size_inches(WIDTH_IN, height_in)

        # Matplotlib takes places as shares of the figure's width and height.
        left = _LEFT_MARGIN_IN / WIDTH_IN
        right = 1 - _RIGHT_MARGIN_IN / WIDTH_IN
        bottom = bottom_in / height_in
        top = 1 - top_in / height_in
        self._figure.subplots_adjust(left, bottom, right, top, wspace=0.12, hspace=between_rows_in / row_in)
        self._figure.text((left + right) / 2, 0.06 / height_in, x_label, ha="center", va="bottom")
        self._figure.text(0.015, (bottom + top) / 2, y_label, rotation=90, ha="left", va="center")
        if self._simulated:
            self._figure.text(0.005, 0.03 / height_in, "simulated", va="bottom", fontsize=7, color="#8a5a00")


@contextlib.contextmanager
def open_panels(titles: Sequence[str], simulated: bool, column_count: int | None = None) -> Iterator[Panels]:
    """Begin a figure with a panel for each title. The report's style holds inside the `with` block.

    Without `column_count`, up to three panels stand side by side, and four make a square.
    """
    if column_count is None:
        column_count = 2 if len(titles) == 4 else min(MOST_PANELS_ACROSS, len(titles))
    installed_fonts = {font.name for font in font_manager.fontManager.ttflist}
    fallback_fonts = [name for name in FALLBACK_FONTS if name in installed_fonts]
    with matplotlib.rc_context(STYLE | {"font.family": ["sans-serif", *fallback_fonts]}):
        yield Panels(titles, column_count, simulated)
