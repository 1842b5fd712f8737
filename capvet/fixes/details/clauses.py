"""A sentence's main clauses, each read into a tree."""

import itertools
from collections.abc import Sequence

from capvet.fixes.details.chunks import Chunk, chunks_of, words_of
from capvet.fixes.details.reader import ClauseReader, main_verb
from capvet.fixes.details.tree import Node
from capvet.language.parsing.structure import Sentence
from capvet.language.parsing.word_classes import listed

_JOINING = frozenset(["while", "whilst", "whereas", "but", ";"])


def tree_of(sentence: Sentence) -> Node | None:
    """A list of clauses, or None for a sentence with no words."""
    chunks = chunks_of(sentence)
    if not chunks:
        return None
    clauses = [ClauseReader(part, sentence).clause() for part in _clauses(chunks)]
    return Node("list", words_of(chunks), extras=clauses, needs_an_extra=True)


def _clauses(chunks: list[Chunk]) -> list[list[Chunk]]:
    """Without the words that join them."""
    found, start = [], 0
    for at, chunk in enumerate(chunks):
        joins = chunk.text in _JOINING or chunk.role in ("and", "comma")
        if not joins or at <= start or main_verb(chunks[start:at]) is None:
            continue
        paused = chunks[at - 1].role == "comma"
        is_firm = chunk.text in _JOINING or (paused and chunk.role == "and")
        if not is_firm and _owes_verb(chunks[start:at]):
            continue
        if _opens_clause(chunks[at + 1 :], is_firm) and (chunk.role != "comma" or _is_run(chunks)):
            found.append(chunks[start : at - paused])
            start = at + 1
    return [*found, chunks[start:]]


def _is_run(chunks: Sequence[Chunk]) -> bool:
    """Whether it goes "A is x, B is y, and C is z"."""
    return sum(chunk.is_finite for chunk in chunks) > 2


def _owes_verb(chunks: Sequence[Chunk]) -> bool:
    """Whether they end in a subordinate clause's subject: "… suggests that the cup"."""
    last = next(each for each in reversed(chunks) if each.is_finite or each.role == "subordinator")
    return not last.is_finite


def _opens_clause(chunks: Sequence[Chunk], is_firm: bool) -> bool:
    """After a bare "and", a second one shows that the first only went on with a list."""
    verb = main_verb(chunks)
    subject = [chunk for chunk in chunks[: verb or 0] if chunk.role != "adverb"]
    if not subject or subject[-1].role in ("and", "comma"):
        return False
    if is_firm and subject[0].role == "preposition":
        return True
    roles = {chunk.role for chunk in subject}
    if not is_firm and subject[0].is_bare and chunks[verb or 0].text not in listed("auxiliaries"):
        return False  # "water or sports drinks"
    is_whole = "subordinator" not in roles and (is_firm or not roles & {"and", "comma"})
    ends_a_list = any(a.role == "comma" and b.role == "and" for a, b in itertools.pairwise(subject))
    return subject[0].role in ("noun", "there") and is_whole and not ends_a_list
