"""How the page writes numbers and settings."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

#: Stands for a figure that could not be computed.
NONE = "n/a"

_AXIS_ENDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.25, 0.5, 1.0)


def count(number: float) -> str:
    return f"{number:,.0f}"


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """As in "1 caption" and "1,200 captions"."""
    return f"{count(number)} {noun if number == 1 else plural or noun + 's'}"


def percent(share: float | None, places: int = 1) -> str:
    """A share that is never rounded to none or to all: in a large corpus, 0.01% is many rows."""
    if share is None:
        return NONE
    step = 10.0**-places
    if 0 < share * 100 < step:
        return f"<{step:.{places}f}%"
    if 100 - step < share * 100 < 100:
        return f">{100 - step:.{places}f}%"
    return f"{share:.{0 if share in (0, 1) else places}%}"


def decimal(value: float | None, places: int = 2) -> str:
    return NONE if value is None else f"{value:z.{places}f}".replace("-", "−")


def axis_end(shares: Iterable[float | None]) -> float:
    """The round share at which a chart's longest bar would end."""
    largest = max((share or 0 for share in shares), default=0)
    return next((end for end in _AXIS_ENDS if end >= largest), largest)


def flat_settings(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """A manifest's nested settings as names and values, without those that are unset."""
    for key, value in settings.items():
        name = f"{prefix}{key}"
        if isinstance(value, Mapping):
            yield from flat_settings(value, f"{name}.")
        elif isinstance(value, bool):
            yield name, "yes" if value else "no"
        elif isinstance(value, list | tuple):
            if value:
                yield name, ", ".join(map(str, value))
        elif value is not None:
            yield name, str(value)
