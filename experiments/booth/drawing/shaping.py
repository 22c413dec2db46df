"""From text in any script to lines of positioned glyphs. Lengths are in ems.

Pillow shapes text only where its build has Raqm, which on Windows it has not. So HarfBuzz does it everywhere.
"""

import functools
import itertools
import math
import re
import unicodedata
from dataclasses import dataclass

import uharfbuzz
from fontTools.unicodedata import script

from experiments.booth.drawing.fonts import Font, fonts_for, is_invisible

# A number, perhaps negative or in brackets, or the question mark that stands for one.
_TERM = r"(?:\(*[−-]?\d+(?:[.,]\d+)?\)*|\?)"
# An equation or a negative number. It reads left to right, as our stimuli do, whatever the sentence around it.
_MATHS = re.compile(rf"{_TERM}(?: ?[-+−×÷*/=<>≤≥≠] ?{_TERM})+|−\d+(?:[.,]\d+)?")
# Unicode's bidirectional classes: those of right-to-left letters, and all those that are not invisible controls.
_RIGHT_TO_LEFT_CLASSES = ("R", "AL")
_VISIBLE_CLASSES = ("L", "R", "AL", "EN", "ES", "ET", "AN", "CS", "NSM", "WS", "ON")
_COMBINING_ACCENT = "\u0300"  # It takes the direction of the character before it.
_NO_SCRIPT = ("Zyyy", "Zinh")  # What Unicode gives as the script of digits, punctuation and accents.


@dataclass(frozen=True)
class Glyph:
    """One shape of a font, and its distance from the left end of the line's baseline."""

    font: Font
    index: int  # Its number in the font.
    x: float
    y: float
    character: int  # Where in the line's text it comes from.


@dataclass(frozen=True)
class Line:
    """One line of text, ready to be drawn."""

    text: str
    glyphs: tuple[Glyph, ...]  # From left to right.
    width: float


@dataclass(frozen=True)
class Style:
    """A font's name and weight."""

    font: str
    bold: bool = False


@dataclass(frozen=True)
class _Piece:
    """A part of a line that has one direction, one font and one script, and so can be shaped in one go."""

    level: int  # As `_direction_levels` gives it.
    font: Font
    start: int
    length: int


def lines_of(text: str, style: Style, width: float = math.inf, split_words: bool = False) -> list[Line]:
    """Break text into lines of at most this width, at the places where Unicode's rules allow it.

    With `split_words`, a word that is too long for a line is broken anywhere.
    """
    lines = []
    for paragraph in text.split("\n"):
        is_rtl = is_right_to_left(paragraph)
        unbroken = _shape_line(paragraph, style, is_rtl)
        if unbroken.width <= width:
            lines.append(unbroken)
        else:
            lines += _wrap(paragraph, style, is_rtl, width, split_words)
    return lines


def is_right_to_left(paragraph: str) -> bool:
    """Say whether the paragraph's first letter belongs to a script that is written from right to left."""
    for character in paragraph:
        direction_class = unicodedata.bidirectional(character)
        if direction_class == "L":
            return False
        if direction_class in _RIGHT_TO_LEFT_CLASSES:
            return True
    return False


def _wrap(paragraph: str, style: Style, is_rtl: bool, width: float, split_words: bool) -> list[Line]:
    def shape(text: str) -> Line:
        return _shape_line(text, style, is_rtl)

    parts = []
    for word in _words(paragraph):
        if split_words and shape(word.rstrip()).width > width:
            parts += _clusters(word)
        else:
            parts.append(word)

    lines = []
    line_text = ""
    line_width = 0.0
    for part in parts:
        if line_text and line_width + shape(part.rstrip()).width > width:
            lines.append(shape(line_text.rstrip()))
            line_text = ""
            line_width = 0.0
        line_text += part
        line_width += shape(part).width
    lines.append(shape(line_text.rstrip()))
    return lines


@functools.lru_cache(maxsize=256)
def _words(paragraph: str) -> list[str]:
    """Return the parts between which a line may break. An equation is one part."""
    from uniseg.linebreak import line_break_boundaries

    inside_maths: set[int] = set()
    for match in _MATHS.finditer(paragraph):
        inside_maths.update(range(match.start() + 1, match.end()))
    breaks = [index for index in line_break_boundaries(paragraph) if index not in inside_maths]
    return [paragraph[start:end] for start, end in itertools.pairwise([0, *breaks])]


