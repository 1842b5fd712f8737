"""What the learned part sees of a caption: hashed cues at each token, and a few overall figures."""

from typing import NamedTuple

import numpy as np

from capvet.language.arrays import Floats, Ints, Numbers, mix
from capvet.language.batch import Text
from capvet.language.patterns import Step
from capvet.language.traits import Trait
from capvet.language.usage import go_together

CUE_SLOTS = 1 << 17
#: Sentence case, title case and no capitals. A figure means something else in each.
STYLES = 3
#: Figures and weights are whole multiples of one over this, so that sums are exact in any order.
GRAIN = 256

_OPEN = Trait.CONTENT | Trait.NUMBER | Trait.CODE | Trait.MEASURE
_SHAPE = (
    _OPEN
    | Trait.LOWER | Trait.CAPITAL | Trait.UPPER | Trait.CAMEL | Trait.YEAR | Trait.SYMBOL
    | Trait.KNOWN | Trait.PROPER | Trait.RARE | Trait.TYPO
)  # fmt: skip
_COUNTED = [
    Step(source)
    for source in (
        "@things",
        "ALPHA&!KNOWN",
        "(NUMBER|CODE|MEASURE)&!YEAR",
        "UPPER",
        "RARE&KNOWN&LOWER",
        "FIRST&!OPENING",
        "FIRST&OPENING&(IN|RB|VBG|VBN)&!TITLE",
        "WDT|WP|WP$|@subordinators",
        ",",
        "(PUNCT|SYM)&!(EDGE|STOP)",
    )
]


class Inputs(NamedTuple):
    """A batch as the model takes it."""

    #: For each kind of cue, each token's slot in the table of weights.
    cues: list[Ints]
    #: What each caption's summed cues are multiplied by, so that length alone decides nothing.
    scale: Floats
    #: A row for each caption.
    figures: Ints
    style: Ints


def _cues(text: Text, style: Ints) -> list[Ints]:
    def following(values: Numbers) -> Numbers:
        shifted = np.roll(values, -1)
        shifted[text.closes] = 0
        return shifted

    # The caption's skeleton: its small words, with a tag in place of each other word.
    bone = np.where(text.has(_OPEN), text.tag, text.field("hash"))
    second = following(bone)
    pair = mix(mix(bone), second)
    usage = text.field("visual") // 2 * 64 + text.field("web") // 2 * 2 + text.has(Trait.CONTENT)
    hashes = (
        mix(text.field("stem"), 1),
        pair,
        mix(pair, following(second)),
        mix(text.traits & _SHAPE, style[text.row]),
        mix(usage, 5),
    )
    return [each.view(np.int64) & (CUE_SLOTS - 1) for each in hashes]


def _odd_pairs(text: Text) -> tuple[Ints, Ints]:
    """Neighbours never seen together: all such pairs, and those of two common tokens."""
    hashes = text.field("hash")
    odd = ~go_together(hashes[:-1], hashes[1:])
    common = ~text.has(Trait.WORD) | (np.maximum(text.field("visual"), text.field("web")) >= 6)
    odd[text.closes[:-1]] = False
    return text.count(odd.nonzero()[0]), text.count((odd & common[:-1] & common[1:]).nonzero()[0])


def _figures(text: Text, faults: Ints) -> Ints:
    content = text.content
    visible = text.count(content[text.has(Trait.VISUAL, content)])

    def mean(values: Ints) -> Floats:
        return text.total(content, values) / np.maximum(text.content_count, 1)

    is_open, at = text.has(_OPEN), np.arange(len(text))
    longest_run = np.maximum.reduceat(at - np.maximum.accumulate(at * ~is_open), text.opens)
    counts = (text.word_count, text.content_count, longest_run, visible, text.count(text.echoes[0]))
    visual = text.field("visual", content)
    figures = (
        np.ones(text.rows),
        *np.log1p([*counts, *_odd_pairs(text), *(step.count(text) for step in _COUNTED)]),
        text.share(text.words[~is_open[text.words]]),
        visible / np.maximum(text.content_count, 1),
        mean(visual) / 4,
        mean(visual - text.field("web", content)) / 3,
        mean(text.field("frequency", content)) / 6,
        *np.minimum(faults, 2) / 1.5,
    )
    return np.rint(np.column_stack(figures) * GRAIN).astype(np.int64)


def inputs_of(text: Text, faults: Ints) -> Inputs:
    """``faults`` counts the rules' violations, by guideline and caption."""
    style = text.is_title + 2 * text.has(Trait.UNCASED, text.opens)
    scale = 1 / np.sqrt(text.word_count + 2)
    return Inputs(_cues(text, style), scale, _figures(text, faults), style)
