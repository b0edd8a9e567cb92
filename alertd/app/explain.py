"""Explains why an item did or did not reach a reader."""

from dataclasses import dataclass
from typing import Literal

from alertd.app.alertd import Alertd
from alertd.app.find_items import find_items
from alertd.deciding.known_examples import KnownExamples
from alertd.delivery.fates import describe
from alertd.delivery.reasons import reason
from alertd.domain.decision import Assessment
from alertd.domain.item import StoredItem
from alertd.store import decisions, deliveries, listings, unsubscribed, votes
from alertd.store.digests import Shown
from alertd.store.listings import Fate
from alertd.workspace.history import TopicHistory
from alertd.workspace.roster import Subscription, Topic

Cause = Literal[
    "alert",
    "ask",
    "hold",
    "same_story",
    "failed_clause",
    "ruled_out",
    "example",
    "other_source",
    "other_topic",
    "too_old",
    "before_topic",
    "not_then",
    "never_fetched",
]

_PLACES = {
    Shown.ENTRY: "It was in a digest.",
    Shown.ASKED: "A digest asked you about it.",
    Shown.MERGED: "A digest showed it under another of your topics.",
    Shown.MORE: "Its digest was full, and counted it among the “more”.",
    Shown.HELD: "A digest counted it as held back.",
    Shown.REPEAT: "An earlier digest had the same story.",
    Shown.PASSED: "No digest showed it: you had voted on it, or it was a question that found no place.",
    Shown.NOT_READING: "It was not sent to you, because you had paused this topic or did not follow it then.",
}
_UNDELIVERED = "It was put into a digest that has not reached you."


@dataclass(frozen=True, slots=True)
class Explanation:
    outcome: Cause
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


def explain(app: Alertd, subscription: Subscription, stored: StoredItem) -> Explanation:
    """Says what became of an item for one reader, from what was recorded at the time."""
    vote, history = votes.get(app.db, subscription.id, stored.id), TopicHistory(app.db, subscription)
    decision = decisions.get(app.db, subscription.topic.id, stored.id)
    fate = listings.delivery(app.db, subscription.id, stored.id)
    is_unsent = fate is None or fate.shown in (Shown.WAITING, Shown.PASSED)
    if is_unsent and KnownExamples(app.db).among([(subscription.id, stored.id, stored.item)]):
        return Explanation("example", "You gave it to this topic as an example, so it is not sent to you.", vote=vote)
    if decision is None or decision.verdict is None or fate is None:
        outcome, text, clause = _without_decision(app, subscription, history, stored)
        return Explanation(outcome, text, clause, vote=vote)
    digest_id = fate.digest_id if fate.sent_at else None
    twins = find_items(app, subscription.user, str(fate.same_as)) if fate.same_as not in (None, stored.id) else []
    if twins:
        text = f"It tells the same story as “{twins[0].item.title}” from {twins[0].item.source}, which stood for both."
        if fate.shown == Shown.MERGED:
            text += f" {_whereabouts(app, subscription, fate, vote)}"
        return Explanation("same_story", text, None, decision, twins[0], digest_id, vote)
    text = _decided(subscription.topic, history.topic_at(stored, fate.decided_at), stored, decision)
    if decision.verdict != "hold":
        text += f" {_whereabouts(app, subscription, fate, vote)}"
    if vote and decision.verdict != "alert":
        text += " You marked it as relevant, so it is now among your alerts."
    return Explanation(decision.verdict, text, None, decision, None, digest_id, vote)


def _decided(topic: Topic, then: Topic, stored: StoredItem, decision: Assessment) -> str:
    why, is_outdated = reason(then, stored.item, decision), decision.rule_hit and not topic.rule.matches(stored.item)
    if decision.basis == "spam":
        text = f"Held back: it {why}."
    elif decision.verdict != "hold":
        text = f"{'An alert' if decision.verdict == 'alert' else 'A borderline case'} ({why})."
    elif decision.rule_hit and not is_outdated:
        text = f"It matches the query, but is {why}."
    else:
        text = f"It was {why}."
    if decision.rule_hit and then.query != topic.query:
        today = "which it does not match" if is_outdated else "which it matches too"
        return f"{text} It matched the query of that time, “{then.query}”. There is a new one now, {today}."
    return f"{text} It matched when it came, but no longer does." if is_outdated else text


