"""Claims about words in a picture: how often OCR bears out true ones, and doubts false ones."""

import io
import json
import math
import random
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

from bench.corpora import OWN_DATA, parser_for, read_csv
from capvet.cli.terminal import print_table
from capvet.language.claims import Statement, statements
from capvet.language.claims.quotes import find_quotes
from capvet.models.cache import ResultCache
from capvet.models.details.evidence import PictureClaims
from capvet.models.details.sources.ocr import OcrSource
from capvet.models.pretrained.ppocr.reader import TextReader

#: Each true claim is exchanged for so many others.
EXCHANGES = 5
TIMED = 10
HEIGHTS = (6, 9, 14, 32)
#: What a sign says, and a near miss.
SIGNS = (
    *(("No Motorcycles", "No Parking"), ("Gate 23", "Gate 28"), ("STOP", "SHOP")),
    *(("Main Street North", "Main Street South"), ("Free Parking", "No Parking"), ("47", "41")),
    *(("Keep Left", "Keep Right"), ("Happy Birthday Anna", "Happy Birthday Emma")),
    *(("OPEN", "CLOSED"), ("Platform 9", "Platform 6"), ("Fresh Bread", "Fresh Fish")),
    *(("Speed Limit 30", "Speed Limit 50"), ("Hotel Roma", "Hotel Paris"), ("EXIT", "ENTRY")),
    ("Please Do Not Feed The Ducks", "Please Do Not Feed The Geese"),
)
VERDICTS = ("borne out", "no verdict", "doubted")


class Case(NamedTuple):
    image: bytes
    statement: Statement
    #: The index of the claim in it.
    at: int

    @property
    def words(self) -> str:
        return self.statement.claims[self.at].words or ""

    def saying(self, words: str) -> "Case":
        claims = list(self.statement.claims)
        claims[self.at] = replace(claims[self.at], words=words)
        return self._replace(statement=replace(self.statement, claims=tuple(claims)))


def cases(rows: Sequence[tuple[Path | bytes, str]]) -> list[Case]:
    """The claims of the kind ``text`` that some pictures' captions make."""
    return [
        Case(image if isinstance(image, bytes) else image.read_bytes(), statement, at)
        for (image, _), made in zip(rows, statements([row[1] for row in rows]), strict=True)
        for statement in made
        for at, claim in enumerate(statement.claims)
        if claim.words
    ]


def captioned(data: Path) -> Iterator[tuple[Path, str]]:
    """People's captions of COCO and Flickr8k, where the picture is at hand."""
    files = {f.name: f for part in ("val2017", "full") for f in (data / "coco" / part).iterdir()}
    files |= {file.name: file for file in (data / "flickr8k/images").iterdir()}
    coco = json.loads((data / "coco/captions_val2017.json").read_bytes())["annotations"]
    flickr = (data / "flickr8k/Flickr8k.token.txt").read_text(encoding="utf-8").splitlines()
    named = [(f"{each['image_id']:012}.jpg", each["caption"]) for each in coco]
    named += [(line.partition("#")[0], line.partition("\t")[2]) for line in flickr]
    return ((files[name], caption) for name, caption in named if name in files)


def signs(data: Path) -> Iterator[tuple[Path, str]]:
    """Words that are written in COCO's full-size pictures, model-labelled without OCR."""
    for row in read_csv(OWN_DATA / "signs.csv"):
        yield data / f"coco/full/{int(row['image_id']):012}.jpg", row["words"]


def exchanged(true: Sequence[Case], rng: random.Random) -> Iterator[Case]:
    """With words from another picture's claim: a number for a number, and words for words."""
    for case in true:
        own = {each.words.lower() for each in true if each.image == case.image}
        others = {each.words.lower() for each in true} - own
        alike = sorted(each for each in others if each.isdigit() == case.words.isdigit())
        yield from map(case.saying, rng.sample(alike, EXCHANGES))


