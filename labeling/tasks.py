"""A card in the form that Label Studio imports. `annotations` reads it back."""

from typing import Any

from capvet.labeling.assign import Assignment
from capvet.labeling.projects import MODEL_VERSION, asks_truth
from capvet.schemas.guidelines import GUIDELINES
from capvet.schemas.label_summary import TRUTH


def task_of(assignment: Assignment, picture: str) -> dict[str, Any]:
    """Annotators can read ``data`` in the table of tasks, so what hints at a pair's expected
    answer goes in ``meta``.
    """
    card, item = assignment.card, assignment.card.item
    data: dict[str, Any] = {
        "item_id": item.id,
        "image": picture,
        "caption": item.caption,
        "image_name": item.image or "",
        "context": item.context or "",
    }
    meta = {
        "item_id": item.id,
        "shared": assignment.shared,
        "row_id": item.row_id,
        "kind": item.kind,
        "prefill": dict(card.prefill),
    }
    if card.form.endswith("rulings"):
        data["is_ruling"] = True
    if asks_truth(card.form):
        data[f"note_{TRUTH}"] = card.notes.get(TRUTH, "")
    else:
        data |= {
            "row_id": item.row_id,
            "edited": item.edited,
            "source_caption": item.source_caption or "",
            "surroundings": f"Text around the image: {item.context}" if item.context else "",
            **{f"note_{name}": card.notes.get(name, "") for name in GUIDELINES},
        }
    values = [
        {"from_name": name, "to_name": "image", "type": "number", "value": {"number": percent}}
        for name, percent in card.prefill.items()
    ]
    predictions = [{"model_version": MODEL_VERSION, "result": values}] if values else []
    return {"data": data, "meta": meta, "predictions": predictions}