def _whereabouts(app: Alertd, subscription: Subscription, fate: Fate, vote: bool | None) -> str:
    if fate.shown == Shown.WAITING:
        if vote is False:
            return "You voted it down, so no digest will bring it."
        if subscription.paused:
            return "It waits until you resume this topic."
        if subscription.mail and unsubscribed.has(app.db, subscription.user.id):
            return "It waits for the next digest, which will not be mailed while you are unsubscribed."
        return "It waits for the next digest."
    if not fate.sent_at or fate.shown in (Shown.REPEAT, Shown.PASSED):
        return _PLACES[fate.shown]
    ways = [one for one in deliveries.of_digest(app.db, fate.digest_id or 0) if one.covers(subscription.id)]
    place = _PLACES[fate.shown] if any(one.state == "delivered" for one in ways) else _UNDELIVERED
    return f"{place} {describe(ways)}"


def _without_decision(
    app: Alertd, subscription: Subscription, history: TopicHistory, stored: StoredItem
) -> tuple[Cause, str, str | None]:
    topic, source, then = subscription.topic, stored.item.source, history.version_at(stored)
    if stored.source_id in topic.all_searches and stored.source_id not in topic.searches:
        return "other_source", f"Another topic asked {source} for it, and a search's results go to its own topic.", None
    if stored.source_id in topic.left_out:
        return "other_source", f"This topic leaves out the source {source}, which a follower may not see.", None
    if not topic.follows(stored.source_id):
        return "other_source", f"This topic does not follow the source {source}.", None
    if failure := _failure(topic, stored):
        return failure
    if stored.backlog:
        return "too_old", "It matches, but was already over a week old when its source was first read.", None
    if then is None and stored.seen_at < listings.listed_at(app.db, topic.id):
        return "before_topic", "It matches, but came before the topic was made.", None
    for other in app.roster.topics_of(topic.user):
        if topic.group and other.group == topic.group and decisions.get(app.db, other.id, stored.id):
            # The names of the owner's other topics are not a follower's business.
            where = f"{other.name}, the best fit in the group {topic.group}"
            where = where if subscription.is_owner else f"another of {topic.user.name}'s topics"
            return "other_topic", f"It matches, but went to {where}.", None
    if then and not then.names(stored.source_id):
        return "not_then", f"It matches, but when it came this topic did not follow the source {source}.", None
    if then and then.leaves_out(stored.source_id):
        return "not_then", f"It matches, but when it came a follower could not see the source {source}.", None
    if then and then.paused:
        return "not_then", "It matches, but the topic was paused when it came.", None
    if (earlier := history.topic_at(stored)) is not topic and (failure := _failure(earlier, stored)):
        text = "It matches now, but when it came the query was different"
        return "not_then", f"{text}, and it failed this part:" if failure[2] else f"{text}.", failure[2]
    return "not_then", "It matches now, but not as the item, the topic or its watchlists were when it came.", None


def _failure(topic: Topic, stored: StoredItem) -> tuple[Cause, str, str | None] | None:
    """Finds the part of a topic's query that an item fails."""
    if topic.always_rule.matches(stored.item):
        return None
    if not topic.query:
        return "failed_clause", "This topic has no query, and nothing that it had learned pointed to this.", None
    if clause := topic.rule.ruled_out_by(stored.item):
        return "ruled_out", "It is ruled out, whatever your votes say, by this part of the query:", clause
    if clause := topic.rule.failed_clause(stored.item):
        return "failed_clause", "It fails this part of the query:", clause
    return None
