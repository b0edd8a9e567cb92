"""Gathers a topic's examples from the store, with a bounded amount of work however much it holds."""

import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import compress, islice
from typing import NamedTuple

import numpy as np

from alertd.deciding.edits import Edits, Opinion, read_edits
from alertd.deciding.example_cache import ExampleCache
from alertd.deciding.sentences import Sentences
from alertd.deciding.silence import clicks_of
from alertd.deciding.streams import Sample, Sampler
from alertd.domain.item import Item
from alertd.learning.encoding import Encoding
from alertd.learning.examples import Clicks, Example, Examples, Match, Origin
from alertd.learning.recipe import RECIPE
from alertd.query.rule import Rule
from alertd.store import examples, showings, votes
from alertd.store.examples import TaughtExample
from alertd.store.models import StoredModel
from alertd.store.votes import Vote
from alertd.text.ragged import Ints
from alertd.workspace.roster import Topic
from alertd.workspace.workspace import Workspace

_MOST_QUERY_TERMS = 20


class Feedback(NamedTuple):
    """What readers have said, by votes, examples and edits."""

    votes: list[Vote]
    taught: list[TaughtExample]
    edits: Edits

    @property
    def latest_votes(self) -> list[Vote]:
        """Gives the last vote on each voted item, oldest first."""
        return list({vote.stored.id: vote for vote in self.votes}.values())


class Gathered(NamedTuple):
    examples: Examples
    hit_ids: Ints
    source_ids: frozenset[int]


