import logging
import socket
import time

import pytest

from alertd.base.errors import SourceError
from alertd.sources.mail import connection
from alertd.sources.mail.mailbox import fetch_mail
from tests.support.dovecot import Dovecot, letter
from tests.support.imap_relay import Relay
from tests.support.mail_polling import alerts, items_of
from tests.support.programs import free_port


def failure(settings):
    with pytest.raises(SourceError) as raised:
        fetch_mail(settings, {})
    return str(raised.value)


def test_imap_addresses_use_starttls_before_the_login(mailbox, dovecot):
    mailbox.add(letter("Hello"))
    with Relay(dovecot.port) as relay:
        assert len(items_of(fetch_mail(mailbox.settings(url=relay.keys(mailbox)["url"]), {}))) == 1
    assert b"STARTTLS" in relay.sent
    assert b"AUTHENTICATE" not in relay.sent


@pytest.mark.parametrize("scheme", ["imaps", "imap"])
def test_an_unknown_authority_or_another_hosts_certificate_is_refused(mailbox, scheme):
    url = mailbox.url(scheme=scheme)
    assert "is not trusted" in failure(mailbox.settings(url=url, ca_file=None))
    assert "Hostname mismatch" in failure(mailbox.settings(url=url.replace("127.0.0.1", "localhost")))


def test_a_server_without_starttls_gets_no_password_unless_security_is_none():
    with Dovecot(tls=False, password="pässword") as server:
        mailbox = server.mailbox("ana@example.org")
        url = f"imap://ana@example.org@127.0.0.1:{server.port}"
        assert "offers no STARTTLS" in failure(mailbox.settings(url=url))
        assert items_of(fetch_mail(mailbox.settings(url=url, security="none"), {})) == []


def test_a_server_without_sasl_plain_is_logged_into_the_old_way(mailbox, dovecot):
    with Relay(dovecot.port) as relay:
        relay.to_client = lambda data: data.replace(b" AUTH=PLAIN", b"")
        assert items_of(fetch_mail(mailbox.settings(**relay.keys(mailbox)), {})) == []
    assert b" LOGIN " in relay.sent


def test_a_wrong_password_gives_one_clear_message_without_the_password(mailbox, watch, cli, caplog):
    caplog.set_level(logging.DEBUG)
    watch(password="wrong-sesame")
    output = cli("poll", status=1).output
    assert output.count(f"127.0.0.1 refused the password of {mailbox.user}") == 1
    assert "sesame" not in output + caplog.text


def test_a_server_that_takes_only_xoauth2_gets_a_fresh_token_for_each_connection(open_app, tmp_path):
    with Dovecot(mechanisms="xoauth2") as server:
        mailbox = server.mailbox()
        (tmp_path / "tokens").write_text(f"{mailbox.token()}\n{mailbox.token()}\nexpired\n")
        command = "head -n 1 tokens && tail -n +2 tokens > rest && mv rest tokens"
        app = open_app(
            f'[sources.inbox]\n{mailbox.toml(password=None)}\ntoken = {{ command = "{command}" }}\n'
            '[users.ana]\nemail = "ana@example.org"\ntopics.deals.query = "merger"'
        )
        for subject in ("First merger", "Second merger"):
            mailbox.add(letter(subject))
            assert alerts(app) == [subject]
        assert failure(app.roster.source("inbox").settings).startswith(f"127.0.0.1 refused the token of {mailbox.user}")
        assert "or a token for XOAUTH2" in failure(mailbox.settings())


def test_mistakes_in_the_settings_are_named(mailbox, dovecot, tmp_path):
    mailbox.add(folder="Newsletters")
    assert "did you mean 'Newsletters'" in failure(mailbox.settings("Newsleter"))
    assert "NO_SUCH_VARIABLE is not set" in failure(mailbox.settings(password={"env": "NO_SUCH_VARIABLE"}))
    assert "cannot use the ca_file" in failure(mailbox.settings(ca_file=str(tmp_path / "none.pem")))
    assert "usually on port 993" in failure(mailbox.settings(url=f"imaps://ana@127.0.0.1:{dovecot.port}"))
    assert "cannot reach" in failure(mailbox.settings(url=f"imaps://ana@127.0.0.1:{free_port()}"))


def test_a_silent_server_is_given_up_on(mailbox, monkeypatch):
    monkeypatch.setattr(connection, "SILENCE_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert "was silent" in failure(mailbox.settings(url=f"imaps://ana@127.0.0.1:{silent.getsockname()[1]}"))


def test_a_server_that_keeps_answering_slowly_meets_the_deadline(mailbox, dovecot, monkeypatch):
    monkeypatch.setattr(connection, "DEADLINE_SECONDS", 0.3)
    with Relay(dovecot.port) as relay:
        relay.to_client = lambda data: time.sleep(0.2) or data
        assert "took too long" in failure(mailbox.settings(**relay.keys(mailbox)))


def test_a_response_of_gigabytes_is_refused_unread(mailbox, dovecot):
    with Relay(dovecot.port) as relay:
        relay.to_client = lambda data: b"* OK {9000000000}\r\n"
        assert "more than was asked for" in failure(mailbox.settings(**relay.keys(mailbox)))


def test_a_garbled_answer_is_a_failure_of_the_source(mailbox, dovecot):
    mailbox.add(letter("Hello"))
    with Relay(dovecot.port) as relay:
        relay.to_client = lambda data: data.replace(b"[UIDNEXT 2]", b"[UIDNEXT soon]")
        assert "cannot be understood" in failure(mailbox.settings(**relay.keys(mailbox)))


def test_a_host_with_a_sharp_s_is_not_taken_for_another(mailbox, monkeypatch):
    asked = []

    def refuse(address, *_):
        asked.append(address[0])
        raise ConnectionRefusedError

    monkeypatch.setattr(socket, "create_connection", refuse)
    failure(mailbox.settings(url="imaps://ana@straße.example/INBOX"))
    assert asked == ["xn--strae-oqa.example"]
