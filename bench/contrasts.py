"""The true and false captions that the details are fitted on, and the others that measure them."""

import random
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

import capvet
from bench.corpora import read_csv
from capvet.folders.location import Location
from capvet.models.evaluation.edits import Span, edited_spans
from capvet.negatives.corpus.normalize import normalize
from capvet.schemas.columns.pairs import CRAFTED_KINDS
from capvet.sources.sugarcrepe import read_sugarcrepe, sugarcrepe_files


class Contrast(NamedTuple):
    """A true caption of an image, and a false one that was made from it."""

    image: Path
    true: str
    false: str
    kind: str
    #: In ``false``.
    edits: Sequence[Span]

    @classmethod
    def of(cls, image: Path, true: str, false: str, kind: str) -> "Contrast":
        return cls(image, true, false, kind, edited_spans(true, false))


def flickr8k_pairs(data: Path) -> pd.DataFrame:
    """The rows that `capvet build` makes of all of Flickr8k."""
    with tempfile.TemporaryDirectory() as work:
        capvet.build(
            data / "flickr8k/Flickr8k.token.txt", f"{work}/pairs", scoring=capvet.Scoring(fast=True)
        )
        return pd.read_parquet(f"{work}/pairs")


def crafted(data: Path, pairs: pd.DataFrame, split: str, each: int) -> list[Contrast]:
    """Up to ``each`` negatives of every kind, of different images of Flickr8k's ``split``.

    Images are dear, so the rarest kind chooses first, and the others take its images if they can.
    """
    folder = data / "flickr8k/images"
    listed = (data / f"flickr8k/Flickr_8k.{split}Images.txt").read_text().split()
    present = {file.name for file in folder.iterdir()}.intersection(listed)
    negatives = pairs[pairs["image"].isin(present) & pairs["kind"].isin(CRAFTED_KINDS)].sort_values(
        ["image", "row_id"]
    )
    chosen: list[Contrast] = []
    for kind in reversed(negatives["kind"].value_counts().index):
        rows = negatives[negatives["kind"] == kind].drop_duplicates("image")
        is_new = ~rows["image"].isin({contrast.image.name for contrast in chosen})
        chosen += [
            Contrast(
                folder / row.image,
                row.source_caption,
                row.caption,
                kind,
                [(edit["start"], edit["end"]) for edit in row.edits],
            )
            for row in rows.iloc[is_new.argsort(kind="stable")].head(each).itertuples()
        ]
    return chosen


def in_a_row(pairs: pd.DataFrame, chosen: Sequence[Contrast], count: int) -> list[Contrast]:
    """For some images their five true captions as one text, and that with one made false."""
    captions = pairs[pairs["label"]].groupby("image")["caption"].agg(list)
    shuffled = random.Random(0).sample(chosen, len(chosen))
    joined = []
    for each in list({each.image: each for each in shuffled}.values())[:count]:
        sentences = [f"{normalize(text).rstrip('. ')}." for text in captions[each.image.name]]
        at = captions[each.image.name].index(each.true)
        before = " ".join([*sentences[:at], ""])
        false = before + " ".join([f"{each.false.rstrip('. ')}.", *sentences[at + 1 :]])
        edits = [(len(before) + start, len(before) + end) for start, end in each.edits]
        joined.append(Contrast(each.image, " ".join(sentences), false, each.kind, edits))
    return joined


def sugarcrepe(data: Path, images: slice) -> list[Contrast]:
    """All the items of some of its images, which are in the order of their names."""
    items = read_sugarcrepe(sugarcrepe_files(Location.of(data / "sugarcrepe"))).to_pylist()
    return _of_coco(data, items, images)


def valse(data: Path, images: slice) -> list[Contrast]:
    """As for SugarCrepe."""
    return _of_coco(data, read_csv(data / "valse.csv"), images)


def _of_coco(data: Path, items: Sequence[dict[str, str]], images: slice) -> list[Contrast]:
    folder, chosen = data / "coco/val2017", sorted({item["image"] for item in items})[images]
    return [
        Contrast.of(folder / item["image"], item["caption"], item["negative"], item["kind"])
        for item in items
        if item["image"] in chosen
    ]
