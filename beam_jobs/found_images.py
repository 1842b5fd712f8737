"""Whether a finished folder's missing pictures have turned up."""

import pyarrow.compute as pc

from capvet.folders.location import Location
from capvet.folders.manifest import read_summary
from capvet.folders.shards import list_shards, stream_shards
from capvet.pictures import ImageStore
from capvet.schemas.summary import ScoreSummary

#: So many of each batch's missing pictures are looked for.
_TRIED = 64


def image_found_since(out: Location, images: Location) -> str | None:
    """The name of a picture that the rows of ``out`` call missing and ``images`` now has."""
    if not read_summary(out, ScoreSummary).image_statuses.get("missing"):
        return None
    store = ImageStore(images)
    shards = [shard for shard in list_shards(out) if shard.exists()]
    for rows in stream_shards(shards, ["image", "image_status"]):
        names = rows.filter(pc.field("image_status") == "missing")["image"].drop_null().unique()
        for name in names.to_pylist()[:: len(names) // _TRIED + 1]:
            if store.status(name) != "missing":
                return name
    return None
