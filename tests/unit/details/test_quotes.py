import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from capvet.language.claims import statements
from capvet.language.claims.quotes import blanked, find_quotes


def claims_of(caption):
    return [claim for statement in statements([caption])[0] for claim in statement.claims]


def read_out(caption):
    return [claim.words for claim in claims_of(caption) if claim.kind == "text"]


@pytest.mark.parametrize(
    ("caption", "words"),
    [
        ('A sign reading "No Motorcycles".', ["No Motorcycles"]),
        ("A mug that says “Best Dad.”", ["Best Dad"]),
        ("A dog's tag reads 'Don't feed me' in red letters.", ["Don't feed me"]),
        ("A door marked ‘Staff’ near the boys' room.", ["Staff"]),
        ('Women hold up " I Love You " cards .', ["I Love You"]),
        ('Signs that say "Elm St", "Oak St" and "one way".', ["Elm St", "Oak St", "one way"]),
        ('A 12" cake with "Ann" on it and a 9" pie.', ["Ann"]),
        ('"A sign that says stop"', ["stop"]),
        ("a sign that says stop on a pole", ["stop"]),
        ("A SIGN THAT SAYS KEEP OUT ON A GATE", ["KEEP OUT"]),
        ("A sign reading No Motorcycles stands by a road.", ["No Motorcycles"]),
        ("The word LOVE written on a wall.", ["LOVE"]),
        ("the word love written in sand", ["love"]),
        ("A cake with Happy Birthday written on it.", ["Happy Birthday"]),
        ("A shirt with the number 23.", ["23"]),
        ("A greyhound wearing the number eight.", ["8"]),
        ("A jar labeled Sugar.", ["Sugar"]),
        ("A digital clock reads 11:44.", ["11:44"]),
        ('The words say "Know Thyself".', ["Know Thyself"]),
        ("The word EXIT", ["EXIT"]),
    ],
)
def test_words_that_are_read_out_are_a_claim(caption, words):
    assert read_out(caption) == words


@pytest.mark.parametrize(
    "caption",
    [
        "The dog's bowl is by the cats' bed, with a rock 'n' roll poster from the '90s.",
        'A 12" pizza and a 14" pan by a sign.',
        'A man takes a "selfie" by a sign.',
        'The movie "Walk the Line" plays on a screen.',
        'A painting titled "Starry Night".',
        'A girl says "cheese" to the camera.',
        'A boy makes an "OK" sign.',
        'A hedge in the shape of the letter "W".',
        '"A DOG ON A SOFA."',
        "A man in a hat reading books.",
        "A woman who reads Tolstoy.",
        "A number of signs with words on them.",
        "A sign that says the road is closed.",
        "A clock on a tower reads 11:44.",
        "A no parking sign.",
        'A blurred sign that may say "Open".',
        'The sign does not say "Open".',
    ],
)
def test_other_quotations_and_reports_are_not(caption):
    assert read_out(caption) == []


@pytest.mark.parametrize(
    "reading",
    [
        'reading "No Motorcycles"',
        "reading No Motorcycles",
        "that says do not feed the two red birds",
        'which reads, "Stop. Big dogs run here" in white letters',
        "with the words 'no dogs' written on it",
        "with the number 3",
        'that says "Go" in white letters on a green background',
    ],
)
def test_words_that_are_read_out_make_no_other_claim_and_are_in_no_other_question(reading):
    def others(caption):
        [[statement]] = statements([caption])
        return statement.question, [c.question for c in statement.claims if c.kind != "text"]

    assert others(f"A blue sign {reading} on a pole.") == others("A blue sign on a pole.")


@pytest.mark.parametrize(
    "caption", ["A no parking sign.", 'The sign does not say "Open".', "A clock reads almost 2:30."]
)
def test_what_a_thing_says_is_no_negation_and_no_action(caption):
    assert [claim.kind for claim in claims_of(caption)] == ["object"]


def test_a_quote_stays_with_its_sentence():
    caption = 'A sign reads "Slow." A dog sits. "EXIT" is painted on a door.'
    kinds = [[claim.kind for claim in each.claims] for each in statements([caption])[0]]
    assert kinds == [["object", "text"], ["object", "action"], ["text", "object"]]


def test_the_question_quotes_the_words():
    [_, claim] = claims_of('A sign says "Keep\n Out".')
    assert claim.question == 'is "Keep Out" written anywhere in this image?'


PIECES = (
    "a sign man that says reads reading the word number 23 labeled with no STOP Go written on it "
    "and in letters , . ! : \" \" ' “ ” ‘ ’ 's İ 東京 \n"
)


@given(st.lists(st.sampled_from(PIECES.split(" ")), max_size=20), st.sampled_from([" ", ""]))
def test_any_text_gives_quotes_in_order_and_keeps_its_offsets(pieces, glue):
    caption = glue.join(pieces)
    quotes = find_quotes(caption)
    assert all(each.opens <= each.start < each.end <= each.closes for each in quotes)
    assert all(one.closes <= other.opens for one, other in itertools.pairwise(quotes))
    assert len(blanked(caption, quotes)) == len(caption)
    for claim in claims_of(caption):
        overlaps = [each for each in quotes if each.start <= claim.start < each.end]
        assert claim.kind == "text" or not overlaps
