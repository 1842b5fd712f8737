"""The columns that `fix` adds, and the credits that a fix removed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from capvet.schemas.columns import Column

#: The ``rule`` of a change that no guideline's rule asks for.
WRONG_COLOR, WRONG_COUNT, WRONG_OBJECT = "details.color", "details.count", "details.object"
WRONG_WORD, FALSE_PHRASE, FALSE_SENTENCE = "details.word", "details.phrase", "details.sentence"
CORRECTED = "labels.correction"
#: Why each change that comes from the picture is made.
DETAIL_FIXES = {
    WRONG_OBJECT: "The picture shows another thing in this one's place.",
    WRONG_COLOR: "The picture does not show this colour.",
    WRONG_COUNT: "The picture does not show this number.",
    WRONG_WORD: "The picture does not show this material, property, posture or position.",
    FALSE_PHRASE: "The picture does not show what this phrase names.",
    FALSE_SENTENCE: "The picture does not show what this sentence is about.",
}


@dataclass(frozen=True)
class Fix:
    """One change to a caption: ``new`` stands where ``old`` stood."""

    #: The id of the rule that asked for it. Those that start with ``details.`` come from the
    #: picture, and ``labels.correction`` from an annotator.
    rule: str
    old: str
    new: str


#: Those whose name, standing by itself, is a credit.
AGENCY = r"(?:AP Photo|Reuters|AFP|Getty Images|Shutterstock|Alamy|Unsplash|Wikimedia Commons)"
#: These label a credit only before a source, as in "Image: NASA/JPL".
BYLINE_LABEL = r"(?:photograph|picture|image):(?= [^\n.:]{1,60}(?:/| via ))"
_BY = r"(?:file )?(?:photo|photograph|image|picture)s? (?:by|via)"
_OWED = (
    r"(?:(?:(?:file )?(?:photo|photograph|image|picture)s? (?:courtesy|credits?)|courtesy of"
    rf"|(?<!the )(?<!this )\b(?:photo ?:|{BYLINE_LABEL})|\b(?:credits?|photographer) ?:"
    r"|copyright|[©📷📸]|all rights reserved)"
    rf"|(?:\b(?-i:[A-Z])[\w.'’-]{{0,30}}(?: ?/ ?| via | for | on | )){{0,4}}{AGENCY})"
)
_CREDIT = re.compile(
    rf"(?i)[(\[](?P<aside>[^()\[\]]{{0,60}}?(?:{_BY}|{_OWED})[^()\[\]]*)[)\]]"
    rf"|(?:{_BY}:? ?(?-i:[^\Wa-z]|[©@]|www\.|http)|{_OWED})[^<>\n]*"
)


def names_a_credit(text: str) -> bool:
    """Whether ``text`` holds a credit or a copyright notice."""
    return _CREDIT.search(text) is not None


def removed_credit(fixes: Sequence[Fix]) -> str | None:
    """The credits and copyright notices that ``fixes`` took out of a caption, joined by "; "."""
    credits = (
        " ".join((found["aside"] or found[0]).split()).strip(" .,;:|/-–—")
        for fix in fixes
        for found in _CREDIT.finditer(fix.old)
        if found[0].rstrip(". ").casefold() not in fix.new.casefold()
    )
    return "; ".join(dict.fromkeys(credits)) or None


FIX = pa.struct([("rule", pa.string()), ("old", pa.string()), ("new", pa.string())])

FIX_COLUMNS = (
    Column(
        "original_caption",
        pa.string(),
        "From `fix`: the text before any fix, on every row. `caption` is the fixed text.",
    ),
    Column(
        "fixes",
        pa.list_(FIX),
        "From `fix`: each change, in the order made. `new` stands where `old` stood.",
    ),
)
