"""Reads the answers, and each annotator's progress, from the server."""

import json
import logging
import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from capvet.labeling.annotations import Task, read_tasks, submitted
from capvet.labeling.client import Studio
from capvet.labeling.projects import Project
from capvet.labeling.records import Harvest
from capvet.progress import progress
from capvet.schemas.label_results import Progress

log = logging.getLogger("capvet")

#: Label Studio applies one list of fields to the tasks and to their annotations.
_FIELDS = "id,annotations,completed_by,was_cancelled"
#: A filter that spares a status the untouched tasks. A pull takes none: with one, an answer
#: deleted meanwhile would shift the pages, and another would be missed.
_BEGUN = json.dumps(
    {
        "filters": {
            "conjunction": "or",
            "items": [
                {
                    "filter": f"filter:tasks:{count}",
                    "operator": "greater",
                    "type": "Number",
                    "value": 0,
                }
                for count in ("total_annotations", "cancelled_annotations")
            ],
        }
    }
)


def pull(studio: Studio, projects: Sequence[Project]) -> Harvest:
    """All submitted answers. In a project made for one person, they carry that person's name."""
    harvest, accounts = Harvest(), studio.accounts()
    names_used = defaultdict(set)
    for project in projects:
        tasks = _worked_on(studio, project, include=f"{_FIELDS},data,meta,result,updated_at")
        names = _names(project, tasks, accounts)
        harvest.extend(read_tasks(((task["id"], task) for task in tasks), project.title, names))
        harvest.unanswered += max(project.tasks - len(tasks), 0)
        for account, name in names.items():
            if name == project.assignee:
                names_used[accounts.get(account, str(account))].add(name)
    for email, used in names_used.items():
        if len(used) > 1:
            log.warning(
                "The account %s labelled for %s. If that is one person, their agreement means "
                "nothing.",
                email,
                " and ".join(sorted(used)),
            )
    return harvest


def progress_of(studio: Studio, projects: Sequence[Project]) -> list[Progress]:
    """A row for each project and person who has worked in it."""
    accounts, rows = studio.accounts(), []
    for project in projects:
        tasks = _worked_on(studio, project, include=f"{_FIELDS},lead_time", query=_BEGUN)
        names = _names(project, tasks, accounts)
        answers = defaultdict(list)
        for task in tasks:
            for answer in task["annotations"]:
                account = answer["completed_by"]
                answers[names.get(account, str(account))].append((task["id"], answer))
        left = project.tasks - len(tasks)
        for name, own in sorted(answers.items()) or [(project.assignee or "", [])]:
            done = {task: a["lead_time"] for task, a in own if not a["was_cancelled"]}
            skipped = {task for task, _ in own} - done.keys()
            times = [seconds for seconds in done.values() if seconds]
            pace = statistics.median(times) if times else None
            link = project.link(studio)
            rows.append(Progress(project.title, name, len(done), len(skipped), left, pace, link))
    return rows


def _worked_on(studio: Studio, project: Project, **filters: str) -> list[Task]:
    """The tasks with an answer or a skip, without the embedded pictures that would fill memory."""
    tasks: dict[int, Task] = {}
    with progress(f"Reading {project.title}", "tasks") as update:
        for count, task in enumerate(studio.tasks(project.id, fields="all", **filters), 1):
            if "image_name" in (task["data"] or {}):
                task["data"].pop("image", None)
            if task["annotations"]:
                tasks[task["id"]] = task
            update(count / (max(project.tasks, count) + 1), count)
    return list(tasks.values())


def _names(project: Project, tasks: Sequence[Task], accounts: Mapping[int, str]) -> dict[int, str]:
    """Whoever did most in a person's project is that person. Anyone else keeps their address."""
    counts = Counter(answer["completed_by"] for task in tasks for answer in submitted(task))
    if project.assignee is None or not counts:
        return dict(accounts)
    (main, _), *others = counts.most_common()
    for account, count in others:
        who = accounts.get(account, account)
        log.warning("%s also labelled %d tasks in %s.", who, count, project.title)
    return {**accounts, main: project.assignee}
