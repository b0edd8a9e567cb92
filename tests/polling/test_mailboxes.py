"""The poller's part in reading a mailbox: pages, cursor and identity."""

from email.utils import formatdate

from alertd.base.errors import SourceError
from alertd.sources.mail import mailbox as pages
from alertd.sources.mail import progress
from alertd.sources.mail.mailbox import fetch_mail
from tests.support.dovecot import dovecot, letter, mailbox  # noqa: F401

# ruff: noqa: F811


def test_the_first_poll_lasts_until_the_last_page_even_across_a_failure(mailbox, follow, monkeypatch):
    mailbox.add(*(letter(f"Gold of old {n}", Date=formatdate(1e9)) for n in range(5)), letter("Gold today"))
    monkeypatch.setattr(progress, "PAGE_MAILS", 2)

    def first_page_only(settings, cursor):
        if cursor:
            raise SourceError("the line dropped")
        return fetch_mail(settings, cursor)

    reader = follow(inbox=mailbox.keys())
    with monkeypatch.context() as patch:
        patch.setattr(pages, "fetch_mail", first_page_only)
        assert (reader.poll().new, reader.health.error) == (2, "the line dropped")
    assert (reader.poll().new, reader.alerts, reader.health.state) == (4, ["Gold today"], "ok")
    mailbox.add(letter("Gold, long in the post", Date=formatdate(1e9)))
    assert reader.poll().decisions == 1


def test_mail_that_is_met_again_in_another_folder_is_not_new(mailbox, follow):
    old = letter("Gold one")
    mailbox.add(old, old)
    mailbox.add(old, letter("Gold two"), folder="Archive")
    assert follow(inbox=mailbox.keys()).due() == ["inbox"]
    moved = follow(inbox=mailbox.keys("Archive"))
    assert (moved.due(), moved.due(), moved.alerts) == (["inbox"], [], ["Gold one", "Gold two"])
    assert moved.app.poller.probe(moved.sources[0]) == "a mailbox with 2 mails"


def test_a_wrong_password_fails_its_own_source_alone(mailbox, follow, caplog):
    mailbox.add(letter("Gold"))
    results = follow(wrong=mailbox.keys(password="hush"), right=mailbox.keys()).poll_all()
    assert (bool(results["wrong"].error), results["right"].new) == (True, 1)
    assert "hush" not in caplog.text
