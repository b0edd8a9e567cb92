"""Recognises what surrounds a newsletter's stories: footers, buttons, polls, adverts and labels."""

import re
from collections.abc import Sequence

from alertd.sources.mail.lines import Line

UNSUBSCRIBE = re.compile(
    r"\bunsubscribe\b|abbestellen|d[ée]sabonne|d[ée]sinscri|darse de baja|отписаться|退订|配信停止"
    r"|removed? (?:\w+ )?from (?:this|our) (?:mailing )?list|stop (?:getting|receiving) (?:this|these|our)",
    re.IGNORECASE,
)
_FOOTER = re.compile(
    r"\b(?:view|read|open) (?:\w+ ){0,3}(?:in (?:\w+ ){0,2}browser|online)"
    r"|(?:manage|update|change) (?:\w+ ){0,2}(?:preferences|subscription|e-?mail address)"
    r"|^\W*privacy policy\W*$|rights reserved|^©|you(?: are|'re| have)? receiv(?:ing|ed) this|^follow (?:us|me)"
    r"|^forward (?:this|to a)|^advertise with|\bforwarded (?:to you|this)\b|^(?:written|curated|edited) by\b",
    re.IGNORECASE,
)
# "Share this" invites, but "Share prices tumble" is a headline.
INVITATION = re.compile(
    r"\W*(?:(?:read|continue|keep reading|learn more|full (?:story|article|text)|see (?:more|all)|click|discuss"
    r"|weiterlesen|lire|leer|читать|подробнее)\b|(?:more|share|comments?|link|source|mehr|subscribe|sign up)"
    r"(?:\W*$|\W+(?:\d|(?:this|it|on|at|from|here|now|info\w*|details|stories|news|with|dazu|lesen|erfahren)\b)))",
    re.IGNORECASE,
)
_ADVERT = re.compile(
    r"^\W*(?:together with|in partnership with|(?:presented|powered) by|an? (?:\w+ )?(?:message|word|note) from)\b"
    r"|brought to you by|sponsored (?:in part )?by|^\W*(?:(?:from )?our |today.s )?(?:sponsor(?:s|ed)?"
    r"|advertis(?:ement|ing)|anzeige|werbung|publicité|publicidad|реклама)"
    r"(?: (?:content|post|message|links?))?(?:\W*$|:)",
    re.IGNORECASE,
)
_REFERRAL = re.compile(r"\b(?:your referral|\d+ referrals?|refer (?:a friend|friends)|click to share)\b", re.IGNORECASE)
_MAX_BUTTON_WORDS = 6


def is_footer(line: Line) -> bool:
    return len(line.text) < 400 and bool(UNSUBSCRIBE.search(line.text) or _FOOTER.search(line.text))


def is_menu(line: Line) -> bool:
    return len(line.links) >= 3 and line.is_all_link and line.words <= 3 * len(line.links)


def announces_advert(line: Line) -> bool:
    return line.words <= 12 and bool(_ADVERT.search(line.text))


def asks_to_refer(texts: Sequence[str]) -> bool:
    return any(len(text) <= 250 and _REFERRAL.search(text) for text in texts[:4])


def is_label(line: Line) -> bool:
    """Tells whether a line looks like a section's name, which belongs to what follows it."""
    stands_out = line.look != "plain" or line.text.isupper() or not line.words
    return (
        stands_out and line.words <= _MAX_BUTTON_WORDS and not line.links and not line.text.endswith((".", "!", "。"))
    )


def poll_lines(lines: Sequence[Line]) -> set[int]:
    """Returns the positions of polls: a question, and under it a few short links that answer it."""
    found: set[int] = set()
    for start, question in enumerate(lines):
        if question.text.endswith(("?", "？")) and not question.links and question.words <= 20:
            end = start + 1
            while end < len(lines) and lines[end].is_all_link and lines[end].words <= _MAX_BUTTON_WORDS:
                end += 1
            if 2 <= end - start - 1 <= 6:
                found.update(range(start, end))
    return found
