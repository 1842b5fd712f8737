"""Numbers, marks, bins and curves: the parts of a page that are computed."""

import dataclasses

import pytest
from hypothesis import given
from hypothesis import strategies as st

from capvet.report.pages import figures
from capvet.report.pages.curves import Plot
from capvet.report.pages.marks import TextSegment, pieces
from capvet.report.pages.scores import split_bins
from capvet.report.pages.training import balanced
from capvet.report.pages.worst import WorstCaptions, annotate
from capvet.report.summaries.examples import differences
from capvet.report.summaries.excerpts import GAP, Excerpt
from capvet.schemas.columns.finding import Finding
from capvet.schemas.results.score_summary import Distribution
from capvet.schemas.results.training_summary import Curve, KindAccuracy
from tests.unit.report import samples


@pytest.mark.parametrize(
    ("share", "places", "written"),
    [
        (0, 1, "0%"),
        (1, 1, "100%"),
        (0.1234, 1, "12.3%"),
        (1e-7, 1, "<0.1%"),
        (0.004, 0, "<1%"),
        (0.9999, 1, ">99.9%"),
        (0.996, 0, ">99%"),
        (None, 1, "n/a"),
    ],
)
def test_a_share_is_never_rounded_to_none_or_all(share, places, written):
    assert figures.percent(share, places) == written


def test_a_tiny_negative_number_loses_its_sign():
    assert [figures.decimal(-0.001), figures.decimal(-0.25)] == ["0.00", "−0.25"]


def test_settings_are_flattened_without_the_unset_ones():
    settings = {
        "seed": 0,
        "reading": {"header": False, "format": None},
        "kinds": ["a", "b"],
        "x": [],
    }
    assert dict(figures.flat_settings(settings)) == {
        "seed": "0",
        "reading.header": "no",
        "kinds": "a, b",
    }


def test_overlapping_and_empty_spans_are_cut_apart():
    assert pieces("a red car", [(0, 5, 0), (2, 9, 1), (9, 9, 2)]) == [
        TextSegment("a ", (0,), ()),
        TextSegment("red", (0, 1), (0,)),
        TextSegment(" car", (1,), (1,)),
        TextSegment("", (2,), (2,)),
    ]


@given(st.data(), st.text("ab ", min_size=1, max_size=12))
def test_doubts_and_faults_that_overlap_each_keep_their_words(data, text):
    edges = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    fault, doubt = data.draw(edges), data.draw(edges)
    cut = pieces(text, [(*fault, 0)], [(*doubt, "A")])
    assert "".join(each.text for each in cut if each.inside) == text[slice(*fault)]
    assert "".join(each.text for each in cut if each.is_doubted) == text[slice(*doubt)]
    lettered = "".join(each.text + "".join(each.letters) for each in cut)
    assert lettered == f"{text[: doubt[1]]}A{text[doubt[1] :]}"


def test_a_repeated_fault_is_one_note_and_a_whole_caption_hides_no_mark():
    findings = [Finding("symbols", "symbol", at, at + 1, "Write it out.") for at in (1, 3)]
    caption = annotate(samples.example("a_b_c.", [*findings, Finding("order", "all", 0, 5, "")]))
    assert [(note.quotes, note.whole) for note in caption.notes] == [
        (["_", "_"], False),
        ([], True),
    ]
    assert [piece.inside for piece in caption.checked.pieces] == [(), (0,), (), (0,), ()]


def test_the_guidelines_take_turns_among_distinct_captions():
    faults = [("a", "color"), ("a", "color"), ("b", "color"), ("c", "tense")]
    rows = tuple(
        samples.example(text, [Finding(name, name, 0, 1, "")], number)
        for number, (text, name) in enumerate(faults)
    )
    worst = WorstCaptions.of(rows, 1)
    assert [worst.cards[index].example.caption for index in worst.unfiltered] == ["a", "c", "b"]


