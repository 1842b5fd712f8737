import functools
import random
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from capvet.fixes.base import TextEdit
from capvet.fixes.fixer import FixedCaption, Fixer
from capvet.fixes.registry import FIX_FUNCTIONS
from capvet.ncam.guidelines import RULES
from capvet.ncam.scoring.scorer import Scorer
from capvet.schemas.settings.config import Config


def read_cases():
    for line in (Path(__file__).parent / "cases.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            name = line.strip("[]")
        elif line and not line.startswith("# "):
            caption, *rest = re.split(" ([=~]>) ", line.replace("\\n", "\n"))
            arrow, fixed = rest or ("", caption)
            yield name, caption, arrow, fixed


CASES = list(read_cases())
CAPTIONS = [caption for _, caption, _, _ in CASES]
SOUND = [
    line.replace("\\n", "\n")
    for line in (Path(__file__).parent / "sound.txt").read_text("utf-8").splitlines()
    if line and not line.startswith("# ")
]


@functools.cache
def fixed_cases(unsafe):
    return dict(zip(CAPTIONS, Fixer(Scorer(), unsafe).fix(CAPTIONS), strict=True))


@pytest.mark.parametrize(("name", "caption", "arrow", "expected"), CASES)
def test_case(name, caption, arrow, expected):
    fixed = fixed_cases(unsafe=True)[caption]
    assert fixed.caption == expected
    assert (FIX_FUNCTIONS[name] in {FIX_FUNCTIONS[fix.rule] for fix in fixed.fixes}) == bool(arrow)
    assert fixed_cases(unsafe=False)[caption].caption == (expected if arrow == "=>" else caption)


def test_no_safe_fix_changes_a_sound_caption():
    assert [each.caption for each in Fixer(Scorer()).fix(SOUND)] == SOUND


#: All that a safe fix may take out of the captions below, stated apart from the fixes' own spans.
MAY_LOSE = {
    "vocabulary.image-of": "a an the this is image picture photo of shows features depicts",
    "vocabulary.framing": "in the this image picture photo shows",
    "succinct.boilerplate": "stock photo by jane roe ap",
    "grammar.article": "a an",
    "grammar.doubled-word": "the",
    "symbols.markup": "em amp",
    "symbols.symbol": "",
    "symbols.abbreviation": "kg w approx",
}
OPENERS = ["", "", "The image shows ", "This is a photo of ", "A picture of ", "In this image, "]
SUBJECTS = ["a otter", "an goat", "a <em>tall</em> girl", "a 5 kg goose", "two cats & dogs"]
PLACES = [" in the the park", " w/ a ball", " in a field", " by approx. ten huts", " on a mug"]
ENDS = [".", ".", " - Stock Photo", ". Photo by Jane Roe.", " (AP Photo/Jane Roe)"]


def words_of(text):
    return re.findall(r"[^\W_]+", text.lower())


def test_a_safe_fix_keeps_every_word_that_its_rule_does_not_name():
    pick = random.Random(21).choice
    faulty = ["".join(map(pick, (OPENERS, SUBJECTS, PLACES, ENDS))) for _ in range(600)]
    captions = [
        *faulty[:200],
        *(f"{each} {pick(SOUND)}" for each in faulty[200:400]),
        *(f"{pick(SOUND).rstrip('.')}. {each}" for each in faulty[400:]),
    ]
    used = set()
    for caption, fixed in zip(captions, Fixer(Scorer()).fix(captions), strict=True):
        rules = {fix.rule for fix in fixed.fixes}
        named = {word for rule in rules for word in MAY_LOSE[rule].split()}
        kept = iter(words_of(fixed.caption))
        assert all(word in kept for word in words_of(caption) if word not in named), caption
        used |= rules
    assert used == set(MAY_LOSE)


def test_the_fixer_refuses_a_safe_edit_that_reaches_other_words(monkeypatch):
    caption = "The image shows a black dog in a field."
    assert Fixer(Scorer()).fix([caption])[0].caption == "A black dog in a field."
    greedy = TextEdit(0, caption.index("dog"), "A ")
    monkeypatch.setattr("capvet.fixes.fixer.settled", lambda *_: greedy)
    assert Fixer(Scorer()).fix([caption]) == [FixedCaption(caption)]


@pytest.mark.parametrize("caption", ["Rows A & C are empty.", "Plan A approx. fits the site."])
def test_no_fix_takes_a_label_for_an_article(caption):
    [fixed] = Fixer(Scorer(), unsafe=True).fix([caption])
    assert fixed.fixes
    assert fixed.caption.split()[1] == "A"


def test_every_fix_function_has_a_rule_and_a_case():
    assert set(FIX_FUNCTIONS) <= {rule.id for rule in RULES}
    declared = set(FIX_FUNCTIONS.values())
    assert declared == {FIX_FUNCTIONS[name] for name, _, arrow, _ in CASES if arrow}
    safe = {FIX_FUNCTIONS[name] for name, _, arrow, _ in CASES if arrow == "=>"}
    assert safe == {each for each in declared if each.is_safe}


def test_a_finding_holds_its_replacement():
    caption = "Image of bread & butter on a very old board."
    [findings] = Scorer().score([caption])["findings"].to_pylist()
    found = {caption[each["start"] : each["end"]]: each["replacement"] for each in findings}
    assert found.items() >= {"Image of ": "", "&": "and", "very": ""}.items()


def test_what_a_config_allows_is_not_fixed():
    scorer = Scorer(Config(disable=("vocabulary.image-of",), words=("kg",)))
    [fixed] = Fixer(scorer).fix(["Image of a 5 kg sack on the the scale."])
    assert fixed.caption == "Image of a 5 kg sack on the scale."


PIECES = st.sampled_from([piece for caption in CAPTIONS for piece in caption.split(" ")])
SPLICED = st.one_of(
    st.lists(PIECES, max_size=14).map(" ".join),
    st.lists(st.sampled_from(CAPTIONS), min_size=2, max_size=3).map(" ".join),
    st.text("aA n.,&;<>b/%5\n", max_size=20),
)


@settings(max_examples=12)
@given(st.lists(SPLICED, min_size=40, max_size=60), st.booleans())
def test_a_second_run_changes_nothing_and_the_fixes_tell_the_first(captions, unsafe):
    fixer = Fixer(Scorer(), unsafe)
    once, scores = fixer.finish([FixedCaption(caption) for caption in captions])
    texts = [each.caption for each in once]
    assert fixer.fix(texts) == [FixedCaption(text) for text in texts]
    assert scores == Scorer().score(texts)
    for caption, each in zip(captions, once, strict=True):
        growth = sum(len(fix.new) - len(fix.old) for fix in each.fixes)
        assert len(each.caption) == len(caption) + growth
        assert bool(each.fixes) == (each.caption != caption)
