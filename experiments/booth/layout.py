"""The screen furniture that tasks share, in the participant's language and the booth's keys."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar, overload

from conditions.config.booth_file import BoothFile
from conditions.config.wording import Wording
from conditions.errors import TaskMistake
from conditions.keys import is_left_of, key_for, key_label
from conditions.marks import Mark, Stroke
from conditions.settings import TwoKeySettings
from experiments.booth.responses.protocol import Side
from experiments.booth.screens import (
    Box,
    Button,
    Choices,
    Element,
    Figure,
    LinePosition,
    Option,
    Response,
    Text,
    TypedText,
)

V = TypeVar("V")
BUTTON_ROW = -0.39
PANEL_GAP = 0.08
PAD_TOP = -0.252  # Just clear of a stimulus that takes half of the window.
PAD_HEIGHT = 0.226
_WORDS = {"T": "true", "F": "false", "Y": "yes", "N": "no"}  # The values that `either` gives.


@dataclass(frozen=True)
class _Cross:
    def marks(self) -> tuple[Mark, ...]:
        return Stroke(-0.9, 0, 0.9, 0, width=0.18), Stroke(0, -0.9, 0, 0.9, width=0.18)


FIXATION = Figure(_Cross(), 0.05)


def with_arrows(choices: Choices[V]) -> Choices[V]:
    """Each side also takes its arrow key, unless that is already an answer's own."""
    taken = {option.keys[0] for option in choices.options}
    return Choices(
        tuple(one if one.side in taken else replace(one, keys=(*one.keys, str(one.side))) for one in choices.options)
    )


