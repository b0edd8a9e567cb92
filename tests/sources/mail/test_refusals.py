"""Servers that refuse, played by a relay in front of Dovecot."""

import re
from base64 import b64encode

import pytest

from alertd.base.errors import SourceError
from alertd.sources.mail.connection import Address, connect
from alertd.sources.mail.folder import Folder
from alertd.sources.mail.progress import MAX_REFUSALS, Progress
from alertd.sources.mail.refusals import LoginRefusedError, ServerBusyError
from tests.support.dovecot import letter
from tests.support.imap_relay import Relay

THROTTLED = b"Request is throttled. Suggested Backoff Time: 89117 milliseconds"


class Reader:
    def __init__(self, settings):
        self.settings, self.cursor, self.uids = settings, {}, []

    def read(self):
        with connect(self.settings) as client:
            progress = Progress(Folder(client, Address.of(self.settings)), self.cursor)
            try:
                for mail in progress:
                    self.uids.append(mail.uid)
            finally:
                self.cursor = progress.cursor
        return self.uids


@pytest.fixture
def relay(dovecot):
    with Relay(dovecot.port) as relay:
        yield relay


@pytest.fixture
def reader(mailbox, relay):
    mailbox.fill(letter(f"Mail {number}") for number in range(40))
    return Reader(mailbox.settings(**relay.keys(mailbox)))


ALL = list(range(1, 41))


def asks_for(uid, command):
    found = re.search(rb"FETCH (\S+)", command)
    return found and b"%d" % uid in found[1].split(b",")


@pytest.mark.parametrize("status", [b"BAD", b"NO"])
@pytest.mark.parametrize("word", [b"BODY", b"RFC822.SIZE", b"SEARCH", b"EXAMINE", b" ID "])
def test_a_throttled_request_ends_the_visit_at_once_and_costs_no_mail(reader, relay, status, word):
    relay.refuse = lambda command: word in command and b"%s %s" % (status, THROTTLED)
    with pytest.raises(ServerBusyError, match=THROTTLED.decode()) as raised:
        reader.read()
    assert (raised.value.wait, relay.sent.count(word), reader.cursor.get("owed")) == (89.117, 1, None)
    relay.refuse = lambda command: None
    assert reader.read() == ALL


def test_a_server_that_refuses_every_mail_in_unknown_words_is_not_asked_for_each(reader, relay):
    relay.refuse = lambda command: b"FETCH" in command and b"NO Come back tomorrow"
    with pytest.raises(SourceError, match="in a row: Come back tomorrow"):
        reader.read()
    assert len(reader.cursor["owed"]) == MAX_REFUSALS
    relay.refuse = lambda command: None
    assert sorted(reader.read()) == ALL


def test_all_mail_that_is_owed_comes_in_one_visit_and_deleted_mail_is_forgotten(reader, mailbox):
    reader.read()
    mailbox.add(folder="Trash")
    mailbox.move("Mail 39", "INBOX", "Trash")
    reader.cursor, reader.uids = reader.cursor | {"owed": ALL}, []
    assert len(reader.read()) == 39
    assert "owed" not in reader.cursor


def test_a_refusal_to_tell_one_mails_size_costs_no_mail(reader, relay):
    relay.refuse = lambda command: b"SIZE" in command and asks_for(7, command) and b"NO Some messages are damaged"
    assert reader.read() == ALL


def test_a_mail_that_is_left_out_of_the_answers_is_asked_for_until_it_comes(reader, relay):
    relay.to_server = lambda data: data.replace(b",7,", b",").replace(b"FETCH 7 ", b"FETCH 99 ")
    assert reader.read() == reader.read() == [uid for uid in ALL if uid != 7]
    relay.to_server = lambda data: data
    assert sorted(reader.read()) == ALL


def test_a_mail_on_which_the_server_hangs_up_holds_up_no_other(reader, relay):
    relay.to_server = lambda data: b"z LOGOUT\r\n" if b"BODY" in data and asks_for(7, data) else data
    for _ in range(2):
        with pytest.raises(SourceError):
            reader.read()
    assert reader.read() == reader.read() == [uid for uid in ALL if uid != 7]
    relay.to_server = lambda data: data
    assert sorted(reader.read()) == ALL


@pytest.mark.parametrize(
    ("words", "kind"),
    [
        ("[ALERT] Too many simultaneous connections. (Failure)", ServerBusyError),
        ("[UNAVAILABLE] Down for repairs", ServerBusyError),
        ("[ALERT] Application-specific password required", LoginRefusedError),
    ],
)
def test_a_refused_login_is_told_in_the_servers_own_words(reader, relay, words, kind):
    relay.refuse = lambda command: b"AUTHENTICATE" in command and b"NO " + words.encode()
    with pytest.raises(kind, match=f": {re.escape(words)}$") as raised:
        reader.read()
    assert ("refused the password" in str(raised.value)) == (kind is LoginRefusedError)


@pytest.mark.parametrize("password", ["sesame", 'a "long" sesame\\ that opens', "pässword-sesame"])
def test_a_server_that_repeats_the_password_does_not_reveal_it(mailbox, relay, password):
    sent = b64encode(f"\0{mailbox.user}\0{password}".encode())
    words = b"BAD Cannot read %s or %s or %s here" % (password.encode(), sent, sent[:-5])
    relay.refuse = lambda command: b"AUTHENTICATE" in command and words
    with pytest.raises(SourceError, match=r"Cannot read … or … or … here$"):
        Reader(mailbox.settings(password=password, **relay.keys(mailbox))).read()


def test_a_server_that_opens_no_folder_before_id_is_read(reader, relay):
    relay.refuse = lambda command: b"EXAMINE" in command and b" ID (" not in relay.sent and b"NO Unsafe Login."
    assert reader.read() == ALL


def test_a_refused_id_does_no_harm_and_a_refused_folder_is_explained(reader, relay):
    relay.refuse = lambda command: b" ID (" in command and b"BAD Unknown"
    assert reader.read() == ALL
    relay.refuse = lambda command: b"EXAMINE" in command and b"NO Unsafe Login."
    with pytest.raises(SourceError, match="does not open the folder 'INBOX': Unsafe Login"):
        reader.read()
