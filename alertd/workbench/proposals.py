"""Finds the edits that would bring a rule nearer to what a reader wants, judged on a sample of items."""

from collections.abc import Sequence

import numpy as np

from alertd.learning.classifiers.corpus import Rows, Scores
from alertd.learning.classifiers.merits import MERITS
from alertd.learning.classifiers.searches import Merit, Subset, search
from alertd.learning.classifiers.spec import RULE
from alertd.learning.features import Flags
from alertd.query.grammar import parse
from alertd.query.matcher import Matcher
from alertd.query.rule import Rule
from alertd.query.tree import sought_terms
from alertd.query.watchlist import Lists
from alertd.text.tokens import Tokens
from alertd.workbench.edits import Operator, QueryEdit, edited
from alertd.workbench.phrases import CandidatePhrases

MOST_EDITS = 5
_SHORTLIST = 20  # of each kind of edit
_MOST_ALTERNATIVES = 3  # in one requirement
_FEWEST_LIKED, _FEWEST_DISLIKED = 2, 3  # votes that must back an edit
# A term that this share of the other items hold too is filler in any language, however well it fits the votes.
_FILLER_SHARE, _FEWEST_OTHERS = {"OR": 0.15, "AND": 0.15, "NOT": 0.3}, 50
# What a term must earn: some F1, for the bother of reading it, and some items, since luck gives any term a few.
_PRICE = 0.005
_PRICE_IN_ITEMS = {"OR": 1.5, "AND": 1.5, "NOT": 5}


class EditSample:
    """Holds the items that edits are tried on, the voted ones first.

    `weights` says how many of the stream's items each stands for.
    """

    def __init__(self, query: str, lists: Lists, tokens: Tokens, relevant: Flags, others_weight: float) -> None:
        self.query, self.lists, self.tokens, self.relevant = query, lists, tokens, relevant
        self.rows = np.arange(len(tokens.items))
        self._reach: dict[QueryEdit, Flags] = {}
        self.hit: Flags = self._match([query])[0]
        self.others = ~self.hit & (self.rows >= len(relevant))
        self.weights = np.where(self.others, others_weight, 1.0)

    def _match(self, queries: Sequence[str]) -> Flags:
        found = np.zeros((len(queries), len(self.rows)), dtype=bool)
        rules = [Rule(query, self.tokens.language, self.lists) for query in queries]
        found[Matcher(rules, self.tokens.language).pairs(self.tokens)[::-1]] = True
        return found

    def reach(self, edits: Sequence[QueryEdit]) -> list[Flags]:
        """Returns the items that each edit's terms find. An added term stays within the rule's limits."""
        if new := [edit for edit in edits if edit not in self._reach]:
            queries = [self._alone(edit) if edit.operator == "OR" else edit.clause for edit in new]
            self._reach.update(zip(new, self._match(queries), strict=True))
        return [self._reach[edit] for edit in edits]

    def _alone(self, addition: QueryEdit) -> str:
        return f"({edited(self.query, [addition], self.lists)}) {addition.clause}"

    def shown(self, edits: Sequence[QueryEdit]) -> Flags:
        """Works out what the edited rule matches, without compiling it."""
        kept, added, dropped = self.hit, np.zeros_like(self.hit), np.zeros_like(self.hit)
        for edit, found in zip(edits, self.reach(edits), strict=True):
            if edit.operator == "AND":
                kept = kept & found
            elif edit.operator == "OR":
                added = added | found
            else:
                dropped = dropped | found
        return (kept | added) & ~dropped

    def f1(self, shown: Flags, worth: Scores, counted: Flags | bool = True) -> float:
        weights = self.weights * counted
        return float(2 * (shown * weights) @ worth / (weights @ (shown + worth) + 1e-9))

    def merit(self, edits: Sequence[QueryEdit], worth: Scores, counted: Flags | bool = True) -> float:
        """Returns the edited rule's F1, less the price of its terms."""
        one_item = 1 / ((self.weights * counted) @ (self.hit + worth) + 1e-9)
        prices = (len(edit.terms) * (_PRICE + _PRICE_IN_ITEMS[edit.operator] * one_item) for edit in edits)
        return self.f1(self.shown(edits), worth, counted) - float(sum(prices))


