"""OCR as a source of evidence: whether the words that a caption reads out are in its picture.

OCR misses much real text, so words that it does not find are doubted only if others stand there.
"""

import difflib
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence

from capvet.language.claims import Claim, Statement
from capvet.models.backends.backend import Backend
from capvet.models.cache import ResultCache
from capvet.models.details.evidence import (
    SCENE_KINDS,
    Described,
    Evidence,
    PictureClaims,
    SentenceEvidence,
)
from capvet.models.pretrained.ppocr.reader import Line, TextReader
from capvet.models.validators.base import Identity, warn_once
from capvet.schemas.columns.details import Box
from capvet.schemas.errors import has_extra

# In the identity. Raise it when the same lines come to give other evidence.
_VERSION = 1

# Log-odds. They stop short of what `python -m bench.ocr` measures on real photographs, since a
# model's own mistakes are nearer to the truth than the exchanged words there.
_FOUND, _FOUND_IN_PART, _OTHER_WORDS, _OTHER_NUMBER = 3.5, 2.0, -2.5, -1.0
# A number or a word of no more characters is often in a picture by chance.
_SHORT = 2
# The similarity of a word to its misreading, and the least that is no sign of another word.
_SAME, _ALIKE = 0.8, 0.6
# A line that is read less surely, or is fewer pixels high, contradicts nothing.
_LEGIBLE_CONFIDENCE, _LEGIBLE_HEIGHT = 0.9, 10
# A line that is read as surely as this has no such bad misreading: its "north" is no "south".
_EXACT_CONFIDENCE = 0.99
# OCR may cut a word into so many, or run so many together.
_MOST_JOINED = 4
_WORD = re.compile(r"\d+|[^\W\d_]+")
_LOOK_ALIKES = re.compile(r"(?<=[a-z])[015](?=[a-z])|(?<=\d)[oil](?![a-z])")
_MEANT = str.maketrans("015oil", "ois011")
_WATERMARK = re.compile(r"©|www\.|\.com\b", re.IGNORECASE)
_FILLERS = frozenset(["a", "an", "the", "of", "and", "s"])


class OcrSource:
    name, image_kinds = "ocr", SCENE_KINDS

    def __init__(self, reader: TextReader) -> None:
        self._reader = reader

    @property
    def identity(self) -> Identity:
        return {"ocr": f"{self._reader.name}, matching {_VERSION}"}

    def examine(self, pictures: Sequence[PictureClaims]) -> list[list[Evidence | None]]:
        return [self._examine(each.image, each.statements) for each in pictures]

    def _examine(self, image: bytes, statements: Sequence[Statement]) -> list[Evidence | None]:
        claims = [(claim, each) for each in statements for claim in each.claims]
        lines = self._reader.read(image) if any(claim.words for claim, _ in claims) else []
        return [
            compare(claim.words, lines, _other_words(claim, each)) if claim.words else None
            for claim, each in claims
        ]


def load_ocr(backend: Backend) -> OcrSource | None:
    """It runs on the CPU whatever the back end."""
    return OcrSource(TextReader(ResultCache.from_environment())) if has_extra("ocr") else None


def warn_if_unread(
    captions: Iterable[Described], evidence: Iterable[Sequence[SentenceEvidence]]
) -> None:
    """Say once that the extra is missing, if some quoted words went unchecked for want of it."""

    def quotes(sentences: Iterable[Statement | SentenceEvidence]) -> int:
        return sum(claim.kind == "text" for each in sentences for claim in each.claims)

    if not has_extra("ocr") and any(
        caption.image_kind in (None, *SCENE_KINDS) and quotes(caption.statements) > quotes(found)
        for caption, found in zip(captions, evidence, strict=True)
    ):
        warn_once(
            "Words that a caption reads out from its picture were not checked. That needs the "
            "'ocr' extra. In a checkout of capvet, run: pip install '.[ocr]'"
        )


def compare(quoted: str, lines: Sequence[Line], explained: Collection[str] = ()) -> Evidence | None:
    """The evidence of a picture's lines on some words. Those ``explained`` contradict nothing."""
    words = _words(quoted)
    read = {line: _words(line.text) for line in lines}
    places = {line: set(_found(words, tokens)) for line, tokens in read.items()}
    found: set[int] = set()
    shown = []
    for line in sorted(lines, key=lambda line: (-len(places[line]), -line.height)):
        if places[line] - found and not _FILLERS.issuperset(words[at] for at in places[line]):
            found |= places[line]
            shown.append(line)
    missing = [word for at, word in enumerate(words) if at not in found and word not in _FILLERS]
    if shown and not missing:
        return Evidence(_FOUND if _size(words) > _SHORT else _FOUND_IN_PART, box=_around(shown))

    # A word is not contradicted by its own misreading, and the model knows few other scripts.
    spare = [(token, line) for line in lines for token in read[line] if token not in words]
    absent = [w for w in missing if w.isascii() and not any(_could_be(w, *each) for each in spare)]
    near = [line for line in lines if not shown or any(_touch(line, each) for each in shown)]
    known = [*words, *explained]
    rivals = [line for line in near if _is_rival(line, absent, known)]
    if rivals:
        tallest = max(rivals, key=lambda line: line.height)
        sign = [line for line in lines if _touch(line, tallest) and _is_legible(line)]
        seen = " ".join(line.text for line in sign)
        odds = _OTHER_NUMBER if all(map(str.isdigit, absent)) else _OTHER_WORDS
        return Evidence(odds, seen=lambda: seen, box=_around(sign))
    is_most = shown and 2 * _size(missing) <= _size(words) and not any(map(str.isdigit, missing))
    return Evidence(_FOUND_IN_PART, box=_around(shown)) if is_most else None


