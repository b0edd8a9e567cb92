import time
from datetime import datetime
from itertools import count

import pytest

from alertd import Item
from alertd.domain.decision import Assessment, Ruling
from alertd.store import decisions, items
from tests.support.smtp_server import SmtpServer

CONFIG = """
{top}
{smtp}
[sources.wire]
[sources.press]
[users.ana]
email = "ana@example.org"
timezone = "Europe/Sarajevo"
digest = "{digest}"
{ana}
[users.ana.topics.gold]
query = "gold OR bullion"
{gold}
[users.ana.topics.oil]
query = '"crude oil"'
{oil}
[users.bo]
email = "bo@example.org"
digest = "instant"
[users.bo.topics.tea]
query = "tea"
{more}
"""


class Office:
    """alertd with two readers and an SMTP server."""

    def __init__(self, open_app, write_config, smtp):
        self._open_app, self._write_config, self._numbers = open_app, write_config, count(1)
        self.smtp = smtp
        self.parts = dict.fromkeys(["top", "ana", "gold", "oil", "more"], "") | {
            "smtp": smtp.config,
            "digest": "instant",
        }

    def start(self, **parts):
        """Also stands for a restart."""
        self.parts |= parts
        self.app = self._open_app(CONFIG.format(**self.parts))
        return self.app

    def edit(self, **parts):
        self.parts |= parts
        self._write_config(CONFIG.format(**self.parts))
        assert self.app.reload()

    def item(self, title, text="", **fields):
        return Item(**{"url": f"https://news.example/{next(self._numbers)}", "title": title, "text": text} | fields)

    def arrive(self, *titles, text="", source="wire", **fields):
        return self.app.ingest([self.item(title, text, **fields) for title in titles], source)

    def decide(self, title, verdict, probability=0.3, rule_hit=True, words=(), topic="gold"):
        """A decision such as a trained model makes."""
        db, item_id = self.app.db, items.next_id(self.app.db)
        assert not self.arrive("Nothing of note")
        assessment = Assessment(verdict, probability, rule_hit, 0.0, "model", words)
        with db.write():
            db.execute("UPDATE items SET title = ? WHERE id = ?", [title, item_id])
            decisions.add(db, [Ruling(self.topic(topic).id, item_id, assessment)], time.time())
        return item_id

    def topic(self, name):
        return self.app.roster.topic("ana", name)

    def subscription(self, name, user="ana"):
        return self.app.roster.subscription(user, name)

    def tick(self):
        """The mails that one tick sends."""
        before = len(self.smtp.mails)
        self.report = self.app.sender.send_due()
        return self.smtp.mails[before:]


class Clock:
    def __init__(self):
        self.now = time.time()

    def set(self, moment):
        self.now = datetime.fromisoformat(moment).timestamp()


@pytest.fixture
def smtp():
    with SmtpServer() as server:
        yield server


@pytest.fixture
def office(open_app, write_config, smtp):
    return Office(open_app, write_config, smtp)


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(time, "time", lambda: clock.now)
    return clock
