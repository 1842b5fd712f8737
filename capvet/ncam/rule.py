"""What a rule and a guideline are."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from capvet.language.arrays import Bools, Floats, Numbers
from capvet.language.batch import Text
from capvet.language.spans import Finder, Spans

#: A guideline's feature columns for a batch, by their keys in ``schemas.features``.
Measures = Mapping[str, Numbers]


@dataclass(frozen=True)
class Rule:
    """One kind of fault. Its examples run as tests and appear in the rule reference."""

    #: ``guideline.name``. Stored in findings and config files, so it never changes.
    id: str
    #: The score that one such fault leaves. Where faults come in degrees, a typical one.
    score: float
    reason: str
    hint: str
    bad: str
    good: str
    #: None where the findings come from the learned part or from LanguageTool.
    find: Finder | None = field(default=None, repr=False)
    #: Whether it also applies to words quoted from the picture.
    in_quotes: bool = False
    #: The traits of the kinds of picture that it does not apply to.
    spares: int = 0
    #: The key of the feature column that counts its findings.
    counts_as: str | None = None

    @property
    def guideline(self) -> str:
        """The id of the guideline whose score it lowers."""
        return self.id.partition(".")[0]


@dataclass(frozen=True)
class Guideline:
    """The rules and features of one of the ten."""

    id: str
    rules: tuple[Rule, ...]
    #: The features that are not counts of findings.
    measure: Callable[[Text], Measures]
    #: The rule under which the learned part reports what the others miss.
    learned: Rule | None = None
    #: The chance of a violation from which it reports. F1 peaks where this is about half of F1.
    report_from: float = 0.38
    #: Where that report points, in the chosen captions, and with the given scores.
    locate: Callable[[Text, Bools, Floats], Spans] = field(default=Spans.whole, repr=False)
    #: Whether faults add up. If not, the worst one decides.
    adds_up: bool = True
