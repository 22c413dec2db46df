"""Finding the font, and checking that it can draw the text. A missing glyph would be a silent empty box."""

import functools
import importlib.util
from collections.abc import Mapping
from pathlib import Path

from fontTools.ttLib import TTFont, TTLibError

from conditions.errors import NumboothError, reason

BUNDLED = "Noto Sans"
ALWAYS_NEEDED = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ+−×÷=()_%?"


@functools.cache
def font_file(font: str, bold: bool = False) -> Path:
    if font != BUNDLED:
        return Path(font)
    psychopy = importlib.util.find_spec("psychopy")
    if not (psychopy and psychopy.origin):
        raise NumboothError("PsychoPy is not installed. Install requirements.txt, or start with run.py.")
    return Path(psychopy.origin).parent / "assets" / "fonts" / f"NotoSans-{'Bold' if bold else 'Regular'}.ttf"


@functools.cache
def glyphs(font: str) -> frozenset[str]:
    try:
        with TTFont(font_file(font), lazy=True, fontNumber=0) as face:
            return frozenset(map(chr, face.getBestCmap() or ())) | {"\n"}
    except (OSError, TTLibError) as error:
        raise NumboothError(
            f"look.font must be '{BUNDLED}' or a font file, and '{font}' cannot be read: {reason(error)}."
        ) from None


def check_glyphs(font: str, strings: Mapping[str, str]) -> None:
    for name, string in {**strings, "stimuli": ALWAYS_NEEDED}.items():
        if missing := sorted(set(string) - glyphs(font)):
            raise NumboothError(
                f"The font {font} lacks the character '{missing[0]}' (U+{ord(missing[0]):04X}), which '{name}' uses. "
                "Change the text, or set look.font to a font file that has it."
            )
