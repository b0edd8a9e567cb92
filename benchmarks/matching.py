"""Matching speed, from raw text to query positions, by processor time on items not seen before. Prints JSON Lines.

python benchmarks/matching.py CORPUS                                  beside SQLite FTS5 and tantivy, then hard cases
python benchmarks/matching.py CORPUS --queries 1000000 --only alone   alertd alone, with its peak memory
python benchmarks/matching.py CORPUS --language ru --only alone       a corpus in another language
"""

import argparse
import json
import random
import re
import resource
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from corpus import Vocabulary, read_items

from alertd import Item, Matcher

RUN = 2000
BATCH_SIZES = (RUN, 50, 1)
HARD_SHAPES = {
    "common words": {"{common} {rare}": 1, "({common} OR {usual}) {a} {b}": 1, '"{common} {usual} {a}"': 1},
    "NEAR": {"{a} NEAR/5 {b}": 2, "{common} NEAR/3 ({rare} OR {other})": 1},
    "filters": {"{a} site:{b}.example": 1, "{rare} -url:/{other}/": 1},
}


def timed(work: Callable[[], object]) -> tuple[object, float]:
    started = time.process_time()
    return work(), time.process_time() - started


def rate(match: Callable, items: Sequence[Item], batch: int = RUN) -> int:
    """Items a second: the median of three runs, after one that warms up."""
    size = min(RUN, len(items) // 4)

    def run(fresh: Sequence[Item]) -> None:
        for start in range(0, size, batch):
            match(fresh[start : start + batch])

    seconds = [timed(lambda n=n: run(items[n * size : (n + 1) * size]))[1] for n in range(4)]
    return round(size / statistics.median(seconds[1:]))


def measure(case: str, queries: list[str], items: Sequence[Item], language: str, batch: int = RUN) -> dict:
    matcher, seconds = timed(lambda: Matcher(queries, language))
    speed = rate(matcher.match, items, batch)
    hits = statistics.mean(map(len, matcher.match(items[:200])))
    figures = {"register_seconds": round(seconds, 2), "items_per_second": speed, "matches_per_item": round(hits, 1)}
    return {"case": case, "queries": len(queries), "batch": batch, **figures}


def alone(queries: list[str], items: Sequence[Item], language: str) -> Iterator[dict]:
    result = measure("alone", queries, items, language)
    yield result | {"peak_megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024}


def beside_peers(queries: list[str], items: Sequence[Item], language: str) -> Iterator[dict]:
    from peers import fts5, tantivy_engine

    def bare(text: str) -> str:
        """Leaves out words that mix letters and digits, which alertd reads as a name and its version."""
        return " ".join(word for word in re.findall("[a-z0-9]+", text.lower()) if word.isalpha() or word.isdigit())

    plain = [replace(item, title=bare(item.title), text=bare(item.text)) for item in items[-500:]]
    if Matcher(queries, "none").match(plain) != list(map(sorted, fts5(queries)(plain))):
        sys.exit("On plain words with no stemming, alertd and FTS5 disagree.")
    peers = {name: rate(peer(queries), items) for name, peer in (("FTS5", fts5), ("tantivy", tantivy_engine))}
    for name, speed in peers.items():
        yield {"case": name, "queries": len(queries), "batch": RUN, "items_per_second": speed}
    for place, batch in enumerate(BATCH_SIZES):
        # Other items for each size where the corpus has enough, since words once seen are quicker.
        start = place * len(items) // len(BATCH_SIZES)
        result = measure("alertd", queries, [*items[start:], *items[:start]], language, batch)
        yield result | {"times_best_peer": round(result["items_per_second"] / max(peers.values()), 2)}


def hard_cases(queries: list[str], items: Sequence[Item], language: str, vocabulary: Vocabulary) -> Iterator[dict]:
    for case, shapes in HARD_SHAPES.items():
        yield measure(case, vocabulary.queries(len(queries), shapes=shapes), items, language)
    words = random.Random(0).choices(vocabulary.rare, k=10_000)
    halves = (" OR ".join(part)[:10_000].rpartition(" OR ")[0] for part in (words[::2], words[1::2]))
    yield measure("a 20,000-character query", ["({}) NEAR/20 ({})".format(*halves)], items, language)
    groups = (items[start : start + 50] for start in range(0, len(items) - 50, 50))
    long = [replace(group[0], text="\n".join(item.text for item in group)) for group in groups]
    yield measure("articles 50 times as long", queries, long, language)
    matcher = Matcher(queries, language)
    seconds = [timed(lambda query=query: matcher.add([query]))[1] for query in vocabulary.queries(300, seed=1)]
    figures = {"median_ms": round(1000 * statistics.median(seconds), 1), "most_ms": round(1000 * max(seconds), 1)}
    yield {"case": "adding one query, 300 times", **figures, "items_per_second_after": rate(matcher.match, items)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--queries", type=int, default=100_000)
    parser.add_argument("--language", default="en")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=["peers", "hard", "alone"])
    options = parser.parse_args()
    items = read_items(options.corpus, options.seed)
    vocabulary = Vocabulary(items, "" if options.language in ("zh", "ja") else " ")
    given = vocabulary.queries(options.queries, options.seed), items, options.language
    parts = {"peers": beside_peers(*given), "hard": hard_cases(*given, vocabulary), "alone": alone(*given)}
    for part in [options.only] if options.only else ["peers", "hard"]:
        for result in parts[part]:
            print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
