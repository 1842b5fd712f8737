from hypothesis import given
from hypothesis import strategies as st
from pyphen import Pyphen

from capvet.language.lexicons import syllables

PARTS = ["zq", "tion", "bal", "er", "ing", "o", "mi", "str", "ph", "ua", "ck", "le"]


@given(st.lists(st.sampled_from(PARTS), max_size=8).map("".join))
def test_a_word_in_no_dictionary_has_pyphens_syllables(ending):
    word = f"vlorb{ending}"
    assert syllables(word) == len(Pyphen(lang="en_US").positions(word)) + 1
