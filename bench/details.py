"""Measures ``match_details`` on images that nothing was fitted on. ``python -m bench.details``.

Name some parts to run only those. Answers are cached, so a second run takes little time.
"""

import argparse
import functools
import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from bench import contrasts, truth
from bench.coco import Coco
from bench.contrasts import Contrast
from bench.corpora import parser_for
from bench.detail_judges import IsThere, judge_files, percent
from bench.hallucinations import Judged, print_hallucinations, print_outcomes, whole_captions
from capvet.cli.terminal import print_table
from capvet.models.details.loading import with_details
from capvet.models.evaluation.edits import edited_spans, is_located
from capvet.models.validators import Validator, load_validator
from capvet.schemas.results.score_summary import MATCH_THRESHOLD

#: Figure 5 of "Image Caption Validation" is of a black cat before flower pots in a garden, and of
#: a red bridge by day. Neither picture is at hand, so these keep its forms for two that are.
PROBES = {
    "000000001675.jpg": [
        ("object", "cat", "bridge"),
        ("similar object", "laptop", "dog"),
        ("colour", "black cat", "green cat"),
        ("position", "cat behind a laptop", "cat in front of a laptop"),
        ("context", "cat indoors", "cat on a highway"),
        ("count", "one cat", "two cats"),
    ],
    "000000047828.jpg": [
        ("object", "bridge", "cat"),
        ("similar object", "boat", "tunnel"),
        ("colour", "blue bridge", "green bridge"),
        ("position", "bridge above the water", "bridge under the water"),
        ("context", "bridge during the night", "bridge during the day"),
        ("count", "one bridge", "five bridges"),
    ],
}


def outcomes(chosen: Sequence[Contrast], validator: Validator) -> pd.DataFrame:
    """A row for each contrast, with both verdicts."""
    found = judge_files(validator, [(c.image, text) for c in chosen for text in (c.true, c.false)])
    rows = []
    for each in chosen:
        true, false = found[each.image, each.true], found[each.image, each.false]
        claims = false.match_claims or ()
        weakest = min(claims, key=lambda claim: claim.probability, default=None)
        old = [each.true[start:end].lower() for start, end in edited_spans(each.false, each.true)]
        located = is_located(claims, each.edits)
        rows.append(
            {
                "image": each.image.name,
                "caption": each.true,
                "kind": each.kind,
                "true": true.match if true.match_details is None else true.match_details,
                "false": false.match if false.match_details is None else false.match_details,
                "located": located if each.edits and false.match_claims is not None else np.nan,
                "seen": bool(
                    located
                    and weakest
                    and weakest.seen
                    and weakest.seen in " ".join(old).replace("grey", "gray").split()
                ),
            }
        )
    table = pd.DataFrame(rows).astype({"located": float})
    return table.assign(
        caught=table["false"] < MATCH_THRESHOLD, wins=table["true"] > table["false"]
    )


def figures(table: pd.DataFrame, kinds_alike: bool) -> dict[str, float]:
    """With ``kinds_alike`` each kind of negative counts the same, and else each negative does."""
    kept = (table.drop_duplicates(["image", "caption"])["true"] >= MATCH_THRESHOLD).mean()
    columns = ["caught", "wins", "located"]
    mean = (table.groupby("kind")[columns].mean() if kinds_alike else table[columns]).mean()
    return {
        "balanced accuracy": (kept + mean["caught"]) / 2,
        "true kept": kept,
        "false caught": mean["caught"],
        "true beats false": mean["wins"],
        "weakest on the edit": mean["located"],
    }


def interval(table: pd.DataFrame, kinds_alike: bool) -> str:
    """Of balanced accuracy, with the images resampled."""
    images, rng = [rows for _, rows in table.groupby("image")], random.Random(0)
    draws = []
    for _ in range(200):
        drawn = rng.choices(images, k=len(images))
        again = pd.concat(drawn).assign(image=np.repeat(range(len(drawn)), list(map(len, drawn))))
        draws.append(figures(again, kinds_alike)["balanced accuracy"])
    return " to ".join(f"{100 * bound:.0f}" for bound in np.percentile(draws, [2.5, 97.5]))


