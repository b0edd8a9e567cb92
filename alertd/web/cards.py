"""An item as a page shows it."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

from alertd.base.wording import shorten
from alertd.delivery.digest.passages import excerpt
from alertd.delivery.reasons import reason
from alertd.domain.decision import Assessment
from alertd.domain.item import StoredItem
from alertd.query.highlight import Pieces, highlight
from alertd.query.rule import Rule
from alertd.web.voting import ANSWER_NAMES
from alertd.workspace.roster import Topic

TITLE_CHARS = 300
SEARCHED_CHARS = 10_000


@dataclass(frozen=True, slots=True)
class Card:
    id: int
    name: str
    url: str  # empty unless it is safe to link
    source: str
    time: datetime
    title: Pieces
    snippet: Pieces
    reason: str = ""
    forecast: str = ""  # what the topic would do with it now
    answer: str = "clear"


def plain_card(stored: StoredItem, vote: bool | None = None) -> Card:
    item = stored.item
    name = shorten(item.title, TITLE_CHARS) or shorten(item.text[:TITLE_CHARS], 80) or "Untitled"
    url = item.url if item.url.lower().startswith(("http://", "https://")) else ""
    seen = datetime.fromtimestamp(stored.seen_at, UTC)
    # Feeds also claim the year 1, or next year.
    when = item.published if item.published and item.published.year > 1000 and item.published < seen else seen
    return Card(stored.id, name, url, item.source, when, [(name, False)], [], answer=ANSWER_NAMES[vote])


def marked_card(stored: StoredItem, rule: Rule, vote: bool | None = None, words: tuple[str, ...] = ()) -> Card:
    card = plain_card(stored, vote)
    title = highlight(card.name, rule, words, "title")
    return replace(card, title=title, snippet=excerpt(title, stored.item.text[:SEARCHED_CHARS], rule, words)[1])


def topic_card(topic: Topic, stored: StoredItem, assessment: Assessment | None, vote: bool | None) -> Card:
    words = assessment.words if assessment and assessment.verdict != "hold" else ()
    card = marked_card(stored, topic.rule, vote, words)
    opening = replace(stored.item, text=stored.item.text[:SEARCHED_CHARS])
    return replace(card, reason=reason(topic, opening, assessment)) if assessment else card
