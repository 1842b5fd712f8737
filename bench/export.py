"""The memory of ``capvet export`` as the rows grow: ``python -m bench.export``.

The folders repeat the scored examples without their features. Five rows share an image's name.
For the formats that hold pictures, the names go round ten tiny ones, which keeps the files small.
"""

import argparse
import dataclasses
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from PIL import Image

import capvet
from bench.jobs import measure
from capvet.cli.terminal import print_table
from capvet.folders.location import Location
from capvet.folders.manifest import Manifest
from capvet.folders.shards import read_shard, shard_name, write_shard

EXAMPLES = Path(__file__).parent.parent / "examples" / "captions.csv"
SHARD_ROWS, PICTURES = 50_000, 10
FEW_COLUMNS = ("--columns", "id,usefulness")
#: The name of ``--out``, and the other flags.
EXPORTS = {
    "parquet": ("out", "--best-per-image", "usefulness", "--unique-per-image"),
    "coco": ("out.json", *FEW_COLUMNS),
    "imagefolder": ("out", *FEW_COLUMNS),
    "webdataset": ("out", *FEW_COLUMNS),
}


def write_folder(scored: Location, folder: Location, rows: int, pictures: Path | None) -> None:
    examples = read_shard(scored / shard_name(0))
    examples = examples.select([name for name in examples.column_names if name[:2] != "f_"])
    for number, start in enumerate(range(0, rows, SHARD_ROWS)):
        at = np.arange(start, min(start + SHARD_ROWS, rows))
        images = at // 5 % (PICTURES if pictures else rows)
        shard = examples.take(at % len(examples))
        own = {"row_id": at, "id": at, "image": [f"{image}.jpg" for image in images]}
        for name, values in own.items():
            index = shard.schema.get_field_index(name)
            shard = shard.set_column(index, name, pa.array(values).cast(pa.string()))
        write_shard(folder / shard_name(number), shard)
    manifest = Manifest.load(scored)
    dataclasses.replace(manifest, shards=(), images=pictures and str(pictures)).write(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs=2, default=(200_000, 2_000_000))
    parser.add_argument("--formats", nargs="+", choices=EXPORTS, default=list(EXPORTS))
    args = parser.parse_args()
    lines = []
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        capvet.score(EXAMPLES, root / "scored")
        (root / "pictures").mkdir()
        for number in range(PICTURES):
            Image.new("L", (8, 8), number).save(root / "pictures" / f"{number}.jpg")
        for name in args.formats:
            (out, *flags), peaks = EXPORTS[name], []
            pictures = root / "pictures" if name in ("imagefolder", "webdataset") else None
            for rows in args.rows:
                work = root / "work"
                write_folder(Location.of(root / "scored"), Location.of(work / "in"), rows, pictures)
                cost = measure("export", work / "in", "--out", work / out, "--format", name, *flags)
                peaks.append(cost.megabytes)
                shutil.rmtree(work)
            lines.append((name, *(f"{peak:.0f}" for peak in peaks), f"{peaks[1] / peaks[0]:.2f}"))
    print_table(("format", *(f"MB at {rows:,} rows" for rows in args.rows), "ratio"), lines)


if __name__ == "__main__":
    main()
