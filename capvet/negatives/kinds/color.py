"""Another colour."""

from collections import Counter
from collections.abc import Iterator

from capvet.language.structure import Attribute, Thing
from capvet.negatives import facts
from capvet.negatives.attributes import attributes_in, redescribed
from capvet.negatives.balance import Strictness
from capvet.negatives.kinds import Kind
from capvet.negatives.survey import Candidate, Survey

#: A noun that the corpus gives this many colours can have any, and one needs no precedent.
_ANY = 5
#: People call one coat by any of these.
_PALE_FUR = ("white", "yellow", "tan", "orange", "red", "gray", "grey", "silver")


def find(survey: Survey) -> Iterator[Candidate]:
    tables = survey.tables
    colors = tables.groups["color"]
    range_of = Counter(f[2] for f in survey.counts if f[0] == facts.IS and f[1] in colors)
    for site, thing, attribute in attributes_in(survey, "color"):
        # A description of several sentences means its colours literally, and gives them all.
        shown, is_thorough = range_of[thing.lemma], len(site.caption.sentences) > 2
        if thing.lemma in tables.abstract or not _is_paint(thing, attribute, is_thorough):
            continue
        if site.sentence.word(thing.last.at + 1).text == "of" and thing.lemma not in tables.concrete:
            continue  # in "brown patches of grass" the colour is the grass's
        is_made = thing.category == "object" and thing.lemma not in tables.natural
        needed = [facts.IS]
        if thing.category == "worn" or (is_made and (is_thorough or shown >= _ANY)):
            needed = []
        if attribute.first is not attribute.last or thing.described("material"):
            needed.append(facts.BESIDE)  # "bright black", "a green dirt yard"
        rivals = tables.rivals("color", attribute.last.text, site.sentence, attribute.last)
        # The sentence may give the colour to a part of the thing, or to what it is part of.
        if thing.category != "worn":
            rivals = [new for new in rivals if tables.key(new) not in site.caption.keys[site.index]]
        if thing.category == "animal" and attribute.last.text in _PALE_FUR:
            rivals = [new for new in rivals if new not in _PALE_FUR]
        yield from redescribed(site, thing, attribute.last, rivals, needed, survey)


def _is_paint(thing: Thing, attribute: Attribute, is_thorough: bool) -> bool:
    """Whether another colour would be false, and would be of a surface and not of a person."""
    if attribute.link != "in" and (thing.category == "person" or thing.lemma == "skin"):
        return False
    if thing.category == "unseen" and thing.lemma not in ("background", "backdrop", "frame", "top"):
        return False
    # A thing of two colours often has one more that a short caption leaves unsaid. Fur has few.
    return len(thing.described("color")) <= (2 if is_thorough or thing.animate else 1)


KIND = Kind(find, Strictness(0.28))
