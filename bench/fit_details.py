"""Fits the shipped calibration with ``capvet train details``: ``python -m bench.fit_details``.

It learns from real machine descriptions, statements on where things are, capvet's crafted negatives
on Flickr8k's training images, and SugarCrepe's on its last images. Flickr8k's captions come five in
a row too, or it would learn that every long text invents. ``bench.details`` measures on none of
these pictures.
"""

import json
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from bench import contrasts, truth
from bench.coco import Coco
from bench.contrasts import Contrast
from bench.corpora import parser_for
from bench.truth import Labelled
from capvet.cli.main import main as capvet
from capvet.models.details.calibration import CALIBRATION_FILE, SHIPPED


def labelled(chosen: Sequence[Contrast]) -> Iterator[Labelled]:
    yield from dict.fromkeys(Labelled(each.image, each.true, True) for each in chosen)
    yield from (Labelled(each.image, each.false, False, each.edits) for each in chosen)


def write_table(rows: Sequence[Labelled], data: Path, file: Path) -> Path:
    records = (
        {
            "image": str(row.image.relative_to(data)),
            "caption": row.caption,
            "label": row.is_true,
            "false_spans": [{"start": start, "end": end} for start, end in row.false_spans],
        }
        for row in rows
    )
    file.write_text("\n".join(map(json.dumps, records)))
    return file


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--each", type=int, default=70, help="crafted negatives of each kind")
    parser.add_argument("--images", type=int, default=110, help="of SugarCrepe's")
    parser.add_argument("--fives", type=int, default=90, help="images for five captions in a row")
    parser.add_argument("--pairs", type=Path, help="Flickr8k's pairs, if they are built already")
    args = parser.parse_args()
    data = args.data
    pairs = pd.read_parquet(args.pairs) if args.pairs else contrasts.flickr8k_pairs(data)
    described = truth.descriptions(data, Coco.read(data), "fitting")
    crafted = contrasts.crafted(data, pairs, "train", args.each)
    corpora = {
        "descriptions": [each for each in described if each.is_certain],
        "positions": truth.positions(data, "fitting"),
        "crafted": [*labelled(crafted)],
        "five-in-a-row": [*labelled(contrasts.in_a_row(pairs, crafted, args.fives))],
        "sugarcrepe": [*labelled(contrasts.sugarcrepe(data, slice(-args.images, None)))],
    }
    with tempfile.TemporaryDirectory() as work:
        files = (write_table(rows, data, Path(work, f"{n}.jsonl")) for n, rows in corpora.items())
        flags = ("--images", data, "--from-scratch", "--out", out := Path(work, "out"))
        if status := capvet(["train", "details", *map(str, (*files, *flags))]):
            raise SystemExit(status)
        shutil.copyfile(out / CALIBRATION_FILE, SHIPPED)


if __name__ == "__main__":
    main()
