"""Nothing missed and nothing twice, whatever happens to the process. ALERTD_KILL_ROUNDS=1000 is the full trial."""

import json
import os
import random
import re
import resource
import signal
import sqlite3
import threading
import time
import tomllib
from collections import Counter
from contextlib import ExitStack, closing, suppress

import pytest
import urllib3
from urllib3.exceptions import HTTPError

from tests.support.daemon import Process, confirm, vote_links
from tests.support.dovecot import dovecot, letter, mailbox  # noqa: F401
from tests.support.feed_server import FeedServer, entry, rss
from tests.support.programs import free_port, wait_until
from tests.support.smtp_server import SmtpServer

USERS = [f"user{number}" for number in range(4)]
FOLLOWER = USERS[-1]
FEEDS = 3


class World:
    """Sources that keep publishing, readers who vote, and the record of what must not be lost."""

    def __init__(self, feeds, smtp, inbox, write_config, cli, folder):
        self.feeds, self.smtp, self.inbox, self.cli, self.folder = feeds, smtp, inbox, cli, folder
        self.chance = random.Random(0)
        self.entries = [[] for _ in range(FEEDS)]
        self.published, self.confirmed, self.voted = set(), {}, set()
        self.write_config, self.config = write_config, None
        self.publish()
        self.config = self.another_config("config.toml")

    def another_config(self, name):
        lines = [f'[server]\nlisten = "127.0.0.1:{free_port()}"', self.smtp.config]
        lines += [f'[sources.s{n}]\nurl = "{self.feeds.url(f"/{n}")}"\nevery = "1s"' for n in range(FEEDS)]
        lines += [f'[sources.inbox]\n{self.inbox.toml()}\nevery = "1s"\nusers = {json.dumps(USERS)}']
        for user in USERS:
            lines += [f'[users.{user}]\nemail = "{user}@example.org"\ndigest = "instant"']
            # The model learns from the votes, and `always` keeps what must arrive predictable.
            own = 'query = "gold"\nalways = "gold"\nshared_with = "everyone"'
            topic = f'follows = "{USERS[0]}/gold"' if user == FOLLOWER else own
            lines += [f"[users.{user}.topics.gold]\n{topic}"]
        return self.write_config("\n".join(lines), name)

    def site(self, path):
        return urllib3.request("GET", f"http://{tomllib.loads(self.config.read_text())['server']['listen']}{path}")

    def publish(self):
        for number, entries in enumerate(self.entries):
            mark, text = self._story()
            entries.append(entry(f"gold {mark}", text, f"https://news.example/{mark}"))
            self.feeds.serve(f"/{number}", rss(*entries), headers={"ETag": f'"{len(entries)}"'})
        mark, text = self._story()
        self.inbox.add(letter(f"gold {mark}", text))

    def _story(self):
        self.published.add(mark := f"story{len(self.published)}x")
        return mark, " ".join(f"w{self.chance.randrange(10**6)}" for _ in range(30))

    def vote(self):
        """On all that has arrived, until the server goes away. Only a confirmed vote has to be kept."""
        with suppress(HTTPError):
            for mail in self.smtp.mails[-2 * len(USERS) :]:
                for address, links in vote_links(mail).items():
                    key, answer = (mail.recipients[0].partition("@")[0], address), len(self.voted) % 2 == 0
                    if key not in self.voted:
                        self.voted.add(key)
                        if confirm(links["yes" if answer else "no"]) < 400:
                            self.confirmed[key] = answer

    def settle_and_check(self, resends=0):
        self.cli("poll")
        self.cli("send")
        with closing(sqlite3.connect(self.folder / "data" / "alertd.db")) as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            assert db.execute("PRAGMA foreign_key_check").fetchall() == []
            db.execute("INSERT INTO search_index (search_index) VALUES ('integrity-check')")
        titles = [json.loads(line)["title"] for line in self.cli("items", "--json").stdout.splitlines()]
        assert sorted(titles) == sorted(f"gold {mark}" for mark in self.published)
        alerts = [json.loads(line) for line in self.cli("alerts", "--json").stdout.splitlines()]
        assert len(alerts) == len(USERS) * len(self.published)
        assert self.confirmed.items() <= {(one["user"], one["url"]): one["vote"] for one in alerts}.items()

        first_copies = {}
        for mail in self.smtp.mails:
            assert first_copies.setdefault(mail.message["Message-ID"], mail).raw == mail.raw
        assert len(self.smtp.mails) - len(first_copies) <= resends
        told = Counter((mail.recipients, mark) for mail in first_copies.values() for mark in _marks(mail))
        assert told == {((f"{user}@example.org",), mark): 1 for user in USERS for mark in self.published}


