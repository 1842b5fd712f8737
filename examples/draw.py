"""Draws the pictures in ``images/``, so that the examples need no one else's photographs."""

from collections.abc import Callable
from pathlib import Path

from PIL import Image, ImageDraw

SIDE, HORIZON, SCALE = 256, 165, 4
COLOURS = {
    "red": "#d62f2f",
    "blue": "#2457d6",
    "yellow": "#f5cc1b",
    "green": "#1f9e46",
    "black": "#1b1b1f",
    "white": "#fafafa",
    "brown": "#7d4e26",
}
#: Sky and ground.
PLACES = {
    "field": ("#bfe3fa", "#8fcf6b"),
    "beach": ("#bfe3fa", "#f0dca4"),
    "snow": ("#d3dde8", "#ffffff"),
    "road": ("#bfe3fa", "#85878c"),
    "lake": ("#d9effc", "#5aa9dc"),
    "night": ("#2b3566", "#3f6b48"),
}


class Pen:
    """Draws around a foot point, in hundredths of a thing's size, with y pointing up."""

    def __init__(self, draw: ImageDraw.ImageDraw, x: float, y: float, size: float) -> None:
        self.draw, self.x, self.y, self.unit = draw, x, y, size / 100

    def _at(self, x: float, y: float) -> tuple[float, float]:
        return (self.x + x * self.unit) * SCALE, (self.y - y * self.unit) * SCALE

    def shape(self, fill: str, *xy: float) -> None:
        points = [self._at(x, y) for x, y in zip(xy[::2], xy[1::2], strict=True)]
        self.draw.polygon(points, fill, "#333", 3)

    def box(self, fill: str, left: float, bottom: float, right: float, top: float) -> None:
        self.shape(fill, left, bottom, right, bottom, right, top, left, top)

    def oval(self, fill: str, x: float, y: float, rx: float, ry: float | None = None) -> None:
        ry = ry or rx
        self.draw.ellipse([self._at(x - rx, y + ry), self._at(x + rx, y - ry)], fill, "#333", 3)


def house(pen: Pen, colour: str) -> None:
    pen.box(colour, -42, 0, 42, 58)
    pen.shape("#6e3b2a", -52, 58, 52, 58, 0, 100)
    pen.box("#4a2c17", -28, 0, -8, 38)
    pen.box("#fff3b0", 6, 22, 30, 44)


def tree(pen: Pen, colour: str) -> None:
    pen.box(COLOURS["brown"], -7, 0, 7, 50)
    pen.oval(colour, 0, 78, 36, 40)


def car(pen: Pen, colour: str) -> None:
    pen.shape(colour, -55, 12, 55, 12, 55, 32, 32, 36, 18, 56, -26, 56, -40, 36, -55, 34)
    pen.shape("#d9effc", -32, 37, 24, 37, 14, 51, -22, 51)
    for x in (-30, 30):
        pen.oval("#222", x, 12, 12)


def boat(pen: Pen, colour: str) -> None:
    pen.shape(colour, -38, 0, 38, 0, 54, 22, -54, 22)
    pen.shape("#fff", 2, 26, 44, 26, 2, 100)
    pen.shape("#fff", -4, 26, -34, 26, -4, 84)


def cat(pen: Pen, colour: str) -> None:
    pen.shape(colour, 15, 2, 44, 8, 50, 44, 42, 45, 37, 15, 15, 11)
    pen.oval(colour, 0, 30, 25, 31)
    for side in (-1, 1):
        pen.shape(colour, side * 20, 72, side * 20, 98, side * 3, 84)
    pen.oval(colour, 0, 70, 22, 18)
    for side in (-1, 1):
        pen.oval("#c6e84a", side * 9, 73, 4)
    pen.shape("#f29bb0", -3, 66, 3, 66, 0, 62)


