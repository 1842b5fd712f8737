"""Labels from Label Studio's tasks, as its API and its full JSON export give them."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from capvet.labeling import values
from capvet.labeling.records import RULING_SUFFIX, Harvest, Label, Reject, Unusable
from capvet.schemas.label_summary import TRUTH

#: A task as JSON.
Task = Mapping[str, Any]


def read_tasks(tasks: Iterable[tuple[int, Task]], source: str, names: Mapping[int, str]) -> Harvest:
    """The submitted answers of numbered tasks. ``names`` says who is behind each account."""
    harvest = Harvest()
    for line, task in tasks:
        if not isinstance(task.get("data"), dict):
            harvest.rejects.append(Reject(source, line, "it is not a task", json.dumps(task)))
            continue
        answers = submitted(task)
        harvest.unanswered += not answers
        for answer in answers:
            try:
                harvest.add(_label(task, answer, _annotator(answer, names), source, line))
            except Unusable as error:
                raw = json.dumps({"data": task["data"], "annotation": answer}, default=str)
                harvest.rejects.append(Reject(source, line, str(error), raw))
    return harvest


def submitted(task: Task) -> list[Task]:
    """Drafts lie elsewhere, but a skip is an annotation, and even carries the pre-filled values."""
    return [answer for answer in _objects(task, "annotations") if not answer.get("was_cancelled")]


def _objects(parent: Task, key: str) -> list[Task]:
    found = parent.get(key) or []
    return [child for child in found if isinstance(child, dict)] if isinstance(found, list) else []


def _annotator(answer: Task, names: Mapping[int, str]) -> str:
    account = answer.get("completed_by")
    if isinstance(account, dict):
        account = account.get("email") or account.get("id")
    if isinstance(account, int) and account in names:
        return names[account]
    return values.parse_name(account) or "unknown"


def _label(task: Task, answer: Task, annotator: str, source: str, line: int) -> Label:
    meta = task["meta"] if isinstance(task.get("meta"), dict) else {}
    fields = meta | task["data"]
    ratings, accepted = {}, []
    is_true, cannot_tell = None, False
    for result in _objects(answer, "result"):
        question = values.question_named(str(result.get("from_name")))
        if question == TRUTH:
            is_true, cannot_tell = values.parse_truth(result.get("value"))
        elif question and (number := values.parse_number(question, result.get("value"))):
            ratings[question] = values.fraction(question, number.value)
            if _is_accepted(result, number.value, meta.get("prefill")):
                accepted.append(question)
    is_ruling = values.is_yes(fields.get("is_ruling"))
    return Label(
        item=values.parse_item(fields),
        annotator=annotator + RULING_SUFFIX * is_ruling,
        ratings=ratings,
        is_true=is_true,
        cannot_tell=cannot_tell,
        is_ruling=is_ruling,
        accepted_prefill=tuple(accepted),
        labelled_at=values.parse_time(answer.get("updated_at") or answer.get("created_at")),
        source=source,
        line=line,
    )


def _is_accepted(result: Task, value: float, prefill: object) -> bool:
    """The editor says where each value came from. Answers sent through the API need not."""
    if not isinstance(prefill, dict):
        return result.get("origin") == "prediction"
    unchanged = prefill.get(result["from_name"]) == value
    return unchanged and result.get("origin", "prediction") == "prediction"
