import gzip
import json
from datetime import UTC, datetime

import pytest

from alertd import Item
from alertd.base.errors import UsageError
from tests.support.feed_server import entry, rss

LONG_AGO = datetime(1987, 3, 1, tzinfo=UTC)
RECORDS = [{"url": "https://a.example/1", "title": "Gold é", "text": "up"}, {"id": 2, "title": "Tin", "text": None}]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
JSON_FEED = {"version": "https://jsonfeed.org/version/1.1", "items": RECORDS}


def mail(subject):
    return f"From: a@example.org\nSubject: {subject}\nMessage-ID: <{len(subject)}@example.org>\n\nHello\n"


MBOX = "".join(f"From a@example.org Thu Jan  1 00:00:00 2026\n{mail(s)}\n" for s in ("Gold é", "Tin", "Tin"))
FILES = {
    "lines": LINES.encode(),
    "lines from Windows": LINES.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    "lines from PowerShell": LINES.encode("utf-16"),
    "lines in Windows-1252": LINES.replace("\\u00e9", "é").encode("cp1252"),
    "gzipped lines": gzip.compress(LINES.encode()),
    "an array": json.dumps(RECORDS, indent=1).encode(),
    "rss": rss(entry("Gold é", date=LONG_AGO), entry("Tin")),
    "json feed": json.dumps(JSON_FEED).encode(),
    "indented json feed": json.dumps(JSON_FEED, indent=2).encode(),
    "gzipped mbox": gzip.compress(MBOX.encode()),
}


@pytest.fixture
def reader(follow):
    return follow(wire={})


@pytest.mark.parametrize("kind", FILES)
def test_a_file_is_known_by_its_content_and_its_items_are_taken_once(reader, cli, tmp_path, kind):
    (tmp_path / "file").write_bytes(FILES[kind])
    assert "2 new items, 1 decision." in cli("ingest", tmp_path / "file", "--source", "wire").stdout
    assert "0 new items, 0 decisions." in cli("ingest", "-", "--source", "wire", input=FILES[kind]).stdout
    is_feed = kind == "rss" or kind.endswith("feed")  # A feed has its newest entry first, and is stored from the end.
    assert [item.title for item in reader.items] == (["Tin", "Gold é"] if is_feed else ["Gold é", "Tin"])


@pytest.mark.parametrize(
    ("listed", "dated"), [((3, 2, 1), True), ((1, 2, 3), True), ((2, 3, 1), True), ((3, 2, 1), False)]
)
def test_a_polls_items_are_stored_oldest_first(server, follow, listed, dated):
    entries = [entry(f"Day {day}", date=f"2026-01-0{day}T08:00:00Z" if dated else None) for day in listed]
    reader = follow(news={"url": server.serve("/feed", rss(*entries))})
    reader.poll()
    assert [item.title for item in reader.items] == ["Day 1", "Day 2", "Day 3"]


def test_a_single_mail_is_the_same_item_as_its_copy_in_an_mbox(reader, cli):
    cli("ingest", "-", "--source", "wire", input=mail("Tin"))
    assert "1 new item," in cli("ingest", "-", "--source", "wire", input=MBOX).stdout


def test_a_bad_line_is_named_and_the_rest_goes_on(reader, cli):
    bad = b'{"id": 1, "title": \n[1]\n{"title": "x"}\n{"id": 5, "title": {}}\n{"id": 7}\n'
    result = cli("ingest", "-", "--source", "wire", "--json", input=bad + LINES.encode(), status=1)
    complaints = [
        "not JSON",
        "expected a JSON object",
        "neither a url nor an id",
        "title must be",
        "neither a title",
    ]
    for number, (line, complaint) in enumerate(zip(result.stderr.splitlines(), complaints, strict=True), 1):
        assert f"line {number}: " in line and complaint in line
    assert json.loads(result.stdout) == {"file": "-", "read": 2, "new": 2, "decisions": 1, "problems": 5}


def test_a_file_that_cannot_be_read_is_named_and_the_others_are_taken(reader, cli, tmp_path):
    files = {
        "table.csv": b"title,text\na,b\n",
        "cut.gz": FILES["gzipped lines"][:-12],
        "page": b"<html>",
        "ok": FILES["rss"],
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    errors = cli("ingest", *(tmp_path / name for name in ("absent", *files)), "--source", "wire", status=2).stderr
    assert all(
        text in errors for text in ("absent: No such", "csv: it is not a feed", "cut.gz: the gzip", "a web page")
    )
    assert reader.alerts == ["Gold é"]


def test_a_pushed_item_is_known_by_its_url_or_else_its_guid_and_is_never_backlog(reader):
    first = [Item("https://a.example/1?utm_source=x", "Gold", published=LONG_AGO), Item(guid="7", title="Gold")]
    assert [decision.url for decision in reader.app.ingest(first, "wire")] == ["https://a.example/1", ""]
    again = [
        Item("https://a.example/1", "Gold", guid="8"),
        Item(guid="7", title="Gold"),
        Item("urn:3", "Gold", guid="7"),
    ]
    assert [decision.url for decision in reader.app.ingest(again, "wire")] == ["urn:3"]


@pytest.mark.parametrize("together", [True, False])
def test_edits_of_a_pushed_item_count_whether_or_not_they_come_in_one_call(reader, together):
    versions = [Item("https://a.example/1", title) for title in ("Tin", "Gold", "Gold", "Lead")]
    calls = [versions] if together else [[version] for version in versions]
    assert [decision.title for call in calls for decision in reader.app.ingest(call, "wire")] == ["Gold"]
    assert [item.title for item in reader.items] == ["Lead"]


@pytest.mark.parametrize(
    ("item", "complaint"),
    [
        (Item(title="Gold"), "needs a url or a guid"),
        ({"url": "https://a.example/"}, "expected an alertd.Item, not dict"),
        (Item("https://a.example/", text=None), "text must be a string"),
        (Item("https://a.example/", tags="gold"), "tags must be a list of strings"),
        (Item("https://a.example/", published="today"), "published must be a datetime"),
    ],
)
def test_a_pushed_item_that_cannot_be_stored_is_refused_with_the_reason(reader, item, complaint):
    with pytest.raises(UsageError, match=complaint):
        reader.app.ingest([item], "wire")
