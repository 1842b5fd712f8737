"""The pattern language, against Python's regular expressions."""

import re

from hypothesis import given
from hypothesis import strategies as st

from capvet.language.patterns import MOST, Pattern, Phrases, match
from capvet.language.tagger import analyse

REGEX = {"x": "x", "y": "y", "x|z": "[xz]", "!(x|EDGE)": "[yz]", "_": "."}
REPEAT = {"": "", "?": "?", "*": f"{{0,{MOST}}}", "+": f"{{1,{MOST + 1}}}"}

steps = st.lists(st.tuples(st.sampled_from(list(REGEX)), st.sampled_from(list(REPEAT))), max_size=2)
batches = st.lists(st.text("xyz", max_size=7), min_size=1, max_size=4)


def found(finder, captions):
    text = analyse(captions)
    spans = finder(text)
    return [text.source(*span) for span in zip(spans.first, spans.last, strict=True)]


@given(steps, st.sampled_from(list(REGEX)), steps, batches)
def test_a_pattern_reports_what_a_regular_expression_would(before, middle, after, batch):
    def ours(part):
        return " ".join(step + repeat for step, repeat in part)

    def theirs(part):
        return "".join(REGEX[step] + REPEAT[repeat] for step, repeat in part)

    pattern = Pattern(f"{ours(before)} [ {middle} ] {ours(after)}")
    text = analyse([" ".join(letters) for letters in batch])
    assert [(text.row[at], text.start[at] // 2) for at in pattern(text).first] == [
        (row, at)
        for row, letters in enumerate(batch)
        for at in range(len(letters))
        if re.search(theirs(before) + "$", letters[:at])
        and re.match(REGEX[middle] + theirs(after), letters[at:])
    ]


def test_no_match_runs_from_one_caption_into_the_next():
    assert found(Pattern("[ dog ] !cat !cat hen"), ["A dog", "hen"]) == []


def test_tags_traits_and_endings():
    pattern = Pattern("^ DT [ JJ&!CAPITAL* NOUN walk~ ]")
    assert found(pattern, ["A tall man walks. The cat walked", "See a man walk"]) == [
        "tall man walks",
        "cat walked",
    ]


def test_phrases_that_overlap_are_one_find_and_exceptions_drop_it():
    phrases = Phrases([("red",), ("red", "kite"), ("kite", "string")])
    captions = ["A red kite string, a kite and a RED van"]
    assert found(phrases, captions) == ["red kite string", "RED"]
    assert found(match(phrases, unless=["string"]), captions) == ["RED"]
