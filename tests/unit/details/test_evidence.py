import math
import random
from types import SimpleNamespace

import msgspec
import pytest

from capvet.language.claims import Choice, statements
from capvet.models.backends.backend import Backend
from capvet.models.details import loading
from capvet.models.details.calibration import DetailCalibration
from capvet.models.details.evidence import Evidence, gather
from capvet.models.details.fitting import LabelledSentence, fit
from capvet.models.details.sources.answers import seen_instead, tally_answer
from capvet.models.details.sources.blip import BlipSource
from capvet.models.evaluation.edits import edited_spans
from capvet.models.validators import Pair, Verdict
from capvet.models.validators.served import EndpointValidator
from capvet.schemas.errors import InputError

YES, NO = {"yes": 0.95, "no": 0.02}, {"yes": 0.01, "no": 0.95}


class Witness:
    """Stands for BLIP before a picture of one brown dog. It says yes to all but some words."""

    backend = Backend("cpu", "float32")

    def __init__(self, folder):
        self.checkpoint = SimpleNamespace(name="witness", digest="0", folder=folder)
        self.asked = []

    def answer(self, image, questions):
        self.asked += [(image, question) for question in questions]
        return list(map(self._answer, questions))

    def _answer(self, question):
        opens = {"what color": {"brown": 0.8, "tan": 0.1}, "how many": {"1": 0.5, "one": 0.4}}
        for opener, answer in {**opens, "what animal": {"dog": 0.9}, "wh": {}}.items():
            if question.startswith(opener):
                return answer
        return NO if {"black", "three", "cat"} & set(question.strip("?").split()) else YES


class Topical:
    def judge(self, pairs):
        return [Verdict(0.1 if "train" in pair.caption else 0.99) for pair in pairs]


@pytest.fixture
def witness(tmp_path):
    return Witness(tmp_path)


@pytest.fixture
def judge(witness, monkeypatch):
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


def test_length_alone_changes_nothing_and_one_false_sentence_still_fails(judge):
    true = "A brown dog on a rug. "
    one, many, false = judge(true, true * 8, f"{true * 7}A black dog.")
    assert many.match_details == pytest.approx(one.match_details)
    assert false.match_details < 0.5


def test_each_question_is_asked_once_and_none_about_what_match_rules_out(judge, witness):
    *_, train, mood = judge("A dog on a rug.", "A dog on a mat.", "A red train.", "How lovely!")
    assert len(set(witness.asked)) == len(witness.asked) > 0
    assert not any("train" in question for _, question in witness.asked)
    assert (train.match_details, train.match_claims) == (0.1, ())
    assert (mood.match_details, mood.match_claims) == (0.99, ())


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


def test_a_fit_learns_where_a_model_that_likes_yes_means_no(witness):
    """It gives false claims 73% and true ones 99%, so that no threshold at a half would do."""
    rng, true, false = random.Random(0), "A brown dog on a rug.", "A black dog on a rug."

    def answer(image, questions):
        odds = (rng.gauss(1 if "black" in question else 5, 0.7) for question in questions)
        return [{"yes": 0.005 * math.exp(each), "no": 0.005} for each in odds]

    def example(caption):
        [[sentence]] = gather([BlipSource(witness)], b"dog", statements([caption]))
        return LabelledSentence(sentence, 0.9, edited_spans(true, caption) or None, "made up")

    witness.answer = answer
    fitted = fit([example(caption) for caption in (true, false) * 60], witness.checkpoint)
    kept, _ = fitted.weigh([example(true).sentence], 0.9)
    failed, (colour, *rest) = fitted.weigh([example(false).sentence], 0.9)
    assert failed < 0.2 < 0.8 < kept
    assert colour < 0.5 < min(rest)
    (witness.checkpoint.folder / "weighing.json").write_bytes(msgspec.json.encode(fitted))
    assert DetailCalibration.find(witness.checkpoint) == fitted


class Counter:
    """A toy source that counts two dogs, and cannot tell anything else."""

    name = "counter"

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
def counter(monkeypatch):
    counter = Counter()
    monkeypatch.setattr(loading, "FURTHER_SOURCES", [lambda backend: counter, lambda _: None])
    return counter


def test_a_new_source_is_fitted_and_weighed_beside_blip(judge, witness, counter):
    """BLIP says yes to any count, so only the new source can tell these apart."""
    witness.answer = lambda image, asked: [NO if "black" in each else YES for each in asked]
    true, *false = "Two brown dogs.", "Four brown dogs.", "Two black dogs."
    gathered = gather([BlipSource(witness), counter], b"dogs", statements([true, *false]))
    examples = [
        LabelledSentence(sentence, 0.99, edited_spans(true, caption) or None, "made up")
        for caption, [sentence] in zip([true, *false], gathered, strict=True)
    ]
    fitted = fit(examples * 100, witness.checkpoint)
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


def test_a_new_source_stands_beside_a_served_model(counter):
    """The served model says yes, or nothing about a rug."""

    class Agreeable(Topical, EndpointValidator):
        def answer(self, image, questions):
            return [None if "rug" in question else YES for question in questions]

    captions = ["Four dogs on a rug.", "A rug."]
    checker = loading.with_details(Agreeable(chat=None))
    counted, unknown = checker.judge([Pair(b"dogs", caption) for caption in captions])
    assert [claim.kind for claim in counted.match_claims] == ["count", "object"]
    assert doubts(captions[0], counted) == [("Four", "two")]
    assert (unknown.match_details, unknown.match_claims) == (None, None)


def test_the_shipped_calibration_has_the_identity_that_stored_folders_name(witness):
    assert DetailCalibration.find(witness.checkpoint).identity == {"weighing": "8d52e5f38c204ebd"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("{", "is damaged"),
        ('{"model":"m","digest":"0","claim_weights":{},"sentence_weights":[]}', "another version"),
    ],
)
def test_a_folders_own_calibration_must_be_whole(witness, content, message):
    (witness.checkpoint.folder / "weighing.json").write_text(content)
    with pytest.raises(InputError, match=message):
        DetailCalibration.find(witness.checkpoint)


def test_edits_are_the_new_words_whatever_the_case_and_articles():
    false = "An orange dog is on the big rug"
    spans = edited_spans("A BROWN DOG ON A RUG.", false)
    assert [false[start:end] for start, end in spans] == ["orange", "big"]
