"""Random crafted negatives beside their images: ``python -m bench.negatives_review``.

Whether a negative is false and grammatical takes a look. This draws the sample for one.
"""

import textwrap
from pathlib import Path

import pandas as pd
from PIL import Image, ImageDraw, ImageFont, ImageOps

from bench.corpora import parser_for
from bench.negatives import CORPORA, built
from capvet.schemas.pairs import CRAFTED_KINDS
from capvet.schemas.recipe import Recipe

IMAGES = {"flickr8k": "flickr8k/images", "coco": "coco/val2017"}
PER_KIND, ACROSS = 25, 5
WIDTH, PICTURE, TEXT = 380, 290, 95


def with_pictures(data: Path, work: Path, seed: int) -> pd.DataFrame:
    """The rows of both corpora whose image is at hand, with its ``path``."""
    parts = []
    for name, file in CORPORA.items():
        rows = built(data / file, work / name, Recipe(seed=seed))
        paths = {path.name: path for path in (data / IMAGES[name]).iterdir()}
        parts.append(rows.assign(path=rows.image.map(paths)).dropna(subset="path"))
    return pd.concat(parts)


def marked(caption: str, edits: list[dict]) -> str:
    for edit in reversed(edits):
        caption = (
            f"{caption[: edit['start']]}[{edit['old']} > {edit['new']}]{caption[edit['end'] :]}"
        )
    return caption


def sheet(rows: pd.DataFrame) -> Image.Image:
    page = Image.new("RGB", (ACROSS * WIDTH, PER_KIND // ACROSS * (PICTURE + TEXT)), "white")
    draw, font = ImageDraw.Draw(page), ImageFont.load_default(17)
    for number, row in enumerate(rows.itertuples()):
        left, top = number % ACROSS * WIDTH, number // ACROSS * (PICTURE + TEXT)
        with Image.open(row.path) as picture:
            page.paste(ImageOps.contain(picture.convert("RGB"), (WIDTH - 8, PICTURE)), (left, top))
        text = textwrap.fill(f"{number + 1}. {marked(row.caption, row.edits)}", 45)
        draw.multiline_text((left, top + PICTURE), text, "black", font, spacing=1)
    return page


if __name__ == "__main__":
    parser = parser_for(__doc__)
    parser.add_argument("work", type=Path, help="the folder for the datasets and the sheets")
    parser.add_argument("--seed", type=int, default=8, help="for the datasets and the sample")
    args = parser.parse_args()
    pool = with_pictures(args.data, args.work, args.seed)
    for kind in CRAFTED_KINDS:
        sample = pool[pool.kind == kind].sample(PER_KIND, random_state=args.seed)
        sheet(sample).save(args.work / f"{kind}.png")
