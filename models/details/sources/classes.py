"""The detector's classes, by the nouns that captions use for them."""

import functools
from collections.abc import Iterator
from typing import Literal, NamedTuple

from capvet.language.lexicon import inflection

#: A family, and its classes as the detector spells them, each with its other names. A name with a
#: ``<`` is one sort of that class, and a name with a ``>`` also means things outside it.
_FAMILIES = {
    "people": """
        person: individual human <man <woman <boy <girl <child <kid <guy <lady <gentleman <baby
        <toddler <adult <player <skier <snowboarder <surfer <skateboarder <rider <pedestrian
        <passenger <spectator <batter <catcher <umpire <driver <worker <customer <onlooker""",
    "animals": """
        bird: <duck <goose <swan <pigeon <seagull <gull <parrot <owl <eagle <penguin >animal;
        cat: kitten kitty >animal; dog: puppy pup <poodle <terrier <retriever <labrador >animal;
        horse: pony foal >animal; sheep: lamb >animal; cow: cattle bull ox >calf >animal;
        elephant: >animal; bear: <polar_bear <brown_bear <black_bear <grizzly_bear >animal;
        zebra: >animal; giraffe: >animal""",
    "vehicles": """
        bicycle: >bike; motorcycle: motorbike moped dirt_bike >bike >scooter >vehicle;
        car: automobile <taxi <suv <sedan >van >vehicle; bus: >vehicle;
        truck: pickup <fire_engine >van >vehicle; train: locomotive tram train_car >vehicle;
        airplane: plane aeroplane jet airliner aircraft;
        boat: <ship <sailboat <kayak <canoe <yacht <ferry""",
    "boards": "skis: ski; snowboard: >board; skateboard: >board; surfboard: >board",
    "bats": "baseball_bat: bat; tennis_racket: racket racquet",
    "flying toys": "frisbee: >disc; sports_ball: ball >baseball >football; kite",
    "dishes": """
        sandwich: burger hamburger; hot_dog: hotdog; pizza; donut: doughnut;
        cake: cupcake cheesecake""",
    "seats": "chair: armchair stool >seat; couch: sofa >seat; bench: >seat; bed",
    # These stand side by side, so one that is there is seldom what was meant by another.
    "": """
        backpack: >bag; handbag: purse >bag; suitcase: luggage >bag; fork: >utensil;
        knife: >utensil; spoon: >utensil; bottle; wine_glass: wine_glasses >glass; cup: mug >glass;
        bowl; vase; banana: >fruit; apple: >fruit; orange: >fruit; broccoli; carrot;
        tv: television monitor >screen >computer; laptop: >screen >computer; mouse; keyboard;
        cell_phone: cellphone smartphone >phone; remote: remote_control >controller;
        traffic_light: stoplight traffic_signal; fire_hydrant: hydrant; stop_sign; parking_meter;
        umbrella; tie: necktie; baseball_glove: mitt >glove; potted_plant: houseplant >plant;
        dining_table: >table; toilet; microwave: microwave_oven; oven: stove; toaster; sink;
        refrigerator: fridge; book; clock; scissors; hair_drier: hair_dryer; toothbrush;
        teddy_bear: stuffed_bear >stuffed_animal""",
}
#: Their last words name a class, but they are not of it.
_FALSE_FRIENDS = frozenset(
    [
        *("toilet bowl", "truck bed", "flower bed", "river bed", "cotton ball", "cable car"),
        *("high chair", "jet ski", "toy car", "toy train", "rice cake", "zip tie", "hair tie"),
    ]
)

Fit = Literal["same", "narrower", "wider"]
_FITS: dict[str, Fit] = {"<": "narrower", ">": "wider"}


class Meaning(NamedTuple):
    """The classes that a noun may name."""

    classes: tuple[str, ...]
    #: A person found does not prove a "man", and no dining table found does not rule out a "table".
    fit: Fit


def _entries() -> Iterator[tuple[str, list[str]]]:
    """Each class's family, and its names with its own first."""
    for family, entries in _FAMILIES.items():
        for entry in entries.split(";"):
            names = [word.replace("_", " ") for word in entry.replace(":", "").split()]
            yield family or names[0], names


#: The family of each class. The things of a family get mistaken for each other.
CLASSES = {names[0]: family for family, names in _entries()}


@functools.cache
def _meanings() -> dict[str, Meaning]:
    found: dict[str, Meaning] = {}
    for _, names in _entries():
        for marked in names:
            name = inflection.singular(marked.lstrip("<>"))
            earlier = found[name].classes if name in found else ()
            found[name] = Meaning((*earlier, names[0]), _FITS.get(marked[0], "same"))
    return found


def meaning_of(name: str) -> Meaning | None:
    """Of a singular noun. "Beer bottle" is a narrower "bottle"."""
    meanings, words = _meanings(), name.split()
    for at in range(len(words)):
        if (tail := " ".join(words[at:])) in _FALSE_FRIENDS:
            return None
        if found := meanings.get(tail):
            return found._replace(fit="narrower") if at and found.fit == "same" else found
    return None
