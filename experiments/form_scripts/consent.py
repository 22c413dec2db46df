"""Consent: the lab's text, its statements to tick, and then the decision. Nothing is saved before the decision."""

import contextlib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from conditions.forms.rows import ConsentRow
from conditions.forms.settings import ConsentSettings
from conditions.forms.texts import FormText, Statement, read_consent
from conditions.marks import Mark, Stroke
from experiments.booth.booth import Booth
from experiments.booth.drawing.fonts import check_glyphs
from experiments.booth.layout import Layout
from experiments.booth.responses.forms import Selection
from experiments.booth.screens import Box, Button, Element, Figure, Option, Text, timed
from experiments.booth.timing.frame_loop import Stopped
from experiments.form_scripts.common import (
    WIDTH,
    ask_on_form,
    back_option,
    digit_keys,
    earlier_keys,
    form_as_task,
    form_file,
    later_keys,
    next_option,
    page_turn,
    progress_note,
)
from experiments.form_scripts.paging import aligned_text, heading, screens_of
from experiments.task import Run

STATEMENTS_PER_SCREEN = 4
STATEMENTS_TOP = 0.275
STATEMENT_HEIGHT = 0.152
# The values of the two decisions, which are also their keys.
AGREE = 1
DECLINE = 2
CHECKSUM_DIGITS_IN_VERSION = 8
FAREWELL_MS = 4000


@dataclass(frozen=True)
class Plan:
    """The form's text, and its screens before the decision. Each screen is some text, or a few statements."""

    text: FormText
    screens: list[Text | list[Statement]]
    trials_planned: int = 1


def plan(run: Run[ConsentSettings, ConsentRow]) -> Plan:
    """Read the consent form, and divide it into screens."""
    path = form_file(run)
    font = run.settings.look.font
    text = read_consent(path)
    words = [part if isinstance(part, str) else part.text for part in text.parts]
    check_glyphs(font, {path.name: text.title + "".join(words)})

    screens: list[Text | list[Statement]] = []
    for is_text, parts in itertools.groupby(text.parts, key=lambda part: isinstance(part, str)):
        if is_text:
            screens += screens_of("\n\n".join(map(str, parts)), font)
        else:
            statements = [part for part in parts if isinstance(part, Statement)]
            for start in range(0, len(statements), STATEMENTS_PER_SCREEN):
                screens.append(statements[start : start + STATEMENTS_PER_SCREEN])
    return Plan(text, screens)


def procedure(booth: Booth, run: Run[ConsentSettings, ConsentRow], plan: Plan) -> None:
    """Let the participant go back and forth through the screens until they have decided."""
    layout = booth.layout
    screen_index = 0
    ticked: frozenset[int] = frozenset()  # The numbers of the statements.
    while not run.saved:
        frame = [heading(plan.text.title), *progress_note(layout, screen_index + 1, len(plan.screens) + 1)]
        may_go_back = screen_index > 0
        screen = plan.screens[screen_index] if screen_index < len(plan.screens) else None
        if screen is None:  # After the last screen comes the decision.
            elements, response = _decision_screen(layout, _required_but_unticked(plan.text, ticked))
            turn, answer = ask_on_form(booth, "decision", [*frame, *elements], response, about=[AGREE])
            if not turn.is_back:
                booth.record(_row(run.settings, plan.text, AGREE in turn.given, ticked), answer)
        elif isinstance(screen, Text):
            turn, _ = ask_on_form(booth, "page", [*frame, screen], page_turn(layout, may_go_back=may_go_back))
        else:
            hint = Text(run.text("how_to_tick"), y=0.315, size=0.017, colour="muted", box=(WIDTH, 0.05))
            response = _tick_boxes(layout, screen, ticked, may_go_back)
            numbers = [statement.number for statement in screen]
            turn, _ = ask_on_form(booth, "statements", [*frame, hint], response, about=numbers)
            ticked = turn.given
        screen_index += -1 if turn.is_back else 1

    if not run.saved[-1].consented:
        farewell = Text(run.text("declined"), size=0.028, box=(WIDTH, 0.4))
        with contextlib.suppress(Stopped):  # If the operator ends it here, the run is complete all the same.
            booth.show(timed("declined", farewell, ms=FAREWELL_MS))


def _required_but_unticked(text: FormText, ticked: frozenset[int]) -> list[int]:
    required = [statement.number for statement in text.statements if statement.is_required]
    return [number for number in required if number not in ticked]


