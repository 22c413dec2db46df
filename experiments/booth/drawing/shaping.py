"""From text in any script to lines of placed glyphs. Lengths are in ems.

Pillow shapes text only where its build has Raqm, which on Windows it has not. So HarfBuzz does it everywhere.
"""

import functools
import itertools
import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

import uharfbuzz
from fontTools.unicodedata import script

from experiments.booth.drawing.fonts import Font, fonts_for, is_invisible

_TERM = r"(?:\(*[−-]?\d+(?:[.,]\d+)?\)*|\?)"
# An equation or a negative number. It reads left to right, as our stimuli do, whatever the sentence around it.
_MATHS = re.compile(rf"{_TERM}(?: ?[-+−×÷*/=<>≤≥≠] ?{_TERM})+|−\d+(?:[.,]\d+)?")
_KEPT_CLASSES = ("L", "R", "AL", "EN", "ES", "ET", "AN", "CS", "NSM", "WS", "ON")
_NO_SCRIPT = ("Zyyy", "Zinh")  # Of digits, punctuation and accents.


@dataclass(frozen=True)
class Glyph:
    font: Font
    index: int
    x: float
    y: float
    character: int  # Where in the line's text it comes from.


@dataclass(frozen=True)
class Line:
    text: str
    glyphs: tuple[Glyph, ...]  # From left to right.
    width: float


@dataclass(frozen=True)
class Style:
    font: str
    bold: bool = False


def lines_of(text: str, style: Style, width: float = math.inf, split_words: bool = False) -> list[Line]:
    """Broken where Unicode's rules allow. With `split_words`, a word that is too long is broken anywhere."""
    lines = []
    for paragraph in text.split("\n"):
        is_rtl = is_right_to_left(paragraph)
        if (whole := _shaped(paragraph, style, is_rtl)).width <= width:
            lines.append(whole)
            continue
        line, used = "", 0.0
        for word in _words(paragraph):
            is_too_long = split_words and _shaped(word.rstrip(), style, is_rtl).width > width
            for part in _clusters(word) if is_too_long else [word]:
                if line and used + _shaped(part.rstrip(), style, is_rtl).width > width:
                    lines.append(_shaped(line.rstrip(), style, is_rtl))
                    line, used = "", 0.0
                line, used = line + part, used + _shaped(part, style, is_rtl).width
        lines.append(_shaped(line.rstrip(), style, is_rtl))
    return lines


def is_right_to_left(paragraph: str) -> bool:
    classes = (unicodedata.bidirectional(character) for character in paragraph)
    return next((one for one in classes if one in ("L", "R", "AL")), "L") != "L"


@functools.lru_cache(maxsize=256)
def _words(paragraph: str) -> list[str]:
    """The pieces between which a line may break. An equation is one piece."""
    from uniseg.linebreak import line_break_boundaries

    inside = {at for found in _MATHS.finditer(paragraph) for at in range(found.start() + 1, found.end())}
    breaks = [at for at in line_break_boundaries(paragraph) if at not in inside]
    return [paragraph[start:end] for start, end in itertools.pairwise([0, *breaks])]


def _clusters(text: str) -> list[str]:
    """Each character with the marks and joiners that hang on it."""
    clusters: list[str] = []
    for character in text:
        if clusters and (unicodedata.category(character)[0] == "M" or is_invisible(character)):
            clusters[-1] += character
        else:
            clusters.append(character)
    return clusters


def _levels(text: str, is_rtl: bool) -> list[int]:
    """Each character's level under Unicode's bidirectional algorithm. An odd one runs from right to left."""
    if not is_rtl and not any(unicodedata.bidirectional(character) in ("R", "AL") for character in text):
        return [0] * len(text)
    from bidi import algorithm

    # Stand-ins keep one level for each character: the library drops or refuses the invisible controls.
    stand_in = "".join(one if unicodedata.bidirectional(one) in _KEPT_CLASSES else "\u0300" for one in text)
    stand_in = _MATHS.sub(lambda found: "a" * len(found[0]), stand_in)
    storage = algorithm.get_empty_storage() | {"base_level": int(is_rtl), "base_dir": "R" if is_rtl else "L"}
    algorithm.get_embedding_levels(stand_in, storage)
    algorithm.explicit_embed_and_overrides(storage)
    algorithm.resolve_weak_types(storage)
    algorithm.resolve_neutral_types(storage, False)
    algorithm.resolve_implicit_levels(storage, False)
    return [character["level"] for character in storage["chars"]]


def _runs(text: str, style: Style, is_rtl: bool) -> Iterator[tuple[int, Font, int, int]]:
    """Stretches of one level, font and script: the level, font, start and length."""
    levels, kinds, current = _levels(text, is_rtl), list[tuple[int, Font, str]](), ""
    for cluster in _clusters(text):
        needed = {character for character in cluster if not is_invisible(character)}
        fitting = (font for font in fonts_for(style.font, style.bold) if needed <= font.characters)
        font = next(fitting, None) or next(fonts_for(style.font, style.bold))
        current = current if script(cluster[0]) in _NO_SCRIPT else script(cluster[0])
        kinds += [(levels[len(kinds)], font, current)] * len(cluster)
    start = 0
    for (level, font, _), same in itertools.groupby(kinds):
        length = len(list(same))
        yield level, font, start, length
        start += length


@functools.lru_cache(maxsize=2048)
def _shaped(text: str, style: Style, is_rtl: bool) -> Line:
    runs = list(_runs(text, style, is_rtl))
    for level in range(max((run[0] for run in runs), default=0), 0, -1):
        groups = itertools.groupby(runs, key=lambda run: run[0] >= level)
        runs = [run for is_turned, group in groups for run in (list(group)[::-1] if is_turned else group)]
    glyphs, x = [], 0.0
    for level, font, start, length in runs:
        buffer = uharfbuzz.Buffer()
        buffer.add_codepoints([ord(character) for character in text], start, length)
        buffer.direction = "rtl" if level % 2 else "ltr"
        buffer.guess_segment_properties()
        uharfbuzz.shape(font.shaper, buffer)
        for info, place in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True):
            em = font.units_per_em
            glyphs.append(
                Glyph(font, info.codepoint, x=x + place.x_offset / em, y=place.y_offset / em, character=info.cluster)
            )
            x += place.x_advance / em
    return Line(text, tuple(glyphs), x)
