"""Seeded pictures that are no photographs, for ``bench.image_kinds``. Pages need Chromium."""

import html
import io
import random
import shutil
from collections.abc import Callable, Iterator, Sequence

from matplotlib.figure import Figure
from playwright.sync_api import sync_playwright

_FONTS = ("serif", "sans-serif", "monospace")


class Maker:
    """Each public method gives one picture, as a figure or as a page, with words from ``prose``."""

    def __init__(self, seed: str, prose: Sequence[str]) -> None:
        self._random, self._prose = random.Random(seed), prose

    def _words(self, count: int) -> str:
        text = " ".join(self._random.sample(self._prose, 1 + count // 50)).split()
        start = self._random.randrange(max(len(text) - count, 1))
        return html.escape(" ".join(text[start : start + count]), quote=False).replace("$", "")

    def _name(self) -> str:
        return self._random.choice([w for w in self._words(40).split() if w[3:].isalpha()]).title()

    def _colour(self, lightness: int = 45) -> str:
        return f"hsl({self._random.randrange(360)} 65% {lightness}%)"

    def plot(self) -> Figure:
        figure, pick = Figure((6, 4.5)), self._random
        axes, names = figure.subplots(), [self._name() for _ in range(pick.randint(4, 8))]
        grid = [[pick.uniform(1, 90) for _ in names] for _ in names]
        pick.choice(
            [
                lambda: axes.bar(names, grid[0]),
                lambda: axes.plot(grid, marker="o"),
                lambda: axes.scatter(grid, grid[::-1]),
                lambda: axes.pie(grid[0], labels=names),
                lambda: axes.boxplot(grid),
                lambda: figure.colorbar(axes.imshow(grid)),
            ]
        )()
        axes.set_title(self._words(4))
        return figure

    def diagram(self) -> str:
        pick, fill = self._random, self._colour(self._random.choice([85, 100]))
        cells = [(120 + 190 * x, 70 + 150 * y) for x in range(4) for y in range(4)]
        nodes, corner = sorted(pick.sample(cells, pick.randint(4, 10))), pick.choice([0, 10, 40])
        edges = "".join(
            f'<path d="M{x} {y}L{(x + 2 * u) / 3} {(y + 2 * v) / 3}L{u} {v}" marker-mid="url(#a)"/>'
            for at, (u, v) in enumerate(nodes[1:], 1)
            for x, y in [pick.choice(nodes[max(at - 3, 0) : at])]
        )
        boxes = "".join(
            f'<rect x="{x - 60}" y="{y - 25}" width="120" height="50" rx="{corner}"/>'
            f'<text x="{x}" y="{y + 5}" fill="black" stroke="none">{self._name()}</text>'
            for x, y in nodes
        )
        return (
            f'<svg width="780" height="580" stroke="black" fill="{fill}" text-anchor="middle">'
            '<marker id="a" orient="auto" overflow="visible"><path d="M0 0l-14 -6v12z"/></marker>'
            f"{edges}{boxes}</svg>"
        )

    def table(self) -> str:
        pick, columns = self._random, range(self._random.randint(2, 6))
        head = "".join(f"<th>{self._name()}" for _ in columns)
        rows = "".join(
            f"<tr><td>{self._name()}" + "".join(f"<td>{pick.randrange(999)}" for _ in columns[1:])
            for _ in range(pick.randint(4, 14))
        )
        return (
            f'<table border="{pick.randrange(2)}" width="100%" height="90%" cellspacing="0">'
            f'<tr style="background: {self._colour(80)}">{head}{rows}</table>'
        )

    def page_of_text(self) -> str:
        paragraphs = "".join(f"<p>{self._words(60)}" for _ in range(self._random.randint(1, 8)))
        style = f"columns: {self._random.randint(1, 2)}; margin: 3em"
        return f'<div style="{style}"><h2>{self._words(4)}</h2>{paragraphs}</div>'

    def slide(self) -> str:
        points = "".join(f"<li>{self._words(6)}" for _ in range(self._random.randint(0, 4)))
        style = f"background: {self._colour(30)}; color: white; font-size: 28px; padding: 8%"
        return f'<body style="{style}"><h1>{self._words(5)}</h1><ul>{points}</ul>'

    def application(self) -> str:
        controls = ("<input>", "<input type=checkbox>", "<input type=range>", "<input type=date>")
        menu = "".join(f"<p>{self._name()}" for _ in range(self._random.randint(3, 9)))
        form = "".join(
            f"<p>{self._words(3)} {self._random.choice(controls)}"
            for _ in range(self._random.randint(3, 9))
        )
        return (
            f'<div style="background: {self._colour()}; color: white; padding: 1em">'
            f"☰ {self._name()} <input placeholder=Search></div>"
            f'<div style="float: left; background: #eee; padding: 1em 3em; height: 80%">{menu}'
            f'</div><div style="margin-left: 14em"><h2>{self._words(3)}</h2>{form}'
            "<p><button>Save</button> <button>Cancel</button></div>"
        )

    def logo(self) -> str:
        mark, colour = self._random.choice("●▲◆★✿☀♞❖"), self._colour()
        style = f"font: bold 80px {self._random.choice(_FONTS)}; text-align: center; margin: 15% 0"
        return (
            f'<div style="{style}"><span style="color: {colour}; font-size: 200px">{mark}</span>'
            f"{self._random.choice(['', '<br>'])}{self._name()}</div>"
        )


MADE: dict[str, Callable[[Maker], Figure | str]] = {
    "plots": Maker.plot,
    "diagrams": Maker.diagram,
    "tables": Maker.table,
    "pages of text": Maker.page_of_text,
    "slides": Maker.slide,
    "applications": Maker.application,
    "logos": Maker.logo,
}


def made_pictures(seed: str, prose: Sequence[str], count: int) -> Iterator[tuple[str, list[bytes]]]:
    """Each name of `MADE`, with so many PNG files."""
    maker = Maker(seed, prose)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 800, "height": 600})

        def drawn(picture: Figure | str, font: str) -> bytes:
            if isinstance(picture, Figure):
                picture.savefig(file := io.BytesIO(), format="png")
                return file.getvalue()
            page.set_content(f"<style>body {{font-family: {font}}}</style>{picture}")
            return page.screenshot()

        for name, make in MADE.items():
            yield name, [drawn(make(maker), _FONTS[at % len(_FONTS)]) for at in range(count)]
