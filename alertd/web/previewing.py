"""Builds the preview that the editor shows beside its form."""

from dataclasses import dataclass, replace
from typing import Any

from alertd.app.new_topic import kept_votes
from alertd.app.preview import SAMPLE, Preview, preview
from alertd.base.errors import QueryError
from alertd.delivery.reasons import reason
from alertd.domain.decision import Assessment
from alertd.domain.item import StoredItem
from alertd.store import listings
from alertd.web.cards import Card, marked_card
from alertd.web.context import app, me
from alertd.web.topic_form import TopicForm
from alertd.workspace.roster import Topic

ROWS_AT_FIRST = {"dropped": 5, "added": 5, "matches": 15}
MOST_ROWS = 1000


@dataclass(frozen=True, slots=True)
class PreviewGroup:
    kind: str  # It is "dropped", "added", "matches" or "voted".
    cards: list[Card]
    more: int | None = None  # This many rows can be asked for next.


def preview_values(topic: Topic | None, form: TopicForm) -> dict[str, Any]:
    if not (form.query or form.always):
        return {}
    opened, rows = form.opened
    try:
        result = preview(app(), me(), form.draft(me()), topic, min(rows, MOST_ROWS))
    except QueryError as error:
        return {"error": error}
    pending = [] if topic else kept_votes(app(), result.topic, form.pending)
    groups, shown = [], set[int]()
    for kind, listed in (("dropped", result.dropped), ("added", result.added), ("matches", result.found)):
        if listed:
            stored = [one for one in listed.items if one.id not in shown]
            room = rows if kind == opened else ROWS_AT_FIRST[kind]
            has_more = len(stored) > room or (not listed.complete and len(listed.items) >= max(room, SAMPLE))
            more = (room // SAMPLE + 1) * SAMPLE if has_more and room < MOST_ROWS else None
            groups.append(PreviewGroup(kind, _cards(topic, form, result, stored[:room], kind == "dropped"), more))
            shown.update(one.id for one in stored[:room])
    groups.append(PreviewGroup("voted", _cards(topic, form, result, [one for one in pending if one.id not in shown])))
    return {"preview": result, "groups": [group for group in groups if group.cards], "kept_votes": len(pending)}


def _cards(
    topic: Topic | None, form: TopicForm, result: Preview, stored: list[StoredItem], are_dropped: bool = False
) -> list[Card]:
    votes = listings.votes_on(app().db, topic.id, (one.id for one in stored)) if topic else form.pending
    marked = topic if topic and are_dropped else result.topic
    cards = []
    for one in stored:
        rule = marked.always_rule if marked.always and not marked.rule.matches(one.item) else marked.rule
        forecast = _forecast(result.topic, one, result.forecasts.get(one.id))
        cards.append(replace(marked_card(one, rule, votes.get(one.id)), forecast=forecast))
    return cards


def _forecast(topic: Topic, stored: StoredItem, assessment: Assessment | None) -> str:
    """Says where the votes so far would overrule the query, so that each vote shows its effect."""
    if assessment is None or assessment.verdict is None:
        return ""
    if assessment.basis == "spam":
        return "would be held back as spam"
    if assessment.verdict == "alert":
        return "" if assessment.rule_hit or assessment.basis == "always" else "your votes would still find it"
    return (
        f"would be {reason(topic, stored.item, assessment)}" if assessment.verdict == "hold" else "would be a question"
    )
