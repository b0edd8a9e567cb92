"""Both errors of story grouping, on labelled pairs of Reuters-21578 stories.

    python benchmarks/stories.py CORPUS.jsonl.gz

The corpus is JSON Lines with `id`, `title`, `text` and `date`. docs/digests.md says how the pairs were chosen.
"""

import argparse
import csv
import gzip
import json
import time
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from alertd.domain.item import Item, StoredItem
from alertd.learning.stories import group
from alertd.learning.story_sketch import sketch

PAIRS = Path(__file__).with_name("story_pairs.csv")


def read_corpus(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return {str(row["id"]): row for row in map(json.loads, lines)}


def stored(row, source):
    published = datetime.fromisoformat(row["date"]).replace(tzinfo=UTC)
    item = Item(f"https://source{source}.example/{row['id']}", row["title"], row["text"], published=published)
    return StoredItem(int(row["id"]), source, item, published.timestamp())


def merged(first, second, sources):
    stories = group(sketch([stored(first, 1), stored(second, sources)], "en"))
    return len(set(stories.values())) == 1


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    corpus = read_corpus(parser.parse_args().corpus)
    with PAIRS.open(encoding="utf-8", newline="") as file:
        pairs = list(csv.DictReader(file))
    for part in dict.fromkeys(pair["part"] for pair in pairs):
        own = [pair for pair in pairs if pair["part"] == part]
        totals = Counter(pair["label"] for pair in own)
        for sources in (2, 1):
            merges = Counter(p["label"] for p in own if merged(corpus[p["first"]], corpus[p["second"]], sources))
            figures = {label: {"merged": merges[label], "of": totals[label]} for label in sorted(totals)}
            print(json.dumps({"part": part, "sources": sources, **figures}))
    started = time.process_time()
    stories = group(sketch([stored(row, 1) for row in corpus.values()], "en"))
    seconds = round(time.process_time() - started, 1)
    print(json.dumps({"items": len(stories), "stories": len(set(stories.values())), "cpu_seconds": seconds}))


if __name__ == "__main__":
    main()
