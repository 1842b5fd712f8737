"""What capvet's transforms were given in a user's pipeline, for the manifest of its output."""

import weakref
from dataclasses import dataclass, field

import apache_beam as beam

from capvet.folders.location import Location
from capvet.schemas.settings import Scoring


@dataclass
class Upstream:
    inputs: list[Location] = field(default_factory=list)
    scorings: set[Scoring] = field(default_factory=set)
    images: set[str] = field(default_factory=set)


_BY_PIPELINE: weakref.WeakKeyDictionary[beam.Pipeline, Upstream] = weakref.WeakKeyDictionary()


def upstream(collection: beam.PCollection) -> Upstream:
    """Of the transforms that have been applied so far."""
    return _BY_PIPELINE.setdefault(collection.pipeline, Upstream())
