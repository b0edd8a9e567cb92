import gzip
import ssl
import time
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest
import trustme
from urllib3 import HTTPHeaderDict

from alertd.base.errors import SourceError
from alertd.sources.http import client, connections
from alertd.sources.http.cookies import Cookies
from alertd.sources.http.guard import addresses_of, is_public
from tests.support.feed_reader import Reader
from tests.support.feed_server import FeedServer, entry, rss
from tests.support.programs import free_port, wait_until

ONE = rss(entry("Gold one", link="/1", guid="1"))
TWO = rss(entry("Gold two", link="/2", guid="2"), entry("Gold one", link="/1", guid="1"))
DAY = 86400


def get(url, max_bytes=1 << 20, **options):
    return client.get(client.Request(url, max_bytes, url, **options))


def dripping(server, start):
    def drip(exchange):
        exchange.wfile.write(start)
        while not server.closing.wait(0.02):
            exchange.wfile.write(b"x")

    return drip


@pytest.mark.parametrize("start", [None, b"HTTP/1.0 200 OK\r\nX-Slow: ", b"HTTP/1.0 200 OK\r\n\r\n<rss>"])
def test_a_server_that_stalls_or_drips_is_cut_off_at_the_deadline(server, start):
    url = server.route("/slow", dripping(server, start) if start else lambda _: server.closing.wait())
    with pytest.raises(SourceError, match=r"took more than 0\.3 s"):
        get(url, seconds=0.3)


def test_endless_and_highly_compressed_bodies_stop_at_the_cap(server):
    def endless(exchange):
        exchange.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
        while True:
            exchange.wfile.write(b" " * 65536)

    server.route("/endless", endless)
    server.serve("/bomb", gzip.compress(b" " * (4 << 20)) * 500, headers={"Content-Encoding": "gzip"})
    server.serve("/announced", headers={"Content-Length": 5 << 30})
    for path in ("/endless", "/bomb", "/announced"):
        with pytest.raises(SourceError, match="more than the limit of 1 MB"):
            get(server.url(path))


def test_stalled_sources_delay_no_other(server, follow):
    stalled = {f"slow{n}": server.route(f"/{n}", lambda _: server.closing.wait()) for n in range(12)}
    reader = follow(**stalled, good=server.serve("/good", ONE))
    with ThreadPoolExecutor() as threads:
        polling = threads.submit(reader.poll_all)
        wait_until(lambda: reader.alerts)
        assert not polling.done()
        server.closing.set()
    assert [name for name, result in polling.result().items() if not result.error] == ["good"]


def test_requests_name_alertd_and_accept_gzip(server, follow):
    assert follow(news=server.serve("/feed", gzip.compress(ONE), headers={"Content-Encoding": "gzip"})).poll().new == 1
    assert server.requests[0].headers["User-Agent"].startswith("alertd/")


def test_a_new_etag_is_sent_back_exactly_whether_it_came_with_the_same_body_or_a_304(server, follow):
    reader = follow(news=server.url("/feed"))
    for status, etag in ((200, '"a"'), (200, 'W/"b-gzip"'), (304, "unquoted é"), (304, None), (200, None), (200, None)):
        server.route("/feed", lambda e, s=status, t=etag: e.answer(ONE if s == 200 else b"", s, {"ETag": t}))
        assert reader.poll().error is None
    sent = [request.headers["If-None-Match"] for request in server.requests]
    assert sent == [None, '"a"', 'W/"b-gzip"', "unquoted é", "unquoted é", None]


@pytest.mark.parametrize(("age", "sent_back"), [(DAY, True), (-900 * DAY, False)])
def test_last_modified_is_sent_back_unless_it_is_in_the_future(server, follow, age, sent_back):
    modified = formatdate(time.time() - age, usegmt=True)
    reader = follow(news=server.serve("/feed", ONE, headers={"Last-Modified": modified}))
    reader.poll()
    server.route("/feed", lambda e: e.answer(status=304) if e.headers["If-Modified-Since"] else e.answer(TWO))
    assert reader.poll().new == (0 if sent_back else 1)
    assert server.requests[1].headers["If-Modified-Since"] == (modified if sent_back else None)


