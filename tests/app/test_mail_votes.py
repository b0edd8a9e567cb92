import html
import re
import time
from datetime import UTC, datetime, timedelta
from email import message_from_bytes, policy
from email.utils import formatdate
from urllib.parse import unquote

import pytest

from alertd.app.mail_votes import collect_votes
from alertd.base.errors import SourceError
from alertd.store import votes
from tests.support.dovecot import letter
from tests.support.mail_polling import alerts, delivered_digest


class Reader:
    """Has had a digest with one item, and answers by its mailto: links."""

    def __init__(self, app, mailbox):
        self.app, self.mailbox = app, mailbox
        self.digest = message_from_bytes(delivered_digest(app), policy=policy.default)
        page = html.unescape(self.digest.get_body(["html"]).get_content())
        self.yes, self.no = map(unquote, re.findall(r'mailto:votes@example.org\?subject=([^"&]+)', page))

    def send(self, subject, minutes_ago=0, body="", **headers):
        mail = letter(subject, body, Date=formatdate(time.time() - 60 * minutes_ago), **headers)
        self.mailbox.add(mail, folder="Votes")
        return mail

    @property
    def vote(self):
        return votes.get(self.app.db, self.app.roster.topic("ana", "deals").id, 1)


def vote_table(mailbox, **changes):
    return f'[mail_votes]\naddress = "votes@example.org"\n{mailbox.toml("Votes", **changes)}'


@pytest.fixture
def reader(mailbox, watch):
    mailbox.add(letter("Merger"))
    app = watch(more=vote_table(mailbox))
    assert alerts(app)
    return Reader(app, mailbox)


def test_a_mailed_vote_is_recorded_once_and_its_mail_stays_unread(reader, mailbox):
    reader.send(reader.no)
    assert (collect_votes(reader.app), reader.vote, collect_votes(reader.app)) == (1, False, 0)
    reader.send(f"[EXTERNAL] {reader.yes.replace(' ', '+').upper()}")
    assert (collect_votes(reader.app), reader.vote) == (1, True)
    with mailbox.client() as client:
        assert client.folder_status("Votes", ["UNSEEN"]) == {b"UNSEEN": 2}


def test_forgeries_automatic_mail_and_quotations_cast_nothing(reader):
    text = reader.digest.get_body(["plain"]).get_content()
    reader.send(reader.yes.replace("-1-1-", "-1-0-").replace("yes", "no", 1))
    reader.send(reader.yes.replace("yes", "no", 1))
    reader.send("vote yes " + re.search(r"/v/(\S+)", text)[1])
    reader.send(reader.yes, Auto_Submitted="auto-replied")
    reader.send(reader.yes, From="MAILER-DAEMON@example.org")
    for prefix in ("Re", "Undeliverable", "Automatic reply"):
        reader.send(f"{prefix}: {reader.yes}")
    reader.send(f"Re: {reader.digest['Subject']}", body=f"{reader.yes}\n{text}")
    assert (collect_votes(reader.app), reader.vote) == (0, None)


def test_a_mail_that_was_sent_earlier_gives_way_to_a_later_vote(reader):
    reader.send(reader.yes, minutes_ago=9)
    reader.send(reader.yes, minutes_ago=5)
    reader.send(reader.no, minutes_ago=7)
    assert (collect_votes(reader.app), reader.vote) == (2, True)
    reader.app.vote("ana", "deals", 1, False)
    reader.send(reader.yes, minutes_ago=2)
    assert (collect_votes(reader.app), reader.vote) == (0, False)


def test_a_clock_that_runs_ahead_does_not_outrank_a_later_vote(reader, mailbox):
    early = letter(reader.yes, Date=formatdate(time.time() + 86400))
    mailbox.add(early, folder="Votes", arrived=datetime.now(UTC) - timedelta(minutes=3))
    reader.app.vote("ana", "deals", 1, False)
    assert (collect_votes(reader.app), reader.vote) == (0, False)


def test_a_recreated_folder_does_not_bring_back_a_vote_that_was_undone(reader, mailbox):
    mail = reader.send(reader.yes)
    assert collect_votes(reader.app) == 1
    reader.app.vote("ana", "deals", 1, None)
    with mailbox.client() as client:
        client.delete_folder("Votes")
    mailbox.add(letter("Hello"), mail, folder="Votes")
    assert (collect_votes(reader.app), reader.vote) == (0, None)


def test_a_vote_on_a_pruned_item_is_passed_over(reader):
    with reader.app.db.write():
        reader.app.db.execute("DELETE FROM items")
    reader.send(reader.yes)
    assert collect_votes(reader.app) == 0


def test_a_failure_names_the_table(mailbox, watch):
    with pytest.raises(SourceError, match=r"mail_votes: .* refused the password"):
        collect_votes(watch(more=vote_table(mailbox, password="wrong")))


@pytest.mark.parametrize("minutes_ago", [0, 3])
@pytest.mark.parametrize("direct", [[True, None], [None]])
def test_a_vote_that_is_undone_before_its_mail_is_collected_stays_undone(reader, minutes_ago, direct):
    reader.send(reader.yes, minutes_ago)
    for relevant in direct:
        reader.app.vote("ana", "deals", 1, relevant)
    assert (collect_votes(reader.app), reader.vote) == (0, None)


def test_a_repeated_vote_outranks_a_mail_in_between_and_a_mail_after_an_undo_counts(reader, monkeypatch):
    def vote_minutes_ago(minutes, relevant):
        then = time.time() - 60 * minutes
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda: then)
            reader.app.vote("ana", "deals", 1, relevant)

    vote_minutes_ago(9, True)
    reader.send(reader.no, minutes_ago=8)
    vote_minutes_ago(7, True)
    assert (collect_votes(reader.app), reader.vote) == (0, True)
    vote_minutes_ago(6, None)
    reader.send(reader.no, minutes_ago=5)
    assert (collect_votes(reader.app), reader.vote) == (1, False)


def test_a_vote_that_comes_while_its_topic_is_cut_off_counts_once_it_is_back(reader):
    app, path = reader.app, reader.app.roster.config.path
    whole = path.read_text()
    reader.send(reader.no)
    for text, recorded in ((whole.partition("[users.ana.topics")[0], 0), (whole, 1), (whole, 0)):
        path.write_text(text)
        app.reload()
        assert collect_votes(app) == recorded
    assert reader.vote is False
