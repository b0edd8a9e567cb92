"""Gives an item to only the best topic of a user's group."""

from collections import defaultdict
from dataclasses import replace

from alertd.domain.decision import Assessment
from alertd.domain.item import Item
from alertd.text.batch import Batch
from alertd.workspace.roster import Roster, Topic

Assessments = dict[tuple[int, int], Assessment]  # by the item's row in its batch, and the topic's id

_RANKS = {"alert": 2, "ask": 1, "hold": 0, None: -1}
# A rule alone reports a probability of 1, which would beat every model. This is nearer to how often rules are right.
_RULE_PROBABILITY = 0.7


def outranked(roster: Roster, batch: Batch, assessments: Assessments) -> list[tuple[int, int]]:
    """Returns the keys of the assessments that lose to another topic's. An `always` never loses."""
    if not roster.grouped:
        return []
    rivals = defaultdict(list)
    for row, topic_id in assessments:
        if topic := roster.grouped.get(topic_id):
            rivals[row, topic.user.id, topic.group].append(topic)
    losers = []
    for (row, user_id, _), topics in rivals.items():
        if len(topics) > 1:
            listed = [topic for topic in roster.topics_of(roster.users[user_id]) if (row, topic.id) in assessments]
            claims = {t.id: _claim(t, assessments[row, t.id], batch.stored[row].item) for t in topics}
            best = max((topic.id for topic in listed if topic.id in claims), key=claims.__getitem__)
            losers += [(row, id) for id in claims if id != best and assessments[row, id].basis != "always"]
    return losers


def _claim(topic: Topic, assessment: Assessment, item: Item) -> tuple[float, ...]:
    rank = _RANKS[assessment.verdict]
    if assessment.basis != "rule":
        return rank, assessment.probability
    rule = topic.rule
    return rank, _RULE_PROBABILITY, len(rule.matched_terms(replace(item, text=""))), len(rule.matched_terms(item))
