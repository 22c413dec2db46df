"""The patch in the top left corner, over which a photodiode is taped."""

from experiments.booth.adapters.hardware import Display
from experiments.booth.drawing.elements import Box

PATCH_SIZE = 0.05  # As a share of the window's height.


def photodiode_patch(display: Display, lit: bool) -> Box:
    """Return the patch, which is white if it is lit and otherwise black."""
    x = (PATCH_SIZE - display.aspect) / 2
    y = display.top - PATCH_SIZE / 2
    return Box(x=x, y=y, width=PATCH_SIZE, height=PATCH_SIZE, colour="white" if lit else "black")
