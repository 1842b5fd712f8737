"""``image_kind``, from the vector that SigLIP has already made of a picture."""

import dataclasses
import functools
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from capvet.models.pretrained.siglip.encoder import ImageFeatures, SiglipEncoder
from capvet.models.validators.base import Pair, Validator, Verdict

#: In a job's identity. Raise it when the same vector can come to give another kind.
KINDS_VERSION = 1

#: A picture is of the kind whose best prompt fits it best. Photographs of what is flat or has
#: writing on it need prompts of their own.
PROMPTS = {
    "photo": (
        *("a photo", "a photo of people", "a photo of an object", "a photo of an animal"),
        *("a photo taken outdoors", "a photo taken indoors", "an old black and white photo"),
        *("a photo of a sign", "a photo of a computer", "a photo of food"),
    ),
    "artwork": (
        *("a painting", "a drawing", "a cartoon illustration", "clip art of a landscape"),
        *("a logo", "an icon"),
    ),
    "chart": ("a bar chart", "a line graph", "a pie chart", "a scatter plot", "a heatmap plot"),
    "diagram": (
        *("a diagram with labels", "a flowchart", "a diagram of boxes and arrows"),
        "a schematic map with labels",
    ),
    "screenshot": (
        *("a screenshot of a web page", "a screenshot of an application's user interface"),
        "a screenshot of a terminal",
    ),
    "text": (
        *("a page of text", "a spreadsheet of numbers", "a presentation slide with text"),
        "a mathematical formula",
    ),
}
_KINDS = [kind for kind, prompts in PROMPTS.items() for _ in prompts]
#: In SigLIP's logits, how far each prompt must be ahead of a photograph's. A photograph that is
#: taken for a chart goes unchecked, and a model that cannot tell calls everything a photograph.
_MARGINS = np.array([{"photo": 0, "artwork": 1}.get(kind, 2.5) for kind in _KINDS])


def image_kind(encoder: SiglipEncoder, image: ImageFeatures) -> str:
    """One of `IMAGE_KINDS`."""
    return image_kinds(encoder, image.vector[None])[0]


def image_kinds(encoder: SiglipEncoder, vectors: NDArray[np.float32]) -> list[str]:
    """The kind of the picture behind each of ``vectors``."""
    logits = encoder.own_logit(np.vecdot(vectors[:, None], _prompt_vectors(encoder)))
    return [_KINDS[best] for best in np.argmax(logits - _MARGINS, axis=1)]


@functools.lru_cache(maxsize=1)
def _prompt_vectors(encoder: SiglipEncoder) -> NDArray[np.float32]:
    prompts = [prompt for each in PROMPTS.values() for prompt in each]
    return encoder.text_vectors(prompts)


@dataclasses.dataclass(frozen=True)
class WithImageKinds:
    """A validator whose verdicts all have a kind. SigLIP is loaded only if one lacks it."""

    validator: Validator
    load_encoder: Callable[[], SiglipEncoder]

    def judge(self, pairs: Sequence[Pair]) -> list[Verdict]:
        judged = list(zip(pairs, self.validator.judge(pairs), strict=True))
        lacking = {p.image for p, v in judged if v.image_status == "ok" and v.image_kind is None}
        kinds = self._kinds(list(lacking)) if lacking else {}
        return [
            dataclasses.replace(verdict, image_kind=kinds.get(pair.image, verdict.image_kind))
            for pair, verdict in judged
        ]

    def _kinds(self, files: Sequence[bytes]) -> dict[bytes, str]:
        encoder = self.load_encoder()
        return dict(zip(files, image_kinds(encoder, encoder.image_vectors(files)), strict=True))
