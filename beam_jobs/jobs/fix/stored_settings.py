"""The scorer and the validator that made a folder, found again from its manifest."""

import contextlib
import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec
import pyarrow.compute as pc

from capvet.beam_jobs.portable import portable_scoring
from capvet.folders.location import Location
from capvet.folders.manifest import Manifest
from capvet.folders.shards import list_shards, stream_shards
from capvet.models.compliance.model import ComplianceModel
from capvet.models.judge.checker import load_judge
from capvet.ncam.checkers.languagetool.checker import LanguageToolChecker
from capvet.pictures import ImageStore
from capvet.progress import log
from capvet.schemas.errors import InputError, ServiceError
from capvet.schemas.settings import Matching, Scoring
from capvet.schemas.settings.config import Config
from capvet.schemas.settings.precision import Precision

#: The parts of a model's identity that tell it from another model, and not from another version
#: of capvet.
_IDENTIFYING = ("name", "kind", "weights", "digest")
#: So many rows' pictures are looked for.
_TRIED = 256


@dataclass(frozen=True)
class StoredSettings:
    """A folder's own settings, for whatever the user leaves out.

    Each method raises if something that they name is gone, or is not what it was.
    """

    folder: Location
    manifest: Manifest

    @property
    def config(self) -> Config:
        return msgspec.convert(self._stored("scoring").get("config", {}), Config)

    @property
    def fast(self) -> bool:
        """Whether it was scored with ``fast``. A folder of 0.1.0 gets today's default."""
        stored = self._stored("scoring")
        is_replaced = stored.get("model") or stored.get("judge")
        return stored.get("text_model", True) is None and not is_replaced

    def scoring(self, given: Scoring) -> Scoring:
        """``given``, with the folder's tagger, trained model, LanguageTool, judge and ``fast``."""
        stored, scoring = self._stored("scoring"), portable_scoring(given)
        if scoring.tagger == Scoring().tagger:
            scoring = dataclasses.replace(scoring, tagger=stored.get("tagger", scoring.tagger))
        if scoring.model is None and stored.get("model"):
            with self._needing("a trained model", "model"):
                model = self._resource("model")
                if ComplianceModel.open(Location.of(model)).digest != stored["model"]:
                    raise InputError(f"{model} has been trained again since.")
            scoring = dataclasses.replace(scoring, model=model)
        if scoring.languagetool is None and stored.get("grammar_checker") == "languagetool":
            with self._needing("LanguageTool", "languagetool"):
                LanguageToolChecker(languagetool := self._resource("languagetool"))
            scoring = dataclasses.replace(scoring, languagetool=languagetool)
        if scoring.judge is None and stored.get("judge"):
            with self._needing(f"the judge {stored['judge']['name']}", "judge"):
                judge = self._resource("judge")
                _check_same(stored["judge"], load_judge(judge).identity["judge"], judge)
            scoring = dataclasses.replace(scoring, judge=judge)
        if scoring.precision is None:
            scoring = dataclasses.replace(scoring, precision=_precision(stored, scoring.device))
        was_fast = self.fast and scoring.model is None
        return dataclasses.replace(scoring, fast=scoring.fast or was_fast)

    def matching(self, given: Matching | None) -> Matching | None:
        """``given``, with the folder's pictures, validator and details. None if it had no judge."""
        stored = self._stored("matching")
        validator, details = stored.get("validator"), stored.get("details")
        if not isinstance(validator, dict) or (given and given.validator == "none"):
            return given
        from capvet.models.validators.rows import judge_identity

        with self._needing("pictures", "images"):
            matching = given or Matching(images=self._images())
            self._check_pictures(Location.of(matching.images))
        if matching.match_above is None:
            matching = dataclasses.replace(matching, match_above=stored.get("above"))
        if matching.precision is None:
            weighed = validator if validator["kind"] in ("calibrated", "trained") else details or {}
            matching = dataclasses.replace(matching, precision=_precision(weighed, matching.device))
        if matching.validator is None:
            with self._needing(f"the validator {validator['name']}", "validator"):
                matching = dataclasses.replace(
                    matching, validator=self._resource("validator", validator)
                )
                alone = dataclasses.replace(matching, details=False, details_model=None)
                _check_same(validator, judge_identity(alone)["validator"], matching.validator)
        if details and matching.details_model is None and "weighing" in details:
            with self._needing(f"the details model {details['name']}", "details_model"):
                model = self._resource("details_model", details)
                matching = dataclasses.replace(matching, details=True, details_model=model)
                _check_same(details, judge_identity(matching)["details"], model)
        return dataclasses.replace(matching, details=matching.details or bool(details))

    def _stored(self, group: str) -> dict[str, Any]:
        return self.manifest.settings.get(group) or {}

    def _images(self) -> str:
        if self.manifest.images is None:
            raise InputError("Its manifest does not say where they are.")
        return self.manifest.images

    def _check_pictures(self, root: Location) -> None:
        """Raise unless ``root`` has any of the first pictures that were judged."""
        if not root.exists():
            raise InputError(f"{root} does not exist.")
        batches = stream_shards(list_shards(self.folder), ["image", "image_status"], _TRIED)
        judged = (rows.filter(pc.field("image_status") == "ok") for rows in batches)
        if (rows := next(filter(len, judged), None)) is not None:
            names = rows["image"].to_pylist()
            if set(map(ImageStore(root).status, names)) == {"missing"}:
                raise InputError(f"{root} lacks them, such as {names[0]}.")

    def _resource(self, argument: str, identity: Mapping[str, Any] | None = None) -> str:
        """Where it was. Weights from Hugging Face are found by their name alone."""
        if where := self.manifest.resources.get(argument):
            log.info("Using %s, as %s did.", where, self.folder)
            return where
        if identity and "weights" in identity and "/" in identity["name"]:
            return str(identity["name"])
        raise InputError("Its manifest does not say where that is.")

    @contextlib.contextmanager
    def _needing(self, what: str, argument: str) -> Iterator[None]:
        remedy = "`details=True` and " * (argument == "details_model") + f"`{argument}=`"
        try:
            yield
        except (InputError, ServiceError) as error:
            raise type(error)(
                f"{self.folder} was scored with {what}, which the changed captions need too. "
                f"{error} Give {remedy}, or score the captions again."
            ) from error


def _precision(stored: dict[str, Any], device: str) -> Precision | None:
    """A model's stored precision, unless that is int8 and a GPU has been asked for."""
    precision: Precision | None = stored.get("precision")
    return None if precision == "int8" and device not in ("auto", "cpu") else precision


def _check_same(stored: Mapping[str, Any], found: Mapping[str, Any], where: object) -> None:
    if any(stored.get(part) != found.get(part) for part in _IDENTIFYING):
        raise InputError(f"{where} holds another model than it did.")
