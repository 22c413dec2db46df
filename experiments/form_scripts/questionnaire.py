"""A questionnaire: one item on each screen. Every answer is saved as it is given, and can be changed by going back."""

from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any

from conditions.errors import notify
from conditions.forms.naming import name_of
from conditions.forms.questionnaire import SEPARATOR, Item, briefing, read_questionnaire
from conditions.forms.rows import AnswerRow
from conditions.forms.settings import QuestionnaireSettings
from conditions.seeds import stream
from experiments.booth.booth import Booth
from experiments.booth.drawing.fonts import check_glyphs
from experiments.booth.layout import Layout
from experiments.booth.model_input import Reply, Responder
from experiments.booth.responses.forms import ANY_TEXT
from experiments.booth.screens import Response
from experiments.form_scripts import item_screens
from experiments.form_scripts.common import ask, file_of, form, page_turn, place
from experiments.task import Person, Run

Given = str | frozenset[int]  # What is typed, or chosen.


@dataclass(frozen=True)
class Plan:
    name: str
    items: list[Item]

    @property
    def trials_planned(self) -> int:
        return len(self.items)


def plan(run: Run[QuestionnaireSettings, AnswerRow]) -> Plan:
    path = file_of(run)
    items = read_questionnaire(path)
    check_glyphs(run.settings.look.font, {one.name: "".join((one.text, one.note, *one.labels)) for one in items})
    notify(briefing(name_of(path), items))
    return Plan(name_of(path), items)


def procedure(booth: Booth, run: Run[QuestionnaireSettings, AnswerRow], plan: Plan) -> None:
    layout, items, rows = booth.layout, plan.items, {row.item: row for row in run.saved}
    saved = {item.name: _given_in(rows[item.name], item, layout) for item in items if item.name in rows}
    shown = dict(saved)  # With the changes that Back has left unsaved.
    at = next((at for at, item in enumerate(items) if item.name not in saved), len(items))
    while at <= len(items):
        if at == len(items):
            closing = layout.page(run.text("last_title"), run.text("last_body"))
            is_back = ask(booth, "page", closing, page_turn(layout, may_go_back=True, label="finish"))[0].is_back
        else:
            item = items[at]
            remark = "" if item.is_required else run.text("optional")
            elements = [*item_screens.question(item), *place(layout, at + 1, len(items), remark)]
            response = _response(layout, item, shown.get(item.name), may_go_back=at > 0)
            turn, answer = ask(booth, "item", elements, response, about=item)
            shown[item.name], is_back = turn.given, turn.is_back
            if not is_back and saved.get(item.name) != turn.given:
                booth.record(_row(plan.name, item, turn.given), answer)
                saved[item.name] = turn.given
        at += -1 if is_back else 1


def _response(layout: Layout, item: Item, given: Any, may_go_back: bool) -> Response[Any]:
    if item.labels:
        return item_screens.selection(layout, item, given or frozenset(), may_go_back)
    return item_screens.typing(layout, item, given or "", may_go_back)


def _row(questionnaire: str, item: Item, given: Given) -> AnswerRow:
    row = AnswerRow(
        questionnaire=questionnaire,
        item=item.name,
        item_type=item.type,
        item_text=item.text,
        item_labels=SEPARATOR.join(item.labels) or None,
        answer=None,
        value=None,
        free_text=None,
        item_min=item.low,
        item_max=item.high,
        reversed=item.is_reversed,
        scale=SEPARATOR.join(item.scales) or None,
    )
    if isinstance(given, frozenset):
        return replace(row, value=min(given), answer=item.points[min(given)] or None) if given else row
    if item.type == "number":
        return replace(row, value=item_screens.number_in(given, item))
    return replace(row, free_text=given.strip() or None)


def _given_in(row: AnswerRow, item: Item, layout: Layout) -> Given:
    if item.labels:
        return frozenset(() if row.value is None else [int(row.value)])
    return (row.free_text or "") if row.value is None else layout.text.numeral(row.value)


def model(person: Person) -> Responder:
    """Each scale is a trait of its own, which the items measure with some noise."""
    seed = person.traits.getrandbits(32)

    def reply(item: Item | tuple[()]) -> Reply:
        rt_ms = person.noise.uniform(1500, 4000)
        if not isinstance(item, Item) or (not item.is_required and person.noise.random() < 0.1):
            return Reply((), rt_ms)
        if item.type == "text":
            return Reply(ANY_TEXT, rt_ms)
        level = stream(seed, item.scales[0] if item.scales else item.name).gauss(0, 1)
        if item.scales:
            level = 0.8 * level + person.noise.gauss(0, 0.6)
        share = NormalDist().cdf(-level if item.is_reversed else level)
        if item.labels:
            return Reply([list(item.points)[min(int(share * len(item.labels)), len(item.labels) - 1)]], rt_ms)
        low = min(0, (item.high or 0) - 10) if item.low is None else item.low
        high = low + 100 if item.high is None else item.high
        value = min(max(round(low + share * (high - low)), low), high)
        return Reply(value, rt_ms)

    return reply


TASK = form("questionnaire", QuestionnaireSettings, plan, procedure, model)
