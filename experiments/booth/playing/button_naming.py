"""Asking the operator which of a response box's buttons are left and right. Their numbers differ from box to box."""

from collections.abc import Collection

from conditions.config.booth_file import BOX_BUTTONS
from experiments.booth.boxes.dialect import BOX_DEVICE
from experiments.booth.equipment.listener import Question
from experiments.booth.playing.stage import Stage
from experiments.booth.screens import Choices, Option, prompt

USUAL_BUTTONS = {"left_key": "1", "right_key": "2"}
TITLE = "Response box"


def ask_for_buttons(stage: Stage, space_means: str) -> dict[str, str]:
    """Return the booth file's settings for the buttons that the operator presses, or nothing if they press Space."""
    left = _ask_for_button(stage, f"Press the button for LEFT.\n\nSpace {space_means}.", taken=())
    if not left:
        return {}
    right = _ask_for_button(stage, f"Press the button for RIGHT.\n\nSpace {space_means}.", taken=(left,))
    if not right:
        return {}
    buttons = {"left_key": left, "right_key": right}
    question = "Press a third button, which will turn pages.\n\nSpace leaves that to the keyboard."
    third = _ask_for_button(stage, question, taken=(left, right))
    if third:
        buttons["next_key"] = third
    return buttons


def _ask_for_button(stage: Stage, question: str, taken: Collection[str]) -> str | None:
    keys = [key for key in (*BOX_BUTTONS, "space") if key not in taken]
    choices = Choices(tuple(Option(key, (key,)) for key in keys))
    while True:
        collected = stage.play([prompt("notice", *stage.layout.page(TITLE, question))], Question(choices)).collected
        assert collected and collected.last
        if collected.response.value == "space":
            return None
        if collected.last.device == BOX_DEVICE:  # The keyboard's digits have the same names.
            return str(collected.response.value)
