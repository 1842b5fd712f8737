"""Guideline 10: leave opinions, guesses and conclusions to the listener."""

from capvet.language.batch import Text
from capvet.language.patterns import Step, match
from capvet.ncam.rule import Guideline, Measures, Rule

_CUE, _MODAL = Step("@opinion_cues"), Step("MD")
_IDENTITY = Step("@identities|@identity_nouns|@genders")
_BETWEEN = (
    "young|old|older|elderly|little|teenage|adult|senior|american|-|looking|middle|aged|business*"
)


def _measure(text: Text) -> Measures:
    return {
        "cues": _CUE.count(text),
        "modals": _MODAL.count(text),
        "identity": _IDENTITY.count(text),
    }


RULES = (
    Rule(
        "interpretation.opinion",
        0.6,
        reason="Praise and blame are the writer's. The listener wants the facts behind them.",
        hint="Drop the judgement, or describe what gives that impression.",
        bad="A gorgeous garden behind a cottage.",
        good="A Great Dane in a garden.",
        find=match(
            "@opinions",
            unless=[
                "@not_opinions",
                "NAME&!FIRST",
                "@title_words&TITLE",
            ],
        ),
    ),
    Rule(
        "interpretation.slant",
        0.9,
        reason="This word leans towards a judgement.",
        hint="Consider a word for what can be seen.",
        bad="A fancy clock on a mantel.",
        good="A gilded clock on a mantel.",
        find=match("@mild_opinions", unless=["NAME", "TITLE"]),
    ),
    Rule(
        "interpretation.guess",
        0.6,
        reason="A guess passes the writer's doubt to someone who cannot check it.",
        hint="State only what is visible.",
        bad="A woman, probably a vet, holds a lamb.",
        good="A woman in scrubs holds a watering can in May.",
        find=match("@guesses", unless=["NAME", "TITLE&!UPPER", "DT|PRP$ [ might ]"]),
    ),
    Rule(
        "interpretation.conclusion",
        0.6,
        reason="What the picture means is for the listener to decide.",
        hint="Describe the picture, and leave its meaning out.",
        bad="A broken chain, symbolising freedom.",
        good="A broken chain on a stone floor.",
        find=match(
            "@conclusions",
            unless=["NAME", "TITLE", "[ clearly ] VBN|visible|see|observe", "[ should ] be noted"],
        ),
    ),
    Rule(
        "interpretation.address",
        0.65,
        reason="A command or a question talks to the listener, in place of describing.",
        hint="Describe the picture without addressing anyone.",
        bad="Check out the view from your balcony.",
        good="A balcony overlooks a bay.",
        find=match(
            "@addressing&!TITLE&!NAME",
            "^|:|- [ @commands&!NAME ] @after_commands",
            "^ [ click|tap|swipe|buy|shop|discover|subscribe|imagine|behold ] !(of|VBZ|VBG|IN|NN|^)",
            "^ [ look|click|tap ] at|to|on|for",
            "^ [ do n't ]",
            r"LOWER [ \? ]",
            unless=["as [ you ] can", "thank [ you ]"],
        ),
    ),
    Rule(
        "interpretation.identity",
        0.7,
        reason="Race, ethnicity and religion cannot be known from looks.",
        hint="Leave it out, or describe what is visible, such as clothing.",
        bad="An Asian man waters a fern.",
        good="An Asian elephant sprays water.",
        find=match(
            f"@identities {_BETWEEN} @persons",
            "!(and|,|-|in|@colors) [ @skin_words young|old|elderly|teenage? "
            "@persons&!(baby|crowd|male|female|adult) ] !'s",
            "@identity_nouns",
            "a|an|EDGE [ @identities&!(eastern|foreign|native) ] VBZ|VBG",
        ),
    ),
)

GUIDELINE = Guideline(
    "interpretation",
    RULES,
    _measure,
    learned=Rule(
        "interpretation.commentary",
        0.5,
        reason="The learned part finds it like captions that comment or advise.",
        hint="Keep to what can be seen.",
        bad="sometimes all we need is a little more time , and that is so true",
        good="An hourglass on a desk.",
    ),
)
