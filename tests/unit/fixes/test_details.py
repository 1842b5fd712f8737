"""The fixes of false claims. The claims are the real ones, and the tests say which are false."""

import random
import re
from pathlib import Path

import pytest

from capvet.fixes.details import fix_and_recheck, fix_details
from capvet.fixes.details.doubts import FIXED_BELOW
from capvet.fixes.fixer import FixedCaption
from capvet.language.claims import statements
from capvet.schemas.columns.details import CLAIM_KINDS, CheckedClaim
from capvet.schemas.columns.fixes import CORRECTED, DETAIL_FIXES, Fix

MARK = re.compile(r"\{([^>}]+)(?:>([^}]+))?\}")
LINES = (Path(__file__).parent / "details.txt").read_text("utf-8").splitlines()
CASES = [line.replace("\\n", "\n") for line in LINES if line and line[0] not in "#["]


def claims_of(caption, false=()):
    """``false`` has, for each false claim's words, what is seen."""
    [made] = statements([caption])
    found = [claim for each in made for claim in each.claims]
    words = [caption[claim.start : claim.end] for claim in found]
    return [
        CheckedClaim(c.kind, c.start, c.end, *((0.01, false[its]) if its in false else (0.9,)))
        for c, its in zip(found, words, strict=True)
    ]


def marked(text):
    """A case's caption and its claims."""
    caption = MARK.sub(r"\1", text)
    false = {words: seen or None for words, seen in MARK.findall(text)}
    claims = claims_of(caption, false)
    assert {caption[c.start : c.end] for c in claims if c.probability < 0.5} == set(false)
    return caption, claims


def fixed(caption, claims):
    return fix_details([FixedCaption(caption)], [claims])[0]


@pytest.mark.parametrize("case", CASES)
def test_a_case(case):
    text, _, expected = case.partition(" => ")
    caption, claims = marked(text)
    result = fixed(caption, claims)
    assert result.caption == (expected or caption)
    assert {fix.rule for fix in result.fixes} <= set(DETAIL_FIXES)


def test_every_kind_has_a_threshold_and_a_milder_doubt_changes_nothing():
    assert FIXED_BELOW.keys() == CLAIM_KINDS.keys()
    caption = "A black cat on a mat."
    for chance, expected in (
        (-0.3, "A brown cat on a mat."),
        (-0.01, "A cat on a mat."),
        (0.01, caption),
    ):
        claim = CheckedClaim("color", 2, 7, FIXED_BELOW["color"] + chance, "brown")
        assert fixed(caption, [claim]).caption == expected


def test_a_claim_that_falls_with_its_thing_is_not_fixed_as_well():
    caption, claims = marked("A man rides {on a snowboard}, a {red} {snowboard>skateboard}.")
    assert fixed(caption, claims).caption == "A man rides on a skateboard, a red skateboard."


def test_an_annotators_wording_stays():
    caption, claims = marked("A man in a {hat} rides a wave.")
    written = FixedCaption(caption, (Fix(CORRECTED, "A man.", caption),))
    assert fix_details([written], [claims]) == [written]


def rechecked(text, judge):
    caption, claims = marked(text)
    return fix_and_recheck(
        [FixedCaption(caption)],
        [claims],
        lambda rows: list(rows.values()),
        lambda rows: [judge(each.caption) for each in rows.values()],
    )[0]


RIDER = "A man in a hat stands on a street with a {snowboard>skateboard}."


def test_a_new_noun_stays_if_the_picture_bears_it_out():
    assert rechecked(RIDER, claims_of).fixes == (Fix("details.object", "snowboard", "skateboard"),)


def test_a_new_noun_that_is_doubted_in_turn_gives_way_to_a_cut():
    result = rechecked(RIDER, lambda caption: claims_of(caption, {"skateboard": "surfboard"}))
    assert result.caption == "A man in a hat stands on a street."
    assert [fix.rule for fix in result.fixes] == ["details.phrase"]


def test_a_doubt_that_only_the_new_text_raises_is_fixed_too():
    result = rechecked(RIDER, lambda caption: claims_of(caption, {"hat": None}))
    assert result.caption == "A man stands on a street with a skateboard."


def test_an_edit_is_withdrawn_if_the_new_text_is_not_of_the_picture():
    assert rechecked(RIDER, lambda caption: []).fixes == ()


THINGS = ["cup", "bowl", "laptop", "vase", "clock", "bottle", "umbrella", "suitcase", "kite"]
FRAMES = [
    "There is a {} near a {}.",
    "A woman is holding a {} and a {}, with a {} in the background.",
    "The room has several items, including a {}, a {}, and a {}.",
    "A {} and a {} are placed on the floor, while a {} is on the left.",
    "Additionally, a {} can be seen next to a {}, which is on a {}.",
    "In addition to the {}, there are two dogs and a {}.",
    "A man with a {} sits by a {}, looking at a {}.",
]


@pytest.mark.parametrize("seed", range(4))
def test_every_false_thing_goes_and_every_true_one_stays(seed):
    rng = random.Random(seed)
    for _ in range(40):
        text = " ".join(["A cat sleeps on a rug.", *rng.sample(FRAMES, 3)])
        things = rng.sample(THINGS, text.count("{}"))
        caption = text.format(*things).replace("a umbrella", "an umbrella")
        caption = caption.replace("A umbrella", "An umbrella")
        false = dict.fromkeys(rng.sample(things, rng.randint(1, 4)))
        new = fixed(caption, claims_of(caption, false)).caption
        assert {each for each in things if each in new} == set(things) - set(false), caption
        broken = r"  | [,.]|,[,.]|\b(an?|and|with|the|is|are|including)[,.]|\. [a-z]|\ba [aeiou]"
        assert not re.search(broken, new), (caption, new)


@pytest.mark.parametrize("seed", range(4))
def test_any_words_in_any_order_leave_a_caption(seed):
    rng = random.Random(seed)
    words = re.findall(r'\w+|[,.;:"]', MARK.sub(r"\1", " ".join(CASES)) + ' " ; : "' * 20)
    captions = [" ".join(rng.choices(words, k=rng.randint(1, 30))) for _ in range(150)]
    claims = [
        [
            CheckedClaim(
                c.kind, c.start, c.end, rng.choice([0.01, 0.9]), rng.choice([None, *words])
            )
            for each in made
            for c in each.claims
        ]
        for made in statements(captions)
    ]
    results = fix_details(list(map(FixedCaption, captions)), claims)
    assert any(each.fixes for each in results)
    for caption, result in zip(captions, results, strict=True):
        assert result.caption.strip()
        assert bool(result.fixes) == (result.caption != caption)
