"""Benchmark of ``fix --unsafe`` on machine descriptions: ``python -m bench.unsafe_fixes``.

It scores the long descriptions of pictures that nothing was fitted on, fixes them, and holds the
classes that each names before and after against COCO's boxes. A class is gone only if every mention
of it is.
"""

import json
import random
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import pyarrow.parquet as pq

import capvet
from bench import truth
from bench.coco import Coco
from bench.corpora import parser_for
from bench.mentions import mentions
from capvet.cli.terminal import print_table
from capvet.schemas.columns.fixes import DETAIL_FIXES


def descriptions(data: Path, coco: Coco) -> list[dict]:
    """Those of the full-size pictures that the calibration was not fitted on."""
    held = {each.image.name for each in truth.descriptions(data, coco, "measuring")}
    rows = []
    for name in ("three-models", "llava-1.5", "minigpt4"):
        for row in map(json.loads, (data / f"machine/{name}.jsonl").read_bytes().splitlines()):
            image = row.get("image") or f"{row['image_id']:012}.jpg"
            rows.append(
                {"image": image, "model": row.get("model", name), "caption": row["caption"]}
            )
    full = {file.name for file in (data / "coco/full").iterdir()}
    return [row for row in rows if row["image"] in held & full]


def score(data: Path, coco: Coco, sample: int | None, folder: Path) -> Path:
    rows = descriptions(data, coco)
    if sample:
        images = sorted({row["image"] for row in rows})
        random.Random(0).shuffle(images)
        rows = sorted(rows, key=lambda row: images.index(row["image"]))[:sample]
    (corpus := folder / "machine.jsonl").write_text("\n".join(map(json.dumps, rows)))
    matching = capvet.Matching(images=data / "coco/full", details=True)
    capvet.score(corpus, folder / "scored", matching=matching)
    return folder / "scored"


def tally(boxed: set[str], row: dict) -> Counter[str]:
    before, after = (
        {each.name for each in mentions(row[name])} for name in ("original_caption", "caption")
    )
    return Counter(
        descriptions=1,
        absent=len(before - boxed),
        gone=len(before - boxed - after),
        present=len(before & boxed),
        kept=len(before & boxed & after),
        added=len(after - before - boxed),
        words=len(row["original_caption"].split()),
        words_left=len(row["caption"].split()),
    )


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / max(whole, 1):.0%})"


def show(boxed: set[str], row: dict) -> None:
    absent = {each.name for each in mentions(row["original_caption"])} - boxed
    print(f"{row['image']}  {row['model']}  absent: {', '.join(sorted(absent)) or 'none'}")
    for label, name in (("before", "original_caption"), ("after", "caption")):
        print(f"  {label}: {' '.join(row[name].split())}")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--scored", type=Path, help="their scores folder, if you have it already")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the scores and fixes")
    parser.add_argument("--sample", type=int, help="score only so many descriptions")
    parser.add_argument("--show", action="store_true", help="print those whose details changed")
    args = parser.parse_args()
    coco, totals = Coco.read(args.data), defaultdict[str, Counter[str]](Counter)
    with tempfile.TemporaryDirectory() as temporary:
        (folder := args.keep or Path(temporary)).mkdir(parents=True, exist_ok=True)
        scored = args.scored or score(args.data, coco, args.sample, folder)
        capvet.fix(scored, folder / "fixed", unsafe=True, running=capvet.Running(overwrite=True))
        rows = pq.read_table(folder / "fixed").to_pylist()
    for row in rows:
        totals[row.get("model", "")].update(tally(coco.objects[row["image"]], row))
        if args.show and any(fix["rule"] in DETAIL_FIXES for fix in row["fixes"]):
            show(coco.objects[row["image"]], row)
    totals["all"] = sum(totals.values(), Counter())
    print_table(
        ("model", "descriptions", "absent: gone", "present: kept", "absent: added", "words left"),
        (
            (
                model,
                total["descriptions"],
                share(total["gone"], total["absent"]),
                share(total["kept"], total["present"]),
                total["added"],
                f"{total['words_left'] / total['words']:.0%}",
            )
            for model, total in totals.items()
        ),
    )


if __name__ == "__main__":
    main()
