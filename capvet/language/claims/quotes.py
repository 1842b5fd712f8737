"""Claims about words that a caption reads out from its picture, with quotation marks or without.

They are found in the raw text, and blanked before it is parsed, so that they make no other claim.
"""

import itertools
import re
from collections.abc import Iterator, Sequence

from capvet.language.claims.claim import Claim, Quote
from capvet.language.claims.scope import Scope
from capvet.language.lexicon import inflection
from capvet.language.parsing.word_classes import NUMBER_WORDS, category, listed, number

# So many characters on either side of a quotation can tell what it is.
_REACH = 150
_TOKEN = re.compile(r"[^\W_]+(?:-[^\W_]+)*")
_SENTENCE_END = re.compile(r"[.!?][\"”’']?\s+(?=[A-Z])|\n")
_QUOTATION = re.compile(
    r"""(?<!\w)(?:["“«]([^"“”«»]{1,400})["”»]
    |['‘](?!(?:s|n|re|ll|ve|d|m|em|til|\d0s)\b)(\w(?:[^'‘’"“”]|(?<=\w)['’](?=\w)){0,200})['’])(?!\w)""",
    re.VERBOSE,
)
_TRIMMED = " \t\r\n.,;:"

_VERB = (
    r"(?P<relative>(?:,\s*)?\b(?:that|which)\s+)?\b(?:(?:also|simply|clearly)\s+)?"
    r"(?P<denied>(?:does|do)(?: not|n['’]t)\s+)?"
    r"(?P<verb>says?|saying|said|reads?|reading|states?|stating|spell(?:s|ing)?(?:\s+out)?)\b"
)
_NOUN = (
    r"(?:\band\s+)?(?:\b(?:with|has|have|having|[bw]earing|[bw]ears)\s+)?(?:\b(?:the|an?)\s+)?"
    r"\b(?P<noun>words?|phrases?|slogan|text|inscription|letters?|numbers?|numerals?)\b"
)
_LABEL = (
    r"(?:\b(?:is|are)\s+)?\b(?P<label>labell?ed|marked|inscribed|captioned|numbered)\b(?: as\b)?"
)
#: The words that bring in what is read out.
_CUE = re.compile(rf"(?:{_VERB}|{_NOUN}|{_LABEL})\s{{0,3}}[:,]?\s{{0,3}}", re.IGNORECASE)
#: What follows, and says only that the words are written, or how.
_TAIL = re.compile(
    r"(?:,?\s+(?:(?:(?:is|are)\s+)?(?:spray[- ])?(?:(?:hand)?written|printed|painted)\b"
    r"|in\s+(?:[\w,-]+\s+){0,4}?(?:letters|lettering|font|text|writing|script)\b"
    r"|(?:on|against)\s+an?\s+(?:[\w-]+\s+){1,3}?background\b"
    r"|(?:on|across)\s+(?:it|them|(?:the|its)\s+(?:side|front|back)(?!\s+of))\b))*",
    re.IGNORECASE,
)
_LIST_JOINER = re.compile(r"[\s,;]*(?:(?:and|or|then|above|below|over)\s+)?")
_NUMBER = re.compile(
    rf"#?\s?(\d+[A-Za-z]?|{'|'.join(NUMBER_WORDS[1:])})\b(?![.,:/]\d)", re.IGNORECASE
)
_CAPITALISED = re.compile(
    r"[A-Z\d][\w'’&-]*(?:[:.]\d+)?(?: (?:(?:of|and|the|&) )?[A-Z\d][\w'’-]*)*"
)
_PLAIN = re.compile(r"[^\W_][\w'’&-]*(?:[:.]\d+)?(?: [\w'’&-]+){0,11}")
#: Where words with neither quotation marks nor capitals give way to the caption's own.
_RESUMES = re.compile(
    r" (?:(?:on|in|at|by|to|from|over|across|and|for) (?:an?|the|it|its|them|top|front|another)"
    r"|near|next to|beside|behind|above|below|under|underneath|outside|against|along|atop|with|in"
    r"|while|as|that|which|is|are|sits|sitting|stands|standing|hangs|hanging|and|written|printed"
    r"|painted)\b",
    re.IGNORECASE,
)
#: After "says", one of these starts a report of what is written, and not its words.
_FUNCTION_WORD = re.compile(
    r"(?:an?|the|that|it|its|there|they|this|his|her|their|some\w*|what|where|how|which|to|not|of"
    r"|on|in|at|by|from|for|with|about|and|or|is|are|as|almost|nearly|says?|reads?)\b"
)
#: Words with no cue before them: "with LOVE written on it", and the kind of "a no parking sign".
_BARE = re.compile(
    r"\b(?:with|has) (?P<literal>[A-Z\d][\w'’-]*(?: [A-Z\d][\w'’-]*){0,5}) (?:written|printed) on\b"
    r"|\b(?i:(?:an?|the|two|several|red|white) ((?:no|do not)(?: [\w-]+){1,2}?) signs?)\b"
)


