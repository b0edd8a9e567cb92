"""Why an item did or did not reach a reader."""

from dataclasses import dataclass
from typing import Literal

from alertd.app.alertd import Alertd
from alertd.app.find_items import find_items
from alertd.delivery.reasons import reason, rule_for
from alertd.domain.decision import Assessment
from alertd.domain.item import StoredItem
from alertd.store import decisions, listings, votes
from alertd.store.digests import Shown
from alertd.workspace.roster import Topic

Outcome = Literal[
    "alert",
    "ask",
    "hold",
    "same_story",
    "failed_clause",
    "ruled_out",
    "other_source",
    "other_topic",
    "too_old",
    "before_topic",
    "not_then",
    "never_fetched",
]

_DELIVERED = {
    Shown.WAITING: "It waits for the next digest.",
    Shown.ENTRY: "It was in a digest.",
    Shown.ASKED: "A digest asked you about it.",
    Shown.MERGED: "A digest showed it under another of your topics.",
    Shown.MORE: "Its digest was full, and counted it among the “more”.",
    Shown.HELD: "A digest counted it as held back.",
    Shown.REPEAT: "An earlier digest had the same story.",
    Shown.PASSED: "It was left out of the digest: you had voted on it already, or there were better questions.",
}


@dataclass(frozen=True, slots=True)
class Explanation:
    outcome: Outcome
    text: str
    clause: str | None = None  # of the query, as written; it ends the text
    assessment: Assessment | None = None  # the decision, if there is one
    same_as: StoredItem | None = None
    digest_id: int | None = None
    vote: bool | None = None


NEVER_FETCHED = Explanation(
    "never_fetched",
    "Never fetched: none of your sources has brought this item, or it came so long ago that it is no longer kept.",
)


def explain(app: Alertd, topic: Topic, stored: StoredItem) -> Explanation:
    vote = votes.get(app.db, topic.id, stored.id)
    decision = decisions.get(app.db, topic.id, stored.id)
    delivery = listings.delivery(app.db, topic.id, stored.id)
    if decision is None or decision.verdict is None or delivery is None:
        outcome, text, clause = _without_decision(app, topic, stored)
        return Explanation(outcome, text, clause, vote=vote)
    digest_id = delivery.digest_id if delivery.sent_at else None
    twins = find_items(app, topic.user, str(delivery.same_as)) if delivery.same_as not in (None, stored.id) else []
    if twins:
        text = f"It tells the same story as “{twins[0].item.title}” from {twins[0].item.source}, which stood for both."
        return Explanation("same_story", text, None, decision, twins[0], digest_id, vote)
    text = _decided(topic, stored, decision)
    if decision.verdict != "hold":
        text += f" {_DELIVERED[delivery.shown]}"
    return Explanation(decision.verdict, text, None, decision, None, digest_id, vote)


def _decided(topic: Topic, stored: StoredItem, decision: Assessment) -> str:
    why = reason(topic, stored.item, decision)
    if decision.basis == "spam":
        return f"Held back: it {why}."
    if decision.verdict == "hold":
        return f"It matches the query, but is {why}."
    return f"{'An alert' if decision.verdict == 'alert' else 'A borderline case'} ({why})."


def _without_decision(app: Alertd, topic: Topic, stored: StoredItem) -> tuple[Outcome, str, str | None]:
    item, rule = stored.item, rule_for(topic.query, topic.language)
    if not topic.follows(stored.source_id):
        return "other_source", f"This topic does not follow the source {item.source}.", None
    if not (topic.always and rule_for(topic.always, topic.language).matches(item)):
        if not topic.query:
            return "failed_clause", "This topic has no query, and nothing that it had learned pointed to this.", None
        if clause := rule.ruled_out_by(item):
            return "ruled_out", "It is ruled out, whatever your votes say, by this part of the query:", clause
        if clause := rule.failed_clause(item):
            return "failed_clause", "It fails this part of the query:", clause
    if stored.backlog:
        return "too_old", "It matches, but was already over a week old when its source was first read.", None
    if stored.seen_at < listings.listed_at(app.db, topic.id):
        return "before_topic", "It matches, but came before the topic was made.", None
    for other in app.roster.topics_of(topic.user):
        if topic.group and other.group == topic.group and decisions.get(app.db, other.id, stored.id):
            return (
                "other_topic",
                f"It matches, but went to {other.name}, the best fit in the group {topic.group}.",
                None,
            )
    cause = "the topic is paused" if topic.paused else "when it came the query was different or the topic was paused"
    return "not_then", f"It matches, but {cause}.", None
