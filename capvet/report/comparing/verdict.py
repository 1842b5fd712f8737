"""A comparison's verdict and cautions, as sentences."""

from collections.abc import Iterator, Mapping, Sequence

from capvet.report.comparing.groups import ComparedFolder
from capvet.report.comparing.intervals import FEWEST_PICTURES
from capvet.report.pages.figures import counted, listed
from capvet.report.pages.marks import clip
from capvet.report.summaries.settings import is_sample
from capvet.schemas.results.comparison import COMPARED, Basis, ComparedGroup, HeadToHead

_MOST_NAMED = 4
_TRUTHS = {"match_details": "true in detail", "match": "about its picture"}


def sentence(
    best: Sequence[str], duels: Sequence[HeadToHead], ranked_by: str, groups: int, basis: Basis
) -> str:
    """The finding, which names no winner unless one is clearly ahead of every other."""
    finding = _finding(best, duels, ranked_by, groups)[:-1]
    if best:
        finding += _less_true(best[0], duels)
    if not basis.left_out:
        return f"{finding}."
    return f"{finding}, going by the {counted(basis.pictures, 'picture')} that they share."


def _less_true(leader: str, duels: Sequence[HeadToHead]) -> str:
    """A clause on the groups that clearly beat the leader where the pictures were checked."""
    for score, truth in _TRUTHS.items():
        leads = (duel.scores.get(score) for duel in duels if leader in (duel.first, duel.second))
        winners = (lead.better for lead in leads if lead and lead.better is not None)
        if truer := [name for name in winners if name != leader]:
            return f", but {clip(leader)} is less likely than {_named(truer)} to be {truth}"
    return ""


def _finding(best: Sequence[str], duels: Sequence[HeadToHead], ranked_by: str, groups: int) -> str:
    score = "usefulness" if ranked_by == "usefulness" else f"the {COMPARED[ranked_by]} guidelines"
    rivals = {name for duel in duels for name in (duel.first, duel.second)}
    among = f"Of the {len(rivals)} largest groups, " if len(rivals) < groups else ""
    leads = [duel.scores[ranked_by] for duel in duels]
    if all(lead.difference.low is None for lead in leads):
        return f"There are too few pictures to tell which is better: it takes {FEWEST_PICTURES}."
    if all(lead.better is None for lead in leads):
        subject = f"difference in {score} is" if len(duels) == 1 else f"differences in {score} are"
        sure = all(lead.outcome == "too small to matter" for lead in leads)
        opening = f"{among}the" if among else "The"
        return f"{opening} {subject} too small to {'matter' if sure else 'tell'}."
    if not best:
        return f"{among}{'no' if among else 'No'} group is best: each loses to another on {score}."
    leader = best[0]
    close = [
        duel.second if duel.first == leader else duel.first
        for duel in duels
        if leader in (duel.first, duel.second) and duel.scores[ranked_by].better is None
    ]
    if close:
        return f"{among}{clip(leader)} leads on {score}, but not clearly over {_named(close)}."
    others = clip((rivals - {leader}).pop()) if len(rivals) == 2 else "every other"
    return f"{among}{clip(leader)} is better than {others} on {score}."


def cautions(
    folders: Sequence[ComparedFolder],
    groups: Sequence[ComparedGroup],
    basis: Basis,
    unscored: Mapping[str, int],
    abstained: Mapping[str, int],
) -> Iterator[str]:
    """The last two count rows without scores, and with unchecked details, where a group has any."""
    if old := [
        group.name for group in groups if group.pictures and "usefulness" not in group.scores
    ]:
        yield (
            f"There is no usefulness for {_named(old)}, so the groups are ranked by ncam_mean, "
            "which favours short captions. Run `capvet score` again, into a new folder."
        )
    scorings = [(f.manifest.scorer_version, f.manifest.settings.get("scoring")) for f in folders]
    if any(scoring != scorings[0] for scoring in scorings):
        yield (
            "The folders were scored by different versions, configs or models, which alone can "
            "make their scores differ. Score them all in the same way."
        )
    validators = [found for f in folders if (found := f.manifest.settings.get("matching"))]
    if any(validator != validators[0] for validator in validators):
        yield "The folders were checked against their pictures with different settings."
    if sampled := [folder.name for folder in folders if is_sample(folder.manifest)]:
        yield f"Only a sample of the captions was scored for {_named(sampled)}."
    if unscored:
        yield (
            f"{counted(sum(unscored.values()), 'row')} in {_named(list(unscored))} had no scores, "
            "being empty, too long or not English. Each counts as 0."
        )
    if abstained:
        yield (
            f"The details of {counted(sum(abstained.values()), 'row')} in "
            f"{_named(list(abstained))} could not be checked, as those of a chart cannot. "
            "They count as neither true nor false."
        )
    if basis.left_out:
        yield (
            f"The means and the verdict are of the {counted(basis.pictures, 'picture')} that the "
            f"groups share, and leave out {counted(basis.left_out, 'picture')} that some lack."
        )
    if not basis.paired:
        yield (
            "The groups have few pictures or none in common, by the names in their image column, "
            "so a difference may come from the pictures and not from the captions."
        )


def _named(names: Sequence[str]) -> str:
    shown = [clip(name) for name in names]
    if len(shown) > _MOST_NAMED:
        shown[_MOST_NAMED - 1 :] = [f"{len(shown) - _MOST_NAMED + 1:,} others"]
    return listed(shown)
