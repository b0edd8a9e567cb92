"""Reads what waits for one user's digest, ranks it and groups it into stories."""

from collections.abc import Collection, Sequence

from alertd.deciding.known_examples import KnownExamples
from alertd.delivery.digest.selection import Merit, Selection, select
from alertd.domain.item import StoredItem
from alertd.learning.stories import group, pack_keys, similar_ids
from alertd.learning.story_sketch import sketch
from alertd.store import deliveries, digests, items, stories
from alertd.store.database import Database
from alertd.store.digests import Shown, WaitingDecision
from alertd.store.outbox import EMAIL
from alertd.store.stories import Appearance
from alertd.workspace.roster import Roster, Subscription, User

# Bounds a digest's memory and its transaction. Alerts beyond it go into a further digest at once.
MOST_DECISIONS = 10_000
MEMORY_SECONDS = 8 * 86400  # A copy that comes this long after its story was sent is sent again.


class Waiting:
    def __init__(
        self, db: Database, roster: Roster, user: User, subscriptions: Sequence[Subscription], now: float
    ) -> None:
        self._db, self._roster, self._user = db, roster, user
        found = digests.waiting(db, [one.id for one in subscriptions], MOST_DECISIONS)
        self.is_cut_short = len(found) == MOST_DECISIONS
        self.has_further_alerts = sum(match.assessment.verdict == "alert" for match in found) == MOST_DECISIONS
        self._passed = {match.key: Shown.PASSED for match in found if not user.may_see(match.stored.source_id)}
        # A follower's subscription has no examples, so this holds back only what the reader handed in.
        taught = KnownExamples(db).among((match.subscription_id, match.stored.id, match.stored.item) for match in found)
        self._passed |= dict.fromkeys(taught, Shown.PASSED)
        seeable = [match for match in found if match.key not in self._passed]
        fresh = {match.stored.id: match.stored for match in seeable if match.assessment.verdict != "hold"}
        self._sketches = {one.stored.id: one for one in sketch(list(fresh.values()), user.language, self._whole_text)}
        self._appearances, earlier = self._shown_before(
            min((match.decided_at for match in seeable if match.stored.id in fresh), default=now)
        )
        self._deliveries = deliveries.of_digests(db, {appearance.digest_id for appearance in self._appearances})
        self._story_of = group([*sketch(earlier, user.language), *self._sketches.values()])
        self._merits = {match.key: self._merit(match) for match in seeable}
        self._ranked = sorted(seeable, key=lambda match: (self._merits[match.key], match.stored.id))

    def select(self, room: int, ids: Collection[int], channel: str | None) -> Selection:
        """Chooses for a message that covers these subscriptions. Without a `channel`, it is for the digest's page."""
        ranked = [match for match in self._ranked if match.subscription_id in ids]
        told = {self._story_of[one.item_id]: one for one in self._appearances if self._has_reached(one, ids, channel)}
        selection = select(ranked, self._merits, self._story_of, told, room)
        selection.marks |= {key: shown for key, shown in self._passed.items() if key[0] in ids}
        return selection

    def story_keys(self, selections: Sequence[Selection]) -> bytes:
        leads = dict.fromkeys(story[0].stored.id for one in selections for story in (*one.entries, *one.questions))
        return pack_keys(self._sketches[id] for id in leads)

    def _has_reached(self, appearance: Appearance, ids: Collection[int], channel: str | None) -> bool:
        """Tells whether an earlier digest's entry went this way, or is on it."""
        if appearance.is_repeat and channel in (EMAIL, None):
            return False  # Only a channel, which had not had the story, may have been sent it as news.
        for delivery in self._deliveries[appearance.digest_id]:
            if delivery.subscription_ids is None and channel not in (EMAIL, None):
                return appearance.subscription_id in ids  # format 1 did not record what channels were sent
            if (
                channel in (delivery.channel, None)
                and delivery.covers(appearance.subscription_id)
                and not delivery.is_lost
            ):
                return True
        return False

    def _merit(self, match: WaitingDecision) -> Merit:
        """Ranks a match. Before a topic has votes its alerts are equally likely, and a match in the title leads."""
        verdict, in_title = str(match.assessment.verdict), False
        if verdict != "hold":
            rule = self._roster.subscriptions[match.subscription_id].topic.rule
            in_title = rule.is_mentioned_in(match.stored.item.title)
        return verdict, -match.assessment.probability, not in_title

    def _whole_text(self, stored: StoredItem) -> str:
        return items.by_ids(self._db, [stored.id]).get(stored.id, stored).item.text

    def _shown_before(self, first_came: float) -> tuple[list[Appearance], list[StoredItem]]:
        """Finds the items like these that digests have shown, from a while before the first of these came."""
        packed = stories.keys_since(self._db, self._user.id, first_came - MEMORY_SECONDS)
        similar = {*similar_ids(packed, list(self._sketches.values())), *self._sketches}
        appearances = stories.appearances(
            self._db, [one.id for one in self._roster.subscriptions_of(self._user)], similar
        )
        found = items.by_ids(self._db, {appearance.item_id for appearance in appearances})
        earlier = {id: stored for id, stored in found.items() if self._user.may_see(stored.source_id)}
        return [appearance for appearance in appearances if appearance.item_id in earlier], list(earlier.values())
