"""The interface of a source of evidence: a picture and its claims in, a number or None for each."""

import itertools
from collections.abc import Callable, Collection, Mapping, Sequence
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


class SentenceEvidence(NamedTuple):
    """The claims of one sentence that some source could speak to."""

    claims: Sequence[Claim]
    #: For each claim, its evidence by the source's name.
    evidence: Sequence[Mapping[str, Evidence]]


def gather(
    sources: Sequence[EvidenceSource], image: bytes, captions: Sequence[Sequence[Statement]]
) -> list[list[SentenceEvidence]]:
    """The evidence on each sentence of some captions. Each source sees the picture once."""
    statements = list(itertools.chain.from_iterable(captions))
    by_claim: list[dict[str, Evidence]] = [{} for each in statements for _ in each.claims]
    for source in sources:
        [examined] = source.examine([PictureClaims(image, statements)])
        for found, evidence in zip(by_claim, examined, strict=True):
            if evidence is not None:
                found[source.name] = evidence
    remaining = iter(by_claim)

    def sentence(statement: Statement) -> SentenceEvidence:
        kept = [(claim, found) for claim in statement.claims if (found := next(remaining))]
        return SentenceEvidence([claim for claim, _ in kept], [found for _, found in kept])

    return [[each for each in map(sentence, caption) if each.claims] for caption in captions]
