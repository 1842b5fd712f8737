"""English word forms: plurals, verb endings, articles and capitals."""

import functools
import re

_SIBILANT = re.compile(r"(s|x|z|ch|sh)$")
_CONSONANT_Y = re.compile(r"[^aeiou]y$")
_SHORT_SYLLABLE = re.compile(r"(?:[^aeiou]|qu)*[aeiou][^aeiouwxy]")
_VOWEL_SOUND = re.compile(r"(?!uni|use|uk|eu|ewe|one\b)[aeiou]|hour|heir|hon[eo]")
_ENDING = re.compile(r"(?<=\w{3})(ing|ed|(?<![su])s)$")
_IRREGULAR_S = {"have": "has", "do": "does", "go": "goes"}
_IRREGULAR_STEMS = {"men": "man", "women": "woman", "lying": "lie", "skis": "ski", "sat": "sit"}


def with_s(word: str) -> str:
    """A regular plural, or a verb's third person."""
    if word in _IRREGULAR_S:
        return _IRREGULAR_S[word]
    if _CONSONANT_Y.search(word):
        return f"{word[:-1]}ies"
    return f"{word}es" if _SIBILANT.search(word) else f"{word}s"


def with_ing(verb: str) -> str:
    """A verb's present participle."""
    if verb.endswith("ie"):
        return f"{verb[:-2]}ying"
    if verb.endswith("e") and not verb.endswith("ee"):
        return f"{verb[:-1]}ing"
    return f"{verb}{verb[-1]}ing" if _SHORT_SYLLABLE.fullmatch(verb) else f"{verb}ing"


@functools.lru_cache(maxsize=1 << 12)
def article(word: str) -> str:
    """``a`` or ``an``, whichever goes before ``word``."""
    return "an" if _VOWEL_SOUND.match(word) else "a"


def cased_like(old: str, new: str) -> str:
    """``new``, with a capital if ``old`` starts with one."""
    return new[0].upper() + new[1:] if old[0].isupper() else new


@functools.lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """A key that a word's forms share. It errs towards joining words, which only costs edits."""
    word = _IRREGULAR_STEMS.get(word, word)
    word = _ENDING.sub("", re.sub(r"(?<=\w{2})ies$", "y", word))
    return re.sub(r"(\w)\1$", r"\1", re.sub(r"(?<=\w{3})e$", "", word))
