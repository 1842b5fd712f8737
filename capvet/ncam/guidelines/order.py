"""Guideline 4: give the subject first, then the details, in words easy to follow by ear."""

import numpy as np

from capvet.language.arrays import Ints
from capvet.language.batch import Text
from capvet.language.patterns import Step, match
from capvet.language.spans import Spans
from capvet.language.traits import Trait
from capvet.ncam.readability import readability
from capvet.ncam.rule import Guideline, Rule

#: A description this long may well end by standing back from its details.
_LONG = 60

_COMMA = Step(",|;|:")
_NEGATION = Step("@negations")
_RELATIVE = Step("@relatives")
_LATE_SCENE = match("@late_scene", "FIRST&(this|it|these|they)&!OPENING is|are|'s a|an|the")
_SCENE = Step("@scenes&LOWER")
_ANCHOR = Step("@scenes|@persons|@beings|@plural_beings|@picture_kinds|NAME")
_UNUSUAL = Step("RARE&LOWER&KNOWN&!@ornate")
_DETAIL = match("@details", "@tiny")
_ORNATE = match("@ornate", unless=["NAME", "TITLE"])

_WORD = "!(,|^)"  # any token that stays within the clause
_REST = f"{_WORD}+ {_WORD}* {_WORD}* {_WORD}*"
_NO_SCENE = f"({_WORD})&!(@scenes|shot)"
_NO_VERB = "!(^|PRESENT)"
_PROSE = "!(TITLE|UNCASED)"
_WHERE = "JJ|RB|JJR|@margins|-* @margins"

_CORNER_FIRST = match(
    f"EDGE in|at|on|near|along|to|toward|towards|from|off|by to? the|one|a? {_WHERE}",
    f"EDGE RB|VBN RB|VBN|JJ? in|at|into|near|to|behind the|one {_WHERE}",
    "EDGE barely|partly|partially|half|just|faintly -? visible|hidden|cut|obscured|seen|out",
    "EDGE [ DT? JJ? upper|lower|top|bottom|far -? left|right -? corner|edge? ] :|,",
    "EDGE [ DT JJ* NN? NOUN VBZ? VBN? in|at the|one JJ|@margins|-* corner|edge|margin ] "
    "!(of|^) !^* !^* !^* STOP WORD",
    "EDGE behind|beside|beneath|below|above|under|underneath|next to? it|them|him|her",
    unless=[
        "EDGE on|at the? [ top|side|edge|corner|bottom ] of a|an",
        "TITLE&!UPPER",
        "rear view",
        "left to right",
    ],
)
_CLAUSE_FIRST = match(
    f"EDGE [ @subordinators&!(TITLE|if|when) !(-|,|^) {_WORD} {_REST} ] ,",
    f"EDGE [ (if|when|with|without)&{_PROSE} {_WORD} {_WORD} {_REST} ] ,",
    f"EDGE [ (VBG|VBN)&{_PROSE} IN|DT|PRP$|RB|TO {_WORD} {_WORD} {_WORD} {_REST} ] , a|an|the|and",
    f"EDGE [ (VBG|VBN|JJ)&{_PROSE} {_REST} , {_REST} ] , a|an|the JJ* NN? NOUN VBZ|VBP",
    f"EDGE [ (IN|TO)&{_PROSE} {_NO_SCENE} {_NO_SCENE} {_NO_SCENE} {_NO_SCENE} {_NO_SCENE}+ "
    "NOUN&!(@scenes|shot|view|perspective|day|light) ] , DT|CD|VBZ",
    f"EDGE [ (IN|VBN|VBG)&{_PROSE} {_NO_VERB} {_NO_VERB} {_NO_VERB} {_NO_VERB}+ {_NO_VERB}* NOUN|, ] "
    "is|are|sits|stands|lies|hangs|rests|leans|rises a|an",
    f"EDGE [ (IN|RB|PRP$|VBG|VBN|NNS)&{_PROSE} ({_NO_VERB})&!@scenes ({_NO_VERB})&!@scenes+ , "
    f"{_NO_VERB}+ {_NO_VERB}* ] , a|an|the JJ* NN? NOUN VBZ|VBP",
    f"EDGE [ (PRP$|VBG|VBN)&{_PROSE} {_NO_VERB}+ VBG|VBN|and {_NO_VERB}+ {_NO_VERB}* ] "
    ", a|an|the JJ* NN? NOUN VBZ|VBP",
    f"EDGE [ IN&!TITLE DT {_WORD}+ , IN|VBG|VBN {_REST} , IN|VBG|VBN ]",
)
_LIST_FIRST = match(
    f"EDGE [ ({_WORD})&!TITLE {_WORD}+ , {_WORD}+ , {_WORD}+ ,? ({_WORD})&!:* ] :|—|-- a|an|the",
    f"EDGE [ a|an|one ({_WORD})&!IN+ , a|an|one ({_WORD})&!IN+ , a|an|one {_WORD}+ ,? {_WORD}* ] "
    "STOP WORD",
)
_KNOTS = match(
    "NOUN that|which|who|whom DT JJ? NOUN that|which|who|whom DT",
    "NOUN DT JJ? NOUN DT JJ? NOUN VBZ|VBD|VBN VBZ|VBD|VBN",
    "NOUN DT JJ? NOUN DT JJ? NOUN @actions @actions|THIRD",
    "VBZ|VBP VBG VBZ|VBP VBG VBZ|VBP",
    "not unlike|without",
    "the former !^* !^* the latter",
)