class Gatherer:
    """Gathers a topic's examples. One thread at a time may use it."""

    def __init__(self, workspace: Workspace, sentences: Sentences) -> None:
        self._workspace, self._db = workspace, workspace.db
        self._sampler, self._cache = Sampler(workspace.db), ExampleCache(workspace.db, sentences)

    def feedback(self, topic: Topic) -> Feedback | None:
        """Returns the latest votes and taught examples, or None if there is nothing to learn from."""
        cast = votes.teaching(self._db, topic.id, topic.hidden_sources, RECIPE.most_votes)
        taught = examples.of_topic(self._db, topic.id, RECIPE.most_taught)
        opinions = [Opinion(vote.stored.item, vote.relevant, vote.voted_at) for vote in cast]
        opinions += [Opinion(one.item, one.relevant, one.taught_at) for one in taught]
        edits, overruled = read_edits(self._db, topic, opinions, self._cache.matches)
        cast = list(compress(cast, (not is_overruled for is_overruled in overruled)))
        return Feedback(cast, taught, edits) if cast or taught else None

    def gather(
        self, topic: Topic, feedback: Feedback, encoding: Encoding, last_id: int, earlier: StoredModel | None
    ) -> Gathered:
        """Gathers examples. `earlier` is a model of the same query, whose hits need not be searched for again."""
        sample = self._sampler.sample(topic, last_id, earlier)
        clicks, elsewhere = self._clicks(topic, feedback.votes)
        by_id = self._voted(topic, feedback, encoding, sample)
        silent = self._sampler.followed(topic, [item_id for item_id, *_ in clicks if item_id not in by_id])
        by_id |= self._unvoted(topic, feedback, encoding, sample, set(silent))
        rows = {item_id: row for row, (item_id, one) in enumerate(by_id.items()) if one.origin != Origin.STREAM}
        table = np.array([(rows[id], *rest) for id, *rest in clicks if id in rows], float).reshape(-1, 5).T
        gathered = Examples.of(
            [*by_id.values(), *self._given(topic, feedback, encoding)],
            Clicks._make([*table[:4].astype(int), table[4], elsewhere]),
            sample.hit_rate,
            len(topic.rule.terms),
        )
        self._cache.trim()
        source_ids = sample.source_ids.union((vote.stored.source_id for vote in feedback.votes), silent.values())
        return Gathered(gathered, sample.hit_ids, source_ids)

    def _clicks(self, topic: Topic, cast: Sequence[Vote]) -> tuple[list[tuple[int, int, int, int, float]], Ints]:
        """Returns the columns of `Clicks` as rows, with item ids, and each voter's votes on other topics."""
        by_voter: dict[int, list[Vote]] = defaultdict(list, {topic.user.id: []})
        for vote in cast:
            by_voter[vote.voter].append(vote)
        kept_since = time.time() - self._workspace.roster.settings.storage.keep.total_seconds()
        clicks = [
            (click.item_id, voter, click.sitting, click.label, click.weight)
            for voter, own in enumerate(by_voter.values())
            for click in (clicks_of(self._db, topic.id, own, kept_since) if own else ())
        ]
        elsewhere = [showings.votes_elsewhere(self._db, topic.id, user_id, RECIPE.most_votes) for user_id in by_voter]
        return clicks, np.array(elsewhere)

    def _voted(self, topic: Topic, feedback: Feedback, encoding: Encoding, sample: Sample) -> dict[int, Example]:
        """Makes examples of the texts that were voted on, which their items may no longer have."""
        cast = feedback.latest_votes
        texts = [vote.stored.item for vote in cast]
        vectors = self._cache.voted_vectors(encoding, [vote.stored for vote in cast])
        found = zip(cast, vectors, self._matches(topic, feedback, texts), strict=True)
        return {
            vote.stored.id: Example(
                vector, Origin.VOTE, match, 2 * vote.relevant - 1, _freshness(later), vote.stored.id in sample.is_hit
            )
            for later, (vote, vector, match) in zip(range(len(cast) - 1, -1, -1), found, strict=True)
        }

    def _unvoted(
        self, topic: Topic, feedback: Feedback, encoding: Encoding, sample: Sample, passed: set[int]
    ) -> dict[int, Example]:
        """Makes examples of the items that were passed over in silence, and of the rest of the sample."""

        def matched(rule: Rule, item_ids: list[int]) -> set[int]:
            return set(compress(item_ids, self._cache.stored_matches(rule, item_ids)))

        voted = sorted({vote.stored.id for vote in feedback.votes})
        hits = matched(topic.rule, list(passed)).union(compress(sample.is_hit, sample.is_hit.values()))
        for rule in feedback.edits.narrowed:
            passed -= matched(rule, list(passed - hits))
        old_hits = hits.intersection(*(matched(rule, list(hits)) for rule in feedback.edits.widened))
        made = {}
        for id, vector in self._cache.stored_vectors(encoding, sorted(passed.union(sample.is_hit) - {*voted})).items():
            match = Match.MISS if id not in hits else Match.HIT if id in old_hits else Match.ADDED
            if id in passed:
                weight = _freshness(len(voted) - bisect_left(voted, id))
                made[id] = Example(vector, Origin.SILENCE, match, 0, weight, id in sample.is_hit)
            else:
                made[id] = Example(vector, Origin.STREAM, match, 0, 1, True)
        return made

    def _given(self, topic: Topic, feedback: Feedback, encoding: Encoding) -> list[Example]:
        """Makes examples of what was taught, and of the query's own words."""
        texts = [one.item for one in feedback.taught]
        found = zip(
            feedback.taught, self._cache.vectors(encoding, texts), self._matches(topic, feedback, texts), strict=True
        )
        made = [Example(vector, Origin.TAUGHT, match, 2 * one.relevant - 1) for one, vector, match in found]
        terms = (
            " ".join(slot.word.written for slot in term.slots)
            for term in topic.rule.terms
            if "text" in term.fields or "title" in term.fields
        )
        if words := ", ".join(islice(terms, _MOST_QUERY_TERMS)):
            [vector] = self._cache.vectors(encoding, [Item(title=words)])
            made.append(Example(vector, Origin.QUERY, Match.HIT, 1, RECIPE.query_weight))
        return made

    def _matches(self, topic: Topic, feedback: Feedback, texts: Sequence[Item]) -> list[Match]:
        """Matches by today's query, which may not be the one that the votes were cast under."""
        by_rule = (self._cache.matches(rule, texts) for rule in (topic.rule, *feedback.edits.widened))
        return [
            Match.MISS if not hit else Match.HIT if all(before) else Match.ADDED
            for hit, *before in zip(*by_rule, strict=True)
        ]


def _freshness(later_votes: int) -> float:
    return float(0.5 ** (later_votes / RECIPE.half_life))
