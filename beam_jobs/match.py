"""Adds the validator's verdicts to a job's shards.

The rows are regrouped by image, judged, and regrouped by shard. So one task reads and encodes each
image wherever its captions lie, and only the middle stage holds a model. Texts that several tasks
share are encoded once through the embedding cache.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from capvet.beam_jobs.job import Job
from capvet.beam_jobs.parcel import Parcel
from capvet.beam_jobs.regroup import PLACE, PLACES, Group, Spool, cut, groups, read_group, spooler
from capvet.beam_jobs.tasks import ShardTask
from capvet.beam_jobs.transforms.match import MatchImages
from capvet.beam_jobs.transforms.step import Step
from capvet.beam_jobs.transforms.write import WriteShards
from capvet.folders.location import Location
from capvet.folders.shards import open_shard, read_shard
from capvet.folders.workspace import Receipt
from capvet.models.validators.loading import NO_VALIDATOR
from capvet.negatives.hashing import stable_hash
from capvet.progress import log
from capvet.schemas.columns import IMAGE_STATUS_COLUMN
from capvet.schemas.own_columns import joined
from capvet.schemas.settings import Matching

#: What a question has beside its place: where its verdict belongs, and what is asked.
_HOME, _ROW = "home", "row"
_ASKED = ["image", "caption", "ncam_min"]

# Small groups move the progress bar and lose little to an interruption; many cost file opens.
_FEWEST_ROWS, _MOST_ROWS, _USUAL_GROUPS = 64, 100_000, 500
# As `Task.size`: a row's share of the work, in bytes of text that take as long to score.
_COPYING, _DECODING, _ENCODING = 20, 4000, 40_000


def add_match(
    job: Job,
    shards: Sequence[Location],
    matching: Matching,
    then: Callable[[Parcel], Parcel] = lambda parcel: parcel,
) -> Iterator[Receipt]:
    """Rewrite each shard with its verdicts. ``then`` sees its new rows, and adds to its receipt."""
    tasks = [ShardTask.of(shard, number, _COPYING) for number, shard in enumerate(shards)]
    homes = cut(PLACES, len(tasks))
    questions = _ask(job, tasks, homes)
    verdicts = _judge(job, questions, sum(task.size for task in tasks) // _COPYING, matching)
    by_shard = groups(job, "shard", verdicts, homes)
    joins = [_JoinTask(t.shard, t.number, t.size, g) for t, g in zip(tasks, by_shard, strict=True)]
    chain = Step("JoinVerdicts", _join) | Step("Summarise", then) | WriteShards(job.out)
    return job.apply("Adding the verdicts", chain, joins)


def _ask(job: Job, tasks: Sequence[ShardTask], homes: Sequence[range]) -> list[Spool]:
    def read_questions(parcel: Parcel) -> Parcel:
        with open_shard(parcel.task.shard) as file:
            rows = file.read(columns=_ASKED, use_threads=False)
            if _is_matched(file.schema_arrow):
                rows = rows.slice(0, 0)
        places = {
            PLACE: pa.array([stable_hash(name) for name in rows["image"].to_pylist()], pa.int64()),
            _HOME: np.full(len(rows), homes[parcel.task.number].start, np.int64),
            _ROW: np.arange(len(rows)),
        }
        return parcel.holding(joined(pa.table(places), rows))

    folder = job.scratch / "questions"
    chain = Step("ReadQuestions", read_questions) | Step("SpoolByImage", spooler(folder))
    receipts = job.apply("Grouping by image", chain, tasks)
    return [
        Spool(folder / task.key, PLACES, receipt["rows"] * _COPYING)
        for task, receipt in zip(tasks, receipts, strict=True)
    ]


def _judge(job: Job, questions: Sequence[Spool], rows: int, matching: Matching) -> list[Spool]:
    judging = matching.validator != NO_VALIDATOR
    by_image = groups(job, "image", questions, cut(PLACES, _group_count(rows)))
    cost = (_ENCODING if judging else _DECODING) // _COPYING
    folder = job.scratch / "verdicts"
    chain = (
        Step("GatherByImage", read_group)
        | MatchImages(matching)
        | Step("AddressVerdicts", _address)
        | Step("SpoolByShard", spooler(folder))
    )
    title, encoders = ("Matching", matching.encoders) if judging else ("Checking images", None)
    tasks = [group.costing(cost) for group in by_image]
    _tell(job.apply(title, chain, tasks, encoders=encoders), matching)
    return [Spool(folder / group.key, PLACES, group.size) for group in by_image]


def _group_count(rows: int) -> int:
    usual = min(math.ceil(rows / _FEWEST_ROWS), _USUAL_GROUPS)
    return max(usual, math.ceil(rows / _MOST_ROWS), 1)


def _address(parcel: Parcel) -> Parcel:
    verdicts = parcel.rows.drop_columns([PLACE, *_ASKED])
    return parcel.holding(verdicts.rename_columns({_HOME: PLACE}))


@dataclass(frozen=True)
class _JoinTask(ShardTask):
    verdicts: Group


def _join(parcel: Parcel) -> Parcel:
    rows = read_shard(parcel.task.shard)
    if not _is_matched(rows.schema):
        verdicts = parcel.task.verdicts.read().sort_by(_ROW)
        rows = joined(rows, verdicts.drop_columns([PLACE, _ROW]))
    return parcel.holding(rows)


def _is_matched(schema: pa.Schema) -> bool:
    """Whether an earlier run has added a shard's verdicts."""
    return IMAGE_STATUS_COLUMN.name in schema.names


def _tell(receipts: Iterable[Receipt], matching: Matching) -> None:
    statuses, encoded = Counter[str](), Counter[str]()
    for receipt in receipts:
        statuses.update(receipt["statuses"])
        encoded.update(receipt["encoded"])
    if encoded:
        log.info(
            "Encoded %d images and %d texts that were not in the cache, in %.1f s.",
            *(encoded["images"], encoded["texts"], encoded["milliseconds"] / 1000),
        )
    if statuses.keys() == {"missing"}:
        log.warning(
            "None of the images is in %s. Give as `images=` the folder that the `image` column's "
            "names are relative to.",
            Location.of(matching.images),
        )
