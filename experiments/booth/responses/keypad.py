"""Where the keys of the on-screen keypad lie. Lengths are in the units of every element.

There are two rows of five, since four rows of keys that a finger can hit would leave no room for a stimulus.
`window_height` is 1, unless the window is narrower than 5:4. The keys then grow with it.
"""

from experiments.booth.drawing.elements import Button

ROWS = ("12345", "67890")
TOP = -0.262  # Just clear of a stimulus that takes half of the window.
KEY_WIDTH = 0.118
KEY_HEIGHT_SHARE = 0.09  # Of the window's height. A key for touch needs a twelfth.
GAP = 0.01
EDITING_X = 0.465  # How far Undo and Done stand from the middle.


def key_height(window_height: float) -> float:
    """Return the height of one key."""
    return KEY_HEIGHT_SHARE * window_height


def pad_height(window_height: float) -> float:
    """Return the height of all the rows together."""
    return len(ROWS) * (key_height(window_height) + GAP) - GAP


def digit_buttons(window_height: float) -> dict[str, Button]:
    """Return each digit's button."""
    height = key_height(window_height)
    buttons = {}
    for row_index, row in enumerate(ROWS):
        y = TOP - height / 2 - row_index * (height + GAP)
        middle_column = (len(row) - 1) / 2
        for column, digit in enumerate(row):
            x = (column - middle_column) * (KEY_WIDTH + GAP)
            buttons[digit] = Button(digit, x=x, y=y, width=KEY_WIDTH, height=height, label_size=0.032)
    return buttons
