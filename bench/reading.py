"""What reading costs in each format: ``python -m bench.reading [--rows N] [--formats a,b]``.

Planning runs in the driver, so it limits what more workers can gain. Each format is read in a
process of its own, and compared with Python's ``csv`` module on the same rows.
"""

import argparse
import csv
import gzip
import json
import random
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from capvet.cli.terminal import print_table
from capvet.folders.location import Location
from capvet.schemas.settings import Reading
from capvet.sources import open_corpus, read_unit

WORDS = [
    "a",
    "the",
    "dog",
    "child",
    "red,",
    '"big"',
    "runs",
    "sits",
    "beside",
    "under",
    "café",
    "table",
    "street",
    "wooden",
    "two",
]


def records(rows: int) -> Iterator[tuple[int, str, str]]:
    draw = random.Random(0)
    captions = [" ".join(draw.choices(WORDS, k=11)) for _ in range(10_000)]
    return ((i, f"{i // 5:012d}.jpg", f"{captions[i % 10_000]} {i}") for i in range(rows))


def write_csv(path: Path, rows: int) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "image", "caption"])
        writer.writerows(records(rows))


def write_gzip(path: Path, rows: int) -> None:
    with path.with_name("csv").open("rb") as plain, gzip.open(path, "wb", 1) as packed:
        shutil.copyfileobj(plain, packed)


def write_parquet(path: Path, rows: int) -> None:
    pq.write_table(pyarrow.csv.read_csv(path.with_name("csv")), path)


def write_jsonl(path: Path, rows: int) -> None:
    with path.open("w") as file:
        for number, image, caption in records(rows):
            print(json.dumps({"id": number, "image": image, "caption": caption}), file=file)


def write_coco(path: Path, rows: int) -> None:
    with path.open("w") as file:
        file.write('{"images": [')
        for i in range(rows // 5 + 1):
            file.write("," * (i > 0) + json.dumps({"id": i, "file_name": f"{i:012d}.jpg"}))
        file.write('], "annotations": [')
        for i, _, caption in records(rows):
            file.write(
                "," * (i > 0) + json.dumps({"id": i, "image_id": i // 5, "caption": caption})
            )
        file.write("]}")


WRITERS: dict[str, Callable[[Path, int], None]] = {
    "csv": write_csv,
    "gzip": write_gzip,
    "parquet": write_parquet,
    "jsonl": write_jsonl,
    "coco": write_coco,
}


def measure(path: Path) -> tuple[int, float, float, float]:
    """Rows, the CPU-seconds to plan and to read, and the peak memory in MB (on Linux)."""
    pa.array([""])  # the first call imports pandas
    started = time.process_time()
    units = open_corpus([path], Reading()).units(Location.of(path.parent / "scratch"))
    planned = time.process_time()
    rows = sum(len(batch.rows) for unit in units for batch in read_unit(unit))
    peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return rows, planned - started, time.process_time() - planned, int(peak[0]) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--formats", default=",".join(WRITERS))
    args = parser.parse_args()
    table = []
    with tempfile.TemporaryDirectory() as folder:
        write_csv(plain := Path(folder, "csv"), args.rows)
        started = time.process_time()
        with plain.open(encoding="utf-8", newline="") as file:
            sum(1 for _ in csv.DictReader(file))
        baseline = time.process_time() - started
        for name in args.formats.split(","):
            if not (path := Path(folder, name)).exists():
                WRITERS[name](path, args.rows)
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                rows, plan, read, peak = pool.submit(measure, path).result()
            figures = (f"{rows / plan:,.0f}", f"{rows / read:,.0f}", f"{read / baseline:.1f}")
            table.append((name, f"{rows:,}", *figures, f"{peak:.0f}"))
    header = ("format", "rows", "planned/CPU-s", "read/CPU-s", "read ÷ DictReader", "peak MB")
    print_table(header, table)


if __name__ == "__main__":
    main()
