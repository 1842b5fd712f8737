"""Reading what a labels folder holds beside its shards."""

import pyarrow as pa

from capvet.folders.location import Location
from capvet.folders.manifest import Manifest
from capvet.folders.shards import read_shard, shard_name
from capvet.schemas.labels import CONSENSUS


def read_consensus(folder: Location) -> pa.Table:
    """The agreed labels of a finished labels folder: `CONSENSUS_COLUMNS` and the features.

    The features are those of the default scorer, at the manifest's ``scorer_version``.
    """
    Manifest.load(folder, "labels")
    return read_shard(folder / CONSENSUS / shard_name(0))
