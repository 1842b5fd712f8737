import math
import random
from pathlib import Path
from types import SimpleNamespace

import msgspec
import pytest

from capvet.folders.location import Location
from capvet.language.claims import Choice, statements
from capvet.models.backends.backend import Backend
from capvet.models.details import loading
from capvet.models.details.calibration import SHIPPED, DetailCalibration
from capvet.models.details.evidence import Described, Evidence, gather
from capvet.models.details.fitting import LabelledCaption, fit
from capvet.models.details.sources.answers import seen_instead, tally_answer
from capvet.models.details.sources.blip import BlipSource
from capvet.models.evaluation.edits import edited_spans
from capvet.models.validators import Pair, Verdict
from capvet.schemas.errors import InputError

YES, NO = {"yes": 0.95, "no": 0.02}, {"yes": 0.01, "no": 0.95}
KINDS = {b"dog": "photo", b"bars": "chart"}


class Witness:
    """Stands for BLIP before a picture of one brown dog. It says yes to all but some words."""

    backend = Backend("cpu", "float32")

    def __init__(self, folder):
        self.checkpoint = SimpleNamespace(name="witness", digest="0", folder=folder)
        self.asked = []

    def answer(self, image, questions):
        self.asked += [(image, question) for question in questions]
        return list(map(self._answer, questions))

    def answer_each(self, asked):
        return [self.answer(*each) for each in asked]

    def _answer(self, question):
        opens = {"what color": {"brown": 0.8, "tan": 0.1}, "how many": {"1": 0.5, "one": 0.4}}
        for opener, answer in {**opens, "what animal": {"dog": 0.9}, "wh": {}}.items():
            if question.startswith(opener):
                return answer
        return NO if {"black", "three", "cat"} & set(question.strip("?").split()) else YES


class Topical:
    def judge(self, pairs):
        return [
            Verdict(0.1 if "train" in caption else 0.99, image_kind=KINDS[image])
            for image, caption in pairs
        ]


@pytest.fixture
def witness(tmp_path):
    return Witness(tmp_path)


@pytest.fixture
def judge(witness, monkeypatch):
    monkeypatch.setattr(loading, "FURTHER_SOURCES", {})
    monkeypatch.setattr(loading, "load_blip", lambda model, backend: witness)
    return lambda *captions: loading.with_details(Topical()).judge(
        [Pair(b"dog", caption) for caption in captions]
    )


def doubts(caption, verdict):
    doubted = (claim for claim in verdict.match_claims if claim.probability < 0.5)
    return [(caption[claim.start : claim.end], claim.seen) for claim in doubted]


@pytest.mark.parametrize(
    ("caption", "doubted"),
    [
        ("A brown dog on a rug.", []),
        ("A black dog on a rug.", [("black", "brown")]),
        ("Three dogs on a rug.", [("Three", "one")]),
        ("A cat on a rug.", [("cat", "dog")]),
        ("A dog and no cat.", []),
        ("A rug with no dog.", [("no dog", None)]),
    ],
)
def test_the_false_words_alone_are_doubted(judge, caption, doubted):
    [verdict] = judge(caption)
    assert doubts(caption, verdict) == doubted
    assert (verdict.match_details >= 0.5) == (not doubted)


def test_length_alone_changes_little_and_one_false_sentence_still_fails(judge):
    true = "A brown dog on a rug. "
    one, many, false = judge(true, true * 8, f"{true * 7}A black dog.")
    assert many.match_details == pytest.approx(one.match_details, abs=0.05)
    assert false.match_details < 0.5


def test_each_question_is_asked_once_and_none_about_what_match_rules_out(judge, witness):
    *_, train, mood = judge(
        "A dog on a rug.", "A dog on a mat.", "A red train station.", "How lovely!"
    )
    assert len(set(witness.asked)) == len(witness.asked) > 0
    assert not any("train" in question for _, question in witness.asked)
    assert (train.match_details, train.match_claims) == (0.1, ())
    assert (mood.match_details, mood.match_claims) == (0.99, ())


