"""Times `teach` with many examples, and the intake with the default sentence vectors. Times are processor time.

python benchmarks/teaching.py CORPUS.jsonl.gz [--examples 1000] [--items 2000] [--topics 15] [--headlines]
"""

import argparse
import json
import random
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from io import BytesIO
from itertools import islice
from pathlib import Path

from corpus import Vocabulary, read_items
from organisation import teach, write_config

from alertd import Alertd, Item
from alertd.app.teaching.handing_in import teach_from

POLL = 50  # items in a call
STORED = 2000


def seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return round(time.process_time() - started, 3)


def as_bibtex(items: list[Item]) -> BytesIO:
    def braced(text: str) -> str:
        return "{" + " ".join(text.translate(dict.fromkeys(map(ord, "{}\\@"))).split()) + "}"

    entries = (
        f"@article{{e{n}, title={braced(one.title)}, abstract={braced(one.text)}}}" for n, one in enumerate(items)
    )
    return BytesIO("\n".join(entries).encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--examples", type=int, default=1000)
    parser.add_argument("--items", type=int, default=2000)
    parser.add_argument("--topics", type=int, default=15, help="that have learned from votes")
    parser.add_argument("--headlines", action="store_true", help="leave out the items' text")
    options = parser.parse_args()
    items = read_items(options.corpus)
    items = [replace(item, text="") for item in items if item.title] if options.headlines else items
    items = items[: STORED + options.items + POLL + options.examples]
    queries = random.Random(0).sample(Vocabulary(items[:STORED]).middling, 10 * options.topics)
    stream, figures = iter(items), {}
    with tempfile.TemporaryDirectory() as folder, Alertd.open(write_config(Path(folder), queries)) as app:
        teach(app, stream, STORED, options.topics)
        figures["first_fits_s"] = seconds(app.decider.refit)
        polls = [list(islice(stream, POLL)) for _ in range(options.items // POLL)]
        started = time.perf_counter()
        figures["items_a_second"] = round(options.items / seconds(lambda: [app.ingest(one, "wire") for one in polls]))
        figures["items_a_second_by_the_clock"] = round(options.items / (time.perf_counter() - started))
        examples, topic = list(islice(stream, options.examples)), app.roster.topic("u0", "t1")
        figures["teach_s"] = seconds(lambda: app.teach("u0", "t0", examples))
        figures["next_poll_s"] = seconds(lambda: app.ingest(islice(stream, POLL), "wire"))
        file = as_bibtex(examples)
        figures["teach_bibtex_s"] = seconds(lambda: teach_from(app, topic, [("", file)], True, on_site=False))
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
