"""The errors that capvet raises on purpose. Each message names the cause and the remedy."""

from importlib.util import find_spec


class CapvetError(Exception):
    """A problem that the user can fix. The command line prints it and exits with status 2."""


class InputError(CapvetError):
    """An argument, file or folder cannot be used."""


class JobError(CapvetError):
    """A job stopped part-way. Its finished shards are kept, and the same call resumes it."""


class ServiceError(CapvetError):
    """A server that capvet talks to is unreachable, or refused a request."""


class MissingExtraError(CapvetError):
    """A feature needs packages that are not installed."""


_EXTRA_MODULES = {
    "models": ("tensorflow", "keras"),
    "torch": ("torch",),
    "labeling": ("label_studio_sdk",),
    "languagetool": ("language_tool_python",),
    "dask": ("distributed",),
    "ocr": ("rapidocr",),
}


def has_extra(extra: str) -> bool:
    """Whether the packages of ``extra`` are installed. Imports none of them."""
    return all(find_spec(module) is not None for module in _EXTRA_MODULES[extra])


def require_extra(extra: str, feature: str) -> None:
    """Raise unless the packages of ``extra`` are installed."""
    if not has_extra(extra):
        raise MissingExtraError(
            f"{feature} needs capvet's '{extra}' extra. "
            f"In a checkout of capvet, run: pip install '.[{extra}]'"
        )