def test_a_description_that_opens_on_topic_is_checked_though_match_rules_it_out(judge):
    caption = "A dog on a rug. A black train goes by."
    opens_well, opens_badly = judge(caption, "A train goes by a lake. A dog is on a rug.")
    assert doubts(caption, opens_well) == [("black", "brown")]
    assert opens_well.match_details < 0.5
    assert (opens_badly.details_status, opens_badly.match_claims) == ("other_picture", ())


def test_a_caption_of_detectable_things_is_checked_though_match_rules_it_out(judge):
    [verdict] = judge("There is a train.")
    assert verdict.match < 0.5 < verdict.match_details


@pytest.mark.parametrize("caption", ["Three black bars.", "A red train station.", "How lovely!"])
def test_a_picture_that_no_source_can_read_gets_no_verdict(judge, witness, caption):
    [verdict] = loading.with_details(Topical()).judge([Pair(b"bars", caption)])
    assert (verdict.match_details, verdict.match_claims) == (None, None)
    assert (verdict.details_status, witness.asked) == ("unsupported_kind", [])


def test_each_status_says_what_was_done(judge):
    captions = (
        "A dog.",
        "A red train station.",
        "How lovely!",
        "Un perro duerme sobre una alfombra en casa.",
    )
    statuses = [verdict.details_status for verdict in judge(*captions)]
    assert statuses == ["checked", "other_picture", "no_claims", "not_english"]


def test_another_language_gets_no_details(judge):
    [verdict] = judge("Un perro marrón duerme sobre una alfombra en la casa.")
    assert (verdict.match, verdict.match_details, verdict.match_claims) == (0.99, None, None)


@pytest.mark.parametrize(
    ("kind", "stated", "answer", "seen"),
    [
        ("color", "grey", {"gray": 0.6, "white": 0.3}, None),
        ("color", "black", {"white": 0.6, "brown": 0.3}, "brown"),
        ("material", "wooden", {"wood": 0.6, "metal": 0.3}, None),
        ("count", "20", {"2": 0.3, "two": 0.3, "20": 0.35}, "two"),
        ("object", "frisbee", {"skate": 0.9}, None),
    ],
)
def test_what_is_seen_instead(kind, stated, answer, seen):
    assert (
        seen_instead(kind, tally_answer(kind, Choice("?", (stated,), ("white",)), answer)) == seen
    )


def labelled(sources, true, captions):
    made = [Described(b"dog", None, each) for each in statements(captions)]
    return [
        LabelledCaption(found, 0.9, caption == true, edited_spans(true, caption), "made up", "dog")
        for caption, found in zip(captions, gather(sources, made), strict=True)
    ]


UNFITTED = DetailCalibration("witness", "0", sources=())


@pytest.mark.parametrize("has_spans", [True, False])
def test_a_fit_learns_where_a_model_that_likes_yes_means_no(witness, has_spans):
    """It gives false claims 73% and true ones 99%, so that no threshold at a half would do."""
    rng, true, false = random.Random(0), "A brown dog on a rug.", "A black dog on a rug."

    def answer(image, questions):
        odds = (rng.gauss(1 if "black" in question else 5, 0.7) for question in questions)
        return [{"yes": 0.005 * math.exp(each), "no": 0.005} for each in odds]

    def example(caption):
        [found] = labelled([BlipSource(witness)], true, [caption])
        return found if has_spans else found._replace(false_spans=())

    witness.answer = answer
    fitted = fit([example(caption) for caption in (true, false) * 60], UNFITTED)
    kept, _ = fitted.weigh(example(true).sentences, 0.9)
    failed, (colour, *rest) = fitted.weigh(example(false).sentences, 0.9)
    assert failed < 0.2 < 0.8 < kept
    assert colour < 0.5 < min(rest)
    (file := witness.checkpoint.folder / "weighing.json").write_bytes(msgspec.json.encode(fitted))
    assert DetailCalibration.read(Location.of(file)) == fitted


