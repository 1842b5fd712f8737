"""All that depends on a token's spelling alone. It is worked out once for each distinct token."""

import hashlib
import itertools
import operator
import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from capvet.language import lexicons, morphology, sounds, spelling, tokens, wordlists
from capvet.language.arrays import Ints
from capvet.language.spellings import Spellings
from capvet.language.traits import TAG_CODES, Trait
from capvet.language.usage import usages


class Word(NamedTuple):
    """One row of the word table."""

    traits: int = Trait.EDGE
    length: int = 0
    key: int = 0
    tag: int = 0
    hash: int = 0
    stem: int = 0  # its hash
    letters: int = 0  # one bit for each of a to z
    syllables: int = 0
    valence: int = 0  # VADER's, in tenths
    frequency: int = 0  # log2 of its count in general English
    visual: int = 0  # in descriptions of pictures
    web: int = 0  # in web text


_UNITS = "|".join(sorted(wordlists.words("units")))
_SHAPES = re.compile(
    "|".join(
        f"(?P<{name}>{shape})"
        for name, shape in {
            "URL": tokens.URL,
            "MARKUP": tokens.MARKUP,
            "EXTENSION": tokens.EXTENSION,
            "HASHTAG": tokens.HASHTAG,
            "EMOJI": tokens.EMOJI,
            "STOP": r"\.|[!?]+",
            "YEAR": r"(?:1[5-9]|20)\d\d",
            "SERIAL": r"\d{5,}|0\d{2,}",
            "NUMBER": r"\d[\d.,:]*(?:st|nd|rd|th|s|am|pm)?|[1-4]d|4x4|[48]k",
            "MEASURE": rf"\d[\d.,]*(?:x\d[\d.]*)*(?:{_UNITS}|x)?",
            "CODE": r"(?=\D*\d)[a-z\d.,:]+",
        }.items()
    ),
    re.IGNORECASE,
)
_SOUNDS = Trait.VOWEL | Trait.CONSONANT
_ORDINARY_MARKS = frozenset(".,;:!?'\"`-–—‐‑()[]‘’“”«»…¿¡")
_CLITICS = frozenset(("'s", "n't", "'re", "'ve", "'ll", "'d", "'m"))
_OPEN_CLASSES = ("NN", "VB", "JJ", "RB", "FW")
_LETTER_BITS = np.zeros(128, np.int64)
_LETTER_BITS[ord("a") : ord("z") + 1] = 1 << np.arange(26)


def hashes_of(texts: Iterable[str]) -> Ints:
    """63 bits for each that are the same in every process, which Python's own hash is not."""
    digests = [
        hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).digest()
        for text in texts
    ]
    return (np.frombuffer(b"".join(digests), ">u8") >> 1).astype(np.int64)


def _case(written: Spellings) -> Ints:
    lower = written.each(str.islower, bool)
    upper = written.each(str.isupper, bool, ~lower & (written.length > 1))
    mixed = ~(lower | upper)
    capital = upper | written.each(lambda token: token[0].isupper(), bool, mixed)
    camel = written.each(lambda token: token[1:] != token[1:].lower(), bool, mixed)
    traits = Trait.LOWER.where(lower) | Trait.UPPER.where(upper)
    return traits | Trait.CAPITAL.where(capital) | Trait.CAMEL.where(camel)


def _shape(token: str) -> int:
    """The traits of a token that is not a plain word."""
    shape = _SHAPES.fullmatch(token)
    traits: int = Trait[shape.lastgroup] if shape and shape.lastgroup else 0
    if traits & (Trait.YEAR | Trait.SERIAL):
        traits |= Trait.NUMBER
    if token[0].isalnum() and token[0] not in "²³½¼¾":
        return traits | Trait.WORD | sounds.of_number(token)
    return traits or (0 if token[0] in _ORDINARY_MARKS else Trait.SYMBOL)


def _is_listed_as_name(word: str) -> bool:
    listed = lexicons.tags().get
    return bool((listed(word.title()) or listed(word.upper())) and not listed(word))


def _familiarity(words: Spellings, frequency: Ints, visual: Ints, web: Ints) -> Ints:
    """Whether each word is known, a name, or rare."""
    misspelt = words.among(wordlists.words("misspellings"))
    is_visual = (visual >= 4) | words.among(wordlists.words("things"))
    known = (frequency > 0) | words.each(spelling.is_known, bool, frequency == 0)
    unusual = ~(known & ((frequency > 10) | is_visual))
    proper = words.each(_is_listed_as_name, bool, unusual)
    proper |= words.among(wordlists.words("names"), ~known) | ~known & (web >= 3)
    rare = ~(proper | is_visual) & (frequency < 9) & (visual < 2) & (web < 3) & (words.length > 3)
    rare &= ~words.among(wordlists.words("extra_words"), rare)
    wordlike = rare & (words.length <= lexicons.LONGEST_WORD)
    technical = words.end_with(*wordlists.words("technical_endings"), after=2)
    technical |= words.start_with(*wordlists.words("technical_starts"), before=5)
    technical &= wordlike & (words.length > 6)
    latin = words.end_with(*wordlists.words("latin_endings"), after=4) & wordlike
    traits = Trait.VISUAL.where(is_visual) | Trait.KNOWN.where(known) | Trait.PROPER.where(proper)
    traits |= Trait.RARE.where(rare) | Trait.TECHNICAL.where(technical) | Trait.LATIN.where(latin)
    return traits * ~misspelt


