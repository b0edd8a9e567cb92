"""How long the site takes to answer over HTTP, with a large database. Prints JSON Lines.

python benchmarks/pages.py CORPUS [--items 500000] [--directory DIR]    DIR keeps the database for another run

The items arrive over 90 simulated days from 50 sources. One reader has 20 topics, one of them a very common word, and
a digest a day; five topics have 200 votes each.
"""

import argparse
import json
import random
import re
import socket
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from http.client import HTTPConnection
from itertools import islice
from pathlib import Path
from unittest.mock import patch
from urllib.parse import urlencode, urlsplit

from corpus import Vocabulary, endless, read_items
from search import HARD_SHAPES

from alertd import Alertd, Item
from alertd.app.sign_in import sign_in_link
from alertd.store import atom_feeds, digests, items, listings, subscriptions
from alertd.store.list_filter import ListFilter
from alertd.web.server import WebServer

DAYS, MAILED, SOURCES, TRAINED, VOTES = 90, 2, 50, 5, 200
PAGE_MS, QUERY_MS = 100, 300


def listen_line() -> str:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f'[server]\nlisten = "127.0.0.1:{probe.getsockname()[1]}"'


def config_text(vocabulary: Vocabulary) -> str:
    lines = [listen_line()]
    lines += [f"[sources.s{number}]" for number in range(SOURCES)]
    lines += ['[users.ana]\nemail = "ana@example.org"']
    queries = [vocabulary.common[-1], *vocabulary.queries(19, shapes={"{middling} OR {rare} OR {a}": 1})]
    lines += [f"[users.ana.topics.t{number}]\nquery = '{query}'" for number, query in enumerate(queries)]
    return "\n".join(lines)


