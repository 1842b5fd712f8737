"""Guideline 1: say it once, with no filler or boilerplate."""

import numpy as np

from capvet.language.arrays import Floats
from capvet.language.batch import Text
from capvet.language.patterns import Step, match
from capvet.language.spans import Spans
from capvet.ncam.rule import Guideline, Measures, Rule

#: Beyond this many words, a description has to come back to its subjects.
_SHORT = 35
#: How many content words back the Jaccard similarity looks. A limit keeps the time linear.
_NEARBY = 8

_COLOR = Step("@colors")
_MODIFIER = Step("JJ|CD|VBG|VBN|@colors|other|another|second")


def _said_again(text: Text) -> Spans:
    """A later sentence in which nearly every content word has been used before."""
    later, earlier = text.echoes
    again = later[text.sentence[later] != text.sentence[earlier]]
    sentences, repeated = np.unique(text.sentence[again], return_counts=True)
    content = np.bincount(text.sentence[text.content], minlength=1)[sentences]
    stale = sentences[(repeated >= 0.65 * content) | (content - repeated <= 1) & (repeated > 1)]
    spans = Spans.sentences(text, stale)
    return spans[text.word_count[text.row[spans.first]] < 2 * _SHORT]


def _stuffed(text: Text) -> Spans:
    """Words that come back too often for the length of the caption."""
    later, earlier = text.echoes
    # "A large dog and a small dog" names two things.
    contrast = _MODIFIER.test(text, later - 1) & (text.key[later - 1] != text.key[earlier - 1])
    listed = text.is_title | (text.content_count >= 0.75 * text.word_count)
    later = later[(listed[text.row[later]] | ~contrast) & ~_COLOR.test(text, later)]
    repeats = text.count(later)
    too_many = np.where(
        listed, repeats >= 2, (repeats >= 3) & (repeats >= 0.33 * text.content_count)
    )
    chosen = (too_many & (text.word_count < _SHORT))[text.row[later]]
    return Spans.at(later[chosen]).one_per_caption(text)


def _jaccard(text: Text) -> Floats:
    letters, rows = text.field("letters", text.content), text.row[text.content]
    best = np.zeros(len(rows), np.float32)
    for gap in range(1, _NEARBY + 1):
        shared = np.bitwise_count(letters[gap:] & letters[:-gap]) * (rows[gap:] == rows[:-gap])
        either = np.maximum(np.bitwise_count(letters[gap:] | letters[:-gap]), np.float32(1))
        np.maximum(best[gap:], shared / either, out=best[gap:])
    highest = np.zeros(text.rows, np.float32)
    np.maximum.at(highest, rows, best)
    return highest


def _measure(text: Text) -> Measures:
    return {
        "words": text.word_count,
        "repeats": text.count(text.echoes[0]),
        "jaccard": _jaccard(text),
        "content_share": text.share(text.content),
    }


RULES = (
    Rule(
        "succinct.filler",
        0.7,
        reason="A filler takes time to hear and adds nothing to the picture.",
        hint="Delete this filler.",
        bad="A heron is basically standing in a pond.",
        good="A heron stands in a pond.",
        find=match(
            "@filler", unless=["NAME", "TITLE&!UPPER", "the [ very ] top|end|edge|bottom|back"]
        ),
        counts_as="qualifiers",
    ),
    Rule(
        "succinct.wordy",
        0.6,
        reason="A long way round to the point makes the listener wait for it.",
        hint="Cut this phrase and state what is there.",
        bad="As you can see, a tram waits at a stop.",
        good="A tram waits at a stop.",
        find=match("@wordy"),
    ),
    Rule(
        "succinct.opener",
        0.9,
        reason="The first words are the ones that everyone hears.",
        hint="Start with the subject.",
        bad="There is a kettle on the stove.",
        good="A kettle on the stove.",
        find=match("EDGE [ there|this|here|these is|are|'s ]"),
    ),
    Rule(
        "succinct.boilerplate",
        0.6,
        reason="Shop, credit and stock wording is about the file, and not about what it shows.",
        hint="Move this out of the description.",
        bad="Wicker armchair on a porch, royalty-free stock photo",
        good="A stock car on a dirt track.",
        find=match(
            "@boilerplate",
            "[ for (sale|rent)&TITLE ]",
            "EDGE [ buy|cheap ] WORD",
            "[ © ] WORD",
            unless=["sign~ !^* [ for sale ]"],
        ),
    ),
    Rule(
        "succinct.pleonasm",
        0.7,
        reason="Two words with one meaning say it twice.",
        hint="Keep one of these words.",
        bad="A huge giant pumpkin on a cart.",
        good="A giant pumpkin on a cart.",
        find=match("@pleonasms"),
    ),
    Rule(
        "succinct.restated",
        0.5,
        reason="A sentence that brings no new fact only repeats the last.",
        hint="Delete this sentence, or make it add something.",
        bad="A goat stands on a shed. The goat is standing on the shed.",
        good="A goat stands on a shed. Hens peck at the straw below.",
        find=_said_again,
    ),
    Rule(
        "succinct.repetition",
        0.6,
        reason="Keywords that come round again are written for a search engine.",
        hint="Say each thing once.",
        bad="Garden hose, hose reel, garden hose pipe, hose holder",
        good="A long hose and a short hose hang in a shed.",
        find=_stuffed,
    ),
)

GUIDELINE = Guideline(
    "succinct",
    RULES,
    _measure,
    learned=Rule(
        "succinct.padded",
        0.5,
        reason="The learned part finds it like captions that are padded with keywords.",
        hint="Keep only the words that tell what the picture shows.",
        bad="New Fashion Women Casual Summer Beach Party Cotton Linen Loose Dress Plus Size Lot",
        good="A loose linen dress on a hanger.",
    ),
)
