import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from alertd.base.errors import SourceError, StorageError
from alertd.jobs import functions
from alertd.polling import pacing, poller
from alertd.polling.pacing import Pace, service_of
from alertd.store import items
from alertd.store import sources as polls
from tests.support.feed_reader import config_text
from tests.support.feed_server import entry, rss
from tests.support.programs import wait_until

ONE = rss(entry("Gold one", guid=1))
TWO = rss(entry("Gold two", guid=2), entry("Gold one", guid=1))
HOUR, DAY = 3600, 86400


def test_a_source_is_due_at_once_then_hourly_across_restarts(server, follow, clock):
    url = server.serve("/feed", ONE)
    reader = follow(news=url, wire={})
    assert (reader.health.state, reader.due(), reader.due(), reader.health.state) == ("waiting", ["news"], [], "ok")
    clock(HOUR - 100)
    assert reader.due() == follow(news=url).due() == []
    clock(30 * HOUR)
    assert (follow(news=url).due(), reader.due()) == (["news"], [])


def test_a_clock_that_is_set_back_does_not_pause_polling(server, follow, clock):
    reader = follow(news=server.serve("/feed", ONE))
    assert (reader.due(), reader.due()) == (["news"], [])
    clock(-365 * DAY)
    assert (reader.due(), reader.due()) == (["news"], [])


def test_a_shorter_every_takes_effect_on_reload(server, follow, write_config, clock):
    reader = follow(news=server.serve("/feed", ONE))
    reader.due()
    clock(200)
    write_config(config_text(news={"url": server.url("/feed"), "every": "2m"}))
    assert reader.app.reload()
    assert reader.due() == ["news"]


@pytest.mark.parametrize(
    ("head", "control", "hours"),
    [("<ttl>180</ttl>", None, 3), ("", "public, max-age=7200", 2), ("", "max-age=60", 1), ("", "max-age=31536000", 24)],
)
def test_ttl_and_max_age_are_honoured_up_to_a_day(server, follow, head, control, hours):
    reader = follow(news=server.serve("/feed", rss(head=head), headers={"Cache-Control": control, "ETag": '"1"'}))
    for _ in ("whole", "not modified"):
        reader.poll()
        assert reader.health.next_poll - reader.health.last_poll == pytest.approx(hours * HOUR)


@pytest.mark.parametrize("status", [404, 500, 503])
def test_a_failing_feed_backs_off_up_to_a_cap_and_is_never_given_up(server, follow, clock, status):
    reader, waits = follow(news=server.serve("/feed", status=status)), []
    for _ in range(12):
        assert reader.due() == ["news"]
        waits.append(round(reader.health.next_poll - reader.health.last_poll))
        clock(waits[-1] + 1)
    assert (waits[0], waits[-1], sorted(waits)) == (HOUR, 4 * HOUR, waits)
    assert time.time() - reader.health.failing_since > DAY
    server.serve("/feed", ONE)
    assert (reader.due(), reader.health.state, reader.alerts) == (["news"], "ok", ["Gold one"])


def test_410_stops_polling_until_the_source_is_named(server, follow, cli, clock):
    reader = follow(news=server.serve("/feed", status=410))
    reader.due()
    clock(30 * DAY)
    assert "410 Gone" in cli("poll").stderr
    assert (reader.due(), reader.health.state, len(server.requests)) == ([], "gone", 1)
    server.serve("/feed", ONE)
    cli("poll", "news")
    clock(2 * HOUR)
    assert reader.due() == ["news"]


def test_a_feed_that_has_long_had_nothing_new_is_quiet(server, follow, clock):
    reader = follow(news=server.serve("/feed", rss(entry("Gold", date=datetime.now(UTC) - timedelta(days=400)))))
    states = []
    for body, days in ((None, 0), (ONE, 0), (ONE, 30)):
        clock(days * DAY)
        body and server.serve("/feed", body)
        reader.poll()
        states.append(reader.health.state)
    assert states == ["quiet", "ok", "quiet"]


def test_a_changed_url_forgets_the_cursor_but_not_the_items(server, follow):
    follow(news=server.serve("/old", ONE, headers={"ETag": '"1"'})).due()
    moved = follow(news=server.serve("/new", TWO, headers={"ETag": '"1"'}))
    assert moved.due() == ["news"]
    assert moved.alerts == ["Gold one", "Gold two"]


def test_feed_files_are_read_from_beside_the_config(follow, tmp_path):
    path = tmp_path / "my feed.xml"
    path.write_bytes(ONE)
    reader = follow(relative=path.name, address=path.as_uri(), missing="nowhere.xml")
    results = reader.poll_all()
    assert (results["relative"].new, results["address"].new) == (1, 1)
    assert "nowhere.xml: No such file" in results["missing"].error
    path.write_bytes(TWO)
    assert reader.poll("relative").new == 1


def test_items_and_cursor_commit_together(server, follow, monkeypatch):
    reader = follow(news=server.serve("/feed", ONE, headers={"ETag": '"1"'}))

    def full(*_):
        raise StorageError("the disk is full")

    with monkeypatch.context() as patch, pytest.raises(StorageError):
        patch.setattr(polls, "put", full)
        reader.due()
    assert (reader.items, reader.due()) == ([], [])
    assert reader.poll().decisions == 1


