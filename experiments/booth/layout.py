"""The screen furniture that tasks share, in the participant's language and the booth's keys."""

from collections.abc import Sequence
from dataclasses import dataclass

from conditions.config.booth_file import BoothFile
from conditions.config.wording import Wording
from conditions.keys import key_label
from conditions.marks import Mark, Stroke
from conditions.settings import TwoKeySettings
from experiments.booth.screens import Box, Button, Choices, Element, Figure, Option, Text

BUTTON_ROW = -0.39


@dataclass(frozen=True)
class _Cross:
    def marks(self) -> tuple[Mark, ...]:
        return Stroke(-0.9, 0, 0.9, 0, 0.18), Stroke(0, -0.9, 0, 0.9, 0.18)


FIXATION = Figure(_Cross(), 0.05)


@dataclass(frozen=True)
class Layout:
    text: Wording
    booth: BoothFile
    aspect: float

    def key_name(self, key: str) -> str:
        return self.text.strings.get(f"key_{key}", key_label(key))

    def page(self, title: str, body: str, illustration: Sequence[Element] = ()) -> tuple[Element, ...]:
        """An illustration has the band from y = −0.3 to 0.1."""
        heading = Text(title, y=0.37, size=0.04, bold=True, box=(1.15, 0.12))
        y, height = (0.21, 0.2) if illustration else (0.0, 0.56)
        return heading, Text(body, y=y, box=(1.05, height)), *illustration

    def onward(self, label: str | None = None) -> Choices:
        keys = (*filter(None, [self.booth.next_key]), "space")
        button = Button(label or self.text("continue"), 0, -0.415, 0.34, 0.1, hint=self.key_name(keys[0]))
        return Choices((Option("continue", keys, button),))

    def either(
        self, settings: TwoKeySettings, yes_no: bool = False, buttons: bool = True, arrows: bool = False
    ) -> Choices:
        """True and false, or yes and no, in that order. A swapped mapping swaps keys and sides together."""
        sides = [
            (self.booth.left_key or settings.true_key, "left", -0.2),
            (self.booth.right_key or settings.false_key, "right", 0.2),
        ]
        if settings.key_mapping == "swapped":
            sides.reverse()
        own, options = [side[0] for side in sides], []
        for (key, arrow, x), name in zip(sides, ("yes", "no") if yes_no else ("true", "false"), strict=True):
            hint = self.key_name(key) if settings.key_hints else ""
            button = Button(self.text(name), x, BUTTON_ROW, 0.34, 0.12, hint) if buttons else None
            options.append(Option(name[0].upper(), (key, arrow) if arrows and arrow not in own else (key,), button))
        return Choices(tuple(options))

    def how_to_answer(self, choices: Choices) -> str:
        first, second = choices.options
        words = {"T": "true", "F": "false", "Y": "yes", "N": "no"}
        return self.text(
            "how_to_tap" if first.button and not first.button.hint else "how_to_answer",
            true=self.text(words[first.value]),
            false=self.text(words[second.value]),
            true_key=self.key_name(first.keys[0]),
            false_key=self.key_name(second.keys[0]),
        )

    def editing(self, y: float, undo_x: float, done_x: float, hints: bool = True) -> tuple[Option, Option]:
        """The undo and done options of a typed answer."""

        def option(name: str, key: str, x: float) -> Option:
            return Option(name, (key,), Button(self.text(name), x, y, 0.26, 0.1, self.key_name(key) if hints else ""))

        return option("undo", "backspace", undo_x), option("done", "return", done_x)

    def keypad(self, digits: int) -> Choices:
        """One key from 1 to 9, or for more digits a number ended with Enter."""
        labels, y = ("123456789", BUTTON_ROW) if digits == 1 else ("1234567890", -0.305)
        options = tuple(
            Option(label, (label,), Button(label, (at - (len(labels) - 1) / 2) * 0.115, y, 0.1, 0.1))
            for at, label in enumerate(labels)
        )
        if digits == 1:
            return Choices(options)
        undo, done = self.editing(-0.42, -0.145, 0.145)
        return Choices(options, done, undo, (1, digits), echo=Text("", y=-0.14, size=0.07, colour="accent"))

    def verdict(self, correct: bool) -> tuple[Element, ...]:
        """A green or red wash, with a word for those who cannot tell the two apart."""
        name = "right" if correct else "wrong"
        return Box(0, 0, self.aspect, 1, name, opacity=0.45), Text(self.text(name), size=0.05, bold=True)

    def progress_bar(self, share: float) -> tuple[Element, ...]:
        width, y, height = share * self.aspect, 0.496, 0.008
        return Box(0, y, self.aspect, height, "panel"), Box((width - self.aspect) / 2, y, width, height, "accent")
