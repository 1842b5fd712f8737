"""Stems, verb forms and a first guess at the tag, from a word alone."""

import re

from capvet.language import lexicons, wordlists
from capvet.language.traits import TAG_CODES, Trait

_ENDING = re.compile(r"(?<=[^su])s$|(?<=..[^e])ed$|(?<=...)ing$")
_VOWEL = re.compile("[aeiouy]")
_SUFFIX_TAGS = (
    (("ing",), "VBG"),
    (("ed",), "VBN"),
    (("ly",), "RB"),
    (("able", "al", "ful", "ible", "ient", "ish", "ive", "less", "tic", "ous"), "JJ"),
    (("is", "ss", "us"), "NN"),
    (("s",), "NNS"),
)


def stem(word: str) -> str:
    """What the inflections of a word share: the part of Porter's stemmer that removes them."""
    base = _ENDING.sub("", word)
    if not _VOWEL.search(base):
        return word
    if len(base) > 3 and base[-1] == base[-2] and base[-1] not in "lsz":
        return base[:-1]
    if len(base) > 3 and base[-1] in "ey":
        return base[:-1] + ("i" if base[-1] == "y" else "")
    return base


def _is_verb(base: str) -> bool:
    if len(base) < 2 or base in wordlists.words("actions"):
        return len(base) >= 2
    other = base[:-1] if base[-1] == "e" else base + base[-1]
    return bool(lexicons.tags().get(base + "ing") or lexicons.tags().get(other + "ing"))


def verb_forms(word: str, tag: str) -> int:
    """Which forms of a verb ``word`` could be, whatever its commonest tag."""
    if not tag.startswith(("NN", "VB", "JJ")):
        return 0
    inflected = tag in ("NNS", "VBZ", "VBG") or (word.endswith(("ed", "ing")) and len(word) > 5)
    forms = Trait.BASE if not inflected and _is_verb(word) else 0
    if word.endswith("s") and not word.endswith("ss"):
        bases = (word[:-1], word.removesuffix("es"), word.removesuffix("ies") + "y")
        forms |= Trait.THIRD if any(map(_is_verb, bases)) else 0
    forms |= Trait.ING if word.endswith("ing") and _VOWEL.search(word[:-3]) else 0
    regular = word.endswith("ed") and not word.endswith("eed") and tag[0] != "N" and len(word) > 3
    return forms | (Trait.PAST if regular or word in wordlists.words("irregular_past") else 0)


def likely_tag(word: str) -> str:
    """TextBlob's tag for a lower-case word, or a guess from its ending."""
    listed = (lexicons.tags().get(word) or "").partition("|")[0]
    if listed in TAG_CODES:
        return listed
    return next((tag for endings, tag in _SUFFIX_TAGS if word.endswith(endings)), "NN")