def _late_scene(text: Text) -> Spans:
    """The whole is named only after the first sentence."""
    cues = _LATE_SCENE(text)
    late = ~text.has(Trait.OPENING, cues.first) & (text.word_count[text.row[cues.first]] < _LONG)
    return cues[late].one_per_caption(text)


def _late_setting(text: Text) -> Spans:
    """A place or a whole is named after a first sentence that has neither one nor a main figure."""
    scenes, anchors = _SCENE.find(text), _ANCHOR.find(text)
    is_set = text.count(anchors[text.has(Trait.OPENING, anchors)]) > 0
    adrift = (
        ~is_set & (text.word_count < _LONG) & ~text.is_title & ~text.has(Trait.UNCASED, text.opens)
    )
    return Spans.at(scenes[adrift[text.row[scenes]]]).one_per_caption(text)


def _detail_first(text: Text) -> Spans:
    """A small thing opens a caption that goes on to a further sentence, or to a whole scene."""
    details = _DETAIL(text)
    rows = text.row[details.first]
    has_scene = (
        (_SCENE.count(text) > 0) & (_COMMA.count(text) > 0) & ~text.has(Trait.UNCASED, text.opens)
    )
    goes_on = (
        (has_scene | ~text.has(Trait.OPENING, text.closes))
        & (text.word_count < _LONG)
        & ~text.is_title
    )
    early = text.has(Trait.OPENING, details.first) & (
        text.running(_ANCHOR.flags(text))[details.first] == 0
    )
    return details[early & (details.first - text.opens[rows] <= 6) & goes_on[rows]].one_per_caption(
        text
    )


def _scene_last(text: Text) -> Spans:
    return Spans.union([_late_scene(text), _late_setting(text)]).one_per_caption(text)


def _tangled(text: Text) -> Spans:
    """A sentence with more negations, relative clauses or asides than the ear can hold."""

    def per_sentence(step: Step) -> Ints:
        return np.bincount(text.sentence[step.find(text)], minlength=text.sentence[-1] + 1)

    relatives, commas = per_sentence(_RELATIVE), per_sentence(_COMMA)
    knotted = (per_sentence(_NEGATION) >= 3) | (relatives >= 3) | (relatives >= 2) & (commas >= 4)
    knotted[text.sentence[_KNOTS(text).first]] = True
    spans = Spans.sentences(text, np.flatnonzero(knotted))
    return spans[text.word_count[text.row[spans.first]] < _LONG]


def _bookish(text: Text) -> Spans:
    """One such word is a nit. Two make the caption hard to follow."""
    words = _ORNATE(text)
    count = text.count(words.first)
    count += _UNUSUAL.count(text)
    hard = (count >= 2) & (count * 12 >= text.word_count)
    return Spans(words.first, words.last, np.where(hard[text.row[words.first]], 0.6, 0.85))


RULES = (
    Rule(
        "order.corner-first",
        0.6,
        reason="A listener cannot place a detail before knowing what the picture is.",
        hint="Start with the main subject, and come to this afterwards.",
        bad="In the top right corner a kite flies, above a crowded beach.",
        good="A crowded beach, with a kite in the top right corner.",
        find=_CORNER_FIRST,
    ),
    Rule(
        "order.clause-first",
        0.65,
        reason="An opening side clause has to be held in mind until the subject arrives.",
        hint="Put the main clause first.",
        bad="Although the tide is out and the boats are aground, the quay is crowded.",
        good="The quay is crowded, although the tide is out.",
        find=_CLAUSE_FIRST,
    ),
    Rule(
        "order.detail-first",
        0.6,
        reason="Details that come before the whole have nothing to attach to.",
        hint="Say first what the picture is, then give this detail.",
        bad="A tiny crack runs across one tile. A mosaic covers the floor of a villa.",
        good="A mosaic covers the floor of a villa. A tiny crack runs across one tile.",
        find=match(_detail_first, _LIST_FIRST),
    ),
    Rule(
        "order.scene-last",
        0.6,
        reason="When the overall scene comes last, all that went before must be heard again.",
        hint="Move the overall scene to the start.",
        bad="Two pedals and a chain. The whole picture is of a bicycle workshop.",
        good="A bicycle workshop. Two pedals and a chain lie on the bench.",
        find=_scene_last,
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
        reason="Rare, ornate words are hard to catch by ear.",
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
        bad="2Pcs LED Wall Lamp Bedroom Glass Light Lamp Fixture Hall Stair Indoor Brass Decor "
        "E27 Loft Bar Home Wall Light",
        good="A brass wall lamp with a glass shade.",
    ),
)
