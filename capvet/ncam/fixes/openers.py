"""Dropping the words that only announce a picture."""

import re

from capvet.language import wordlists
from capvet.language.traits import Trait
from capvet.ncam.fixes.remedy import Edit, Site

_PICTURE = r"(?:image|picture|photo|pic|graphic|snapshot)"
_THIS = r"(?:(?:an?|the|this) )?(?:(?:stock|given|provided|following|attached|uploaded|above) )?"
_HERE_IS = r"(?:(?:this|here|it|there)(?: is| ?['’]s) )?"
_SHOWS = (
    "(?:shows|features|depicts|displays|captures|showcases|portrays|presents|illustrates|contains)"
)
_ABOUT = "(?:of|showing|featuring|depicting|capturing)"
_WE_SEE = r"(?:we|i|you|one) (?:can |could )?(?:see|observe)(?: that)?"
#: The start of the caption, of a sentence, or of a panel's description.
_START = r"(?:^\s*|(?<=[.:;)\n])\s+|(?<=\n))"

_OPENER = re.compile(
    rf"(?i){_START}(?:"
    rf"(?P<clause>(?:in|on) (?:the|this) (?:given )?(?:{_PICTURE}|photograph|scene)"
    rf"(?: ?, ?| (?=(?:an?|there|two|three|several|{_WE_SEE})\b))(?:{_WE_SEE},? )?)"
    rf"|(?P<verb>{_THIS}{_PICTURE} "
    rf"(?:{_SHOWS}:?|is of|consists of|is(?= an? (?:[\w,-]+ ){{1,5}}{_ABOUT} ))\s+)"
    rf"|(?P<noun>{_HERE_IS}{_THIS}{_PICTURE} (?:of|showing|depicting|that shows):?\s+)"
    rf"|{_HERE_IS}(?:an? )?close[- ]?up(?P<close> {_PICTURE})(?= of )"
    r")"
)
_TRAILING = re.compile(rf"(?i)(?:\s*[-–—,|])?\s+{_PICTURE}(?=\s*\.?\s*\Z)")

#: After these, the picture itself is what the sentence goes on about.
_ABOUT_THE_PICTURE = re.compile(
    r"(?i)\b(?:(?:hang(?:s|ing)?|hung|mounted|displayed|taped|pinned|posted|printed|projected)"
    r" (?:up )?(?:on|to|above|over|from|behind|in)\b|on the side of a\b"
    r"|on (?:top of )?(?:an?|the) (?:\w+ ){0,2}"
    r"(?:wall|screen|monitor|tv|television|fridge|poster|billboard)\b"
    r"|in a (?:\w+ )?frame|(?:an|another|a second) (?:image|picture|photo)\b"
    r"|(?<!being )(?:taken|captured|obtained|superimposed|overlaid)\b)"
)
_NO_SUBJECT = frozenset(
    {"that", "how", "what", "why", "where", "when", "which", "who", "whether", "us", "me", "it"}
    | {"him", "her", "them", "you", "myself", "no", "only", "just", "also", "both", "is", "are"}
)
_SUBORDINATORS = frozenset(
    {"that", "which", "who", "whose", "whom", "where", "while", "as", "when", "what", "because"}
    | {"if", "how", "although", "though", ":", ";", "("}
)
_FEWEST_WORDS = 3


def drop(site: Site) -> Edit | None:
    """Delete "Image of", "The image shows", "In this picture," or a last "image"."""
    if found := site.around(_OPENER):
        edit = Edit(*found.span(found.lastgroup or 0), "")
        if found.lastgroup in ("verb", "noun") and not _stands_alone(site, edit, found.lastgroup):
            return None
    elif (found := site.around(_TRAILING)) and _follows_a_description(site, found):
        edit = Edit(*found.span(), "")
    else:
        return None
    # "A dog" is a description, and a bare name is not.
    has_article = site.word(site.token_from(edit.end)) in ("a", "an")
    return edit if site.leaves(edit) + has_article >= _FEWEST_WORDS else None


def _follows_a_description(site: Site, last: re.Match[str]) -> bool:
    """In "Preschool storytime web image" it is the head of the phrase, and has to stay."""
    at = site.token_from(last.end()) - 1
    is_phrase = any(site.tag(each) == "IN" for each in range(site.sentence.start, at - 1))
    is_set_off = not site.has(Trait.WORD, at - 1)
    return is_set_off or (is_phrase and site.tag(at - 1) in ("NN", "NNS"))


def _stands_alone(site: Site, opener: Edit, form: str) -> bool:
    """Whether the rest of the sentence is one noun phrase that does not lean on the opener."""
    rest = range(site.token_from(opener.end), site.sentence.stop)
    if not rest or site.tag(rest[0]) in ("IN", "TO", "CC", "RP"):
        return False
    if site.tag(rest[0]) == "VBG" and site.word(rest[0]) in wordlists.words("actions"):
        return False
    if re.search(r"\b(?:and|but) of\b", site.text.source(rest[0], rest[-1])):
        return False
    owner = site.word(rest[0]) == "her" and site.tag(rest[0] + 1).startswith(("NN", "JJ"))
    if site.word(rest[0]) in _NO_SUBJECT and not owner:
        return False
    if form == "noun" and _ABOUT_THE_PICTURE.search(site.text.source(rest[0], rest[-1])):
        return False
    for at in rest:
        if site.word(at) in _SUBORDINATORS:
            break
        if _is_finite(site, at):
            return False
    return True


def _is_finite(site: Site, at: int) -> bool:
    """The tagger takes some plural nouns for verbs, so only a verb in a verb's place counts."""
    if site.tag(at) not in ("VBZ", "VBP", "VBD", "MD") or site.has(Trait.QUOTED, at):
        return False
    if site.word(at) in ("is", "are", "was", "were", "has", "have", "can"):
        return True
    if site.word(at) in wordlists.words("only_past"):
        return True
    return site.tag(at) == "VBZ" and site.tag(at + 1) not in ("PUNCT", "CC", "VBN", "VBG")
