"""Writing the rows of a folder that pass or fail thresholds, without scoring them again."""

import contextlib
import dataclasses
import itertools
import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from capvet.api.reweighting import reweight
from capvet.folders.location import Location
from capvet.folders.manifest import Manifest, read_summary
from capvet.folders.owner import owned_file
from capvet.folders.snapshot import open_snapshot
from capvet.schemas.columns.features import FEATURE_COLUMNS
from capvet.schemas.columns.own import own_name, stored_names
from capvet.schemas.errors import InputError
from capvet.schemas.paths import StrPath
from capvet.schemas.results.pair_summary import PairSummary
from capvet.schemas.settings.arguments import plain_arguments
from capvet.sinks.base import SHARD_ROWS, ExportRequest, Format
from capvet.sinks.card import CARD, DatasetCard
from capvet.sinks.destination import Destination
from capvet.sinks.features import loadable
from capvet.sinks.pictures import PictureReader
from capvet.sinks.selection import Selection, Unique
from capvet.sinks.thresholds import Thresholds
from capvet.sinks.view import ExportView

log = logging.getLogger("capvet")

_DUPLICATES, _NOT_BEST = "duplicates", "not the best of their image"
_NOT_FOR_TRAINING = ("image_fingerprint", *(column.name for column in FEATURE_COLUMNS))
_UNCLEAN, _EXCLUDED = "with problems", "with an excluded picture"
_TOO_LOW, _NOT_TOP = "by their scores", "outside the top share"
_ONLY_CHECKED = "To leave them out, add `minimum=` with details=0.5"


@dataclass(frozen=True)
class ExportResult:
    """Of the rows ``read``, those that the thresholds select are written or are counted here."""

    read: int
    written: int
    duplicates: int
    #: The files that hold the rows. An image folder's are its tables, without the pictures.
    files: tuple[str, ...]
    #: With ``best_per_image``: the rows that lost to another of their image.
    outranked: int = 0
    #: In a format that holds pictures: the rows whose picture is missing or unreadable.
    without_picture: int = 0
    #: The rows that failed ``clean``, and then ``exclude``, ``minimum`` and ``top``. With
    #: ``failing`` these are the rows that were chosen.
    unclean: int = 0
    excluded: int = 0
    below_minimum: int = 0
    below_top: int = 0
    #: The ``unclean`` rows by problem. A row with several counts under each.
    problems: dict[str, int] = dataclasses.field(default_factory=dict)