def _clusters(text: str) -> list[str]:
    """Split text into characters, each with the accents and joiners that belong to it."""
    clusters: list[str] = []
    for character in text:
        is_mark = unicodedata.category(character).startswith("M")
        if clusters and (is_mark or is_invisible(character)):
            clusters[-1] += character
        else:
            clusters.append(character)
    return clusters


def _direction_levels(text: str, is_rtl: bool) -> list[int]:
    """Return each character's level under Unicode's bidirectional algorithm. An odd level runs from right to left."""
    if not is_rtl and not any(unicodedata.bidirectional(character) in _RIGHT_TO_LEFT_CLASSES for character in text):
        return [0] * len(text)
    from bidi import algorithm

    # The library drops or refuses the invisible controls. Stand-ins for them keep one level for each character.
    stand_in = "".join(
        character if unicodedata.bidirectional(character) in _VISIBLE_CLASSES else _COMBINING_ACCENT
        for character in text
    )
    # Latin letters stand in for an equation, so that it runs from left to right.
    stand_in = _MATHS.sub(lambda match: "a" * len(match[0]), stand_in)
    storage = algorithm.get_empty_storage() | {"base_level": int(is_rtl), "base_dir": "R" if is_rtl else "L"}
    algorithm.get_embedding_levels(stand_in, storage)
    algorithm.explicit_embed_and_overrides(storage)
    algorithm.resolve_weak_types(storage)
    algorithm.resolve_neutral_types(storage, False)
    algorithm.resolve_implicit_levels(storage, False)
    return [character["level"] for character in storage["chars"]]


def _font_for(cluster: str, style: Style) -> Font:
    """Return the first font that has all the cluster's characters, or failing that the chosen font."""
    needed = {character for character in cluster if not is_invisible(character)}
    for font in fonts_for(style.font, style.bold):
        if needed <= font.characters:
            return font
    return next(fonts_for(style.font, style.bold))


def _pieces(text: str, style: Style, is_rtl: bool) -> list[_Piece]:
    """Split a line wherever its direction, font or script changes. The pieces are in reading order."""
    levels = _direction_levels(text, is_rtl)
    kinds: list[tuple[int, Font, str]] = []  # Each character's level, font and script.
    current_script = ""
    for cluster in _clusters(text):
        cluster_script = script(cluster[0])
        if cluster_script not in _NO_SCRIPT:
            current_script = cluster_script
        level = levels[len(kinds)]
        kinds += [(level, _font_for(cluster, style), current_script)] * len(cluster)

    pieces = []
    start = 0
    for (level, font, _), characters in itertools.groupby(kinds):
        length = len(list(characters))
        pieces.append(_Piece(level, font, start, length))
        start += length
    return pieces


def _from_left_to_right(pieces: list[_Piece]) -> list[_Piece]:
    """Reorder the pieces by Unicode's rule: from the highest level down to 1, reverse each row at or above it."""
    highest_level = max((piece.level for piece in pieces), default=0)
    for level in range(highest_level, 0, -1):
        reordered: list[_Piece] = []
        for is_reversed, neighbours in itertools.groupby(pieces, key=lambda piece: piece.level >= level):
            if is_reversed:
                reordered += reversed(list(neighbours))
            else:
                reordered += neighbours
        pieces = reordered
    return pieces


@functools.lru_cache(maxsize=2048)
def _shape_line(text: str, style: Style, is_rtl: bool) -> Line:
    glyphs = []
    pen_x = 0.0
    for piece in _from_left_to_right(_pieces(text, style, is_rtl)):
        buffer = uharfbuzz.Buffer()
        buffer.add_codepoints([ord(character) for character in text], piece.start, piece.length)
        buffer.direction = "rtl" if piece.level % 2 else "ltr"
        buffer.guess_segment_properties()
        uharfbuzz.shape(piece.font.shaper, buffer)
        em = piece.font.units_per_em
        for info, position in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True):
            x = pen_x + position.x_offset / em
            y = position.y_offset / em
            glyphs.append(Glyph(piece.font, info.codepoint, x=x, y=y, character=info.cluster))
            pen_x += position.x_advance / em
    return Line(text, tuple(glyphs), width=pen_x)
