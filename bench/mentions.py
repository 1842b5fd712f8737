"""Finds COCO's classes in a text by their usual names, as the CHAIR measure does.

It uses none of capvet's parsing, so a thing that makes no claim still counts as named.
"""

import re
from typing import NamedTuple

from capvet.language.lexicon import inflection

#: Each class, and after a colon its other names. A bare "table" is left out, since COCO boxes only
#: dining tables. The names of no class are phrases that would otherwise be misread.
_NAMES = """
    person: people man woman boy girl child kid baby lady guy player pedestrian individual skier
    surfer skateboarder snowboarder rider spectator; bicycle: bike; car: taxi van suv sedan minivan;
    motorcycle: motorbike moped dirt_bike; airplane: plane jet aircraft airliner; bus; train: tram
    locomotive train_car; truck: pickup; boat: ship sailboat kayak canoe yacht; traffic_light:
    stoplight traffic_signal; fire_hydrant: hydrant; stop_sign; parking_meter; bench; bird: duck
    seagull pigeon goose parrot; cat: kitten; dog: puppy; horse: pony; sheep: lamb; cow: cattle
    bull calf; elephant; bear; zebra; giraffe; backpack; umbrella; handbag: purse; tie: necktie;
    suitcase: luggage; frisbee; skis: ski; snowboard; sports_ball: ball; kite; baseball_bat: bat;
    baseball_glove: mitt; skateboard; surfboard; tennis_racket: racket racquet; bottle; wine_glass;
    cup: mug; fork; knife; spoon; bowl; banana; apple; sandwich: burger; orange; broccoli; carrot;
    hot_dog: hotdog; pizza; donut: doughnut; cake: cupcake; chair: stool; couch: sofa; potted_plant:
    houseplant; bed; dining_table; toilet; tv: television monitor; laptop; mouse; remote:
    remote_control; keyboard; cell_phone: phone cellphone smartphone; microwave: microwave_oven;
    oven: stove; toaster; sink; refrigerator: fridge; book; clock; vase; scissors; teddy_bear:
    stuffed_bear; hair_drier: hair_dryer; toothbrush;
    : train_track train_station bus_stop bus_station ski_slope ski_pole ski_resort ski_lift ski_gear
    ski_suit ski_jacket ski_goggles ski_boot toilet_paper toilet_bowl toilet_brush pizza_box
    pizza_cutter truck_bed flower_bed mouse_pad bike_lane bike_rack baby_elephant baby_giraffe
    baby_zebra orange_juice skateboard_park skateboard_ramp tv_stand at_bat remote_area
"""


class Mention(NamedTuple):
    #: As COCO spells the class.
    name: str
    start: int
    end: int


def _classes() -> dict[str, str]:
    found = {}
    for entry in _NAMES.split(";"):
        own, _, others = entry.partition(":")
        for name in (word.replace("_", " ") for word in f"{own} {others}".split()):
            found[name] = found[inflection.plural(name)] = own.strip().replace("_", " ")
    return found


_CLASSES = _classes()
_NAME = re.compile(rf"(?i)\b(?:{'|'.join(sorted(_CLASSES, key=len, reverse=True))})\b")
# "Orange" is more often a colour.
_FRUIT = re.compile(r"(?i)\ban orange(?=[.,]| (?:on|in|is|and an?)\b)|oranges")


def mentions(text: str) -> list[Mention]:
    """Each place where ``text`` names a class, in order."""
    fruit = {found.end() for found in _FRUIT.finditer(text)}
    return [
        Mention(name, *found.span())
        for found in _NAME.finditer(text)
        if (name := _CLASSES[found[0].lower()]) and (name != "orange" or found.end() in fruit)
    ]
