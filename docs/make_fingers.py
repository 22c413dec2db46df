"""Draws the finger patterns in conditions/symbolic/fingers:  python -m docs.make_fingers"""

from PIL import Image, ImageDraw, ImageOps

from conditions.registry import task_folder

FOLDER = task_folder("symbolic") / "fingers"
ZOOM = 4
COLOUR = (236, 239, 244)
# From the thumb to the little finger: the base, the tip when raised and the tip when folded, on a sheet of 240 by 320.
FINGERS = (
    ((88, 245), (26, 165), (72, 222)),
    ((88, 190), (74, 52), (86, 160)),
    ((124, 190), (122, 30), (124, 152)),
    ((160, 190), (168, 46), (161, 157)),
    ((193, 200), (212, 88), (196, 172)),
)


def hand(raised: int) -> Image.Image:
    """A hand's outline as a mask, with so many fingers raised, counting from the thumb."""
    mask = Image.new("L", (240 * ZOOM, 320 * ZOOM))
    pen, radius = ImageDraw.Draw(mask), 15 * ZOOM
    pen.rounded_rectangle([ZOOM * edge for edge in (72, 180, 209, 305)], radius=36 * ZOOM, fill=255)
    for number, (base, up, down) in enumerate(FINGERS):
        ends = [(ZOOM * x, ZOOM * y) for x, y in (base, up if number < raised else down)]
        pen.line(ends, 255, 2 * radius)
        for x, y in ends:
            pen.ellipse((x - radius, y - radius, x + radius, y + radius), 255)
    return mask.reduce(ZOOM)


def main() -> None:
    for count in range(1, 11):
        mask = Image.new("L", (480, 320))
        mask.paste(ImageOps.mirror(hand(min(count, 5))), (0, 0))
        mask.paste(hand(max(0, count - 5)), (240, 0))
        picture = Image.new("RGBA", mask.size, COLOUR)
        picture.putalpha(mask)
        picture.save(FOLDER / f"{count}.png", optimize=True)


if __name__ == "__main__":
    main()
