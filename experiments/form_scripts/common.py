"""What the forms share: their Back and Next buttons, the way a screen is shown, and their declaration."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from conditions.forms.settings import FormSettings
from experiments.booth.booth import Answer, Booth
from experiments.booth.card import Card
from experiments.booth.layout import Layout
from experiments.booth.model_input import READING_MS, Reply, Responder
from experiments.booth.responses.forms import Selection, Turn
from experiments.booth.screens import Button, Element, Option, Response, Text, prompt, timed
from experiments.task import AnyTask, Person, Run, Task

G = TypeVar("G")
WIDTH = 1.12
BUTTON_ROW = -0.425
BLANK_MS = 300  # Before each screen, so that a double tap cannot answer two.


def file_of(run: Run[Any, Any]) -> Path:
    assert run.conditions  # The study file cannot define a form without one.
    return run.conditions


def navigation(layout: Layout, *, may_go_back: bool, label: str = "next", typing: bool = False) -> dict[str, Any]:
    """A response's `onward` and `back`."""
    keys = tuple(dict.fromkeys((*filter(None, [layout.booth.next_key]), "return", "space")))

    def button(name: str, x: float, key: str) -> Button:
        return Button(layout.text(name), x=x, y=BUTTON_ROW, width=0.32, height=0.1, hint=layout.key_name(key))

    onward = Option("next", () if typing else keys, button(label, 0.4, "return" if typing else keys[0]))
    back = Option("back", ("pageup",), button("back", -0.4, "pageup"))
    return {"onward": onward, "back": back if may_go_back else None}


def arrows(layout: Layout) -> dict[str, Any]:
    """A selection's keys that move the choice along, with those of a button box."""
    booth = layout.booth
    return {
        "earlier_keys": (*filter(None, [booth.left_key]), "left", "up"),
        "later_keys": (*filter(None, [booth.right_key]), "right", "down"),
    }


def page_turn(layout: Layout, *, may_go_back: bool, label: str = "next") -> Selection:
    return Selection(options=(), accepts=lambda _: True, **navigation(layout, may_go_back=may_go_back, label=label))


def digit_key(layout: Layout, number: int) -> tuple[str, ...]:
    """Empty where a button box sends that digit."""
    booth = layout.booth
    return () if str(number) in (booth.left_key, booth.right_key, booth.next_key) else (str(number),)


def place(layout: Layout, number: int, count: int, remark: str = "") -> list[Element]:
    """Which screen this is, between the buttons."""
    words = [layout.text("place", number=number, count=count)] if count > 1 else []
    text = " · ".join(filter(None, [*words, remark]))
    return [Text(text, y=BUTTON_ROW, size=0.017, colour="muted", box=(0.44, 0.08))] if text else []


def ask(
    booth: Booth, event: str, elements: Sequence[Element], response: Response[Turn[G]], about: object = ()
) -> tuple[Turn[G], Answer[Turn[G]]]:
    screens = (timed("blank", ms=BLANK_MS), prompt(event, *elements, lit=False))
    answer = booth.ask(*screens, choices=response, expected=None, about=about)
    assert answer.value
    return answer.value, answer


def compliant(person: Person) -> Responder:
    """A model that presses what the script says a willing participant would."""
    return lambda wanted: Reply(wanted, READING_MS)


def form(
    name: str,
    settings: type[FormSettings],
    plan: Callable[..., Any],
    procedure: Callable[..., None],
    model: Callable[[Person], Responder] = compliant,
) -> AnyTask:
    """A form has no codes and no results, and its text shrinks to fit."""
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
