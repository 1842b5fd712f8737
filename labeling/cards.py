"""What to ask about each item of a scores, pairs or labels folder."""

import functools
import hashlib
import logging
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from capvet.folders.location import Location
from capvet.folders.manifest import Manifest
from capvet.folders.shards import list_shards, open_shard, stream_shards
from capvet.labeling.agreement import dispute_size
from capvet.labeling.choose import Admits, choose
from capvet.labeling.consensus import Panel, panels_of
from capvet.labeling.edits import edited_copies
from capvet.labeling.folder import read_labels
from capvet.labeling.projects import Form, is_ruling
from capvet.labeling.records import Item
from capvet.schemas.details import DOUBTED_BELOW
from capvet.schemas.errors import InputError
from capvet.schemas.guidelines import GUIDELINES
from capvet.schemas.label_settings import Picking
from capvet.schemas.label_summary import TRUTH, as_given
from capvet.schemas.labels import CORRECTION
from capvet.schemas.own_columns import own_name

log = logging.getLogger("capvet")

#: More than any team labels. Past it, a push without a limit is taken for a mistake.
MOST_WITHOUT_LIMIT = 50_000

_ITEM_COLUMNS = ("row_id", "image", "caption", "context")
_COLUMNS = {
    "scores": (
        *_ITEM_COLUMNS,
        "status",
        "findings",
        "ncam_min",
        *(f"ncam_{name}" for name in GUIDELINES),
    ),
    "pairs": (*_ITEM_COLUMNS, "kind", "label", "match"),
}
_DETAILS_COLUMNS = ("match_details", "match_claims")
_QUOTE_LENGTH = 30
_DOUBTS_SHOWN = 4


@dataclass(frozen=True)
class Card:
    """One item to put before an annotator."""

    item: Item
    form: Form
    #: By guideline, in percent.
    prefill: Mapping[str, int] = field(default_factory=dict)
    #: By question: the line shown beneath it.
    notes: Mapping[str, str] = field(default_factory=dict)
    #: Our mended caption, if it differs.
    fix: str | None = None

    @property
    def disputed(self) -> frozenset[str]:
        """For a ruling: the questions that it is to settle."""
        return frozenset(self.notes if is_ruling(self.form) else ())


def cards_of(
    folder: Location, manifest: Manifest, picking: Picking, has_picture: Admits
) -> list[Card]:
    """The picked items, shuffled so that their order says nothing about them."""
    if picking.edited and manifest.kind != "scores":
        raise InputError(f"`edited=` needs a scores folder, and {folder} holds {manifest.kind}.")
    if manifest.kind == "labels":
        return _disputes(panels_of(read_labels(folder)))[: picking.limit]
    if picking.limit is None and manifest.written > MOST_WITHOUT_LIMIT:
        raise InputError(
            f"{folder} has {manifest.written:,} rows. Say how many to send with `limit=`."
        )
    batches = _usable_rows(folder, manifest, picking)
    pick = functools.partial(
        choose, batches, picking.limit or MOST_WITHOUT_LIMIT, picking.by, picking.seed
    )
    if manifest.kind == "pairs":
        cards = _truth_cards(folder, pick, has_picture)
    else:
        rows = pick(lambda image: True)
        cards = [_rating_card(Item.from_row(row), row) for row in rows]
        cards += _edited_cards([card.item for card in cards], picking)
    return sorted(cards, key=lambda card: hashlib.sha256(card.item.id.encode()).digest())


def _usable_rows(folder: Location, manifest: Manifest, picking: Picking) -> Iterator[pa.Table]:
    for shard in list_shards(folder):
        with open_shard(shard) as file:
            wanted = (*_COLUMNS[manifest.kind], *_DETAILS_COLUMNS)
            stored = {name: own_name(file.schema_arrow, name) for name in wanted}
        columns = {name: column for name, column in stored.items() if column is not None}
        if manifest.kind == "pairs" and picking.by == "uncertain" and "match" not in columns:
            raise InputError(
                f"{folder} has no match column to be uncertain about. "
                "Build it with `validator=`, or use `by='random'` or `by='spread'`."
            )
        for batch in stream_shards([shard], list(columns.values())):
            batch = pa.table({name: batch[column] for name, column in columns.items()})
            yield batch.filter(pc.field("status") == "ok") if "status" in columns else batch


