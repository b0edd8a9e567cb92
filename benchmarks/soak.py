"""The real daemon with many feeds and topics: memory, the time a round of polls takes, votes meanwhile, and idling.

    python benchmarks/soak.py CORPUS.jsonl.gz [--feeds 10000] [--topics 10000] [--rounds 8] [--every 60]

An hour is pressed into `--every` seconds. The first round brings ten old items from each feed; in each later one,
a fifth of the feeds have a new item. A tenth of the topics have learned, and one user in fifty gets instant digests.
"""

import argparse
import json
import multiprocessing
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle, islice
from pathlib import Path

import psutil
import urllib3
from corpus import endless, make_queries, read_items
from organisation import percentile, teach, write_config

from alertd import Alertd
from alertd.base.logs import clean
from alertd.delivery.links import Links

FEED_LENGTH = 10
IDLE_SECONDS = 60


class Feeds(BaseHTTPRequestHandler):
    def do_GET(self):
        feed, server = int(self.path.strip("/")), self.server
        with server.requests.get_lock():
            server.requests.value += 1
        server.visits[feed] = visit = server.visits.get(feed, -1) + 1
        added = (visit + feed % 5) // 5
        changed = self.headers["If-None-Match"] != f'"{added}"'
        entries = "".join(self.entry(feed, n) for n in range(added, added + FEED_LENGTH)) if changed else ""
        body = entries and f'<rss version="2.0"><channel><title>{feed}</title>{entries}</channel></rss>'
        self.send_response(200 if changed else 304)
        self.send_header("ETag", f'"{added}"')
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def entry(self, feed, number):
        item = self.server.items[(feed * 37 + number) % len(self.server.items)]
        date = "<pubDate>Mon, 01 Jan 2024 00:00:00 GMT</pubDate>" * (number < FEED_LENGTH)
        text = f"<description>{escape(clean(item.text))} ref{feed}x{number}</description>"
        return f"<item><title>{escape(clean(item.title))}</title><link>https://a.example/{feed}/{number}</link>{date}{text}</item>"

    def log_message(self, *_):
        pass


def serve(items, requests) -> int:
    ThreadingHTTPServer.request_queue_size = 256
    server = ThreadingHTTPServer(("127.0.0.1", 0), Feeds)
    server.items, server.requests, server.visits = items, requests, {}
    multiprocessing.get_context("fork").Process(target=server.serve_forever, daemon=True).start()
    return server.server_port


def family(daemon: psutil.Process) -> list[psutil.Process]:
    return [daemon, *daemon.children(recursive=True)]


def megabytes(daemon: psutil.Process) -> float:
    """Pages that processes share are counted once."""
    total = 0
    for process in family(daemon):
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 2**20


def cpu_seconds(daemon: psutil.Process) -> float:
    return sum(sum(process.cpu_times()[:4]) for process in family(daemon))


def vote_until(done: threading.Event, links: list[str], waits: list[float]) -> None:
    for link in cycle(links):
        if done.wait(0.25):
            return
        started = time.perf_counter()
        status = urllib3.request("POST", link, retries=False).status
        assert status < 400, status
        waits.append(time.perf_counter() - started)


def prepare(folder: Path, options, items, feed_port: int) -> tuple[Path, list[str]]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        head = [f'[server]\nlisten = "127.0.0.1:{probe.getsockname()[1]}"\n[storage]\nkeep = "{3 * options.every}s"']
    head += [
        f'[sources.s{n}]\nurl = "http://127.0.0.1:{feed_port}/{n}"\nevery = "{options.every}s"'
        for n in range(options.feeds)
    ]
    queries = make_queries(items, options.topics)
    config = write_config(folder, queries, "\n".join(head), lambda user: "daily 08:00" if user % 50 else "instant")
    with Alertd.open(config) as app:
        stream = endless(items)
        decisions = teach(app, stream, 10_000, options.topics // 10)
        app.ingest(islice(stream, 1), source="wire")
        topic = app.roster.topic(decisions[0].user, decisions[0].topic)
        return config, [Links.of(app).vote(topic.id, decisions[0].item_id, answer) for answer in (True, False)]


def watch(daemon: psutil.Process, options, requests, links: list[str]) -> dict:
    rounds, waits, done = [], [], threading.Event()
    while not requests.value:
        time.sleep(0.1)
    threading.Thread(target=vote_until, args=(done, links, waits), daemon=True).start()
    for number in range(1, options.rounds + 1):
        started, cpu, peak = time.monotonic(), cpu_seconds(daemon), 0.0
        while requests.value < number * options.feeds:
            peak = max(peak, megabytes(daemon))
            time.sleep(1)
        done.set()
        rounds.append({"s": time.monotonic() - started, "cpu_s": cpu_seconds(daemon) - cpu, "peak_mb": peak})
        print(f"round {number}: {rounds[-1]}", file=sys.stderr)
    result = {f"round_{key}": [round(one[key]) for one in rounds] for key in rounds[0]}
    return result | {"votes_in_first_round": len(waits), "vote_p95_ms": round(1000 * percentile(waits, 0.95))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    for name, default in (("feeds", 10_000), ("topics", 10_000), ("rounds", 8), ("every", 60)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    items, requests = read_items(options.corpus), multiprocessing.Value("q")
    with tempfile.TemporaryDirectory() as folder:
        config, links = prepare(Path(folder), options, items, serve(items, requests))
        log = Path(folder, "log")
        with log.open("w") as out:
            daemon = psutil.Popen(
                [sys.executable, "-m", "alertd", "--config", config, "run"], stdout=out, stderr=subprocess.STDOUT
            )
        try:
            result = watch(daemon, options, requests, links)
            config.write_text(config.read_text().replace(f'"{options.every}s"', '"1h"').replace("keep =", "# keep ="))
            time.sleep(IDLE_SECONDS / 2)
            cpu = cpu_seconds(daemon)
            time.sleep(IDLE_SECONDS)
            result["idle_percent_of_a_core"] = round(100 * (cpu_seconds(daemon) - cpu) / IDLE_SECONDS, 2)
            result["idle_mb"] = round(megabytes(daemon))
        finally:
            daemon.terminate()
            daemon.wait()
        result["problems_logged"] = sum(" error: " in line or " warning: " in line for line in log.open())
    print(json.dumps(result))


if __name__ == "__main__":
    main()
