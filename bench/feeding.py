"""How fast a job feeds its model: ``python -m bench.feeding [--only PART]``.

The model is a tiny SigLIP that takes pictures of the real one's size, so nearly all the time is
the code around it. The command is the default ``capvet score --images``, text model and report
included, on an empty cache. A picture is a 1600 × 1200 mosaic of COCO photographs at their own
resolution, and has one caption of its own. A job on 256 pictures stands for the start-up.
"""

import contextlib
import json
import os
import random
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import numpy as np
from PIL import Image

from bench.corpora import corpus, parser_for
from bench.jobs import Cost, measure
from capvet.cli.terminal import print_table
from capvet.folders.location import Location
from capvet.models.backends.backend import Backend
from capvet.models.backends.network import Network
from capvet.models.pretrained.siglip.config import GRID
from capvet.models.validators import judge_stored, load_validator
from capvet.pictures.facts import HashingStore

TINY_SIGLIP = Path(__file__).parent.parent / "tests/tiny_siglip.py"
WIDTH, HEIGHT, TILE, QUALITY = 1600, 1200, 400, 85
SIDE, PATCH = 224, 16
#: So many are made. Further files repeat these, with other bytes after the picture's end.
MOSAICS = 64
#: Enough for a job to load all that it loads once, and to fill its report with thumbnails.
FEW = 256

#: It has the filter that the model asks for.
PLAIN_SCRIPT = f"""
import sys, time
from PIL import Image
started = time.process_time()
for name in sys.stdin.read().splitlines():
    Image.open(name).convert("RGB").resize(({SIDE}, {SIDE}), Image.Resampling.BILINEAR)
print(time.process_time() - started)
"""


@dataclass(frozen=True)
class Workload:
    folder: Path
    captions: list[str]

    @classmethod
    def make(cls, folder: Path, data: Path, count: int) -> "Workload":
        (folder / "model").mkdir()
        runpy.run_path(str(TINY_SIGLIP))["write_tiny_siglip"](
            folder / "model", side=SIDE, patch=PATCH
        )
        (folder / "images").mkdir()
        rng, photos = random.Random(0), sorted((data / "coco/full").iterdir())
        tiles = [each for each in map(Image.open, photos) if min(each.size) >= TILE]
        for number in range(count):
            file = folder / f"images/{number}.jpg"
            if number < MOSAICS:
                _mosaic(tiles, rng).save(file, quality=QUALITY)
            else:
                first = file.with_stem(str(number % MOSAICS))
                file.write_bytes(first.read_bytes() + str(number).encode())
        captions = sorted({" ".join(each.lower().split()) for each in corpus(data, "coco")})
        return cls(folder, [each.capitalize() for each in rng.sample(captions, count)])

    def files(self, count: int) -> list[Path]:
        return [self.folder / f"images/{number}.jpg" for number in range(count)]

    def score(self, count: int) -> Cost:
        rows = zip(self.files(count), self.captions, strict=False)
        lines = (json.dumps({"image": file.name, "caption": text}) for file, text in rows)
        (file := self.folder / "captions.jsonl").write_text("\n".join(lines))
        self.cache.unlink(missing_ok=True)
        where = ("--images", self.folder / "images", "--out", self.folder / "out", "--overwrite")
        with (self.folder / "log").open("w") as log:
            model = ("--validator", self.folder / "model", "--device", "cpu")
            return measure("score", file, *where, *model, stderr=log)

    def beyond_start_up(self, count: int) -> Cost:
        """What ``count - FEW`` pictures add."""
        few, many = self.score(FEW), self.score(count)
        return Cost(*(whole - start for whole, start in zip(many, few, strict=True)))

    @property
    def cache(self) -> Path:
        return self.folder / "cache/embeddings.sqlite"


def _mosaic(photos: list[Image.Image], rng: random.Random) -> Image.Image:
    picture = Image.new("RGB", (WIDTH, HEIGHT))
    for top in range(0, HEIGHT, TILE):
        for left in range(0, WIDTH, TILE):
            photo = rng.choice(photos)
            x, y = (rng.randint(0, size - TILE) for size in photo.size)
            picture.paste(photo.crop((x, y, x + TILE, y + TILE)), (left, top))
    return picture


def plain_pillow(files: list[Path], spare_blocks: int) -> float:
    """CPU-seconds of `PLAIN_SCRIPT`. With spare blocks, Pillow reuses a picture's memory."""
    command = [sys.executable, "-c", PLAIN_SCRIPT]
    settings = os.environ | {"PILLOW_BLOCKS_MAX": str(spare_blocks)}
    names = "\n".join(map(str, files))
    return float(subprocess.check_output(command, input=names, text=True, env=settings))


