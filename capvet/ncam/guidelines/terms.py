"""Guideline 3: bring in no jargon, codes or definitions."""

import numpy as np

from capvet.language.arrays import Bools, Floats
from capvet.language.batch import Text
from capvet.language.patterns import Step, match
from capvet.language.spans import Spans
from capvet.language.traits import Trait
from capvet.ncam.rule import Guideline, Measures, Rule

_NAMING = Step("@naming_words")
_QUOTED = Step("QUOTED&WORD")
_BRACKETED = Step("BRACKETED&WORD")
_LATIN_NAME = match("CAPITAL&!VISUAL&CONTENT&!UPPER LATIN&LOWER&!KNOWN", "RARE&CAPITAL LATIN&LOWER")
_TERM = "a|an|the? \"|'|“? WORD? WORD&CONTENT"


def _rarest(text: Text, chosen: Bools, scores: Floats) -> Spans:
    """The least familiar word of each chosen caption."""
    at = text.words[chosen[text.row[text.words]]]
    familiarity = text.field("frequency", at) + text.field("web", at) + text.has(Trait.NUMBER, at)
    at = at[np.lexsort((familiarity, text.row[at]))]
    return Spans(at, at, scores[text.row[at]]).one_per_caption(text)


def _measure(text: Text) -> Measures:
    return {
        "naming": _NAMING.count(text),
        "ation": text.count(text.where(Trait.NOMINAL)),
        "quoted": _QUOTED.count(text),
        "bracketed": _BRACKETED.count(text),
        "rare": text.count(text.where(Trait.RARE)),
    }


RULES = (
    Rule(
        "terms.definition",
        0.6,
        reason="A description is no place to teach a word: the listener came for the picture.",
        hint="Describe what is visible, and leave the term to the surrounding text.",
        bad="A ring of light round the moon, known as a halo.",
        good="A shepherd calls to a dog named Fly.",
        find=match(
            "@defining",
            f"known|defined|referred to? as {_TERM}",
            f"termed|dubbed {_TERM}",
            ", [ that is ] ,",
            "RARE&LOWER [ , a|an|the LOWER LOWER+ ] ,",
            "NOUN|, [ called|named a|an|the? LOWER&CONTENT&!PROPER&!UNCASED ]",
            "NOUN|, [ called a|an CONTENT ]",
            "[ @experts call|calls|term|name ] it|this|these|them|a|an|the|CONTENT",
            r"LOWER&CONTENT [ \( a|an|the|or|also|meaning LOWER LOWER+ \) ]",
            r"RARE&LOWER [ \( LOWER LOWER+ \) ]",
            ", [ or RARE&LOWER ] ,|^",
            "[ RARE&!NAME , a|an|the type|kind|form|method|technique|style|species of ]",
        ),
    ),
    Rule(
        "terms.jargon",
        0.6,
        reason="A listener who does not know the word learns nothing from it.",
        hint="Use an everyday word, or describe the thing.",
        bad="A doctor points at a fractured clavicle.",
        good="A doctor points at a broken collarbone.",
        find=match(
            "@jargon",
            "TECHNICAL&LOWER&!(TYPO|@ornate)",
            "LATIN&LOWER&!(TYPO|KNOWN|UNCASED|TITLE)",
            unless=["NAME", _LATIN_NAME],
        ),
    ),
    Rule(
        "terms.latin-name",
        0.6,
        reason="A scientific name means little to most listeners, and is hard to catch by ear.",
        hint="Use the common name.",
        bad="A Sciurus carolinensis on a bird feeder.",
        good="A squirrel on a bird feeder.",
        find=_LATIN_NAME,
    ),
    Rule(
        "terms.code",
        0.6,
        reason="A model number or catalogue code is read out character by character.",
        hint="Name the thing, and drop the code.",
        bad="Steel toaster TX4410B with two slots.",
        good="A steel toaster with two slots.",
        find=match(
            "CODE&!@everyday_codes",
            "SERIAL",
            "@code_words&!TITLE no|number? .|:|#? NUMBER&!YEAR&!LOWER",
            "UPPER&!KNOWN - NUMBER&GLUED&!YEAR",
            "UPPER&!KNOWN NUMBER&!YEAR&!LOWER",
            unless=["_ _? _? EXTENSION", "covid - NUMBER"],
        ),
        counts_as="codes",
    ),
)

GUIDELINE = Guideline(
    "terms",
    RULES,
    _measure,
    learned=Rule(
        "terms.technical",
        0.5,
        reason="The learned part finds it like captions that lean on specialist terms.",
        hint="Use words that a listener from outside the field would know.",
        bad="Xtrak 450 RS Hydro Damper Kit 12 OEM Spec",
        good="A shock absorber on a workbench.",
    ),
    locate=_rarest,
)
