"""A page of the lab's own text, or a picture."""

from dataclasses import dataclass

from conditions.forms.rows import PageRow
from conditions.forms.settings import FormSettings
from conditions.forms.texts import read_page
from conditions.pictures import check_picture
from experiments.booth.booth import Booth
from experiments.booth.drawing.elements import Picture
from experiments.booth.drawing.fonts import check_glyphs
from experiments.booth.screens import Element
from experiments.form_scripts.common import ask_on_form, form_as_task, form_file, page_turn, progress_note
from experiments.form_scripts.paging import heading, screens_of
from experiments.task import Run

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg")


@dataclass(frozen=True)
class Plan:
    """The elements of each of the page's screens."""

    screens: list[tuple[Element, ...]]
    trials_planned: int = 1


def plan(run: Run[FormSettings, PageRow]) -> Plan:
    """Read the page. A picture takes one screen, and a text as many as it needs."""
    path = form_file(run)
    if path.suffix.lower() in PICTURE_SUFFIXES:
        # It lies on white, as on paper, since dark lines on a transparent ground would otherwise vanish.
        picture = Picture(check_picture(path), height=0.82, y=0.06, max_width=1.2, background="white")
        return Plan([(picture,)])
    font = run.settings.look.font
    text = read_page(path)
    body = str(text.parts[0])
    check_glyphs(font, {path.name: text.title + body})
    return Plan([(heading(text.title), screen) for screen in screens_of(body, font)])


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
