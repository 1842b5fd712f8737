"""Formatting of numbers and settings for a page."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

#: Stands for a figure that could not be computed.
NONE = "n/a"


def count(number: float) -> str:
    return f"{number:,.0f}"


def counted(number: int, noun: str) -> str:
    """As in "1 caption" and "1,200 captions"."""
    return f"{count(number)} {noun if number == 1 else noun + 's'}"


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


def score(value: float, threshold: float) -> str:
    """To two places, or to as many as it takes not to be mistaken for the threshold."""
    places = next((n for n in range(2, 9) if round(value, n) != threshold), 2)
    return decimal(value, places)


def signed(value: float, places: int = 3) -> str:
    """With its sign, and up to two more places if it would otherwise read as 0."""
    shown = next((n for n in range(places, places + 3) if round(value, n)), None)
    return decimal(0, places) if shown is None else f"{value:+.{shown}f}".replace("-", "−")


def points(difference: float, places: int = 1) -> str:
    """A difference of two shares, in percentage points."""
    return signed(100 * difference, places)


def listed(names: Iterable[str]) -> str:
    """As in "color, count and swap"."""
    *others, last = [*names] or [""]
    return f"{', '.join(others)} and {last}" if others else last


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


def hundredths(share: float) -> float:
    """A share of a picture's side as a percentage, and never outside the picture."""
    return round(100 * min(max(share, 0), 1), 1)
