"""alertd among the programs that it is deployed with."""

import re
import sqlite3
import ssl
import subprocess
import sys
from contextlib import closing

import pytest
import trustme

from alertd.web.server import WebServer
from tests.support.programs import free_port, require, wait_until
from tests.support.servers import nginx, opensmtpd, running, with_own_mounts
from tests.support.site import CONFIG, Site, Visitor
from tests.support.smtp_server import SmtpServer


@pytest.mark.parametrize("path", ["", "/alerts"])
def test_a_reader_works_through_the_manuals_nginx_block_and_its_logs_hold_no_token(open_app, tmp_path, path):
    port, upstream, authority, tls = free_port(), free_port(), trustme.CA(), ssl.create_default_context()
    authority.configure_trust(tls)
    public = f"https://127.0.0.1:{port}{path}"
    app = open_app(CONFIG.format(port=upstream, server=f'public_url = "{public}"'))
    ana, stranger = Visitor(public, tls), Visitor(public, tls)
    with nginx(tmp_path, authority, port, upstream, under_a_path=bool(path)):
        with closing(WebServer(app)) as server:
            server.start()
            site = Site(app, server, upstream)
            assert "Mail me a link" in ana.get(f"{public}/search?q=gold").text
            signed_in = ana.post(site.sign_in_link("ana"), headers={"Origin": public.removesuffix(path)})
            assert signed_in.url == f"{public}/search?q=gold"
            [cookie] = ana.cookies
            home = ana.get(public)
            assert cookie.secure and "gold -medal" in home.text
            assert {ana.get(link.attributes["href"]).status for link in home.select("a[href^='/'], link")} == {200}
            home.follow("gold").press(f"{site.ids['price']}:yes")
            stranger.get(site.links.vote(site.gold.id, site.ids["album"], False)).press("Yes, it is not relevant")
            assert site.votes() == {"price": True, "album": False}
            assert [stranger.get(f"{public}/{name}").status for name in ("healthz", "metrics")] == [200, 404]
        link = site.sign_in_link("ana")
        assert stranger.get(link, headers={"Referer": link}).status == 502
    logs = [log.read_text() for log in tmp_path.glob("*.log")]
    assert len(logs) == 3 and not any(link.rpartition("/")[2] in log for log in logs)


def test_a_digest_passes_through_opensmtpd_whole_and_a_refused_reader_stops_nobody(open_app, tmp_path):
    port, upstream = free_port(), free_port()
    relay = f'[smtp]\nhost = "127.0.0.1"\nport = {port}\nsecurity = "none"\nsender = "alertd <alerts@example.org>"'
    app = open_app(CONFIG.format(port=upstream, server=relay).replace("bob@", "nobody@"))
    with SmtpServer() as inbox, opensmtpd(tmp_path, port, inbox.port), closing(WebServer(app)) as server:
        server.start()
        site = Site(app, server, upstream)
        site.add("long", "Gold aus Zürich, 金", ".A line that begins with a dot. " + "goldbarren" * 300)
        app.sender.send_now()
        [mail] = wait_until(lambda: inbox.mails, "the relayed digest")
        assert list(mail.recipients) == ["ana@example.org"] and "OpenSMTPD" in mail.message["Received"]
        assert "aus Zürich, 金" in mail.text and "aus Zürich, 金" in mail.html
        site.visitor().get(mail.vote_links("yes")[0]).press("Yes, it is relevant")
        assert list(site.votes().values()) == [True]
        assert "could not be delivered" in site.visitor("bob").get("/digests").text


def test_newsboat_reads_a_private_feed_and_shows_nothing_twice(open_app, tmp_path):
    port, program = free_port(), require("newsboat")
    app = open_app(CONFIG.format(port=port, server=""))

    def reload():
        files = ["-u", tmp_path / "urls", "-c", tmp_path / "cache.db", "-C", "/dev/null"]
        surroundings = {"HOME": str(tmp_path), "LANG": "C.UTF-8"}
        subprocess.run([program, *files, "-x", "reload"], env=surroundings, check=True, capture_output=True)
        with closing(sqlite3.connect(tmp_path / "cache.db")) as cache:
            return cache.execute("SELECT title, content FROM rss_item ORDER BY title").fetchall()

    with closing(WebServer(app)) as server:
        server.start()
        site = Site(app, server, port)
        page = site.visitor("ana").get(f"/topics/{site.gold.id}").press("Make an Atom address")
        (tmp_path / "urls").write_text(page.select("input[readonly]")[0].attributes["value"])
        before = reload()
        assert len(before) == 4 and reload() == before
        app.sender.send_now()
        site.add("new", "Zürich buys gold & silver")
        site.rewrite("[users.ana.topics.gold]", '[users.ana.topics.metal]\nwas = "gold"')
        *same, (title, content) = reload()
        assert [one[0] for one in same] == [one[0] for one in before] and title == "Zürich buys gold & silver"
        site.visitor().get(re.search(r'href="([^"]+)">Relevant', content)[1]).press("Yes, it is relevant")
        assert site.votes() == {"new": True}


def test_with_its_config_on_a_read_only_mount_the_site_says_so_and_takes_votes(write_config, tmp_path, open_app):
    port = free_port()
    text = CONFIG.format(port=port, server=f'[storage]\ndirectory = "{tmp_path}/data"')
    site, config = Site(open_app(text), None, port), write_config(text, "mounted/config.toml")
    mounts = f"mount --bind -o ro {config.parent} {config.parent}"
    command = with_own_mounts(mounts, sys.executable, "-m", "alertd", "--config", config, "run")
    with running(command, port, tmp_path / "alertd.log"):
        ana = site.visitor("ana")
        assert "Editing is off" in ana.get("/").text and "Make it a topic" not in ana.get("/search?q=gold").text
        assert ana.post(f"/topics/{site.gold.id}/pause", {"form_token": ana.form_token}).status == 403
        ana.get(f"/topics/{site.gold.id}").press(f"{site.ids['price']}:yes")
    assert site.votes() == {"price": True} and config.read_text() == text