@pytest.mark.parametrize(
    ("value", "written"), [(0.75, "0.75"), (0.7504, "0.7504"), (0.748, "0.748"), (0.7449, "0.74")]
)
def test_a_score_is_not_rounded_onto_the_threshold(value, written):
    assert figures.score(value, 0.75) == written


def test_a_small_difference_keeps_its_sign():
    assert [figures.signed(n) for n in (0.0123, -0.0004, 0)] == ["+0.012", "−0.0004", "0.000"]


def test_an_excerpt_is_the_sentences_at_fault():
    text = "A dog runs. " * 40 + "It is cute. " + "A cat sits. " * 40 + "Lovely!"
    spans = [(at := text.index("cute"), at + 4), (len(text) - 7, len(text) - 1)]
    assert Excerpt(text, spans).text == f"{GAP} It is cute. {GAP} Lovely!"


def test_one_sentence_of_an_excerpt_is_not_the_whole_caption():
    row = samples.example(f"{GAP} It is cute.", [Finding("order", "rule", 4, 15, "")])
    assert not annotate(dataclasses.replace(row, clipped=True)).notes[0].whole


@given(
    st.lists(st.sampled_from(["dog ", "ran. ", "x" * 90, "\n", "so, "]), max_size=900), st.data()
)
def test_every_span_is_in_its_excerpt(words, data):
    text = "".join(words * 4)
    starts = data.draw(st.lists(st.integers(0, len(text)), max_size=5))
    spans = [(at, min(at + data.draw(st.integers(0, 900)), len(text))) for at in starts]
    excerpt = Excerpt(text, spans)
    assert len(excerpt.text) <= 630 * max(len(spans), 1)
    for start, end in spans:
        new_start, new_end = excerpt.moved(start, end)
        assert excerpt.text[new_start:new_end][:300] == text[start:end][:300]


def test_only_the_words_that_a_fix_changed_differ():
    old, new = "Image of a dog & a cat.", "A dog and a cat."
    removed, added = differences(old, new)
    assert [old[start:end] for start, end in removed] == ["Image of a", "&"]
    assert [new[start:end] for start, end in added] == ["A", "and"]


@given(
    st.text(max_size=20), st.lists(st.tuples(st.integers(0, 24), st.integers(0, 24)), max_size=5)
)
def test_pieces_spell_the_text_and_each_span(text, bounds):
    spans = [(*sorted(pair), number) for number, pair in enumerate(bounds)]
    cut = pieces(text, spans)
    assert "".join(piece.text for piece in cut) == text
    for start, end, index in spans:
        assert "".join(p.text for p in cut if index in p.inside) == text[start:end]
        assert sum(index in piece.ends for piece in cut) == 1


def test_always_answering_false_is_no_better_than_a_coin():
    kinds = dict.fromkeys(["random", "color", "count"], KindAccuracy(10, 1.0, None))
    assert balanced(kinds | {"positive": KindAccuracy(10, 0.0, None)}, "accuracy") == 0.5


def test_the_bin_around_the_threshold_is_cut_where_violations_end():
    spread = Distribution(0, 5, (2, 0, 0, 0, 0, 0, 0, 10, 0, 7))
    assert split_bins(spread, 0.75) == [(0, 0.1, 2), (0.7, 0.75, 3), (0.75, 0.8, 7), (0.9, 1, 7)]


@given(st.lists(st.floats(0, 100), min_size=1, max_size=300), st.data())
def test_a_curve_is_bounded_and_holds_its_ends_and_the_kept_epoch(losses, data):
    best = data.draw(st.integers(1, len(losses)))
    points = Plot.of(Curve(tuple(losses), tuple(reversed(losses)), best)).points
    assert len(points) <= 62
    assert {1, best, len(losses)} <= {point.epoch for point in points}
    assert all(0 <= value <= 1 for p in points for value in (p.x, p.training_y, p.validation_y))
