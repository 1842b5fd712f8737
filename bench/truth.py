"""Real descriptions with their false words, and statements on where things are.

Both are model-labelled, in ``data/truth``. For a thing of COCO's classes, COCO's boxes decide.
Every third picture is kept from fitting.
"""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from bench.coco import Coco
from bench.corpora import read_csv
from bench.labels import text_hash
from bench.mentions import mentions
from capvet.models.evaluation.edits import Span, overlaps

LABELS = Path(__file__).with_name("data") / "truth"
MODELS = ("three-models", "llava-1.5", "minigpt4")

_DENIED = re.compile(r"\b(?:no|without) [^.,]*$")
_LINK = re.compile(r"\b(?:is|are|contains?)\b.*(?= the )")
_COUNTED = re.compile(
    r"(?i)\b((?:(?:another|other|more|several|few|multiple|two|three|four|five|six) )+)$"
)

Part = Literal["fitting", "measuring", "all"]


class Labelled(NamedTuple):
    image: Path
    caption: str
    is_true: bool
    false_spans: Sequence[Span] = ()
    #: The labeller could not tell these.
    unsure_spans: Sequence[Span] = ()

    @property
    def is_certain(self) -> bool:
        """Whether ``is_true`` is."""
        return not (self.is_true and self.unsure_spans)


def descriptions(data: Path, coco: Coco, part: Part) -> list[Labelled]:
    """The long machine descriptions whose pictures are at hand."""
    marks = {row["text"]: row for row in _lines(LABELS / "descriptions.jsonl")}
    found = []
    for row in (row for model in MODELS for row in _lines(data / f"machine/{model}.jsonl")):
        name, text = row.get("image") or f"{row['image_id']:012}.jpg", row["caption"]
        if (coco.folder / name).exists():
            false, unsure = _spans(text, marks[text_hash(text)], coco.objects[name])
            found.append(Labelled(picture(data, name), text, not false, false, unsure))
    return _of_part(found, part)


def positions(data: Path, part: Part) -> list[Labelled]:
    """Such as "The cat is behind the laptop.", of which half are true."""
    found = []
    for row in read_csv(LABELS / "positions.csv"):
        text, is_true = row["caption"], row["label"] == "true"
        link = [] if is_true else [each.span() for each in _LINK.finditer(text)]
        found.append(Labelled(picture(data, row["image"]), text, is_true, link))
    return _of_part(found, part)


def objects(data: Path) -> list[Labelled]:
    """RePOPE's statements that a thing is there. People labelled these, and none is fitted on."""
    rows = _lines(data / "truth/objects.jsonl")
    return [Labelled(picture(data, row["image"]), row["caption"], row["label"]) for row in rows]


def picture(data: Path, name: str) -> Path:
    """At full size, if that is at hand."""
    full = data / "coco/full" / name
    return full if full.exists() else data / "coco/val2017" / name


def _spans(text: str, marks: dict, boxed: set[str]) -> tuple[list[Span], list[Span]]:
    """Where a class is boxed, what is false of "several other people" is their number."""
    false, unsure = ([(a, b) for _, a, b in marks[key]] for key in ("false", "unsure"))
    for name, start, end in mentions(text):
        if name not in boxed and not (
            overlaps(start, end, false) or _DENIED.search(text, 0, start)
        ):
            false.append((start, end))
        elif name in boxed and (start, end) in false and _is_whole_class(text[start:end], name):
            false.remove((start, end))
            counted = _COUNTED.search(text, 0, start)
            (false if counted else unsure).append(counted.span(1) if counted else (start, end))
    return sorted(false), sorted({*unsure} - {*false})


def _is_whole_class(words: str, name: str) -> bool:
    """A picture with a person may still lack a woman."""
    return name != "person" or words.lower() in ("person", "people", "individual", "individuals")


def _of_part(rows: Sequence[Labelled], part: Part) -> list[Labelled]:
    held = sorted({row.image.name for row in rows})[1::3]
    return [r for r in rows if part == "all" or (r.image.name in held) == (part == "measuring")]


def _lines(file: Path) -> Iterator[dict]:
    return map(json.loads, file.read_bytes().splitlines())
