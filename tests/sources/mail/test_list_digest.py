import pytest

from alertd.sources.mail.message import read_mail

SUBJECT = "Ports Digest, Vol 3, Issue 9"
HEAD = f"From: ports-request@list.example\nSubject: {SUBJECT}\nDate: Tue, 5 Jan 2027 12:00:00 +0000\n"
MASTHEAD = (
    "Send submissions to the list.\n\nToday's Topics:\n\n  1. Cranes idle (Ana)\n  2. Re: Café merger\n     (Ben)\n"
)
POSTS = [
    "From: Ana <ana@example.org>\nSubject: Cranes idle\nDate: Mon, 4 Jan 2027 09:00:00 +0000\n"
    "Archived-At: <https://list.example/1>\n\nThe strike spreads.\n\n------------------------------\n\nMore soon.\n",
    "From: Ben <ben@example.org>\nSubject: =?utf-8?q?Re:_Caf=C3=A9_merger?=\n"
    "Content-Type: text/plain; charset=utf-8\n\nIt is off, señor.\n",
]
INNER = "Content-Type: multipart/digest; boundary=in\n\n" + "".join(f"--in\n\n{post}\n" for post in POSTS) + "--in--\n"
DIGESTS = {
    "multipart": f"{HEAD}Content-Type: multipart/mixed; boundary=out\n\n--out\n\n{MASTHEAD}\n--out\n{INNER}\n"
    "--out\n\nThe list's footer\n--out--\n",
    "bare": HEAD + INNER,
    "plain": f"{HEAD}\n{MASTHEAD}\n{'-' * 70}\n\n"
    + "".join(f"Message: {n}\n{post}\n{'-' * 30}\n\n" for n, post in enumerate(POSTS, 1))
    + f"Subject: Digest Footer\n\nThe list's footer\n\n{'-' * 30}\n\nEnd of {SUBJECT}\n{'*' * 30}\n",
}


@pytest.mark.parametrize("kind", DIGESTS)
def test_a_digest_becomes_its_posts(kind):
    *posts, rest = read_mail(DIGESTS[kind].encode())
    assert [(post.title, post.author, post.url, post.published.day, post.tags) for post in posts] == [
        ("Cranes idle", "Ana <ana@example.org>", "https://list.example/1", 4, (SUBJECT,)),
        ("Re: Café merger", "Ben <ben@example.org>", "", 5, (SUBJECT,)),
    ]
    assert posts[0].text.endswith("More soon.") and posts[1].text == "It is off, señor."
    assert "Cranes" not in rest.text and "merger" not in rest.text
    assert ("footer" in rest.text) == ("submissions" in rest.text) == (kind != "bare")


@pytest.mark.parametrize("kind", DIGESTS)
def test_a_digest_stays_whole_when_splitting_is_off(kind):
    (whole,) = read_mail(DIGESTS[kind].encode(), split=False)
    assert whole.guid == read_mail(DIGESTS[kind].encode())[-1].guid


def test_a_post_is_the_same_item_as_its_own_mail():
    assert read_mail(DIGESTS["multipart"].encode())[1].guid == read_mail(POSTS[1].encode())[0].guid


def test_a_forwarded_mail_is_no_digest():
    raw = f"{HEAD}Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: message/rfc822\n\n{POSTS[1]}--b--\n"
    assert len(read_mail(raw.encode())) == 1
