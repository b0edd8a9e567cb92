"""Measures each of the learner's mechanisms by leaving it out.

python benchmarks/ablation.py CORPORA benchmarks/topics/{reuters,ohsumed}.toml [--only lsa silence] [--seeds 0 1]

The readers are those of filtering.py. To be quick, it keeps the stream in memory and refits a topic only
when the stream has doubled, so its F1 is a little lower. It prints what F1 loses without each mechanism, by reader.
"""

import argparse
import json
import math
import random
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from statistics import mean, stdev

import numpy as np
from filtering import HABITS, ROUND, Reader, load_stream, new_readers, rule_hits

from alertd import Item
from alertd.deciding.sentence_models import DEFAULT_MODELS
from alertd.deciding.sentences import opening
from alertd.deciding.silence import read_clicks
from alertd.deciding.streams import SCATTER
from alertd.deciding.trainer import one_thread
from alertd.jobs.embedding import embed
from alertd.learning.encoding import Encoding
from alertd.learning.examples import Clicks, Examples, Origin
from alertd.learning.features import vectorize
from alertd.learning.lsa import fit_lsa
from alertd.learning.model import fit_model
from alertd.learning.recipe import RECIPE
from alertd.learning.stack import ModelStack
from alertd.query.rule import Rule
from alertd.store.showings import Showing
from alertd.text.tokens import tokenize

VOTERS, ONE_WAY, NONE = ("steady", "brief"), ("no-only", "yes-only"), (0, 0)
# Each mechanism has the readers whom it concerns, and the recipe's values that turn it off.
MECHANISMS = {
    "silence": (ONE_WAY, {"silent_per_sitting": 0}),
    "sentence vectors": (VOTERS, {"headline_sentence": 0, "full_text_sentence": 0}),
    "lsa": (VOTERS, {"lsa_length": 0}),
    "pieces": (VOTERS, {"piece_weight": 0}),
    "hits as examples": (("brief", "no-only"), {"hits_weight": 1e-6}),
    "stretch": (VOTERS, {"stretch": 0}),
    "query words": (VOTERS, {"query_weight": 1e-6, "emphasis": 0, "emphasis_spread": 0}),
    "likeness": (VOTERS, {"likeness_spread": 0}),
    "signs in the rule": (VOTERS, {"per_hit_rate": NONE, "per_query_term": NONE, "per_brevity": NONE}),
    "signs in the scores": (VOTERS, {"per_lookalike": NONE, "per_skew": NONE, "per_distinctness": NONE}),
    "taught misses": (("examples",), {"per_taught_miss": NONE}),
    "caution": (("examples", "brief"), {"caution": 0}),
    "flood limit": (("examples", "no-only"), {"flood": 1e6}),
    "least hit base": (("brief", "no-only"), {"least_hit_base": -99}),
    "wider asks": (("steady",), {"asking": 0}),
    "forgetting": (("steady",), {"half_life": math.inf, "change_of_mind": 10**6}),
}


class Stream:
    """A corpus with its features. Its queries follow as further items."""

    def __init__(self, path: Path, corpora: Path) -> None:
        self.spec = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        items, self.labels = load_stream(self.spec, corpora)
        language, self.length = self.spec["language"], len(items)
        self.hits = rule_hits(self.spec, items)
        self.terms = [Rule(query, language).terms for query in self.spec["topics"].values()]
        for terms in self.terms:
            items.append(Item(title=", ".join(" ".join(slot.word.written for slot in one.slots) for one in terms)))
        self._tokens, self._model = tokenize(items, language), DEFAULT_MODELS.get(language, "")
        self._sentences = embed(self._model, list(map(opening, items))) if self._model else []
        self.vectors, self._lsa = cache(self._vectors), cache(self._fit_lsa)

    def _vectors(self, piece_weight: float):
        return vectorize(self._tokens)

    def _fit_lsa(self, end: int, piece_weight: float):
        return fit_lsa(self.vectors(piece_weight)[max(0, end - RECIPE.stream_items) : end]) if end else None

    def dense(self, end: int) -> np.ndarray:
        encoding = Encoding(self.spec["language"], self._model, None, self._lsa(end, RECIPE.piece_weight))
        return encoding.dense(self.vectors(RECIPE.piece_weight), self._sentences)


