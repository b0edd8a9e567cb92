"""Mail that was stored in format 1, when it was split by other rules."""

import time
from dataclasses import replace
from email.utils import formatdate

import pytest

from alertd.polling.admission import admit_readings
from alertd.polling.kind import Reading
from alertd.sources.mail.message import read_mail
from tests.support.mail_samples import BULK, each, html_mail

LAYOUT = '<h2><a href="{url}">{title}</a></h2><p>{summary} Gold rose.</p>'


def newsletter(note="", days_ago=0, **headers):
    headers = {"Date": formatdate(1000 * (time.time() // 1000) - days_ago * 86400), "Message_ID": None} | headers
    return html_mail("Wire", each(LAYOUT.replace("rose", f"rose{note}")), **BULK | headers)


def in_halves(raw):
    (whole,) = read_mail(raw, split=False)
    lines = whole.text.splitlines()
    halves = enumerate([lines[:3], lines[3:]])
    return [replace(whole, guid=f"mail:{n}", text="\n".join(half), tags=("Wire",)) for n, half in halves]


@pytest.fixture
def reader(follow):
    return follow(wire={})


def store_as_before(reader, items):
    app, (source,) = reader.app, reader.sources
    admit_readings(app.db, app.intake, source, Reading({item.guid: item for item in items}))
    with app.db.write():
        app.db.execute("INSERT INTO earlier_mail SELECT source_id, max(item_id), ? FROM seen", [time.time()])


@pytest.fixture
def ingest(cli):
    return lambda raw: cli("ingest", "-", "--source", "wire", input=raw).stdout


@pytest.mark.parametrize("headers", [{}, {"Date": None}])
@pytest.mark.parametrize("split", [in_halves, lambda raw: read_mail(raw, split=False)])
def test_a_mail_is_not_new_because_it_now_splits_differently(reader, ingest, split, headers):
    raw = newsletter(**headers)
    store_as_before(reader, split(raw))
    assert "0 new items, 0 decisions" in ingest(raw)
    others = "".join(f'<h2><a href="https://o.example/{n}">Gold price {n} falls</a></h2><p>It fell.</p>' for n in "abc")
    assert "4 new items, 3 decisions" in ingest(html_mail("Wire", others, **BULK | headers))


def test_an_essay_that_was_cut_apart_is_not_new_as_a_whole(reader, ingest):
    raw = html_mail("Wire", each("<p>{title}. {summary} Gold rose.</p>"), **BULK)
    store_as_before(reader, in_halves(raw))
    assert "0 new items" in ingest(raw)


def test_a_letter_that_was_garbled_is_not_new_now_that_it_reads(reader, ingest):
    raw = (
        b"Subject: Gold\nDate: 1 Jan 2026 10:00 +0000\nContent-Type: text/plain; charset=iso-8859-1\n\nIt costs 5 \x80."
    )
    (item,) = read_mail(raw)
    store_as_before(reader, [replace(item, guid="mail:0", text="It costs 5 \x80.")])
    assert "0 new items" in ingest(raw)


def test_a_mail_whose_items_were_pruned_is_stored_again_without_alerting(reader, ingest):
    raw = newsletter(days_ago=400)
    store_as_before(reader, in_halves(raw))
    with reader.app.db.write():
        reader.app.db.execute("DELETE FROM items")
    assert "5 new items, 0 decisions" in ingest(raw)
    assert "5 new items, 4 decisions" in ingest(newsletter(" again"))
