"""The patch in the top left corner, over which a photodiode is taped."""

from experiments.booth.adapters.hardware import Display
from experiments.booth.drawing.elements import Box

SIZE = 0.05


def patch(display: Display, lit: bool) -> Box:
    left, top = (SIZE - display.aspect) / 2, display.top - SIZE / 2
    return Box(x=left, y=top, width=SIZE, height=SIZE, colour="white" if lit else "black")
