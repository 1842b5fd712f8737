"""Matching on a GPU, against a `transformers` script: ``python -m bench.gpu [--device D]``.

It needs `transformers`, and downloads nothing: the model is a SigLIP of the default one's size with
random weights, and the JPEGs and captions are generated. Each side is a whole command in bfloat16,
timed by the clock, and capvet's cache of embeddings is empty. It fails unless the two agree.
"""

import argparse
import io
import json
import math
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from PIL import Image

from bench.gpu_baseline import TOKENS
from capvet.cli.terminal import print_table
from capvet.cores import available_cores
from capvet.models.backends import devices
from capvet.models.backends.backend import Backend
from capvet.models.validators.calibrated import _OWN_LOGIT_SHORTFALL

COLOURS = ("red", "green", "blue", "white", "black", "brown", "yellow", "grey", "pink", "purple")
THINGS = ("dog", "cat", "bus", "boat", "kite", "horse", "chair", "table", "bird", "truck", "bench")
PLACES = ("field", "street", "garden", "room", "park", "yard", "market", "harbour")
#: So many pictures are made. Further files repeat these, with other bytes after the picture's end.
PICTURES = 256
FEW = 2
#: The mean gap between the two sides' logits may be this share of what a wrong picture makes.
MOST_GAP = 0.1


def write_model(folder: Path) -> None:
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers, processors
    from transformers import PreTrainedTokenizerFast, SiglipConfig, SiglipModel

    torch.manual_seed(0)
    model = SiglipModel(SiglipConfig(text_config={"bos_token_id": None, "eos_token_id": 1}))
    model.logit_scale.data.fill_(math.log(16))
    model.logit_bias.data.fill_(-_OWN_LOGIT_SHORTFALL)
    model.save_pretrained(folder)
    words = ["<pad>", "</s>", "<unk>", "a", "in", "beside", *COLOURS, *THINGS, *PLACES]
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing("$A </s>", None, [("</s>", 1)])
    wrapped = PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token="<pad>", model_max_length=TOKENS
    )
    wrapped.save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text('{"resample": 3}')


def jpeg(seed: int, size: Sequence[int]) -> bytes:
    """Noise at several scales, which takes about as many bytes as a photograph."""
    draw = np.random.default_rng(seed)
    pixels = draw.uniform(60, 200, 3)
    for cell, strength in ((160, 40), (32, 20), (8, 12), (2, 6)):
        grid = draw.normal(128, strength, (size[1] // cell + 1, size[0] // cell + 1, 3))
        layer = Image.fromarray(grid.clip(0, 255).astype(np.uint8)).resize(tuple(size))
        pixels = pixels + np.asarray(layer) - 128
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(
        file := io.BytesIO(), "JPEG", quality=90
    )
    return file.getvalue()


def write_pictures(folder: Path, count: int, size: Sequence[int]) -> list[str]:
    """Gives a line of JSON for each picture, with a caption that no other has."""
    folder.mkdir()
    made = [jpeg(seed, size) for seed in range(min(count, PICTURES))]
    parts, lines = (COLOURS, THINGS, COLOURS, THINGS, COLOURS, PLACES), []
    shape = tuple(map(len, parts))
    for number, choice in enumerate(random.Random(0).sample(range(math.prod(shape)), count)):
        (folder / f"{number}.jpg").write_bytes(made[number % PICTURES] + str(number).encode())
        words = (part[at] for part, at in zip(parts, np.unravel_index(choice, shape), strict=True))
        caption = "A {} {} beside a {} {} in a {} {}.".format(*words)
        lines.append(json.dumps({"image": f"{number}.jpg", "caption": caption}))
    print(f"{count:,} JPEGs of {size[0]} × {size[1]}, and {len(made[0]) / 1000:.0f} kB.")
    return lines


def seconds(command: Sequence[object], work: Path, lines: Sequence[str]) -> float:
    (work / "captions.jsonl").write_text("\n".join(lines))
    for file in (work / "cache").glob("embeddings.sqlite*"):
        file.unlink()
    started = time.perf_counter()
    done = subprocess.run([sys.executable, *map(str, command)], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return time.perf_counter() - started


def check_parity(work: Path) -> None:
    rows = pq.read_table(work / "out", columns=["image", "match"]).to_pandas()
    numbers = rows["image"].str.removesuffix(".jpg").astype(int).to_numpy()
    own, swapped = np.load(work / "logits.npy")[:, numbers] + _OWN_LOGIT_SHORTFALL
    match = rows["match"].to_numpy(float)
    gap, control = abs(np.log(match / (1 - match)) - own).mean(), abs(swapped - own).mean()
    print(f"The logits differ by {gap:.4f} on average. Another picture moves one by {control:.4f}.")
    if not gap < MOST_GAP * control:
        raise SystemExit("capvet and transformers disagree.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--pictures", type=int, default=40_000)
    parser.add_argument("--size", type=int, nargs=2, default=(640, 480), metavar=("WIDE", "HIGH"))
    parser.add_argument("--flags", default="", help="more of capvet's, as --flags='--encoders 2'")
    args = parser.parse_args()
    Backend(args.device, "bfloat16").require()
    print(f"On {devices.describe(args.device)}, with {available_cores()} cores.")
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        os.environ |= {"CAPVET_CACHE": str(work / "cache"), "HF_HUB_OFFLINE": "1"}
        write_model(work / "model")
        lines = write_pictures(work / "images", args.pictures, args.size)
        score = ["-m", "capvet", "score", work / "captions.jsonl", "--images", work / "images"]
        score += ["--validator", work / "model", "--out", work / "out", "--overwrite"]
        score += ["--device", args.device, "--precision", "bfloat16", *args.flags.split()]
        plain = ["-P", Path(__file__).with_name("gpu_baseline.py"), work, args.device]
        seconds(score, work, lines[:FEW])  # makes the table of words, which is done once
        timed = {
            name: (seconds(command, work, lines[:FEW]), seconds(command, work, lines))
            for name, command in {"transformers": plain, "capvet score --images": score}.items()
        }
        baseline = timed["transformers"][1]
        print_table(
            ("", f"s for {FEW}", "s for all", "pictures a second", "times as fast"),
            (
                (
                    name,
                    f"{few:.1f}",
                    f"{all:.1f}",
                    f"{len(lines) / all:.1f}",
                    f"{baseline / all:.2f}",
                )
                for name, (few, all) in timed.items()
            ),
        )
        check_parity(work)


if __name__ == "__main__":
    main()
