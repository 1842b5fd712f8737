"""Auditing a dataset of negatives with judges that never see an image."""

import dataclasses
import logging
from collections.abc import Callable, Iterable

import pyarrow as pa

from capvet.folders.location import Location
from capvet.folders.manifest import MANIFEST, Manifest
from capvet.folders.shards import list_shards, schema_of_shard, stream_own, stream_shards
from capvet.models.backends.backend import Backend
from capvet.models.pretrained.gpt2.likelihood import load_language_model
from capvet.negatives.audit.blind_audit import AUDITED, audit_rows, contrast_rows
from capvet.pictures import ImageStore
from capvet.pictures.copies import copy_groups
from capvet.pictures.facts import picture_facts
from capvet.schemas.columns.own import own_name, with_columns
from capvet.schemas.errors import InputError
from capvet.schemas.paths import StrPath
from capvet.schemas.results.pair_summary import Audit
from capvet.schemas.settings import Reading
from capvet.schemas.settings.arguments import plain_arguments
from capvet.schemas.settings.precision import Precision
from capvet.sources.contrasts import Contrasts

log = logging.getLogger("capvet")

_Batches = Callable[[], Iterable[pa.Table]]
_HASHED_AT_ONCE = 1024


@plain_arguments
def audit(
    dataset: StrPath,
    *,
    caption_column: str | None = None,
    negative_column: str | None = None,
    reading: Reading = Reading(),
    language_model: StrPath | None = None,
    images: StrPath | None = None,
    device: str = "auto",
    precision: Precision | None = None,
) -> Audit:
    """Tell whether the text alone gives a dataset's negatives away.

    ``dataset`` is a folder from ``build``, SugarCrepe's folder or one of its files, or a table
    with a true and a false caption in each row, and perhaps ``kind``, ``image`` and ``split``.
    ``reading`` says how to read such a table. ``language_model`` is a further judge: the
    name or folder of a model of the GPT-2 family. Copies of a picture count as one image, in pairs
    that were built with pictures, or if ``images`` is their folder.

    >>> _ = capvet.build("examples/captions.csv", "pairs")
    >>> capvet.audit("pairs").shared_images
    0
    """
    path = Location.of(dataset)
    (backend := Backend(device, precision).for_light_work()).require()
    model = None if language_model is None else load_language_model(language_model, backend)
    if path.is_dir() and ((path / MANIFEST).exists() or list_shards(path)):
        manifest = Manifest.load(path, "pairs")
        recipe = manifest.settings.get("recipe") or {}
        if model and (recipe.get("language_model") or {}).get("digest") == model.identity["digest"]:
            log.warning(
                "The dataset was balanced against this language model, so its figure says nothing "
                "of other models. Give another as `language_model=`."
            )
        shards = list_shards(path)
        if images is None and own_name(schema_of_shard(shards[0]), "image_group"):
            columns = [*AUDITED, "image_group"]
            return audit_rows(
                lambda: map(_by_group, stream_own(shards, columns)), language_model=model
            )
        if images is None and manifest.images and Location(manifest.images).exists():
            images = manifest.images
        rows = _by_picture(lambda: stream_shards(shards, AUDITED), images)
        return audit_rows(rows, language_model=model)
    reading = dataclasses.replace(reading, caption_column=caption_column or reading.caption_column)
    contrasts = Contrasts(path, reading, negative_column)
    rows = _by_picture(lambda: map(contrast_rows, contrasts.batches()), images)
    found = audit_rows(rows, language_model=model)
    if contrasts.unusable:
        log.warning(
            "%d records lack a caption or a negative, and are left out.", contrasts.unusable
        )
    return found


def _by_group(rows: pa.Table) -> pa.Table:
    return with_columns(rows, pa.table({"image": rows["image_group"].cast(pa.string())}))


def _by_picture(batches: _Batches, images: StrPath | None) -> _Batches:
    """The same rows, with one name for all the copies of a picture."""
    if images is None:
        return batches
    store = ImageStore(Location.of(images))
    names = sorted({name for rows in batches() for name in rows["image"].to_pylist() if name})
    starts = range(0, len(names), _HASHED_AT_ONCE)
    groups = copy_groups(picture_facts(store, names[at : at + _HASHED_AT_ONCE]) for at in starts)
    first: dict[int, str] = {}
    pairs = zip(names, groups.tolist(), strict=True)
    pictures = {name: first.setdefault(group, name) for name, group in pairs if group >= 0}
    if not pictures:
        raise InputError(f"{store.root} has none of the pictures. Give their folder as `images=`.")

    def renamed(rows: pa.Table) -> pa.Table:
        own = [pictures.get(name, name) for name in rows["image"].to_pylist()]
        return with_columns(rows, pa.table({"image": pa.array(own, pa.string())}))

    return lambda: map(renamed, batches())
