"""The parser's input: sentences of words, with fixed phrases joined and tags settled."""

import sys
from collections.abc import Iterator, Sequence

from capvet.language import tokenizer
from capvet.language.lexicon import inflection
from capvet.language.lexicon.traits import TAGS, Trait
from capvet.language.parsing.structure import ADJECTIVES, EDGE, FINITE, NOUNS, Word
from capvet.language.parsing.word_classes import (
    Glossary,
    Joined,
    attribute_kind,
    category,
    joined,
    listed,
)
from capvet.language.tagging.tagger import analyse

_NOMINAL = NOUNS | ADJECTIVES
_OPENERS = frozenset(["DT", "PRP$", "POS", "CD"])
_SINGULAR_OPENERS = frozenset(["a", "an", "one", "another", "each", "a single", "a lone"])
#: After these a word in -ing is a verb, even with a noun straight after it.
_BEFORE_GERUNDS = frozenset(["while", "whilst", "after", "before", "by", "as", "from", "for"])
_BEFORE_SIDES = frozenset(["DT", "PRP$", "JJ", "JJR"])
_NEW_CLAUSE = frozenset(["and", ",", ";", ":", "who", "that", "which"])
_QUOTED, _NAME, _FIRST = int(Trait.QUOTED), int(Trait.NAME), int(Trait.FIRST)
_THIRD, _BASE = int(Trait.THIRD), int(Trait.BASE)

#: A word, and the traits of its last token.
_Marked = tuple[Word, int]


def sentences_of(captions: Sequence[str], glossary: Glossary) -> Iterator[list[list[Word]]]:
    """For each caption, the words of each of its sentences."""
    text = analyse(captions)
    starts, ends, tags = text.start.tolist(), text.end.tolist(), text.tag.tolist()
    traits, own_tags, phrases = text.traits.tolist(), dict(glossary), joined(glossary)
    for caption, before, after in zip(captions, text.opens, text.closes, strict=True):
        sentences: list[list[_Marked]] = [[]]
        for at in range(before + 1, after):
            own, start, end = traits[at], starts[at], ends[at]
            spelled = sys.intern(tokenizer.fold(caption[start:end]))
            quoted, name = bool(own & _QUOTED), bool(own & _NAME)
            if own & _FIRST and not quoted and any(w.tag != "PUNCT" for w, _ in sentences[-1]):
                sentences.append([])
            tag = own_tags.get(spelled) or TAGS[tags[at]]
            if spelled in listed("everyday_initials"):
                tag, name = "NNS" if spelled.endswith("s") else "NN", False
            sentences[-1].append((Word(spelled, start, end, tag, 0, quoted, name), own))
        yield [_retagged(_joined(marked, phrases)) for marked in sentences if marked]


def _joined(marked: list[_Marked], phrases: Joined) -> list[_Marked]:
    """Make one word of each hyphenated word and each fixed phrase."""
    texts = (*(word.text for word, _ in marked), "", "")
    found, at, tails = [], 0, listed("adjective_tails")
    while at < len(marked):
        word, size, tag, glue = marked[at][0], 1, "", " "
        if texts[at + 1] == "-":
            while _is_hyphen(marked, at + size):
                size += 2
            tag, glue = _hyphenated_tag(texts[at : at + size], marked[at + size - 1][0].tag), ""
        elif (texts[at], texts[at + 1]) in phrases:
            for phrase, its_tag in phrases[texts[at], texts[at + 1]]:
                if texts[at : at + len(phrase)] == phrase and not _is_hyphen(
                    marked, at + len(phrase)
                ):
                    size, tag = len(phrase), its_tag
                    break
        elif texts[at + 1] in tails and at + 2 < len(marked):
            between_nouns = word.tag in _NOMINAL and marked[at + 2][0].tag in _NOMINAL
            if between_nouns and category(inflection.singular(word.text)) != "person":
                size, tag = 2, "JJ"
        last, traits = marked[at + size - 1]
        if size > 1:
            word.text, word.end, word.tag = glue.join(texts[at : at + size]), last.end, tag
            word.name, traits = word.name or last.name, 0
        found.append((word, traits))
        at += size
    return found


def _is_hyphen(marked: list[_Marked], at: int) -> bool:
    if at + 1 >= len(marked):
        return False
    before, mark, after = (marked[each][0] for each in (at - 1, at, at + 1))
    touches = before.end == mark.start and mark.end == after.start
    return mark.text == "-" and touches and after.text[0].isalnum() and before.text[0].isalnum()


def _hyphenated_tag(parts: tuple[str, ...], last: str) -> str:
    if " ".join(parts[::2]) in listed("joined_adverbs"):
        return "RB"
    return last if last in NOUNS else "NN" if parts[-1] == "up" else "JJ"


