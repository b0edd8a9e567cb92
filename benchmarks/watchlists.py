"""What a long watchlist costs: intake with it and with a list of one name, and opening, searching and explaining.

    python benchmarks/watchlists.py CORPUS.jsonl.gz [--names 10000]

Names are made of the corpus's capitalised words, so that their first words are often met. Times are CPU time.
"""

import argparse
import json
import random
import re
import tempfile
import time
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

from corpus import endless, make_queries, read_items

from alertd import Alertd
from alertd.delivery.reasons import reason
from alertd.workspace.search import search

TOPICS, BATCH, BATCHES = 15, 50, 60


def timed(work):
    started = time.process_time()
    result = work()
    return time.process_time() - started, result


def make_names(items, count):
    words = sorted({word for item in items[:5000] for word in re.findall(r"\b[A-Z][a-z]{3,}\b", item.text)})
    rng = random.Random(0)
    return ["Exxon", *(" ".join(rng.sample(words, rng.choice([2, 2, 3]))) for _ in range(count - 1))]


def write_config(folder, queries, names):
    folder.mkdir()
    (folder / "names.csv").write_text("\n".join(["Name", *names]), encoding="utf-8")
    lines = ["[learning]", 'embeddings = "none"', "[sources.wire]", "[lists]", 'firms = { file = "names.csv" }']
    lines += ["[users.ana]", 'email = "ana@example.org"', 'topics.firms.query = "list:firms"']
    lines += [f"topics.t{number}.query = {json.dumps(query)}" for number, query in enumerate(queries)]
    (folder / "config.toml").write_text("\n".join(lines), encoding="utf-8")
    return folder / "config.toml"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--names", type=int, default=10_000)
    options = parser.parse_args()
    items = read_items(options.corpus)
    names, queries, stream = make_names(items, options.names), make_queries(items, TOPICS), endless(items)
    result, first = {}, list(islice(stream, BATCH))
    with tempfile.TemporaryDirectory() as folder, ExitStack() as running:
        short = running.enter_context(Alertd.open(write_config(Path(folder, "short"), queries, names[:1])))
        short.ingest(first, "wire")
        config = write_config(Path(folder, "long"), queries, names)
        result["open_s"], long = timed(lambda: running.enter_context(Alertd.open(config)))
        result["first_ingest_s"], _ = timed(lambda: long.ingest(first, "wire"))
        seconds = {short: 0.0, long: 0.0}
        for number in range(BATCHES):
            batch = list(islice(stream, BATCH))
            for app in (short, long) if number % 2 else (long, short):  # The first one tokenises for both.
                seconds[app] += timed(lambda app=app, batch=batch: app.ingest(batch, "wire"))[0]
        result["intake_ratio"] = seconds[long] / seconds[short]
        topic = long.roster.topic("ana", "firms")
        result["search_s"], found = timed(lambda: search(long.db, topic.user, topic.query, topic.language))
        judged = list(zip(found.items, long.decider.assess(topic, found.items), strict=True))
        result["reason_ms"] = 1000 * timed(lambda: [reason(topic, s.item, a) for s, a in judged])[0] / len(judged)
    print(json.dumps({name: round(value, 3) for name, value in result.items()}))


if __name__ == "__main__":
    main()
