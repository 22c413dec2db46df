"""The ready-made screens and ways to answer that tasks share, in the participant's language and the booth's keys."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar, overload

from conditions.config.booth_file import BoothFile
from conditions.config.wording import Wording
from conditions.errors import TaskMistake
from conditions.keys import is_left_of, key_for, key_label
from conditions.marks import Mark, Stroke
from conditions.settings import TwoKeySettings
from experiments.booth.responses import keypad
from experiments.booth.responses.on_request import OnRequest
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
    Spoken,
    Text,
    TypedText,
)

V = TypeVar("V")
BUTTON_ROW_Y = -0.39
PANEL_GAP = 0.08
LONGEST_TRANSCRIPT = 30  # Characters.
USUAL_SCREEN_DEG = 30  # The height of a desktop screen at arm's length.
# The values that `either` gives, and the names of their words in the language file.
_WORD_FOR_VALUE = {"T": "true", "F": "false", "Y": "yes", "N": "no"}
_ECHO = Text("", y=-0.14, size=0.07, colour="accent", box=(1.15, 0.14))  # Where and how typing is shown.


@dataclass(frozen=True)
class _Cross:
    def marks(self) -> tuple[Mark, ...]:
        return Stroke(-0.9, 0, 0.9, 0, width=0.18), Stroke(0, -0.9, 0, 0.9, width=0.18)


FIXATION = Figure(_Cross(), size=0.05)
"""A fixation cross at the centre, as in `timed("fixation", FIXATION, ms=500)`."""


@dataclass(frozen=True)
class Layout:
    """Makes the usual screens and ways to answer. A task finds one in `booth.layout`, and never makes its own.

    Lengths and places are shares of the window's height, measured from its centre with y upwards.

    Attributes:
        text: The run's wording, so that `layout.text("title")` is a string in the participant's language.
        booth: The booth file, which may name the keys of a button box.
        aspect: The window's width.
        top: The y of the window's upper edge. It is 0.5, unless the window is narrower than 5:4.
        large: Whether the answer buttons are large, for a child.
        screen_to_window: The screen's height, in window heights.
        is_simulated: Whether a model participant answers.

    Example:
        answer = booth.ask(screen, choices=booth.layout.keypad(2, int), expected=12, about=problem)
    """

    text: Wording
    booth: BoothFile
    aspect: float
    top: float = 0.5
    large: bool = False
    screen_to_window: float = 1.0
    is_simulated: bool = False

    def degrees(self, degrees: float) -> float:
        """Turn degrees of visual angle into a share of the window's height, for the size of any element.

        The booth file must give `screen_height_cm` and `distance_cm`. A simulation does without them.

        Args:
            degrees: The angle that something at the centre of the screen should fill.

        Example:
            Picture(run.picture("fingers/3.png"), height=booth.layout.degrees(6))
        """
        share_of_screen = self.booth.screen_share(degrees)
        if share_of_screen is not None:
            return share_of_screen * self.screen_to_window
        if self.is_simulated:
            return degrees / USUAL_SCREEN_DEG
        raise TaskMistake("A size in degrees needs screen_height_cm and distance_cm. Give both in booth.toml.")

    def key_name(self, key: str) -> str:
        """Return what a key is called in the participant's language.

        Args:
            key: The key's name in the settings, such as "f" or "space".

        Example:
            run.text("instructions", key=booth.layout.key_name(settings.odd_key))
        """
        return self.text.strings.get(f"key_{key}", key_label(key))

    def page(self, title: str, body: str, illustration: Sequence[Element] = ()) -> tuple[Element, ...]:
        """Return the elements of a page of text, without its button. `booth.page` shows a whole page.

        Args:
            title: The heading.
            body: The text. It wraps, and shrinks if it must.
            illustration: Elements to show under the text, between y = −0.3 and y = 0.1. By default there are none.

        Example:
            booth.show(timed("notice", *booth.layout.page("Half way", "Keep going."), ms=3000))
        """
        heading = Text(title, y=0.37, size=0.04, bold=True, box=(1.15, 0.12))
        if illustration:
            return (heading, Text(body, y=0.21, box=(1.05, 0.2)), *illustration)
        return (heading, Text(body, y=0.0, box=(1.05, 0.56)))

    def onward(self, label: str | None = None) -> Choices[str]:
        """Return the one option that turns a page: Space, the booth's `next_key`, or a button. It gives "continue".

        Args:
            label: What the button says. By default it says Continue, in the participant's language.

        Example:
            booth.ask(prompt("stimulus", Text("3 + 4")), choices=booth.layout.onward("Solved"), expected=None, about=7)
        """
        keys = (self.booth.next_key, "space") if self.booth.next_key else ("space",)
        hint = self.key_name(keys[0])
        button = Button(label or self.text("continue"), x=0, y=-0.415, width=0.34, height=0.1, hint=hint)
        return Choices((Option("continue", keys, button),))

    def side(self, side: Side, value: V, *, key: str, label: str, button: bool = True, hint: bool = True) -> Option[V]:
        """Return one of two options, with a button at the bottom left or right.

        Args:
            side: "left" or "right".
            value: What the answer is if this option is picked.
            key: Its key. Where the booth has a button box, the box's key on that side replaces it.
            label: What the button and the instructions call the option.
            button: Whether there is a button. By default there is.
            hint: Whether the button shows the key's name. By default it does.

        Example:
            odd = booth.layout.side("left", "odd", key="f", label="Odd")
            even = booth.layout.side("right", "even", key="j", label="Even")
            choices = Choices((odd, even))
        """
        box_key = self.booth.left_key if side == "left" else self.booth.right_key
        key = box_key or key
        x = -0.2 if side == "left" else 0.2
        key_hint = self.key_name(key) if hint else ""
        side_button = Button(label, x=x, y=BUTTON_ROW_Y, width=0.34, height=0.12, hint=key_hint)
        if self.large:
            side_button = replace(side_button, x=1.45 * x, y=-0.34, width=0.5, height=0.22, label_size=0.04)
        return Option(value, (key,), side_button if button else None, side=side, label=label)

    def left_right(self, keys: tuple[str, str], labels: tuple[str, str], hints: bool = True) -> Choices[str]:
        """Return a choice between "L" and "R", each given by a key, an arrow key or a labelled button.

        Args:
            keys: The left and the right key.
            labels: What the left and the right button say.
            hints: Whether the buttons show their keys' names. By default they do.

        Example:
            booth.layout.left_right(("f", "j"), ("Smaller", "Larger"))
        """
        left = self.side("left", "L", key=keys[0], label=labels[0], hint=hints)
        right = self.side("right", "R", key=keys[1], label=labels[1], hint=hints)
        return _with_arrow_keys(Choices((left, right)))

    def panels(self, size: float, keys: tuple[str, str], y: float = 0, height: float | None = None) -> Choices[str]:
        """Return a choice between "L" and "R", for two things side by side. Each lies on a square that can be tapped.

        Args:
            size: The side of each square, as a share of the window's height.
            keys: The left and the right key. The arrow keys work too.
            y: The squares' distance above the centre. By default 0.
            height: Their height, for panels that are not square.

        Example:
            panels = booth.layout.panels(0.4, ("f", "j"))
            left, right = panels.buttons
            numbers = [Text("3", x=left.x, size=0.1), Text("8", x=right.x, size=0.1)]
        """
        right_panel = Button("", x=(size + PANEL_GAP) / 2, y=y, width=size, height=height or size)
        left_panel = replace(right_panel, x=-right_panel.x)
        left, right = self.left_right(keys, labels=("", "")).options
        return Choices((replace(left, button=left_panel), replace(right, button=right_panel)))

    def how_to_choose(self, panels: Choices[str], hints: bool) -> str:
        """Return a sentence for the instructions that says how to choose one of two panels.

        Args:
            panels: What `panels` returned.
            hints: Whether the sentence names the keys. Otherwise it speaks of tapping.

        Example:
            run.text("instructions", how=booth.layout.how_to_choose(panels, hints=True))
        """
        left_key, right_key = [self.key_name(option.keys[0]) for option in panels.options]
        if hints:
            return self.text("how_to_choose", left_key=left_key, right_key=right_key)
        return self.text("how_to_tap_side")

    def key_hints(self, panels: Choices[str]) -> list[Text]:
        """Return the name of each panel's key, beneath that panel.

        Args:
            panels: What `panels` returned.

        Example:
            backdrop = [*panels.buttons, *booth.layout.key_hints(panels)]
        """
        hints = []
        for option, panel in zip(panels.options, panels.buttons, strict=True):
            panel_bottom = panel.y - panel.height / 2
            hints.append(Text(self.key_name(option.keys[0]), x=panel.x, y=panel_bottom - 0.04, colour="muted"))
        return hints

    def line(
        self,
        ends: tuple[float, float],
        *,
        start_share: float,
        nudge_share: float = 0.005,
        keys: tuple[str, str] = ("left", "right"),
    ) -> LinePosition:
        """Return a number line with labelled ends, on which the participant puts a marker.

        Args:
            ends: The values of the left and the right end. The left one must be the smaller.
            start_share: Where the pointer and the marker start, from 0 at the left end to 1 at the right.
            nudge_share: How far one press of a key moves the marker, as a share of the line. By default 0.005.
            keys: The keys that move the marker left and right, unless the booth has a button box. By default they are
                the arrow keys.

        Example:
            booth.layout.line((0, 100), start_share=rng.random())
        """
        if not (ends[0] < ends[1] and 0 <= start_share <= 1 and 0 < nudge_share <= 1):
            raise TaskMistake("A line's ends must rise, and its start_share and nudge_share lie between 0 and 1.")
        left_key = self.booth.left_key or keys[0]
        right_key = self.booth.right_key or keys[1]
        return LinePosition(
            ends=ends,
            labels=(self.text.numeral(ends[0]), self.text.numeral(ends[1])),
            start_share=start_share,
            nudge_share=nudge_share,
            leftwards=Option("left", (left_key,)),
            rightwards=Option("right", (right_key,)),
            done=self._done_option_of_line(nudging_keys=(left_key, right_key)),
        )

    def _done_option_of_line(self, nudging_keys: tuple[str, str]) -> Option[str]:
        """Return a line's Done. Its button is off to one side, since at the middle it would be a cue."""
        keys = ["return", "space"]
        next_key = self.booth.next_key
        if next_key:
            keys = [next_key] + [key for key in keys if key != next_key]
        hint = self.key_name(keys[0])
        button = Button(self.text("done"), x=0.47, y=BUTTON_ROW_Y, width=0.26, height=0.12, hint=hint)
        if self.large:
            button = replace(button, x=0.44, y=-0.36, width=0.32, height=0.18, label_size=0.04)
        free_keys = tuple(key for key in keys if key not in nudging_keys)
        return Option("done", free_keys, button)

    def either(
        self, settings: TwoKeySettings, yes_no: bool = False, buttons: bool = True, arrows: bool = False
    ) -> Choices[str]:
        """Return a choice between true and false, whose values are "T" and "F". Each button is on the side of its key.

        A swapped mapping swaps keys and sides together. On a button box, the standard mapping has true on the left.

        Args:
            settings: The task's settings. They give `true_key`, `false_key`, `key_mapping` and `key_hints`.
            yes_no: Whether the choice is between yes and no instead, with the values "Y" and "N". By default False.
            buttons: Whether there are buttons. By default there are.
            arrows: Whether the left and right arrow keys work too. By default they do not.

        Example:
            booth.ask(screen, choices=booth.layout.either(settings), expected="T", about=problem)
        """
        values = ("Y", "N") if yes_no else ("T", "F")
        keys = [settings.true_key, settings.false_key]
        has_button_box = bool(self.booth.left_key)
        sides: list[Side]
        if has_button_box or is_left_of(settings.true_key, settings.false_key, self.booth.keyboard_layout):
            sides = ["left", "right"]
        else:
            sides = ["right", "left"]
        if settings.key_mapping == "swapped":
            keys.reverse()
            sides.reverse()

        options = []
        for value, key, side in zip(values, keys, sides, strict=True):
            label = self.text(_WORD_FOR_VALUE[value])
            options.append(self.side(side, value, key=key, label=label, button=buttons, hint=settings.key_hints))
        choices = Choices(tuple(options))
        return _with_arrow_keys(choices) if arrows else choices

    def how_to_answer(self, choices: Choices[Any]) -> str:
        """Return a sentence for the instructions that names the keys of two options, or else their buttons.

        Args:
            choices: A choice between exactly two options.

        Example:
            booth.page(run.text("title"), run.text("instructions", how=booth.layout.how_to_answer(choices)))
        """
        if len(choices.options) != 2:
            raise TaskMistake(
                "how_to_answer words two options. For more, write the sentence in en.toml, with key_name."
            )
        first, second = choices.on_button_box(self.booth.left_key, self.booth.right_key).options
        # The language file calls the first option `true` and the second `false`, whatever they mean.
        labels = {"true": self._label_of(first), "false": self._label_of(second)}
        hides_key = first.button and not first.button.hint
        if not first.keys or hides_key:
            return self.text("how_to_tap", **labels)
        keys = {"true_key": self.key_name(first.keys[0]), "false_key": self.key_name(second.keys[0])}
        return self.text("how_to_answer", **labels, **keys)

    def _label_of(self, option: Option[Any]) -> str:
        if option.label:
            return option.label
        if option.button:
            return option.button.label
        if option.value in _WORD_FOR_VALUE:
            return self.text(_WORD_FOR_VALUE[option.value])
        return str(option.value)

    def editing(self, y: float, undo_x: float, done_x: float, hints: bool = True) -> tuple[Option[str], Option[str]]:
        """Return the Undo and Done options for a `TypedText` or an `ItemSequence`. Their keys are Backspace and Enter.

        Args:
            y: The two buttons' distance above the centre, as a share of the window's height.
            undo_x: The Undo button's distance to the right of the centre. Each button is 0.26 wide.
            done_x: The same for the Done button.
            hints: Whether the buttons show their keys' names. By default they do.

        Example:
            undo, done = booth.layout.editing(y=-0.42, undo_x=-0.145, done_x=0.145)
            recall = ItemSequence(letters, done=done, undo=undo)
        """

        def option(name: str, key: str, x: float) -> Option[str]:
            hint = self.key_name(key) if hints else ""
            button = Button(self.text(name), x=x, y=y, width=0.26, height=0.1, hint=hint)
            return Option(name, (key,), button)

        return option("undo", "backspace", undo_x), option("done", "return", done_x)

    @overload
    def keypad(self, digits: int, *, buttons: bool = True) -> Response[str]: ...

    @overload
    def keypad(self, digits: int, kind: Callable[[str], V], *, buttons: bool = True) -> Response[V]: ...

    def keypad(self, digits: int, kind: Callable[[str], Any] = str, *, buttons: bool = True) -> Response[Any]:
        """Return a way to answer with a number, by the digit keys or by a keypad on the screen.

        Args:
            digits: The most digits that an answer has. With 1, the answer is one key from 1 to 9. With more, there is
                also a 0, and the answer is ended with Enter.
            kind: Turns the digits into the answer. By default the answer is text, and with `int` it is a number.
            buttons: Whether the keypad is on the screen. By default it is.

        Example:
            booth.ask(prompt("stimulus", Text("7 × 8")), choices=booth.layout.keypad(3, int), expected=56, about=56)
        """
        keys = keypad.digit_buttons(window_height=2 * self.top) if buttons else {}
        if digits == 1:
            return Choices(tuple(Option(kind(digit), (digit,), keys.get(digit)) for digit in "123456789"))
        options = tuple(Option(digit, (digit,), keys.get(digit)) for digit in "1234567890")
        undo, done = self.keypad_editing(buttons)
        return TypedText(options, done=done, undo=undo, lengths=(1, digits), echo=_ECHO, kind=kind)

    def keypad_editing(self, buttons: bool = True, hints: bool = True) -> tuple[Option[str], Option[str]]:
        """Return the Undo and Done options that stand to the left and right of the keypad.

        Args:
            buttons: Whether they are on the screen. By default they are. Backspace and Enter always work.
            hints: Whether the buttons show their keys' names. By default they do.

        Example:
            undo, done = booth.layout.keypad_editing()
            recall = ItemSequence(booth.layout.keypad(1, int).all, done=done, undo=undo)
        """
        pad_height = keypad.pad_height(window_height=2 * self.top)
        y = keypad.TOP - pad_height / 2
        options = []
        for option in self.editing(y, undo_x=-keypad.EDITING_X, done_x=keypad.EDITING_X, hints=hints):
            assert option.button
            button = replace(option.button, height=pad_height) if buttons else None
            options.append(replace(option, button=button))
        undo, done = options
        return undo, done

    def on_request(self, response: Response[V], label: str, instead: Sequence[Element]) -> Response[V]:
        """Hide a response's buttons until one button asks for them, so that they are never beside the stimulus.

        The keys work throughout. The reaction time ends at the first key, or at the tap on that one button.

        Args:
            response: The way to answer, such as a keypad.
            label: What the one button says.
            instead: The stimulus. It is shown until the buttons take its place, so leave it out of the prompt.

        Example:
            choices = booth.layout.on_request(booth.layout.keypad(1, int), "How many?", instead=[dots])
            booth.ask(prompt("stimulus"), choices=choices, expected=7, about=7)
        """
        height = max(0.1, keypad.key_height(window_height=2 * self.top))
        button = Button(label, x=0, y=-0.365 - height / 2, width=0.34, height=height)
        return OnRequest(response, Option("keypad", (), button), tuple(instead))

    def typing(self, characters: str, *, most: int, kind: Callable[[str], Any] = str) -> TypedText[Any]:
        """Return a way to answer by typing on the keyboard. The text is shown as it comes, and is ended with Enter.

        Args:
            characters: Those that may be typed: any of the letters a to z, the digits, a space, and , . - or /.
            most: The most characters that an answer has.
            kind: Turns the text into the answer, as `int` or `float` does. By default the answer is the text.

        Example:
            booth.layout.typing("-0123456789", most=4, kind=int)
        """
        options = tuple(Option(character, (key_for(character),)) for character in characters)
        undo, done = self.editing(y=-0.42, undo_x=-0.145, done_x=0.145)
        return TypedText(options, done=done, undo=undo, lengths=(1, most), echo=_ECHO, kind=kind)

    def spoken(
        self, kind: Callable[[str], V], *, characters: str = "0123456789", experimenter_types: bool = True
    ) -> Spoken[V]:
        """Return a way to answer aloud. `Spoken` says what else a task needs for that.

        Args:
            kind: Turns what the experimenter types into the answer. Give `int` for a number, and `str` for a word.
            characters: Those that the experimenter may type, as in `typing`. By default they are the digits.
            experimenter_types: Whether the experimenter types each answer on the spot, as by default. Otherwise every
                answer is left for `numbooth review`.

        Example:
            booth.layout.spoken(str, characters="abcdefghijklmnopqrstuvwxyz")
        """
        if not experimenter_types:
            return Spoken()
        options = tuple(Option(character, (key_for(character),)) for character in characters)
        undo, done = self.keypad_editing(buttons=False)
        echo = replace(_ECHO, y=-0.2, size=0.035, colour="muted", box=(1.15, 0.08))
        return Spoken(TypedText(options, done=done, undo=undo, lengths=(1, LONGEST_TRANSCRIPT), echo=echo, kind=kind))

    def verdict(self, correct: bool, too_slow: bool = False) -> tuple[Element, ...]:
        """Return feedback: a green or red tint over the window, with a word for those who cannot tell the two apart.

        Args:
            correct: Whether the answer was right.
            too_slow: Whether the word says that the answer came too late. By default False.

        Example:
            booth.show(timed("feedback", *booth.layout.verdict(bool(row.correct)), ms=700), after=row)
        """
        name = "right" if correct else "wrong"  # Both a colour and a string have this name.
        tint = Box(x=0, y=0, width=self.aspect, height=2 * self.top, colour=name, opacity=0.45)
        word = Text(self.text("too_slow" if too_slow else name), size=0.05, bold=True)
        return tint, word

    def progress_bar(self, share: float) -> tuple[Element, ...]:
        """Return a thin bar along the window's upper edge, which fills from the left.

        Args:
            share: How much of the bar is filled, from 0 to 1.

        Example:
            backdrop = booth.layout.progress_bar(len(run.saved) / plan.trials_planned)
        """
        height = 0.008
        y = self.top - height / 2
        filled_width = share * self.aspect
        track = Box(x=0, y=y, width=self.aspect, height=height, colour="panel")
        filled = Box(x=(filled_width - self.aspect) / 2, y=y, width=filled_width, height=height, colour="accent")
        return track, filled


def _with_arrow_keys(choices: Choices[V]) -> Choices[V]:
    """Let each option also take the arrow key of its side, unless that arrow is already an option's own key."""
    main_keys = {option.keys[0] for option in choices.options}
    options = []
    for option in choices.options:
        arrow_key = str(option.side)  # The arrow keys are called "left" and "right" too.
        if arrow_key not in main_keys:
            option = replace(option, keys=(*option.keys, arrow_key))
        options.append(option)
    return Choices(tuple(options))
