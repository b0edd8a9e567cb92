import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from alertd.base.errors import DeliveryError
from alertd.delivery.overview import outbox_state
from alertd.delivery.send import dispatch
from alertd.store import outbox


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.posts.append((self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
        server.arrived.release()
        if self.path == "/stalled":
            server.resume.wait()
        self.send_response(server.status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def hook():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hook) as server:
        server.posts, server.status, server.resume, server.arrived = [], 200, threading.Event(), threading.Semaphore(0)
        server.channel = lambda path: f'channels = ["json://127.0.0.1:{server.server_port}/{path}"]'
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.resume.set()
        server.shutdown()


def test_a_channel_gets_the_alerts_with_vote_links_beside_the_mail(office, hook):
    office.start(ana=hook.channel("ana"))
    office.arrive("Gold rises")
    [mail] = office.tick()
    [(_, post)] = hook.posts
    assert post["title"] == mail.subject
    assert all(link in post["message"] for link in mail.vote_links("yes") + mail.vote_links("no"))


def test_a_topics_channel_learns_nothing_of_the_other_topics(office, hook):
    office.start(oil=hook.channel("team"))
    office.arrive("Gold rises", "Gold and crude oil rise")
    assert len(office.tick()) == 1
    [(_, post)] = hook.posts
    assert "Gold and crude oil rise" in post["message"] and post["message"].count("/v/") == 2
    assert not any(private in str(post) for private in ("Gold rises", "gold", "/d/", "/u/"))


def test_a_topics_channel_gets_an_item_that_was_mailed_earlier_under_another_topic(office, hook, clock):
    office.start(oil=f'digest = "daily 08:00"\n{hook.channel("team")}')
    office.arrive("Gold and crude oil rise")
    assert len(office.tick()) == 1 and not hook.posts
    clock.now += 90000
    assert not office.tick() and len(hook.posts) == 1


def test_a_failing_channel_is_retried_alone_and_its_address_is_kept_secret(office, hook, clock, tmp_path):
    app = office.start(ana=hook.channel("t0ken"))
    hook.status = 503
    office.arrive("Gold rises")
    assert len(office.tick()) == 1
    [stuck] = outbox_state(app).errors
    assert stuck.error == "the JSON channel answered 503"
    run = subprocess.run([sys.executable, "-m", "alertd", "-v", "send"], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 1 and "answered 503" in run.stderr
    assert "t0ken" not in run.stdout + run.stderr + str(outbox.every(app.db))
    hook.status, clock.now = 200, clock.now + 1000
    assert not office.tick()
    assert hook.posts == hook.posts[:1] * 3 and not outbox.every(app.db)


def test_a_stalled_channel_delays_no_mail_and_no_other_channel(office, hook):
    cy = f'[users.cy]\nemail = "cy@example.org"\ndigest = "instant"\ntopics.g.query = "gold"\n{hook.channel("cy")}'
    app = office.start(ana=hook.channel("stalled?rto=50"), more=cy)
    office.arrive("Gold rises")
    with ThreadPoolExecutor() as pool:
        tick = pool.submit(app.sender.send_due)
        assert hook.arrived.acquire(timeout=30) and hook.arrived.acquire(timeout=30)
        office.smtp.wait_for(2)
        assert not tick.done()
        hook.resume.set()
    assert len(tick.result().delivered) == 4


def test_a_channel_that_never_answers_gets_only_a_few_tries(office, hook, clock):
    app = office.start(ana=hook.channel("stalled?rto=0.3"))
    office.arrive("Gold rises")
    for _ in range(6):
        office.tick()
        clock.now += 1000
    assert [(stuck.attempts, stuck.next_try) for stuck in outbox_state(app).errors] == [
        (dispatch.MOST_UNANSWERED, None)
    ]


def test_feed_text_mentions_nobody_and_makes_no_link(office, hook):
    office.start(ana=hook.channel("ana"))
    title = "Gold @everyone <!channel> <@123> [win](https://bad.example) <https://bad.example|win> https://x.example/<!here>"
    office.arrive(title, url="https://social.example/@someone/1")
    office.tick()
    [(_, post)] = hook.posts
    assert not any(markup in str(post) for markup in ("@everyone", "<!", "<@", "](", "<https"))
    assert title in post["message"].replace("\u200b", "") and "https://social.example/@someone/1" in post["message"]


def test_a_long_digest_is_cut_between_entries_and_still_leads_to_all(office, hook):
    office.start(ana=hook.channel("ana"))
    office.arrive(*(f"Gold {n} " + "очень " * 30 for n in range(50)))
    office.tick()
    *entries, last = hook.posts[0][1]["message"].split("\n\n")
    assert len(hook.posts[0][1]["message"].encode()) <= 4000
    assert {entry.count("/v/") for entry in entries} == {2} and last.startswith("All 50 alerts: http")


def test_a_channel_taken_out_of_the_config_gets_no_retry(office, hook, clock):
    app = office.start(ana=hook.channel("ana"))
    hook.status = 500
    office.arrive("Gold rises")
    office.tick()
    office.edit(ana="")
    clock.now += 10
    assert not office.tick() and len(hook.posts) == 1 and not outbox.every(app.db)


def test_a_wrong_address_or_a_missing_extra_is_named_and_the_mail_goes(office, monkeypatch):
    app = office.start(ana='channels = ["nosuch://t0ken"]')
    with pytest.raises(DeliveryError, match=r"^ana: Apprise cannot read the address of the nosuch:// channel$"):
        app.sender.probe()
    monkeypatch.setitem(sys.modules, "apprise", None)
    office.arrive("Gold rises")
    assert len(office.tick()) == 1
    assert "install alertd[channels]" in office.report.failures[0].error


@pytest.fixture
def limit(monkeypatch):
    """Gives the JSON service another one's limits."""
    from apprise.plugins.custom_json import NotifyJSON

    def set_limits(body, title):
        monkeypatch.setattr(NotifyJSON, "body_maxlen", body)
        monkeypatch.setattr(NotifyJSON, "title_maxlen", title)

    return set_limits


@pytest.mark.parametrize("size", [70, 160, 380, 500])
@pytest.mark.parametrize("rest", ["", " and rises" * 30, " очень" * 30])
def test_a_channel_with_a_small_limit_gets_the_headline_and_no_cut_link(office, hook, limit, size, rest):
    limit(size, 0)
    office.start(ana=hook.channel("sms"))
    office.arrive(f"Gold rises to a record{rest}", "Gold falls")
    [mail] = office.tick()
    message = hook.posts[0][1]["message"]
    assert message.startswith("[gold] Gold rises to a record") and len(message.encode()) <= size
    links = [word for word in message.split() if word.startswith("http")]
    assert all(f'"{link}"' in mail.html for link in links) and (size < 160 or "/d/" in links[-1])


@pytest.mark.parametrize("place", [0, 1])
def test_one_long_link_costs_only_itself(office, hook, limit, place):
    limit(1024, 250)
    app = office.start(ana=hook.channel("pushover"))
    items = [office.item("Gold rises")]
    items.insert(place, office.item("Gold falls", url="https://news.example/" + "x" * 900))
    app.ingest(items, "wire")
    office.tick()
    message = hook.posts[0][1]["message"]
    assert "Gold rises" in message and "Gold falls" in message and message.count("/v/") == 4 and "xxx" not in message


def test_a_topic_can_go_to_its_channel_without_mail(office, hook):
    office.start(oil=f"mail = false\n{hook.channel('team')}")
    office.arrive("Crude oil falls")
    assert not office.tick() and len(hook.posts) == 1
    office.arrive("Gold rises", "Crude oil rises", "Gold and crude oil part")
    [mail] = office.tick()
    assert "Gold and crude oil part" in mail.text and "Crude oil rises" not in mail.text
    assert "Crude oil rises" in hook.posts[1][1]["message"] and "Gold and crude" in hook.posts[1][1]["message"]
    assert not office.tick() and len(hook.posts) == 2


def test_a_channel_gets_a_story_once_though_the_mail_had_it_first(office, hook, clock):
    office.start(oil=f'digest = "daily 08:00"\n{hook.channel("team")}')
    for source in ("wire", "press"):
        office.arrive("Gold and crude oil rise together today", source=source, url="https://news.example/same")
        office.tick()
        clock.now += 90000
        office.tick()
    assert len(office.smtp.mails) == len(hook.posts) == 1


def test_a_topics_channel_hears_only_of_its_own_failing_sources(office, hook):
    sources = '[sources.north]\nurl = "north.xml"\n[sources.south]\nurl = "south.xml"'
    app = office.start(oil=f'sources = ["wire", "north"]\n{hook.channel("team")}', more=sources)
    app.poller.poll([app.roster.source("north"), app.roster.source("south")])
    office.arrive("Crude oil rises")
    [mail] = office.tick()
    [(_, post)] = hook.posts
    assert "south, since" in mail.text and "Failing sources: north\n" in post["message"]
