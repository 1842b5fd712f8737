"""Guideline 6: get spelling, grammar and punctuation right."""

from itertools import compress

import numpy as np

from capvet.language import spelling, tokens
from capvet.language.arrays import Ints
from capvet.language.batch import Text
from capvet.language.patterns import Step, match
from capvet.language.spans import Spans
from capvet.ncam.guidelines import syntax
from capvet.ncam.rule import Guideline, Measures, Rule

_UNKNOWN = Step("ALPHA&!KNOWN")
_STRANGER = Step("ALPHA&LOWER&!(KNOWN|PROPER|TYPO|TECHNICAL|@abbreviations|@foreign_words|@jargon)")
_VISIBLE = Step("VISUAL&CONTENT")
_SHOUTED = Step("UPPER&KNOWN&ALPHA&!QUOTED")
_TYPOS = match(
    "TYPO&(LOWER|FIRST|TITLE)&!(NAME|CAMEL)",
    "@misspellings&!NAME",
    unless=[
        "[ GLUED&!FIRST ] -|SYMBOL",
        "_ EXTENSION",
        "@abbreviations|@foreign_words|@jargon",
        "CAPITAL&!VISUAL [ LATIN ]",
        "LATIN LATIN",
        "(mens|womens|childrens)&TITLE",
    ],
)


def _slips(text: Text) -> tuple[Ints, list[str | None]]:
    """Among brands and foreign words, as in a product's title, only a plain slip counts."""
    at = _TYPOS(text).first
    words = [tokens.fold(text.source(token, token)) for token in at.tolist()]
    among_names = text.is_title | (_UNKNOWN.count(text) > 2)
    is_slip = ~among_names[text.row[at]] | np.fromiter(map(spelling.is_plain_slip, words), bool)
    return at[is_slip], list(map(spelling.correction, compress(words, is_slip)))


def _rare_slips(text: Text) -> tuple[Ints, list[str | None]]:
    """Where all else is everyday wording, the one unknown word is worth a slower search."""
    plain = (_UNKNOWN.count(text) == 1) & (2 * _VISIBLE.count(text) > text.content_count)
    at = _STRANGER.find(text)
    at = at[plain[text.row[at]]]
    meant = [spelling.wider_correction(text.source(token, token)) for token in at.tolist()]
    return at[np.fromiter(map(bool, meant), bool)], list(filter(None, meant))


def _misspelled(text: Text) -> Spans:
    (common, meant), (rare, also_meant) = _slips(text), _rare_slips(text)
    at = np.append(common, rare)
    hints = [f'Check the spelling. Is it "{word}"?' if word else "" for word in meant + also_meant]
    return Spans(at, at, hints=np.array(hints, object))[np.argsort(at)]


def _shouting(text: Text) -> Spans:
    """From the first to the last dictionary word in capitals, where there are enough of them."""
    at = _SHOUTED.find(text)
    count = text.count(at[text.field("length", at) > 2])
    at = at[((count >= 2) & (count * np.where(count > 2, 7, 3) >= text.word_count))[text.row[at]]]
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
        find=syntax.ARTICLE,
        counts_as="errors",
    ),
    Rule(
        "grammar.number",
        0.6,
        reason="A noun that disagrees with its article or number leaves the count in doubt.",
        hint="Make the noun agree with the word that counts it.",
        bad="Three boy on a trampoline.",
        good="A sports car beside two sheep.",
        find=syntax.NUMBER,
        counts_as="errors",
    ),
    Rule(
        "grammar.agreement",
        0.6,
        reason="A verb that disagrees with its subject leaves it unclear who acts.",
        hint="Make the verb agree with its subject.",
        bad="Two ducks swims under a bridge.",
        good="A line of ducks swims under a bridge.",
        find=syntax.AGREEMENT,
        counts_as="errors",
    ),
    Rule(
        "grammar.verb-form",
        0.6,
        reason="A verb in the wrong form makes the listener stop and guess.",
        hint="Check the form of this verb.",
        bad="A girl is throws a ball.",
        good="A girl is throwing a ball.",
        find=syntax.VERB_FORM,
        counts_as="errors",
    ),
    Rule(
        "grammar.lay",
        0.7,
        reason="*Lay* needs an object: one lays a table, and lies on a bed.",
        hint='Use "lie", "lies" or "lying".',
        bad="A seal laying on a rock.",
        good="A mason laying bricks.",
        find=match("[ (laying|lays|lay)&!(TITLE|UPPER) ] IN|TO|RB|RP|down|next|asleep|flat|atop|^"),
        counts_as="errors",
    ),
    Rule(
        "grammar.wrong-word",
        0.6,
        reason="A word that is nearly the right one passes a spelling check and misleads.",
        hint="Check these words: one is wrong or missing.",
        bad="A pony is taller then its foal.",
        good="A pony is taller than its foal.",
        find=syntax.WRONG_WORD,
        counts_as="errors",
    ),
    Rule(
        "grammar.apostrophe",
        0.6,
        reason="An apostrophe tells an owner from a plural.",
        hint="Add an apostrophe for an owner, and drop it from a plain plural.",
        bad="A ribbon on a horses tail.",
        good="A ribbon on a horse's tail.",
        find=syntax.APOSTROPHE,
        counts_as="punctuation",
    ),
    Rule(
        "grammar.doubled-word",
        0.6,
        reason="A word left over from an edit is read out with the rest.",
        hint="Delete one of these words.",
        bad="A lamp on the the desk.",
        good="A lamp on the desk.",
        find=syntax.DOUBLED_WORD,
        counts_as="errors",
    ),
    Rule(
        "grammar.missing-word",
        0.6,
        reason="The caption breaks off, or skips a word that it needs.",
        hint="Add the missing word, or finish the sentence.",
        bad="A chef slices a loaf with a",
        good="A chef slices a loaf with a knife.",
        find=syntax.MISSING_WORD,
        counts_as="errors",
    ),
    Rule(
        "grammar.missing-article",
        0.7,
        reason="Outside a headline, a thing that can be counted needs an article.",
        hint='Put "a", "an" or "the" before this.',
        bad="A cyclist waits in the middle of road.",
        good="Cyclist waits in middle of road",
        find=syntax.MISSING_ARTICLE,
        counts_as="errors",
    ),
    Rule(
        "grammar.run-on",
        0.6,
        reason="Without a stop, a screen reader runs two statements into one.",
        hint="End the sentence before this, or add a comma or a joining word.",
        bad="A bus stops at a corner it is full of pupils.",
        good="A bus stops at a corner. It is full of pupils.",
        find=syntax.RUN_ON,
        counts_as="punctuation",
    ),
    Rule(
        "grammar.punctuation",
        0.7,
        reason="Punctuation sets a screen reader's pauses, and stray marks may be read aloud.",
        hint="Mend the punctuation here.",
        bad="A jug,, two cups and a tray.",
        good="A girl 's hand holds a jug , two cups and a tray .",
        find=syntax.PUNCTUATION,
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
        reason=f"LanguageTool, if it is used, reports a {kind} error.",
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
            0.9,
            "An old fashioned clock.",
            "An old-fashioned clock.",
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
        bad="person , the winner of award as the team with day of season .",
        good="A cyclist crosses a city square.",
    ),
    report_from=0.28,
)
