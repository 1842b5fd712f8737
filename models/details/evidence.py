"""The interface of a source of evidence: a picture and its claims in, a number or None for each."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from capvet.language.claims import Claim, Statement
from capvet.models.validators.base import Identity
from capvet.schemas.columns.details import Box

#: The kinds of picture that models trained on photographs can read.
SCENE_KINDS = ("photo", "artwork")


class Evidence(NamedTuple):
    """One source's finding on one claim."""

    #: That the claim is true, on the source's own scale. It may be infinite.
    log_odds: float
    #: Further numbers for a calibration to weigh. A source always gives as many.
    features: tuple[float, ...] = ()
    #: The log-odds of the claim's whole sentence, if the source judges that too.
    sentence: float = 0
    #: Gives the word that the picture shows instead. It is called only for a doubted claim.
    seen: Callable[[], str | None] = lambda: None
    #: Where it found the thing or the words, or what it saw instead.
    box: Box | None = None
    #: Sets apart claims on which the source's word means less, so that they get their own weights.
    case: str = ""


class PictureClaims(NamedTuple):
    """A picture's file, and the sentences of all its captions."""

    image: bytes
    statements: Sequence[Statement]


class EvidenceSource(Protocol):
    """A model that looks at a picture for the detail check."""

    @property
    def name(self) -> str:
        """The key of its weights in a calibration."""

    @property
    def identity(self) -> Identity:
        """All that decides its evidence. The identities of a check's sources are merged."""

    @property
    def image_kinds(self) -> Collection[str]:
        """The kinds of picture that it can read. It is shown no other."""

    def examine(self, pictures: Sequence[PictureClaims]) -> Sequence[Sequence[Evidence | None]]:
        """For each picture, evidence on each claim of each statement, or None if it cannot tell."""


class Described(NamedTuple):
    """One caption's sentences, and its picture."""

    image: bytes
    #: One of `IMAGE_KINDS`, or None if that is not known.
    image_kind: str | None
    statements: Sequence[Statement]


class SentenceEvidence(NamedTuple):
    """The claims of one sentence that some source could speak to."""

    claims: Sequence[Claim]
    #: For each claim, its evidence by the source's name.
    evidence: Sequence[Mapping[str, Evidence]]


def can_read(source: EvidenceSource, image_kind: str | None) -> bool:
    return image_kind is None or image_kind in source.image_kinds


def gather(
    sources: Sequence[EvidenceSource], captions: Sequence[Described]
) -> list[list[SentenceEvidence]]:
    """The evidence on each sentence of each caption. A source is called once, for all pictures."""
    found: list[list[dict[str, Evidence]]] = [
        [{} for each in caption.statements for _ in each.claims] for caption in captions
    ]
    for source in sources:
        by_image = defaultdict[bytes, list[int]](list)
        for at, caption in enumerate(captions):
            if can_read(source, caption.image_kind):
                by_image[caption.image].append(at)
        pictures = [
            PictureClaims(image, [each for at in own for each in captions[at].statements])
            for image, own in by_image.items()
        ]
        for own, examined in zip(by_image.values(), source.examine(pictures), strict=True):
            slots = (slot for at in own for slot in found[at])
            for slot, evidence in zip(slots, examined, strict=True):
                if evidence is not None:
                    slot[source.name] = evidence
    return [
        _by_sentence(each.statements, iter(own)) for each, own in zip(captions, found, strict=True)
    ]


def _by_sentence(
    statements: Sequence[Statement], found: Iterator[Mapping[str, Evidence]]
) -> list[SentenceEvidence]:
    kept = ([(claim, own) for claim in each.claims if (own := next(found))] for each in statements)
    return [SentenceEvidence(*zip(*pairs, strict=True)) for pairs in kept if pairs]
