"""A page of the lab's own text, or a picture."""

import io
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from conditions.errors import NumboothError
from conditions.forms.rows import PageRow
from conditions.forms.settings import FormSettings
from conditions.forms.texts import read_page
from conditions.tables.decoding import read_bytes
from experiments.booth.booth import Booth
from experiments.booth.drawing.elements import Picture
from experiments.booth.drawing.fonts import check_glyphs
from experiments.booth.drawing.raster import open_image
from experiments.booth.screens import Element
from experiments.form_scripts.common import ask_on_form, form_as_task, form_file, page_turn, progress_note
from experiments.form_scripts.paging import heading, screens_of
from experiments.task import Run

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg")
MAX_PICTURE_MB = 20
MAX_MEGAPIXELS = 30


@dataclass(frozen=True)
class Plan:
    """The elements of each of the page's screens."""

    screens: list[tuple[Element, ...]]
    trials_planned: int = 1


def plan(run: Run[FormSettings, PageRow]) -> Plan:
    """Read the page. A picture takes one screen, and a text as many as it needs."""
    path = form_file(run)
    if path.suffix.lower() in PICTURE_SUFFIXES:
        picture = Picture(_read_picture(path), x=0, y=0.06, width=1.2, height=0.82)
        return Plan([(picture,)])
    font = run.settings.look.font
    text = read_page(path)
    body = str(text.parts[0])
    check_glyphs(font, {path.name: text.title + body})
    return Plan([(heading(text.title), screen) for screen in screens_of(body, font)])


def _read_picture(path: Path) -> bytes:
    """Return a picture file's content, or refuse it if it is too large or damaged."""
    data = read_bytes(path, MAX_PICTURE_MB)
    try:
        width, height = Image.open(io.BytesIO(data)).size
        if width * height > MAX_MEGAPIXELS * 10**6:
            raise Image.DecompressionBombError  # As Pillow itself does for a still larger picture.
        open_image(data)  # Decoding all of it shows a damaged file now, before the window opens.
    except Image.DecompressionBombError:
        raise NumboothError(f"{path} has over {MAX_MEGAPIXELS} million pixels. Save a smaller copy.") from None
    except (OSError, ValueError, SyntaxError):
        raise NumboothError(f"{path} is not a whole PNG or JPEG picture. Save it again as one.") from None
    return data


def procedure(booth: Booth, run: Run[FormSettings, PageRow], plan: Plan) -> None:
    """Let the participant go back and forth through the screens, and save one row when they leave the last."""
    screen_count = len(plan.screens)
    screen_index = 0
    while not run.saved:
        elements = [*plan.screens[screen_index], *progress_note(booth.layout, screen_index + 1, screen_count)]
        turn, answer = ask_on_form(booth, "page", elements, page_turn(booth.layout, may_go_back=screen_index > 0))
        screen_index += -1 if turn.is_back else 1
        if screen_index == screen_count:
            booth.record(PageRow(page_file=form_file(run).name, screens=screen_count), answer)


TASK = form_as_task("page", FormSettings, plan, procedure)
