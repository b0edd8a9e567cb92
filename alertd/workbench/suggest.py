"""Edits to a topic's rule, from its votes.

Votes alone cannot judge an edit: they say nothing of the unseen items that a new term would let in. So the latest
stored items stand in for the stream, and the topic's model, which the votes have trained, says what they are worth.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from alertd.app.alertd import Alertd
from alertd.base.errors import UsageError
from alertd.domain.item import StoredItem
from alertd.learning.classifiers import searches
from alertd.learning.classifiers.corpus import Parts, Scores, k_folds
from alertd.learning.classifiers.spec import RULE
from alertd.learning.examples import Examples
from alertd.learning.features import Flags, vectorize
from alertd.learning.model import fit_model
from alertd.learning.stack import ModelStack
from alertd.store import items, samples
from alertd.text.tokens import tokenize
from alertd.workbench.edits import QueryEdit, edited, written
from alertd.workbench.proposals import EditSample, choose, rule_merit, shortlist
from alertd.workbench.voted import examples_with
from alertd.workspace.roster import Topic
from alertd.workspace.search import search

FEWEST_VOTES, FEWEST_YES = 10, 3
MOST_ITEMS, MOST_CHARACTERS, MOST_OLDER_HITS = 6000, 8_000_000, 200
_FOLDS, _SINGLE_EDITS, _MOST_SUGGESTIONS, _EXAMPLES = 5, 8, 5, 3
_LEAST_GAIN = 0.01
_HIT_BOOST, _MISS_BOOST = 1.5, 2.5  # on the model's odds
_NEGLIGIBLE = 0.1  # a probability; summed over a whole stream, such crumbs would outweigh the real finds


@dataclass(frozen=True)
class Suggestion:
    edit: str  # such as: OR "heating oil" -medal
    query: str  # the whole new query
    gain: float  # in F1, cross-validated
    adds: list[StoredItem]  # a few examples of each
    drops: list[StoredItem]
    edits: Sequence[QueryEdit]  # They can be made to another query too.

    def summary(self) -> dict[str, Any]:
        def listed(stored: list[StoredItem]) -> list[dict[str, Any]]:
            return [{"item_id": one.id, "url": one.item.url, "title": one.item.title} for one in stored]

        changes = {"adds": listed(self.adds), "drops": listed(self.drops)}
        return {"edit": self.edit, "query": self.query, "gain": self.gain, **changes}


def suggest(app: Alertd, topic: Topic) -> list[Suggestion]:
    """Returns suggestions, the best first. Raises UsageError when there are too few votes."""
    return Adviser(app, topic, seed=0).suggestions(RULE, "forward")


class Adviser:
    """Gathers the evidence on one topic, which is most of the work."""

    def __init__(self, app: Alertd, topic: Topic, seed: int) -> None:
        if not topic.query:
            raise UsageError(f"{topic.path} has no query to improve; its examples and votes decide alone")
        examples, votes = examples_with(app, topic, FEWEST_VOTES, FEWEST_YES, 0)
        unvoted, others_weight = _stream(app, topic)
        voted = {vote.stored.id: vote.stored for vote in votes}
        self._stored = [*voted.values(), *(one for one in unvoted if one.id not in voted)]
        tokens = tokenize([one.item for one in self._stored], topic.language)
        self._sample = EditSample(topic.query, topic.user.lists, tokens, examples.relevant, others_weight)
        self._seed, self._folds = seed, _folds(self._sample, seed)
        self._worth, *self._fold_worths = _worths(self._sample, examples, self._folds)
        self._edits = shortlist(self._sample, self._worth)

    def suggestions(self, scorer: str, method: str) -> list[Suggestion]:
        """Offers the edits that do best together, and single ones."""
        together = choose(self._sample, self._edits, self._worth, scorer, method, self._seed)
        offers = dict.fromkeys([tuple(together), *((edit,) for edit in (*together, *self._edits[:_SINGLE_EDITS]))])
        gains = {offer: self._held_out_gain(offer) for offer in offers}
        best = sorted((offer for offer in gains if gains[offer] >= _LEAST_GAIN), key=lambda offer: -gains[offer])
        return [self._suggestion(offer, gains[offer]) for offer in best[:_MOST_SUGGESTIONS]]

    def _held_out_gain(self, offer: Sequence[QueryEdit]) -> float:
        """Cross-validates the gain.

        A fold's items are judged by only those of the edits that pay their price without it.
        """
        sample = self._sample
        shown, worth = sample.hit.copy(), np.zeros(len(sample.rows))
        for parts, fold_worth in zip(self._folds, self._fold_worths, strict=True):
            merit = rule_merit(sample, offer, fold_worth, np.isin(sample.rows, parts.train))
            kept = [offer[n] for n in searches.search("forward", merit, len(offer), self._seed)]
            shown[parts.test], worth[parts.test] = sample.shown(kept)[parts.test], fold_worth[parts.test]
        return sample.f1(shown, worth) - sample.f1(sample.hit, worth)

    def _suggestion(self, offer: Sequence[QueryEdit], gain: float) -> Suggestion:
        def latest(changed: Flags) -> list[StoredItem]:
            """Returns the latest and not the best, since the examples should show what the reader would really get."""
            stored = (self._stored[row] for row in np.flatnonzero(changed).tolist())
            return sorted(stored, key=lambda one: -one.id)[:_EXAMPLES]

        hit, shown = self._sample.hit, self._sample.shown(offer)
        query = edited(self._sample.query, offer, self._sample.lists)
        return Suggestion(written(offer), query, gain, latest(shown & ~hit), latest(hit & ~shown), offer)


def _stream(app: Alertd, topic: Topic) -> tuple[list[StoredItem], float]:
    """Returns the latest items that the topic follows and older hits, and how many items a latest one stands for."""
    user, last_id = topic.user, items.next_id(app.db) - 1
    ids = [row[0] for row in samples.latest(app.db, last_id, user.hidden_sources, topic.sources, MOST_ITEMS)]
    latest: list[StoredItem] = []
    room = MOST_CHARACTERS
    while room > 0 and (piece := ids[len(latest) : len(latest) + 100]):
        found = items.by_ids(app.db, piece)
        if len(found) < len(piece):  # retention is pruning from here on
            break
        latest += [found[item_id] for item_id in piece]
        room -= sum(len(one.item.text) for one in found.values())
    if not latest:
        return [], 1
    first_id, asked = latest[-1].id, (user, topic.query, topic.language)
    hits = search(app.db, *asked, source_ids=topic.sources, before_id=last_id + 1, limit=MOST_OLDER_HITS).items
    older = [one for one in hits if one.id < first_id and not one.spam]
    return latest + older, (last_id + 1 - older[-1].id) / (last_id + 1 - first_id) if older else 1


def _folds(sample: EditSample, seed: int) -> list[Parts]:
    liked = np.zeros_like(sample.hit)
    liked[: len(sample.relevant)] = sample.relevant
    voted = sample.rows < len(sample.relevant)
    return k_folds(np.column_stack([liked, voted & ~liked, sample.hit & ~voted]), sample.rows, _FOLDS, seed)


def _worths(sample: EditSample, examples: Examples, folds: Sequence[Parts]) -> list[Scores]:
    """Estimates each item's worth by a model of all votes, and then by one without each fold's."""
    examples = replace(examples, dense=examples.dense[:, :0])  # words alone serve as well here
    left_out = [sample.rows[:0], *(parts.test[parts.test < examples.votes] for parts in folds)]
    stack = ModelStack([fit_model(examples.without_votes(rows)) for rows in left_out])
    no_dense = np.zeros((len(sample.rows), 0), np.float32)
    predictions = stack.predictions(vectorize(sample.tokens), no_dense, sample.hit[:, None].astype(int))
    return [_worth(sample, probabilities.astype(float)) for probabilities in predictions.probabilities.T]


def _worth(sample: EditSample, probabilities: Scores) -> Scores:
    # The model learns as if no unvoted miss were relevant, and only votes on misses correct that.
    voted_misses = np.count_nonzero(~sample.hit[: len(sample.relevant)])
    boost = np.where(sample.hit, _HIT_BOOST, 1 + _MISS_BOOST / (1 + voted_misses / 5))
    worth: Scores = boost * probabilities / (1 + (boost - 1) * probabilities)
    worth[worth < _NEGLIGIBLE] = 0
    worth[: len(sample.relevant)] = sample.relevant
    # Votes on misses that the reader sought out make the model see them everywhere. It is believed only
    # until the rule has missed as much as it has found.
    others = np.flatnonzero(sample.others)
    others = others[np.argsort(-worth[others], kind="stable")]
    worth[others[np.cumsum((worth * sample.weights)[others]) > worth[sample.hit].sum()]] = 0
    return worth
