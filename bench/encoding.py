"""Where a matching job's time and memory go: ``python -m bench.encoding [--images N]``.

It scores COCO's captions of N images, with an empty cache and then again. A job on one image
measures the start-up: the imports, and loading and compiling the towers.
"""

import argparse
import os
import re
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from bench.coco import Coco
from bench.jobs import measure
from capvet.cli.terminal import print_table
from capvet.models.cache import EmbeddingCache
from capvet.models.engine.checkpoint import Checkpoint
from capvet.models.siglip.config import DEFAULT_MODEL, SIGLIP
from capvet.models.siglip.encoder import Encoder

_ENCODED = re.compile(r"Encoded (\d+) images and (\d+) texts .* in ([\d.]+) s")


class Run(NamedTuple):
    seconds: float
    megabytes: float
    images: float
    texts: float
    seconds_encoding: float


def run(coco: Coco, images: Sequence[str], out: Path, cache: Path, encoders: int = 1) -> Run:
    corpus, messages = coco.write_corpus(images, out.with_suffix(".jsonl")), out.with_suffix(".log")
    flags = ["--images", coco.folder, "--out", out, "--encoders", encoders]
    os.environ["CAPVET_CACHE"] = str(cache)
    with messages.open("w") as stderr:
        cost = measure("score", corpus, *flags, stderr=stderr)
    said = _ENCODED.search(messages.read_text())
    return Run(*cost, *map(float, said.groups() if said else (0, 0, 0)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--images", type=int, default=100)
    args = parser.parse_args()
    coco = Coco.read(args.data)
    images = coco.for_fitting[: args.images]
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        runs = {
            "start-up": run(coco, images[:1], work / "start", work / "cache-0"),
            "empty cache": run(coco, images, work / "cold", work / "cache-1"),
            "second run": run(coco, images, work / "warm", work / "cache-1"),
            "two encoders": run(coco, images, work / "two", work / "cache-2", encoders=2),
        }
    print_table(
        ("job", "seconds", "peak MB", "images encoded", "texts encoded", "seconds encoding"),
        ((name, *(f"{figure:.0f}" for figure in figures)) for name, figures in runs.items()),
    )
    start, cold = runs["start-up"], runs["empty cache"]
    share = (cold.seconds_encoding - start.seconds_encoding) / (cold.seconds - start.seconds)
    print(f"Beyond start-up, {share:.0%} of the job's time is spent in the encoders.")
    print_speeds(coco, images)


def print_speeds(coco: Coco, images: Sequence[str]) -> None:
    """Each tower alone, once it is compiled."""
    with tempfile.TemporaryDirectory() as temporary:
        encoder = Encoder(
            Checkpoint.find(DEFAULT_MODEL, SIGLIP),
            EmbeddingCache(Path(temporary, "cache"), 0),
            "float32",
        )
        files = [(coco.folder / name).read_bytes() for name in images[:20]]
        texts = [text for name in images[:20] for text in coco.captions[name][:4]]
        for name, encode, items in (
            ("images", encoder.images, files),
            ("texts", encoder.texts, texts),
        ):
            encode(items[:1])
            wall, cpu = time.perf_counter(), time.process_time()
            encode(items)
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            print(f"{name}: {len(items) / wall:.2f} a second, {len(items) / cpu:.2f} a CPU-second")


if __name__ == "__main__":
    main()
