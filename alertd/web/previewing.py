"""What the editor shows beside its form."""

from dataclasses import dataclass, replace
from typing import Any

from alertd.app.preview import Change, Preview, preview
from alertd.base.errors import QueryError, UsageError
from alertd.delivery.reasons import reason
from alertd.domain.item import StoredItem
from alertd.query.grammar import parse
from alertd.query.rule import Rule
from alertd.store import listings
from alertd.web.cards import Card, marked_card
from alertd.web.context import app, me
from alertd.web.topic_form import TopicForm
from alertd.web.wording import explained
from alertd.workspace.roster import Topic

MATCHES_SHOWN = 15
CHANGES_SHOWN = 5


@dataclass(frozen=True, slots=True)
class Group:
    kind: str  # "dropped", "added" or "matches"
    cards: list[Card]
    change: Change | None = None


def preview_values(topic: Topic | None, form: TopicForm) -> dict[str, Any]:
    if not form.query:
        return {}
    try:
        result = preview(app().db, me(), form.query, form.language or me().language, topic)
        if form.always:
            parse(form.always, me().lists)
    except QueryError as error:
        return {"error": error}
    return {"preview": result, "groups": _groups(topic, form, result)}


def _groups(topic: Topic | None, form: TopicForm, result: Preview) -> list[Group]:
    groups = []
    if topic and result.added and result.dropped:
        for kind, change, rule in (
            ("dropped", result.dropped, topic.rule),
            ("added", result.added, result.rule),
        ):
            groups.append(Group(kind, _cards(topic, form, change.items[:CHANGES_SHOWN], rule), change))
    above = {card.id for group in groups for card in group.cards}
    rest = [one for one in result.found.items if one.id not in above][:MATCHES_SHOWN]
    cards = _cards(topic, form, rest, result.rule)
    if topic and not form.exact:
        cards = _with_verdicts(topic, rest, cards)
    return [group for group in (*groups, Group("matches", cards)) if group.cards]


def _cards(topic: Topic | None, form: TopicForm, stored: list[StoredItem], rule: Rule) -> list[Card]:
    votes = listings.votes_on(app().db, topic.id, (one.id for one in stored)) if topic else form.pending
    return [marked_card(one, rule, votes.get(one.id)) for one in stored]


def _with_verdicts(topic: Topic, stored: list[StoredItem], cards: list[Card]) -> list[Card]:
    """Fingerprints the matches that the votes so far would keep out of a digest, so that each vote shows its effect."""
    app().decider.refresh(topic)
    marked = []
    for card, one, assessment in zip(cards, stored, app().decider.assess(topic, stored), strict=True):
        doubts = {"hold": f"would be {reason(topic, one.item, assessment)}", "ask": "would be a question"}
        marked.append(replace(card, forecast=doubts.get(assessment.verdict or "", "")))
    return marked


def suggestions(topic: Topic) -> dict[str, Any]:
    from alertd.workbench.suggest import suggest  # brings scikit-learn, which most days no page needs

    # It takes seconds, so waiting requests could use up the threads that votes need.
    turn = app().lock("suggest")
    if not turn.acquire(wait=False):
        return {"suggested": [], "obstacle": "The server is busy with other suggestions. Try again in a moment."}
    try:
        return {"suggested": suggest(app(), topic)}
    except UsageError as error:
        return {"suggested": [], "obstacle": explained(error)}
    finally:
        turn.release()
