"""A sentence as a row of chunks: each noun phrase is one, and so is every other word."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from capvet.language.parsing.structure import ADJECTIVES, EDGE, FINITE, Sentence, Thing, Word
from capvet.language.parsing.word_classes import listed

Role = Literal[
    "noun", "there", "verb", "preposition", "to", "adjective", "adverb",
    "and", "comma", "subordinator", "relative", "other", "end",
]  # fmt: skip

QUOTES = frozenset('"“”')
_ROLES: dict[str, Role] = {
    **dict.fromkeys(["and", "or", "&", "nor", "as well as", "along with", "plus"], "and"),
    **dict.fromkeys(["which", "who", "whose"], "relative"),
    **dict.fromkeys(["including", "such as", ":", "throughout", "toward"], "preposition"),
    **dict.fromkeys(["nearby", "further", "likely", "just", "not", "n't"], "adverb"),
    ",": "comma",
    ";": "subordinator",
}
_TAGS: dict[str, Role] = {
    **dict.fromkeys(["PRP", "DT", "CD", "PRP$", "NN", "NNS", "NNP"], "noun"),
    **dict.fromkeys(["RB", "RP", "RBR", "RBS"], "adverb"),
    **dict.fromkeys(ADJECTIVES, "adjective"),
    **dict.fromkeys(["VB", "VBG", "VBN", *FINITE], "verb"),
    "IN": "preposition",
    "EX": "there",
}
_ARTICLES = frozenset(["a", "an", "the"])
#: These go with the quotation after them: 'the word "Stop"'.
_NAMING = frozenset(["word", "text", "number", "letter", "name", "phrase", "message", "title"])
#: No more words than this stand between an article and its noun.
_REACH = 6


@dataclass(eq=False)
class Chunk:
    role: Role
    words: list[Word]
    #: Of a noun phrase: its owners, and last the thing itself. A pronoun has none.
    things: list[Thing] = field(default_factory=list)

    @property
    def text(self) -> str:
        """Its last word."""
        return self.words[-1].text

    @property
    def tag(self) -> str:
        return self.words[-1].tag

    @property
    def thing(self) -> Thing | None:
        return self.things[-1] if self.things else None

    @property
    def lemma(self) -> str:
        return self.things[-1].lemma if self.things else ""

    @property
    def category(self) -> str:
        return self.things[-1].category if self.things else ""

    @property
    def is_animate(self) -> bool:
        return self.category in ("person", "animal")

    @property
    def is_setting(self) -> bool:
        return self.lemma in listed("settings", "grounds", "stretches", "terrains")

    @property
    def is_plural(self) -> bool:
        return bool(self.things) and self.things[-1].plural

    @property
    def is_finite(self) -> bool:
        return self.role == "verb" and self.tag in FINITE

    @property
    def is_participle(self) -> bool:
        return self.role == "verb" and self.tag in ("VBG", "VBN")

    @property
    def is_stand_in(self) -> bool:
        """Whether it is "one", "the other" or the like, with no noun."""
        return self.role == "noun" and self.text in listed("stand_ins")

    @property
    def picks(self) -> bool:
        """Whether it picks some out of several: "one", "another chair"."""
        return self.is_stand_in or self.words[0].text in ("one", "another", "each")

    @property
    def is_bare(self) -> bool:
        """Whether it has neither a determiner nor a number."""
        return self.words[0].tag not in ("DT", "PDT", "PRP$", "CD") and len(self.things) == 1


END = Chunk("end", [EDGE])


def chunks_of(sentence: Sentence) -> list[Chunk]:
    """All of a sentence but its closing marks, and a bullet or a label that it opens with."""
    chunks: list[Chunk] = []
    for chunk in _plain_chunks(sentence):
        if chunk.role == "noun" and (first := _phrase_start(chunks, chunk)) < len(chunks):
            parts, chunks = [*chunks[first:], chunk], chunks[:first]
            chunk = Chunk(
                "noun", words_of(parts), [thing for part in parts for thing in part.things]
            )
        elif chunk.text in ("which", "whom") and chunks and chunks[-1].role == "preposition":
            size = 2 if len(chunks) > 1 and chunks[-2].is_stand_in else 1  # "one of which"
            parts, chunks = [*chunks[-size:], chunk], chunks[:-size]
            chunk = Chunk("relative", words_of(parts))
        chunks.append(chunk)
    while chunks and chunks[-1].tag in ("PUNCT", "SYM") and chunks[-1].role != "noun":
        chunks.pop()
    while chunks and (chunks[0].role == "other" or ":" in (each.text for each in chunks[:2])):
        del chunks[0]
    return chunks


def words_of(chunks: Sequence[Chunk]) -> list[Word]:
    return [word for chunk in chunks for word in chunk.words]


def _plain_chunks(sentence: Sentence) -> Iterator[Chunk]:
    things, words, at = {each.first.at: each for each in sentence.things}, sentence.words, 0
    while at < len(words):
        word, after = words[at], sentence.word(at + 1)
        closes = (each.at for each in words[at + 1 :] if each.text in QUOTES)
        if word.text in QUOTES and (last := next(closes, None)):
            chunk = Chunk("noun", words[at : last + 1])
        elif thing := things.get(at):
            chunk = Chunk("noun", words[at : thing.last.at + 1], [thing])
        elif _determines(sentence.word(at - 1)) and word.text.isalpha() and _ends(after):
            chunk = Chunk("noun", [word])  # "his back", "a set"
        else:
            chunk = Chunk(_role(word, sentence.word(at - 1), after), [word])
        yield chunk
        at += len(chunk.words)


def _determines(word: Word) -> bool:
    return word.text in _ARTICLES or word.tag == "PRP$"


def _ends(word: Word) -> bool:
    return word.tag == "IN" or word.tag in FINITE or word.text == "."


def _role(word: Word, before: Word, after: Word) -> Role:
    if word.text in _ROLES:
        return _ROLES[word.text]
    if word.text == "that":
        return "relative" if word.tag == "WDT" or after.tag in FINITE else "subordinator"
    if word.text in listed("clause_openers"):
        return "subordinator"
    if word.tag == "TO":
        return "to" if after.tag == "VB" else "preposition"
    if word.text in ("all", "both", "each") and (before.tag in FINITE or after.tag == "IN"):
        return "noun" if after.text == "of" else "adverb"
    if word.text in ("each other", "one another"):
        return "noun"
    return _TAGS.get(word.tag, "other")


def _phrase_start(before: Sequence[Chunk], noun: Chunk) -> int:
    """The first of the chunks that are part of ``noun``, though the parser left them out."""
    at = len(before)
    if not before:
        return at
    last = before[-1]
    if last.tag == "POS" and at > 1 and before[-2].role == "noun":
        return at - 2
    if last.text == "at least" or (last.lemma in _NAMING and noun.text in QUOTES):
        return at - 1
    if noun.words[0].tag in ("DT", "PRP$", "PRP") and last.text not in ("all", "both", "such"):
        return at
    if last.role == "noun" and last.tag != "PRP" and noun.text not in QUOTES:
        return at - 1
    for first in range(at - 1, max(at - _REACH, 0) - 1, -1):
        chunk = before[first]
        if _determines(chunk.words[-1]):
            return first
        if chunk.role not in ("adjective", "adverb", "and", "comma") and not chunk.is_participle:
            break
    return at