class Run:
    """One reader of one topic."""

    def __init__(self, stream: Stream, number: int, reader: Reader, seed: int) -> None:
        self.stream, self.number, self.reader, self.chance = stream, number, reader, random.Random(f"{seed} {number}")
        self.hit = np.isin(np.arange(stream.length + len(stream.terms)), list(stream.hits[number]))
        self.hit[stream.length :] = True
        self.labels: dict[int, int] = {}
        self.shown: list[Showing] = []

    def examples(self, end: int, dense: np.ndarray, elsewhere: list[int]) -> Examples:
        hits = np.flatnonzero(self.hit[:end])[-RECIPE.most_hits :]
        recent = np.arange(max(0, end - RECIPE.stream_items, hits[0] if len(hits) == RECIPE.most_hits else 0), end)
        others = recent[~self.hit[recent]]
        sample = np.append(hits, others[np.argsort(others * SCATTER % 2**32)[: RECIPE.most_background]])
        clicks = read_clicks(self.shown, self.labels, dict.fromkeys(self.labels, 0))
        voted, silent, taught = (
            list(self.labels),
            [one.item_id for one in clicks if not one.label],
            self.reader.examples,
        )
        rest = np.setdiff1d(sample, voted + silent + taught)
        parts = voted, silent, rest, taught, [self.stream.length + self.number]
        ids, sizes = np.concatenate(parts).astype(int), list(map(len, parts))
        origins = np.repeat([Origin.VOTE, Origin.SILENCE, Origin.STREAM, Origin.TAUGHT, Origin.QUERY], sizes)
        labels = np.repeat([0, 0, 0, 1, 1], sizes)
        labels[: len(voted)] = list(self.labels.values())
        weights = np.repeat(np.float32([1, 1, 1, 1, RECIPE.query_weight]), sizes)
        rows = {item: row for row, item in enumerate(voted + silent)}
        later = len(voted) - np.searchsorted(sorted(voted), list(rows), "right")
        weights[: len(rows)] = 0.5 ** (later / RECIPE.half_life)
        table = np.array([(rows[item], 0, *rest) for item, *rest in clicks], float).reshape(-1, 5).T
        return Examples(
            *(self.stream.vectors(RECIPE.piece_weight)[ids], dense[ids], origins, self.hit[ids].astype(int)),
            *(labels, weights, np.isin(ids, sample), Clicks(*table[:4].astype(int), table[4], np.array([elsewhere]))),
            *((self.hit[recent].sum() + 0.5) / (len(recent) + 1), len(self.stream.terms[self.number])),
        )

    def read(self, start: int, probabilities: np.ndarray, alert: np.ndarray, ask: np.ndarray) -> None:
        for first in range(0, len(alert), ROUND):
            part = slice(first, first + ROUND)
            seen, asked = alert[part].copy(), ask[part] & ~alert[part]
            seen[np.argmax(probabilities[part] * asked)] |= asked.any()
            items = [
                item for item in (np.flatnonzero(seen) + start + first).tolist() if item not in self.reader.examples
            ]
            self.shown += [Showing(item, start + first, 0) for item in items]
            self.labels |= {item: 2 * yes - 1 for item, yes in self.reader.read(items, 3, 0, self.chance).items()}


def replay(stream: Stream, habits: list[str], seed: int) -> dict[str, list[tuple[float, float]]]:
    """Returns for each habit and topic the learned F1 and the rule's."""
    runs = {
        name: [
            Run(stream, *each, seed)
            for each in enumerate(new_readers(stream.spec, stream.labels, HABITS[name], seed).values())
        ]
        for name in habits
    }
    start = 0
    while start < stream.length:
        part = slice(start, min(max(2 * start, ROUND), stream.length))
        dense, terms = stream.dense(start), stream.vectors(RECIPE.piece_weight)[part]
        for own in runs.values():
            cast = [label for run in own for label in run.labels.values()]
            share = min(1, RECIPE.most_votes / max(len(cast), 1))
            for run in own:
                hit = run.hit[part]
                if start and (run.labels or run.reader.examples):
                    elsewhere = [int(cast.count(label) * share) for label in (1, -1)]
                    stack = ModelStack([fit_model(run.examples(start, dense, elsewhere))])
                    predictions = stack.predictions(terms, dense[part], hit[:, None].astype(int))
                    run.read(start, *(column.ravel() for column in predictions[1:]))
                else:
                    run.read(start, hit, hit, hit)
        start = part.stop
    return {
        name: [(run.reader.f1(), replace(run.reader, shown=stream.hits[run.number]).f1()) for run in own]
        for name, own in runs.items()
    }


@contextmanager
def recipe_with(values: dict) -> Iterator[None]:
    def put(values: dict) -> None:
        for name, value in values.items():
            object.__setattr__(RECIPE, name, value)

    before = asdict(RECIPE)
    put(values)
    try:
        yield
    finally:
        put(before)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("topics", type=Path, nargs="+")
    parser.add_argument("--only", nargs="+", choices=MECHANISMS, default=list(MECHANISMS))
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    options = parser.parse_args()
    streams = [Stream(path, options.corpora) for path in options.topics]

    def results(habits: list[str]) -> dict[str, list[np.ndarray]]:
        by_run = [replay(stream, habits, seed) for stream in streams for seed in options.seeds]
        return {name: [np.array(run[name]) for run in by_run] for name in habits}

    whole = results(sorted({name for mechanism in options.only for name in MECHANISMS[mechanism][0]}))
    for mechanism in options.only:
        habits, values = MECHANISMS[mechanism]
        with recipe_with(values):
            without = results(habits)
        for name in habits:
            losses = [(one - other)[:, 0].mean() for one, other in zip(whole[name], without[name], strict=True)]
            worst = [min((run[:, 0] - run[:, 1]).min() for run in side[name]) for side in (whole, without)]
            figures = mean(losses), stdev(losses) / len(losses) ** 0.5 if losses[1:] else 0, max(losses), *worst
            names = "earns", "standard_error", "earns_at_most", "worst_change", "worst_change_without"
            row = {key: round(float(figure), 3) for key, figure in zip(names, figures, strict=True)}
            print(json.dumps({"mechanism": mechanism, "reader": name} | row), flush=True)


if __name__ == "__main__":
    with one_thread():
        main()
