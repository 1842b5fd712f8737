"""The scorer on real corpora: its quality, and its agreement with the libraries."""

import random
from statistics import mean

import numpy as np
import pytest
import textstat
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from bench.alt_text import correlations
from bench.corpora import agreement, corpus, labelled
from bench.fit import fit
from capvet.ncam import Scorer
from capvet.ncam.learned.model import Weights


def test_violations_are_found_in_held_out_captions(data):
    truth = labelled(data, ["held-out"])
    f1 = {name: each.f1 for name, each in agreement(Scorer().score(truth.captions), truth).items()}
    assert mean(f1.values()) >= 0.7, f1
    assert min(f1.values()) >= 0.5, f1


def test_alt_texts_are_ranked_better_than_by_word_count(data):
    _, ours, word_count = correlations(data, ("any", "long"))
    assert ours > word_count


def test_the_shipped_weights_are_those_of_the_current_rules(data):
    """If not, run ``python -m bench.fit``. Solvers differ a little between machines."""
    fitted, shipped = fit(data, ["tuning"]), Weights.shipped()
    assert np.abs(fitted.cues - shipped.cues).max() <= 8
    assert np.abs(fitted.figures - shipped.figures).max() <= 8


def test_every_long_description_is_scored(data):
    scored = Scorer().score(corpus(data, "long"))
    assert scored["status"].to_pylist() == ["ok"] * 400
    assert np.median(scored["ncam_succinct"].to_numpy()) > 0.75


@pytest.mark.parametrize("name", ["coco", "web_10k", "site_alts"])
def test_findings_point_into_real_text_in_any_order(data, name):
    captions = random.Random(0).sample(corpus(data, name), 4_000)
    scored = Scorer().score(captions)
    assert Scorer().score(captions[::-1]).equals(scored[::-1])
    for caption, found in zip(captions, scored["findings"].to_pylist(), strict=True):
        assert all(0 <= each["start"] < each["end"] <= len(caption) for each in found)


def test_english_corpora_are_english(data):
    statuses = Scorer().score(corpus(data, "coco") + corpus(data, "conceptual"))["status"]
    assert statuses.to_pylist().count("not_english") <= 4


def test_features_match_the_libraries_on_nearly_all_real_captions(data):
    """They differ where capvet cuts words differently: at hyphens and before ``'s``."""
    captions = random.Random(0).sample(corpus(data, "coco"), 2_000)
    scored, vader = Scorer().score(captions), SentimentIntensityAnalyzer()
    for column, library, share in (
        ("f_emotion_sentiment", lambda caption: vader.polarity_scores(caption)["compound"], 0.98),
        ("f_order_reading_ease", textstat.flesch_reading_ease, 0.95),
        ("f_order_difficult", textstat.difficult_words, 0.95),
    ):
        same = np.isclose(scored[column].to_numpy(), list(map(library, captions)), atol=1e-3)
        assert same.mean() >= share, column
