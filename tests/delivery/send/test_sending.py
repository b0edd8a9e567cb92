import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from alertd.app.forget import forget, plan_forgetting
from alertd.base.errors import DeliveryError, StorageError
from alertd.delivery.digest.drafting import Drafter
from alertd.delivery.overview import outbox_state, waiting_alerts
from alertd.delivery.send import dispatch
from alertd.delivery.send import smtp as smtp_module
from alertd.store import digests, outbox
from tests.support.smtp_server import SmtpServer

CROWD = "\n".join(
    f'[users.u{n}]\nemail = "u{n}@example.org"\ndigest = "instant"\ntopics.zinc.query = "zinc"' for n in range(12)
)


@pytest.mark.parametrize(
    ("title", "subject"),
    [
        ("Gold\r\nBcc: x@example.org", "Gold Bcc: x@example.org"),
        ("Gold\u2028up\x85again\x0b\x1b", "Gold up again"),
        ("Gold =?utf-8?q?=0Afake?=", "Gold =?utf-8?q?=0Afake?="),
        ("Gold " + "дорожает " * 7 + "😀", "Gold " + "дорожает " * 7 + "😀"),
    ],
)
def test_any_title_gives_one_clean_subject_line(office, title, subject):
    office.start()
    office.arrive(title)
    [mail] = office.tick()
    assert mail.subject == f"gold: {subject}"
    assert mail.raw.isascii() and "Bcc" not in mail.message and not mail.message.defects


def test_a_long_unsubscribe_address_is_plain_on_the_wire(office):
    base = "https://alerts.example.org/" + "deep/" * 30 + "end"
    office.start(top=f'[server]\npublic_url = "{base}"')
    office.arrive("Gold rises")
    [mail] = office.tick()
    link = re.search(rf"\r\nList-Unsubscribe: <({base}/u/[\w-]+)>\r\n", mail.raw.decode())[1]
    assert b"\r\nList-Unsubscribe-Post: List-Unsubscribe=One-Click\r\n" in mail.raw
    assert link in mail.html and link in mail.text


@pytest.mark.parametrize("text", ["<p>" + "x" * 3000 + "</p>", "字" * 3000, ".\n.\n..dots\n--=_alertd--\nend \t"])
def test_any_body_arrives_whole_on_short_lines(office, text):
    app = office.start()
    app.sender.mail(app.roster.user("ana"), "s" * 3000, text, text)
    [mail] = office.tick()
    assert max(map(len, mail.raw.split(b"\r\n"))) <= 998
    assert not re.search(rb"\r(?!\n)|(?<!\r)\n", mail.raw)
    assert mail.text == mail.html.replace("\r\n", "\n") == text + "\n"


def test_many_digests_share_a_connection(office):
    office.start(more=CROWD)
    office.arrive("Zinc falls")
    assert len(office.tick()) == 12
    assert office.smtp.connections <= dispatch.MAIL_CONNECTIONS


def test_a_server_that_answers_421_after_five_messages_gets_them_all(office):
    office.start(more=CROWD)
    office.smtp.per_connection = 5
    office.arrive("Zinc falls")
    assert len({mail.recipients for mail in office.tick()}) == len(office.smtp.mails) == 12


def test_after_a_day_without_a_server_everything_arrives_as_it_was_queued(office, clock):
    app = office.start(more=CROWD)
    office.smtp.stop()
    office.arrive("Zinc falls")
    office.tick()
    bodies = {outbox.body(app.db, message.id) for message in outbox.every(app.db)}
    assert len(office.report.failures) == 12 and "cannot be reached" in outbox_state(app).errors[0].error
    office.tick()
    assert not office.report.failures  # it waits before it tries again
    for _ in range(12):
        clock.now += 7200
        office.tick()
    office.smtp.start()
    app = office.start()
    clock.now += dispatch.LONGEST_WAIT
    assert {mail.raw for mail in office.tick()} == bodies
    assert not outbox.every(app.db)


def test_a_retry_set_by_a_clock_that_ran_ahead_still_comes(office, clock):
    office.start()
    office.smtp.stop()
    office.arrive("Gold rises")
    clock.now += 1e8
    office.tick()
    clock.now -= 1e8
    office.smtp.start()
    assert len(office.tick()) == 1


