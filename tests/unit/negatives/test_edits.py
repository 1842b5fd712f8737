"""Which edits are proposed for a caption, before any is thinned out for balance."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from capvet.negatives.inflect import article, stem, with_ing, with_s
from capvet.negatives.normalize import normalize
from capvet.negatives.sentence import Scene, Sentence
from capvet.negatives.slots import openings, replaced
from capvet.negatives.swaps import swaps
from capvet.negatives.tables import load_tables
from capvet.schemas.errors import InputError
from capvet.schemas.pairs import CRAFTED_KINDS


def proposed(caption, kind=None, others=(), objects=(), tables=None):
    tables = tables or load_tables()
    sentences = [Sentence.of(text, tables) for text in (caption, *others)]
    sentence, scene = sentences[0], Scene.of(sentences, objects, tables)
    found = [
        replaced(sentence, opening, new)
        for opening in openings(sentence, scene, CRAFTED_KINDS, tables)
        for new, key in opening.group.words.items()
        if new != sentence.words[opening.at] and scene.admits(key, tables)
    ]
    found += swaps(sentence, scene, tables)
    return dict(sentence.edited(c.changes) for c in found if c and kind in (None, c.kind))


@pytest.mark.parametrize(
    ("kind", "caption", "negative"),
    [
        ("object", "A cat naps in the sun.", "A dog naps in the sun."),
        ("object", "A zebra by a gate.", "An elephant by a gate."),
        ("object", "Horses by a gate.", "Sheep by a gate."),
        ("object", "Two men paint a gate.", "Two women paint a gate."),
        ("object", "A lorry under a bridge.", "A lorry under a tunnel."),
        ("color", "A blue kettle boils.", "An orange kettle boils."),
        ("color", "Red tulips in a jug.", "White tulips in a jug."),
        ("color", "A juggler in green.", "A juggler in purple."),
        ("count", "Two goats on a roof.", "Three goats on a roof."),
        ("count", "Two goats are on a roof.", "One goat is on a roof."),
        ("count", "A lone child carries a drum.", "Two children carry a drum."),
        ("count", "Two cows graze.", "A herd of cows graze."),
        ("position", "A goose in front of a shed.", "A goose behind a shed."),
        ("position", "A clown walks up the stairs.", "A clown walks down the stairs."),
        ("context", "A juggler on the beach.", "A juggler in the forest."),
        ("context", "A juggler at night.", "A juggler during the day."),
        ("context", "A kite on a sunny day.", "A kite in the rain."),
        ("material", "A jug on a wooden table.", "A jug on a glass table."),
        ("material", "A juggler in a striped shirt.", "A juggler in a plaid shirt."),
        ("action", "A woman is sitting by a well.", "A woman is standing by a well."),
        ("action", "A boy pushes a cart.", "A boy carries a cart."),
        ("action", "Two girls run on a pier.", "Two girls sit on a pier."),
        ("swap", "A red jug on a blue cloth.", "A blue jug on a red cloth."),
        ("swap", "An orange jug on a blue cloth.", "A blue jug on an orange cloth."),
        ("swap", "A girl chases a goose.", "A goose chases a girl."),
        ("swap", "An old kiosk behind a tram.", "A tram behind an old kiosk."),
        ("swap", "A cat on a crate near a pump.", "A cat on a pump near a crate."),
    ],
)
def test_makes_good_english(kind, caption, negative):
    assert negative in proposed(caption, kind)


@pytest.mark.parametrize(
    ("why", "caption", "unwanted"),
    [
        ("a synonym", "A jug on a wooden table.", "wood table"),
        ("a broader term", "A boy paints a gate.", "A child"),
        ("a neighbouring colour", "A red kettle.", "orange"),
        ("both are true", "A goose next to a bench.", "in front of"),
        ("both are true", "A goose next to a tree.", "under"),
        ("one faces a cake from behind it", "A girl in front of a cake.", "behind"),
        ("and the cake is in front of her", "A girl in front of a cake.", "A cake in front"),
        ("the new verb takes no object", "A man walks a goose.", "stands a"),
        ("a fixed phrase", "A hot dog with onions.", "hot cat"),
        ("part of a compound", "A sign at the dog park.", "cat park"),
        ("a fruit", "A peeled orange on a cloth.", "blue"),
        ("a name", "Lunch at the White Hart inn.", "Blue"),
        ("quoted words", 'A poster says "two dogs wanted".', "three"),
        ("skin", "A black woman sings.", "blue"),
        ("a mass noun", "Two rice on a cloth.", "Three"),
        ("a pronoun would disagree", "Two goats lick their hooves.", "One"),
        ("a second verb would disagree", "Two goats jump and bleat.", "One"),
        ("only people make a crowd", "A man sees two cars.", "crowd"),
        ("things have no posture", "A vase sitting on a cloth.", "standing"),
        ("a noun, not a verb", "A man at a fruit stand in town.", "fruit sit"),
        ("it holds both ways", "A girl next to a goose.", "A goose next to a girl"),
        ("anyone is a person", "A person films a skier.", "A skier films"),
        ("the caption's article is wrong", "A elephant by a gate.", "zebra"),
    ],
)
def test_leaves_alone(why, caption, unwanted):
    assert not [text for text in proposed(caption) if unwanted in text], why


@pytest.mark.parametrize(
    ("negative", "evidence"),
    [
        ("A dog on a brown crate.", {"others": ["Two dogs stare at a cat."]}),
        ("A dog on a brown crate.", {"others": ["A poodle stares at a cat."]}),
        ("A dog on a brown crate.", {"objects": ["dog"]}),
        ("A cat on a blue crate.", {"others": ["A cat on a navy box."]}),
    ],
)
def test_what_else_is_known_of_the_image_rules_an_edit_out(negative, evidence):
    assert negative in proposed("A cat on a brown crate.")
    assert negative not in proposed("A cat on a brown crate.", **evidence)


def test_annotations_rule_out_the_true_count():
    found = proposed("Two cows by a gate.", "count", objects=["cow"] * 3)
    assert "Four cows by a gate." in found
    assert "Three cows by a gate." not in found


WORDS = sorted({*load_tables().groups, *load_tables().function_words, ",", '"', "İ", "ß", "🙂"})


@given(st.lists(st.sampled_from(WORDS) | st.sampled_from(["a", "the", "and"]), max_size=14))
def test_edits_say_exactly_what_changed(words):
    caption = normalize(" ".join(words))
    for negative, edits in proposed(caption).items():
        restored = negative
        for edit in reversed(edits):
            assert negative[edit.start : edit.end] == edit.new
            restored = restored[: edit.start] + edit.old + restored[edit.end :]
        assert restored == caption != negative
        assert normalize(negative) == negative
    for negative in proposed(caption, "swap"):
        assert sorted(negative.lower()) == sorted(caption.lower())


@pytest.mark.parametrize(
    ("raw", "tidy"),
    [
        ("a goose , a gate and a pump .", "A goose, a gate and a pump."),
        ("  A GOOSE BY A GATE\n", "A goose by a gate."),
        ("A Goose By The Gate", "A goose by the gate."),
        ('the miller \'s " open " sign', 'The miller\'s "open" sign.'),
        ("Is that a goose ?", "Is that a goose?"),
        ("A .22 rifle in Leeds..", "A .22 rifle in Leeds."),
        (" . ", ""),
    ],
)
def test_normalize(raw, tidy):
    assert normalize(raw) == tidy


@given(st.text("aB .,\n'é", max_size=20))
def test_normalizing_twice_changes_nothing(text):
    assert normalize(normalize(text)) == normalize(text)


def test_word_forms():
    assert list(map(with_s, ["carry", "push", "lay", "go"])) == [
        "carries",
        "pushes",
        "lays",
        "goes",
    ]
    assert list(map(with_ing, ["lie", "ride", "sit", "open"])) == [
        "lying",
        "riding",
        "sitting",
        "opening",
    ]
    assert list(map(article, ["owl", "unicycle", "hour", "umbrella"])) == ["an", "a", "an", "an"]
    for forms in ("sit sits sitting", "bus buses", "horse horses", "dress dresses", "pony ponies"):
        assert len(set(map(stem, forms.split()))) == 1, forms


def test_a_users_table_adds_words_and_evidence():
    tables = load_tables(
        'object = [{ words = ["Lathe", "drill press", "anvil"] }]\n'
        '[signs]\nanvil = "forge"\n[plurals]\nlathe = "lathen"'
    )
    assert set(proposed("A lathe.", tables=tables)) == {"A drill press.", "An anvil."}
    assert set(proposed("Anvils by a forge.", tables=tables)) == {
        "Lathen by a forge.",
        "Drill presses by a forge.",
    }
    assert "An anvil in a forge." not in proposed("A lathe in a forge.", tables=tables)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("objects = []", "section 'objects', which is none of object, color"),
        ('object = ["lathe, anvil"]', "'object' must be a list of groups"),
        ("alike = [3]", "'alike' has 3 where a list of words belongs"),
        ('signs = "forge"', "'signs' must be a table"),
        ("object = [", "mine.toml cannot be used"),
    ],
)
def test_a_faulty_table_is_explained(text, message):
    with pytest.raises(InputError, match=message):
        load_tables(text, "mine.toml")