@plain_arguments
def export(
    folder: StrPath,
    out: StrPath,
    *,
    clean: bool = False,
    allow: Sequence[str] = (),
    exclude: StrPath | None = None,
    minimum: float | Mapping[str, float] | None = None,
    top: Mapping[str, float] | None = None,
    failing: bool = False,
    unique: Unique | None = None,
    best_per_image: str | None = None,
    triplets: bool = False,
    columns: Sequence[str] | None = None,
    format: str | None = None,
    images: StrPath | None = None,
    shard_rows: int | None = None,
    card: bool = False,
    license: str | None = None,
    overwrite: bool = False,
) -> ExportResult:
    """Write rows of a scores, pairs or labels folder as a table or as a training set.

    ``format`` is ``parquet``, ``csv``, ``jsonl``, ``coco``, ``webdataset``, ``imagefolder``,
    or ``sarif`` for the faults alone. ``out`` is one file for ``coco`` and ``sarif``, or if it
    ends in ``.parquet``, ``.csv`` or ``.jsonl``, and else a folder. The pictures come from
    ``images``, or from where the folder's own were.

    ``clean`` keeps the rows with no ``problems`` but those in ``allow``. ``exclude`` is another
    scored folder, whose pictures and their copies are left out. ``minimum`` is the least
    ``ncam_min``, or the least of several scores, as in ``{"grammar": 0.8, "details": 0.5}``.
    ``top`` keeps the best share of what is left, as in ``{"usefulness": 0.3}``. ``failing``
    writes the other rows instead. A caption whose details could not be checked is ``clean``, but
    reaches no ``minimum`` for ``details``.

    Of those rows, ``best_per_image`` keeps each image's highest in that column, and then
    ``unique`` the first with each caption, in the ``"corpus"`` or for each ``"image"``.
    Neither, nor ``top``, prefers a caption that fails ``match`` or the details to one that passes.
    ``triplets`` writes pairs as rows of image, caption and negative. Pairs that are thinned
    get weights that hold for the rows written.

    ``card`` adds a dataset card, with the ``license``, to a folder of tables. The formats that
    hold pictures always get one.

    >>> import capvet
    >>> _ = capvet.score("examples/captions.csv", "scored")
    >>> capvet.export("scored", "best.json", format="coco", best_per_image="usefulness").written
    30
    """
    source, allow = Location.of(folder), [allow] if isinstance(allow, str) else list(allow)
    if allow and not clean:
        raise InputError("`allow=` is used only with `clean=True`. Add that.")
    if failing and not (clean or top or exclude is not None or minimum not in (None, {})):
        raise InputError(
            "`failing=True` needs a threshold to fail. Add one, such as `minimum=0.8`, "
            "or `clean=True`."
        )
    with open_snapshot(source, "scores", "pairs", "labels") as snapshot:
        manifest = snapshot.manifest
        destination = Destination.of(Location.of(out), format, card)
        _check(source, manifest, destination, triplets, best_per_image)
        if shard_rows is not None and shard_rows < 1:
            raise InputError(f"`shard_rows=` is {shard_rows}. Give 1 or more.")
        if license and destination.format.is_table and not destination.has_card:
            raise InputError("`license=` is stated in a card. Add `card=True`, and give a folder.")
        root = _picture_root(images, manifest, destination.format)

        selection = Selection(snapshot)
        view = _view(selection, columns, triplets, destination, clean and failing)
        if not (minimum is None or isinstance(minimum, Mapping)):
            minimum = {"min": minimum}
        thresholds = Thresholds.of(minimum or {}, selection.schema)
        left_out, problems = Counter[str](), dict[str, int]()
        if triplets:
            left_out["not a negative with a true caption"] = selection.keep_negatives()
        before = len(selection)
        with selection.inverted() if failing else contextlib.nullcontext():
            if clean:
                _warn_of_unchecked_pictures(selection, root)
                left_out[_UNCLEAN], problems = selection.keep_clean(allow)
            if exclude is not None:
                left_out[_EXCLUDED] = selection.keep_apart(Location.of(exclude), root)
            if own_name(selection.schema, "match_details") in thresholds.minimum:
                _warn_of_abstentions(selection, "fail `minimum=` for details")
            left_out[_TOO_LOW] = selection.keep_passing(thresholds) if minimum else 0
            left_out[_NOT_TOP] = sum(itertools.starmap(selection.keep_top, (top or {}).items()))
        failed = {reason: left_out[reason] for reason in (_UNCLEAN, _EXCLUDED, _TOO_LOW, _NOT_TOP)}
        if failing:
            left_out -= Counter(failed)
            left_out["passing"] = before - len(selection)
        left_out[_NOT_BEST] = selection.keep_best(best_per_image) if best_per_image else 0
        left_out[_DUPLICATES] = selection.keep_unique(unique) if unique else 0
        chosen = len(selection)
        if clean and not failing:
            _warn_of_abstentions(selection, f"count as clean. {_ONLY_CHECKED}")
        if (best_per_image or top) and not (failing or clean) and (n := selection.count_false()):
            log.warning(
                "%s of the chosen captions are probably false, for want of others that pass. "
                "`clean=True` leaves them out.",
                f"{n:,}",
            )
        pictures = None if root is None else PictureReader(root)
        if pictures is not None:
            pictures.check_some_exist(selection)
        if manifest.kind == "pairs" and "weight" in view.outputs and not triplets:
            if pictures is not None:
                pictures.keep_readable(selection)
            reweight(selection)

        order = ExportRequest(
            view,
            shard_rows or destination.format.shard_rows,
            license,
            pictures,
            destination.has_card,
        )
        settings = {
            "from": manifest.settings,
            "format": destination.format.name,
            "clean": clean,
            "allow": allow,
            "exclude": exclude and Location.of(exclude).name,
            "minimum": thresholds.minimum,
            "top": top and dict(top),
            "failing": failing,
            "best_per_image": best_per_image,
            "unique": unique,
            "triplets": triplets,
        }
        plan = Manifest(
            "export", settings, manifest.inputs, manifest.scorer_version, selection.read
        )
        inputs = [source] if root is None else [source, root]
        if destination.is_file:
            written, files = _write_file(destination, order, overwrite, inputs), [destination.out]
        else:
            has_audit = destination.has_card and manifest.kind == "pairs"
            audit = read_summary(source, PairSummary).audit if has_audit else None
            about = DatasetCard(destination.out.name, manifest, plan, license, audit, problems)
            written, files = _write_folder(destination, order, about, left_out, overwrite, inputs)
        return ExportResult(
            read=selection.read,
            written=written,
            duplicates=left_out[_DUPLICATES],
            files=tuple(map(str, files)),
            outranked=left_out[_NOT_BEST],
            without_picture=0 if pictures is None else chosen - written,
            unclean=failed[_UNCLEAN],
            excluded=failed[_EXCLUDED],
            below_minimum=failed[_TOO_LOW],
            below_top=failed[_NOT_TOP],
            problems=problems,
        )