@dataclass(frozen=True)
class Layout:
    text: Wording
    booth: BoothFile
    aspect: float
    top: float = 0.5
    large: bool = False  # Whether the answer buttons are a child's.

    def key_name(self, key: str) -> str:
        return self.text.strings.get(f"key_{key}", key_label(key))

    def page(self, title: str, body: str, illustration: Sequence[Element] = ()) -> tuple[Element, ...]:
        """An illustration has the band from y = −0.3 to 0.1."""
        heading = Text(title, y=0.37, size=0.04, bold=True, box=(1.15, 0.12))
        y, height = (0.21, 0.2) if illustration else (0.0, 0.56)
        return heading, Text(body, y=y, box=(1.05, height)), *illustration

    def onward(self, label: str | None = None) -> Choices[str]:
        keys = (*filter(None, [self.booth.next_key]), "space")
        hint = self.key_name(keys[0])
        button = Button(label or self.text("continue"), x=0, y=-0.415, width=0.34, height=0.1, hint=hint)
        return Choices((Option("continue", keys, button),))

    def side(self, side: Side, value: V, *, key: str, label: str, button: bool = True, hint: bool = True) -> Option[V]:
        """One of two answers. Where the booth has a button box, its key on that side replaces `key`."""
        box_key, x = (self.booth.left_key, -0.2) if side == "left" else (self.booth.right_key, 0.2)
        key = box_key or key
        shown = Button(label, x=x, y=BUTTON_ROW, width=0.34, height=0.12, hint=self.key_name(key) if hint else "")
        if self.large:
            shown = replace(shown, x=1.45 * x, y=-0.34, width=0.5, height=0.22, label_size=0.04)
        return Option(value, (key,), shown if button else None, side=side, label=label)

    def left_right(self, keys: tuple[str, str], labels: tuple[str, str], hints: bool = True) -> Choices[str]:
        """L or R, by key, arrow or labelled button."""
        left = self.side("left", "L", key=keys[0], label=labels[0], hint=hints)
        right = self.side("right", "R", key=keys[1], label=labels[1], hint=hints)
        return with_arrows(Choices((left, right)))

    def panels(self, size: float, keys: tuple[str, str], y: float = 0) -> Choices[str]:
        """L or R, for two things that are shown side by side. Each lies on a square that can be tapped."""
        panel = Button("", x=(size + PANEL_GAP) / 2, y=y, width=size, height=size)
        left, right = self.left_right(keys, ("", "")).options
        return Choices((replace(left, button=replace(panel, x=-panel.x)), replace(right, button=panel)))

    def how_to_choose(self, panels: Choices[str], hints: bool) -> str:
        """A sentence on choosing one of the panels."""
        left, right = (self.key_name(option.keys[0]) for option in panels.options)
        return self.text("how_to_choose", left_key=left, right_key=right) if hints else self.text("how_to_tap_side")

    def key_hints(self, panels: Choices[str]) -> list[Text]:
        """Each panel's key, beneath it."""
        return [
            Text(self.key_name(option.keys[0]), x=panel.x, y=panel.y - panel.height / 2 - 0.04, colour="muted")
            for option, panel in zip(panels.options, panels.buttons, strict=True)
        ]

    def line(
        self,
        ends: tuple[float, float],
        *,
        start_share: float,
        nudge_share: float = 0.005,
        keys: tuple[str, str] = ("left", "right"),
    ) -> LinePosition:
        """A line with labelled ends. Its Done button is off to one side, since at the middle it would be a cue."""
        if not (ends[0] < ends[1] and 0 <= start_share <= 1 and 0 < nudge_share <= 1):
            raise TaskMistake("A line's ends must rise, and its start_share and nudge_share lie between 0 and 1.")
        confirming = tuple(dict.fromkeys((*filter(None, [self.booth.next_key]), "return", "space")))
        done = Button(
            self.text("done"), x=0.47, y=BUTTON_ROW, width=0.26, height=0.12, hint=self.key_name(confirming[0])
        )
        if self.large:
            done = replace(done, x=0.44, y=-0.36, width=0.32, height=0.18, label_size=0.04)
        left, right = self.booth.left_key or keys[0], self.booth.right_key or keys[1]
        return LinePosition(
            ends=ends,
            labels=(self.text.numeral(ends[0]), self.text.numeral(ends[1])),
            start_share=start_share,
            nudge_share=nudge_share,
            leftwards=Option("left", (left,)),
            rightwards=Option("right", (right,)),
            done=Option("done", tuple(key for key in confirming if key not in (left, right)), done),
        )

    def either(
        self, settings: TwoKeySettings, yes_no: bool = False, buttons: bool = True, arrows: bool = False
    ) -> Choices[str]:
        """Short for two sides that mean T and F, or Y and N. Each button is on the side of its key.

        A swapped mapping swaps keys and sides together. On a button box the standard one has T or Y on the left.
        """
        answers = {value: _WORDS[value] for value in ("YN" if yes_no else "TF")}
        places: list[tuple[Side, str]] = [("left", settings.true_key), ("right", settings.false_key)]
        if not (self.booth.left_key or is_left_of(settings.true_key, settings.false_key, self.booth.keyboard_layout)):
            places = [("right", settings.true_key), ("left", settings.false_key)]
        if settings.key_mapping == "swapped":
            places.reverse()
        options = [
            self.side(side, value, key=key, label=self.text(name), button=buttons, hint=settings.key_hints)
            for (side, key), (value, name) in zip(places, answers.items(), strict=True)
        ]
        return with_arrows(Choices(tuple(options))) if arrows else Choices(tuple(options))

    def how_to_answer(self, choices: Choices[Any]) -> str:
        """A sentence that names the keys, or the buttons, of two options."""
        if len(choices.options) != 2:
            raise TaskMistake(
                "how_to_answer words two options. For more, write the sentence in en.toml, with key_name."
            )
        first, second = choices.on_button_box(self.booth.left_key, self.booth.right_key).options
        labels = {"true": self._label(first), "false": self._label(second)}
        if not first.keys or (first.button and not first.button.hint):
            return self.text("how_to_tap", **labels)
        keys = {"true_key": self.key_name(first.keys[0]), "false_key": self.key_name(second.keys[0])}
        return self.text("how_to_answer", **labels, **keys)

    def _label(self, option: Option[Any]) -> str:
        if option.label:
            return option.label
        if option.button:
            return option.button.label
        return self.text(_WORDS[option.value]) if option.value in _WORDS else str(option.value)

    def editing(self, y: float, undo_x: float, done_x: float, hints: bool = True) -> tuple[Option[str], Option[str]]:
        """The undo and done options of typed text or a sequence."""

        def option(name: str, key: str, x: float) -> Option[str]:
            hint = self.key_name(key) if hints else ""
            return Option(name, (key,), Button(self.text(name), x=x, y=y, width=0.26, height=0.1, hint=hint))

        return option("undo", "backspace", undo_x), option("done", "return", done_x)

    @overload
    def keypad(self, digits: int) -> Response[str]: ...

    @overload
    def keypad(self, digits: int, kind: Callable[[str], V]) -> Response[V]: ...

    def keypad(self, digits: int, kind: Callable[[str], Any] = str) -> Response[Any]:
        """One key from 1 to 9, or for more digits a number ended with Enter. With `int`, its value is a number."""
        rows = ("789", "456", "123") if digits == 1 else ("789", "456", "123", "0")
        pitch = PAD_HEIGHT / len(rows)
        buttons = {
            label: Button(
                label,
                x=(column - (len(row) - 1) / 2) * 0.115,
                y=PAD_TOP - (at + 0.5) * pitch,
                width=0.107 if len(row) > 1 else 0.337,
                height=pitch - 0.007,
                label_size=0.028,
            )
            for at, row in enumerate(rows)
            for column, label in enumerate(row)
        }
        if digits == 1:
            return Choices(tuple(Option(kind(label), (label,), buttons[label]) for label in sorted(buttons)))
        options = tuple(Option(label, (label,), buttons[label]) for label in "1234567890")
        undo, done = self.editing(PAD_TOP - PAD_HEIGHT / 2, -0.33, 0.33)
        return replace(self.typing("", most=digits, kind=kind), options=options, undo=undo, done=done)

    def typing(self, characters: str, *, most: int, kind: Callable[[str], Any] = str) -> TypedText[Any]:
        """Up to `most` of these characters from the keyboard, shown as they come and ended with Enter."""
        options = tuple(Option(character, (key_for(character),)) for character in characters)
        undo, done = self.editing(-0.42, -0.145, 0.145)
        echo = Text("", y=-0.14, size=0.07, colour="accent", box=(1.15, 0.14))
        return TypedText(options, done=done, undo=undo, lengths=(1, most), echo=echo, kind=kind)

    def verdict(self, correct: bool, too_slow: bool = False) -> tuple[Element, ...]:
        """A green or red wash, with a word for those who cannot tell the two apart."""
        name = "right" if correct else "wrong"
        return Box(x=0, y=0, width=self.aspect, height=2 * self.top, colour=name, opacity=0.45), Text(
            self.text("too_slow" if too_slow else name), size=0.05, bold=True
        )

    def progress_bar(self, share: float) -> tuple[Element, ...]:
        width, y, height = share * self.aspect, self.top - 0.004, 0.008
        return Box(x=0, y=y, width=self.aspect, height=height, colour="panel"), Box(
            x=(width - self.aspect) / 2, y=y, width=width, height=height, colour="accent"
        )
