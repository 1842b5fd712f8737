"""Numbers, marks, bins and curves: the parts of a page that are computed."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from capvet.report import figures
from capvet.report.curves import Plot
from capvet.report.marks import Piece, pieces
from capvet.report.scores import split_bins
from capvet.report.training import balanced
from capvet.report.worst import annotate, worst_captions
from capvet.schemas.finding import Finding
from capvet.schemas.summary import Distribution
from capvet.schemas.training_summary import Curve, KindAccuracy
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
        Piece("a ", (0,), ()),
        Piece("red", (0, 1), (0,)),
        Piece(" car", (1,), (1,)),
        Piece("", (2,), (2,)),
    ]


def test_a_repeated_fault_is_one_note_and_a_whole_caption_hides_no_mark():
    findings = [Finding("symbols", "symbol", at, at + 1, "Write it out.") for at in (1, 3)]
    caption = annotate(samples.example("a_b_c.", [*findings, Finding("order", "all", 0, 5, "")]))
    assert [(note.quotes, note.whole) for note in caption.notes] == [
        (["_", "_"], False),
        ([], True),
    ]
    assert [piece.inside for piece in caption.pieces] == [(), (0,), (), (0,), ()]


def test_the_guidelines_take_turns_among_distinct_captions():
    faults = [("a", "color"), ("a", "color"), ("b", "color"), ("c", "tense")]
    rows = [samples.example(text, [Finding(name, "rule", 0, 1, "")]) for text, name in faults]
    assert [shown.example.caption for shown in worst_captions(rows)] == ["a", "c", "b"]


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
