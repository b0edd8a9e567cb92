import gzip
import io
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alertd.sources.mail.mbox import read_mbox
from alertd.sources.mail.message import read_mail
from tests.support.dovecot import letter
from tests.support.mail_samples import google_alert, html_mail, plain_google_alert


def only(raw):
    (item,) = read_mail(raw)
    return item


@pytest.mark.parametrize(
    ("headers", "body", "text"),
    [
        (b"Content-Type: text/plain; charset=koi8-r", "слияние".encode("koi8-r"), "слияние"),
        (b"Content-Type: text/plain; charset=x-unknown", "café".encode(), "café"),
        (b"Content-Type: text/plain; charset=us-ascii", "café".encode(), "café"),
        (b"Content-Type: text/plain; charset=base64", b"caf\xe9", "café"),
        (b"Content-Type: text/plain; charset=idna", b"caf\xe9", "café"),
        (b"Content-Transfer-Encoding: Base64; ", b"bWVyZ2Vy", "merger"),
        (b"Content-Transfer-Encoding: quoted printable", b"mer=  \nger", "merger"),
        (b"Content-Type: text/plain; format=flowed; delsp=yes", b"mer \nger", "merger"),
        (b"Content-Type: multipart/mixed; boundary=never", b"merger", "merger"),
        (b"Content-Type: text/html", b"<style>p{}</style><p>AT&amp;T <a href=x>merger</a>", "AT&T merger"),
        (b"X-Folded: badly\nwithout a space\nContent-Type: text/html", b"<b>merger</b>", "merger"),
        (b"X: y", b"Vec<T> stays", "Vec<T> stays"),
    ],
)
def test_bodies_are_read_despite_their_labels(headers, body, text):
    assert only(b"Subject: s\n" + headers + b"\n\n" + body).text == text


@pytest.mark.parametrize(
    ("written", "title"),
    [
        (b"=?utf-8?q?caf=C3?=\n =?utf-8?q?=A9?=", "café"),
        (b"=?unknown-8bit?q?caf=E9?= news", "café news"),
        ("café =?iso-8859-1?q?cr=E8me?=".encode(), "café crème"),
        (b"=?utf-8?q?two=0Alines?=", "two lines"),
        (b"", "First line"),
    ],
)
def test_subjects_are_one_decoded_line(written, title):
    assert only(b"Subject: " + written + b"\n\nFirst line\nSecond").title == title


def test_the_plain_version_is_read_when_the_html_is_a_picture():
    assert only(html_mail("s", '<img src="all.png">', "The whole story")).text == "The whole story"


def test_a_bad_date_gives_way_to_the_time_of_delivery():
    raw = b"Received: by mx; Mon, 4 Jan 2027 10:00:00 +0100\nDate: soon\n\nbody"
    assert only(raw).published == datetime(2027, 1, 4, 9, tzinfo=UTC)


def test_a_mail_is_the_same_however_it_was_saved():
    raw = letter("Café", "First\nsecond " + "long " * 30)
    assert only(raw.replace(b"\n", b"\r")) == only(raw.replace(b"\n", b" \n").replace(b"\n \n", b"\n\n")) == only(raw)
    for saved in (raw.replace(b"\n", b"\r\n"), b"\xef\xbb\xbf" + raw, b"\n\n" + raw + b"\n\n", b"From x\n" + raw):
        assert only(saved) == only(raw)


def test_a_notice_that_is_repeated_later_is_another_mail():
    dates = "Mon, 4 Jan 2027 10:00:00 +0000", "Tue, 5 Jan 2027 10:00:00 +0000"
    assert len({only(letter("Backup failed", Date=date, Message_ID="<1@host>")).guid for date in dates}) == 2


def test_endless_nesting_still_gives_an_item():
    levels = b"".join(b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n" % (n, n) for n in range(1500))
    assert "merger" in only(b"Subject: Deep\n" + levels + b"\nmerger").text


def test_html_past_the_limit_on_tags_keeps_its_words():
    html = b"<style>p {}</style>" + b"<div>" * 100_000 + b"mer<b>ger</b><p>talks"
    assert only(b"Content-Type: text/html\n\n" + html).text == "merger\ntalks"


def test_an_mbox_gives_its_mails_as_they_were(tmp_path):
    mails = [letter("One", "From here on\nFrom now on, at 10:30, we meet"), letter("Two", "From there")]
    escaped = mails[0], mails[1].replace(b"\nFrom ", b"\n>From ")
    mbox = b"".join(b"From ana@example.org Mon Jan  4 10:00:00 2027\n" + mail + b"\n" for mail in escaped)
    (tmp_path / "saved").write_bytes(mbox.replace(b"\n", b"\r\n"))
    old_mac = io.BytesIO(mbox.replace(b"\n", b"\r"))
    for file in (tmp_path / "saved", old_mac, gzip.open(io.BytesIO(gzip.compress(mbox)))):  # noqa: SIM115
        assert [only(raw) for raw in read_mbox(file)] == [only(raw) for raw in mails]


_PIECES = b'\n|\n\n|--|=?|?=|;|"|\0|\xff|*0*=|<a href="http://a.example">|</a>|<h2>|<li>|\xef\xb7\x90|[1]| http://a.b '


@settings(max_examples=100)
@given(
    st.sampled_from([google_alert(Date=None, Message_ID=None), plain_google_alert()]),
    st.lists(st.tuples(st.floats(0, 1), st.sampled_from(_PIECES.split(b"|")) | st.binary(max_size=4)), max_size=12),
)
def test_a_damaged_mail_always_gives_an_item(raw, damage):
    for place, piece in damage:
        at = int(place**2 * len(raw))
        raw = raw[:at] + piece + raw[at + 1 :]
    items = read_mail(raw)
    assert items
    assert all(item.title and item.guid for item in items)


def test_every_public_mail_gives_one_readable_item(public_data):
    items = {path.stem: only(path.read_bytes()) for path in (public_data / "mail").rglob("*.eml")}
    assert all(item.title and "=?" not in item.title for item in items.values())
    assert items["japanese_iso_2022"].text == "すみません。"
    assert items["example13"].title == "Saying Hello"
    assert {name for name, item in items.items() if not item.text} == {
        *(
            "bad_date_header",
            "bad_date_header2",
            "empty_in_reply_to",
            "missing_body",
            "must_supply_encoding",
        ),  # no body
    }
