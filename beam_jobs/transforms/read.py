"""Reading captions, as a transform."""

import dataclasses
from dataclasses import dataclass

import apache_beam as beam
import pyarrow as pa

from capvet.beam_jobs.parcel import ORIGINS, Parcel
from capvet.beam_jobs.transforms.step import each_parcel
from capvet.sources import read_unit


@dataclass(eq=False)
class ReadCaptions(beam.PTransform):
    """Reads the work unit of each parcel."""

    def __post_init__(self) -> None:
        super().__init__()

    def expand(self, start: beam.PCollection) -> beam.PCollection:
        return each_parcel(start, _read_parcel)


def _read_parcel(parcel: Parcel) -> Parcel:
    rows, rejects = [parcel.task.schema.empty_table()], [parcel.rejects]
    origins = [ORIGINS.empty_table()]
    for batch in read_unit(parcel.task.unit):
        rows.append(batch.rows)
        rejects.append(batch.rejects)
        origins.append(pa.table([batch.sources, batch.lines], schema=ORIGINS))
    return dataclasses.replace(
        parcel,
        rows=pa.concat_tables(rows),
        rejects=pa.concat_tables(rejects),
        origins=pa.concat_tables(origins),
    )