def test_a_server_that_always_says_not_modified_is_checked_daily(server, follow, clock):
    reader = follow(news=server.serve("/feed", ONE, headers={"ETag": '"stuck"'}))
    reader.poll()
    server.serve("/feed", TWO, headers={"ETag": '"stuck"'})
    assert reader.poll().new == 0
    clock(DAY + 1)
    assert reader.poll().new == 1


@pytest.mark.parametrize(("status", "as_date"), [(429, False), (503, True)])
def test_retry_after_rests_the_whole_service_across_restarts(server, other_server, follow, clock, status, as_date):
    wait = formatdate(time.time() + 7200, usegmt=True) if as_date else "7200"
    sources = {
        "busy": server.serve("/busy", status=status, headers={"Retry-After": wait}),
        "sibling": server.serve("/sibling", ONE),
        "elsewhere": other_server.serve("/feed", ONE),
    }
    assert f"answered {status}" in follow(**sources).poll("busy").error
    restarted = follow(**sources)
    results = restarted.poll_all()
    assert "asked not to be polled until" in results["sibling"].error
    assert (results["elsewhere"].new, len(server.requests)) == (1, 1)
    clock(7000)
    assert restarted.due() == ["elsewhere"]
    server.serve("/busy", ONE)  # Another refusal could rest the service again before the sibling is asked.
    clock(300)
    assert sorted(restarted.due()) == ["busy", "sibling"]
    assert len(server.asked("/sibling")) == 1


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_to_a_mirror_is_followed_and_changes_no_identity(server, other_server, follow, status):
    feed = rss(entry("Gold one", link="/1", extra="<guid>one</guid>"), entry("Gold two", link="/2"))
    reader = follow(news=server.serve("/feed", feed))
    reader.poll()
    server.serve("/feed", status=status, headers={"Location": other_server.serve("/mirror", feed + b"\n")})
    result = reader.poll()
    assert (result.error, result.new, len(other_server.requests)) == (None, 0, 1)


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        ({"body": "<!DOCTYPE html><html><body><form>Sign in</form></body></html>"}, "login page"),
        ({"body": " \n"}, "empty body"),
        ({"status": 204}, "empty body"),
        ({"body": '{"error": "token expired"}'}, "not a JSON Feed"),
        ({"body": "<?xml version='1.0'?><error>no</error>"}, "not an RSS, Atom or JSON feed"),
        ({"status": 304}, "answered 304"),
        ({"status": 401}, "check the username and password"),
        ({"status": 302, "headers": {"Location": "/feed?key=hush"}}, "redirects more than"),
        ({"status": 302, "headers": {"Location": "gopher://127.0.0.1/hush"}}, "not http or https"),
        ({"status": 302, "headers": {"Location": "http://[hush"}}, "malformed address"),
        ({"body": ONE, "headers": {"Content-Length": 9999}}, "broke off"),
        ({"body": ONE, "headers": {"Content-Encoding": "gzip"}}, "damaged compressed body"),
    ],
)
def test_an_answer_that_is_no_feed_fails_each_time_and_shows_no_secret(server, follow, caplog, answer, complaint):
    server.serve("/feed", **answer)
    reader = follow(news=server.url("/feed?key=hush").replace("//", "//ana:hush@"))
    assert [complaint in reader.poll().error for _ in range(2)] == [True, True]
    assert reader.health.state == "failing"
    assert "hush" not in reader.health.error + caplog.text


def test_a_closed_port_is_named_as_such():
    with pytest.raises(SourceError, match=r"127\.0\.0\.1 cannot be reached: connection refused"):
        get(f"http://127.0.0.1:{free_port()}/")


def test_a_private_feeds_secrets_do_not_pass_into_its_links(server, follow):
    server.serve("/feed", rss(entry("Gold", link="#top"), entry("More gold", link="posts/2")))
    reader = follow(news=server.url("/feed?key=hush").replace("//", "//ana:hush@"))
    reader.poll()
    assert [item.url for item in reader.items] == [server.url("/posts/2"), server.url("/#top")]


