"""Guideline 6: get spelling, grammar and punctuation right."""

import numpy as np

from capvet.ncam.rule import Guideline, Measures, Rule
from capvet.ncam.text import spelling, tokens
from capvet.ncam.text.batch import Text
from capvet.ncam.text.patterns import Step, match
from capvet.ncam.text.spans import Spans
from capvet.ncam.text.traits import Trait

_UNKNOWN = Step("ALPHA&!KNOWN")
_MAY_DOUBLE = Step("@doubled_on_purpose|NAME|LETTER&!a")
_SHOUTED = Step("UPPER&KNOWN&ALPHA&!QUOTED")
_OPENING, _CLOSING = Step("(|["), Step(")|]")
_TYPOS = match(
    "TYPO&LOWER",
    "TYPO&FIRST&!TITLE|NAME|UPPER",
    "@misspellings&!NAME&!TITLE",
    unless=["GLUED&!FIRST -|_|SYMBOL", "_ EXTENSION"],
)

_ONE = "a|an|one|another"
_ADJECTIVES = "MODIFIER|@colors&!few|many|couple|dozen|hundred|thousand|good|great*"
_PLURAL = "NNS|@irregular_plurals&!@either_number"
_AFTER_NOUN = "IN|TO|VBG|VBZ|VBP|^"
_PLAIN_VERB = "@actions&BASE&!THIRD|PAST|VBG|@things"
_ARTICLE = "a|an|the&!NAME"


def _misspelled(text: Text) -> Spans:
    typos = _TYPOS(text)
    meant = (spelling.correction(tokens.fold(text.source(at, at))) for at in typos.first.tolist())
    hints = [f'Check the spelling. Is it "{word}"?' if word else "" for word in meant]
    return Spans(typos.first, typos.last, hints=np.array(hints, object))


def _doubled(text: Text) -> Spans:
    hashes = text.field("hash")
    at = np.flatnonzero(hashes[1:] == hashes[:-1])
    at = at[
        text.has(Trait.ALPHA, at) & ~text.has(Trait.TITLE, at) & ~_MAY_DOUBLE.test(text, at + 1)
    ]
    return Spans(at, at + 1)


def _unbalanced(text: Text) -> Spans:
    opening, closing = _OPENING.find(text), _CLOSING.find(text)
    brackets = np.sort(np.append(opening, closing))
    odd = text.count(opening) != text.count(closing)
    return Spans.at(brackets[odd[text.row[brackets]]]).one_per_caption(text)


def _shouting(text: Text) -> Spans:
    """From the first to the last dictionary word in capitals, where there are enough of them."""
    at = _SHOUTED.find(text)
    at = at[text.field("length", at) > 2]
    count = text.count(at)
    at = at[((count >= 3) | (count == 2) & (text.word_count <= 5))[text.row[at]]]
    rows = text.row[at]
    return Spans(at[np.diff(rows, prepend=-1) != 0], at[np.diff(rows, append=-1) != 0])


def _measure(text: Text) -> Measures:
    return {"unknown": _UNKNOWN.count(text)}


