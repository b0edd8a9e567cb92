"""How long indexing and searching take in a large database. Prints JSON Lines.

python benchmarks/search.py CORPUS [--items 500000] [--directory DIR]    DIR keeps the database for another run
"""

import argparse
import json
import statistics
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from corpus import SHAPES, Vocabulary, endless, read_items

from alertd import Alertd, Item
from alertd.domain.item import StoredItem
from alertd.polling.admission import BATCH_SIZE
from alertd.store import items
from alertd.text.batch import Batch
from alertd.workspace.indexing import Indexer
from alertd.workspace.search import search

CONFIG = '[sources.wire]\n[users.ana]\nemail = "ana@example.org"\n[users.ana.topics.gold]\nquery = "gold"\n'
HARD_SHAPES = [
    "{common}",
    "{common} {usual}",
    '"{common} {usual}"',
    '"{common} * {usual}"',
    "{common} NEAR/2 {middling}",
    "{common} -{usual} -the",
    "{common} site:site7.example",
    "{middling} -site:example",
    "{middling} url:/blog/",
    "url:{rare}",
    "{common} url:{rare}",
    "{common} lang:de",
    "co* {middling}",
    "{common}*",
    "case:{middling}",
]


def fill(app: Alertd, stream: Iterator[Item], wanted: int) -> dict:
    source, seconds, added = app.roster.source("wire"), 0.0, 0
    while (first := items.next_id(app.db)) <= wanted:
        new = enumerate(islice(stream, min(BATCH_SIZE, wanted + 1 - first)), first)
        batch = Batch([StoredItem(id, source.id, item, time.time()) for id, item in new])
        batch.tokens("en")  # the matcher has these made anyway
        with app.db.write():
            items.add(app.db, batch.stored)
        started = time.process_time()
        write = Indexer(app.db).prepare(batch)
        with app.db.write():
            write()
        seconds, added = seconds + time.process_time() - started, added + len(batch.stored)
    cost = {"microseconds_per_item": round(1e6 * seconds / added)} if added else {}
    return {"case": "indexing", "items": wanted, "database_megabytes": app.db.path.stat().st_size >> 20, **cost}


def summary(case: str, runs: list[tuple[float, bool]]) -> dict:
    times = [1000 * seconds for seconds, _ in runs]
    figures = {
        "median_ms": statistics.median(times),
        "p95_ms": statistics.quantiles(times, n=20, method="inclusive")[-1],
    }
    return {"case": case, **{k: round(v) for k, v in figures.items()}, "stopped_early": sum(cut for _, cut in runs)}


def timed_search(app: Alertd, query: str) -> tuple[float, bool]:
    started = time.perf_counter()
    found = search(app.db, app.roster.user("ana"), query, "en", limit=50)
    return time.perf_counter() - started, len(found.items) < 50 and not found.complete


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--items", type=int, default=500_000)
    parser.add_argument("--directory", type=Path)
    options = parser.parse_args()
    corpus = read_items(options.corpus)
    vocabulary, every = Vocabulary(corpus), []
    with tempfile.TemporaryDirectory() as scratch:
        config = Path(options.directory or scratch) / "config.toml"
        config.parent.mkdir(parents=True, exist_ok=True)
        config.write_text(CONFIG)
        with Alertd.open(config) as app:
            print(json.dumps(fill(app, endless(corpus), options.items)), flush=True)
            for shape in [*SHAPES, *HARD_SHAPES]:
                runs = [timed_search(app, query) for query in vocabulary.queries(20, shapes={shape: 1})]
                print(json.dumps(summary(shape, runs)), flush=True)
                every += runs
    print(json.dumps(summary(f"all {len(every)} searches", every)))


if __name__ == "__main__":
    main()