def print_contrasts(
    title: str, chosen: Sequence[Contrast], kinds_alike: bool = False
) -> pd.DataFrame:
    match = load_validator()
    judges = {"match": match, "Is there a C?": IsThere(), "match_details": with_details(match)}
    tables = {name: outcomes(chosen, judge) for name, judge in judges.items()}
    rows = {name: figures(table, kinds_alike) for name, table in tables.items()}
    details = tables["match_details"]
    print(f"\n{title}: {len(chosen):,} negatives of {details['image'].nunique():,} images")
    print_table(
        ("", *rows["match"], "95% of balanced"),
        (
            (name, *map(percent, row.values()), interval(tables[name], kinds_alike))
            for name, row in rows.items()
        ),
    )
    print_table(
        ("kind", "negatives", *rows["match"]),
        (
            (kind, len(table), *map(percent, figures(table, False).values()))
            for kind, table in details.groupby("kind")
        ),
    )
    return details


class Bench:
    """Each public method is a part."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._args, self._data = args, args.data
        self._details = with_details(load_validator())

    @functools.cached_property
    def _pairs(self) -> pd.DataFrame:
        if self._args.pairs:
            return pd.read_parquet(self._args.pairs)
        return contrasts.flickr8k_pairs(self._data)

    @functools.cached_property
    def _crafted(self) -> list[Contrast]:
        return contrasts.crafted(self._data, self._pairs, "dev", self._args.each)

    @functools.cached_property
    def _sugarcrepe(self) -> list[Contrast]:
        return contrasts.sugarcrepe(self._data, slice(self._args.images))

    def crafted(self) -> None:
        table = print_contrasts("Crafted negatives, Flickr8k", self._crafted, kinds_alike=True)
        colours = table[table["kind"] == "color"]
        print(
            f"A colour edit is found, and `seen` is the original: {percent(colours['seen'].mean())}"
        )

    def sugarcrepe(self) -> None:
        print_contrasts("SugarCrepe", self._sugarcrepe)

    def valse(self) -> None:
        print_contrasts("VALSE", contrasts.valse(self._data, slice(self._args.images)))

    def five(self) -> None:
        """An image's five true captions as one text, and the same with one of them made false."""
        chosen = contrasts.in_a_row(self._pairs, self._crafted, self._args.fives)
        found = judge_files(
            self._details, [(c.image, t) for c in chosen for t in (c.true, c.false)]
        )
        rows = [
            (
                (found[each.image, each.true].match_details or 0) >= MATCH_THRESHOLD,
                (found[each.image, each.false].match_details or 0) < MATCH_THRESHOLD,
                is_located(found[each.image, each.false].match_claims or (), each.edits),
            )
            for each in chosen
        ]
        print(f"\nFive captions in a row: {len(rows)} images")
        header = ("true kept", "one false: caught", "one false: weakest claim on the edit")
        print_table(header, [list(map(percent, np.mean(rows, axis=0)))])

    def probes(self) -> None:
        for name, probes in PROBES.items():
            image = self._data / "coco/val2017" / name
            found = judge_files(
                self._details, [(image, text) for _, *both in probes for text in both]
            )
            cells = {
                text: (text, f"{verdict.match:.2f}", f"{verdict.match_details:.2f}")
                for (_, text), verdict in found.items()
            }
            print(f"\nProbes of {name}")
            print_table(
                ("focus", "true", "match", "details", "false", "match", "details"),
                [(focus, *cells[true], *cells[false]) for focus, true, false in probes],
            )

    def machine(self) -> None:
        coco = Coco.read(self._data)
        print_hallucinations(coco, self._judged(truth.descriptions(self._data, coco, "measuring")))

    def statements(self) -> None:
        corpora = {
            "where things are, model-labelled": truth.positions(self._data, "measuring"),
            "whether a thing is there, RePOPE": truth.objects(self._data),
        }
        print("\nSingle statements")
        print_outcomes({name: whole_captions(self._judged(rows)) for name, rows in corpora.items()})

    def _judged(self, rows: Sequence[truth.Labelled]) -> Judged:
        found = judge_files(self._details, [(row.image, row.caption) for row in rows])
        return [(row, found[row.image, row.caption]) for row in rows]


def main() -> None:
    parts = [name for name in vars(Bench) if not name.startswith("_")]
    parser = parser_for(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--each", type=int, default=40, help="crafted negatives of each kind")
    parser.add_argument("--images", type=int, default=100, help="of SugarCrepe's, and of VALSE's")
    parser.add_argument("--fives", type=int, default=50, help="images for five captions in a row")
    parser.add_argument("--pairs", type=Path, help="Flickr8k's pairs, if they are built already")
    args = parser.parse_args()
    bench = Bench(args)
    for part in args.parts:
        getattr(bench, part)()


if __name__ == "__main__":
    main()
