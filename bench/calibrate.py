"""Fits the default validator's calibration: ``python -m bench.calibrate [--model NAME|DIR]``.

It uses COCO images that SugarCrepe does not, which keeps them apart from ``bench.suites``. True
and false claims weigh the same at each length, so that 0.5 is the threshold for all of them.
"""

import argparse
import dataclasses
import random
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit

from bench.coco import Coco
from capvet.language.tagging.tagger import tag
from capvet.models.pretrained.siglip.config import DEFAULT_MODEL
from capvet.models.pretrained.siglip.encoder import EncodedPairs, SiglipEncoder, load_encoder
from capvet.models.validators.calibrated import prompt
from capvet.models.validators.calibration import (
    CALIBRATION_FILE,
    Calibration,
    evidence,
    log_odds,
)
from capvet.models.validators.pooling import Floats

SHIPPED = Path(__file__).parent.parent / "models/validators/data"
FITTED_IMAGES = 250
CAPTIONS_PER_IMAGE = 2

_NOUN_PHRASE = re.compile(r"(DT |CD )?(JJ )*(NNS? )+")
# Most pictures show these, whether or not their captions say so.
_TOO_COMMON = re.compile(
    "(wo)?m[ae]n|person|people|group|couple|guy|lady|boy|girl|child|kid|front|top"
)


class Claims(NamedTuple):
    """Texts, and by image and text whether each is true (1), false (-1) or unknown (0)."""

    texts: list[str]
    truth: Floats


def sentences(coco: Coco, images: Sequence[str]) -> Claims:
    """A caption is true of its own image, and false of the others."""
    texts = [text for name in images for text in coco.captions[name][:CAPTIONS_PER_IMAGE]]
    return Claims(texts, 2 * np.repeat(np.eye(len(images)), CAPTIONS_PER_IMAGE, axis=1) - 1)


def phrases(coco: Coco, images: Sequence[str]) -> Claims:
    """A noun phrase from each image's captions, false where no caption or box names its noun."""
    said = [" ".join([*coco.captions[name], *coco.objects[name]]).lower() for name in images]
    texts, truth = [], []
    for own, name in enumerate(images):
        if found := _noun_phrases(coco.captions[name]):
            texts.append(random.Random(name).choice(found))
            noun = texts[-1].split()[-1].removesuffix("s")
            truth.append([1 if at == own else -(noun not in s) for at, s in enumerate(said)])
    return Claims(texts, np.array(truth, float).T)


def _noun_phrases(captions: list[str]) -> list[str]:
    found = []
    for tokens in tag([caption.lower() for caption in captions]):
        tags = "".join(f"{token.tag} " for token in tokens)
        for span in _NOUN_PHRASE.finditer(tags):
            words = [t.text for t in tokens[tags[: span.start()].count(" ") :]][
                : span[0].count(" ")
            ]
            if len(words) > 1 and not _TOO_COMMON.fullmatch(words[-1]):
                found.append(" ".join(words))
    return found


def class_names(coco: Coco, images: Sequence[str]) -> Claims:
    """The name of a class is true where the image has a box of it."""
    present = [[name in coco.objects[image] for name in coco.classes] for image in images]
    return Claims(coco.classes, 2 * np.array(present, float) - 1)


SETS = (sentences, phrases, class_names)


def fit(encoder: SiglipEncoder, coco: Coco, images: Sequence[str]) -> Calibration:
    seen = encoder.images([(coco.folder / name).read_bytes() for name in images])
    sets = [make(coco, images) for make in SETS]
    prompts = [list(map(prompt, claims.texts)) for claims in sets]
    vectors = [encoder.text_vectors(texts) for texts in prompts]
    calibration = Calibration(
        model=encoder.checkpoint.name,
        digest=encoder.checkpoint.digest,
        claim_weights=(),
        average_image=rounded(np.mean([image.vector for image in seen], axis=0)),
        average_text=rounded(vectors[0].mean(axis=0)),
    )
    shown = [
        np.stack(
            [
                evidence(calibration.likenesses(EncodedPairs.of(image, encoded)), texts)
                for image in seen
            ]
        )
        for texts, encoded in zip(prompts, vectors, strict=True)
    ]
    weights = _regress([(e, claims.truth) for e, claims in zip(shown, sets, strict=True)])
    for make, claims, found in zip(SETS, sets, shown, strict=True):
        right = [np.mean(side * (found @ weights)[claims.truth == side] > 0) for side in (1, -1)]
        print(f"{make.__name__}: balanced accuracy {np.mean(right):.1%} on the fitted images")
    return dataclasses.replace(calibration, claim_weights=weights)


def _regress(sets: Sequence[tuple[Floats, Floats]]) -> tuple[float, ...]:
    """Logistic regression through ``log_odds``, in which each side of each set weighs the same."""
    sides = [side * rows[truth == side] for rows, truth in sets for side in (1, -1)]
    scale = np.sqrt(np.mean(np.concatenate(sides) ** 2, axis=0))

    def loss(weights: Floats) -> float:
        return -sum(log_expit(log_odds(side @ (weights / scale))).mean() for side in sides)

    return rounded(minimize(loss, np.zeros(len(scale))).x / scale)


def rounded(values: Floats) -> tuple[float, ...]:
    return tuple(round(float(value), 4) for value in values)


def save(calibration: Calibration, model: str) -> Path:
    """Write it into the model's folder or, for a Hugging Face name, among those that ship."""
    own = Path(model) / CALIBRATION_FILE
    file = own if own.parent.is_dir() else SHIPPED / f"{calibration.digest}.json"
    file.write_bytes(msgspec.json.encode(calibration) + b"\n")
    return file


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a Hugging Face name or a folder")
    parser.add_argument("--images", type=int, default=FITTED_IMAGES, help="how many to fit on")
    args = parser.parse_args()
    coco, encoder = Coco.read(args.data), load_encoder(args.model)
    calibration = fit(encoder, coco, coco.for_fitting[: args.images])
    print(f"{save(calibration, args.model)}: {calibration.claim_weights}")


if __name__ == "__main__":
    main()
