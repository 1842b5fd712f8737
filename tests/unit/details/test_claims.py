import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from capvet.language.claims import statements
from capvet.schemas.columns.details import CLAIM_KINDS


def claims_of(caption):
    return {
        (claim.kind, caption[claim.start : claim.end]): claim
        for statement in statements([caption])[0]
        for claim in statement.claims
    }


@pytest.mark.parametrize(
    ("caption", "kind", "words", "question"),
    [
        ("A dog on a sofa.", "object", "dog", "is there a dog?"),
        ("A boy holds a tennis racket.", "object", "tennis racket", "is there a tennis racket?"),
        ("A man in a hat.", "object", "hat", "is the man wearing a hat?"),
        ("A man holding a hat.", "object", "hat", "is there a hat?"),
        ("Green cat", "color", "Green", "is there a green cat?"),
        ("An orange bus.", "color", "orange", "is there an orange bus?"),
        ("The car is red.", "color", "red", "is the car red?"),
        ("A man in black walks.", "color", "black", "is the man wearing black?"),
        ("A dog against a blue background.", "color", "blue", "is there a blue background?"),
        ("THREE DOGS RUN.", "count", "THREE", "are there three dogs?"),
        ("One cat sleeps.", "count", "One", "is there only one cat?"),
        ("A cow and another cow.", "count", "another", "are there multiple cows?"),
        ("A wooden bench.", "material", "wooden", "is there a wooden bench?"),
        ("A dog in the snow.", "material", "snow", "is there snow?"),
        ("A girl in a grassy area.", "material", "grassy", "is there a grassy area?"),
        ("An empty bottle.", "attribute", "empty", "is there an empty bottle?"),
        ("A woman rides a horse.", "action", "rides a horse", "is the woman riding the horse?"),
        ("Two dogs run on a beach .", "action", "run", "are the dogs running?"),
        ("A cat in a kitchen.", "place", "kitchen", "is there a kitchen?"),
        ("A bridge at night.", "place", "night", "is it night?"),
        ("Children play indoors.", "place", "indoors", "is this indoors?"),
        ("A cat under a table.", "relation", "under a table", "is the cat under the table?"),
        ("A cat on the left.", "relation", "on the left", "is the cat on the left?"),
        (
            "A cat on the left side of the image.",
            "relation",
            "on the left side of the",
            "is the cat on the left?",
        ),
        (
            "A cat near the right edge.",
            "relation",
            "near the right edge",
            "is the cat on the right?",
        ),
        (
            "The cat is far from the dog.",
            "relation",
            "far from the dog",
            "is the cat far from the dog?",
        ),
        (
            "The bowl contains the orange.",
            "relation",
            "contains the orange",
            "is the orange in the bowl?",
        ),
        ("There are two TVs.", "object", "TVs", "are there tvs?"),
        ("A man with no hat.", "negation", "no hat", "is the man wearing a hat?"),
        ("A street without cars.", "negation", "without cars", "are there cars?"),
        ("The car isn't red.", "negation", "isn't red", "is the car red?"),
        ("The dog is not on the sofa.", "negation", "not on the sofa", "is the dog on the sofa?"),
    ],
)
def test_a_claim_has_its_words_and_its_question(caption, kind, words, question):
    assert claims_of(caption)[kind, words].question == question


@pytest.mark.parametrize(
    ("caption", "claimed"),
    [
        ("What a lovely, peaceful moment!", []),
        ("A beautiful happy dog.", ["dog"]),
        ("The image shows a bench.", ["bench"]),
        ('A poster of the film "Big Red Dogs".', ["poster", "film"]),
        ("The man may be a doctor waiting for a bus.", ["man"]),
        ("There is one zebra and another.", ["zebra"]),
        ("Fashion and elegance of a model.", []),
        ("The room appears to be a ward, with a bed.", ["room", "bed"]),
        ("A road, possibly wet, and a bus.", ["road", "bus"]),
        ("A road, possibly for a bus.", ["road"]),
        ("A podium in 2009.", ["podium"]),
    ],
)
def test_opinions_moods_guesses_and_quotations_claim_nothing(caption, claimed):
    assert [words for _, words in claims_of(caption)] == claimed


def test_a_position_is_asked_with_its_opposite_and_the_other_way_round():
    claim = claims_of("A cat behind a vase.")["relation", "behind a vase"]
    assert claim.opposite == ("in front of", "is the cat in front of the vase?")
    assert claim.reverse == "is the vase behind the cat?"
    assert claim.premises == ("is there a cat?", "is there a vase?")


def test_two_of_a_kind_are_told_apart_and_do_not_contradict_each_other():
    claims = claims_of("A black dog chases a white dog.")
    assert (
        claims["action", "chases a white dog"].reverse == "is the white dog chasing the black dog?"
    )
    assert "white" in claims["color", "black"].choice.allowed


@pytest.mark.parametrize(
    ("caption", "count", "agrees", "disagrees"),
    [
        ("Two dogs run.", "Two", "2", "3"),
        ("Several dogs run.", "Several", "5", "2"),
        ("There are at least four dogs.", "four", "6", "3"),
    ],
)
def test_the_numbers_that_agree_with_a_count(caption, count, agrees, disagrees):
    stated = claims_of(caption)["count", count].choice.stated
    assert agrees in stated
    assert disagrees not in stated


def test_a_sentence_is_asked_whole_unless_it_denies_something():
    [[first, second]] = statements(["The image shows a dog on a rug. There is no cat."])
    assert (first.question, second.question) == ("is this a dog on a rug?", None)


WORDS = (
    "a the two 3 no not n't without red wooden happy dog dogs man hat beach night left area is are "
    "sits holding wearing on in with behind of and , . ! \" 's it his indoors at least é 東京 \n"
)


@example("A cat sits in the sun on a wall. A dog chases it.")
@given(st.lists(st.sampled_from(WORDS.split(" ")), max_size=25).map(" ".join) | st.text())
def test_any_text_gives_short_claims_in_order(caption):
    claims = [claim for statement in statements([caption])[0] for claim in statement.claims]
    assert [claim.start for claim in claims] == sorted(claim.start for claim in claims)
    for claim in claims:
        assert claim.kind in CLAIM_KINDS
        words = caption[claim.start : claim.end].split()
        assert claim.words.split() == words if claim.kind == "text" else 1 <= len(words) <= 6
        assert claim.question.endswith("?")
