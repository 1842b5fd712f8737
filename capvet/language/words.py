"""All that depends on a token's spelling alone. It is worked out once for each distinct token."""

import hashlib
import re
import unicodedata
from typing import NamedTuple

from capvet.language import lexicons, morphology, spelling, tokens, wordlists
from capvet.language.traits import TAG_CODES, Trait
from capvet.language.usage import usage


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
_TECHNICAL = re.compile(
    r".{2,}(?:osis|itis|ectomy|otomy|oscopy|oscopic|plasty|plasia|trophy|emia|pathy|genesis|lysis"
    r"|cytes?|blasts?|plasts?|phytes?|phores?|morphs?|morphic|morphism|ptera|idae|aceae|aceous"
    r"|iform|iferous|ivorous|oid|oidal|ylene|oxide|amine|metry|hedron|tropism|genic|otic|ulate)"
    r"|(?:hyper|hypo|endo|exo|epi|peri|iso|poly|hetero|homo|ortho|intra|electro|thermo|hydro"
    r"|neuro|cardio|osteo|cyto|chloro|strato|alto|cumulo|cirro|gastro|pneumo|myo|bio).{5,}"
)
_LATIN = re.compile(r".{4,}(?:us|um|is|ae|ii|a|ens|ans|ex|ix|oides)")
#: No English word starts so.
_UNSAYABLE = re.compile(
    r"[^aeiouy]+$|f[^aeioulry]|[hlmnrx][^aeiouyh]|s[bdfgjrsvxz]|u[^aeiou]{1,3}$"
)
_LEADING_DIGITS = re.compile(r"[0-9]+")
_SOUNDS = Trait.VOWEL | Trait.CONSONANT
_ORDINARY_MARKS = frozenset(".,;:!?'\"`-–—‐‑()[]‘’“”«»…¿¡")
_CLITICS = frozenset(("'s", "n't", "'re", "'ve", "'ll", "'d", "'m"))
_OPEN_CLASSES = ("NN", "VB", "JJ", "RB", "FW")
_LETTER_BITS = {letter: 1 << at for at, letter in enumerate("abcdefghijklmnopqrstuvwxyz")}


def hash_of(text: str) -> int:
    """63 bits that are the same in every process, which Python's own hash is not."""
    digest = hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest) >> 1


def _case(token: str) -> int:
    if token.islower():
        return Trait.LOWER
    if token.isupper() and len(token) > 1:
        return Trait.CAPITAL | Trait.UPPER
    camel = 0 if token[1:] == token[1:].lower() else Trait.CAMEL
    return camel | (Trait.CAPITAL if token[0].isupper() else 0)


def _shape(token: str) -> int:
    """The traits of a token that is not a plain word."""
    shape = _SHAPES.fullmatch(token)
    traits: int = Trait[shape.lastgroup] if shape and shape.lastgroup else 0
    if traits & (Trait.YEAR | Trait.SERIAL):
        traits |= Trait.NUMBER
    if token[0].isalnum() and token[0] not in "²³½¼¾":
        return traits | Trait.WORD | _case(token)
    return traits or (0 if token[0] in _ORDINARY_MARKS else Trait.SYMBOL)


def _first_sound(word: str) -> int:
    """Neither trait where speakers differ, or where the word may be spelled out."""
    if word in wordlists.words("either_article"):
        return 0
    if sounds := lexicons.pronunciations().get(word):
        return Trait.VOWEL if sounds[0] in "AEIOU" else Trait.CONSONANT
    if len(word) < 5 or word.startswith(("u", "eu", "h", "one", "x")):
        return 0
    return Trait.VOWEL if word[0] in "aeio" else Trait.CONSONANT


def _initial_sound(word: str, as_a_word: int) -> int:
    """The first sound of capitals, which may be spelled out ("MRI") or said as a word ("NASA")."""
    as_a_letter = Trait.VOWEL if word[0] in "aefhilmnorsx" else Trait.CONSONANT
    if len(word) == 1 or word in wordlists.words("initialisms") or _UNSAYABLE.match(word):
        return as_a_letter
    if as_a_word:
        return as_a_word
    return 0 if word[0] in "fhlmnrsxu" or len(word) > 4 else as_a_letter


def _number_sound(token: str) -> int:
    """One says "an 8" and "an 11", but "a 180". Speakers differ over 1100 and 1850."""
    digits = _LEADING_DIGITS.match(token.replace(",", ""))
    if digits is None:
        return 0
    if digits[0].startswith(("11", "18")) and len(digits[0]) % 3:
        return 0 if len(digits[0]) == 4 else Trait.VOWEL
    return Trait.VOWEL if digits[0][0] == "8" else 0 if digits[0][0] == "0" else Trait.CONSONANT


