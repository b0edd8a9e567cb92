"""Mailboxes on a real Dovecot, read by the real poller."""

import re
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage

import pytest

from alertd.sources.mail import folder, large, progress
from alertd.sources.mail.mailbox import fetch_mail
from alertd.sources.mail.message import read_mail
from tests.support.dovecot import letter
from tests.support.imap_relay import Relay
from tests.support.mail_polling import alerts, items_of, stored
from tests.support.mail_samples import URLS, google_alert


def test_a_recreated_folder_alerts_on_new_mail_and_not_on_old(mailbox, watch):
    old = [letter("Merger one"), letter("Merger two", Message_ID=None), letter("Merger three", Date=None)]
    mailbox.add(*old, folder="News")
    app = watch("News")
    assert len(alerts(app)) == 3
    with mailbox.client() as client:
        client.delete_folder("News")
    mailbox.add(letter("Merger four"), *(b"X-Migrated: yes\n" + mail for mail in old), folder="News")
    assert alerts(app) == ["Merger four"]
    assert len(stored(app)) == 4


def test_a_folder_restored_to_lower_uids_under_the_same_validity_is_read_again(mailbox):
    mailbox.add(letter("One"))
    cursor = fetch_mail(mailbox.settings(), {}).cursor | {"uid": 40}
    assert [item.title for item in items_of(fetch_mail(mailbox.settings(), cursor))] == ["One"]


def test_the_highest_uid_is_not_new_again_when_later_mail_has_been_deleted(mailbox):
    mailbox.add(letter("Kept"))
    first = fetch_mail(mailbox.settings(), {})
    mailbox.add(letter("Gone"))
    mailbox.add(folder="Trash")
    mailbox.move("Gone", "INBOX", "Trash")
    second = fetch_mail(mailbox.settings(), first.cursor)
    assert (items_of(second), second.cursor, second.more) == ([], first.cursor, False)


def test_an_empty_mailbox_and_a_second_poll_bring_nothing(mailbox, watch):
    app = watch()
    assert alerts(app) == []
    mailbox.add(letter("Merger"))
    assert (alerts(app), alerts(app), alerts(watch())) == (["Merger"], [], [])


def test_unread_mail_stays_unread_and_recent(mailbox, watch, monkeypatch):
    monkeypatch.setattr(folder, "WHOLE_BYTES", 1000)
    mailbox.add(letter("Small merger"), letter("Large merger", "word " * 1000))
    assert len(alerts(watch())) == 2
    with mailbox.client() as client:
        assert client.folder_status("INBOX", ["UNSEEN", "RECENT"]) == {b"UNSEEN": 2, b"RECENT": 2}


@pytest.mark.parametrize(
    ("name", "written"),
    [(name, name) for name in ("Entwürfe", "R&D", "Old Mail", 'Say "hi" \\ now', "C# or F#?", "新闻", "100%", "2024")]
    + [("Entwürfe", "Entw%C3%BCrfe"), ("Entwürfe", "Entwu\u0308rfe"), ("Lists.Work", "lists/work/")],
)
def test_folders_open_under_the_name_that_people_write(mailbox, watch, name, written):
    mailbox.add(letter("Merger"), folder=name)
    assert alerts(watch(written)) == ["Merger"]


def test_an_unknown_charset_between_two_good_mails_loses_none(mailbox, watch):
    odd = b"Subject: =?unknown-8bit?q?Merger_two?=\nContent-Type: text/plain; charset=unknown-8bit\n\ncaf\xe9\n"
    mailbox.add(letter("Merger one"), odd, letter("Merger three"))
    app = watch()
    assert alerts(app) == ["Merger one", "Merger two", "Merger three"]
    assert stored(app)[1].text == "café"


def test_mails_that_share_or_lack_a_message_id_each_alert_and_a_second_copy_does_not(mailbox, watch):
    mails = [letter("Merger", body, Message_ID=id) for body in ("one", "two") for id in ("<same@example.org>", None)]
    mailbox.add(*mails, b"Received: by another.example.org\n" + mails[0])
    assert len(alerts(watch())) == 4


