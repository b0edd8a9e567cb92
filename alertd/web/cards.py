"""Prepares an item as a page shows it."""

from dataclasses import dataclass, replace
from datetime import datetime

from alertd.app.reports import outlet
from alertd.base.wording import shorten
from alertd.delivery.reasons import reason
from alertd.domain.decision import Assessment
from alertd.domain.item import StoredItem
from alertd.query.highlight import Pieces, highlight, snippet
from alertd.query.rule import Rule
from alertd.store.listings import ListedItem
from alertd.web.voting import ANSWER_NAMES
from alertd.workspace.history import TopicHistory
from alertd.workspace.roster import Topic

TITLE_CHARS = 300
SEARCHED_CHARS = 10_000
UNFOLDED_CHARS = 5000  # This is more than any abstract.


@dataclass(frozen=True, slots=True)
class Card:
    id: int
    name: str
    url: str  # empty unless it is safe to link
    source: str
    outlet: str
    time: datetime
    title: Pieces
    snippet: Pieces
    reason: str = ""
    forecast: str = ""  # what the topic would do with it now
    answer: str = "clear"
    author: str = ""
    text: str = ""  # to unfold, where the snippet is only a part of it


def plain_card(stored: StoredItem, vote: bool | None = None) -> Card:
    item = stored.item
    name = shorten(item.title, TITLE_CHARS) or shorten(item.text[:TITLE_CHARS], 80) or "Untitled"
    url = item.url if item.url.lower().startswith(("http://", "https://")) else ""
    site = outlet(item.site_url, item.source)
    return Card(stored.id, name, url, item.source, site, stored.date, [(name, False)], [], answer=ANSWER_NAMES[vote])


def marked_card(stored: StoredItem, rule: Rule, vote: bool | None = None, words: tuple[str, ...] = ()) -> Card:
    card = plain_card(stored, vote)
    title = highlight(card.name, rule, words, "title")
    return replace(card, title=title, snippet=snippet(stored.item.text[:SEARCHED_CHARS], rule, words))


def topic_card(topic: Topic, stored: StoredItem, assessment: Assessment | None, vote: bool | None) -> Card:
    words = assessment.words if assessment and assessment.verdict != "hold" and not assessment.rule_hit else ()
    card = marked_card(stored, topic.rule, vote, words)
    opening = replace(stored.item, text=stored.item.text[:SEARCHED_CHARS])
    return replace(card, reason=reason(topic, opening, assessment)) if assessment else card


def listed_card(history: TopicHistory, listed: ListedItem) -> Card:
    """Make the card of a topic's item, marked by the query that it met."""
    return topic_card(history.topic_at(listed.stored, listed.decided_at), listed.stored, listed.assessment, listed.vote)


def with_abstract(card: Card, stored: StoredItem) -> Card:
    item, shown = stored.item, "".join(text for text, _ in card.snippet)
    text = item.text[:UNFOLDED_CHARS].strip() + "…" * (len(item.text) > UNFOLDED_CHARS)
    return replace(card, author=shorten(item.author, TITLE_CHARS), text="" if text.split() == shown.split() else text)
