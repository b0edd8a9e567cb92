"""The real daemon's memory through a simulated year, with 50 feeds, 15 learning topics and the sentence model.

    python benchmarks/year.py CORPUS.jsonl.gz [--days 365] [--topics benchmarks/topics/reuters.toml]

Each day, every feed gains two items, a digest goes to the Maildir, and the reader follows three of its vote links.
"""

import argparse
import json
import mailbox
import multiprocessing
import random
import re
import socket
import statistics
import tempfile
import threading
import time
import tomllib
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import urllib3
from corpus import read_items
from soak import megabytes

from alertd import Alertd, daemon
from alertd.base.logs import clean, set_up_logging

FEEDS, TOPICS, ITEMS_A_DAY, FEED_LENGTH, VOTES_A_DAY = 50, 15, 2, 10, 3
DAY = 86400


class Feeds(BaseHTTPRequestHandler):
    def do_GET(self):
        feed, newest = int(self.path.strip("/")), ITEMS_A_DAY * self.server.day.value
        entries = "".join(self.entry(FEEDS * number + feed) for number in range(max(0, newest - FEED_LENGTH), newest))
        body = f'<rss version="2.0"><channel><title>{feed}</title>{entries}</channel></rss>'.encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
        self.server.asked.add(feed)

    def entry(self, number):
        item = self.server.items[number % len(self.server.items)]
        text = f"<description>{escape(clean(item.text))} ref{number}</description>"
        return f"<item><title>{escape(clean(item.title))}</title><link>https://a.example/{number}</link>{text}</item>"

    def log_message(self, *_):
        pass


def run_daemon(config: Path, day) -> None:
    real = time.time
    time.time = lambda: real() + DAY * day.value
    daemon.TICK_SECONDS, daemon.PRUNE_SECONDS, daemon.TRIM_SECONDS = 0.2, 0.5, 2
    set_up_logging("WARNING")
    with Alertd.open(config) as app:
        daemon.Daemon(app).run()


def write_config(folder: Path, queries: list[str], feed_port: int) -> Path:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        lines = [f'[server]\nlisten = "127.0.0.1:{probe.getsockname()[1]}"']
    lines += [f'[sources.s{n}]\nurl = "http://127.0.0.1:{feed_port}/{n}"' for n in range(FEEDS)]
    lines += ['[users.ana]\nemail = "ana@example.org"']
    lines += [f"[users.ana.topics.t{n}]\nquery = {json.dumps(query)}" for n, query in enumerate(queries)]
    (folder / "config.toml").write_text("\n".join(lines))
    return folder / "config.toml"


def vote(maildir: Path, chance: random.Random) -> int:
    """Votes on the digests that have come, and deletes them. Returns the number of votes."""
    links = []
    if (maildir / "cur").exists():
        for key, mail in (box := mailbox.Maildir(maildir, create=False)).items():
            links += re.findall(r'href="([^"]+/v/[^"]+)"', mail.get_payload(1).get_payload(decode=True).decode())
            box.remove(key)
    chosen = chance.sample(links, min(len(links), VOTES_A_DAY))
    # A kept connection would look a day old to the server, which may close it just as it is used.
    answers = (urllib3.request("POST", link, headers={"Connection": "close"}, retries=False) for link in chosen)
    assert all(answer.status < 400 for answer in answers)
    return len(chosen)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--topics", type=Path, default=Path(__file__).with_name("topics") / "reuters.toml")
    options = parser.parse_args()
    queries = (list(tomllib.loads(options.topics.read_text())["topics"].values()) * TOPICS)[:TOPICS]
    context = multiprocessing.get_context("spawn")
    ThreadingHTTPServer.request_queue_size = 256
    server = ThreadingHTTPServer(("127.0.0.1", 0), Feeds)
    server.items, server.day, server.asked = read_items(options.corpus), context.Value("q", 1, lock=False), set()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    months, votes, chance = [[] for _ in range(0, options.days, 30)], 0, random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        config = write_config(Path(folder), queries, server.server_port)
        (process := context.Process(target=run_daemon, args=(config, server.day))).start()
        try:
            for day in range(options.days):
                # A poll that was in hand as the day turned counts for the new day, and is not made again.
                deadline = time.monotonic() + (10 if day else 60)
                while len(server.asked) < FEEDS and time.monotonic() < deadline:
                    assert process.is_alive()
                    time.sleep(0.05)
                for _ in range(3):
                    months[day // 30].append(megabytes(psutil.Process(process.pid)))
                    time.sleep(0.2)
                votes += vote(Path(folder, "data", "mail"), chance)
                server.asked.clear()
                server.day.value += 1
        finally:
            process.terminate()
            process.join()
        with Alertd.open(config) as app:
            counts = {name: app.db.value(f"SELECT count(*) FROM {name}") for name in ("items", "models")}
            counts["models_with_sentences"] = app.db.value("SELECT count(*) FROM models WHERE embeddings != ''")
    peaks, medians = ([round(pick(month)) for month in months] for pick in (max, statistics.median))
    print(json.dumps({"peak_mb_by_month": peaks, "median_mb_by_month": medians, "votes": votes, **counts}))


if __name__ == "__main__":
    main()