def _retagged(marked: list[_Marked]) -> list[Word]:
    """Settle what a word's neighbours, and whether its clause has a verb yet, can tell."""
    words = [word for word, _ in marked]
    padded = [*words, EDGE, EDGE]
    has_verb, opener, clause_openers = False, "", listed("clause_openers")
    for at, (word, traits) in enumerate(marked):
        word.at = at
        before, after = padded[at - 1], padded[at + 1]
        if word.text in clause_openers:
            word.tag = "IN"
        elif word.text in ("left", "right") and (
            before.tag in _BEFORE_SIDES or before.text in ("top", "bottom", "far")
        ):
            word.tag = "JJ" if after.tag in _NOMINAL else "NN"
        elif word.text == "'" and before.tag == "NNS" and after.tag in _NOMINAL:
            word.tag = "POS"
        elif word.tag in NOUNS or (word.text == "orange" and before.text in ("an", "the")):
            word.tag = _noun_tag(word, traits, padded, has_verb, opener)
        elif word.tag.startswith("VB") and word.text not in listed("auxiliaries"):
            word.tag = _verb_tag(word, before, after, has_verb, opener)
        elif word.tag in ADJECTIVES and word.text in listed("vague_counts"):
            word.tag = "CD"
        elif word.text in listed("human_nouns") and before.tag == "DT" and after.tag == "VBG":
            word.tag = "NN"  # "a pedestrian walking"
        elif word.text == "her":
            is_noun = after.tag in ("VB", "VBP") and after.text not in listed("actions")
            owns = is_noun or after.tag in _NOMINAL or after.tag in ("CD", "VBN")
            word.tag = "PRP$" if owns else "PRP"
        elif word.text == "that" and before.tag in NOUNS:
            word.tag = "WDT"
        if word.text in listed("also_prepositions") and before.tag not in ("DT", "PRP$"):
            governs = after.tag in _OPENERS or after.tag in _NOMINAL or after.tag == "PRP"
            word.tag = "IN" if governs else "RB"
        if word.tag in FINITE:
            has_verb = True
        elif word.text in _NEW_CLAUSE or word.text in clause_openers:
            has_verb = has_verb and word.text in ("and", ",")
        if word.tag not in _NOMINAL:
            opener = word.text
    return words


def _noun_tag(word: Word, traits: int, padded: list[Word], has_verb: bool, opener: str) -> str:
    before, after, next_but_one = padded[word.at - 1], padded[word.at + 1], padded[word.at + 2]
    if word.name:
        return word.tag
    if word.text in listed("linking_verbs"):
        return "VBZ" if word.tag == "NNS" else "VBP"
    if word.text in ("spread", "set", "cut") and before.text in listed("be"):
        return "VBN"
    if attribute_kind(word.text) == "color":
        listing = after.text in ("and", ",") and attribute_kind(next_but_one.text) == "color"
        is_fruit = word.text in ("orange", "cream") and (
            before.tag in _OPENERS | ADJECTIVES or before.text in ("of", "with")
        )
        return "JJ" if after.tag in _NOMINAL or listing or not is_fruit else "NN"
    if word.text in listed("shades") and attribute_kind(after.text) == "color":
        return "JJ"
    if before.tag == "NN" and traits & _THIRD and after.text != "of" and after.tag not in FINITE:
        is_one = opener in _SINGULAR_OPENERS and before.text not in ("couple", "dozen")
        if is_one or (not has_verb and category(before.text) in ("person", "animal")):
            return "VBZ"
    may_act = before.tag == "NNS" and traits & _BASE and not has_verb and after.tag not in FINITE
    if may_act and category(inflection.singular(before.text)) in ("person", "animal"):
        return "VBP"
    return "NNS" if word.text.rpartition(" ")[2] in inflection.ONLY_PLURAL else word.tag


def _verb_tag(word: Word, before: Word, after: Word, has_verb: bool, opener: str) -> str:
    inside = before.tag in ("DT", "PRP$", "POS") or (
        before.tag in ADJECTIVES and attribute_kind(before.text) != "color"
    )
    inside = inside and before.text not in (
        "another",
        "other",
        "some",
        "all",
        "both",
        "this",
        "each",
        "likely",
    )
    if word.tag in ("VBG", "VBN", "VBD"):
        bare = before is EDGE or before.tag in ("IN", "CD") or before.tag in ADJECTIVES
        bare = bare and (word.tag != "VBG" or before.text not in (*_BEFORE_GERUNDS, "likely"))
        if after.tag in _NOMINAL and (inside or (bare and word.text not in ("wearing", "holding"))):
            return "JJ"
        follows_verb = before.tag in ("VBG", "VBZ", "CC") and word.tag == "VBN"
        if after.tag in NOUNS and (follows_verb or before.text in ("wearing", "riding")):
            return word.tag if before.text in listed("auxiliaries") else "JJ"
        is_noun = inside and opener in ("a", "an", "the") and word.tag == "VBG"
        return "NN" if is_noun and category(before.text) == "object" else word.tag
    as_noun = "NNS" if word.tag == "VBZ" else "NN"
    if inside or (word.text == "close" and before.text in listed("be")):
        return "JJ" if word.text in ("open", "close", "clean") else as_noun
    if word.text in listed("linking_verbs"):
        return "VBP" if word.tag == "VB" and before.tag in NOUNS else word.tag
    ends = after.tag == "PUNCT" and before.tag == "NN" and category(before.text) == "object"
    if ends and (has_verb or word.text not in listed("actions")):
        return as_noun
    return "VBP" if word.tag == "VB" and before.tag == "NNS" else word.tag
