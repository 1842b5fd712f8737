"""Guideline 4: give the subject first, then the details, in words easy to follow by ear."""

import numpy as np

from capvet.ncam.readability import readability
from capvet.ncam.rule import Guideline, Rule
from capvet.ncam.text.batch import Text
from capvet.ncam.text.patterns import Step, match
from capvet.ncam.text.spans import Spans
from capvet.ncam.text.traits import Trait

#: A description this long may well end by standing back from its details.
_LONG = 60

_CLAUSE = "!,|^ !,|^* !,|^* !,|^* !,|^*"
_COMMA = Step(",|;|:")
_NEGATION = Step("@negations")
_RELATIVE = Step("@relatives")
_LATE_SCENE = match("@late_scene", "FIRST&this|it|these|they&!OPENING is|are|'s a|an|the")
_DETAIL = match("@details", "@tiny")
_ORNATE = match("@ornate", unless=["NAME", "TITLE"])
_KNOTS = match(
    "NOUN that|which|who|whom DT JJ? NOUN that|which|who|whom DT",
    "NOUN DT JJ? NOUN DT JJ? NOUN VBZ|VBD|VBN VBZ|VBD|VBN",
    "not un|unlike|without",
    "the former !^* !^* the latter",
)


def _late_scene(text: Text) -> Spans:
    """The whole is named only after the first sentence."""
    cues = _LATE_SCENE(text)
    late = ~text.has(Trait.OPENING, cues.first) & (text.word_count[text.row[cues.first]] < _LONG)
    return cues[late].one_per_caption(text)


def _detail_first(text: Text) -> Spans:
    """A small thing opens a caption that goes on to a further sentence."""
    details = _DETAIL(text)
    rows = text.row[details.first]
    goes_on = ~text.has(Trait.OPENING, text.closes) & (text.word_count < _LONG)
    return details[(details.first - text.opens[rows] <= 3) & goes_on[rows]].one_per_caption(text)


def _tangled(text: Text) -> Spans:
    """A sentence with more negations, relative clauses or asides than the ear can hold."""

    def per_sentence(step: Step) -> np.ndarray:
        return np.bincount(text.sentence[step.find(text)], minlength=text.sentence[-1] + 1)

    relatives, commas = per_sentence(_RELATIVE), per_sentence(_COMMA)
    knotted = (per_sentence(_NEGATION) >= 3) | (relatives >= 3) | (relatives >= 2) & (commas >= 4)
    knotted[text.sentence[_KNOTS(text).first]] = True
    sentences = np.flatnonzero(knotted)
    first = np.searchsorted(text.sentence, sentences)
    last = np.searchsorted(text.sentence, sentences, side="right") - 1
    spans = Spans(first, last - text.has(Trait.EDGE, last))
    return spans[text.has(Trait.FIRST, first) & (text.word_count[text.row[first]] < _LONG)]


def _bookish(text: Text) -> Spans:
    """One such word is a nit. Two make the caption hard to follow."""
    words = _ORNATE(text)
    count = text.count(words.first)
    hard = (count >= 2) & (count * 25 >= text.word_count)
    return Spans(words.first, words.last, np.where(hard[text.row[words.first]], 0.6, 0.85))


