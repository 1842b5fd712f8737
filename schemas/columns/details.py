"""The detail check's columns: a probability for the whole caption, and one for each claim."""

from dataclasses import dataclass

import pyarrow as pa

from capvet.schemas.columns import Column

#: The values of a claim's ``kind``, in the order in which tables list them.
CLAIM_KINDS = {
    "object": "A thing is there.",
    "color": "A thing has a colour.",
    "count": "There are so many of a thing.",
    "material": "A thing is made of something.",
    "attribute": "A thing has another visible property.",
    "action": "A thing does something, perhaps to another.",
    "place": "The scene has a setting, a time of day or a weather.",
    "relation": "A thing is placed in some way towards another.",
    "negation": "A thing is not there, or does not do something.",
    "text": "Some words can be read in the picture.",
}

#: The values of ``image_kind``.
IMAGE_KINDS = ("photo", "artwork", "chart", "diagram", "screenshot", "text")

#: The values of ``details_status``.
DETAILS_STATUSES = {
    "checked": "Its claims were checked.",
    "other_picture": "It is about another picture, so its `match_details` is its `match`.",
    "no_claims": "It says nothing that can be checked, so its `match_details` is its `match`.",
    "not_english": "It is not in English.",
    "unsupported_kind": "No model in use can read this kind of picture.",
    "no_answer": "No model answered about any of its claims.",
}
#: The statuses of a caption that has a ``match`` and no ``match_details``.
ABSTENTIONS = ("not_english", "unsupported_kind", "no_answer")
#: The remedy for ``unsupported_kind``.
SERVED_MODEL_CAN = "A served model can judge such pictures: give its URL as `validator=`."

#: A claim whose probability is below this is doubted.
DOUBTED_BELOW = 0.5

#: Left, top, right and bottom, as shares of the upright picture's width and height.
Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class CheckedClaim:
    """One small thing that a caption says, and whether the picture bears it out."""

    #: ``object``, ``color``, ``count``, ``material``, ``attribute``, ``action``, ``place``,
    #: ``relation``, ``negation`` or ``text``.
    kind: str
    #: ``caption[start:end]`` is its few words.
    start: int
    end: int
    #: That it is true of the picture. Below 0.5 it is doubted.
    probability: float
    #: What the picture shows instead ("brown", "three"), if that is known. Only a doubted claim
    #: has it, or the weakest of a caption that fails.
    seen: str | None = None
    #: Where the picture shows the thing or the words, or what it shows instead, if that is known.
    box: Box | None = None


CLAIM = pa.struct(
    [
        ("kind", pa.string()),
        ("start", pa.int32()),
        ("end", pa.int32()),
        ("probability", pa.float32()),
        ("seen", pa.string()),
        ("box", pa.list_(pa.float32())),
    ]
)

#: Added with any validator.
IMAGE_KIND_COLUMN = Column(
    "image_kind",
    pa.string(),
    "[The kind of picture](validators.md#kinds-of-picture): "
    f"{', '.join(f'`{kind}`' for kind in IMAGE_KINDS)}. "
    "Null if the row was not judged, or if no SigLIP model or served model told it.",
)

#: Added by ``--details``.
MATCH_DETAILS_COLUMN = Column(
    "match_details",
    pa.float32(),
    "With `--details`: the probability that all the caption says is true of the picture; 0.5 "
    "decides. Null where `details_status` says that it could not be checked.",
)
MATCH_CLAIMS_COLUMN = Column(
    "match_claims",
    pa.list_(CLAIM),
    "With `--details`: each claim that was checked, left to right. `caption[start:end]` is its few "
    "words, a `probability` below 0.5 doubts it, and `seen` is what the picture shows instead. "
    "`box` is left, top, right and bottom, as shares of the upright picture.",
)
DETAILS_STATUS_COLUMN = Column(
    "details_status",
    pa.string(),
    "With `--details`: whether the caption was checked, or why not. Null if it has no `match`. "
    + " ".join(f"`{status}`: {meaning}" for status, meaning in DETAILS_STATUSES.items()),
)
#: The columns that say how a caption fits its picture, and hold only for that wording.
VERDICTS = ("match", "match_details", "match_claims", "details_status")
DETAILS_COLUMNS = (MATCH_DETAILS_COLUMN, MATCH_CLAIMS_COLUMN, DETAILS_STATUS_COLUMN)
