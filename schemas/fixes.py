"""What mending a caption gives: the text that it had, and each change."""

from dataclasses import dataclass

import pyarrow as pa

from capvet.schemas.columns import Column

#: The ``rule`` of a change that no guideline's rule asks for.
WRONG_COLOR, WRONG_COUNT, FALSE_SENTENCE = "details.color", "details.count", "details.sentence"
CORRECTED = "labels.correction"


@dataclass(frozen=True)
class Fix:
    """One change to a caption: ``new`` stands where ``old`` stood."""

    #: The id of the rule that asked for it. ``details.color``, ``details.count`` and
    #: ``details.sentence`` come from the picture, and ``labels.correction`` from an annotator.
    rule: str
    old: str
    new: str


FIX = pa.struct([("rule", pa.string()), ("old", pa.string()), ("new", pa.string())])

FIX_COLUMNS = (
    Column(
        "original_caption",
        pa.string(),
        "From `fix`: the text before any fix, on every row. `caption` is the mended text.",
    ),
    Column(
        "fixes",
        pa.list_(FIX),
        "From `fix`: each change, in the order made. `new` stands where `old` stood.",
    ),
)
