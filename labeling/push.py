"""Sends tasks so that each arrives once, although Label Studio takes the same task twice."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from capvet.labeling import pages
from capvet.labeling.assign import Assignment, assign
from capvet.labeling.cards import Card
from capvet.labeling.client import Studio
from capvet.labeling.pictures import NO_PICTURE, Pictures
from capvet.labeling.projects import (
    Project,
    Purpose,
    asks_truth,
    ensure_project,
    list_projects,
)
from capvet.labeling.tasks import task_of
from capvet.progress import progress
from capvet.schemas.errors import ServiceError
from capvet.schemas.label_results import Pushed
from capvet.schemas.label_settings import Assigning

log = logging.getLogger("capvet")

_BATCH_TASKS = 500
_BATCH_BYTES = 8_000_000


@dataclass(frozen=True)
class _Held:
    """A task on the server."""

    id: int
    item_id: str
    shared: bool
    answered: bool


def push(
    studio: Studio, name: str, cards: Sequence[Card], how: Assigning, pictures: Pictures
) -> list[Pushed]:
    """Bring the projects called ``name`` to hold ``cards``."""
    results = []
    for form in dict.fromkeys(card.form for card in cards):
        held = {
            project.purpose: _held(studio, project)
            for project in list_projects(studio)
            if project.purpose and (project.purpose.name, project.purpose.form) == (name, form)
        }
        sent = {task.item_id: task.shared for tasks in held.values() for task in tasks}
        own_form = [card for card in cards if card.form == form]
        if known := sum(card.item.id in sent for card in own_form):
            log.info(
                "%s of the items were sent before, and stay as they are. To have them labelled "
                "anew, give another --project.",
                f"{known:,}",
            )
        assignments = assign(own_form, how, sent)
        for assignee in how.annotators or [None]:
            purpose = Purpose(name, form, assignee)
            there = {task.item_id for task in held.get(purpose, ())}
            own = [a for a in assignments if a.assignee == assignee and a.card.item.id not in there]
            results.append(_fill(studio, purpose, own, pictures))
    return results


def _fill(
    studio: Studio, purpose: Purpose, due: Sequence[Assignment], pictures: Pictures
) -> Pushed:
    project = ensure_project(
        studio, purpose, pages.layout(purpose), pages.instructions(purpose.form)
    )
    pictures.allow(project.id)
    added: set[str] = set()
    with progress(f"Sending to {project.title}", "tasks") as update:
        for batch in _batches(_tasks(due, pictures)):
            _send(studio, project, batch)
            added.update(task["data"]["item_id"] for task in batch)
            update(len(added) / len(due), len(added))
    held = _without_doubles(studio, project)
    if lost := added - held:
        raise ServiceError(
            f"Label Studio accepted {len(lost):,} tasks that {project.title} does not hold. "
            "Run the same command again to send them."
        )
    return Pushed(project.title, purpose.assignee, len(added), len(held), project.link(studio))


def _held(studio: Studio, project: Project) -> list[_Held]:
    fields = "id,meta,total_annotations,cancelled_annotations"
    return [
        _Held(
            task["id"],
            task["meta"]["item_id"],
            task["meta"]["shared"],
            bool(task["total_annotations"] or task["cancelled_annotations"]),
        )
        for task in studio.tasks(project.id, fields="task_only", include=fields)
        if isinstance(task["meta"], dict) and {"item_id", "shared"} <= task["meta"].keys()
    ]


def _send(studio: Studio, project: Project, batch: list[dict[str, Any]]) -> None:
    tried = False

    def send_missing() -> None:
        """A try that failed on its way back has arrived all the same, so look before the next."""
        nonlocal tried
        there = {task.item_id for task in _held(studio, project)} if tried else set()
        tried = True
        if missing := [task for task in batch if task["data"]["item_id"] not in there]:
            studio.sdk.projects.import_tasks(project.id, request=missing)

    studio.call("take the tasks", send_missing)


def _without_doubles(studio: Studio, project: Project) -> set[str]:
    """The items held, after deleting unanswered doubles: a late import or a second push at once."""
    copies = defaultdict(list)
    for task in _held(studio, project):
        copies[task.item_id].append(task)
    for tasks in copies.values():
        for double in sorted(tasks, key=lambda task: (not task.answered, task.id))[1:]:
            if not double.answered:
                studio.delete_task(double.id)
    return set(copies)


def _tasks(due: Sequence[Assignment], pictures: Pictures) -> Iterator[dict[str, Any]]:
    lacking = []
    for assignment in due:
        card = assignment.card
        picture = pictures.address(card.item.image)
        if picture is None and card.item.image:
            lacking.append(card.item.image)
        if picture is not None or not asks_truth(card.form):
            yield task_of(assignment, picture or NO_PICTURE)
    if lacking:
        fate = "were left out" if asks_truth(due[0].card.form) else "show the text alone"
        log.warning(
            "%d tasks %s: no picture was found for %s. Name the folder with --images.",
            len(lacking),
            fate,
            lacking[0] + (" and others" if len(lacking) > 1 else ""),
        )


def _batches(tasks: Iterable[dict[str, Any]]) -> Iterator[list[dict[str, Any]]]:
    batch, size = [], 0
    for task in tasks:
        batch.append(task)
        size += len(task["data"]["image"]) + len(task["data"]["caption"])
        if len(batch) >= _BATCH_TASKS or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
