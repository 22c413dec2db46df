"""The chosen font and those behind it, and checking that they can draw the text."""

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

from conditions.errors import NumboothError, reason

BUNDLED = "Noto Sans"
_LAST_RESORT = "DejaVu Sans"  # It adds Hebrew, Arabic, arrows and mathematical signs.


@dataclass(frozen=True)
class Ink:
    """A glyph's picture, and where its top left corner is from the pen, with y upwards."""

    mask: Image.Image
    left: int
    top: int


class Font:
    def __init__(self, data: bytes) -> None:
        self._data, face = data, uharfbuzz.Face(data)
        self.shaper, self.units_per_em = uharfbuzz.Font(face), face.upem
        self.characters = frozenset(map(chr, face.unicodes))
        self.ink = functools.lru_cache(maxsize=1024)(self._ink)

    @functools.cached_property
    def _outlines(self) -> freetype.Face:
        return freetype.Face(io.BytesIO(self._data))

    def _ink(self, glyph: int, em_px: float) -> Ink:
        self._outlines.set_char_size(max(64, round(64 * em_px)))
        self._outlines.load_glyph(
            glyph, freetype.FT_LOAD_RENDER | freetype.FT_LOAD_NO_HINTING | freetype.FT_LOAD_NO_BITMAP
        )
        slot = self._outlines.glyph
        bitmap = slot.bitmap._FT_Bitmap  # The public `buffer` copies it a byte at a time.
        pixels = ctypes.string_at(bitmap.buffer, bitmap.rows * bitmap.pitch)
        mask = Image.frombytes("L", (bitmap.pitch, bitmap.rows), pixels)
        return Ink(mask, slot.bitmap_left, slot.bitmap_top)


def _inside(package: str, path: str) -> Path:
    spec = importlib.util.find_spec(package)
    if not (spec and spec.origin):
        raise NumboothError(f"{package} is not installed. Install requirements.txt, or start with run.py.")
    return Path(spec.origin).parent / path


@functools.cache
def _load(name: str, bold: bool) -> Font:
    path = Path(name)
    if name == BUNDLED:
        path = _inside("psychopy", f"assets/fonts/NotoSans-{'Bold' if bold else 'Regular'}.ttf")
    elif name == _LAST_RESORT:
        path = _inside("matplotlib", f"mpl-data/fonts/ttf/DejaVuSans{'-Bold' if bold else ''}.ttf")
    refusal = f"look.font must be '{BUNDLED}' or a .ttf, .otf or .ttc file, and '{name}'"
    try:
        font = Font(path.read_bytes())
    except OSError as error:
        raise NumboothError(f"{refusal} cannot be read: {reason(error)}.") from None
    if not font.characters:
        raise NumboothError(f"{refusal} is not a font.")
    return font


def fonts_for(name: str, bold: bool = False) -> Iterator[Font]:
    """In the order in which they are tried. None comes from the system, so every booth draws the same."""
    for one in dict.fromkeys((name, BUNDLED, _LAST_RESORT)):
        yield _load(one, bold and one in (BUNDLED, _LAST_RESORT))


@functools.cache
def capital_height(name: str, bold: bool) -> float:
    """As a share of the em."""
    font = next(font for font in fonts_for(name, bold) if "H" in font.characters)
    return float(font.shaper.get_glyph_extents(font.shaper.get_nominal_glyph(ord("H"))).y_bearing / font.units_per_em)


def is_invisible(character: str) -> bool:
    """Such as a joiner, a direction mark or a variation selector, which needs no glyph."""
    return unicodedata.category(character) == "Cf" or character == "\n" or "\ufe00" <= character <= "\ufe0f"


def undrawable(text: str, name: str) -> list[str]:
    """The characters that would come out as empty boxes."""
    missing = set(text)
    for font in fonts_for(name):
        if not (missing := missing - font.characters - {"\n"}):
            break
    return sorted(character for character in missing if not is_invisible(character))


def check_glyphs(font: str, strings: Mapping[str, str]) -> None:
    for name, string in strings.items():
        if missing := undrawable(string, font):
            raise NumboothError(
                f"The font {font} lacks the character '{missing[0]}' (U+{ord(missing[0]):04X}), which '{name}' uses. "
                "Change the text, or set look.font to a font file that has it."
            )