RULES = (
    Rule(
        "order.corner-first",
        0.6,
        reason="A listener cannot place a detail before knowing what the picture is.",
        hint="Start with the main subject, and come to this afterwards.",
        bad="In the top right corner a kite flies, above a crowded beach.",
        good="A crowded beach, with a kite in the top right corner.",
        find=match(
            "EDGE [ in|at|on|near|along|to|toward|towards|from|off|by to? the|one|a? "
            "JJ|RB|JJR|@margins|-* @margins ] !corner",
            "EDGE [ RB|VBN&!TITLE RB|VBN|JJ? in|at|into|near|to|behind the|one JJ|@margins* @margins ]",
            "EDGE [ barely|partly|partially|half|just|faintly -? visible|hidden|cut|obscured|seen|out ]",
            "EDGE [ behind|beside|beneath|below|above|under|underneath|next to? it|them|him|her ]",
            unless=["EDGE on|at the? [ top|side|edge|corner|bottom ] of a|an", "TITLE"],
        ),
    ),
    Rule(
        "order.clause-first",
        0.65,
        reason="An opening side clause has to be held in mind until the subject arrives.",
        hint="Put the main clause first.",
        bad="Although the tide is out and the boats are aground, the quay is crowded.",
        good="The quay is crowded, although the tide is out.",
        find=match(
            f"EDGE [ @subordinators&!TITLE !-|,|^ !,|^ {_CLAUSE} ] ,",
            f"EDGE [ with|without&!TITLE !,|^ !,|^ !,|^ !,|^ {_CLAUSE} ] ,",
            f"EDGE [ VBG|VBN&!TITLE&!UNCASED IN|DT|PRP$|RB|TO !,|^ !,|^ !,|^ !,|^ {_CLAUSE} ] , a|an|the|and",
            "EDGE [ IN&!TITLE DT JJ* NOUN of|on|in DT !,|^+ ] is|are|sits|lies|hangs|rests a|an",
            f"EDGE [ IN&!TITLE DT !,|^+ , IN|VBG|VBN {_CLAUSE} , IN|VBG|VBN ]",
        ),
    ),
    Rule(
        "order.detail-first",
        0.6,
        reason="Details that come before the whole have nothing to attach to.",
        hint="Say first what the picture is, then give this detail.",
        bad="A tiny crack runs across one tile. A mosaic covers the floor of a villa.",
        good="A mosaic covers the floor of a villa. A tiny crack runs across one tile.",
        find=match(
            _detail_first,
            f"EDGE [ !,|^&!TITLE !,|^+ , !,|^+ , !,|^+ ,? !,|^|:* ] :|—|-- a|an|the",
            "EDGE [ a|an|one !,|^|IN+ , a|an|one !,|^|IN+ , a|an|one !,|^+ ,? !,|^* ] STOP WORD",
        ),
    ),
    Rule(
        "order.scene-last",
        0.6,
        reason="When the overall scene comes last, all that went before must be heard again.",
        hint="Move the overall scene to the start.",
        bad="Two pedals and a chain. The whole picture is of a bicycle workshop.",
        good="A bicycle workshop. Two pedals and a chain lie on the bench.",
        find=_late_scene,
    ),
    Rule(
        "order.tangled",
        0.5,
        reason="Nested clauses and stacked negatives cannot be followed by ear.",
        hint="Break this into short, positive statements.",
        bad="The cup that the girl who the man sketches holds steams.",
        good="A man sketches a girl who holds a steaming cup.",
        find=_tangled,
    ),
    Rule(
        "order.bookish",
        0.6,
        reason="Rare, ornate words are hard to catch by ear. One alone is a nit.",
        hint="Use a plain word.",
        bad="A hirsute personage imbibes a libation.",
        good="A bearded man drinks a beer.",
        find=_bookish,
    ),
    Rule(
        "order.profanity",
        0.6,
        reason="Swearing does not suit every audience, and describes nothing.",
        hint="Use a neutral word.",
        bad="A goddamn lorry blocks the lane.",
        good="A lorry blocks the lane.",
        find=match("@profanity", unless=["@not_profanity", "NAME&!UPPER"]),
        counts_as="profanity",
    ),
)

GUIDELINE = Guideline(
    "order",
    RULES,
    readability,
    learned=Rule(
        "order.hard-to-follow",
        0.5,
        reason="The learned part finds it like captions whose words come in no clear order.",
        hint="Rewrite it as a sentence that starts with the main subject.",
        bad="Wall Lamp Bedroom Modern Glass Light Fixture Hall Stair Indoor Brass Decor Loft Bar Home",
        good="A brass wall lamp with a glass shade.",
    ),
)
