"""A questionnaire: one item on each screen. Every answer is saved as it is given, and can be changed by going back."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from random import Random
from statistics import NormalDist
from typing import Any

from conditions.errors import notify
from conditions.forms.naming import questionnaire_name
from conditions.forms.questionnaire import SEPARATOR, Item, describe_questionnaire, read_questionnaire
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
from experiments.form_scripts.common import ask_on_form, form_as_task, form_file, page_turn, progress_note
from experiments.task import Person, Run

Entered = str | frozenset[int]  # What was typed, or the value that was chosen. Either is empty for a skipped item.
MODEL_SKIP_CHANCE = 0.1  # How often a model participant skips an optional item.


@dataclass(frozen=True)
class Plan:
    """The questionnaire's name in the results, and its items."""

    name: str
    items: list[Item]

    @property
    def trials_planned(self) -> int:
        return len(self.items)


def plan(run: Run[QuestionnaireSettings, AnswerRow]) -> Plan:
    """Read the questionnaire, and tell the operator its scales."""
    path = form_file(run)
    name = questionnaire_name(path)
    items = read_questionnaire(path)
    words_by_item = {item.name: item.text + item.note + "".join(item.labels) for item in items}
    check_glyphs(run.settings.look.font, words_by_item)
    notify(describe_questionnaire(name, items))
    return Plan(name, items)


def procedure(booth: Booth, run: Run[QuestionnaireSettings, AnswerRow], plan: Plan) -> None:
    """Ask each item that has no saved answer, and then show a closing page from which one can still go back."""
    layout = booth.layout
    items = plan.items
    last_rows = {row.item: row for row in run.saved}
    saved = {item.name: _entered_in(last_rows[item.name], item, layout) for item in items if item.name in last_rows}
    shown = dict(saved)  # This also has the changes that Back has left unsaved.

    index = _first_unanswered(items, saved)
    while index <= len(items):
        if index == len(items):
            closing_page = layout.page(run.text("last_title"), run.text("last_body"))
            turn, _ = ask_on_form(booth, "page", closing_page, page_turn(layout, may_go_back=True, label="finish"))
            is_back = turn.is_back
        else:
            item = items[index]
            remark = "" if item.is_required else run.text("optional")
            elements = [*item_screens.question(item), *progress_note(layout, index + 1, len(items), remark)]
            response = _response(layout, item, shown.get(item.name), may_go_back=index > 0)
            turn, answer = ask_on_form(booth, "item", elements, response, about=item)
            is_back = turn.is_back
            shown[item.name] = turn.given
            if not is_back and saved.get(item.name) != turn.given:
                booth.record(_row(plan.name, item, turn.given), answer)
                saved[item.name] = turn.given
        index += -1 if is_back else 1


def _first_unanswered(items: Sequence[Item], answered_names: Container[str]) -> int:
    """Return the index of the first item that has no answer, or the number of items if all have one."""
    for index, item in enumerate(items):
        if item.name not in answered_names:
            return index
    return len(items)


def _response(layout: Layout, item: Item, entered: Any, may_go_back: bool) -> Response[Any]:
    """Return the way to answer an item, starting from what was `entered` before, or None."""
    if item.labels:
        return item_screens.selection(layout, item, entered or frozenset(), may_go_back)
    return item_screens.typing(layout, item, entered or "", may_go_back)


def _row(questionnaire: str, item: Item, entered: Entered) -> AnswerRow:
    unanswered = AnswerRow(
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
    if not entered:
        return unanswered
    if isinstance(entered, frozenset):
        value = min(entered)  # There is only one.
        return replace(unanswered, value=value, answer=item.points[value] or None)
    if item.type == "number":
        return replace(unanswered, value=item_screens.number_in(entered, item))
    return replace(unanswered, free_text=entered.strip() or None)


def _entered_in(row: AnswerRow, item: Item, layout: Layout) -> Entered:
    """Turn a saved row back into what was entered, for a run that is resumed."""
    if item.labels:
        return frozenset() if row.value is None else frozenset([int(row.value)])
    if row.value is None:
        return row.free_text or ""
    return layout.text.numeral(row.value)


def model(person: Person) -> Responder:
    """Return a model participant for whom each scale is a trait of its own, which the items measure with noise."""
    trait_seed = person.traits.getrandbits(32)

    def reply(item: Item | tuple[()]) -> Reply:
        rt_ms = person.noise.uniform(1500, 4000)
        if not isinstance(item, Item):  # The closing page.
            return Reply((), rt_ms)
        if not item.is_required and person.noise.random() < MODEL_SKIP_CHANCE:
            return Reply((), rt_ms)
        if item.type == "text":
            return Reply(ANY_TEXT, rt_ms)
        share = _model_share_of_range(item, trait_seed, person.noise)
        if item.labels:
            values = list(item.points)
            index = min(int(share * len(values)), len(values) - 1)
            return Reply([values[index]], rt_ms)
        return Reply(_model_number(item, share), rt_ms)

    return reply


def _model_share_of_range(item: Item, trait_seed: int, noise: Random) -> float:
    """Return how far along an item's range a model participant answers, from 0 to 1."""
    trait = item.scales[0] if item.scales else item.name
    z_score = stream(trait_seed, trait).gauss(0, 1)
    if item.scales:
        z_score = 0.8 * z_score + noise.gauss(0, 0.6)  # The variances add up to 1.
    if item.is_reversed:
        z_score = -z_score
    return NormalDist().cdf(z_score)


def _model_number(item: Item, share: float) -> float:
    """Return the number that lies this share along an item's range. An open end of the range is made up."""
    low = min(0, (item.high or 0) - 10) if item.low is None else item.low
    high = low + 100 if item.high is None else item.high
    whole_number = round(low + share * (high - low))
    return min(max(whole_number, low), high)


TASK = form_as_task("questionnaire", QuestionnaireSettings, plan, procedure, model)
