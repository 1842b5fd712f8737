"""Whether a word is spelled right, in British or American English, and what was meant if not."""

import re
import unicodedata
from functools import cache, lru_cache

from capvet.ncam.text import lexicons, wordlists

#: In pyspellchecker's counts. A slip of a rarer word is more likely to be a name.
_COMMON = 600

_BRITISH = (
    *(("our", "or"), ("ise", "ize"), ("isi", "izi"), ("isa", "iza"), ("yse", "yze")),
    *(("tre", "ter"), ("bre", "ber"), ("ogue", "og"), ("elled", "eled"), ("elling", "eling")),
    *(("eller", "eler"), ("aeo", "eo"), ("aed", "ed"), ("aem", "em")),
)
_AFFIXED = re.compile(
    r"(?:un|non|mid|multi|mini|micro|mega|semi|anti|eco|over|under|super|ultra|pre)(.{4,})"
    r"|(.{3,})(?:like|less|themed|scapes?|wear|ware|side|tops?)"
)
_VOWELS_AND_DOUBLES = re.compile(r"[aeiouy]|(.)(?=\1)")


def _listed(word: str) -> bool:
    return word in lexicons.frequencies() or word in wordlists.words("extra_words")


def is_known(word: str) -> bool:
    """Whether a dictionary has ``word``, given in lower case, or what it is plainly built from."""
    if word in wordlists.words("misspellings"):
        return False
    if _listed(word):
        return True
    if not word.isascii():
        return _listed(unicodedata.normalize("NFD", word).encode("ascii", "ignore").decode())
    if len(word) > 4 and any(
        old in word and _listed(word.replace(old, new)) for old, new in _BRITISH
    ):
        return True
    built = _AFFIXED.fullmatch(word)
    return built is not None and _listed(built[1] or built[2])


def _outline(word: str) -> str:
    """What survives most attempts to spell a long word by ear: its consonants, undoubled."""
    return "~" + word[0] + _VOWELS_AND_DOUBLES.sub("", word[1:])


def _shortened(word: str) -> list[str]:
    return [word[:at] + word[at + 1 :] for at in range(len(word))]


@cache
def _common_words() -> list[str]:
    """The commonest last, so that they win where two share an entry in an index."""
    counts = lexicons.frequencies()
    common = sorted((word for word, n in counts.items() if n >= _COMMON), key=counts.__getitem__)
    return [word for word in (*sorted(wordlists.words("things")), *common) if word.isalpha()]


@cache
def _index(initial: str) -> dict[str, str]:
    """Common words with one initial, by outline and by each spelling that lacks a letter."""
    common = [word for word in _common_words() if word[0] == initial]
    index = {short: word for word in common for short in _shortened(word)}
    index |= {_outline(word): word for word in common if len(word) > 7}
    return index | {word: word for word in common}


@lru_cache(maxsize=1 << 14)
def correction(word: str) -> str | None:
    """A common word that one slip would turn into ``word``.

    Comparing deletions takes microseconds, where pyspellchecker's search takes a third of a second.
    """
    if not (2 < len(word) <= lexicons.LONGEST_WORD and word.isascii()):
        return None
    index, counts = _index(word[0]), lexicons.frequencies()
    near = {index[form] for form in (word, _outline(word), *_shortened(word)) if form in index}
    swapped = word[1] + word[0] + word[2:]
    if counts.get(swapped, 0) >= _COMMON:
        near.add(swapped)
    return max(
        sorted(near - {word}),
        key=lambda meant: (set(meant) == set(word), counts.get(meant, 0)),
        default=None,
    )