RULES = (
    Rule(
        "grammar.spelling",
        0.6,
        reason="A screen reader says what is written, so a slip becomes a different sound.",
        hint="Check the spelling.",
        bad="A wooden brigde over a stream.",
        good="A grey harbour with colourful boats.",
        find=_misspelled,
        counts_as="spelling",
    ),
    Rule(
        "grammar.article",
        0.6,
        reason="*A* goes before a consonant sound, and *an* before a vowel sound.",
        hint='Use "an" before a vowel sound, and "a" before any other.',
        bad="A otter floats on its back.",
        good="An hour hand and a unicorn.",
        find=match(
            "a&LOWER|FIRST VOWEL&!UPPER|LETTER|IN|CC|VBZ",
            "an CONSONANT&!UPPER|LETTER&KNOWN",
            unless=["- [ a|an ]"],
        ),
        counts_as="errors",
    ),
    Rule(
        "grammar.number",
        0.6,
        reason="A noun that disagrees with its article or number leaves the count in doubt.",
        hint="Make the noun agree with the word that counts it.",
        bad="Three boy on a trampoline.",
        good="A sports car beside two sheep.",
        find=match(
            f"[ a|an|another&LOWER|FIRST {_ADJECTIVES} {_PLURAL}&!@plural_modifiers|NAME ] {_AFTER_NOUN}|and",
            f"[ a|an {_ADJECTIVES} glasses|jeans|shorts|pants|sunglasses|people|clothes ] {_AFTER_NOUN}|and",
            f"[ @counts {_ADJECTIVES} @beings ] {_AFTER_NOUN}|{_PLAIN_VERB.partition('&')[0]}",
            f"[ @counts&!few|both {_ADJECTIVES} NN? NN&LOWER&!@either_number|@measures|@colors|@color_or_thing|@irregular_plurals ] are|in|on|with|STOP",
            f"[ group|couple|pair|herd|bunch|crowd|flock of {_ADJECTIVES} @beings ] {_AFTER_NOUN}",
            "[ a|an|many|several @mass_nouns ] IN|^",
            unless=["number|no|at|age|size|-|of|a [ @counts ] !@beings", "TITLE&!UPPER"],
        ),
        counts_as="errors",
    ),
    Rule(
        "grammar.agreement",
        0.6,
        reason="A verb that disagrees with its subject leaves it unclear who acts.",
        hint="Make the verb agree with its subject.",
        bad="Two ducks swims under a bridge.",
        good="A line of ducks swims under a bridge.",
        find=match(
            f"^ DT|CD|@counts? {_ADJECTIVES} NN? [ NNS|@irregular_plurals|people&!THIRD|@either_number is|has|does|was ]",
            f"^ @counts|the|some {_ADJECTIVES} NN? [ {_PLURAL} VBZ&!'s ]",
            f"^ DT|CD? {_ADJECTIVES} [ people|@irregular_plurals VBZ&!'s ]",
            f"^ {_ONE}|the {_ADJECTIVES} NN? [ NN&!@either_number|@irregular_plurals are|have|were|do ]",
            f"^ {_ONE}|the {_ADJECTIVES} [ @beings {_PLAIN_VERB} ] IN|DT|TO|PRP$|RB|RP&!of",
            f"^ {_ONE} {_ADJECTIVES} @beings in|with|on|wearing DT? {_ADJECTIVES} [ NN|NNS {_PLAIN_VERB}&VB|VBP ] IN|DT|TO|PRP$&!of",
            f"^ {_ONE}? {_ADJECTIVES} @beings and {_ONE}|his|her? {_ADJECTIVES} [ @beings VBZ&!'s ]",
            "he|she|it&FIRST|he|she are|have|do|were",
            f"he|she {_PLAIN_VERB}",
            "they|we|you is|has|was|does",
            "there is|'s @counts&!few",
            f"there are a|an {_ADJECTIVES} @beings !and|,|NOUN",
            unless=["TITLE&!UPPER"],
        ),
        counts_as="errors",
    ),
    Rule(
        "grammar.verb-form",
        0.6,
        reason="A verb in the wrong form makes the listener stop and guess.",
        hint="Check the form of this verb.",
        bad="A girl is throws a ball.",
        good="A girl is throwing a ball.",
        find=match(
            f"is|are [ {_PLAIN_VERB}&!open|cut|put|hit|read|spread|set|fly|pet ] IN|DT|PRP$|TO",
            "is|are|to|can [ @actions&THIRD&!@things ] DT|PRP$",
            "is|are [ VBZ ]",
            "VBG DT? JJ* NOUN? and [ VB&@actions&!@things ] DT|PRP$|RP|up",
            "while [ VBZ|VB&@actions ]",
            unless=["TITLE&!UPPER"],
        ),
        counts_as="errors",
    ),
    Rule(
        "grammar.lay",
        0.7,
        reason="*Lay* needs an object: one lays a table, and lies on a bed.",
        hint='Use "lie", "lies" or "lying".',
        bad="A seal laying on a rock.",
        good="A mason laying bricks.",
        find=match(
            "[ laying|lays|lay&!TITLE|UPPER ] IN|TO|down|next|asleep|together|flat|atop|outside|around|^"
        ),
        counts_as="errors",
    ),
    Rule(
        "grammar.wrong-word",
        0.6,
        reason="A word that is nearly the right one passes a spelling check and misleads.",
        hint="Check these words: one is wrong or missing.",
        bad="A cat licks it's paw.",
        good="A cat licks its paw.",
        find=match(
            "@wrong_phrases",
            "@prepositions&!from|in|over [ there ] NN|NNS",
            "@prepositions [ it 's ] JJ? NN|NNS",
            "VBG|VBZ|VBP [ next ] a|an|the|his|her",
            "@counts|fresh|some JJ? [ NN 's ] and|IN|are|^",
            "a|the [ mans|womans|dogs|girls|boys|persons|cats|ladys|babys ] face|hand|head|lap|mouth|shoulder|shoulders|back|arm|hair|neck",
        ),
        counts_as="errors",
    ),
    Rule(
        "grammar.doubled-word",
        0.6,
        reason="A word left over from an edit is read out with the rest.",
        hint="Delete one of these words.",
        bad="A lamp on the the desk.",
        good="A lamp on the desk.",
        find=match(
            _doubled,
            f"{_ARTICLE} a|an|the|his|their|its&LOWER",
            "his|their|its|my a|an|the&LOWER",
            "at|of|with|into|from at|of|with&LOWER&!UNCASED",
            "in on|at|of&LOWER a|an|the",
            unless=["_ -", "- _"],
        ),
        counts_as="errors",
    ),
    Rule(
        "grammar.missing-word",
        0.6,
        reason="The caption breaks off, or skips a word that it needs.",
        hint="Add the missing word, or finish the sentence.",
        bad="A chef slices a loaf with a",
        good="A chef slices a loaf with a knife.",
        find=match(
            "WORD [ a|an|the|and|or|of|their|its|while&LOWER ] ^",
            "[ a|an|the&LOWER|FIRST&!TITLE of|with|and|is|are|at|in|on|to|from&LOWER ] !-",
            "EDGE a|an|the MODIFIER|@colors&!@persons|@beings|blond|blonde|brunette|NAME is|are",
            unless=["letter|vitamin|grade|plan|type|- [ a ]"],
        ),
        counts_as="errors",
    ),
    Rule(
        "grammar.run-on",
        0.6,
        reason="Without a stop, a screen reader runs two statements into one.",
        hint="End the sentence before this, or add a comma or a joining word.",
        bad="A bus stops at a corner it is full of pupils.",
        good="A bus stops at a corner. It is full of pupils.",
        find=match(
            "IN DT JJ? NN|NNS&AFTER_VERB [ it|he|she|they|there&LOWER VBZ|VBP ]",
            "EDGE a|an JJ* NN&!@either_number [ a|an|some ] JJ* NN|NNS and|a|an",
        ),
        counts_as="punctuation",
    ),
    Rule(
        "grammar.punctuation",
        0.7,
        reason="Punctuation sets a screen reader's pauses, and stray marks may be read aloud.",
        hint="Mend the punctuation here.",
        bad="A jug,, two cups and a tray.",
        good="A girl 's hand holds a jug , two cups and a tray .",
        find=match(
            "??|???|!!|!!!|!!!!|,,|,,,|;;|..",
            ",|;|: ,|;|.",
            ". ,|. WORD",
            "[ ,|; ] EDGE",
            "EDGE [ ,|.|;|: ]",
            "ALPHA&LOWER [ ,&GLUED ] ALPHA&GLUED",
            _unbalanced,
        ),
        in_quotes=True,
        counts_as="punctuation",
    ),
    Rule(
        "grammar.shouting",
        0.7,
        reason="A screen reader may spell out words in capitals, and braille marks each one.",
        hint="Use capitals only for names and at the start of a sentence.",
        bad="A FERRY LEAVES THE DOCK",
        good='A NASA van beside a sign reading "KEEP OFF THE GRASS".',
        find=_shouting,
    ),
    Rule(
        "grammar.lower-case",
        0.9,
        reason="A capital marks where the description starts.",
        hint="Start with a capital letter.",
        bad="a canoe on a lake",
        good="A canoe on a lake",
        find=match("EDGE [ LOWER&ALPHA ]"),
    ),
)

#: What LanguageTool's matches are reported as, by their kind.
LANGUAGETOOL_RULES = {
    kind: Rule(
        f"grammar.languagetool-{kind}",
        score,
        reason=f"With `--languagetool`: LanguageTool reports a {kind} error. Its message is the hint.",
        hint=f"Check the {kind} here.",
        bad=bad,
        good=good,
        counts_as=feature,
    )
    for kind, feature, score, bad, good in (
        ("spelling", "spelling", 0.6, "A rynoseros in a field.", "A rhinoceros in a field."),
        ("grammar", "errors", 0.6, "A boy can swims to a raft.", "A boy can swim to a raft."),
        (
            "punctuation",
            "punctuation",
            0.8,
            "A well known actor waves.",
            "A well-known actor waves.",
        ),
    )
}

GUIDELINE = Guideline(
    "grammar",
    (*RULES, *LANGUAGETOOL_RULES.values()),
    _measure,
    learned=Rule(
        "grammar.garbled",
        0.5,
        reason="The learned part finds it like captions with missing or misplaced words.",
        hint="Read it aloud, and mend what does not sound like English.",
        bad="person of a in city with on the during",
        good="A cyclist crosses a city square.",
    ),
)
