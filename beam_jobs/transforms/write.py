"""Writing shards, as a transform."""

from dataclasses import dataclass

import apache_beam as beam

from capvet.beam_jobs.parcel import Parcel
from capvet.beam_jobs.tasks import commit_rejects
from capvet.beam_jobs.transforms.step import each_parcel
from capvet.folders.location import Location
from capvet.folders.shards import write_shard


@dataclass(eq=False)
class WriteShards(beam.PTransform):
    """Commits each parcel's shards and rejects."""

    out: Location

    def __post_init__(self) -> None:
        super().__init__()

    def expand(self, rows: beam.PCollection) -> beam.PCollection:
        return each_parcel(rows, self._write_parcel)

    def _write_parcel(self, parcel: Parcel) -> Parcel:
        files = commit_rejects(parcel, self.out)
        for name, rows in parcel.task.shards(parcel.rows).items():
            write_shard(self.out / name, rows)
            files.append(name)
        counts = {"rows": len(parcel.rows), "rejected": len(parcel.rejects)}
        return parcel.noting(**counts | parcel.receipt, files=files)
