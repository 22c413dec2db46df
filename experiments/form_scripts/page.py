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
from experiments.booth.drawing.raster import opened
from experiments.booth.screens import Element
from experiments.form_scripts.common import ask, file_of, form, page_turn, place
from experiments.form_scripts.paging import heading, screens_of
from experiments.task import Run

PICTURES = (".png", ".jpg", ".jpeg")
MAX_PICTURE_MB = 20
MAX_MEGAPIXELS = 30


@dataclass(frozen=True)
class Plan:
    screens: list[tuple[Element, ...]]
    trials_planned: int = 1


def plan(run: Run[FormSettings, PageRow]) -> Plan:
    path, font = file_of(run), run.settings.look.font
    if path.suffix.lower() in PICTURES:
        return Plan([(Picture(_picture(path), x=0, y=0.06, width=1.2, height=0.82),)])
    text = read_page(path)
    body = str(text.parts[0])
    check_glyphs(font, {path.name: text.title + body})
    return Plan([(heading(text.title), screen) for screen in screens_of(body, font)])


def _picture(path: Path) -> bytes:
    data = read_bytes(path, MAX_PICTURE_MB)
    try:
        width, height = Image.open(io.BytesIO(data)).size
        if width * height > MAX_MEGAPIXELS * 10**6:
            raise Image.DecompressionBombError
        opened(data)
    except Image.DecompressionBombError:
        raise NumboothError(f"{path} has over {MAX_MEGAPIXELS} million pixels. Save a smaller copy.") from None
    except (OSError, ValueError, SyntaxError):
        raise NumboothError(f"{path} is not a whole PNG or JPEG picture. Save it again as one.") from None
    return data


def procedure(booth: Booth, run: Run[FormSettings, PageRow], plan: Plan) -> None:
    at, count = 0, len(plan.screens)
    while not run.saved:
        elements = (*plan.screens[at], *place(booth.layout, at + 1, count))
        turn, answer = ask(booth, "page", elements, page_turn(booth.layout, may_go_back=at > 0))
        at += -1 if turn.is_back else 1
        if at == count:
            booth.record(PageRow(page_file=file_of(run).name, screens=count), answer)


TASK = form("page", FormSettings, plan, procedure)