def find_quotes(caption: str) -> list[Quote]:
    """What a caption reads out, in order. No two overlap."""
    cues = list(_CUE.finditer(caption))
    cue_before = {cue.end(): cue for cue in cues}
    quotations = {each.start(): each for each in _QUOTATION.finditer(caption)}
    bare = {each.start(each.lastindex or 0): each for each in _BARE.finditer(caption)}
    found: list[Quote] = []
    for at in sorted({*cue_before, *quotations, *bare}):
        taken, cue = found[-1].closes if found else 0, cue_before.get(at)
        if at < taken:
            continue
        if at in quotations:
            goes_on = bool(found and _LIST_JOINER.fullmatch(caption, taken, at))
            quote = _quoted(caption, quotations[at], cue, taken if goes_on else None)
        else:
            quote = _unquoted(caption, cue) if cue else _bare(bare[at])
        if quote:
            tail = _TAIL.match(caption, quote.closes)
            assert tail  # it may be empty
            is_literal = quote.is_literal and not (cue and cue["denied"])
            found.append(
                Quote(max(quote.opens, taken), quote.start, quote.end, tail.end(), is_literal)
            )
    return found


def blanked(caption: str, quotes: Sequence[Quote]) -> str:
    """The caption with spaces for its quotes, and a full stop where one ends a sentence."""
    characters = list(caption) if quotes else []
    for quote in quotes:
        characters[quote.opens : quote.closes] = " " * (quote.closes - quote.opens)
        ends = _SENTENCE_END.search(caption, quote.end - 1, quote.closes + 3)
        if not caption[quote.closes :].strip() or (ends and ends.start() < quote.closes):
            characters[quote.closes - 1] = "."
    return "".join(characters) or caption


def of_quotes(scope: Scope) -> Iterator[Claim]:
    """Words that the sentence denies or only guesses at are no claim."""
    doubts = (word for word in scope.sentence.words if word.text in listed("hedges", "negators"))
    until = next((word.start for word in doubts), len(scope.caption))
    for quote in scope.quotes:
        if quote.is_literal and quote.start < until:
            words = " ".join(scope.caption[quote.start : quote.end].split())
            cue = scope.caption[quote.opens : quote.start].lower()
            if "number" in cue and words.lower() in NUMBER_WORDS:
                words = str(number(words.lower()))
            question = f'is "{words}" written anywhere in this image?'
            yield Claim("text", quote.start, quote.end, question, words=words)


def _quoted(
    caption: str, quotation: re.Match[str], cue: re.Match[str] | None, list_end: int | None
) -> Quote | None:
    """``list_end`` is that of the quote before, if only a comma or an "and" comes between."""
    group = quotation.lastindex or 0
    inner, (opens, closes) = quotation[group], quotation.span()
    words = inner.strip(_TRIMMED)
    if not _TOKEN.search(words):
        return None
    start = quotation.start(group) + inner.index(words)
    quote = Quote(opens, start, start + len(words), closes)
    if list_end is not None:
        return quote._replace(opens=list_end)
    if cue:
        before = _words_before(caption, cue.start())
        is_likeness = cue["noun"] and _last_phrases(before) & listed("naming")
        return None if is_likeness or _is_speech(cue, before) else quote._replace(opens=cue.start())
    ends_sentence = _SENTENCE_END.match(caption, closes - 2)
    after = [] if ends_sentence else _words_after(caption, closes)
    return quote if _is_read_out(words, _words_before(caption, opens), after) else None


def _is_read_out(words: str, before: list[str], after: list[str]) -> bool:
    """Whether a quotation with no cue is writing, by the other words of its sentence."""
    near = _last_phrases(before)
    if before[-1:] in (["titled"], ["entitled"]):
        return _has(before, "charts", "bearers") and not _has(before, "works")
    if _has(before[-1:], "writings", "bearers") or _has(after[:3], "written"):
        return True
    if near & listed("naming", "speaking") or _has([*before[-2:], *after[:1]], "works"):
        return False
    described = list(itertools.takewhile(lambda word: not _FUNCTION_WORD.match(word), after[:3]))
    if _has(described, "bearers", "writings"):
        return not (after[0].startswith("sign") and near & listed("gesturing"))
    if before[-1:] == ["with"] or (words.isupper() and len(words) > 1):
        return bool(before or after)
    return not words[0].islower() and _has(
        before + after, "bearers", "writings", "written", "charts"
    )


