"""Requests through tinyproxy, to servers on loopback."""

import socket
import ssl
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
import trustme

from alertd.base.errors import ConfigError, SourceError
from alertd.sources.http.guard import check_for_proxy
from alertd.sources.http.proxies import proxy_for
from tests.support.feed_server import FeedServer, entry, rss
from tests.support.programs import free_port, is_listening, require, wait_until

ONE = rss(entry("Gold one", guid="1"))


@dataclass
class Tinyproxy:
    port: int
    log: Path

    def url(self, login="ana:hush@"):
        return f"http://{login}127.0.0.1:{self.port}"

    def toml(self, more="", **options):
        return f'[network]\nproxy = "{self.url(**options)}"\n{more}'

    def carried(self, server):
        lines = self.log.read_text().splitlines()
        return [
            line.split(": ")[-1].split()[0] for line in lines if "Request" in line and f":{server.server_port}" in line
        ]


@pytest.fixture
def proxy(tmp_path):
    running = Tinyproxy(free_port(), tmp_path / "proxy.log")
    lines = [f"Port {running.port}", "Listen 127.0.0.1", f'LogFile "{running.log}"', "BasicAuth ana hush", "Timeout 60"]
    (tmp_path / "proxy.conf").write_text("\n".join(lines) + "\n")
    with subprocess.Popen([require("tinyproxy"), "-d", "-c", tmp_path / "proxy.conf"]) as process:
        try:
            wait_until(lambda: is_listening(running.port), "tinyproxy")
            yield running
        finally:
            process.kill()


@pytest.fixture
def secure(tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("localhost").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with FeedServer(tls=context, keep_alive=True) as running:
        running.origin = running.origin.replace("127.0.0.1", "localhost")
        yield running


def test_the_proxy_takes_plain_and_secure_requests_and_keeps_its_login(proxy, server, secure, follow):
    url = secure.serve("/feed", ONE)
    reader = follow(
        top=proxy.toml(),
        plain=server.serve("/feed", ONE),
        trusted={"url": url, "ca_file": "ca.pem", "token": "own"},
        unknown=url,
        misnamed={"url": url.replace("localhost", "127.0.0.1"), "ca_file": "ca.pem"},
    )
    results = reader.poll_all()
    assert (results["plain"].new, results["trusted"].new, reader.poll("trusted").error) == (1, 1, None)
    assert all("certificate that cannot be trusted" in results[name].error for name in ("unknown", "misnamed"))
    assert (proxy.carried(server), proxy.carried(secure)) == (["GET"], ["CONNECT"] * 3)
    assert [request.headers["Authorization"] for request in secure.requests] == ["Bearer own"] * 2
    assert not any("Proxy-Authorization" in request.headers for request in server.requests + secure.requests)


def test_a_renewed_ca_file_counts_without_a_restart(secure, follow, tmp_path):
    trustme.CA().cert_pem.write_to_path(tmp_path / "own.pem")
    reader = follow(news={"url": secure.serve("/feed", ONE), "ca_file": "own.pem"})
    assert "cannot be trusted" in reader.poll().error
    (tmp_path / "ca.pem").replace(tmp_path / "own.pem")
    assert reader.poll().new == 1


def test_the_usual_variables_name_a_proxy_for_each_scheme(proxy, server, secure, follow, monkeypatch):
    for name in ("no_proxy", "NO_PROXY", "http_proxy", "HTTP_PROXY", "https_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HTTPS_PROXY", proxy.url())
    reader = follow(plain=server.serve("/feed", ONE), secure={"url": secure.serve("/feed", ONE), "ca_file": "ca.pem"})
    assert [result.new for result in reader.poll_all().values()] == [1, 1]
    assert (proxy.carried(server), proxy.carried(secure)) == ([], ["CONNECT"])
    monkeypatch.setenv("http_proxy", proxy.url().removeprefix("http://"))
    reader.poll("plain")
    monkeypatch.setenv("NO_PROXY", "example.org, 127.0.0.1")
    reader.poll("plain")
    assert (proxy.carried(server), len(server.requests)) == (["GET"], 3)


def test_no_proxy_is_weighed_at_each_hop(proxy, server, other_server, follow):
    url = server.serve("/feed", status=302, headers={"Location": other_server.serve("/mirror", ONE)})
    assert follow(top=proxy.toml(f'no_proxy = ["127.0.0.1:{server.server_port}"]'), news=url).poll().new == 1
    assert (proxy.carried(server), proxy.carried(other_server)) == ([], ["GET"])


@pytest.mark.parametrize(
    ("pattern", "direct", "proxied"),
    [
        ("corp.example", "wiki.corp.example", "notcorp.example"),
        (".Corp.Example", "corp.example", "corp.example.org"),
        ("*.corp.example", "wiki.corp.example.", "example"),
        ("10.0.0.0/8", "10.1.2.3", "110.1.2.3"),
        ("[::1]:443", "::1", "::2"),
        ("a.example:443,b.example:80", "a.example", "b.example"),
    ],
)
def test_no_proxy_takes_domains_ranges_and_ports(pattern, direct, proxied):
    chosen = [proxy_for("https", host, 443, "proxy.example:3128", [pattern]) for host in (direct, proxied)]
    assert [one and one.origin for one in chosen] == [None, "http://proxy.example:3128"]


def test_a_proxy_that_refuses_or_is_down_is_named_without_its_password_and_not_bypassed(proxy, server, secure, follow):
    sources = {"plain": server.serve("/feed", ONE), "secure": {"url": secure.serve("/feed", ONE), "ca_file": "ca.pem"}}
    down = f'[network]\nproxy = "http://ana:hush@127.0.0.1:{free_port()}"'
    for top, complaint in ((proxy.toml(login=""), "the proxy's username and password"), (down, "connection refused")):
        for result in follow(top=top, **sources).poll_all().values():
            assert complaint in result.error and "the proxy 127.0.0.1:" in result.error and "hush" not in result.error
    assert server.requests == secure.requests == []


def test_a_proxy_of_another_kind_is_refused_by_its_key(follow):
    with pytest.raises(ConfigError, match=r"network\.proxy.*expected an HTTP proxy") as refusal:
        follow(top='[network]\nproxy = "socks5://ana:hush@127.0.0.1:1080"')
    assert "hush" not in str(refusal.value)


def test_a_private_address_from_elsewhere_is_never_handed_to_the_proxy(proxy, server, follow):
    with FeedServer("127.0.0.2") as inner:
        moved = server.serve("/feed", status=302, headers={"Location": inner.serve("/admin", ONE)})
        results = follow(
            top=proxy.toml(), moved=moved, typed={"url": inner.url("/admin"), "public_only": True}
        ).poll_all()
        assert all("refused to" in result.error for result in results.values())
        assert proxy.carried(inner) == inner.requests == []


def test_where_only_the_proxy_resolves_names_those_that_look_public_pass(monkeypatch):
    def unknown(*_, **__):
        raise socket.gaierror

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    check_for_proxy("news.example", "")
    check_for_proxy("wiki", "wiki")
    for host in ("wiki", "wiki.", "wiki.corp", "db.internal", "a.localhost", "0x7f.1", "127.0.0.%31", "fe80::1%lo"):
        with pytest.raises(SourceError, match="not a public address"):
            check_for_proxy(host, "")