@pytest.mark.parametrize(
    ("security", "mechanism", "key"),
    [("starttls", "PLAIN", "password"), ("tls", "LOGIN", "password"), ("starttls", "XOAUTH2", "token")],
)
def test_a_refused_login_blames_the_config_and_the_mail_goes_once_it_is_right(
    office, tmp_path, security, mechanism, key
):
    secret = tmp_path / "secret"
    secret.write_text("stale-secret")
    with SmtpServer(security, tmp_path, ("alerts", "pässword"), [mechanism]) as server:
        app = office.start(smtp=f'{server.config}username = "alerts"\n{key} = {{ file = "secret" }}')
        office.arrive("Gold rises")
        [failure] = app.sender.send_now().failures
        assert "refused the login (535" in failure.error and "config" in failure.error and failure.next_try
        assert "ana@" not in failure.error and "stale-secret" not in failure.error
        secret.write_text("pässword", encoding="utf-8")
        assert "accepts the login" in app.sender.probe() and not server.mails
        assert len(app.sender.send_now().delivered) == len(server.mails) == 1


@pytest.mark.parametrize("security", ["starttls", "tls"])
@pytest.mark.parametrize("change", [("ca_file", "# ca_file"), ("127.0.0.1", "localhost")])
def test_a_certificate_from_a_stranger_or_for_another_name_is_refused(office, tmp_path, security, change):
    with SmtpServer(security, tmp_path) as server:
        app = office.start(smtp=server.config.replace(*change))
        office.arrive("Gold rises")
        [failure] = app.sender.send_now().failures
        assert "certificate that is not trusted" in failure.error and not server.mails


def test_a_server_without_starttls_gets_nothing_in_the_clear(office):
    app = office.start(smtp=office.smtp.config.replace('"none"', '"starttls"'))
    office.arrive("Gold rises")
    assert not office.tick()
    with pytest.raises(DeliveryError, match="offers no STARTTLS"):
        app.sender.probe()


def test_an_international_address_is_reached(office):
    office.start(more=CROWD.replace("u0@example.org", "u0@bücher.example").replace("u1@", "željko@"))
    office.arrive("Zinc falls")
    assert {("u0@xn--bcher-kva.example",), ("željko@example.org",)} < {mail.recipients for mail in office.tick()}


def test_a_server_that_never_answers_gets_a_few_identical_tries_and_the_next_digest_says_so(office, clock, monkeypatch):
    app = office.start()
    office.smtp.silent_for.add("ana@example.org")
    office.arrive("Gold rises")
    with monkeypatch.context() as impatient:
        impatient.setattr(smtp_module, "BODY_SECONDS", 0.7)
        for _ in range(6):
            office.tick()
            clock.now += 1000
        app.sender.send_now()
    first, *others = office.smtp.wait_for(dispatch.MOST_UNANSWERED)
    assert [mail.raw for mail in others] == [first.raw] * (dispatch.MOST_UNANSWERED - 1)
    assert outbox_state(app).failed == 1
    office.smtp.silent_for.clear()
    office.arrive("Gold falls")
    [mail] = office.tick()
    assert f"may not have reached you: {re.search(r'http[^<>]+/d/[a-z0-9-]+', first.html)[0]}" in mail.text
    assert not outbox.every(app.db)


def test_a_refused_recipient_delays_nobody_is_shown_and_gets_the_mail_once_mended(office, clock):
    app = office.start()
    office.smtp.recipient_replies["ana@example.org"] = "550 5.1.1 No such user"
    office.arrive("Gold rises", "Tea falls")
    assert [mail.recipients for mail in office.tick()] == [("bo@example.org",)]
    [stuck] = outbox_state(app).errors
    assert (stuck.user, stuck.next_try) == ("ana", None) and "No such user" in stuck.error
    assert not outbox_state(app, app.roster.user("bo")).errors
    office.smtp.recipient_replies.clear()
    clock.now += 1000
    assert not office.tick()
    office.arrive("Gold falls")
    assert [mail.subject for mail in office.tick() + office.tick()] == ["gold: Gold falls", "gold: Gold rises"]


@pytest.mark.parametrize("reply", ["451 4.7.1 Greylisted", "554 5.7.1 Relay access denied", "530 5.7.0 Log in first"])
def test_a_refusal_that_is_not_the_recipients_fault_is_tried_again(office, clock, reply):
    office.start()
    office.smtp.recipient_replies["ana@example.org"] = reply
    office.arrive("Gold rises")
    assert not office.tick()
    office.smtp.recipient_replies.clear()
    clock.now += 10
    assert len(office.tick()) == 1


def test_a_recipient_on_whom_the_server_stalls_delays_nobody_and_is_not_doubled(office):
    app = office.start()
    office.smtp.silent_for.add("ana@example.org")
    office.arrive("Gold rises", "Tea falls")
    with ThreadPoolExecutor() as pool:
        stalled = pool.submit(app.sender.send_due)
        office.smtp.wait_for(2)
        office.arrive("Zinc and tea")
        while len(office.smtp.mails) < 3 and not stalled.done():
            app.sender.send_due()
        assert not stalled.done()
        office.smtp.silent_for.clear()
    assert sorted(mail.recipients[0] for mail in office.smtp.mails) == ["ana@example.org", *["bo@example.org"] * 2]


