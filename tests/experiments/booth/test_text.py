"""Text in any script, and screens of any shape."""

import time

import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen

from conditions.settings import load_look
from experiments.booth.drawing.fonts import check_glyphs
from experiments.booth.drawing.raster import rasterise
from experiments.booth.drawing.shaping import Style, lines_of
from experiments.booth.screens import Text
from tests.helpers import sets, trials

NOTO = Style("Noto Sans")
CHINESE = "你会看到一些算式，请判断是否正确。"  # noqa: RUF001


def left_to_right(text, style=NOTO):
    (line,) = lines_of(text, style)
    return "".join(text[glyph.character] for glyph in line.glyphs)


@pytest.mark.parametrize(("first", "last"), [("האם", "נכון"), ("هل", "صحيح")])
@pytest.mark.parametrize("equation", ["9 − 4 = 5", "(8 ÷ 4) + 3 = 5", "12 × 3,5 = ?", "−3"])
def test_an_equation_reads_left_to_right_in_a_right_to_left_sentence(first, last, equation):
    assert left_to_right(f"{first} {equation} {last}.") == f".{last[::-1]} {equation} {first[::-1]}"


def test_arabic_letters_take_their_joined_forms():
    (word,), (apart,) = lines_of("ببب", NOTO), lines_of("ب\u200cب", NOTO)
    names = [[one.font.shaper.glyph_to_string(one.index) for one in line.glyphs] for line in (word, apart)]
    assert (names[0], names[1][0]) == (["uniFE90", "uniFE92", "uniFE91"], "uni0628")


@pytest.fixture
def chinese_only(tmp_path):
    """A font with a square for each of these characters, and nothing else."""
    pen, font = TTGlyphPen(None), FontBuilder(1000)
    pen.moveTo((100, 0))
    for corner in ((100, 800), (900, 800), (900, 0)):
        pen.lineTo(corner)
    pen.closePath()
    names, square = [".notdef", "square"], pen.glyph()
    font.setupGlyphOrder(names)
    font.setupCharacterMap(dict.fromkeys(map(ord, CHINESE), "square"))
    font.setupGlyf(dict.fromkeys(names, square))
    font.setupHorizontalMetrics(dict.fromkeys(names, (1000, 100)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.save(tmp_path / "chinese.ttf")
    return str(tmp_path / "chinese.ttf")


def test_a_font_with_no_latin_letters_falls_back_and_digits_keep_their_size(chinese_only):
    check_glyphs(chinese_only, {"mixed": f"{CHINESE} T 7 × 8 ≤"})
    looks = (load_look(), load_look().model_copy(update={"font": chinese_only}))
    ours, theirs = (rasterise(Text("7 × 7", size=0.1), look, 1000).image for look in looks)
    assert (theirs.tobytes(), ours.height) == (ours.tobytes(), pytest.approx(100 + 2, abs=1))


def test_chinese_wraps_and_no_line_begins_with_a_comma(chinese_only):
    lines = [line.text for line in lines_of(CHINESE, Style(chinese_only), width=8)]
    assert lines == [CHINESE[:7], CHINESE[7:15], CHINESE[15:]]


def test_an_equation_is_never_broken_over_two_lines():
    assert [line.text for line in lines_of("Is 7 × 8 = 54 right?", NOTO, width=5)] == ["Is", "7 × 8 = 54", "right?"]


@pytest.mark.parametrize("rig", ["768x1024"], indirect=True)
def test_everything_fits_a_portrait_screen_and_taps_land(rig):
    unit, background = 768 / 1.25 / 1024, (0x20, 0x25, 0x2D)
    rig.run(
        "arithmetic",
        *sets(operations=["addition"], problems_per_operation=2, distances=[1], practice_problems=0, countdown_s=0),
    )

    def turn_page(name):
        rig.until(lambda: rig.colour(0, -0.372 * unit) == (0x32, 0x3A, 0x46))
        time.sleep(0.35)
        rig.snap(name)
        for left in (0, 764):
            assert [colour for _, colour in rig.picture((left, 60, left + 4, 1024)).getcolors()] == [background]
        rig.click(0, -0.415 * unit)
        time.sleep(0.1)

    turn_page("portrait-instructions")
    turn_page("portrait-test")
    for x in (-0.2, 0.2):
        rig.until(rig.lit)
        rig.snap("portrait-stimulus")
        rig.click(x * unit, -0.39 * unit)
        rig.until(lambda: not rig.lit())
    turn_page("portrait-results")
    assert (rig.finish(), [row["response"] for row in trials()]) == (0, ["F", "T"])
