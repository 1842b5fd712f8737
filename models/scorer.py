"""The scorer that a user's settings ask for: the built-in one, or a trained model on top of it."""

import dataclasses
import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from capvet.folders.location import Location
from capvet.models.compliance.model import ComplianceModel
from capvet.models.compliance.network import Network
from capvet.models.compliance.rescore import rescore
from capvet.ncam import SCORER_VERSION, Scorer
from capvet.ncam.config import load_config
from capvet.ncam.scorer import Strings
from capvet.schemas.config import Config
from capvet.schemas.settings import Scoring


@dataclass(frozen=True)
class LoadedScorer:
    """Scores captions. It needs no TensorFlow, with a model or without."""

    builtin: Scorer
    #: A trained network for each guideline that has one.
    networks: Mapping[str, Network]
    #: All that decides the scores besides the scorer's version, as JSON for manifests.
    identity: dict[str, Any]

    @property
    def schema(self) -> pa.Schema:
        return self.builtin.schema

    def score(
        self, captions: Strings, contexts: Strings | None = None, roles: Strings | None = None
    ) -> pa.Table:
        """The score and feature columns, a row per caption. A role is one of `IMAGE_ROLES`."""
        scored = self.builtin.score(captions, contexts, roles)
        return rescore(scored, captions, self.networks) if self.networks else scored

    def missing(self, caption: str, role: str | None = None) -> tuple[str, ...]:
        """What a listener would still want to hear, as advice. Empty for a full description."""
        return self.builtin.missing(caption, role)


def load_scorer(scoring: Scoring, default: Config = Config()) -> LoadedScorer:
    """The scorer for ``scoring``, built once per process unless its config or model changes.

    ``default`` is the config where ``scoring`` names no file.
    """
    config = default if scoring.config is None else load_config(scoring.config)
    model = None if scoring.model is None else ComplianceModel.open(Location.of(scoring.model))
    return _load(config, scoring.tagger, scoring.languagetool, model)


@functools.lru_cache(maxsize=4)
def _load(
    config: Config, tagger: str, languagetool: str | None, model: ComplianceModel | None
) -> LoadedScorer:
    identity = {
        "config": {key: list(value) for key, value in dataclasses.asdict(config).items()},
        "tagger": tagger,
        "grammar_checker": "builtin" if languagetool is None else "languagetool",
        "model": None if model is None else model.digest,
    }
    if model is None:
        return LoadedScorer(Scorer(config, tagger, languagetool), {}, identity)
    model.check_scorer(identity, SCORER_VERSION)
    builtin = _load(config, tagger, languagetool, None).builtin
    networks = model.networks(builtin.schema.names)
    wanted = {name: network for name, network in networks.items() if name not in config.disable}
    return LoadedScorer(builtin, wanted, identity)