def drawn(photograph: Path, words: str, height: int, rng: random.Random) -> bytes:
    """The photograph as a JPEG, with a tilted sign on it. ``height`` is the type size."""
    parts = words.split()
    text = "\n".join(" ".join(parts[at : at + 2]) for at in range(0, len(parts), 2))
    paper, ink = rng.choice([("white", "black"), ("darkgreen", "white"), ("gold", "black")])
    font = ImageFont.load_default(4 * height)
    *_, right, bottom = ImageDraw.Draw(Image.new("1", (1, 1))).textbbox((0, 0), text, font)
    sign = Image.new("RGBA", (int(right) + 4 * height, int(bottom) + 4 * height), paper)
    ImageDraw.Draw(sign).text((2 * height, 2 * height), text, ink, font)
    sign = sign.rotate(rng.uniform(-12, 12), Image.Resampling.BICUBIC, expand=True).reduce(4)
    scene = Image.open(photograph).convert("RGB")
    x, y = (rng.randrange(max(a - b, 1)) for a, b in zip(scene.size, sign.size, strict=True))
    scene.paste(sign, (x, y), sign)
    scene.save(file := io.BytesIO(), "JPEG", quality=75)
    return file.getvalue()


def log_odds(source: OcrSource, chosen: Sequence[Case]) -> list[float]:
    """0 where it gives no verdict."""
    examined = source.examine([PictureClaims(each.image, [each.statement]) for each in chosen])
    found = [evidence[case.at] for case, evidence in zip(chosen, examined, strict=True)]
    return [each.log_odds if each else 0 for each in found]


def shares(odds: Sequence[float]) -> list[str]:
    counts = Counter(VERDICTS[(each <= 0) + (each < 0)] for each in odds)
    return [str(len(odds)), *(f"{counts[name] / len(odds):.0%}" for name in VERDICTS)]


def print_calibration(true: Sequence[float], false: Sequence[float]) -> None:
    """The log-odds that are given, beside those measured with true and false equally likely."""

    def row(odds: float) -> tuple[str, ...]:
        yes, no = true.count(odds), false.count(odds)
        ratio = ((yes + 0.5) / len(true)) / ((no + 0.5) / len(false))
        return f"{odds:+.1f}" if odds else "none", str(yes), str(no), f"{math.log(ratio):+.1f}"

    levels = sorted({*true, *false}, reverse=True)
    print_table(("given", "true claims", "false claims", "measured"), map(row, levels))


def sets(data: Path) -> Iterator[tuple[str, list[Case], list[Case]]]:
    """Each set's name, true claims and false claims. The first two are real."""
    rng, full = random.Random(0), data / "coco/full"
    people = cases([row for row in captioned(data) if find_quotes(row[1])])
    yield "people's captions", people, list(exchanged(people, rng))
    says = 'A sign that says "{}".'.format
    read = cases([(file, says(words)) for file, words in signs(data)])
    yield "full-size photographs", read, list(exchanged(read, rng))
    photographs = sorted(full.iterdir())
    for height in HEIGHTS:
        rows = [(drawn(rng.choice(photographs), w, height, rng), says(w)) for w, _ in SIGNS]
        true = cases(rows)
        false = [case.saying(miss) for case, (_, miss) in zip(true, SIGNS, strict=True)]
        yield f"drawn, {height} px", true, false


def seconds_a_picture(data: Path) -> float:
    """With an empty cache, once the models are loaded."""
    files = dict.fromkeys(file for file, _ in signs(data))
    first, *timed = [file.read_bytes() for file in files][: 1 + TIMED]
    with tempfile.TemporaryDirectory() as folder:
        reader = TextReader(ResultCache(Path(folder) / "cache", 10**9))
        reader.read(first)
        started = time.process_time()
        for image in timed:
            reader.read(image)
        return (time.process_time() - started) / TIMED


def main() -> None:
    data = parser_for(__doc__).parse_args().data
    source = OcrSource(TextReader(ResultCache.from_environment()))
    found = [(name, log_odds(source, yes), log_odds(source, no)) for name, yes, no in sets(data)]
    rows = [
        (name, truth, *shares(odds))
        for name, *both in found
        for truth, odds in zip(("true", "false"), both, strict=True)
    ]
    print_table(("pictures", "claims", "number", *VERDICTS), rows)
    print("\nCalibration on the real pictures")
    print_calibration(found[0][1] + found[1][1], found[0][2] + found[1][2])
    print(f"\n{seconds_a_picture(data):.2f} CPU-seconds a picture")


if __name__ == "__main__":
    main()
