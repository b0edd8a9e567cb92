"""A real digest, come back to the watched folder in every way."""

from email import message_from_bytes, policy
from urllib.parse import quote

import pytest

from alertd.sources.mail.message import read_mail
from alertd.text.html import visible_text
from tests.support.dovecot import letter
from tests.support.mail_polling import alerts, delivered_digest, stored
from tests.support.mail_samples import html_mail

NOTE = "Have you seen what the regulator says about the other merger?"


@pytest.fixture
def app(mailbox, watch):
    mailbox.add(letter("Big merger", "Two firms agree on a merger."))
    app = watch()
    assert alerts(app)
    return app


def returns(raw, note=""):
    digest = message_from_bytes(raw, policy=policy.default)
    subject, id = digest["Subject"], digest["Message-ID"]
    plain, html = (digest.get_body([kind]).get_content() for kind in ("plain", "html"))
    attached = message_from_bytes(letter(f"Fwd: {subject}", note), policy=policy.default)
    attached.add_attachment(digest)
    quoted = "".join(f"> {line}\n" for line in plain.splitlines())
    intro = "On Mon, 4 Jan 2027, alertd <alertd@localhost> wrote:"
    return [
        attached.as_bytes(),
        letter(f"Fwd: {subject}", f"{note}\n\n---------- Forwarded message ---------\nSubject: {subject}\n\n{plain}"),
        html_mail(f"FW: {subject}", f"<p>{note}</p><hr><b>From:</b> alertd@localhost<br>{html}"),
        letter(f"WG: {subject}", f"{note}\n\nVon: alertd@localhost\n\n{visible_text(html)}", References=id),
        letter(f"Re: {subject}", f"{note}\n\n{intro}\n{quoted}"),
        letter(f"Re: {subject}", f"{intro}\n{quoted}\n{note}", In_Reply_To=id),
    ]


def test_the_digest_and_its_copies_are_ignored(app, mailbox):
    raw = delivered_digest(app)
    plain = message_from_bytes(raw, policy=policy.default).get_body(["plain"]).get_content()
    wrapped = " ".join(f"https://filter.example/?u={quote(w, safe='')}" if "://" in w else w for w in plain.split())
    mailbox.add(
        raw,
        raw.replace(b"X-Alertd:", b"X-Stripped:"),
        raw.replace(b"X-Alertd:", b"X-Stripped:").replace(b"<alertd.", b"<resent."),
        letter("Undelivered merger", raw.decode()[:600], From="MAILER-DAEMON@example.org"),
        letter("Away: merger", NOTE, Auto_Submitted="auto-replied", In_Reply_To="<alertd.1@localhost>"),
        letter("Pasted", wrapped),
        *returns(raw, "FYI"),
    )
    assert alerts(app) == []
    assert len(stored(app)) == 1


def test_a_note_beside_a_digest_is_kept_without_the_digest(app):
    for mail in returns(delivered_digest(app), NOTE):
        assert [(item.title, item.text) for item in read_mail(mail)] == [("A note on a digest", NOTE)]


def test_a_letter_about_alertd_is_an_ordinary_letter():
    body = "Is alertd at fault? I clicked https://alerts.example/v/1-2-1-abcdefghijklmnopqrstuvwx and it failed."
    assert [item.text for item in read_mail(letter("Question", body))] == [body]
