"""A comparison, from folders to its result and its page."""

import tempfile
from pathlib import Path

from capvet.report.comparing import figures, verdict
from capvet.report.comparing.basis import basis_of
from capvet.report.comparing.groups import Groups
from capvet.report.comparing.scan import ScoreScan
from capvet.report.comparing.side_by_side import ExampleChooser
from capvet.report.comparing.sums import Cells, Sums
from capvet.report.pages.marks import clip
from capvet.report.pages.thumbnails import open_images
from capvet.schemas.errors import InputError
from capvet.schemas.results.comparison import Basis, CompareResult

#: How many groups get duels. More would not fit side by side, and their pairs grow as the square.
_MOST_RIVALS = 8


class GroupComparison:
    """Reads the groups' rows once for ``result``, and once more for a page."""

    def __init__(self, groups: Groups) -> None:
        self._groups = groups
        with tempfile.TemporaryDirectory(prefix="capvet-") as folder:
            scan = ScoreScan(groups, Path(folder))
            counted = scan.scored + scan.unscored
            rivals = [number for number, _ in counted.most_common(_MOST_RIVALS)]
            self._check_enough(rivals)
            basis = basis_of(scan, rivals)
            ranked_by = "usefulness" if groups.all_have("usefulness") else "ncam_mean"
            sums, self._chooser = Sums(len(groups.names), rivals), ExampleChooser(rivals, ranked_by)
            for cells in map(Cells, scan.buckets()):
                self._chooser.add(cells)
                if basis.paired:
                    cells.keep_shared([sorted(each.intersection(rivals)) for each in scan.measured])
                sums.add(cells)
        self.result = self._conclude(scan, sums, rivals, ranked_by, basis)

    def page(self, images: str | None) -> bytes:
        """The page, with pictures from ``images`` or else from where each folder's were."""
        from capvet.report.pages.page import render  # a table alone loads no templates

        result, folders = self.result, self._groups.folders
        stores = open_images([images] if images else [each.manifest.images for each in folders])
        exhibits = self._chooser.fetch(
            self._groups,
            [group.name for group in result.groups],
            lambda image: any(store.status(image) == "ok" for store in stores),
            paired=result.basis.paired,
        )
        values = {"result": result, "folders": folders, "by": self._groups.by, "exhibits": exhibits}
        return render("comparison", stores, has_images=bool(stores), **values)

    def _check_enough(self, rivals: list[int]) -> None:
        if len(rivals) < 2:
            found = f"Only {clip(self._groups.names[rivals[0]])}" if rivals else "No group"
            remedy = "other folders" if self._groups.by is None else "another column as `by=`"
            raise InputError(f"{found} has captions to compare, and it takes two. Give {remedy}.")

    def _conclude(
        self, scan: ScoreScan, sums: Sums, rivals: list[int], score: str, basis: Basis
    ) -> CompareResult:
        folders, names = self._groups.folders, self._groups.names
        groups = [figures.group_of(number, name, scan, sums) for number, name in enumerate(names)]
        ranks = [-group.scores[score].value if group.pictures else 1 for group in groups]
        ranked = sorted(range(len(groups)), key=lambda number: (ranks[number], names[number]))
        rivals = [number for number in ranked if number in rivals]
        duels = tuple(figures.duels_of(rivals, groups, sums, basis.paired))
        beaten = {
            duel.second if better == duel.first else duel.first
            for duel in duels
            if (better := duel.scores[score].better) is not None
        }
        best = tuple(names[number] for number in rivals if names[number] not in beaten)
        unscored, abstained = (
            {names[number]: rows for number, rows in counts.items() if rows}
            for counts in (scan.unscored, scan.abstained)
        )
        off = {rule for folder in folders for rule in folder.off}
        checked = {rule: number for rule, number in scan.rules.items() if rule not in off}
        return CompareResult(
            ranked_by=score,
            verdict=verdict.sentence(best, duels, score, len(scan.scored + scan.unscored), basis),
            basis=basis,
            best=best,
            groups=tuple(groups[number] for number in ranked),
            duels=duels,
            rules=figures.rule_gaps(rivals, groups, sums, checked),
            cautions=tuple(verdict.cautions(folders, groups, basis, unscored, abstained)),
        )