@contextlib.contextmanager
def pinned(cores: int) -> Iterator[None]:
    """This process and its children run on so many cores."""
    allowed = os.sched_getaffinity(0)
    if len(allowed) < cores:
        raise SystemExit(f"This part needs {cores} cores, and has {len(allowed)}.")
    os.sched_setaffinity(0, sorted(allowed)[:cores])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def by_cpu(work: Workload, count: int, rounds: int) -> None:
    files = work.files(count)[FEW:]
    timers: dict[str, Callable[[], float]] = {
        "plain Pillow": lambda: plain_pillow(files, spare_blocks=0),
        "Pillow, reusing its memory": lambda: plain_pillow(files, spare_blocks=8),
        "score --images": lambda: work.beyond_start_up(count).cpu_seconds,
    }
    runs = [[1000 * timer() / len(files) for timer in timers.values()] for _ in range(rounds)]
    medians = list(map(statistics.median, zip(*runs, strict=True)))
    rows = [
        (name, f"{ms:.1f}", f"{ms / medians[-1]:.2f}")
        for name, ms in zip(timers, medians, strict=True)
    ]
    print_table(("", "CPU-ms a picture", "score is so many times as fast"), rows)


def by_cores(work: Workload, count: int, rounds: int) -> None:
    seconds: dict[int, list[float]] = {1: [], 2: []}
    for _ in range(rounds):
        for cores, found in seconds.items():
            with pinned(cores):
                found.append(work.beyond_start_up(count).seconds)
    rates = {cores: (count - FEW) / statistics.median(all) for cores, all in seconds.items()}
    rows = [(cores, f"{rate:.0f}", f"{rate / rates[1]:.2f}") for cores, rate in rates.items()]
    print_table(("cores", "pictures a second", "speed-up"), rows)


def by_pictures(work: Workload, count: int, rounds: int) -> None:
    peaks = {size: work.score(size).megabytes for size in (count // 3, count)}
    rows = [(n, f"{peak:.0f}", f"{peak / peaks[count // 3]:.2f}") for n, peak in peaks.items()]
    print_table(("pictures", "peak MB", "ratio"), rows)


def by_threads(work: Workload, count: int, rounds: int) -> None:
    """The default validator with a GPU's batches, and towers that return at once."""
    rows = np.random.default_rng(0).normal(0, 0.036, (512, 1 + GRID**2, 768)).astype(np.float32)

    def at_once(_: object, **inputs: np.ndarray) -> dict[str, np.ndarray]:
        found = rows[: len(inputs["images"])] if "images" in inputs else rows[:, :1]
        found = found[: len(inputs.get("texts", found))]
        return {"vectors": found, "states": found}

    def costs(part: slice) -> tuple[float, float]:
        names = [file.name for file in work.files(count)[part]]
        store = HashingStore(Location.of(work.folder / "images"))
        whole, own = time.process_time(), time.thread_time()
        judge_stored(validator, store, names, work.captions[part])
        spent = time.process_time() - whole, time.thread_time() - own
        return 1000 * (spent[0] - spent[1]) / len(names), 1000 * spent[1] / len(names)

    with patch.object(Backend, "is_gpu", True), patch.object(Network, "__call__", at_once):
        validator = load_validator(None, Backend("cpu"))
        costs(slice(FEW))
        decoding, serial = costs(slice(FEW, count))
    figures = [("on all cores", f"{decoding:.1f}"), ("on the model's thread", f"{serial:.2f}")]
    print_table(("around a model that costs nothing", "CPU-ms a picture"), figures)


PARTS = {"cpu": by_cpu, "cores": by_cores, "memory": by_pictures, "threads": by_threads}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--only", choices=PARTS, help="run one part")
    parser.add_argument("--pictures", type=int, default=3000)
    parser.add_argument("--rounds", type=int, default=3, help="of which the median counts")
    args = parser.parse_args()
    os.environ.pop("OMP_NUM_THREADS", None)
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["CAPVET_CACHE"] = f"{temporary}/cache"
        work = Workload.make(Path(temporary), args.data, args.pictures)
        size = statistics.mean(file.stat().st_size for file in work.files(MOSAICS))
        print(f"{args.pictures} JPEGs of {size / 1000:.0f} kB on average.")
        work.score(FEW)  # converts the models
        for part in [args.only] if args.only else PARTS:
            PARTS[part](work, args.pictures, args.rounds)


if __name__ == "__main__":
    main()
