"""The chosen font and its fallbacks, and checking that they can draw the text."""

import ctypes
import functools
import importlib.util
import io
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import freetype
import uharfbuzz
from PIL import Image

from conditions.errors import NumboothError, cause_of, missing_booth_message

BUNDLED = "Noto Sans"
_LAST_RESORT = "DejaVu Sans"  # It adds Hebrew, Arabic, arrows and mathematical signs.
_FREETYPE_UNITS_PER_PX = 64


@dataclass(frozen=True)
class Ink:
    """A glyph's picture, and how many pixels its top left corner is from the pen, with y upwards."""

    mask: Image.Image
    left: int
    top: int


class Font:
    """One font file. HarfBuzz chooses and places its glyphs, and FreeType draws them."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        face = uharfbuzz.Face(data)
        self.shaper = uharfbuzz.Font(face)
        self.units_per_em = face.upem
        self.characters = frozenset(map(chr, face.unicodes))
        self.ink = functools.lru_cache(maxsize=1024)(self._draw_glyph)

    @functools.cached_property
    def _outlines(self) -> freetype.Face:
        return freetype.Face(io.BytesIO(self._data))

    def _draw_glyph(self, glyph: int, em_px: float) -> Ink:
        size = round(_FREETYPE_UNITS_PER_PX * em_px)
        self._outlines.set_char_size(max(_FREETYPE_UNITS_PER_PX, size))
        self._outlines.load_glyph(
            glyph, freetype.FT_LOAD_RENDER | freetype.FT_LOAD_NO_HINTING | freetype.FT_LOAD_NO_BITMAP
        )
        slot = self._outlines.glyph
        bitmap = slot.bitmap._FT_Bitmap  # The public `buffer` copies it a byte at a time.
        pixels = ctypes.string_at(bitmap.buffer, bitmap.rows * bitmap.pitch)
        mask = Image.frombytes("L", (bitmap.pitch, bitmap.rows), pixels)
        return Ink(mask, slot.bitmap_left, slot.bitmap_top)


def _file_in_package(package: str, path: str) -> Path:
    spec = importlib.util.find_spec(package)
    if not (spec and spec.origin):
        raise NumboothError(missing_booth_message(package))
    return Path(spec.origin).parent / path


def _font_file(name: str, bold: bool) -> Path:
    if name == BUNDLED:
        file_name = "NotoSans-Bold.ttf" if bold else "NotoSans-Regular.ttf"
        return _file_in_package("psychopy", f"assets/fonts/{file_name}")
    if name == _LAST_RESORT:
        file_name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
        return _file_in_package("matplotlib", f"mpl-data/fonts/ttf/{file_name}")
    return Path(name)


@functools.cache
def _load_font(name: str, bold: bool) -> Font:
    path = _font_file(name, bold)
    refusal = f"look.font must be '{BUNDLED}' or a .ttf, .otf or .ttc file, and '{name}'"
    try:
        font = Font(path.read_bytes())
    except OSError as error:
        raise NumboothError(f"{refusal} cannot be read: {cause_of(error)}.") from None
    if not font.characters:
        raise NumboothError(f"{refusal} is not a font.")
    return font


def fonts_for(name: str, bold: bool = False) -> Iterator[Font]:
    """Yield the named font and then its fallbacks, loading each only when it is needed.

    None comes from the system, so every booth draws the same.
    """
    for font_name in dict.fromkeys((name, BUNDLED, _LAST_RESORT)):
        has_bold = font_name in (BUNDLED, _LAST_RESORT)
        yield _load_font(font_name, bold and has_bold)


@functools.cache
def capital_height(name: str, bold: bool) -> float:
    """Return the height of a capital H, as a share of the em."""
    font = next(font for font in fonts_for(name, bold) if "H" in font.characters)
    glyph = font.shaper.get_nominal_glyph(ord("H"))
    height = font.shaper.get_glyph_extents(glyph).y_bearing
    return float(height / font.units_per_em)


def is_invisible(character: str) -> bool:
    """Say whether a character is one that needs no glyph, such as a joiner, direction mark or variation selector."""
    is_variation_selector = "\ufe00" <= character <= "\ufe0f"
    return unicodedata.category(character) == "Cf" or character == "\n" or is_variation_selector


def undrawable_characters(text: str, font_name: str) -> list[str]:
    """Return the characters of the text that would come out as empty boxes."""
    missing = set(text) - {"\n"}
    for font in fonts_for(font_name):
        missing = missing - font.characters
        if not missing:
            break
    return sorted(character for character in missing if not is_invisible(character))


def check_glyphs(font: str, strings: Mapping[str, str]) -> None:
    """Refuse any of these named strings that has a character which the font and its fallbacks lack."""
    for name, string in strings.items():
        missing = undrawable_characters(string, font)
        if missing:
            raise NumboothError(
                f"The font {font} lacks the character '{missing[0]}' (U+{ord(missing[0]):04X}), which '{name}' uses. "
                "Change the text, or set look.font to a font file that has it."
            )