def shortlist(sample: EditSample, worth: Scores) -> list[QueryEdit]:
    """Lists the edits that help most when made alone, best first.

    Every phrase is weighed at once, by sparse products.
    """
    phrases, hit, weights = CandidatePhrases(sample.tokens), sample.hit, sample.weights
    wanted, voted = (weights * worth).sum() + 1e-9, sample.rows < len(sample.relevant)
    sums = hit, hit * worth, ~hit * weights, ~hit * weights * worth, voted * worth, voted * hit * (1 - worth)
    hits, hits_worth, others, others_worth, liked, disliked = (values @ phrases.held for values in sums)
    shown, found = hit.sum(), worth[hit].sum()
    may_narrow = (voted * hit * (1 - worth)).sum() - disliked >= _FEWEST_DISLIKED
    share = sample.others @ phrases.held / max(sample.others.sum(), _FEWEST_OTHERS)
    share = np.tile(share[: len(share) // 2], 2)  # Filler is no better in a title.

    def best(operator: Operator, found: Scores, shown: Scores, backed: Flags) -> list[QueryEdit]:
        columns: Rows = np.flatnonzero(backed & (share <= _FILLER_SHARE[operator]))
        columns = columns[np.argsort(-(found / (shown + wanted))[columns], kind="stable")[:_SHORTLIST]]
        return [QueryEdit(operator, (phrases.written(column),)) for column in columns.tolist()]

    additions = best("OR", found + others_worth, shown + others, (liked >= _FEWEST_LIKED) & (others_worth > 0))
    exclusions = best("NOT", found - hits_worth, shown - hits, disliked >= _FEWEST_DISLIKED)
    requirements = best("AND", hits_worth, hits, (liked > _FEWEST_LIKED) & may_narrow)
    if not sought_terms(parse(sample.query, sample.lists)):  # a rule of filters alone has all that they let through
        additions = []
    sample.reach([*additions, *exclusions, *requirements])  # in one pass of the matcher
    edits = [*additions, *exclusions, *_alternatives(sample, requirements, worth)]
    return sorted(edits, key=lambda edit: -sample.merit([edit], worth))


def _alternatives(sample: EditSample, requirements: Sequence[QueryEdit], worth: Scores) -> list[QueryEdit]:
    """Requirements of one, two and three alternatives. One term alone mostly drops too much."""
    reach = {
        edit.terms[0]: found & sample.hit for edit, found in zip(requirements, sample.reach(requirements), strict=True)
    }
    grown, kept = [QueryEdit("AND", ())], np.zeros_like(sample.hit)
    while reach and len(grown) <= _MOST_ALTERNATIVES:
        gains = {term: sample.f1(kept | found, worth) for term, found in reach.items()}
        term = max(gains, key=gains.__getitem__)
        kept = kept | reach[term]
        reach = {other: found for other, found in reach.items() if (found & ~kept).any()}  # The rest add nothing.
        grown.append(QueryEdit("AND", (*grown[-1].terms, term)))
    return grown[1:]


def rule_merit(sample: EditSample, edits: Sequence[QueryEdit], worth: Scores, counted: Flags | bool = True) -> Merit:
    """Returns a merit that scores a subset of the edits by the edited rule itself."""
    return lambda subset: sample.merit([edits[n] for n in subset], worth, counted)


def _term_merit(scorer: str, sample: EditSample, edits: Sequence[QueryEdit], worth: Scores, seed: int) -> Merit:
    """Returns one of `evaluate`'s scorers.

    Its terms are the changes that the edits make, and always the rule as it is.
    """
    present = np.column_stack([*(sample.shown([edit]) != sample.hit for edit in edits), sample.hit])
    rows = np.flatnonzero(present.any(axis=1) | (sample.rows < len(sample.relevant)))
    merit = MERITS[scorer](present[rows], np.unique(worth[rows] > 0.5, return_inverse=True)[1], seed)
    return lambda subset: merit(subset | {len(edits)})


def choose(
    sample: EditSample, edits: Sequence[QueryEdit], worth: Scores, scorer: str, method: str, seed: int
) -> list[QueryEdit]:
    """Chooses the few edits that do best together."""
    merit = rule_merit(sample, edits, worth) if scorer == RULE else _term_merit(scorer, sample, edits, worth, seed)

    def of_few(subset: Subset) -> float:
        return merit(subset) if len(subset) <= MOST_EDITS else -len(subset)

    return [edits[n] for n in search(method, of_few, len(edits), seed)]
