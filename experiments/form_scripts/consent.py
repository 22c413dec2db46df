"""Consent: the lab's text, its statements to tick, and then the decision. Only that is saved."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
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
from experiments.form_scripts.common import WIDTH, arrows, ask, digit_key, file_of, form, navigation, page_turn, place
from experiments.form_scripts.paging import aligned, heading, screens_of
from experiments.task import Run

PER_SCREEN = 4
ROW = 0.152
AGREE, DECLINE = 1, 2
SHA_SHOWN = 8
DECLINED_MS = 4000


@dataclass(frozen=True)
class Plan:
    text: FormText
    screens: list[Text | list[Statement]]
    trials_planned: int = 1


def plan(run: Run[ConsentSettings, ConsentRow]) -> Plan:
    path, font = file_of(run), run.settings.look.font
    text = read_consent(path)
    words = [text.title, *(part if isinstance(part, str) else part.text for part in text.parts)]
    check_glyphs(font, {path.name: "".join(words)})
    screens: list[Text | list[Statement]] = []
    for is_text, parts in itertools.groupby(text.parts, key=lambda part: isinstance(part, str)):
        if is_text:
            screens += screens_of("\n\n".join(map(str, parts)), font)
        else:
            own = [part for part in parts if isinstance(part, Statement)]
            screens += [own[at : at + PER_SCREEN] for at in range(0, len(own), PER_SCREEN)]
    return Plan(text, screens)


def procedure(booth: Booth, run: Run[ConsentSettings, ConsentRow], plan: Plan) -> None:
    layout, at, ticked = booth.layout, 0, frozenset[int]()
    while not run.saved:
        frame = [heading(plan.text.title), *place(layout, at + 1, len(plan.screens) + 1)]
        if at == len(plan.screens):
            missing = [one.number for one in plan.text.statements if one.is_required and one.number not in ticked]
            elements, response = _decision(layout, missing)
            turn, answer = ask(booth, "decision", [*frame, *elements], response, about=[AGREE])
            if not turn.is_back:
                booth.record(_row(run.settings, plan.text, AGREE in turn.given, ticked), answer)
        elif isinstance(screen := plan.screens[at], Text):
            turn, _ = ask(booth, "page", [*frame, screen], page_turn(layout, may_go_back=at > 0))
        else:
            hint = Text(run.text("how_to_tick"), y=0.315, size=0.017, colour="muted", box=(WIDTH, 0.05))
            response = _ticks(layout, screen, ticked, may_go_back=at > 0)
            turn, _ = ask(booth, "statements", [*frame, hint], response, about=[one.number for one in screen])
            ticked = turn.given
        at += -1 if turn.is_back else 1
    if not run.saved[-1].consented:
        farewell = timed("declined", Text(run.text("declined"), size=0.028, box=(WIDTH, 0.4)), ms=DECLINED_MS)
        with contextlib.suppress(Stopped):  # The run is complete all the same.
            booth.show(farewell)


def _row(settings: ConsentSettings, text: FormText, consented: bool, ticked: frozenset[int]) -> ConsentRow:
    return ConsentRow(
        consented=consented,
        decided_at=datetime.now().astimezone().isoformat(timespec="seconds"),
        text_version=settings.version.strip() or f"sha-{text.sha256[:SHA_SHOWN]}",
        text_sha256=text.sha256,
        ticked="|".join(map(str, sorted(ticked))) if consented else None,
    )


@dataclass(frozen=True)
class _Tick:
    def marks(self) -> tuple[Mark, ...]:
        return Stroke(-0.6, 0, -0.2, -0.45, width=0.22), Stroke(-0.2, -0.45, 0.6, 0.5, width=0.22)


def _ticks(layout: Layout, statements: Sequence[Statement], ticked: frozenset[int], may_go_back: bool) -> Selection:
    """Next always works, since the way to decline lies beyond it."""
    rows = {one: 0.275 - ROW * (at + 0.5) for at, one in enumerate(statements)}

    def drawn(given: frozenset[int]) -> Iterator[Element]:
        for one, y in rows.items():
            is_ticked, x = one.number in given, -WIDTH / 2 + 0.095
            words = one.text if one.is_required else f"{one.text} ({layout.text('optional')})"
            yield Text(str(one.number), x=x - 0.06, y=y, size=0.018, colour="muted")
            yield Box(x, y, 0.052, 0.052, "right" if is_ticked else "muted")
            yield Figure(_Tick(), 0.044, x, y) if is_ticked else Box(x, y, 0.044, 0.044, "background")
            yield aligned(words, left=x + 0.05, right=WIDTH / 2 - 0.02, y=y, height=ROW - 0.018, size=0.019)

    # Past 9, the key is the number's last digit.
    options = tuple(
        Option(one.number, digit_key(layout, one.number % 10), Button("", x=0, y=y, width=WIDTH, height=ROW - 0.012))
        for one, y in rows.items()
    )
    return Selection(
        options=options,
        given=ticked,
        many=True,
        accepts=lambda _: True,
        drawn=lambda given: list(drawn(given)),
        **navigation(layout, may_go_back=may_go_back),
    )


def _decision(layout: Layout, missing: Sequence[int]) -> tuple[list[Element], Selection]:
    text = layout.text

    def option(value: int, name: str, y: float) -> Option[int]:
        keys = digit_key(layout, value)
        label = f"{value}   {text(name)}" if keys else text(name)
        return Option(value, keys, Button(label, x=0, y=y, width=0.9, height=0.12))

    agree, decline = option(AGREE, "agree", 0.02), option(DECLINE, "decline", -0.13)
    elements: list[Element] = [Text(text("decide"), y=0.2, size=0.03, box=(WIDTH, 0.12))]
    if missing and agree.button:
        why = text("unticked", numbers=", ".join(map(str, missing)))
        elements += [
            replace(agree.button, spent=True),
            Text(why, y=-0.27, size=0.02, colour="caution", box=(WIDTH, 0.1)),
        ]
    response = Selection(
        options=(decline,) if missing else (agree, decline),
        accepts=bool,
        **arrows(layout),
        **navigation(layout, may_go_back=True),
    )
    return elements, response


TASK = form("consent", ConsentSettings, plan, procedure)