def test_a_few_wrong_labels_do_not_undo_the_calibration_that_a_fit_starts_from(witness):
    true, false = "A brown dog on a rug.", "A black dog on a rug."
    mistaken = labelled([BlipSource(witness)], false, [true, false])
    fitted = fit(mistaken, shipped := DetailCalibration.read(Location.of(SHIPPED)))
    assert (fitted.sources, fitted.claim_weights.keys()) == (
        shipped.sources,
        shipped.claim_weights.keys(),
    )
    kept, failed = (fitted.weigh(each.sentences, 0.9)[0] for each in mistaken)
    assert failed < kept


class Counter:
    """A toy source that counts two dogs, and cannot tell anything else."""

    name, image_kinds = "counter", ("photo",)

    def __init__(self):
        self.identity, self.images = {"counter": 1}, []

    def examine(self, pictures):
        self.images += [each.image for each in pictures]
        return [[self._evidence(c) for s in each.statements for c in s.claims] for each in pictures]

    def _evidence(self, claim):
        if claim.kind == "count":
            return Evidence(3 if "two" in claim.question else -3, seen=lambda: "two")
        return None


@pytest.fixture
def counter(judge, monkeypatch):
    counter = Counter()
    monkeypatch.setattr(
        loading, "FURTHER_SOURCES", {"counter": lambda _: counter, "ocr": lambda _: None}
    )
    return counter


def test_a_new_source_is_fitted_and_weighed_beside_blip(judge, witness, counter):
    """BLIP says yes to any count, so only the new source can tell these apart."""
    witness.answer = lambda image, asked: [NO if "black" in each else YES for each in asked]
    true, *false = "Two brown dogs.", "Four brown dogs.", "Two black dogs."
    fitted = fit(labelled([BlipSource(witness), counter], true, [true, *false]) * 100, UNFITTED)
    (witness.checkpoint.folder / "weighing.json").write_bytes(msgspec.json.encode(fitted))

    captions = ["Two brown cows.", "Five brown cows.", "Two black cows."]
    counter.images.clear()
    verdicts = judge(*captions)
    assert list(map(doubts, captions, verdicts)) == [[], [("Five", "two")], [("black", None)]]
    assert [verdict.match_details >= 0.5 for verdict in verdicts] == [True, False, False]
    assert counter.images == [b"dog"]
    assert loading.with_details(Topical()).identity.keys() >= {"counter", "weights", "weighing"}


def test_a_source_that_the_calibration_lacks_is_not_asked(judge, counter):
    assert judge("Two dogs.")[0].match_claims
    assert counter.images == []
    assert "counter" not in loading.with_details(Topical()).identity


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("{", "is damaged"),
        ('{"model":"m","digest":"0","claim_weights":{},"sentence_weights":[]}', "another version"),
    ],
)
def test_a_folders_own_calibration_must_be_whole(judge, witness, content, message):
    (witness.checkpoint.folder / "weighing.json").write_text(content)
    with pytest.raises(InputError, match=message):
        judge("A dog.")


def test_a_calibration_of_0_1_0_in_a_models_folder_still_weighs(judge, witness, counter):
    stored = Path(__file__).with_name("weighing-0.1.0.json")
    (witness.checkpoint.folder / "weighing.json").write_bytes(stored.read_bytes())
    captions = ["A brown dog on a rug.", "A black dog on a rug.", "A rug with no dog."]
    found = list(map(doubts, captions, judge(*captions)))
    assert (found, counter.images) == ([[], [("black", "brown")], [("no dog", None)]], [])


def test_edits_are_the_new_words_whatever_the_case_and_articles():
    false = "An orange dog is on the big rug"
    spans = edited_spans("A BROWN DOG ON A RUG.", false)
    assert [false[start:end] for start, end in spans] == ["orange", "big"]
