import threading
from contextlib import closing

import pytest

from alertd.polling import idle
from alertd.polling.idle import IdleWatchers
from alertd.sources.mail import connection
from tests.support.dovecot import letter
from tests.support.imap_relay import Relay
from tests.support.mail_polling import stored
from tests.support.programs import wait_until


@pytest.fixture
def relay(dovecot):
    with Relay(dovecot.port) as relay:
        yield relay


def watching(app):
    watchers = IdleWatchers(app, lambda source: app.poller.poll([source]))
    watchers.follow_roster()
    return closing(watchers)


def await_idle(relay):
    wait_until(lambda: relay.sent.endswith(b"IDLE\r\n"), "IDLE")


def await_mails(app, *titles):
    wait_until(lambda: [item.title for item in stored(app)] == list(titles), "the mail")


def watcher_threads():
    return [thread for thread in threading.enumerate() if thread.name == "idle inbox"]


def test_new_mail_is_fetched_without_waiting_for_a_poll_or_a_renewal(mailbox, watch, relay, monkeypatch):
    monkeypatch.setattr(idle, "RENEW_SECONDS", 3600)
    mailbox.add(letter("Before"))
    app = watch(**relay.keys(mailbox))
    with watching(app):
        await_idle(relay)
        mailbox.add(letter("During"))
        await_mails(app, "Before", "During")
        await_idle(relay)
    wait_until(lambda: not watcher_threads(), "the watcher to stop")


def test_idle_works_over_tls(mailbox, watch):
    mailbox.add(letter("Before"))
    with watching(app := watch()):
        await_mails(app, "Before")
        mailbox.add(letter("During"))
        await_mails(app, "Before", "During")


def test_a_socket_that_dies_quietly_is_noticed_and_nothing_is_missed(mailbox, watch, relay, monkeypatch):
    monkeypatch.setattr(idle, "RENEW_SECONDS", 0.2)
    monkeypatch.setattr(idle, "RETRY_SECONDS", 0.05)
    monkeypatch.setattr(connection, "SILENCE_SECONDS", 5)
    with watching(app := watch(**relay.keys(mailbox))):
        await_idle(relay)
        relay.freeze()
        mailbox.add(letter("Meanwhile"))
        await_mails(app, "Meanwhile")
        mailbox.add(letter("After"))
        await_mails(app, "Meanwhile", "After")


def test_a_watcher_ends_when_the_config_turns_idle_off(mailbox, watch, relay):
    with watching(app := watch(**relay.keys(mailbox))) as watchers:
        await_idle(relay)
        watch(**relay.keys(mailbox), idle=False)
        assert app.reload()
        watchers.follow_roster()
        wait_until(lambda: not watcher_threads(), "the watcher to stop")


def test_a_refused_password_is_not_tried_again_for_half_an_hour(watch, caplog):
    caplog.set_level("INFO", "alertd")
    with watching(watch(password="wrong")):
        wait_until(lambda: "refused the password" in caplog.text, "the refusal")
    assert "start again in 1800 s" in caplog.text
