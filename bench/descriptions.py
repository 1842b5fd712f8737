"""Figures', textbooks' and machines' descriptions, and the labels of a sample of them."""

import json
from functools import cache
from pathlib import Path

import numpy as np

from bench.corpora import OWN_DATA, Labelled, corpus, read_csv
from capvet.ncam.holdout import is_held_out
from capvet.schemas.guidelines import GUIDELINES

#: Each corpus's file, and the field that holds its text.
FILES = {
    "figures": ("descriptions/figures.jsonl", "alt_text"),
    "textbook": ("descriptions/textbook.jsonl", "alt_text"),
    "llava": ("machine/llava-1.5.jsonl", "caption"),
    "minigpt4": ("machine/minigpt4.jsonl", "caption"),
    "blip": ("machine/blip.json", "caption"),
    "blip2": ("machine/blip2.json", "caption"),
    "thumb": ("machine/thumb.jsonl", "hyp"),
}
#: No rule or weight comes from this corpus, so it shows how the scorer does on a new source.
UNSEEN = "minigpt4"


@cache
def records(data: Path, name: str) -> list[dict]:
    path = data / FILES[name][0]
    text = path.read_text(encoding="utf-8")
    return json.loads(text if path.suffix == ".json" else f"[{text.strip().replace(chr(10), ',')}]")


@cache
def texts(data: Path, name: str) -> list[str]:
    """The descriptions of any corpus, in the order of its file."""
    if name not in FILES:
        return corpus(data, name)
    return [record[FILES[name][1]] for record in records(data, name)]


def part_of(name: str, text: str) -> str:
    return "held-out" if name == UNSEEN or is_held_out(text) else "tuning"


def labelled_descriptions(data: Path, part: str) -> dict[str, Labelled]:
    """The model-labelled descriptions that are in ``part``, by corpus."""

    def label(row: dict[str, str], name: str) -> float:
        return np.nan if name in row["borderline"].split() else name in row["violates"].split()

    samples: dict[str, list[tuple[str, list[float]]]] = {}
    for row in read_csv(OWN_DATA / "description_labels.csv"):
        text = texts(data, row["corpus"])[int(row["record"]) - 1]
        if part_of(row["corpus"], text) == part:
            labels = [label(row, name) for name in GUIDELINES]
            samples.setdefault(row["corpus"], []).append((text, labels))
    return {
        name: Labelled([text for text, _ in rows], np.array([each for _, each in rows], float).T)
        for name, rows in samples.items()
    }
