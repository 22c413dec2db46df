"""The course of a span task: for each direction, its instructions, practice, and trials until the rule ends it."""

from collections.abc import Callable
from typing import Any, TypeVar

from conditions.span.design import Series, SpanPlan, SpanSettings, rights_in
from conditions.span.row import SEPARATOR, Row
from experiments.booth.booth import Answer, Booth
from experiments.booth.screens import timed
from experiments.phases import give_verdict
from experiments.task import Run

S = TypeVar("S", bound=SpanSettings)
Ask = Callable[[Series], Answer[Any]]


def run_directions(booth: Booth, run: Run[S, Row], plan: SpanPlan[S], ask: Ask) -> None:
    settings, text = run.settings, run.text

    def trial(direction: str, length: int, is_practice: bool) -> Row | None:
        """An interrupted sequence leaves no row, and so the caller asks for a fresh one."""
        series = plan.series(direction, length, len(run.saved), run.attempt, booth.voided)
        with booth.voiding():
            answer = ask(series)
            rights = [*rights_in(run.saved, direction), bool(answer.correct)]
            row = Row(
                direction=direction,
                length=length,
                presented=SEPARATOR.join(map(str, series.items)),
                recalled=SEPARATOR.join(map(str, answer.value or ())) or None,
                submit_ms=answer.submit_ms,
                ends_direction=not is_practice and plan.next_length(direction, rights) is None,
            )
            return booth.record(row, answer)
        return None

    for direction in settings.directions:
        if not plan.next_length(direction, rights_in(run.saved, direction)):
            continue
        has_practice = len(rights_in(run.saved, direction, "practice")) < settings.practice_trials
        body = [text(f"{direction}_body"), text("practice_body" if has_practice else "test_body")]
        booth.page(text(f"{direction}_title"), "\n\n".join(body))
        with booth.practice():
            while len(rights_in(run.saved, direction, "practice")) < settings.practice_trials:
                if row := trial(direction, settings.practice_length, is_practice=True):
                    give_verdict(booth, row, settings.feedback_ms)
        if has_practice:
            booth.page(text("test_title"), text("test_body"))
        while length := plan.next_length(direction, rights_in(run.saved, direction)):
            if row := trial(direction, length, is_practice=False):
                booth.show(timed("blank", ms=settings.blank_after_ms), after=row)
