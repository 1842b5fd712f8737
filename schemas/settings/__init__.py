"""The groups of settings that the public functions take."""

import os
from dataclasses import dataclass

from capvet.schemas.errors import InputError
from capvet.schemas.paths import StrPath
from capvet.schemas.settings.precision import Precision, check_device
from capvet.schemas.validator import ValidatorChoice


def _check_positive(name: str, value: int | None) -> None:
    if value is not None and value < 1:
        raise InputError(f"`{name}=` is {value}. Give 1 or more.")


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read the input. Whatever is left out is detected from the content."""

    format: str | None = None
    caption_column: str | None = None
    image_column: str | None = None
    id_column: str | None = None
    context_column: str | None = None
    #: The column that says whether an image is content, a link or decorative.
    role_column: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    #: Whether a table's first row names its columns.
    header: bool | None = None
    #: The source's other columns to pass through. By default all but image bytes.
    keep_columns: tuple[str, ...] | None = None


@dataclass(frozen=True, kw_only=True)
class Scoring:
    """How to score the text."""

    #: A project's config file: rules switched off, accepted words and terms.
    config: StrPath | None = None
    #: A folder from ``capvet train compliance``.
    model: StrPath | None = None
    #: ``builtin``, or ``nltk`` for those who have its tagger's data.
    tagger: str = "builtin"
    #: The URL of a LanguageTool server, or the folder of a local install.
    languagetool: str | None = None
    #: The URL of an OpenAI-compatible API, whose language model then gives all scores and findings.
    judge: str | None = None
    #: Leave out the text model. It is many times as fast, and misses most faults of judgement.
    fast: bool = False
    #: Of the text model: ``cpu``, ``cuda``, ``cuda:N`` or ``mps``. With ``auto`` it is fine-tuned
    #: on a GPU if there is one, and scores on the CPU unless its precision is bfloat16.
    device: str = "auto"
    #: ``int8``, ``bfloat16`` or ``float32``. By default int8 on a CPU, and bfloat16 on a GPU.
    precision: Precision | None = None

    def __post_init__(self) -> None:
        check_device(self.device, self.precision)


@dataclass(frozen=True, kw_only=True)
class Matching:
    """How to check captions against their images."""

    #: The folder that the corpus's image names are relative to.
    images: StrPath
    #: A model's name or folder, an endpoint's URL, a ``CustomValidator``, or ``none`` to check
    #: only the image files.
    validator: ValidatorChoice = None
    #: Processes that encode. Each holds its own copy of the weights.
    encoders: int = 1
    #: Leave ``match`` null where ``ncam_min`` is below this.
    match_above: float | None = None
    #: Also check each claim against the picture, for ``match_details`` and ``match_claims``.
    details: bool = False
    #: A folder from ``train_details``, or a BLIP VQA model's Hugging Face name or folder.
    details_model: StrPath | None = None
    #: ``int8``, ``bfloat16`` or ``float32``. By default int8 on a CPU, and bfloat16 on a GPU.
    precision: Precision | None = None
    #: ``auto``, ``cpu``, ``cuda``, ``cuda:N`` or ``mps``. By default a GPU, if PyTorch finds one.
    device: str = "auto"

    def __post_init__(self) -> None:
        check_device(self.device, self.precision)
        _check_positive("encoders", self.encoders)
        if self.details_model is not None and not self.details:
            raise InputError("`details_model=` is used only with `details=True`. Add that.")
        if self.match_above is not None and not 0 <= self.match_above <= 1:
            raise InputError(f"`match_above=` is {self.match_above}. Give a score from 0 to 1.")

    @property
    def runs_models(self) -> bool:
        """Whether capvet runs a model on the pictures itself."""
        if not isinstance(self.validator, str | os.PathLike):
            return self.details or self.validator is None
        name = os.fspath(self.validator).lower()
        return self.details or not (name == "none" or name.startswith(("http://", "https://")))


@dataclass(frozen=True, kw_only=True)
class Running:
    """Where a job runs. None of this changes a row of its output."""

    #: Local worker processes. By default one per core, and none for a small input.
    workers: int | None = None
    #: ``local``, ``dask``, or the name of any Beam runner.
    runner: str = "local"
    #: Beam's own command-line options.
    beam_args: tuple[str, ...] = ()
    #: Replace what capvet wrote in the output folder, in place of resuming it.
    overwrite: bool = False

    def __post_init__(self) -> None:
        _check_positive("workers", self.workers)
