"""Two real workers behind a real Redis."""

import json
import subprocess
import sys
import threading
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
from redis import Redis

from alertd.base.errors import SourceError
from alertd.deciding.vectors import embed_with_jobs
from alertd.jobs import broker, cluster
from alertd.jobs.embedding import embed
from alertd.polling import pacing
from tests.polling.test_pages import ARTICLE, HTML
from tests.support.dovecot import dovecot, letter, mailbox  # noqa: F401
from tests.support.feed_server import entry, rss
from tests.support.programs import wait_until
from tests.support.redis_server import RedisServer

# ruff: noqa: F811


class Cluster:
    def __init__(self, redis, folder):
        self.redis, self.folder, self.workers = redis, folder, []
        self.toml = f'[cluster]\nbroker = "{redis.url}"'

    def staff(self, number):
        """Start workers until that many are alive, each taking one job at a time."""
        self.workers = [(process, log) for process, log in self.workers if process.poll() is None]
        command = [sys.executable, "-m", "alertd", "-v", "worker", "--broker", self.redis.url, "--concurrency", "1"]
        while len(self.workers) < number:
            log = self.folder / f"worker{len(list(self.folder.iterdir()))}.log"
            with log.open("w") as file:
                self.workers.append((subprocess.Popen(command, stderr=file), log))
        wait_until(lambda: all("taking jobs" in log.read_text() for _, log in self.workers), "the workers")

    def jobs(self, name):
        return [log.read_text().count(f"running the {name} job") for _, log in self.workers]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with RedisServer(folder) as redis:
        yield (started := Cluster(redis, folder))
        for process, _ in started.workers:
            process.kill()
            process.wait()


@pytest.fixture
def team(running):
    running.staff(2)
    return running


def feed(n):
    return rss(
        *(entry(f"Gold {n}.{k} é", "Up" if k else "<p>Down</p>", f"/{n}/{k}", date="2999-01-01") for k in range(3))
    )


def held(server, go):
    """Two feeds that answer once `go` is set, so that each keeps one worker busy."""
    return {f"s{n}": server.route(f"/{n}", lambda e, n=n: (go.wait(), e.answer(feed(n)))) for n in range(2)}


def contents(reader):
    return sorted(map(repr, reader.items)), reader.alerts


def test_workers_give_the_same_results_as_the_local_pool(team, server, follow):
    sources = {f"s{n}": server.serve(f"/{n}", feed(n)) for n in range(6)}
    story = rss(entry("Hills", link=server.serve("/story", ARTICLE, headers=HTML)))
    sources |= {
        "broken": server.serve("/broken", "<html>"),
        "long": {"url": server.serve("/long", story), "full_text": True},
    }
    local, spread = follow(top='[storage]\ndirectory = "alone"', **sources), follow(top=team.toml, **sources)
    before = sum(team.jobs("parse"))
    assert spread.poll_all() == local.poll_all()
    assert contents(spread) == contents(local)
    assert len(spread.alerts) == 19
    assert (sum(team.jobs("parse")) - before, sum(team.jobs("extract"))) == (8, 1)


def test_embedding_runs_on_workers_and_its_failure_comes_back(team, follow, tmp_path):
    before = sum(team.jobs("embed"))
    with pytest.raises(SourceError, match=r"needs tokenizer\.json"):
        embed_with_jobs(follow(top=team.toml, wire={}).app, str(tmp_path), ["Gold"])
    assert sum(team.jobs("embed")) == before + 1


def test_workers_give_each_text_the_vector_that_it_gets_locally(team, follow, model):
    texts = [f"{animal} number {n}" for n in range(35) for animal in ("A jaguar", "Der Bär")]
    before = sum(team.jobs("embed"))
    vectors = embed_with_jobs(follow(top=team.toml, wire={}).app, model, texts)
    assert vectors == pytest.approx(embed(model, texts), abs=0.002)
    assert sum(team.jobs("embed")) == before + 2


