"""``_summary.json`` of a model folder, and a scorer's evaluation on labels."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Curve:
    """A training run, with a value for each epoch from the first."""

    training_loss: tuple[float, ...]
    validation_loss: tuple[float, ...]
    #: The epoch whose weights were kept, from 1. With 0, no epoch improved on the start.
    best_epoch: int


@dataclass(frozen=True)
class Figures:
    """How close one scorer comes to the labels. All are fractions."""

    mean_error: float
    #: The standard error of ``mean_error``.
    standard_error: float
    #: The share of scores within 0.01 of the label.
    accuracy: float
    #: Of finding the violations, labels of 80 aside. None when the labels hold none.
    f1: float | None


@dataclass(frozen=True)
class Comparison:
    """A model beside both baselines, on the same labels."""

    labels: int
    violations: int
    always_100: Figures
    builtin: Figures
    #: None when no model was given.
    model: Figures | None


@dataclass(frozen=True)
class LabelEvaluation:
    """Scores measured against labels."""

    #: The captions that have both labels and scores.
    captions: int
    #: Labelled captions that were left out because they get no scores, such as empty ones.
    unscored: int
    #: Each guideline that has labels.
    guidelines: dict[str, Comparison]
    #: The guidelines' figures averaged, and their counts summed.
    average: Comparison


@dataclass(frozen=True)
class Shape:
    """The four settings of a network that tuning searches: d, L, N and λ."""

    degree: int
    layers: int
    units: int
    l2: float


@dataclass(frozen=True)
class TriedShape:
    """A shape that was tried, and its mean error on the validation split."""

    shape: Shape
    error: float


@dataclass(frozen=True)
class GuidelineTraining:
    """The outcome of training for one guideline."""

    #: Why it keeps the built-in scorer, as a phrase; None when its network is used.
    fallback: str | None
    #: None, like ``curve``, when no network was trained.
    shape: Shape | None = None
    #: The loss is the mean squared error.
    curve: Curve | None = None
    #: The preset's shape, then those that tuning tried.
    trials: tuple[TriedShape, ...] = ()


@dataclass(frozen=True)
class ComplianceSummary:
    """The summary of a ``compliance`` folder."""

    preset: str
    #: The number of captions in each of train, validation and test.
    splits: dict[str, int]
    #: Each guideline's network. Empty for a text model.
    guidelines: dict[str, GuidelineTraining]
    #: On the test split.
    test: LabelEvaluation
    #: A text model's training. The loss is the logistic loss on a caption's labels and spans.
    curve: Curve | None = None


@dataclass(frozen=True)
class KindAccuracy:
    """The weighted share of one kind's pairs that are judged rightly at 0.5."""

    pairs: int
    accuracy: float
    #: The same before training, for an architecture that starts from the default validator.
    baseline: float | None


@dataclass(frozen=True)
class ValidatorSummary:
    """The summary of a ``validator`` folder."""

    arch: str
    #: The number of usable pairs in each of train and validation.
    splits: dict[str, int]
    #: Pairs that were left out because they lack a readable image, a caption or any weight.
    skipped: int
    #: The loss is the weighted logistic loss.
    curve: Curve
    #: On the validation split, with the weights that were kept.
    kinds: dict[str, KindAccuracy]


@dataclass(frozen=True)
class DetailFigures:
    """Of ``match_details`` at 0.5. A figure is None if there are no captions to give it."""

    true_kept: float | None
    false_caught: float | None
    auroc: float | None


@dataclass(frozen=True)
class CorpusFigures:
    """The detail check on one source's captions."""

    true: int
    false: int
    #: With the calibration that the models had.
    before: DetailFigures
    #: Cross-validated: each caption is judged by a fit that has not seen its picture.
    after: DetailFigures


@dataclass(frozen=True)
class DetailsSummary:
    """The summary of a ``details`` folder."""

    #: The BLIP model or the served one.
    model: str
    #: The sources of evidence that it weighs.
    sources: tuple[str, ...]
    images: int
    #: Captions that are about another picture, make no claim, or lack a readable picture.
    skipped: int
    corpora: dict[str, CorpusFigures]

    @property
    def captions(self) -> int:
        return sum(each.true + each.false for each in self.corpora.values())

    @property
    def balanced_accuracies(self) -> tuple[float, float] | tuple[None, None]:
        """Before and after, as means over the corpora that have true and false captions."""
        both = [each for each in self.corpora.values() if each.true and each.false]
        if not both:
            return None, None
        before, after = (
            sum((own.true_kept or 0) + (own.false_caught or 0) for own in side) / (2 * len(both))
            for side in ([each.before for each in both], [each.after for each in both])
        )
        return before, after