def bird(pen: Pen, colour: str) -> None:
    pen.shape(colour, -20, 22, -56, 38, -50, 12)
    pen.shape("#f59a1b", 40, 38, 58, 32, 40, 27)
    pen.oval(colour, 0, 22, 30, 15)
    pen.oval(colour, 30, 33, 13)
    pen.shape(colour, -12, 26, 14, 28, -20, 72)
    pen.oval("#fff", 33, 36, 3)


def balloon(pen: Pen, colour: str) -> None:
    pen.box("#333", -0.5, 0, 0.5, 45)
    pen.oval(colour, 0, 72, 24, 30)


def kite(pen: Pen, colour: str) -> None:
    pen.shape("#333", 0, 30, -14, 8, -8, -12, -15, 8)
    pen.shape(colour, 0, 28, 28, 76, 0, 104, -28, 76)
    pen.box("#333", -28, 75.5, 28, 76.5)


def ball(pen: Pen, colour: str) -> None:
    pen.oval(colour, 0, 28, 28)
    pen.oval("#fff", -10, 39, 5, 4)


Thing = Callable[[Pen, str], None]
FLYING = (bird, balloon, kite)

#: Place, how many of what in which colour, and what stands beside them.
SCENES: list[tuple[str, int, str, Thing, Thing | None]] = [
    ("road", 1, "red", car, tree),
    ("road", 2, "blue", car, None),
    ("snow", 1, "yellow", car, house),
    ("night", 1, "white", car, tree),
    ("beach", 1, "green", car, None),
    ("lake", 1, "red", boat, None),
    ("lake", 2, "yellow", boat, None),
    ("lake", 3, "blue", boat, None),
    ("beach", 1, "green", boat, house),
    ("field", 1, "black", cat, tree),
    ("snow", 2, "black", cat, None),
    ("night", 1, "white", cat, house),
    ("beach", 3, "brown", cat, None),
    ("road", 1, "brown", cat, car),
    ("field", 2, "red", bird, tree),
    ("lake", 3, "black", bird, None),
    ("snow", 1, "blue", bird, house),
    ("beach", 2, "white", bird, None),
    ("field", 3, "red", balloon, None),
    ("night", 2, "yellow", balloon, house),
    ("road", 1, "green", balloon, car),
    ("beach", 1, "red", kite, None),
    ("field", 2, "blue", kite, tree),
    ("lake", 1, "yellow", kite, boat),
    ("beach", 2, "blue", ball, None),
    ("snow", 1, "red", ball, tree),
    ("field", 3, "yellow", ball, None),
    ("field", 1, "red", house, tree),
    ("snow", 2, "blue", house, None),
    ("night", 3, "yellow", house, None),
]


def picture(place: str, count: int, colour: str, thing: Thing, beside: Thing | None) -> Image.Image:
    sky, ground = PLACES[place]
    image = Image.new("RGB", (SIDE * SCALE, SIDE * SCALE), sky)
    draw = ImageDraw.Draw(image)
    if place == "beach":
        draw.rectangle([0, (HORIZON - 25) * SCALE, *image.size], PLACES["lake"][1])
    draw.rectangle([0, HORIZON * SCALE, *image.size], ground)
    Pen(draw, 225, 28, 100).oval("#f4f4e4" if place == "night" else "#ffe066", 0, 0, 15)
    if place == "road":
        for x in range(8, SIDE, 52):
            Pen(draw, x, 240, 100).box("#fff", 0, 0, 30, 4)
    width = SIDE - 100 if beside else SIDE
    if beside:
        beside(Pen(draw, 200, 205, 90), COLOURS["green" if beside is tree else "white"])
    for index in range(count):
        y = 130 - 18 * (index % 2) if thing in FLYING else 220
        size = min(115, 0.82 * width / count)
        thing(Pen(draw, width * (index + 0.5) / count, y, size), COLOURS[colour])
    return image.resize((SIDE, SIDE), Image.Resampling.LANCZOS).quantize(48)


if __name__ == "__main__":
    folder = Path(__file__).parent / "images"
    folder.mkdir(exist_ok=True)
    for number, scene in enumerate(SCENES, 1):
        picture(*scene).save(folder / f"scene-{number:02d}.png", optimize=True)
