import pytest
from hypothesis import given
from hypothesis import strategies as st

from capvet.language.claims import statements
from capvet.models.details.agreement import agree, given_premises


def settled(caption, odds):
    """Each claim's words and log-odds. ``odds`` has those of some claims, and the rest have 3."""
    sentences = [each.claims for each in statements([caption])[0]]
    claims = [claim for each in sentences for claim in each]
    words = [caption[claim.start : claim.end] for claim in claims]
    found = given_premises(claims, agree(sentences, [odds.get(each, 3) for each in words]))
    return dict(zip(words, found, strict=True))


def test_what_is_said_of_a_thing_is_no_likelier_than_the_thing():
    found = settled("A man on a red snowboard.", {"snowboard": -2, "man": 1})
    assert found == {"man": 1, "on a red snowboard": -2, "red": None, "snowboard": -2}


def test_a_true_thing_is_not_blamed_for_one_that_is_not_there():
    found = settled("A handbag near a bench.", {"handbag": -2})
    assert found == {"handbag": -2, "near a bench": None, "bench": 3}


def test_a_hat_is_there_whoever_wears_it():
    assert settled("A woman in a hat.", {"woman": -2})["hat"] == 3


def test_a_claim_that_is_made_twice_gets_one_answer():
    assert settled("Dogs run. The dogs jump.", {"Dogs": -4})["dogs"] == -0.5


@pytest.mark.parametrize(
    ("caption", "weaker", "excludes"),
    [
        ("Two people sit. There are three people.", "three", True),
        ("Three people sit. The two people smile.", "two", True),
        ("Three people sit. Two people smile.", "Two", False),
        ("Two people sit. Three other people stand.", "Three", False),
        ("Several people sit. There are five people.", "five", False),
        ("A red bus stops. The blue bus is full.", "blue", True),
        ("A red bus stops. A blue bus passes.", "blue", False),
        ("A red bus and a blue bus. The blue bus is full.", "blue", False),
        ("A red and white bus. The white bus is full.", "white", False),
    ],
)
def test_of_two_claims_that_exclude_each_other_the_weaker_fails(caption, weaker, excludes):
    assert settled(caption, {weaker: 2})[weaker] == (-3 if excludes else 2)


SENTENCES = [
    "Two red dogs on a rug.",
    "The three dogs run.",
    "No rug.",
    "The blue dogs chase a cat.",
]


@given(st.lists(st.sampled_from(SENTENCES), min_size=1, max_size=4), st.randoms())
def test_no_claim_ends_up_likelier_than_its_premises(parts, rng):
    sentences = [each.claims for each in statements([" ".join(parts)])[0]]
    claims = [claim for each in sentences for claim in each]
    found = given_premises(claims, agree(sentences, [rng.uniform(-5, 5) for _ in claims]))
    things = {c.question: own for c, own in zip(claims, found, strict=True) if c.kind == "object"}
    assert None not in things.values()
    for claim, own in zip(claims, found, strict=True):
        assert own is None or all(own <= things.get(each, own) for each in claim.premises)