def _row(settings: ConsentSettings, text: FormText, consented: bool, ticked: frozenset[int]) -> ConsentRow:
    return ConsentRow(
        consented=consented,
        decided_at=datetime.now().astimezone().isoformat(timespec="seconds"),
        text_version=settings.version.strip() or f"sha-{text.sha256[:CHECKSUM_DIGITS_IN_VERSION]}",
        text_sha256=text.sha256,
        ticked="|".join(map(str, sorted(ticked))) if consented else None,
    )


def _tick_boxes(
    layout: Layout, statements: Sequence[Statement], ticked: frozenset[int], may_go_back: bool
) -> Selection:
    """Return the response of a screen of statements. Next always works, since the way to decline lies beyond it."""
    y_by_statement = {
        statement: STATEMENTS_TOP - STATEMENT_HEIGHT * (index + 0.5) for index, statement in enumerate(statements)
    }
    options = []
    for statement, y in y_by_statement.items():
        keys = digit_keys(layout, statement.number % 10)  # Past 9, the key is the number's last digit.
        button = Button("", x=0, y=y, width=WIDTH, height=STATEMENT_HEIGHT - 0.012)
        options.append(Option(statement.number, keys, button))

    def draw(ticked_now: frozenset[int]) -> list[Element]:
        elements = []
        for statement, y in y_by_statement.items():
            elements += _statement_elements(layout, statement, y, is_ticked=statement.number in ticked_now)
        return elements

    return Selection(
        options=tuple(options),
        given=ticked,
        many=True,
        accepts=lambda _: True,
        drawn=draw,
        onward=next_option(layout),
        back=back_option(layout, may_go_back),
    )


@dataclass(frozen=True)
class _Tick:
    """The drawing of a tick."""

    def marks(self) -> tuple[Mark, ...]:
        return Stroke(-0.6, 0, -0.2, -0.45, width=0.22), Stroke(-0.2, -0.45, 0.6, 0.5, width=0.22)


def _statement_elements(layout: Layout, statement: Statement, y: float, is_ticked: bool) -> list[Element]:
    """Return a statement's number, its box with or without a tick, and its words."""
    box_x = -WIDTH / 2 + 0.095
    number = Text(str(statement.number), x=box_x - 0.06, y=y, size=0.018, colour="muted")
    box = Box(box_x, y, 0.052, 0.052, "right" if is_ticked else "muted")
    inside = Figure(_Tick(), 0.044, box_x, y) if is_ticked else Box(box_x, y, 0.044, 0.044, "background")
    words = statement.text if statement.is_required else f"{statement.text} ({layout.text('optional')})"
    label = aligned_text(
        words, left=box_x + 0.05, right=WIDTH / 2 - 0.02, y=y, height=STATEMENT_HEIGHT - 0.018, size=0.019
    )
    return [number, box, inside, label]


def _decision_screen(layout: Layout, unticked: Sequence[int]) -> tuple[list[Element], Selection]:
    """Return the last screen's elements and response. While required statements are `unticked`, Agree does not work."""
    agree = _decision_option(layout, AGREE, "agree", y=0.02)
    decline = _decision_option(layout, DECLINE, "decline", y=-0.13)
    elements: list[Element] = [Text(layout.text("decide"), y=0.2, size=0.03, box=(WIDTH, 0.12))]
    if unticked and agree.button:
        why = layout.text("unticked", numbers=", ".join(map(str, unticked)))
        elements.append(replace(agree.button, spent=True))
        elements.append(Text(why, y=-0.27, size=0.02, colour="caution", box=(WIDTH, 0.1)))
    response = Selection(
        options=(decline,) if unticked else (agree, decline),
        accepts=bool,  # Next works once something is chosen.
        earlier_keys=earlier_keys(layout),
        later_keys=later_keys(layout),
        onward=next_option(layout),
        back=back_option(layout, may_go_back=True),
    )
    return elements, response


def _decision_option(layout: Layout, value: int, string_name: str, y: float) -> Option[int]:
    keys = digit_keys(layout, value)
    label = layout.text(string_name)
    if keys:
        label = f"{value}   {label}"
    return Option(value, keys, Button(label, x=0, y=y, width=0.9, height=0.12))


TASK = form_as_task("consent", ConsentSettings, plan, procedure)
