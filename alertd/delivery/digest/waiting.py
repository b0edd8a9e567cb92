"""What waits for one user's digest: ranked, and grouped into stories."""

from collections.abc import Collection, Sequence

from alertd.delivery.digest.passages import mentions
from alertd.delivery.digest.selection import Selection, select
from alertd.delivery.reasons import rule_for
from alertd.domain.item import StoredItem
from alertd.learning.stories import group, pack_keys, similar_ids
from alertd.learning.story_sketch import sketch
from alertd.store import digests, items, stories
from alertd.store.database import Database
from alertd.store.digests import Match, Shown
from alertd.workspace.roster import Roster, Topic, User

# Bounds a digest's memory and its transaction. Alerts beyond it go into a further digest at once.
MOST_DECISIONS = 10_000
MEMORY_SECONDS = 8 * 86400  # a weekly digest still knows the one before


class Waiting:
    def __init__(self, db: Database, roster: Roster, user: User, topics: Sequence[Topic], now: float) -> None:
        self._db, self._roster, self._user = db, roster, user
        found = digests.waiting(db, [topic.id for topic in topics], MOST_DECISIONS)
        self.has_further_alerts = sum(match.assessment.verdict == "alert" for match in found) == MOST_DECISIONS
        self._unseeable = {match.key: Shown.PASSED for match in found if not user.may_see(match.stored.source_id)}
        self._ranked = sorted((match for match in found if match.key not in self._unseeable), key=self._rank)
        fresh = {match.stored.id: match.stored for match in self._ranked if match.assessment.verdict != "hold"}
        self._sketches = {one.stored.id: one for one in sketch(list(fresh.values()), user.language)}
        self._told, earlier = self._sent_before(now)
        self._story_of = group([*sketch(earlier, user.language), *self._sketches.values()])

    def select(self, room: int, topic_ids: Collection[int] | None = None) -> Selection:
        """For the mail, or for a channel that takes only these topics and so has not had what the others sent."""
        ranked = [match for match in self._ranked if topic_ids is None or match.topic_id in topic_ids]
        told = {self._story_of[item]: item for topic, item in self._told if topic_ids is None or topic in topic_ids}
        selection = select(ranked, self._story_of, told, room)
        selection.marks |= self._unseeable
        return selection

    def story_keys(self, selection: Selection) -> bytes:
        return pack_keys(self._sketches[story[0].stored.id] for story in (*selection.entries, *selection.questions))

    def _rank(self, match: Match) -> tuple[str, float, bool, int]:
        """Before a topic has votes its alerts are all equally likely, and a match in the title breaks the tie."""
        verdict, in_title = str(match.assessment.verdict), False
        if verdict != "hold":
            topic = self._roster.topics[match.topic_id]
            in_title = mentions(match.stored.item.title, rule_for(topic.query, topic.language))
        return verdict, -match.assessment.probability, not in_title, match.stored.id

    def _sent_before(self, now: float) -> tuple[list[tuple[int, int]], list[StoredItem]]:
        """The items like these that recent digests showed, as (topic id, item id) pairs and as items."""
        packed = stories.keys_since(self._db, self._user.id, now - MEMORY_SECONDS)
        similar = {*similar_ids(packed, list(self._sketches.values())), *self._sketches}
        told = stories.told(self._db, [topic.id for topic in self._roster.topics_of(self._user)], similar)
        found = items.by_ids(self._db, {item_id for _, item_id in told})
        earlier = {id: stored for id, stored in found.items() if self._user.may_see(stored.source_id)}
        return [pair for pair in told if pair[1] in earlier], list(earlier.values())
