"""The worst captions: their order, and the notes that stand beside each."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from capvet.report.marks import Piece, pieces
from capvet.schemas.finding import Finding
from capvet.schemas.guidelines import VIOLATION_SCORE
from capvet.schemas.summary import Example


@dataclass(frozen=True)
class Note:
    """The findings of a caption that have one rule and one hint."""

    guideline: str
    rule: str
    hint: str
    #: The text at fault. Empty where something is missing, or the whole caption is at fault.
    quotes: list[str]
    whole: bool


@dataclass(frozen=True)
class Annotated:
    """A caption ready to be shown. Its pieces are marked with indices into ``notes``."""

    example: Example
    notes: list[Note]
    pieces: list[Piece]

    @property
    def whole(self) -> list[int]:
        """The indices of the notes that are about the whole caption."""
        return [index for index, note in enumerate(self.notes) if note.whole]


def worst_captions(examples: Iterable[Example]) -> list[Annotated]:
    """The distinct captions that have findings, given worst first.

    The guidelines take turns, so that one common fault does not fill the screen.
    """
    distinct: dict[str, Example] = {}
    for example in examples:
        if example.findings:
            distinct.setdefault(example.caption, example)
    turns = Counter[str]()
    ranked = []
    for caption in map(annotate, distinct.values()):
        guideline = caption.notes[0].guideline
        turns[guideline] += 1
        ranked.append((caption.example.ncam_min > VIOLATION_SCORE, turns[guideline], caption))
    return [caption for *_, caption in sorted(ranked, key=lambda item: item[:2])]


def annotate(example: Example) -> Annotated:
    """Number a caption's faults, those of its lowest score first."""
    text = example.caption
    groups = defaultdict(list)
    for finding in sorted(example.findings, key=lambda each: example.scores[each.guideline]):
        groups[finding.guideline, finding.rule, finding.hint].append(finding)
    notes, spans = [], []
    for index, (key, findings) in enumerate(groups.items()):
        # A mark over the whole caption would hide the others.
        parts = [finding for finding in findings if not _covers_all(text, finding)]
        quotes = [text[part.start : part.end] for part in parts if part.end > part.start]
        notes.append(Note(*key, quotes, whole=not parts))
        spans += [(part.start, part.end, index) for part in parts]
    return Annotated(example, notes, pieces(text, spans))


def _covers_all(text: str, finding: Finding) -> bool:
    """Whether a finding leaves out no letter or digit."""
    return not any(map(str.isalnum, text[: finding.start] + text[finding.end :]))