def _valence(word: str) -> int:
    return round(10 * lexicons.vader().lexicon.get(word, 0))


def _emoji_valence(emojis: str) -> int:
    """VADER reads an emoji as its name."""
    names = (
        (lexicons.vader().emojis.get(each, ""), emojis.count(each)) for each in set(emojis[:99])
    )
    return sum(_valence(part) * count for name, count in names for part in name.split())


def _any_token(words: Spellings) -> dict[str, Ints]:
    return {
        "key": words.each(wordlists.KEYS.get, np.int64, words.among(wordlists.KEYS)),
        "hash": hashes_of(words.words),
        "valence": words.each(_valence, np.int64, words.among(lexicons.vader().lexicon)),
    }


def _describe_others(written: Spellings, folded: list[str]) -> dict[str, Ints]:
    """Numbers, codes, clitics, symbols and punctuation marks."""
    words = Spellings(folded)
    fields, is_clitic = _any_token(words), words.among(_CLITICS)
    traits = written.each(_shape, np.int64, ~is_clitic)
    is_word, is_number = traits & Trait.WORD != 0, traits & (Trait.NUMBER | Trait.MEASURE) != 0
    is_mark = written.each(lambda token: token[0] in _ORDINARY_MARKS, bool, ~is_word)
    codes = [TAG_CODES[tag] for tag in ("CD", "NN", "PUNCT")]
    tags = np.select([is_number, is_word, is_mark], codes, TAG_CODES["SYM"])
    if is_clitic.any():
        tags[is_clitic] = morphology.likely_tags(Spellings([*words.where(is_clitic)]))
    is_emoji = (traits & Trait.EMOJI != 0) & ~words.is_ascii
    fields["valence"][is_emoji] = list(map(_emoji_valence, words.where(is_emoji)))
    return fields | {
        "traits": traits | _case(written) * is_word,
        "tag": tags,
        "stem": fields["hash"],
        "syllables": is_word.astype(np.int64),
    }


def _is_foreign(word: str) -> bool:
    return word[0] > "\u036f" and not "\u1e00" <= word[0] <= "\u1eff"


def _describe_words(words: Spellings) -> dict[str, Ints]:
    """Runs of letters, in lower case."""
    fields, tags = _any_token(words), morphology.likely_tags(words)
    tags[words.among(wordlists.words("nouns"))] = TAG_CODES["NN"]
    counts = np.fromiter(map(lexicons.frequencies().get, words.words, itertools.repeat(0)), float)
    frequency, (visual, web) = np.frexp(counts)[1], usages(words.words)
    first_sound, syllables = sounds.of_words(words)

    stems, stem = list(map(morphology.stem, words.words)), fields["hash"].copy()
    differs = np.fromiter(map(operator.ne, stems, words.words), bool)
    stem[differs] = hashes_of(itertools.compress(stems, differs.tolist()))

    content = morphology.are_tagged(tags, *_OPEN_CLASSES) & (words.length > 1)
    content &= ~words.among(wordlists.words("light_words"))
    traits = first_sound | _familiarity(words, frequency, visual, web) | Trait.WORD | Trait.ALPHA
    traits |= morphology.verb_forms(words, tags) | Trait.CONTENT.where(content)
    traits |= Trait.LETTER.where(words.length == 1)
    traits |= Trait.FOREIGN.where(words.each(_is_foreign, bool, ~words.is_ascii))
    traits |= Trait.DIFFICULT.where((syllables > 1) & ~words.among(lexicons.easy_words()))
    traits |= Trait.NOMINAL.where(words.end_with("ation", "ations"))
    return fields | {
        "traits": traits,
        "tag": tags,
        "stem": stem,
        "letters": np.bitwise_or.reduceat(_LETTER_BITS.take(words.codes), words.starts),
        "syllables": syllables,
        "frequency": frequency,
        "visual": visual,
        "web": web,
    }


def _describe_as_written(written: Spellings, words: list[str]) -> dict[str, Ints]:
    """Runs of letters in any case. "Dog" and "DOG" share the work on "dog"."""
    distinct = dict(zip(dict.fromkeys(words), itertools.count()))
    place = np.fromiter(map(distinct.__getitem__, words), np.intp, len(words))
    fields = {name: each[place] for name, each in _describe_words(Spellings([*distinct])).items()}
    traits = fields["traits"] | _case(written)
    in_capitals = written.each(str.isupper, bool, written.is_ascii & (traits & Trait.LOWER == 0))
    as_words = traits[in_capitals] & _SOUNDS
    spelled = map(sounds.of_capitals, written.where(in_capitals), as_words.tolist())
    traits[in_capitals] ^= as_words ^ np.fromiter(spelled, np.int64)
    return fields | {"traits": traits}


def describe(written: list[str]) -> Ints:
    """Look tokens up in every lexicon. The result has a row for each field of `Word`."""
    table = np.zeros((len(Word._fields), len(written)), np.int64)
    table[Word._fields.index("length")] = list(map(len, written))
    folded = [
        token.lower() if token.isascii() else tokens.fold(unicodedata.normalize("NFC", token))
        for token in written
    ]
    is_alpha = np.fromiter(map(str.isalpha, folded), bool)
    for chosen, work in ((is_alpha, _describe_as_written), (~is_alpha, _describe_others)):
        if chosen.any():
            some, words = ([*itertools.compress(all, chosen.tolist())] for all in (written, folded))
            for name, values in work(Spellings(some), words).items():
                table[Word._fields.index(name), chosen] = values
    return table
