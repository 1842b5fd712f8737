"""A build's settings, checked and recorded before any work is done."""

import dataclasses
import functools
from dataclasses import dataclass

import pyarrow as pa

from capvet.beam_jobs.annotators import annotators_for, identities
from capvet.beam_jobs.annotators.base import Annotating, Annotator
from capvet.beam_jobs.annotators.matching import MatchAnnotator
from capvet.beam_jobs.annotators.picture_facts import PictureFactsAnnotator
from capvet.beam_jobs.jobs.build.blocks import asks_the_picture
from capvet.beam_jobs.jobs.build.split_lists import SplitLists
from capvet.beam_jobs.portable import resources_of
from capvet.folders.location import Location
from capvet.folders.manifest import Manifest
from capvet.folders.shards import list_shards
from capvet.models.backends.backend import Backend
from capvet.models.pretrained.gpt2.likelihood import load_language_model
from capvet.models.scorer import text_backend
from capvet.models.training.arrays import digest_of
from capvet.ncam.scoring.scorer import SCORER_VERSION
from capvet.negatives import NEGATIVES_VERSION
from capvet.negatives.corpus.word_tables import load_tables
from capvet.pictures.copies import stored_hashes
from capvet.schemas.columns.own import extended
from capvet.schemas.errors import InputError
from capvet.schemas.paths import StrPath
from capvet.schemas.settings import Matching, Reading, Scoring
from capvet.schemas.settings.recipe import Recipe
from capvet.sinks.thresholds import Thresholds
from capvet.sources import Corpus
from capvet.sources.discovery.inputs import find_inputs
from capvet.sources.discovery.streams import read_text


@dataclass(frozen=True)
class BuildPlan:
    """Everything that decides the rows of a pairs folder."""

    corpus: Corpus
    recipe: Recipe
    reading: Reading
    scoring: Scoring
    matching: Matching | None

    @property
    def images(self) -> Location | None:
        return None if self.matching is None else Location.of(self.matching.images)

    @property
    def backend(self) -> Backend:
        """Of the language model, which every worker runs, as it does the text model."""
        return text_backend(self.scoring)

    @property
    def validating(self) -> Matching | None:
        """The settings for ``match``. Without a validator, pictures are only read and hashed."""
        matching = self.matching
        asked = matching is not None and (
            matching.details or matching.validator not in (None, "none")
        )
        return matching if asked else None

    @functools.cached_property
    def annotators(self) -> list[Annotator]:
        """Building itself calls the first, which is the scorer, and has the pictures' facts."""
        listed = annotators_for(Annotating(self.scoring, self.validating))
        return [each for each in listed if not isinstance(each, PictureFactsAnnotator)]

    @property
    def exclude(self) -> Location | None:
        if self.recipe.exclude is not None and self.matching is None:
            raise InputError("`exclude=` compares pictures. Give their folder as `images=`.")
        return None if self.recipe.exclude is None else Location.of(self.recipe.exclude)

    @property
    def choosing(self) -> Matching | None:
        """The settings with which pictures choose rows, for ``verify`` or a least ``match``."""
        recipe, matching = self.recipe, self.matching
        if not (recipe.verify or asks_the_picture(recipe.least_scores)):
            return None
        if matching is None or matching.validator == "none":
            asked = "`verify=True`" if recipe.verify else "That `minimum=`"
            raise InputError(
                f"{asked} needs the pictures and a validator. "
                "Add `images=`, and leave out `validator='none'`."
            )
        details = recipe.verify or any(name.endswith("details") for name in recipe.least_scores)
        return dataclasses.replace(matching, details=details, match_above=None)

    def words(self) -> str:
        if self.recipe.words is None:
            return ""
        file = _side_file("words", self.recipe.words)
        load_tables(words := read_text(file), str(file))
        return words

    def lists(self) -> SplitLists | None:
        if self.recipe.split_lists is None:
            return None
        return SplitLists.open([_side_file("split_lists", f) for f in self.recipe.split_lists])

    def manifest(self) -> Manifest:
        """The manifest to be. Making it checks the settings before anything is written."""
        recipe, annotating = self.recipe, identities(self.annotators)
        scores, verified_by = extended(pa.schema([]), self.annotators[0].schema), None
        if self.choosing is not None:
            chooser = MatchAnnotator.of_matching(self.choosing)
            scores, verified_by = extended(scores, chooser.schema), chooser.identity
        if self.matching is not None and self.validating is None:
            only_files = dataclasses.replace(self.matching, validator="none")
            annotating["matching"] = MatchAnnotator.of_matching(only_files).identity
        if self.matching is not None:
            annotating[PictureFactsAnnotator.name] = PictureFactsAnnotator.identity
        by_content = {
            "exclude": self.exclude and _excluded_digest(self.exclude),
            "minimum": Thresholds.of(recipe.least_scores, scores).minimum,
            "language_model": recipe.language_model
            and load_language_model(recipe.language_model, self.backend).identity,
            "instances": recipe.instances and _digest("instances", recipe.instances),
            "words": recipe.words and _digest("words", recipe.words),
            "split_lists": recipe.split_lists
            and [_digest("split_lists", file) for file in recipe.split_lists],
        }
        settings = {
            "recipe": dataclasses.asdict(recipe) | by_content | {"kinds": recipe.negative_kinds},
            "negatives_version": NEGATIVES_VERSION,
            "reading": dataclasses.asdict(self.reading),
            **annotating,
            "verified_by": verified_by,
        }
        images = None if self.images is None else self.images.uri
        return Manifest(
            "pairs",
            settings,
            self.corpus.fingerprints,
            SCORER_VERSION,
            images=images,
            resources=resources_of(self.scoring, self.validating),
        )


def _side_file(argument: str, path: StrPath) -> Location:
    file = Location.of(path)
    if not file.exists() or file.is_dir():
        raise InputError(f"`{argument}=` names {file}, which is not a file. Check the path.")
    return file


def _excluded_digest(folder: Location) -> str:
    stored_hashes(folder)  # refuses a folder without pictures
    return Manifest.load(folder).digest or digest_of(list_shards(folder))


def _digest(argument: str, path: StrPath) -> str:
    return find_inputs([_side_file(argument, path).uri])[0].fingerprint.digest