def test_two_daemons_and_a_command_never_double_a_digest(office):
    apps = [office.start(more=CROWD) for _ in range(3)]
    senders, together = (
        [apps[0].sender.send_due, apps[1].sender.send_due, apps[2].sender.send_now],
        threading.Barrier(3),
    )
    for number in range(3):
        office.arrive(f"Zinc {number}")
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(lambda send: (together.wait(), send()), senders))
        office.tick()
    assert len({(mail.recipients, mail.subject) for mail in office.smtp.mails}) == len(office.smtp.mails) == 36


def test_a_disk_that_fills_after_the_server_took_a_mail_does_not_repeat_it(office, monkeypatch):
    def full(*_):
        raise StorageError("the disk is full")

    app = office.start()
    office.arrive("Gold rises")
    with monkeypatch.context() as disk:
        disk.setattr(outbox, "delivered", full)
        for _ in range(2):
            with pytest.raises(StorageError):
                office.tick()
    office.tick()
    assert len(office.smtp.mails) == 1 and not outbox.every(app.db)


def test_a_bug_in_one_digest_is_raised_after_the_others_have_gone(office, monkeypatch):
    draft = Drafter.digest
    monkeypatch.setattr(Drafter, "digest", lambda self, *rest: 1 / 0 if self.user.name == "ana" else draft(self, *rest))
    app = office.start()
    office.arrive("Gold rises", "Tea falls")
    with pytest.raises(ZeroDivisionError):
        office.tick()
    assert len(office.smtp.mails) == 1 and waiting_alerts(app) == {office.topic("gold").id: 1}


def test_forgetting_a_topic_takes_its_words_from_the_outbox_and_loses_no_others_alerts(office):
    app = office.start(more='[users.ana.topics.project-x]\nquery = "zinc"')
    office.smtp.stop()
    office.arrive("Gold rises", "Zinc falls")
    office.tick()
    office.edit(more="")
    forget(app, plan_forgetting(app, "ana/project-x"))
    assert not outbox.every(app.db)
    office.smtp.start()
    [mail] = office.tick()
    assert "Gold rises" in mail.text and "project-x" not in mail.text


def test_pruning_keeps_a_digest_that_is_still_being_tried(office, clock):
    app = office.start()
    office.arrive("Gold sent")
    office.tick()
    office.smtp.stop()
    office.arrive("Gold queued")
    office.tick()
    digests.prune(app.db, clock.now + 1)
    assert [bool(digests.get(app.db, id)) for id in (1, 2)] == [False, True]
    assert outbox_state(app).queued == 1


@pytest.mark.parametrize(
    "reply",
    [
        "550 5.4.5 Daily user sending limit exceeded.",
        "550 5.4.5 Daily SMTP relay limit exceeded for user.",
        "554 5.2.252 SendAsDenied; a@example.org not allowed to send as b@example.org",
        "554 5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceededException",
        "550 5.1.8 Access denied, bad outbound sender",
    ],
)
@pytest.mark.parametrize("after_data", [True, False])
def test_a_refusal_that_is_about_the_sending_account_is_retried(office, clock, reply, after_data):
    office.start()
    office.smtp.data_reply = reply if after_data else None
    office.smtp.recipient_replies = {} if after_data else {"ana@example.org": reply}
    office.arrive("Gold rises")
    assert not office.tick() and "sending account" in office.report.failures[0].error
    office.smtp.data_reply, office.smtp.recipient_replies = None, {}
    clock.now += 86400
    assert len(office.tick()) == 1


@pytest.mark.parametrize(("domain", "on_the_wire"), [("straße", "xn--strae-oqa"), ("Bücher", "xn--bcher-kva")])
def test_a_domain_with_a_sharp_s_stays_that_domain(office, domain, on_the_wire):
    office.start(more=f'[users.cy]\nemail = "cy@{domain}.example"\ndigest = "instant"\ntopics.zinc.query = "zinc"')
    office.arrive("Zinc falls")
    [mail] = office.tick()
    assert mail.recipients == (f"cy@{on_the_wire}.example",) == (mail.message["To"],)


def test_one_click_unsubscribe_is_not_offered_without_https(office):
    office.start()
    office.arrive("Gold rises")
    [mail] = office.tick()
    assert "<http://" in mail.message["List-Unsubscribe"] and "List-Unsubscribe-Post" not in mail.message
