"""Settings whose paths mean the same in a worker that runs in another folder."""

import dataclasses
import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from capvet.folders.location import Location
from capvet.models.backends.backend import Backend
from capvet.schemas.settings import Matching, Scoring
from capvet.schemas.settings.arguments import plain


def portable_scoring(scoring: Scoring) -> Scoring:
    """``scoring`` with absolute paths."""
    return dataclasses.replace(
        plain(scoring),
        config=scoring.config and Location.of(scoring.config).uri,
        model=scoring.model and Location.of(scoring.model).uri,
        languagetool=_absolute_if_folder(scoring.languagetool),
    )


def portable_matching(matching: Matching) -> Matching:
    """``matching`` with absolute paths, and in one precision whatever GPU a worker has."""
    if matching.device == "auto" and matching.runs_models:
        if Backend(matching.device, matching.precision).is_gpu:
            matching = dataclasses.replace(matching, precision=matching.precision or "bfloat16")
        else:
            matching = dataclasses.replace(matching, device="cpu")
    return dataclasses.replace(
        plain(matching),
        images=Location.of(matching.images).uri,
        validator=_absolute_if_folder(matching.validator),
        details_model=_absolute_if_folder(matching.details_model),
    )


def resources_of(scoring: Scoring, matching: Matching | None) -> dict[str, str]:
    """A manifest's ``resources``. A Python object is left out, as is a URL that may hold a key."""
    scoring = portable_scoring(scoring)
    named: dict[str, object] = {
        "model": scoring.model,
        "languagetool": scoring.languagetool,
        "judge": scoring.judge,
    }
    if matching is not None:
        matching = portable_matching(matching)
        named |= {"validator": matching.validator, "details_model": matching.details_model}
    return {
        argument: value
        for argument, value in named.items()
        if isinstance(value, str) and not _may_hold_a_key(value)
    }


def _may_hold_a_key(value: str) -> bool:
    url = urlsplit(value)
    return url.scheme in ("http", "https") and bool(url.username or url.password or url.query)


def _absolute_if_folder(value: Any) -> Any:
    """A setting that may also be a URL, a model's name or an object."""
    is_path = isinstance(value, str | os.PathLike) and value not in ("", "none")
    return Location.of(value).uri if is_path and Path(value).expanduser().is_dir() else value