def test_a_bug_in_fetching_or_storing_fails_only_its_own_source(server, follow, monkeypatch):
    fetch, add = functions.fetch, items.add

    def faulty_fetch(request, cursor):
        return {}[request["url"]] if "hush" in request["url"] else fetch(request, cursor)

    def faulty_add(db, stored):
        add(db, [one.id / 0 if one.item.title == "Poison" else one for one in stored])

    monkeypatch.setitem(functions.JOBS, "fetch", faulty_fetch)
    monkeypatch.setattr(items, "add", faulty_add)
    reader = follow(a=server.url("/hush"), b=server.serve("/b", rss(entry("Poison"))), c=server.serve("/c", ONE))
    results = reader.poll_all()
    assert "KeyError" in results["a"].error and "hush" not in results["a"].error
    assert "ZeroDivisionError" in results["b"].error
    assert reader.alerts == ["Gold one"]
    monkeypatch.undo()
    assert reader.poll("b").new == 1


def test_small_polls_share_a_batch(server, follow, monkeypatch):
    sizes, add = [], items.add
    monkeypatch.setattr(items, "add", lambda db, stored: (sizes.append(len(stored)), add(db, stored)))
    monkeypatch.setattr(poller, "LINGER_SECONDS", 60)
    follow(**{f"s{n}": server.serve(f"/{n}", TWO) for n in range(10)}).poll_all()
    assert sizes == [20]


def test_two_pollers_at_once_store_each_item_once(server, follow):
    together = threading.Barrier(2)
    url = server.route("/feed", lambda exchange: (together.wait(), exchange.answer(TWO)))
    readers = [follow(news=url), follow(news=url)]
    with ThreadPoolExecutor() as threads:
        assert sorted(threads.map(lambda reader: reader.poll().new, readers)) == [0, 2]


def test_a_later_tick_skips_a_source_in_flight_and_takes_over_the_wait(server, follow):
    go = threading.Event()
    reader = follow(news=server.route("/feed", lambda exchange: (go.wait(), exchange.answer(ONE))))
    with ThreadPoolExecutor() as threads:
        first = threads.submit(reader.due)
        wait_until(lambda: server.requests)
        second = threads.submit(reader.due)
        assert first.result() == []
        go.set()
    assert (second.result(), len(server.requests)) == (["news"], 1)


def test_stopping_ends_a_poll_without_blaming_its_sources(server, follow):
    reader = follow(news=server.route("/feed", lambda _: server.closing.wait()))
    with ThreadPoolExecutor() as threads:
        polling = threads.submit(reader.poll_all)
        wait_until(lambda: server.requests)
        reader.app.stopping.set()
    assert (polling.result(), reader.health.state) == ({}, "waiting")


def test_requests_to_one_service_keep_their_gap(server, follow, monkeypatch):
    monkeypatch.setitem(pacing.PACES, service_of(server.origin).name, Pace(1, 0.2))
    follow(**{f"s{n}": server.serve(f"/{n}", ONE) for n in range(3)}).poll_all()
    first, second, third = (request.at for request in server.requests)
    assert min(second - first, third - second) >= 0.2


def test_subdomains_are_one_service_and_loopback_is_not_paced():
    assert (
        service_of("https://old.reddit.com/r/a.rss").name
        == service_of("http://www.reddit.com:80/").name
        == "reddit.com"
    )
    assert service_of("https://a.nhs.uk/") != service_of("https://b.nhs.uk/")
    assert service_of("https://a.blogspot.com/") == service_of("https://b.blogspot.com/")
    assert service_of("https://feeds.bbc.co.uk/") != service_of("https://www.guardian.co.uk/")
    assert service_of("https://rss.arxiv.org/rss/cs").pace == Pace(1, 3)
    assert [service_of(f"http://{host}:81/").pace for host in ("127.0.0.1", "[::1]", "localhost")] == [None] * 3


def test_probing_says_what_is_there_and_stores_nothing(server, follow):
    reader = follow(news=server.serve("/feed", TWO), broken=server.url("/none"))
    news, broken = reader.sources
    assert reader.app.poller.probe(news) == "the feed 'Test feed' with 2 items"
    with pytest.raises(SourceError, match="404 Not Found"):
        reader.app.poller.probe(broken)
    assert (reader.items, reader.health.state) == ([], "waiting")


def test_the_poll_command_reports_each_source_and_exits_with_1_if_any_failed(server, write_config, cli):
    write_config(config_text(news=server.serve("/feed", TWO), broken=server.url("/none"), wire={}))
    rows = [json.loads(line) for line in cli("poll", "--json", status=1).stdout.splitlines()]
    assert [tuple(row.values()) for row in rows] == [
        ("news", 2, 2, None),
        ("broken", 0, 0, "127.0.0.1 answered 404 Not Found"),
    ]
    assert cli("poll", "news").stdout == "Polled 1 source: 0 new items, 0 decisions.\n"
    assert "news" in cli("poll", "nwes", status=2).stderr


def test_check_online_leaves_a_resting_service_alone_and_does_not_call_it_failed(server, write_config, cli):
    write_config(config_text(news=server.serve("/feed", status=429, headers={"Retry-After": "7200"})))
    cli("poll", status=1)
    assert "later  source news" in (output := cli("check", "--online").stdout) and "in 2 hours" in output
    assert len(server.requests) == 1


@pytest.mark.parametrize("url", ["feeds.example/hush/rss", "feeds.example?key=hush", "~nobody0/hush", "hush/" * 999])
def test_a_web_address_without_its_scheme_is_explained_and_not_shown(write_config, cli, url):
    write_config(config_text(news=url))
    said = cli("poll", "--json", status=1).output + cli("status").output + cli("check", "--online", status=1).output
    assert "starts with https://" in said and "hush" not in said


def test_a_feed_that_is_always_cut_off_keeps_its_pace_while_it_brings_items(server, follow, clock):
    reader = follow(news=server.url("/feed"))
    for n in range(6):
        server.serve("/feed", rss(entry(f"Gold {n}", guid=n), entry("Half of it"))[:-30])
        assert reader.due() == ["news"]
        clock(3601)
    assert (len(reader.alerts), reader.health.state) == (6, "failing")