@pytest.mark.parametrize("in_url", [True, False])
def test_credentials_stay_with_their_host(server, other_server, follow, in_url):
    url = server.serve("/feed", status=302, headers={"Location": "/moved"})
    server.serve("/moved", status=302, headers={"Location": other_server.serve("/mirror", ONE)})
    settings = url.replace("//", "//ana:p%40ss@") if in_url else {"url": url, "username": "ana", "password": "p@ss"}
    assert follow(news=settings).poll().new == 1
    sent = [request.headers["Authorization"] for request in server.requests + other_server.requests]
    assert sent == [f"Basic {b64encode(b'ana:p@ss').decode()}"] * 2 + [None]


def test_a_redirect_to_another_private_host_is_refused_before_connecting(server, follow):
    with FeedServer("127.0.0.2") as inner:
        reader = follow(news=server.serve("/feed", status=302, headers={"Location": inner.serve("/admin", ONE)}))
        assert "neither public nor the host in the config" in reader.poll().error
        assert inner.requests == []


@pytest.mark.parametrize("host", ["localhost", "127.1", "2130706433", "0x7f.0.0.1", "::ffff:127.0.0.1"])
def test_other_spellings_of_loopback_are_refused(host):
    with pytest.raises(SourceError, match="neither public"):
        addresses_of(host, "feeds.example")


