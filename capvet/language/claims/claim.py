"""The types of a claim, its questions and its sentence."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Choice:
    """An open question, such as "what color is the bus?", and what the caption would answer."""

    question: str
    #: Any of these agrees with the claim.
    stated: tuple[str, ...]
    #: These neither agree nor disagree: "white", for the "black" of a black and white dog.
    allowed: tuple[str, ...] = ()


class Opposite(NamedTuple):
    """A word that cannot be true along with the claim's own, and the question about it."""

    word: str
    question: str


class Quote(NamedTuple):
    """The words ``caption[start:end]``, read out by the phrase ``caption[opens:closes]``."""

    opens: int
    start: int
    end: int
    closes: int
    #: False for what is denied, or need not be written: a clock's time, a no parking sign.
    is_literal: bool = True


class Noun(NamedTuple):
    """A thing that a claim speaks of."""

    #: In the singular, with the nouns that are part of it: "tennis racket".
    name: str
    plural: bool


@dataclass(frozen=True)
class Claim:
    """One thing that a caption says, in the words ``caption[start:end]``."""

    #: One of `CLAIM_KINDS`.
    kind: str
    start: int
    end: int
    #: Its answer is yes if the claim is true, or for a negation no.
    question: str
    #: Whether the things that it speaks of are there at all.
    premises: tuple[str, ...] = ()
    choice: Choice | None = None
    opposite: Opposite | None = None
    #: The question the other way round.
    reverse: str | None = None
    #: Of a ``text`` claim, what is to be read in the picture.
    words: str | None = None
    #: Its subject, and then the thing that this acts on or is placed by.
    nouns: tuple[Noun, ...] = ()
    #: Of an action its verb, and of a relation its preposition or its side of the picture.
    link: str = ""
    #: Of a count, the numbers that agree with it.
    numbers: range | None = None
    #: Whether it speaks of something known, as "the red bus" and "the two dogs" do.
    is_definite: bool = False


@dataclass(frozen=True)
class Statement:
    """A sentence that makes claims."""

    #: The whole of it as one question. None if that would take in a denial or a guess.
    question: str | None
    #: As the caption has it.
    text: str
    claims: tuple[Claim, ...]
    #: The names of all the things in its caption.
    named: frozenset[str] = frozenset()