def _familiarity(word: str, frequency: int, visual: int, web: int) -> int:
    """Whether the word is known, a name, or rare."""
    traits = Trait.VISUAL if visual >= 4 or word in wordlists.words("things") else 0
    known = spelling.is_known(word)
    if known and (frequency > 10 or traits):
        return traits | Trait.KNOWN
    if word in wordlists.words("misspellings"):
        return 0
    listed = lexicons.tags().get
    if not listed(word) and (listed(word.title()) or listed(word.upper())):
        traits |= Trait.PROPER
    if known:
        traits |= Trait.KNOWN
    elif word in wordlists.words("names") or web >= 3:
        traits |= Trait.PROPER
    everyday = traits & (Trait.PROPER | Trait.VISUAL) or word in wordlists.words("extra_words")
    if not everyday and frequency < 9 and visual < 2 and web < 3 and len(word) > 3:
        traits |= Trait.RARE
        if len(word) <= lexicons.LONGEST_WORD:
            traits |= Trait.TECHNICAL if len(word) > 6 and _TECHNICAL.fullmatch(word) else 0
            traits |= Trait.LATIN if _LATIN.fullmatch(word) else 0
    return traits


def _valence(word: str, traits: int) -> int:
    vader = lexicons.vader()
    if traits & Trait.EMOJI and not word.isascii():  # VADER reads an emoji as its name
        names = ((vader.emojis.get(emoji, ""), word.count(emoji)) for emoji in set(word[:99]))
        return sum(_valence(part, 0) * count for name, count in names for part in name.split())
    return round(10 * vader.lexicon.get(word, 0))


def _describe_other(token: str, word: str) -> Word:
    """A number, a code, a clitic, a symbol or a punctuation mark."""
    traits = _shape(token) | _number_sound(token)
    if traits & (Trait.NUMBER | Trait.MEASURE):
        tag = "CD"
    elif word in _CLITICS:
        traits, tag = 0, morphology.likely_tag(word)
    elif traits & Trait.WORD:
        tag = "NN"
    else:
        tag = "PUNCT" if token[0] in _ORDINARY_MARKS else "SYM"
    hashed = hash_of(word)
    return Word(
        *(traits, len(token), wordlists.KEYS.get(word, 0), TAG_CODES[tag], hashed, hashed),
        syllables=int(bool(traits & Trait.WORD)),
        valence=_valence(word, traits),
    )


def _describe_word(word: str) -> Word:
    """A run of letters, in lower case."""
    tag = "NN" if word in wordlists.words("nouns") else morphology.likely_tag(word)
    frequency = lexicons.frequencies().get(word, 0).bit_length()
    visual, web = usage(word)
    syllables, stem, hashed = lexicons.syllables(word), morphology.stem(word), hash_of(word)
    traits = Trait.WORD | Trait.ALPHA | _first_sound(word)
    traits |= _familiarity(word, frequency, visual, web) | morphology.verb_forms(word, tag)
    if len(word) == 1:
        traits |= Trait.LETTER
    elif tag.startswith(_OPEN_CLASSES) and word not in wordlists.words("light_words"):
        traits |= Trait.CONTENT
    if word[0] > "\u036f" and not "\u1e00" <= word[0] <= "\u1eff":
        traits |= Trait.FOREIGN
    if syllables > 1 and word not in lexicons.easy_words():
        traits |= Trait.DIFFICULT
    if word.endswith(("ation", "ations")):
        traits |= Trait.NOMINAL
    letters = sum(map(_LETTER_BITS.__getitem__, _LETTER_BITS.keys() & word))
    return Word(
        *(traits, len(word), wordlists.KEYS.get(word, 0), TAG_CODES[tag], hashed),
        *(hashed if stem == word else hash_of(stem), letters, syllables, _valence(word, traits)),
        *(frequency, visual, web),
    )


def describe(token: str, seen: dict[str, Word]) -> Word:
    """Look ``token`` up in every lexicon. ``seen`` lets "Dog" and "DOG" reuse the work on "dog"."""
    word = tokens.fold(token if token.isascii() else unicodedata.normalize("NFC", token))
    if not word.isalpha():
        return _describe_other(token, word)
    if word not in seen:
        seen[word] = _describe_word(word)
    plain = seen[word]
    traits = plain.traits | _case(token)
    if token.isupper() and token.isascii():
        traits = traits & ~_SOUNDS | _initial_sound(word, traits & _SOUNDS)
    return Word(traits, len(token), *plain[2:])