def _marks(mail):
    """Lists the headlines of a digest's entries, so that one which is there twice counts twice."""
    return re.findall(r"^gold (story\d+x)$", mail.text, re.MULTILINE)


@pytest.fixture
def world(mailbox, write_config, cli, tmp_path):  # noqa: F811
    with FeedServer() as feeds, SmtpServer() as smtp:
        yield World(feeds, smtp, mailbox, write_config, cli, tmp_path)


def soon_after(signal_of_work, process):
    """Returns as the work begins, so that a kill lands in it and not in start-up."""
    before, deadline = signal_of_work(), time.monotonic() + 90
    while signal_of_work() == before and process.popen.poll() is None:
        assert time.monotonic() < deadline, process.output
        time.sleep(0.001)


def newest_message(path):
    with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as db:
        return db.execute("SELECT seq FROM sqlite_sequence WHERE name = 'outbox'").fetchall()


def test_kill_9_while_polling_voting_and_sending_loses_and_doubles_nothing(world):
    rounds, chance = int(os.environ.get("ALERTD_KILL_ROUNDS", 10)), random.Random(1)
    log = world.folder / "data" / "alertd.db-wal"
    for number in range(rounds):
        world.publish()
        phase = ("storing", "sending", "voting", "polling", "composing")[number % 5]
        if phase in ("composing", "sending"):
            world.cli("poll")
        elif phase == "voting":
            world.cli("poll")
            world.cli("send")
        with Process(world.config, "run") as daemon:
            voter = threading.Thread(target=world.vote)
            if phase == "sending":
                soon_after(lambda: world.smtp.connections, daemon)
                time.sleep(chance.uniform(0, 0.04))
            elif phase == "composing":
                soon_after(lambda: newest_message(log.with_name("alertd.db")), daemon)
            elif phase == "voting":
                daemon.wait_for("serving")
                voter.start()
                time.sleep(chance.uniform(0.05, 0.6))
            else:
                soon_after(lambda: len(world.feeds.requests), daemon)
                if phase == "storing":
                    soon_after(lambda: log.stat().st_mtime_ns, daemon)
                time.sleep(chance.uniform(0, 0.002 if phase == "storing" else 1.5))
            assert daemon.stop(signal.SIGKILL) == -signal.SIGKILL
            if phase == "voting":
                voter.join()
        assert "Traceback" not in daemon.output, daemon.output
    world.settle_and_check(resends=rounds)
    resent = len(world.smtp.mails) - len({mail.message["Message-ID"] for mail in world.smtp.mails})
    print(f"{rounds} kills: {len(world.published)} items, {len(world.confirmed)} votes, {resent} resends")


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux's prlimit to stand in for a full disk")
def test_a_full_disk_is_reported_and_everything_arrives_once_there_is_room(world):
    with Process(world.config, "run") as daemon:
        wait_until(lambda: sum(len(_marks(mail)) for mail in world.smtp.mails) == len(USERS) * len(world.published))
        unlimited = resource.prlimit(daemon.popen.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(daemon.popen.pid, resource.RLIMIT_FSIZE, (4096, unlimited[1]))
        world.publish()
        daemon.wait_for("disk")
        world.vote()
        assert world.voted
        assert not world.confirmed
        assert world.site("/healthz").status == 503 and b"alertd_storage_ok 0" in world.site("/metrics").data
        assert (
            "disk may be full" in world.cli("status").stdout
            and "disk may be full" in world.cli("check", status=1).stdout
        )
        resource.prlimit(daemon.popen.pid, resource.RLIMIT_FSIZE, unlimited)
        wait_until(lambda: sum(len(_marks(mail)) for mail in world.smtp.mails) >= len(USERS) * len(world.published))
        world.vote()
        assert world.confirmed
        assert world.site("/healthz").status == 200
        assert daemon.stop() == 0
    assert "Traceback" not in daemon.output, daemon.output
    world.settle_and_check()


def test_two_daemons_and_commands_beside_them_never_double_a_digest(world):
    with ExitStack() as running:
        configs = world.config, world.another_config("second.toml")
        daemons = [running.enter_context(Process(config, "run")) for config in configs]
        for daemon in daemons:
            daemon.wait_for("serving")
        for _ in range(4):
            world.publish()
            commands = [running.enter_context(Process(world.config, name)) for name in ("poll", "send")]
            world.cli("poll")
            world.cli("send")
            assert [command.wait() for command in commands] == [0, 0]
        assert [daemon.stop() for daemon in daemons] == [0, 0]
    world.settle_and_check()