def test_every_page_of_a_first_poll_is_stored_and_only_recent_mail_alerts(mailbox, watch, monkeypatch):
    monkeypatch.setattr(progress, "PAGE_MAILS", 3)
    monkeypatch.setattr(folder, "SEARCH_SPAN", 2)
    mailbox.add(*(letter(f"Old merger {n}", Date="Mon, 1 Jan 2001 10:00:00 +0000") for n in range(7)))
    undated = (letter(f"Merger {n}", Date=date) for n, date in enumerate([None, "1 Jan 2999 10:00 +0000"]))
    mailbox.add(*undated, arrived=datetime.now(UTC) - timedelta(days=30))
    mailbox.add(letter("New merger"))
    app = watch()
    assert alerts(app) == ["New merger"]
    assert len(stored(app)) == 10


def test_a_page_ends_at_its_size_limit_and_the_next_goes_on(mailbox, monkeypatch):
    monkeypatch.setattr(progress, "PAGE_BYTES", 1)
    mailbox.add(letter("One"), letter("Two"))
    first = fetch_mail(mailbox.settings(), {})
    second = fetch_mail(mailbox.settings(), first.cursor)
    assert [(items_of(page)[0].title, len(items_of(page)), page.more) for page in (first, second)] == [
        ("One", 1, True),
        ("Two", 1, False),
    ]


def test_a_story_of_a_newsletter_alerts_with_its_own_link(mailbox, watch):
    mailbox.add(google_alert())
    app = watch(more='[users.ben]\nemail = "b@example.org"\ntopics.ice.query = "glacier"', users=["ben"])
    assert alerts(app) == ["Glacier retreat reveals a Roman road"]
    assert [item.url for item in stored(app)] == URLS


def test_a_large_mail_is_read_whole_without_its_attachment_being_fetched(mailbox, dovecot):
    mail = EmailMessage()
    mail["Subject"], mail["Date"] = "Report", datetime.now(UTC)
    mail.set_content("Before")
    mail.add_alternative("<p>Before, in colour</p>", subtype="html")
    mail.add_attachment(bytes(2_000_000), maintype="application", subtype="pdf", filename="report.pdf")
    mail.add_attachment("After the attachment: é", disposition="inline")
    mailbox.add(raw := mail.as_bytes())
    with Relay(dovecot.port) as relay:
        page = fetch_mail(mailbox.settings(**relay.keys(mailbox)), {})
    assert items_of(page) == read_mail(raw)
    assert items_of(page)[0].text == "Before, in colour\n\nAttachment: report.pdf\n\nAfter the attachment: é"
    assert relay.received < 20_000


def test_text_past_the_limit_is_cut_with_a_warning_and_the_mail_still_alerts(mailbox, watch, monkeypatch, caplog):
    monkeypatch.setattr(folder, "WHOLE_BYTES", 1000)
    monkeypatch.setattr(large, "MAX_TEXT_BYTES", 2000)
    mailbox.add(letter("Long", "A merger.\n" + "more words\n" * 1000), letter("Next merger"))
    app = watch()
    assert alerts(app) == ["Long", "Next merger"]
    assert len(stored(app)[0].text) < 2000
    assert "mail 1 in INBOX has over" in caplog.text


def test_a_mail_that_the_server_fails_to_hand_over_holds_up_no_other_and_comes_later(mailbox, dovecot, watch):
    mailbox.add(*(letter(f"Merger {n}") for n in (1, 2, 3)))
    with Relay(dovecot.port) as relay:
        relay.to_server = lambda data: re.sub(rb"FETCH (?:1,)?2(?:,3)? \(BODY", b"FETCH 2 (BROKEN", data)
        app = watch(**relay.keys(mailbox))
        assert (alerts(app), alerts(app)) == (["Merger 1", "Merger 3"], [])
        relay.to_server = lambda data: data
        assert alerts(app) == ["Merger 2"]
    assert "owed" not in app.db.value("SELECT cursor FROM polls")
