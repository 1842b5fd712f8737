"""The pictures whose captions the page shows side by side."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from capvet.report.comparing.groups import Groups
from capvet.report.comparing.intervals import Floats
from capvet.report.comparing.sums import TIE, Cells
from capvet.report.pages.marks import clip
from capvet.report.pages.worst import AnnotatedCaption, annotate
from capvet.report.summaries.examples import Row, example_of
from capvet.schemas.results.comparison import COMPARED

#: Pictures taken as they come, and those on which a group leads most, shared out among the groups.
_ARBITRARY, _WIDEST = 12, 12
#: For each group, where no picture is shared.
_ALONE = 3
#: So many candidates are kept for each that is shown, since some pictures may not be at hand.
_SPARE = 40
#: The most captions of one group and picture that are looked at, and that are shown.
_READ, _SHOWN = 20, 2
#: In characters. Descriptions are compared for what they say, so even long ones are shown whole.
_WHOLE = 3000
#: Longer than any picture's name, but not than a picture written out as a ``data:`` address.
_NAME = 4096


@dataclass(frozen=True)
class GroupCaptions:
    """What one group says of a picture."""

    captions: list[AnnotatedCaption]
    #: The statuses of the captions that have no scores, such as ``empty``.
    unscored: list[str]
    #: The captions that are not shown.
    others: int
    #: The mean over all of them of the score that ranks the groups.
    score: float


@dataclass(frozen=True)
class ComparedPicture:
    """A picture, and by group its captions."""

    image: str | None
    sides: dict[str, GroupCaptions]


@dataclass(frozen=True)
class ComparedPictures:
    """Shared pictures on which the groups differ or, without any, some of each group's own."""

    arbitrary: list[ComparedPicture]
    widest: list[ComparedPicture]
    alone: list[ComparedPicture]


@dataclass(frozen=True, order=True)
class _Candidate:
    rank: float
    picture: int
    #: For each rival that has the picture: its mean score and its number of captions.
    sides: tuple[tuple[int, float, int], ...]


class ExampleChooser:
    """Keeps the best candidates of each bucket. ``rivals`` are numbers of groups."""

    def __init__(self, rivals: Sequence[int], score: str) -> None:
        self._rivals, self._score = rivals, list(COMPARED).index(score)
        self._kept: dict[tuple[str, int], list[_Candidate]] = defaultdict(list)
        widest = max(_WIDEST // len(rivals), 1)
        self._shown = {"arbitrary": _ARBITRARY, "widest": widest, "alone": _ALONE}

    def add(self, cells: Cells) -> None:
        pictures, row = np.unique(cells.pictures, return_inverse=True)
        counts = np.zeros((len(pictures), len(self._rivals)), np.int64)
        means = np.full(counts.shape, -np.inf)
        for column, group in enumerate(self._rivals):
            own = cells.groups == group
            counts[row[own], column] = cells.counts[own, self._score]
            means[row[own], column] = cells.totals[own, self._score] / counts[row[own], column]

        def keep(key: tuple[str, int], rows: NDArray[np.intp], ranks: Floats) -> None:
            most = _SPARE * self._shown[key[0]]
            for at in rows[np.argsort(ranks[rows], kind="stable")[:most]]:
                sides = zip(self._rivals, means[at].tolist(), counts[at].tolist(), strict=True)
                present = tuple(side for side in sides if side[2])
                self._kept[key].append(_Candidate(ranks[at], int(pictures[at]), present))
            self._kept[key] = sorted(self._kept[key])[:most]

        shared, level = (counts > 0).sum(axis=1) > 1, np.zeros(len(pictures))
        ordered = np.sort(np.where(shared[:, None], means, 0))
        lead = ordered[:, -1] - ordered[:, -2]
        differs = ordered[:, -1] - np.where(np.isinf(ordered), np.inf, ordered).min(axis=1) > TIE
        keep(("arbitrary", 0), np.flatnonzero(differs), level)
        for column, group in enumerate(self._rivals):
            leads = np.flatnonzero((means.argmax(axis=1) == column) & (lead > TIE))
            keep(("widest", group), leads, -lead)
            keep(("alone", group), np.flatnonzero(~shared & (counts[:, column] > 0)), level)

    def fetch(
        self, groups: Groups, order: Sequence[str], at_hand: Callable[[str], bool], *, paired: bool
    ) -> ComparedPictures:
        """Read the captions, preferring pictures that are ``at_hand``, groups in ``order``."""
        kept = {key: found for key, found in self._kept.items() if paired != (key[0] == "alone")}
        rows = _read(groups, [choice.picture for found in kept.values() for choice in found])

        def has_picture(choice: _Candidate) -> bool:
            image = rows[choice.picture, choice.sides[0][0]][0]["image"]
            return image is not None and at_hand(image)

        lists: dict[str, list[_Candidate]] = {name: [] for name in self._shown}
        for (name, _), found in kept.items():
            pictured = list(itertools.islice(filter(has_picture, found), self._shown[name]))
            lists[name] += list(dict.fromkeys([*pictured, *found]))[: self._shown[name]]
        lists["widest"].sort(key=lambda choice: (not has_picture(choice), choice))
        return ComparedPictures(
            **{
                name: [_exhibit(choice, rows, groups.names, order) for choice in choices]
                for name, choices in lists.items()
            }
        )


def _read(groups: Groups, pictures: list[int]) -> dict[tuple[int, int], list[Row]]:
    """The first counted rows of each of these pictures, by picture and group."""
    rows: dict[tuple[int, int], list[Row]] = defaultdict(list)
    for batch in groups.batches():
        wanted = np.isin(batch.pictures, np.array(pictures, np.uint64))
        for at in np.flatnonzero(wanted & (batch.scored | batch.unscored)).tolist():
            if len(found := rows[int(batch.pictures[at]), int(batch.groups[at])]) < _READ:
                found += batch.rows.slice(at, 1).to_pylist()
    return rows


def _exhibit(
    choice: _Candidate,
    rows: Mapping[tuple[int, int], list[Row]],
    names: Sequence[str],
    order: Sequence[str],
) -> ComparedPicture:
    own = {group: rows[choice.picture, group] for group, _, _ in choice.sides}
    common = set.intersection(*({row["caption"] for row in found} for found in own.values()))
    sides, letters = {}, 0
    for group, score, count in sorted(choice.sides, key=lambda side: order.index(names[side[0]])):
        # What sets the groups apart comes first: a fix leaves most of a picture's captions alone.
        telling = [row for row in own[group] if row["caption"] not in common] or own[group]
        scored = [row for row in telling if row["status"] == "ok"]
        shown = []
        for row in scored[:_SHOWN]:
            shown.append(annotate(example_of(row, _WHOLE), letters))
            letters += len(shown[-1].checked.doubts)
        unscored = [row["status"] for row in telling if row["status"] != "ok"][:_SHOWN]
        sides[names[group]] = GroupCaptions(
            shown, unscored, count - len(shown) - len(unscored), score
        )
    image = next(iter(own.values()))[0]["image"]
    return ComparedPicture(image and clip(image, _NAME), sides)
