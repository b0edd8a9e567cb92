"""Digests a second, from waiting alerts to a local SMTP server; the idle tick; one very large digest; and what
followers add to a shared topic.

    python benchmarks/digests.py CORPUS.jsonl.gz

The corpus is JSON Lines of English articles with `title` and `text`. Topics ask for its rarer words.
"""

import argparse
import asyncio
import gzip
import json
import multiprocessing
import random
import re
import socket
import statistics
import tempfile
import threading
import time
from collections import Counter
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from aiosmtpd.smtp import SMTP

from alertd import Alertd, Item
from alertd.delivery.overview import waiting_alerts

TOPICS_PER_USER = 10
ITEMS = 5000


class Sink:
    def __init__(self, sizes):
        self.sizes = sizes

    async def handle_DATA(self, server, session, envelope):
        self.sizes.value += len(envelope.original_content)
        return "250 OK"


async def listen(listener, sizes):
    server = await asyncio.get_running_loop().create_server(lambda: SMTP(Sink(sizes), hostname="sink"), sock=listener)
    await server.serve_forever()


def serve(listener, sizes):
    asyncio.run(listen(listener, sizes))


@contextmanager
def smtp_sink():
    """In a process of its own. Yields its port, and a count of the bytes that it has taken."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        sizes = multiprocessing.Value("q", 0)
        process = multiprocessing.Process(target=serve, args=(listener, sizes), daemon=True)
        process.start()
        try:
            yield listener.getsockname()[1], sizes
        finally:
            process.terminate()


def read_items(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        rows = islice((row for row in map(json.loads, lines) if row["text"]), ITEMS)
        return [
            Item(f"https://news{n % 20}.example/story/{n}", row["title"], row["text"]) for n, row in enumerate(rows)
        ]


@contextmanager
def opened(port, queries_by_user, followers=0):
    lines = ["[sources.wire]", "[smtp]", 'host = "127.0.0.1"', f"port = {port}", 'security = "none"']
    for user, queries in enumerate(queries_by_user):
        lines += [f"[users.u{user}]", f'email = "u{user}@example.org"', 'digest = "instant"']
        lines += [f"topics.t{number}.query = '{query}'" for number, query in enumerate(queries)]
        lines += ['topics.t0.shared_with = "everyone"'] * bool(followers)
    for user in range(followers):
        lines += [f"[users.f{user}]", f'email = "f{user}@example.org"', 'topics.t0.follows = "u0/t0"']
    with tempfile.TemporaryDirectory() as folder:
        (config := Path(folder) / "config.toml").write_text("\n".join(lines), encoding="utf-8")
        with Alertd.open(config) as app:
            app.sender.send_due()
            yield app


def many_digests(items, users, busy_topics, port, sizes):
    """Each busy topic has about four alerts."""
    items, chance = items[:1500], random.Random(0)
    counts = Counter(word for item in items for word in set(re.findall(r"[a-z]{5,}", item.text.lower())))
    words = sorted(word for word, count in counts.items() if 3 <= count <= 6)
    queries = [
        [
            f'"{chance.choice(words) if n < busy_topics else f"absent{user}x{n}"}" OR unheard{n}'
            for n in range(TOPICS_PER_USER)
        ]
        for user in range(users)
    ]
    with opened(port, queries) as app:
        app.ingest(items, "wire")
        sizes.value = 0
        alerts, started, cpu = sum(waiting_alerts(app).values()), time.perf_counter(), time.process_time()
        sent = len(app.sender.send_due().delivered)
        seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
        return {
            "topics": users * TOPICS_PER_USER,
            "digests": sent,
            "alerts_per_digest": round(alerts / sent, 1),
            "kilobytes_per_digest": round(sizes.value / sent / 1000),
            "digests_per_second": round(sent / seconds),
            "digests_per_cpu_second": round(sent / cpu),
            "idle_tick_ms": round(1000 * statistics.median(timed(app.sender.send_due) for _ in range(200)), 3),
        }


def one_large_digest(items, port):
    with opened(port, [["said OR vs OR the"]]) as app:
        first = app.ingest(items, "wire")[0]
        alerts, waits = sum(waiting_alerts(app).values()), []
        sender = threading.Thread(target=app.sender.send_due)
        started, cpu = time.perf_counter(), time.process_time()
        sender.start()
        while sender.is_alive():
            waits.append(timed(lambda: app.vote(first.user, first.topic, first.item_id, len(waits) % 2 == 0)))
            sender.join(0.02)
        return {
            "alerts_in_one_topic": alerts,
            "seconds": round(time.perf_counter() - started, 2),
            "cpu_seconds": round(time.process_time() - cpu, 2),
            "vote_p95_ms": round(1000 * sorted(waits)[len(waits) * 95 // 100]),
            "slowest_vote_ms": round(1000 * max(waits)),
        }


def shared_topic(items, followers, port):
    """The readers cast 100 votes between them, for stories about oil. All times are CPU seconds."""
    with opened(port, [["oil OR gas"]], followers) as app:
        readers, half = list(app.roster.subscriptions.values()), len(items) // 2
        for number, one in enumerate(app.ingest(items[:half], "wire")[:100]):
            reader = readers[number % len(readers)]
            app.vote(reader.user.name, reader.name, one.item_id, "oil" in one.title.lower())
        fit = cpu_timed(lambda: app.decider.refresh(readers[0].topic))
        intake = cpu_timed(lambda: app.ingest(items[half:], "wire"))
        alerts = waiting_alerts(app)[readers[0].id]
        return {
            "followers": followers,
            "fit_seconds": round(fit, 2),
            "items": len(items) - half,
            "intake_seconds": round(intake, 2),
            "alerts_per_digest": alerts,
            "seconds_per_digest": round(cpu_timed(app.sender.send_now) / len(readers), 3),
        }


def cpu_timed(work):
    started = time.process_time()
    work()
    return time.process_time() - started


def timed(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--users", type=int, default=1000)
    parser.add_argument("--shared", action="store_true", help="only time the shared topic")
    arguments = parser.parse_args()
    items = read_items(arguments.corpus)
    with smtp_sink() as (port, sizes):
        shared_topic(items[:500], 0, port)  # This loads the libraries.
        for followers in (0, 5, 50):
            print(json.dumps(shared_topic(items, followers, port)), flush=True)
        if arguments.shared:
            return
        for busy_topics in (1, 2, 4):
            print(json.dumps(many_digests(items, arguments.users, busy_topics, port, sizes)), flush=True)
        for count in (ITEMS // 10, ITEMS):
            print(json.dumps(one_large_digest(items[:count], port)), flush=True)


if __name__ == "__main__":
    main()