def _other_words(claim: Claim, statement: Statement) -> list[str]:
    """What else the sentence leads one to expect: its other quotes, and a stop sign's "stop"."""
    others = (each.words or "" for each in statement.claims if each is not claim)
    return _words(" ".join([*others, statement.question or ""]))


def _words(text: str) -> list[str]:
    """Runs of letters and runs of digits, with no case or accents. The 0 of "ST0P" is an o."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    plain = "".join(each for each in letters if not unicodedata.combining(each))
    return _WORD.findall(_LOOK_ALIKES.sub(lambda each: each[0].translate(_MEANT), plain))


def _found(words: Sequence[str], tokens: Sequence[str]) -> Iterator[int]:
    """The indices of the words that one line has, however it spaces them."""
    runs = [joined for _, joined in _runs(tokens)]
    for span, joined in _runs(words):
        if len(span) == 1:
            # Four letters are in many a longer word. Two Chinese characters are not.
            is_within = len(joined.encode()) > 4 and any(joined in each for each in tokens)
            is_read = joined in tokens or (
                joined.isalpha() and (is_within or _misread(joined, runs))
            )
        else:
            is_read = joined in runs or (joined.isalpha() and _one_letter_off(joined, tokens))
        if is_read:
            yield from span


def _runs(words: Sequence[str]) -> Iterator[tuple[range, str]]:
    for first in range(len(words)):
        for end in range(first + 1, min(first + _MOST_JOINED, len(words)) + 1):
            yield range(first, end), "".join(words[first:end])


def _misread(word: str, readings: Sequence[str]) -> bool:
    return len(word) > _SHORT and bool(difflib.get_close_matches(word, readings, 1, _SAME))


def _one_letter_off(joined: str, tokens: Sequence[str]) -> bool:
    """Of several words run together, one could be wholly wrong and the rest still be similar."""
    least = max(1 - 1 / (len(joined) - 0.5), _SAME)
    return bool(difflib.get_close_matches(joined, tokens, 1, least))


def _could_be(word: str, token: str, line: Line) -> bool:
    """Whether a token of this line could be the word, badly read or partly hidden."""
    is_part = token in word and (len(token) > _SHORT or token.isdigit())
    if is_part or word.isdigit() or line.confidence >= _EXACT_CONFIDENCE:
        return is_part
    return len(word) > _SHORT and difflib.SequenceMatcher(None, word, token).ratio() >= _ALIKE


def _is_rival(line: Line, absent: Sequence[str], known: Sequence[str]) -> bool:
    """Whether a line has another number for an absent number, or another word for a word."""
    if not _is_legible(line):
        return False
    tokens = _words(line.text)
    expected = set(_found(tokens, known))
    others = [
        token
        for at, token in enumerate(tokens)
        if at not in expected
        and token.isascii()
        and not any(_could_be(w, token, line) for w in known)
    ]
    has_number = any(map(str.isdigit, others))
    has_word = any(each.isalpha() and len(each) > _SHORT - bool(expected) for each in others)
    return any(has_number if word.isdigit() else has_word and len(word) > 1 for word in absent)


def _is_legible(line: Line) -> bool:
    is_clear = line.confidence >= _LEGIBLE_CONFIDENCE and line.height >= _LEGIBLE_HEIGHT
    return is_clear and not _WATERMARK.search(line.text)


def _touch(one: Line, other: Line) -> bool:
    """Whether two lines are near enough to be neighbours on a sign."""
    (left, top, right, bottom), box = one.box, other.box
    gap = min(bottom - top, box[3] - box[1])
    return max(left - box[2], box[0] - right, top - box[3], box[1] - bottom) <= gap


def _around(lines: Sequence[Line]) -> Box:
    left, top, right, bottom = zip(*(line.box for line in lines), strict=True)
    return min(left), min(top), max(right), max(bottom)


def _size(words: Sequence[str]) -> int:
    return sum(map(len, words))
