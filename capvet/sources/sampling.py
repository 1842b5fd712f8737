"""``--sample``: so many records from all over a corpus, parsing little of the rest."""

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Sequence

from capvet.sources.units import Share, Unit, read_unit

#: A sample is drawn from this many units, or from more if it needs them.
_PLACES = 16


def sample_units(
    counts: Sequence[int], stage: Callable[[Sequence[int]], Iterable[Unit]], sample: int
) -> list[Unit]:
    """Units that hold exactly ``sample`` records, or the whole corpus if it has no more.

    ``counts`` has a guess at the records of each unit, and ``stage`` makes units by index.
    """
    places = max(_PLACES, len(counts) * sample // max(sum(counts), 1) + 1)
    while True:
        places = min(places, len(counts))
        units = list(stage([(2 * i + 1) * len(counts) // (2 * places) for i in range(places)]))
        totals = [sum(len(b.rows) + len(b.rejects) for b in read_unit(unit)) for unit in units]
        if sum(totals) >= sample:
            return _thinned(units, totals, sample)
        if places == len(counts):
            return units
        places *= 2


def _thinned(units: Sequence[Unit], totals: Sequence[int], sample: int) -> list[Unit]:
    reached = [total * sample // sum(totals) for total in itertools.accumulate(totals, initial=0)]
    return [
        dataclasses.replace(
            unit,
            key=f"{unit.key}-{stop - start}",
            size=unit.size * (stop - start) // total,
            share=Share(stop - start, total),
        )
        for unit, total, (start, stop) in zip(
            units, totals, itertools.pairwise(reached), strict=True
        )
        if stop > start
    ]
