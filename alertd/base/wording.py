"""Puts counts and times into words, for commands and pages."""

import time


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def distance(when: float, ahead: bool = False) -> str:
    """Says how far off a time is, as in "3 hours ago" or, looking ahead, "in 5 minutes"."""
    apart = when - time.time() if ahead else time.time() - when
    for seconds, unit in ((86400, "day"), (3600, "hour"), (60, "minute")):
        if apart >= 0.975 * seconds:  # not "60 minutes" or "24 hours"
            amount = counted(round(apart / seconds), unit)
            return f"in {amount}" if ahead else f"{amount} ago"
    return "in a moment" if ahead else "just now"


def shorten(text: str, length: int) -> str:
    """Puts the text on one line and cuts it to length, at a word if there is one near the end."""
    text = " ".join(text.split())
    if len(text) <= length:
        return text
    space = text.rfind(" ", length * 3 // 4, length)
    return text[: space if space > 0 else length - 1] + "…"
