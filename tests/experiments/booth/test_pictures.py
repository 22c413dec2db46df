"""Picture files: what is drawn, what is refused, and what is saved about them."""

import hashlib
import shutil
from pathlib import Path

import pytest
from PIL import Image

import analysis
from conditions.config.booth_file import BoothFile
from conditions.config.wording import load_wording
from conditions.errors import NumboothError
from conditions.pictures import check_picture
from conditions.settings import load_look
from experiments.booth.drawing.raster import rasterise
from experiments.booth.layout import Layout
from experiments.booth.screens import Picture
from tests.experiments.form_scripts.lab import visit
from tests.helpers import ROOT, meta, play

RED, BLUE = (255, 0, 0), (0, 0, 255)


def red_above_blue():
    image = Image.new("RGB", (800, 400), BLUE)
    image.paste(RED, (0, 0, 800, 200))
    return image


def drawn(path, **options):
    return rasterise(Picture(check_picture(Path(path)), **({"height": 0.1} | options)), load_look(), 1000)


@pytest.mark.parametrize(("mode", "name"), [("RGB", "a.png"), ("P", "a.png"), ("RGB", "a.JPG"), ("CMYK", "a.jpeg")])
def test_any_kind_of_file_is_drawn_at_its_size_and_place(mode, name):
    red_above_blue().convert(mode).save(name)
    sprite = drawn(name, x=0.3, y=-0.2)
    assert (sprite.image.size, sprite.left, sprite.top) == ((200, 100), 200, -150)
    assert sprite.image.getpixel((100, 20)) == pytest.approx((*RED, 255), abs=4)
    assert sprite.image.getpixel((100, 80)) == pytest.approx((*BLUE, 255), abs=4)
    assert drawn(name, max_width=0.1).image.size == (100, 50)


def test_a_photograph_that_was_taken_on_its_side_is_upright():
    exif = Image.Exif()
    exif[0x0112] = 6  # To be turned clockwise.
    red_above_blue().save("a.jpg", exif=exif)
    image = drawn("a.jpg").image
    assert (image.size, image.getpixel((40, 50))) == ((50, 100), pytest.approx((*RED, 255), abs=4))


def test_16_bit_grey_stays_grey():
    Image.new("I;16", (4, 4), 128 * 256).save("grey.png")
    assert drawn("grey.png").image.getpixel((9, 9)) == (128, 128, 128, 255)


def test_transparency_is_kept_unless_a_background_is_given():
    Image.new("RGBA", (50, 50), (*RED, 128)).save("a.png")
    assert drawn("a.png").image.getpixel((9, 9)) == (*RED, 128)
    assert drawn("a.png", background="white").image.getpixel((9, 9)) == (255, 127, 127, 255)


@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
def test_a_file_that_is_cut_short_or_changes_is_refused(name):
    Image.effect_noise((300, 300), 50).save(name)
    whole, checked = Path(name).read_bytes(), check_picture(Path(name))
    Path(name).write_bytes(whole[: len(whole) // 2])
    with pytest.raises(NumboothError, match="not a whole PNG or JPEG"):
        check_picture(Path(name))
    with pytest.raises(NumboothError, match="has changed since the run began"):
        checked.decoded(10, 10)


def test_degrees_follow_the_booth_file_and_are_refused_without_it():
    # At 57.3 cm, a degree is a centimetre.
    measured = Layout(load_wording("en"), BoothFile(screen_height_cm=30, distance_cm=57.3), 16 / 9)
    assert measured.degrees(3) == pytest.approx(0.1, rel=0.001)
    with pytest.raises(NumboothError, match="screen_height_cm and distance_cm"):
        Layout(load_wording("en"), BoothFile(), 16 / 9).degrees(3)


def test_checksums_are_saved_and_a_run_with_another_picture_is_not_pooled(cli):
    shutil.copytree(ROOT / "conditions/symbolic/fingers", "fingers")
    for participant in "abc":
        if participant == "c":
            red_above_blue().save("fingers/3.png")
        play("symbolic", participant=participant, conditions=Path("fingers/pairs.csv"))
    checksum = hashlib.sha256(Path("fingers/3.png").read_bytes()).hexdigest()
    assert meta("data/sub-c")["segments"][0]["pictures"]["3.png"] == checksum
    assert cli("bids", "data", "--out", "bids")[0] == 0
    for folder in ("data", "bids"):
        assert analysis.load(folder).summary("symbolic")["run_counts"].tolist() == [1, 1, 0]


def test_a_study_under_way_notices_a_changed_picture(monkeypatch):
    shutil.copytree(ROOT / "conditions/symbolic/fingers", "fingers")
    study = 'name = "x"\nseed = 1\n[steps.hands]\ntask = "symbolic"\nconditions = "fingers/pairs.csv"\n'
    Path("study.toml").write_text(study + '[arms.all]\nvisits = [{ timepoint = "a", steps = ["hands"] }]\n', "utf-8")
    visit(monkeypatch, "a")
    red_above_blue().save("fingers/3.png")
    with pytest.raises(NumboothError, match=r"The file 3\.png of the step hands was changed"):
        visit(monkeypatch, "b")
