"""Recognises what surrounds a newsletter's stories: footers, buttons, polls, adverts and labels."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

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
    r"|^forward (?:this|to a)|^advertise with|\bforwarded (?:to you|this)\b|^(?:written|curated|edited) by\b"
    r"|^you.re (?:\w+ )?a free subscriber|^upgrade to paid|^thanks for reading\b.*\bsubscribe",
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
    r"|\b(?:issue|edition|newsletter) is (?:presented|supported) by"
    r"|brought to you by|sponsored (?:in part )?by|^\W*(?:(?:from )?our |today.s )?(?:sponsor(?:s|ed)?"
    r"|advertis(?:ement|ing)|anzeige|werbung|publicité|publicidad|реклама)"
    r"(?: (?:content|post|message|links?))?(?:\W*$|:)",
    re.IGNORECASE,
)
_PAID_TITLE = re.compile(r"[(\[](?:sponsor(?:ed)?|ad)[)\]]", re.IGNORECASE)
_PAID_CREDIT = re.compile(
    r"\W*(?:(?:[\w.'’&-]+ ){0,4}sponsor(?:ed)?|(?:promoted|sponsored) by(?: \S+){1,4})", re.IGNORECASE
)
_MONTH = "(?-i:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_DATE = re.compile(rf"\b\d\d? {_MONTH}|\b{_MONTH}\w*\.? \d\d?\b|\d{{4}}-\d\d-\d\d|^read in app", re.IGNORECASE)
_RATING = re.compile(r"([^\w\s.-]\ufe0f?)\1")  # a row of stars or the like
_REFERRAL = re.compile(
    r"\b(?:your referrals?|\d+ referrals?|refer (?:a friend|friends)|click to share)\b", re.IGNORECASE
)
_MAX_BUTTON_WORDS = 6
_MAX_MASTHEAD_LINES, _MAX_MASTHEAD_WORDS = 10, 30


def is_footer(line: Line) -> bool:
    return len(line.text) < 400 and bool(UNSUBSCRIBE.search(line.text) or _FOOTER.search(line.text))


def is_menu(line: Line) -> bool:
    return len(line.links) >= 3 and line.is_all_link and line.words <= 3 * len(line.links)


def announces_advert(line: Line) -> bool:
    return line.words <= 12 and bool(_ADVERT.search(line.text))


def is_paid_for(title: str, body: Sequence[str]) -> bool:
    """Tells an advert that is set like a story, by the mark in its title or the credit under it."""
    return bool(_PAID_TITLE.search(title)) or any(map(_PAID_CREDIT.fullmatch, body[-2:]))


def has_date(line: Line) -> bool:
    return line.words <= 10 and bool(_DATE.search(line.text))


def is_dateline(line: Line) -> bool:
    return has_date(line) or (line.words <= 10 and bool(re.match("By [A-Z]", line.text)))


def masthead_length(lines: Sequence[Line]) -> int:
    """Counts the lines that open a post: its title in type that does not come again, down to its date."""
    top = list(takewhile(lambda line: line.words <= _MAX_MASTHEAD_WORDS, lines[:_MAX_MASTHEAD_LINES]))
    sizes = Counter(line.font_size for line in lines if line.look == "heading")
    titles = [at for at, line in enumerate(top) if line.look == "heading" and line.font_size == max(sizes)]
    if not titles or sizes[max(sizes)] > 1:
        return 0
    # A heading whose type comes again opens the first story, which may have a date of its own.
    below = takewhile(lambda line: line.look != "heading" or sizes[line.font_size] == 1, top[titles[0] + 1 :])
    dated = [at for at, line in enumerate(below, titles[0] + 1) if has_date(line) and line.look != "heading"]
    if not dated:
        return 0
    # Where the other stories are dated too, this is only the first of them.
    return dated[-1] + 1 if sum(map(has_date, lines[len(top) :])) < 2 else 0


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
        if not question.links and question.words <= 30:
            end = start + 1
            while end < len(lines) and lines[end].is_all_link and lines[end].words <= _MAX_BUTTON_WORDS:
                end += 1
            answers = lines[start + 1 : end]
            asks = question.text.endswith(("?", "？")) and question.words <= 20
            if 2 <= len(answers) <= 6 and (asks or any(_RATING.match(answer.text) for answer in answers)):
                found.update(range(start, end))
    return found