def _truth_cards(
    folder: Location, pick: Callable[[Admits], list[dict[str, Any]]], has_picture: Admits
) -> list[Card]:
    """Only of pairs whose picture is there, so that missing ones do not use up the limit."""
    missing = set()

    @functools.cache
    def admits(image: str | None) -> bool:
        if not (found := has_picture(image)):
            missing.add(image)
        return found

    rows = pick(admits)
    example = min(name or "a row that names none" for name in missing) if missing else ""
    if missing and not rows:
        raise InputError(
            f"No picture of {folder} was found, such as {example}. Give their folder as `images=`."
        )
    if missing:
        log.warning("Pairs whose picture is missing, such as %s, are passed over.", example)
    return [Card(Item.from_row(row), "truth") for row in rows]


def _percent(score: float) -> int:
    """To the nearest ten, since the editor refuses other values. 0.75, a violation, goes down."""
    return math.ceil(round(score * 10, 4) - 0.5) * 10


def _rating_card(item: Item, scores: Mapping[str, Any]) -> Card:
    prefill = {name: _percent(scores[f"ncam_{name}"]) for name in GUIDELINES}
    notes = {name: _note(item.caption, scores["findings"], name) for name in GUIDELINES}
    if doubts := _doubts(item.caption, scores):
        notes[CORRECTION] = doubts
    return Card(item, "ratings", prefill, notes)


def _doubts(caption: str, scores: Mapping[str, Any]) -> str:
    """What the check of details holds against a caption, if it was made."""
    details = scores.get("match_details")
    if details is None or details >= DOUBTED_BELOW:
        return ""
    doubted = [
        f"“{caption[claim['start'] : claim['end']]}”"
        + (f" (it sees {claim['seen']})" if claim["seen"] else "")
        for claim in scores.get("match_claims") or ()
        if claim["probability"] < DOUBTED_BELOW
    ]
    return f"A model doubts {', '.join(doubted[:_DOUBTS_SHOWN]) or 'that this is true'}."


def _note(caption: str, findings: Iterable[Mapping[str, Any]], guideline: str) -> str:
    """The words at fault, then the first hint."""
    own = [finding for finding in findings if finding["guideline"] == guideline]
    texts = dict.fromkeys(caption[finding["start"] : finding["end"]] for finding in own)
    quotes = ", ".join(f"“{text}”" for text in texts if 0 < len(text) <= _QUOTE_LENGTH)
    return ": ".join(filter(None, [quotes, own[0]["hint"]])) if own else ""


def _edited_cards(items: Sequence[Item], picking: Picking) -> list[Card]:
    if not picking.edited:
        return []
    from capvet.ncam import Scorer

    copies = edited_copies(items, picking.edited, picking.seed)
    scores = Scorer().score([item.caption for item in copies], [item.context for item in copies])
    scored = zip(copies, scores.to_pylist(), strict=True)
    cards = [_rating_card(item, row) for item, row in scored if row["status"] == "ok"]
    if len(cards) < picking.edited:
        log.warning("The picked captions gave only %d edited copies.", len(cards))
    return cards


def _disputes(panels: Iterable[Panel]) -> list[Card]:
    """The widest first. What is in dispute is left blank, with the answers but not the names."""
    cards = []
    for panel in sorted(filter(Panel.disputes, panels), key=dispute_size, reverse=True):
        notes = {question: _answers(panel, question) for question in panel.disputes()}
        if truth := notes.pop(TRUTH, None):
            cards.append(Card(panel.item, "truth rulings", notes={TRUTH: truth}))
        if notes:
            agreed = {name: panel.consensus(name) for name in GUIDELINES if name not in notes}
            prefill = {name: _percent(value) for name, value in agreed.items() if value is not None}
            cards.append(Card(panel.item, "rating rulings", prefill, notes))
    return cards


def _answers(panel: Panel, question: str) -> str:
    given = sorted(panel.answers[question].values())
    words = [as_given(question, value) for value in given]
    return f"In dispute. The annotators said: {', '.join(words)}"