def fill(app: Alertd, corpus: Sequence[Item], wanted: int) -> None:
    done, now = items.next_id(app.db) - 1, time.time()
    stream, per_day = islice(endless(corpus), done, wanted), -(-wanted // DAYS)
    for day in range(done // per_day, DAYS) if done < wanted else ():
        with patch("time.time", lambda day=day: now - (DAYS - 1 - day) * 86400):
            app.ingest(islice(stream, per_day), f"s{day % SOURCES}")
            if day == DAYS - 3:
                train(app)
            app.sender.send_now() if day >= DAYS - MAILED else file_digest(app)


def file_digest(app: Alertd) -> None:
    """The rows that a digest leaves, without the cost of composing it."""
    digest = digests.Digest(digests.next_id(app.db), app.roster.user("ana").id, time.time(), 1)
    with app.db.write():
        digests.add(app.db, digest, None, b"")
        subscriptions.advance(app.db, app.roster.subscriptions)
        sql = "UPDATE digest_items SET digest_id = ?, shown = ? WHERE digest_id IS NULL"
        app.db.execute(sql, [digest.id, digests.Shown.MORE])


def train(app: Alertd) -> None:
    """The reader likes items with figures in them."""
    for topic in islice(app.roster.topics.values(), TRAINED):
        for one in listings.of_topic(app.db, topic.id, topic.user.id, ListFilter("alerts"), None, VOTES):
            app.vote("ana", topic.name, one.stored.id, sum(map(str.isdigit, one.stored.item.text)) > 20)


class Reader:
    def __init__(self, app: Alertd) -> None:
        link = urlsplit(sign_in_link(app, app.roster.user("ana")))
        self.connection, self.cookie, self.token = HTTPConnection(link.netloc), "", ""
        self.ask(link.path, {})
        self.token = re.search(r'name="form_token" value="(\w+)"', self.ask("/settings"))[1]

    def ask(self, path: str, form: dict | None = None) -> str:
        headers = {"Cookie": self.cookie}
        if form is None:
            self.connection.request("GET", path, headers=headers)
        else:
            headers |= {"Content-Type": "application/x-www-form-urlencoded", "X-Fragment": "1"}
            self.connection.request("POST", path, urlencode(form | {"form_token": self.token}), headers)
        response = self.connection.getresponse()
        self.cookie = response.getheader("Set-Cookie", self.cookie).partition(";")[0]
        if response.status >= 400:
            raise SystemExit(f"{path} answered {response.status}")
        return response.read().decode()


def cases(app: Alertd, vocabulary: Vocabulary) -> dict[str, tuple[int, Callable[[], tuple]]]:
    """Each case's target, and a function that draws a request."""
    rng, topics, last = random.Random(0), list(app.roster.topics.values()), items.next_id(app.db) - 1
    digest_ids = [one.id for one in listings.digests_of(app.db, topics[0].user.id, None, DAYS)]
    queries = vocabulary.queries(100) + vocabulary.queries(50, shapes=dict.fromkeys(HARD_SHAPES, 1))
    for topic in topics:
        atom_feeds.renew(app.db, topic.id)

    def topic_path() -> str:
        return f"/topics/{rng.choice(topics).id}"

    def edit() -> tuple:
        topic = rng.choice(topics)
        change = rng.choice(["OR {rare}", "-{middling}", "{common}", 'OR "{phrase}"'])
        return f"/topics/{topic.id}/edit", {"query": f"{topic.query} {vocabulary.fill(change, rng)}"}

    pages = {
        "home": lambda: "/",
        "topic": topic_path,
        "topic, other lists": lambda: f"{topic_path()}?list={rng.choice(listings.LISTS[1:])}",
        "topic, far back": lambda: f"{topic_path()}?before={rng.randint(1, last)}",
        "why, all topics": lambda: f"/why?q={rng.randint(1, last)}",
        "digests": lambda: "/digests",
        "one digest": lambda: f"/digests/{rng.choice(digest_ids)}",
        "sources": lambda: "/sources",
        "settings": lambda: "/settings",
        "atom feed": lambda: f"/feeds/{atom_feeds.token_of(app.db, rng.choice(topics).id)}.atom",
        "metrics": lambda: "/metrics",
    }
    return {name: (PAGE_MS, lambda draw=draw: (draw(),)) for name, draw in pages.items()} | {
        "why, an unknown address": (QUERY_MS, lambda: (f"/why?q=site1.example/news/{rng.randint(1, last)}x",)),
        "search": (QUERY_MS, lambda: (f"/search?{urlencode({'q': rng.choice(queries)})}",)),
        "preview of a new topic": (QUERY_MS, lambda: ("/topics/new", {"query": rng.choice(queries)})),
        "preview of an edit": (QUERY_MS, edit),
        "editor with its preview": (QUERY_MS, lambda: (f"{topic_path()}/edit",)),
    }


def measure(reader: Reader, draw: Callable[[], tuple], requests: int) -> dict:
    """After one request that loads the templates. CPU time tells more than the clock on a busy machine."""
    reader.ask(*draw())
    wall, cpu = [], []
    for request in [draw() for _ in range(requests)]:
        started, started_cpu = time.perf_counter(), time.process_time()
        reader.ask(*request)
        wall.append(1000 * (time.perf_counter() - started))
        cpu.append(1000 * (time.process_time() - started_cpu))
    p95, cpu_p95 = (statistics.quantiles(times, n=20, method="inclusive")[-1] for times in (wall, cpu))
    return {"median_ms": round(statistics.median(wall)), "p95_ms": round(p95), "cpu_p95_ms": round(cpu_p95)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--items", type=int, default=500_000)
    parser.add_argument("--directory", type=Path)
    parser.add_argument("--requests", type=int, default=60, help="for each case")
    options = parser.parse_args()
    corpus = read_items(options.corpus)
    vocabulary = Vocabulary(corpus)
    with tempfile.TemporaryDirectory() as scratch:
        config = Path(options.directory or scratch) / "config.toml"
        config.parent.mkdir(parents=True, exist_ok=True)
        config.write_text(config_text(vocabulary))
        with Alertd.open(config) as app, closing(WebServer(app)) as server:
            fill(app, corpus, options.items)
            decisions = app.db.value("SELECT count(*) FROM decisions")
            print(json.dumps({"items": items.count(app.db), "decisions": decisions}), flush=True)
            server.start()
            reader = Reader(app)
            for name, (target, draw) in cases(app, vocabulary).items():
                figures = measure(reader, draw, options.requests)
                print(json.dumps({"case": name, **figures, "target_ms": target}), flush=True)


if __name__ == "__main__":
    main()
