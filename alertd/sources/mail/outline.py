"""Finds the headings at which a mail's stories begin."""

import re
from collections import Counter
from itertools import pairwise

from alertd.sources.mail import furniture
from alertd.sources.mail.lines import Line

MIN_HEADINGS = 3
MAX_LEVELS = 12
MIN_COLON_WORDS = 5  # A shorter bold line that ends in a colon only leads into what follows.
NUMBER = re.compile(r"\W{0,3}(\d{1,2})(?:[.):/]\s|\s(?=\D{1,20}:))")  # as in "2. " or "1 big thing: "

_Level = tuple[bool, float]  # whether it is a heading and not merely bold, and its size


def story_headings(lines: list[Line]) -> set[int]:
    """Returns the positions of the headings that open stories or sections. Subheadings are left out."""
    levels = {at: (line.look == "heading", line.font_size) for at, line in enumerate(lines) if _is_heading(line)}
    if not any(line.font_size for line in lines) and (announced := _announced(lines)):
        return announced  # Plain text has no type to tell its headings by.
    for level in sorted(set(levels.values()), reverse=True)[:MAX_LEVELS]:
        if own := _series(lines, levels, level):
            # What stands out more above the first of them is the mail's own title, unless its type comes again.
            higher = {other for at, other in levels.items() if at > own[0] and other > level}
            starts = {*own, *(at for at, other in levels.items() if other in higher)}
            return starts | _lone_labels(levels, starts)
    return _announced(lines)


def _is_heading(line: Line) -> bool:
    if line.look == "plain" or line.is_quoted or line.words > 25 or not re.search(r"[^\W\d]{2}", line.text):
        return False
    if line.look == "heading":
        return not (line.is_all_link and line.words <= 4 and furniture.INVITATION.match(line.text))
    if NUMBER.match(line.text):
        return not line.is_bullet
    is_sentence = line.text.endswith((".", "!", "。")) or (line.text.endswith(":") and line.words < MIN_COLON_WORDS)
    return bool(line.font_size) and not (line.is_bullet or is_sentence or furniture.INVITATION.match(line.text))


def _series(lines: list[Line], levels: dict[int, _Level], level: _Level) -> list[int]:
    """Returns the headings of this level if they head stories; they may be too few, or only label lower headings."""
    own = [at for at, other in levels.items() if other == level]
    numbers = {at: int(found[1]) for at in own if (found := NUMBER.match(lines[at].text))}
    if len(numbers) >= MIN_HEADINGS and all(one < following for one, following in pairwise(numbers.values())):
        return own if level[0] else list(numbers)  # Bold type serves subheadings too.
    if len(own) < MIN_HEADINGS:
        return []
    below = Counter(levels[at + 1] for at in own if levels.get(at + 1, level) < level)
    lower = [at for at, other in levels.items() if other in below and not lines[at].text.startswith("By ")]
    return [] if 2 * below.total() > len(own) and len(lower) >= MIN_HEADINGS and _say_more(lines, lower, own) else own


def _say_more(lines: list[Line], these: list[int], those: list[int]) -> bool:
    """Tells headlines under a label from bylines and subtitles under a headline."""
    mean_these, mean_those = (sum(lines[at].words for at in some) / len(some) for some in (these, those))
    return mean_those < 4 and mean_these >= mean_those


def _lone_labels(levels: dict[int, _Level], starts: set[int]) -> set[int]:
    """Returns the headings in the type of the small labels above headlines, which also head sections alone."""
    above = Counter(levels[start - 1] for start in starts if start - 1 in levels and start - 1 not in starts)
    every = Counter(levels.values())
    labels = {level for level, count in above.items() if count >= 2 and 3 * count >= every[level]}
    return {at for at, level in levels.items() if level in labels}


def _announced(lines: list[Line]) -> set[int]:
    """Returns the lines that repeat the entries of a table of contents, each with text of its own below it."""
    first_at: dict[str, int] = {}
    repeats: dict[int, int] = {}
    for at, line in enumerate(lines):
        if 2 <= line.words <= 25:
            wording = " ".join(re.findall(r"[^\W\d]+", line.text.casefold()))
            if wording and (first := first_at.setdefault(wording, at)) != at:
                repeats.setdefault(first, at)
    first_repeat = min(repeats.values(), default=0)
    entries = [first for first in sorted(repeats) if first < first_repeat]
    found = [repeats[first] for first in entries]
    is_table = len(entries) >= MIN_HEADINGS and entries[-1] - entries[0] < 3 * len(entries)
    return set(found) if is_table and all(one + 1 < following for one, following in pairwise(found)) else set()
