import logging
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from capvet.language.claims import statements
from capvet.models.backends.backend import Backend
from capvet.models.details.calibration import DetailCalibration
from capvet.models.details.checker import DetailChecker
from capvet.models.details.evidence import SCENE_KINDS, Evidence, PictureClaims
from capvet.models.details.sources import ocr
from capvet.models.pretrained.ppocr.reader import Line
from capvet.models.validators.base import Pair, Verdict, warn_once


def sign(*texts, top=0.0, confidence=0.99, height=20):
    """Lines one below another."""
    return [
        Line(text, confidence, (0.25, top + at / 16, 0.5, top + (at + 1) / 16), height)
        for at, text in enumerate(texts)
    ]


@pytest.mark.parametrize(
    ("quoted", "lines"),
    [
        ("No Motorcycles", ["NO", "MOTORCYCLES"]),
        ("No Motorcycles", ["MOTORCYCLES", "NO"]),
        ("No Motorcycles", ["NOMOTORCYCLES"]),
        ("No Motorcycles", ["NO M0TORCYCLFS"]),
        ("No Motorcycles", ["NO", "MOTORCYC"]),
        ("stop", ["ST0P"]),
        ("stop", ["S T O P"]),
        ("Don't walk!", ["DONT", "WALK"]),
        ("Café Olé", ["CAFE OLE"]),
        ("The Rescue", ["RESCUE"]),
        ("parking", ["FREEPARKINGHERE"]),
        ("23", ["BULLS", "#23"]),
        ("120", ["12O"]),
        ("11:44", ["1144"]),
        ("出口", ["北出口"]),
        ("life is short", ["Life is"]),
    ],
)
def test_the_words_are_found_however_they_are_set_out_or_slightly_misread(quoted, lines):
    assert ocr.compare(quoted, sign(*lines)).log_odds >= 2


@pytest.mark.parametrize(
    ("quoted", "lines"),
    [
        ("No Parking", ["NO", "MOTORCYCLES"]),
        ("No Parking", ["FREE PARKING"]),
        ("Main Street North", ["MAIN STREET SOUTH"]),
        ("Fresh Fish", ["FRESH BREAD"]),
        ("23", ["28"]),
        ("23", ["1234"]),
        ("Gate 23", ["GATE 28"]),
        ("open", ["CLOSED"]),
    ],
)
def test_other_words_in_their_place_are_a_doubt_and_are_named(quoted, lines):
    evidence = ocr.compare(quoted, sign(*lines))
    assert evidence.log_odds < 0
    assert evidence.seen() == " ".join(lines)
    assert evidence.box == (0.25, 0, 0.5, len(lines) / 16)


@pytest.mark.parametrize(
    ("quoted", "lines"),
    [
        ("stop", []),
        ("stop", sign("YIELD", confidence=0.7)),
        ("stop", sign("YIELD", height=6)),
        ("stop", sign("© 2009 Ann Lee")),
        ("stop", sign("45")),
        ("stop", sign("止まれ")),
        ("стоп", sign("CTON")),
        ("23", sign("BULLS")),
        ("23", sign("3")),
        ("Gate 23", sign("GATE")),
        ("Radio", sign("RADK", confidence=0.92)),
        ("W", sign("HYDRANT")),
    ],
)
def test_what_could_be_a_failure_to_read_is_no_evidence(quoted, lines):
    assert ocr.compare(quoted, lines) is None


def test_the_box_is_around_the_words_and_a_sign_elsewhere_does_not_stand_in_their_place():
    lines = sign("NO", "MOTORCYCLES") + sign("BAKERY", top=0.75)
    assert ocr.compare("No Motorcycles", lines).box == (0.25, 0, 0.5, 0.125)
    assert ocr.compare("No Motorcycles Here", lines).log_odds > 0


@given(
    st.lists(st.from_regex(r"[b-z]{3,9}|[0-9]{1,4}", fullmatch=True), min_size=1, max_size=6),
    st.data(),
)
def test_words_that_are_all_there_are_borne_out_among_any_others(words, data):
    others = data.draw(st.lists(st.text(max_size=12), max_size=4))
    lines = sign(*data.draw(st.permutations([word.upper() for word in words] + others)))
    assert ocr.compare(" ".join(words), lines).log_odds > 0


class Reader:
    name = "reader"

    def __init__(self, *texts):
        self.lines, self.shown = sign(*texts), []

    def read(self, image):
        self.shown.append(image)
        return self.lines


def examined(reader, caption):
    [made] = statements([caption])
    [evidence] = ocr.OcrSource(reader).examine([PictureClaims(b"picture", made)])
    claims = (claim for each in made for claim in each.claims)
    return {
        claim.words: each.log_odds for claim, each in zip(claims, evidence, strict=True) if each
    }


def test_a_picture_is_read_once_and_only_for_a_quote():
    reader = Reader("ELM ST", "OAK ST")
    assert examined(reader, "A sign by a tree.") == {}
    assert reader.shown == []
    assert list(examined(reader, 'A sign says "Elm St". Another sign says "Oak St".')) == [
        "Elm St",
        "Oak St",
    ]
    assert reader.shown == [b"picture"]


def test_words_that_the_sentence_accounts_for_contradict_nothing():
    assert list(examined(Reader("ELM"), 'Signs that say "Elm" and "Broadway".')) == ["Elm"]
    assert examined(Reader("STOP"), 'A stop sign with a sticker that says "Hammer Time".') == {}


class Blind:
    """Agrees to each claim, but to those about words only if it ``reads``."""

    name, image_kinds = "blind", SCENE_KINDS

    def __init__(self, reads):
        self.reads = reads

    def examine(self, pictures):
        claims = ([c for each in picture.statements for c in each.claims] for picture in pictures)
        return [
            [None if c.words and not self.reads else Evidence(3) for c in own] for own in claims
        ]


@pytest.mark.parametrize(
    ("caption", "kind", "reads", "warnings"),
    [
        ("A sign that says stop.", "photo", False, 1),
        ("A red sign.", "photo", False, 0),
        ("A sign that says stop.", "chart", False, 0),
        ("A sign that says stop.", "photo", True, 0),
    ],
)
def test_a_missing_extra_is_named_once_if_it_would_have_helped(
    monkeypatch, caplog, caption, kind, reads, warnings
):
    monkeypatch.setattr(ocr, "has_extra", lambda extra: False)
    monkeypatch.setattr(logging.getLogger("capvet"), "propagate", True)
    warn_once.cache_clear()
    assert ocr.load_ocr(Backend()) is None
    validator = SimpleNamespace(judge=lambda pairs: [Verdict(0.9, image_kind=kind) for _ in pairs])
    checker = DetailChecker(validator, [Blind(reads)], DetailCalibration("blind", sources=()))
    for _ in range(2):
        checker.judge([Pair(b"picture", caption)])
    assert caplog.text.count("pip install '.[ocr]'") == warnings