def _unquoted(caption: str, cue: re.Match[str]) -> Quote | None:
    at, before = cue.end(), _words_before(caption, cue.start())
    noun, verb = (cue["noun"] or "").lower(), (cue["verb"] or "").lower()
    if noun.startswith("num") or (cue["label"] or "").lower() == "numbered":
        digits = _NUMBER.match(caption, at)
        if not digits:
            return None
        # "A number 23 jersey" keeps its article, and what comes before that.
        is_adjective = noun and _has(_words_after(caption, digits.end())[:2], "bearers")
        opens = cue.start("noun") if is_adjective else cue.start()
        return Quote(opens, *digits.span(1), digits.end())
    if verb and not _is_writing(cue, before):
        return None
    words = _CAPITALISED.match(caption, at) if cue[0][1:].islower() else None
    end = words.end() if words else _plain_end(caption, cue) if verb or noun else None
    if end is None or (not verb and cue[0].rstrip().endswith(",")):
        return None
    is_measure = caption[at].isdigit() and _has(before, "timepieces") and "digital" not in before
    return Quote(cue.start(), at, end, end, not is_measure)


def _bare(found: re.Match[str]) -> Quote:
    if not found["literal"]:
        return Quote(found.start(2), *found.span(2), found.end(2), is_literal=False)
    start, end = found.span("literal")
    return Quote(found.start(), start, end, end)


def _plain_end(caption: str, cue: re.Match[str]) -> int | None:
    """The end of read-out words that no capital sets apart. Too few is safer than too many."""
    said, words = cue[0].lower(), _PLAIN.match(caption, cue.end())
    is_exact = re.search(r"\b(?:say|read|spell|the (?:word|phrase|slogan))", said)
    if not (is_exact and words) or _FUNCTION_WORD.match(words[0].lower()):
        return None
    if cue["noun"] and _has(_TOKEN.findall(words[0].lower())[:1], "written"):
        return None
    if cue["noun"] and cue["noun"].lower() == "word":
        return words.start() + len(words[0].split()[0])
    resumes = _RESUMES.search(caption, words.start(), words.end())
    return resumes.start() if resumes else words.end()


def _is_speech(cue: re.Match[str], before: list[str]) -> bool:
    """Whether it is a person who says or reads the quotation."""
    if not cue["verb"] or _has(before[-1:], "bearers", "writings"):
        return False
    if cue["relative"]:
        return any(map(_is_speaker, before[-1:]))
    return any(map(_is_speaker, before)) and not _has(before, "bearers", "writings")


def _is_writing(cue: re.Match[str], before: list[str]) -> bool:
    """Whether it is a thing that says or reads what follows, with no quotation marks to tell."""
    if cue["verb"].lower() in ("said", "state", "spell") or _is_speech(cue, before):
        return False
    if cue["relative"]:
        return True
    bearers = ("bearers", "writings", "timepieces")
    if any(map(_is_speaker, before)):  # "a man in a hat reading books"
        return _has(before[-1:], *bearers) and (
            cue["verb"].lower().startswith("say") or category(before[-1]) != "worn"
        )
    return _has(before, *bearers) and cue["verb"].lower() not in ("read", "states")


def _is_speaker(word: str) -> bool:
    is_pronoun = word in ("he", "she", "who", "i", "we", "someone")
    return is_pronoun or category(inflection.singular(word)) in ("person", "animal")


def _has(words: Sequence[str], *lists: str) -> bool:
    known = listed(*lists)
    return any(word in known or inflection.singular(word) in known for word in words)


def _last_phrases(words: Sequence[str]) -> set[str]:
    """Every run within the last three words."""
    last = words[-3:]
    return {" ".join(last[at : at + size]) for at in range(len(last)) for size in (1, 2, 3)}


def _words_before(caption: str, at: int) -> list[str]:
    """Those of the same sentence, in lower case."""
    *_, sentence = _SENTENCE_END.split(caption[max(at - _REACH, 0) : at] + "A")
    return _TOKEN.findall(sentence[:-1].lower())


def _words_after(caption: str, at: int) -> list[str]:
    sentence, *_ = _SENTENCE_END.split(caption[at : at + _REACH])
    return _TOKEN.findall(sentence.lower())