def test_a_services_gap_holds_across_workers(team, server, follow, monkeypatch):
    monkeypatch.setitem(pacing.PACES, pacing.service_of(server.origin).name, pacing.Pace(1, 0.2))
    follow(top=team.toml, **{f"s{n}": server.serve(f"/{n}", feed(n)) for n in range(4)}).poll_all()
    assert [later.at - earlier.at >= 0.2 for earlier, later in pairwise(server.requests)] == [True] * 3


def test_killing_a_worker_loses_and_doubles_nothing(team, server, follow, monkeypatch):
    monkeypatch.setitem(cluster.TIME_LIMITS, "fetch", 8)
    reader = follow(top=team.toml, **held(server, go := threading.Event()))
    with ThreadPoolExecutor() as threads:
        polling = threads.submit(reader.poll_all)
        wait_until(lambda: len(server.requests) == 2)
        team.workers[0][0].kill()
        team.workers[0][0].wait()
        go.set()
    assert [(result.new, result.error) for result in polling.result().values()] == [(3, None)] * 2
    assert (len(reader.alerts), len(server.requests)) == (6, 3)


def test_restarting_the_broker_loses_and_doubles_nothing(team, server, follow, monkeypatch):
    monkeypatch.setattr(broker, "QUEUE_SECONDS", 10)
    reader = follow(top=team.toml, **held(server, go := threading.Event()), queued=server.serve("/queued", feed(9)))
    with ThreadPoolExecutor() as threads:
        polling = threads.submit(reader.poll_all)
        wait_until(lambda: server.asked("/0") and server.asked("/1"))
        team.redis.kill()
        go.set()
        team.redis.start()
    assert [(result.new, result.error) for result in polling.result().values()] == [(3, None)] * 3
    assert len(reader.alerts) == len(set(reader.alerts)) == 9


def test_a_job_that_runs_past_its_time_limit_fails_its_source_and_frees_the_worker(team, server, follow, monkeypatch):
    monkeypatch.setitem(cluster.TIME_LIMITS, "fetch", 2)
    reader = follow(top=team.toml, **held(server, go := threading.Event()))
    assert {result.error for result in reader.poll_all().values()} == {"the fetch job took too long and was given up"}
    go.set()
    monkeypatch.undo()
    assert [result.new for result in reader.poll_all().values()] == [3, 3]


def test_a_wrong_password_is_named_and_not_shown(team, server, follow):
    [result] = follow(top=team.toml.replace("broker-hush", "wrong-hush"), news=server.url("/0")).poll_all().values()
    assert "refused its password" in result.error and "hush" not in result.error


def test_messages_are_json_without_passwords_and_a_missing_worker_is_named(
    server,
    follow,
    mailbox,
    tmp_path,
    monkeypatch,
):
    monkeypatch.setattr(broker, "QUEUE_SECONDS", 1)
    monkeypatch.setattr(cluster, "ATTEMPTS", 1)
    mailbox.add(letter("Gold by mail"))
    private = {"url": server.serve("/private", feed(1)), "username": "ana", "password": "feed-hush"}
    with RedisServer(tmp_path) as redis, Redis.from_url(redis.url) as client:
        top = f'[cluster]\nbroker = "{redis.url}"'
        results = follow(top=top, mail=mailbox.keys(), private=private, public=server.url("/public")).poll_all()
        messages = [json.loads(message) for message in client.lrange(broker.QUEUE, 0, -1)]
    jobs = [json.loads(b64decode(message["body"]))[0] for message in messages]
    assert sorted(name for name, _ in jobs) == ["fetch", "parse"]
    assert not any(secret in f"{messages}{jobs}" for secret in ("hush", mailbox.server.password))
    assert results["mail"].new == 1
    assert "is `alertd worker` running" in results["public"].error and "hush" not in results["public"].error


def test_a_worker_without_a_usable_broker_says_so(write_config, cli):
    write_config("[sources.wire]")
    assert "no [cluster] broker" in cli("worker", status=2).stderr
    assert "redis://host" in cli("worker", "--broker", "amqp://127.0.0.1", status=2).stderr