def _check(
    source: Location,
    manifest: Manifest,
    destination: Destination,
    triplets: bool,
    best_per_image: str | None,
) -> None:
    if source.holds(destination.out):
        raise InputError(f"`out=` is inside {source}, which would spoil it. Choose another.")
    if triplets and manifest.kind != "pairs":
        raise InputError(
            f"{source} is a {manifest.kind} folder, and has no negatives. "
            "Give one from `capvet build`, or leave out `triplets=True`."
        )
    if manifest.kind == "pairs" and not triplets:
        if best_per_image:
            raise InputError(
                f"{source} holds false captions, and one could be the best of its image. "
                "Give a scores folder, or add `triplets=True` to keep each image's best negative."
            )
        if not destination.format.is_table:
            log.warning(
                "%s holds false captions too, which only `label` tells from the true. "
                "`triplets=True` writes each beside its true caption.",
                source,
            )


def _warn_of_unchecked_pictures(selection: Selection, root: Location | None) -> None:
    has_pictures = root is not None or "image_status" in selection.schema.names
    if has_pictures and not own_name(selection.schema, "image_hash"):
        log.warning(
            "%s does not have its pictures' sizes, so tiny, thin and blank ones are not found. "
            "For that, score the captions again with `images=`.",
            selection.folder,
        )


def _warn_of_abstentions(selection: Selection, outcome: str) -> None:
    if counts := selection.count_abstentions():
        listed = ", ".join(f"{rows:,} {why}" for why, rows in sorted(counts.items()))
        log.warning("Captions whose details were not checked (%s) %s.", listed, outcome)


def _picture_root(images: StrPath | None, manifest: Manifest, format: Format) -> Location | None:
    if not format.holds_pictures:
        if images is not None:
            log.warning("The format %s holds no pictures, so `images=` is not used.", format.name)
        return None
    if (root := manifest.images if images is None else images) is None:
        raise InputError(
            f"The format {format.name} holds pictures. Give their folder as `images=`."
        )
    return Location.of(root)


def _view(
    selection: Selection,
    columns: Sequence[str] | None,
    triplets: bool,
    destination: Destination,
    with_problems: bool,
) -> ExportView:
    """``with_problems`` is for the rows that fail ``clean``, which say why."""
    if columns and with_problems and "problems" not in selection.schema.names:
        columns = ["row_id", *(name for name in columns if name != "problems")]
    view, format = ExportView.of(selection, columns, triplets), destination.format
    view = view.with_problems() if with_problems else view
    if not columns:
        features = () if format.is_table else _NOT_FOR_TRAINING
        view = format.by_default(view.without(*stored_names(selection.schema, features)))
    return view.with_types(lambda field: loadable(field.type)) if destination.has_card else view


def _write_file(
    destination: Destination, order: ExportRequest, overwrite: bool, inputs: Sequence[Location]
) -> int:
    assert destination.format.write_file is not None
    with owned_file(destination.out, overwrite=overwrite, inputs=inputs) as file:
        written = destination.format.write_file(file, order)
    if destination.format.name == "csv" and written > SHARD_ROWS:
        log.warning("%s is too long for a spreadsheet. A folder as `out=` gives shards.", file)
    return written


def _write_folder(
    destination: Destination,
    order: ExportRequest,
    card: DatasetCard,
    left_out: dict[str, int],
    overwrite: bool,
    inputs: Sequence[Location],
) -> tuple[int, list[Location]]:
    assert destination.format.write_folder is not None
    with destination.emptied(card.plan, overwrite, inputs) as folder:
        written = destination.format.write_folder(folder, order)
        if order.pictures is not None:
            order.pictures.warn()
            left_out = {**left_out, "without a picture": order.pictures.left_out.total()}
        if destination.has_card:
            (folder.root / CARD).write_bytes(card.text(written, left_out).encode())
        count = sum(written.counts.values())
        shards = tuple(name for name in written.files if "/" not in name)
        dataclasses.replace(card.plan, written=count, shards=shards).write(folder.root)
    return count, [destination.out / name for name in written.files]
