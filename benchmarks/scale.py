"""From `ingest` to committed decisions, the quick commands, and editing one topic, in a large organisation.

python benchmarks/scale.py CORPUS.jsonl.gz [--topics 10000] [--learned 1000] [--stored 10000] [--vectors]
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import count, islice
from pathlib import Path

from corpus import endless, make_queries, read_items
from organisation import teach, write_config

from alertd import Alertd
from alertd.app.edit_config import editing

TAUGHT_ON = 10_000
MEASURED = 3000
WORDS_ALONE = '[learning]\nembeddings = "none"'


def seconds(work) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def ingest_rate(app: Alertd, stream, items: int, at_once: int) -> float:
    def run():
        batches = [list(islice(stream, at_once)) for _ in range(items // at_once)]
        return items / seconds(lambda: [app.ingest(batch, source="wire") for batch in batches])

    return statistics.median(run() for _ in range(3))


def command_seconds(config: Path, *arguments: object) -> float:
    command = [sys.executable, "-m", "alertd", "--config", config, *map(str, arguments)]
    return statistics.median(
        seconds(lambda: subprocess.run(command, check=True, capture_output=True)) for _ in range(5)
    )


def commands(config: Path, prefix: str, topic: str) -> dict[str, float]:
    """A vote on an item with no decision must first ask the topic's model what it would have said."""
    listing = subprocess.check_output([sys.executable, "-m", "alertd", "--config", config, "alerts", topic, "--json"])
    decided = {json.loads(line)["item_id"] for line in listing.splitlines()}
    undecided = next(number for number in count(1) if number not in decided)
    return {
        f"{prefix}_status_s": command_seconds(config, "status"),
        f"{prefix}_vote_s": command_seconds(config, "vote", topic, min(decided), "yes"),
        f"{prefix}_vote_without_decision_s": command_seconds(config, "vote", topic, undecided, "yes"),
    }


def edit_one_topic(app: Alertd, stream) -> None:
    with editing(app) as edit:
        edit.set(("users", "u0", "topics", "t0", "query"), "an edited query")
    app.ingest(islice(stream, 1), source="wire")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--topics", type=int, default=10_000)
    parser.add_argument("--learned", type=int, default=1000)
    parser.add_argument("--stored", type=int, default=TAUGHT_ON, help="items in the database before measuring")
    parser.add_argument("--vectors", action="store_true", help="use the default sentence vectors, not words alone")
    options = parser.parse_args()
    items = read_items(options.corpus)
    stream, result = endless(items), {}

    with tempfile.TemporaryDirectory() as folder:
        starter = Path(folder, "starter", "config.toml")
        for step in ("init", "poll"):
            subprocess.run([sys.executable, "-m", "alertd", "--config", starter, step], check=True, capture_output=True)
        result["help_s"] = command_seconds(starter, "--help")
        result |= commands(starter, "starter", "you/gold")

        config = write_config(Path(folder), make_queries(items, options.topics), "" if options.vectors else WORDS_ALONE)
        with Alertd.open(config) as app:
            first = min(options.stored, TAUGHT_ON)
            made = teach(app, stream, first, options.learned)
            result["decisions_per_item"], busy = len(made) / first, f"{made[0].user}/{made[0].topic}"
            del made
            result["fit_all_s"] = seconds(lambda: app.ingest(islice(stream, 1), source="wire"))
            for _ in range(first, options.stored, 1000):
                app.ingest(islice(stream, 1000), source="wire")
            for at_once, number in ((MEASURED, MEASURED), (50, 1000), (1, 100)):
                result[f"items_per_s_in_batches_of_{at_once}"] = ingest_rate(app, stream, number, at_once)
            result["edit_one_topic_s"] = seconds(lambda: edit_one_topic(app, stream))
        result |= commands(config, "large", busy)
        result["database_mb"] = Path(folder, "data", "alertd.db").stat().st_size / 2**20
    result["peak_mb_with_corpus"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(json.dumps({name: round(value, 2) for name, value in result.items()}))


if __name__ == "__main__":
    main()
