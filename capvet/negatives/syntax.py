"""Just enough parsing to tell what a word is doing. Where it cannot tell, no edit is made."""

from capvet.negatives.inflect import article
from capvet.negatives.sentence import Change, Sentence
from capvet.negatives.tables import Tables

_INDEFINITE = ("a", "an")
_PARTICIPLE_ENDINGS = ("ing", "ed")
_NOUNS_LIKE_PARTICIPLES = frozenset(
    ["building", "ceiling", "railing", "clothing", "painting", "ring", "swing", "bed", "sled"]
)


def is_boundary(word: str, tables: Tables) -> bool:
    """Whether ``word`` is a mark, or a function word or a phrase that starts with one."""
    return not word[0].isalnum() or word in tables.boundaries


def is_participle(word: str) -> bool:
    first = word.partition(" ")[0]
    return first.endswith(_PARTICIPLE_ENDINGS) and first not in _NOUNS_LIKE_PARTICIPLES


def ends_phrase(sentence: Sentence, index: int, tables: Tables) -> bool:
    """Whether the noun at ``index`` is the last of its phrase, unlike "dog" in "dog park"."""
    word, following = sentence.words[index], sentence.word(index + 1)
    if is_boundary(following, tables) or is_participle(following):
        return True
    verb = following.partition(" ")[0]
    if word in tables.singular_of and verb in tables.third_person_of:
        return True
    # "A dog runs" has a verb, and "train stops" in "two train stops" is a noun.
    opener = sentence.word(phrase_start(sentence, index, tables) - 1)
    return verb in tables.base_of and (word in tables.animate or opener in _INDEFINITE)


def phrase_start(sentence: Sentence, index: int, tables: Tables) -> int:
    """Where the run of adjectives before ``index`` begins."""
    while True:
        previous = sentence.word(index - 1)
        joins_adjectives = (
            previous in ("and", ",")
            and sentence.word(index) in tables.modifiers
            and sentence.word(index - 2) in tables.modifiers
        )
        if previous not in tables.modifiers and not joins_adjectives:
            return index
        index -= 1


def head_after(sentence: Sentence, index: int, tables: Tables) -> int | None:
    """The index of the noun that ends the phrase starting after ``index``, if there is one."""
    at = index + 1
    if sentence.word(at) in tables.determiners or sentence.word(at) in tables.counts:
        at += 1
    while sentence.word(at) in tables.modifiers and not _stands_alone(sentence, at, tables):
        at += 2 if sentence.word(at + 1) in ("and", ",") else 1
    if is_boundary(sentence.word(at), tables):
        return None
    while not ends_phrase(sentence, at, tables):
        at += 1
    return at


def _stands_alone(sentence: Sentence, index: int, tables: Tables) -> bool:
    following = sentence.word(index + 1)
    if following in ("and", ","):
        return sentence.word(index + 2) not in tables.modifiers
    return is_boundary(following, tables)


def with_articles(sentence: Sentence, changes: list[Change]) -> tuple[Change, ...] | None:
    """``changes``, and those that "a" and "an" then need.

    None if the caption's own article is wrong: mending it would make the negative the tidier one.
    """
    mended = list(changes)
    for index, new, _, _ in changes:
        previous = sentence.word(index - 1)
        if previous in _INDEFINITE:
            if previous != article(sentence.words[index]):
                return None
            if previous != article(new):
                mended.append(Change(index - 1, article(new)))
    return tuple(mended)
