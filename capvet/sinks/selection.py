"""Row selection for an export."""

import contextlib
import itertools
import math
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from capvet.folders.location import Location
from capvet.folders.shards import open_shard
from capvet.folders.snapshot import Snapshot
from capvet.pictures.copies import copy_groups, stored_hashes
from capvet.problems.checks import CHECKED, JUDGED, Standing, find_problems, standings
from capvet.schemas.columns.details import ABSTENTIONS
from capvet.schemas.columns.own import own_columns, own_name, stored_names
from capvet.schemas.columns.problems import PROBLEMS
from capvet.schemas.errors import InputError
from capvet.sinks.groups import Members, keys_of, leaders, on_disk
from capvet.sinks.thresholds import Thresholds, score_column

Unique = Literal["corpus", "image"]
Numbers = npt.NDArray[np.int64]


@dataclass(frozen=True)
class ExportBatch:
    """Consecutive rows of one split. A folder without splits has one, called ``part``."""

    split: str
    #: Each row's number among the folder's rows.
    numbers: Numbers
    rows: pa.Table


class Selection:
    """The rows of a folder that are still chosen. Each ``keep`` method narrows them."""

    def __init__(self, source: Snapshot) -> None:
        self.folder, self._source = source.folder, source
        self.schema, self.read = pa.schema([]), 0
        self._starts: dict[Location, int] = {}
        for shard in source.shards:
            self._starts[shard] = self.read
            with open_shard(shard) as file:
                self.schema, self.read = file.schema_arrow, self.read + file.metadata.num_rows
        self._judged = stored_names(self.schema, JUDGED)
        #: Once only negatives are left: the verdicts of the positives that are probably false.
        self._false_sources: pa.Table | None = None
        self._left_out = on_disk(self.read, np.bool_)
        #: Values that take the place of a stored column's, by the rows' numbers.
        self.replaced: dict[str, npt.NDArray[Any]] = {}

    def __len__(self) -> int:
        return self.read - int(np.count_nonzero(self._left_out))

    def batches(self, columns: Sequence[str]) -> Iterator[ExportBatch]:
        """Some columns of the chosen rows. Every pass gives the same batches."""
        for shard in self._starts:
            yield from self.batches_of(shard, columns)

    def batches_of(self, shard: Location, columns: Sequence[str]) -> Iterator[ExportBatch]:
        """Those of `batches` that come from one shard."""
        start = self._starts[shard]
        for rows in self._source.stream(shard, list(dict.fromkeys(["row_id", *columns]))):
            end = start + len(rows)
            for name in self.replaced.keys() & set(columns):
                at, values = rows.schema.get_field_index(name), self.replaced[name][start:end]
                rows = rows.set_column(at, rows.field(at), pa.array(values))
            if (chosen := ~self._left_out[start:end]).any():
                numbers = start + np.flatnonzero(chosen)
                yield ExportBatch(shard.name.partition("-")[0], numbers, rows.filter(chosen))
            start = end

    def leaders(self, column: str) -> Numbers:
        """By the number of each chosen row, that of the first with its value in ``column``."""
        members = (
            Members(batch.numbers, keys_of(batch.rows[column], batch.numbers))
            for batch in self.batches([column])
        )
        return leaders(members, self.read)

    def keep_passing(self, thresholds: Thresholds) -> int:
        """Gives the number of rows that it leaves out, as the others do."""
        status = ["status"] if "status" in self.schema.names else []
        return self.keep(
            [*thresholds.minimum, *status], lambda batch: thresholds.select(batch.rows)
        )

    def keep_clean(self, allow: Collection[str]) -> tuple[int, dict[str, int]]:
        """The rows with no problem but those allowed. Also counts the others by each problem."""
        if unknown := [name for name in allow if name not in PROBLEMS]:
            raise InputError(f"`allow=` has '{unknown[0]}'. Give some of {','.join(PROBLEMS)}.")
        barred, counts = (
            np.array([name not in allow for name in PROBLEMS]),
            np.zeros(len(PROBLEMS), int),
        )

        def is_clean(batch: ExportBatch) -> npt.NDArray[np.bool_]:
            flags = find_problems(self._with_verdicts(batch, CHECKED)) & barred
            counts[:] += flags.sum(axis=0)
            return ~flags.any(axis=1)

        left_out = self.keep([*stored_names(self.schema, CHECKED), *self._judged], is_clean)
        return left_out, {name: n for name, n in zip(PROBLEMS, counts.tolist(), strict=True) if n}

    def keep_apart(self, other: Location, images: Location | None) -> int:
        """The rows whose picture has no copy in the folder ``other``."""
        hashes = stored_hashes(self.folder, images), stored_hashes(other)
        ours, theirs = np.split(copy_groups(itertools.chain(*hashes)), [self.read])
        is_apart = (ours < 0) | ~np.isin(ours, theirs)
        return self.keep([], lambda batch: is_apart[batch.numbers])

    def keep_top(self, name: str, share: float) -> int:
        """That share of the rows which is highest in a column, with the false ones last.

        Of equals, the first stay.
        """
        if not 0 < share <= 1:
            raise InputError(f"`top=` has {share:g} for {name}. Give a share such as 0.3 for 30%.")
        column, count = self._ranked(name), math.ceil(round(share * len(self), 6))
        merits, is_false = on_disk(self.read, np.float64), on_disk(self.read, np.bool_)
        merits[:], is_false[:] = np.nan, True  # sorts after every chosen row
        for batch in self.batches([column, *self._judged]):
            merits[batch.numbers] = -_merits(batch.rows[column], name)
            is_false[batch.numbers] = self._standings(batch) < Standing.UNCHECKED
        is_top = np.zeros(self.read, np.bool_)
        is_top[np.lexsort((merits, is_false))[:count]] = True
        return self.keep([], lambda batch: is_top[batch.numbers])

    @contextlib.contextmanager
    def inverted(self) -> Iterator[None]:
        """After the block, the chosen rows are those that it left out."""
        (before := on_disk(self.read, np.bool_))[:] = self._left_out
        yield
        np.equal(self._left_out, before, out=self._left_out)

    def _ranked(self, name: str) -> str:
        """A column by its name, or a score by its short one."""
        return name if name in self.schema.names else score_column(self.schema, name)

    def keep_negatives(self) -> int:
        """Of a pairs folder, the false captions that stand against a true one.

        From here on, a row counts as false if the picture does not bear that one out.
        """
        if "match" in self._judged and len(self):
            self._false_sources = pa.concat_tables(
                batch.rows.filter(self._standings(batch) < Standing.UNCHECKED)
                for batch in self.batches(self._judged)
            )
            self._judged.append("source_id")

        def is_negative(batch: ExportBatch) -> npt.NDArray[np.bool_]:
            is_false = pc.invert(batch.rows["label"]).fill_null(False)
            return pc.and_(is_false, pc.is_valid(batch.rows["source_caption"])).to_numpy()

        return self.keep(["label", "source_caption"], is_negative)

    def keep_best(self, name: str) -> int:
        """Of each image's rows, the one with the highest value in a column, by `Standing` first.

        A blank is lowest, and a row that has neither a value nor a verdict is the very last.
        """
        column = self._ranked(name)

        def members() -> Iterator[Members]:
            has_images = not len(self)
            for batch in self.batches(["image", column, *self._judged]):
                has_images = has_images or batch.rows["image"].null_count < len(batch.rows)
                keys = keys_of(batch.rows["image"], batch.numbers)
                merits, ranks = _merits(batch.rows[column], name), self._standings(batch)
                ranks[(ranks == Standing.UNCHECKED) & np.isneginf(merits)] = -1
                yield Members(batch.numbers, keys, merits, ranks)
            if not has_images:
                raise InputError(
                    f"The rows of {self.folder} name no images. Leave out `best_per_image=`, "
                    "or score them again with `image_column=`."
                )

        return self._keep_leaders(leaders(members(), self.read))

    def keep_unique(self, unique: Unique) -> int:
        """The first row with each caption, in the corpus or for each image. A false one loses."""
        if unique not in ("corpus", "image"):
            raise InputError(f"unique is {unique!r}. Give 'corpus' or 'image'.")
        if "caption_hash" not in self.schema.names:
            raise InputError(f"{self.folder} has no caption_hash to compare. Leave out `unique=`.")

        def members(batch: ExportBatch) -> Members:
            keys = batch.rows["caption_hash"].fill_null(0).to_numpy().view(np.uint64)
            if unique == "image":
                keys = keys ^ keys_of(batch.rows["image"].fill_null(""), batch.numbers)
            return Members(
                batch.numbers, keys, ranks=self._standings(batch).clip(0, Standing.UNCHECKED)
            )

        batches = self.batches(["caption_hash", "image", *self._judged])
        return self._keep_leaders(leaders(map(members, batches), self.read))

    def count_false(self) -> int:
        """How many of the chosen rows fail ``match`` or ``match_details``."""
        batches = self.batches(self._judged) if "match" in self._judged else ()
        return sum(int((self._standings(batch) < Standing.UNCHECKED).sum()) for batch in batches)

    def count_abstentions(self) -> Counter[str]:
        """By ``details_status``, the chosen rows whose details could not be checked."""
        found = Counter[str]()
        if column := own_name(self.schema, "details_status"):
            for batch in self.batches([column]):
                found.update(each for each in batch.rows[column].to_pylist() if each in ABSTENTIONS)
        return found

    def _standings(self, batch: ExportBatch) -> Numbers:
        return standings(self._with_verdicts(batch, JUDGED))

    def _with_verdicts(self, batch: ExportBatch, names: Sequence[str]) -> pa.Table:
        """The columns ``names``. In a triplet, those of `JUDGED` are its true caption's."""
        if (false := self._false_sources) is None:
            return own_columns(batch.rows, names)
        found = false.take(pc.index_in(batch.rows["source_id"], false["row_id"]))
        return pa.table(
            {
                name: own_columns(found if name in JUDGED else batch.rows, [name])[0]
                for name in names
            }
        )

    def _keep_leaders(self, leader: Numbers) -> int:
        return self.keep([], lambda batch: leader[batch.numbers] == batch.numbers)

    def keep(
        self, columns: Sequence[str], test: Callable[[ExportBatch], npt.NDArray[np.bool_]]
    ) -> int:
        """The rows that pass a test of these columns."""
        before = len(self)
        for batch in self.batches(columns):
            self._left_out[batch.numbers] = ~test(batch)
        return before - len(self)


def _merits(values: pa.ChunkedArray, name: str) -> npt.NDArray[np.float64]:
    """A CSV's numbers are stored as text."""
    if values.type == pa.string():
        values = pc.utf8_trim_whitespace(values)
        values = pc.if_else(pc.equal(values, ""), None, values)
    try:
        merits = values.cast(pa.float64(), safe=False).to_numpy()
    except pa.ArrowException as error:
        raise InputError(
            f"The column {name} does not hold numbers ({error}). "
            "Give one that does, such as usefulness."
        ) from error
    return np.where(np.isnan(merits), -np.inf, merits)
