"""The scorer that a user's settings ask for. This is the one list of text checkers."""

import dataclasses
import functools

from capvet.folders.location import Location
from capvet.models.backends.backend import Backend
from capvet.models.compliance.checker import NetworkChecker
from capvet.models.compliance.encoder.checker import TextModelChecker
from capvet.models.compliance.model import ComplianceModel, encoder_file
from capvet.models.judge.checker import load_judge
from capvet.ncam.checkers.languagetool.checker import LanguageToolChecker
from capvet.ncam.config import load_config
from capvet.ncam.scoring.scorer import SCORER_VERSION, Scorer
from capvet.schemas.errors import InputError
from capvet.schemas.settings import Scoring
from capvet.schemas.settings.config import Config
from capvet.schemas.settings.precision import Precision


def load_scorer(scoring: Scoring, default: Config = Config()) -> Scorer:
    """The scorer for ``scoring``, built once per process unless its config or model changes.

    ``default`` is the config where ``scoring`` names no file.
    """
    config = default if scoring.config is None else load_config(scoring.config)
    model = None if scoring.model is None else ComplianceModel.open(Location.of(scoring.model))
    if model is not None and model.needs_text_model and scoring.fast:
        raise InputError(
            f"{model.folder} needs the text model, which `fast=True` leaves out. "
            "Leave out one of the two."
        )
    uses_text_model = model.needs_text_model if model else not (scoring.fast or scoring.judge)
    backend = text_backend(scoring).resolved() if uses_text_model else None
    scorer = _load(config, scoring.tagger, scoring.languagetool, backend, model)
    return scorer if scoring.judge is None else scorer.judged_by(load_judge(scoring.judge))


def text_backend(scoring: Scoring) -> Backend:
    """Where the text model scores."""
    return Backend(scoring.device, scoring.precision).for_light_work()


def with_device(scoring: Scoring, device: str, precision: Precision | None) -> Scoring:
    """``scoring`` on a function's own device, unless it names one. That must be on this machine."""
    if (scoring.device, scoring.precision) == ("auto", None):
        scoring = dataclasses.replace(scoring, device=device, precision=precision)
    text_backend(scoring).require()
    return scoring


@functools.lru_cache(maxsize=4)
def _load(
    config: Config,
    tagger: str,
    languagetool: str | None,
    text_model: Backend | None,
    model: ComplianceModel | None,
) -> Scorer:
    scorer = Scorer(config, tagger)
    if languagetool is not None:
        scorer = scorer.then(_languagetool(languagetool))
    if text_model is not None:
        if model is not None and model.is_text_model:
            return scorer.read_by(TextModelChecker.trained(encoder_file(model.folder), text_model))
        scorer = scorer.read_by(TextModelChecker.shipped(text_model))
    if model is not None:
        model.check_scorer(scorer.identity, SCORER_VERSION)
        networks = model.networks(scorer.schema.names)
        scorer = scorer.then(NetworkChecker(networks, {"model": model.digest}))
    return scorer


#: Scorers share one, since it may have started a server.
_languagetool = functools.lru_cache(maxsize=4)(LanguageToolChecker)
