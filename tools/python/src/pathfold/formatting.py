"""Numbers and users' text for people to read."""

import math


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def number(value: float, digits: int = 6) -> str:
    if not math.isfinite(value):
        return "n/a"
    return f"{value:,.0f}" if 10**digits <= abs(value) < 1e15 else f"{value + 0.0:,.{digits}g}"


def rounded_for(value: float, error: float) -> str:
    """Rounded to the place of the error's second digit."""
    if not (0 < error < math.inf and math.isfinite(value)):
        return number(value, 10)
    places = 1 - math.floor(math.log10(error))
    if places > 12:
        digits = places + 1 + math.floor(math.log10(max(abs(value), error)))
        return number(value, min(digits, 10))
    return f"{round(value, places) + 0.0:,.{max(places, 0)}f}"


def with_error(value: float, error: float) -> tuple[str, str]:
    return rounded_for(value, error), rounded_for(error, error)


def printable(text: str) -> str:
    """With control characters and other invisible ones as escapes, so that a terminal cannot act on them."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)
