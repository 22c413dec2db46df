"""What the forms share: their Back and Next buttons, the way a screen is shown, and their declaration.

Lengths in the form scripts are shares of the window's height, from its centre with y upwards.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from conditions.config.booth_file import BOX_BUTTONS, button_name
from conditions.forms.settings import FormSettings
from experiments.booth.booth import Answer, Booth
from experiments.booth.card import Card
from experiments.booth.layout import Layout
from experiments.booth.model_input import READING_MS, Reply, Responder
from experiments.booth.responses.forms import Selection, Turn
from experiments.booth.screens import Button, Element, Option, Response, Text, prompt, timed
from experiments.task import AnyTask, Person, Run, Task

G = TypeVar("G")
WIDTH = 1.12  # Of a form's content.
BUTTON_ROW_Y = -0.425
BUTTON_X = 0.4  # Next is this far to the right, and Back this far to the left.
BLANK_MS = 300  # A blank comes before each screen, so that a double tap cannot answer two.


def form_file(run: Run[Any, Any]) -> Path:
    """Return the file that holds a form's text, picture or items."""
    assert run.conditions  # The study file cannot define a form without one.
    return run.conditions


def next_option(layout: Layout, label: str = "next") -> Option[str]:
    """Return the Next button, which Enter, Space and the booth's own next key press. `label` names its string."""
    keys = _with_booth_key_first(layout, layout.booth.next_key, "return", "space")
    keys = tuple(dict.fromkeys(keys))  # The booth's key may be one of the other two.
    return Option("next", keys, _navigation_button(layout, label, x=BUTTON_X, key=keys[0]))


def next_option_while_typing(layout: Layout) -> Option[str]:
    """Return the Next button for a typed answer. It has no keys, since Enter arrives with the typed characters."""
    return Option("next", (), _navigation_button(layout, "next", x=BUTTON_X, key="return"))


def back_option(layout: Layout, may_go_back: bool) -> Option[str] | None:
    """Return the Back button, or None on a screen that has none."""
    if not may_go_back:
        return None
    return Option("back", ("pageup",), _navigation_button(layout, "back", x=-BUTTON_X, key="pageup"))


def _navigation_button(layout: Layout, label: str, x: float, key: str) -> Button:
    return Button(layout.text(label), x=x, y=BUTTON_ROW_Y, width=0.32, height=0.1, hint=layout.key_name(key))


def earlier_keys(layout: Layout) -> tuple[str, ...]:
    """Return the keys that move a choice to the option before."""
    return _with_booth_key_first(layout, layout.booth.left_key, "left", "up")


def later_keys(layout: Layout) -> tuple[str, ...]:
    """Return the keys that move a choice to the option after."""
    return _with_booth_key_first(layout, layout.booth.right_key, "right", "down")


def _with_booth_key_first(layout: Layout, booth_key: str | None, *usual_keys: str) -> tuple[str, ...]:
    if not booth_key:
        return usual_keys
    # A serial box's buttons can be told from the keyboard's digits, which a form needs for its own numbers.
    is_box_button = layout.booth.responses and booth_key in BOX_BUTTONS
    return (button_name(booth_key) if is_box_button else booth_key, *usual_keys)


def digit_keys(layout: Layout, digit: int) -> tuple[str, ...]:
    """Return the keys of an option that a digit chooses: that digit, or none if a keyboard-like box sends it."""
    key = str(digit)
    if not layout.booth.responses and key in (layout.booth.left_key, layout.booth.right_key, layout.booth.next_key):
        return ()
    return (key,)


def page_turn(layout: Layout, *, may_go_back: bool, label: str = "next") -> Selection:
    """Return the response of a screen that is only read, and so has nothing but Next and perhaps Back."""
    return Selection(
        options=(), accepts=lambda _: True, onward=next_option(layout, label), back=back_option(layout, may_go_back)
    )


def progress_note(layout: Layout, number: int, count: int, remark: str = "") -> list[Element]:
    """Return the small text between the buttons: which screen this is, if there are several, and any remark."""
    parts = []
    if count > 1:
        parts.append(layout.text("place", number=number, count=count))
    if remark:
        parts.append(remark)
    if not parts:
        return []
    return [Text(" · ".join(parts), y=BUTTON_ROW_Y, size=0.017, colour="muted", box=(0.44, 0.08))]


def ask_on_form(
    booth: Booth, event: str, elements: Sequence[Element], response: Response[Turn[G]], about: object = ()
) -> tuple[Turn[G], Answer[Turn[G]]]:
    """Show one screen of a form until the participant presses Next or Back.

    Args:
        booth: The run's booth.
        event: What events.csv calls the screen.
        elements: What is on the screen, apart from what the response draws.
        response: The way to answer.
        about: What a model participant is told. By default that is nothing to choose, so the model presses Next.

    Returns:
        The turn, which says what was entered and whether Back was pressed, and the answer to give to `booth.record`.
    """
    blank = timed("blank", ms=BLANK_MS)
    screen = prompt(event, *elements, lit=False)
    answer = booth.ask(blank, screen, choices=response, expected=None, about=about)
    assert answer.value  # A form has no time limit.
    return answer.value, answer


def _willing_model(person: Person) -> Responder:
    """Return a model participant who chooses whatever the script gives as `about`."""
    return lambda values_to_choose: Reply(values_to_choose, READING_MS)


def form_as_task(
    name: str,
    settings: type[FormSettings],
    plan: Callable[..., Any],
    procedure: Callable[..., None],
    model: Callable[[Person], Responder] = _willing_model,
) -> AnyTask:
    """Declare a form as a task. It has no trigger codes or results, and no heaviest screen, as its text shrinks."""
    return Task(
        name=name,
        settings=settings,
        codes={},
        plan=plan,
        procedure=procedure,
        results=lambda *_: Card("", "", []),
        model=model,
        heaviest=lambda *_: (),
        takes_conditions=True,
    )
