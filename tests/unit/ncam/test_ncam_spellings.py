from hypothesis import given
from hypothesis import strategies as st

from capvet.language.spellings import Spellings
from capvet.language.words import describe

WORDS = st.lists(st.text("abé", min_size=1, max_size=12))
PARTS = st.lists(st.text("ab", min_size=1, max_size=8), max_size=3)


@given(WORDS, PARTS, st.integers(0, 3))
def test_starts_and_endings_are_those_of_each_word(words, parts, others):
    many = Spellings(words)
    assert many.end_with(*parts, after=others).tolist() == [
        word[others:].endswith(tuple(parts)) for word in words
    ]
    assert many.start_with(*parts, before=others).tolist() == [
        word[: max(len(word) - others, 0)].startswith(tuple(parts)) for word in words
    ]


@given(st.lists(st.text("aeDGnst8'.é😀", min_size=1, max_size=6), min_size=1, max_size=8))
def test_a_token_is_described_the_same_alone_and_among_others(tokens):
    assert describe(tokens).T.tolist() == [describe([token])[:, 0].tolist() for token in tokens]
