"""Mail that cannot be read, and servers that ask for a pause."""

import signal
import time
from email import policy
from email.message import EmailMessage
from email.parser import BytesParser

import pytest

from alertd.jobs import local
from alertd.polling.kinds import source_warnings
from alertd.sources.mail.message import read_mail
from alertd.workspace import poll_timing
from alertd.workspace.source_health import poll_states
from tests.support.dovecot import letter
from tests.support.imap_relay import Relay
from tests.support.mail_polling import alerts

FAULTS = {
    "raises": "1 / 0",
    "takes too long": f"import signal; signal.setitimer({signal.ITIMER_PROF}, 0.05); sum(range(10**11))",
    "takes too much memory": "bytes(bytearray(3 << 30))",
}


@pytest.fixture
def break_parser(tmp_path, monkeypatch):
    """Makes the pool's processes run some code when they meet the word "poison" in a mail."""

    def with_code(code, word=b"poison"):
        (folder := tmp_path / "fault").mkdir()
        (folder / "sitecustomize.py").write_text(
            "import email.parser\n"
            "parse = email.parser.BytesParser.parsebytes\n"
            "def faulty(self, raw, **keys):\n"
            f"    if {word!r} in raw: {code}\n"
            "    return parse(self, raw, **keys)\n"
            "email.parser.BytesParser.parsebytes = faulty\n"
        )
        monkeypatch.syspath_prepend(folder)
        parse = BytesParser.parsebytes  # Outside the pool's limits, such a mail would stop everything.
        monkeypatch.setattr(
            BytesParser, "parsebytes", lambda self, raw, **keys: 1 / 0 if b"poison" in raw else parse(self, raw, **keys)
        )

    return with_code


@pytest.mark.parametrize("fault", FAULTS)
def test_a_mail_that_cannot_be_read_is_named_and_passed(mailbox, watch, break_parser, caplog, fault):
    break_parser(FAULTS[fault])
    mailbox.add(letter("Merger one"), letter("Merger two", "poison"), letter("Merger three"))
    mailbox.add(letter("Offer", "poison"), folder="Junk")
    app = watch(junk_folder="Junk")
    assert (alerts(app), alerts(app)) == (["Merger one", "Merger three"], [])
    assert caplog.text.count("mail 2 ('Merger two' from") == 1
    ((warning,),) = source_warnings(app, [app.roster.source("inbox")]).values()
    assert "'Merger two'" in warning and "cannot be read" in warning


def test_ingest_names_and_passes_such_a_mail_too(follow, cli, break_parser):
    break_parser(FAULTS["raises"])
    reader = follow(wire={})
    mails = [letter("Gold one"), letter("Gold two", "poison"), letter("Gold three")]
    mbox = b"".join(b"From a@example.org Thu Jan  1 00:00:00 2026\n" + mail + b"\n" for mail in mails)
    assert "mail 2 ('Gold two'" in cli("ingest", "-", "--source", "wire", input=mbox, status=1).stderr
    assert reader.alerts == ["Gold one", "Gold three"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_large_attachment_does_not_count_towards_the_limits(follow, cli, break_parser, newline):
    mail = EmailMessage(policy.default.clone(linesep=newline))
    mail["Subject"] = "Gold"
    mail.set_content("Before")
    mail.add_attachment(bytes(2_000_000), maintype="application", subtype="pdf", filename="report.pdf")
    mail.add_attachment("After " * 300_000, cte="base64")
    break_parser(FAULTS["raises"], word=b"A" * 76)
    reader = follow(wire={})
    cli("ingest", "-", "--source", "wire", input=bytes(mail))
    assert [(item.text, item.guid) for item in reader.items] == [(one.text, one.guid) for one in read_mail(bytes(mail))]


def test_no_mail_is_passed_when_the_pool_itself_is_broken(mailbox, watch, monkeypatch):
    mailbox.add(letter("Merger"))
    app = watch()
    with monkeypatch.context() as patch:
        patch.setattr(local.sys, "executable", "false")
        assert app.poller.poll([app.roster.source("inbox")])[0].error
    assert alerts(app) == ["Merger"]


def test_mail_is_read_here_although_there_is_a_cluster(mailbox, watch, monkeypatch):
    mailbox.add(letter("Merger"))
    app = watch()
    monkeypatch.setattr(app.jobs, "run", lambda name, _: pytest.fail(f"{name} may go to a worker"))
    assert alerts(app) == ["Merger"]


def test_throttling_keeps_what_came_before_it_and_sets_the_next_poll(mailbox, dovecot, watch, monkeypatch):
    monkeypatch.setattr("alertd.sources.mail.folder.CHUNK_MAILS", 2)
    mailbox.add(*(letter(f"Merger {n}") for n in range(1, 5)))
    with Relay(dovecot.port) as relay:
        words = "Request is throttled. Suggested Backoff Time: 3000000 milliseconds"
        relay.refuse = lambda command: b"3,4 (BODY" in command and b"BAD " + words.encode()
        app = watch(every="1m", **relay.keys(mailbox))
        source = app.roster.source("inbox")
        (result,) = app.poller.poll([source])
        assert result.new == 2 and result.error.endswith(f"asks for a pause: {words}")
        assert poll_timing.next_poll(source, poll_states(app, [source])[source.id], time.time()) > time.time() + 2900
        relay.refuse = lambda command: None
        assert alerts(app) == ["Merger 3", "Merger 4"]