def test_only_globally_routed_addresses_are_public():
    private = (
        "10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 192.0.0.9 224.0.0.1 :: ::1 fe80::1 fd00::1"
    )
    disguised = "fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 2002:a00:1::"
    assert [address for address in f"{private} {disguised}".split() if is_public(address)] == []
    assert all(map(is_public, ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34", "64:ff9b::5db8:d822"]))


def test_certificates_are_verified_and_ca_file_adds_an_authority(follow, tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with FeedServer(tls=context) as secure:
        url = secure.serve("/feed", ONE)
        results = follow(
            unknown=url,
            trusted={"url": url, "ca_file": "ca.pem"},
            misnamed={"url": url.replace("127.0.0.1", "localhost"), "ca_file": "ca.pem"},
        ).poll_all()
    assert results["trusted"].new == 1
    assert all("certificate that cannot be trusted" in results[name].error for name in ("unknown", "misnamed"))


def test_an_address_with_spaces_and_accents_is_encoded(server):
    server.serve("/caf%C3%A9%20news", ONE)
    assert get(server.url("/café news?q=a b%2Bc")).body == ONE
    assert server.requests[0].path == "/caf%C3%A9%20news?q=a%20b%2Bc"


def test_early_hints_are_passed_over(server, follow):
    def hinting(exchange):
        exchange.wfile.write(b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>; rel=preload\r\n\r\n")
        exchange.answer(rss(entry("Gold")))

    assert follow(news=server.route("/feed", hinting)).poll().new == 1


@pytest.fixture
def lasting():
    with FeedServer(keep_alive=True) as running:
        yield running


def test_one_connection_serves_many_requests_until_it_has_been_idle_too_long(lasting, monkeypatch):
    url = lasting.serve("/feed", ONE, headers={"ETag": '"1"'})
    moved = lasting.serve("/moved", status=302, headers={"Location": url})
    statuses = [get(url).status, get(url, headers={"If-None-Match": '"1"'}).status, get(moved).status]
    assert statuses == [200, 304, 200]
    assert len({request.client_port for request in lasting.requests}) == 1
    monkeypatch.setattr(connections, "IDLE_SECONDS", 0)
    assert get(url).body == ONE
    assert len({request.client_port for request in lasting.requests}) == 2


def test_an_answer_that_was_not_read_to_its_end_does_not_spill_into_the_next(lasting):
    assert get(lasting.serve("/missing", "No such page", status=404)).status == 404
    with pytest.raises(SourceError, match="more than the limit"):
        get(lasting.serve("/large", ONE), max_bytes=10)
    assert get(lasting.serve("/feed", TWO)).body == TWO


def test_a_kept_connection_that_the_server_drops_is_replaced(lasting):
    def once_a_connection(exchange):
        exchange.close_connection = hasattr(exchange, "served")
        exchange.served = exchange.close_connection or exchange.answer(ONE)

    url = lasting.route("/feed", once_a_connection)
    assert [get(url).body, get(url).body] == [ONE, ONE]


def test_each_request_on_a_kept_connection_has_its_own_deadline(lasting):
    get(lasting.serve("/feed", ONE))
    with pytest.raises(SourceError, match=r"took more than 0\.3 s"):
        get(lasting.route("/slow", dripping(lasting, b"HTTP/1.1 200 OK\r\nX-Slow: ")), seconds=0.3)
    assert len(lasting.requests) == 2


@pytest.mark.parametrize(("age", "hours"), [("79200", 2), ("86400", 1), ("999999", 1), ("soon", 24), ("-5", 24)])
def test_the_time_that_an_answer_has_lain_in_a_cache_is_taken_off_its_max_age(server, follow, age, hours):
    headers = {"Cache-Control": "max-age=86400", "Age": age, "ETag": '"1"'}
    reader = follow(news=server.serve("/feed", ONE, headers=headers))
    for _ in ("whole", "not modified"):
        reader.poll()
        assert reader.health.next_poll - reader.health.last_poll == pytest.approx(hours * 3600)


def test_cookies_last_for_one_requests_redirects_and_stay_with_their_host(server, follow):
    def gate(exchange):
        exchange.send_response(302)
        for cookie in ("a=1; Path=/; Expires=Fri, 01 Jan 2100 00:00:00 GMT", "b=2; Path=/", "c=3; Path=/elsewhere"):
            exchange.send_header("Set-Cookie", cookie)
        exchange.send_header("Location", "/feed")
        exchange.end_headers()

    def feed(exchange):
        admitted = exchange.headers["Cookie"] == "a=1; b=2"
        exchange.answer(ONE) if admitted else exchange.answer(status=303, headers={"Location": "/gate"})

    server.route("/gate", gate)
    reader = follow(news=server.route("/feed", feed))
    assert [(result.new, result.error) for result in (reader.poll(), reader.poll())] == [(1, None), (0, None)]
    assert len(server.asked("/gate")) == 2
    jar = Cookies()
    jar.keep("https://news.example/", HTTPHeaderDict({"Set-Cookie": "a=1"}))
    assert (jar.header_for("https://news.example/feed"), jar.header_for("https://other.example/")) == ("a=1", "")


def test_a_sources_headers_are_secrets_that_stay_with_its_host(server, other_server, open_app, monkeypatch, caplog):
    caplog.set_level("DEBUG")
    monkeypatch.setenv("FEED_KEY", "hush")
    url = server.serve("/feed", status=302, headers={"Location": other_server.serve("/mirror", ONE)})
    headers = 'headers = { X-Api-Key = { env = "FEED_KEY" }, user-agent = "Ours" }'
    reader = Reader(open_app(f'[sources.news]\nurl = "{url}?key=hush"\n{headers}'))
    assert reader.poll().new == 1
    [home], [away] = server.requests, other_server.requests
    assert (home.headers["X-Api-Key"], home.headers.get_all("User-Agent")) == ("hush", ["Ours"])
    assert (away.headers["X-Api-Key"], away.headers["User-Agent"]) == (None, client.USER_AGENT)
    monkeypatch.setenv("FEED_KEY", "hush\r\nX-Other: 1")
    assert "the header X-Api-Key: its value has a line break" in reader.poll().error
    monkeypatch.delenv("FEED_KEY")
    assert "FEED_KEY is not set" in reader.poll().error
    assert "hush" not in caplog.text


def test_a_public_only_source_may_not_even_start_at_a_private_host(server, follow):
    error = follow(news={"url": server.serve("/feed", ONE), "public_only": True}).poll().error
    assert (error, server.requests) == ("refused to connect to 127.0.0.1: it is not a public address", [])
