import json
import tomllib

import pytest

from alertd.sources.http import guard
from tests.support.feed_server import FeedServer, entry, rss

FEED = rss(entry("Gold for the numbat deal", link="https://blog.example/1"), title="Numbat Notes")
PAGE = "<html><title>Agency</title><main><ul class='news'>{}</ul></main>".format(
    "".join(f"<li><a href='/press/{n}'>Gold statement number {n} of the agency</a></li>" for n in range(6))
)


@pytest.fixture
def public(monkeypatch):
    """A server on the one loopback address that counts as public."""
    is_public = guard.is_public
    monkeypatch.setattr(guard, "is_public", lambda address: address == "127.0.0.2" or is_public(address))
    with FeedServer("127.0.0.2") as running:
        yield running


def own(site):
    return tomllib.loads(site.config.read_text())["users"]["ana"].get("sources", {})


def look_at(visitor, address):
    return visitor.get("/sources").follow("Add your own").press("Show what would be read", address=address)


def upload(visitor, content):
    parts = [("form_token", "", visitor.form_token), ("file", '; filename="feeds.opml"', content)]
    body = "".join(f'--x\r\nContent-Disposition: form-data; name="{n}"{more}\r\n\r\n{v}\r\n' for n, more, v in parts)
    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    return visitor.post("/sources/own", f"{body}--x--\r\n".encode(), headers=headers)


def test_a_reader_sees_saves_and_removes_a_feed_that_is_theirs_alone(site, ana, public):
    url = public.serve("/feed", FEED)
    offered = look_at(ana, url)
    assert "Gold for the numbat deal" in offered.text and own(site) == {}
    saved = offered.press("Add the ticked sources")
    assert own(site) == {"numbat-notes": {"url": url}}
    site.app.poller.poll_due()
    assert "numbat deal" in ana.get(f"/topics/{site.gold.id}").text
    assert "already" in look_at(ana, url).texts("#offers .note")[0]
    bob = site.visitor("bob")
    for address in ("/sources", "/sources/own", "/search?q=gold", f"/topics/{site.zeppelins.id}"):
        assert "numbat" not in bob.get(address).html.lower()
    assert not look_at(bob, url).select("#offers .note")
    assert bob.post("/sources/own", {"form_token": bob.form_token, "remove": "numbat-notes"}).status == 400
    saved.press("Remove")
    assert own(site) == {} and "numbat" not in bob.get("/search?q=gold").html


@pytest.mark.parametrize("pasted", [" <{}> ", '"{}"'])
def test_an_address_may_be_pasted_with_its_brackets_or_quotes(ana, public, pasted):
    assert "numbat deal" in look_at(ana, pasted.format(public.serve("/feed", FEED))).text


def test_a_page_without_a_feed_is_read_by_its_list_of_links(site, ana, public):
    offered = look_at(ana, public.serve("/press", PAGE, headers={"Content-Type": "text/html"}))
    assert "6 items now" in offered.text
    offered.press("Add the ticked sources")
    assert own(site)["agency"]["type"] == "page"
    assert [result.new for result in site.app.poller.poll_due()] == [6]


def test_a_page_can_be_chosen_over_its_sites_feed(ana, public):
    public.serve("/feed", FEED)
    offered = look_at(ana, public.serve("/press", PAGE, headers={"Content-Type": "text/html"}))
    assert "Numbat Notes" in offered.text
    assert "6 items now" in offered.press("Show what would be read", page="on").text


def test_a_renamed_reader_keeps_their_source_and_its_items(site, ana, public):
    look_at(ana, public.serve("/feed", FEED)).press("Add the ticked sources")
    site.app.poller.poll_due()
    site.config.write_text(site.config.read_text().replace("users.ana", "users.anna"))
    site.rewrite("[users.anna]", '[users.anna]\nwas = "ana"')
    assert [result.new for result in site.app.poller.poll([site.app.roster.source("anna/numbat-notes")])] == [0]
    assert "numbat deal" in site.visitor("anna").get("/search?q=numbat").text


def test_sources_go_into_the_readers_own_file_if_the_main_one_is_read_only(site, ana, public):
    (own_file := site.config.with_name("ana.toml")).write_text('[users.ana.topics.gold]\nquery = "gold"\n')
    site.config.write_text(f'include = "ana.toml"\n{site.config.read_text()}')
    site.rewrite('[users.ana.topics.gold]\nquery = "gold -medal"', "")
    site.config.chmod(0o444)
    look_at(ana, public.serve("/feed", FEED)).press("Add the ticked sources")
    assert "[users.ana.sources.numbat-notes]" in own_file.read_text()


def test_no_hop_may_be_private_when_it_is_tried_or_later(site, ana, public, server):
    inner = server.serve("/admin", FEED)
    moved = public.serve("/moved", status=302, headers={"Location": inner})
    for address in (inner, moved):
        assert "not a public address" in look_at(ana, address).text
    look_at(ana, public.serve("/feed", FEED)).press("Add the ticked sources")
    public.serve("/feed", status=302, headers={"Location": inner})
    assert "not a public address" in site.app.poller.poll_due()[0].error
    assert server.requests == []


@pytest.mark.parametrize(
    ("url", "settings"),
    [
        ("file:///feed.xml", {}),
        ("imaps://me:pw@127.0.0.2/INBOX", {}),
        ("http://me:pw@127.0.0.2/", {}),
        ("http://localhost/", {}),
        ("http://127.0.0.2/", {"headers": {"X": {"env": "HOME"}}}),
        ("http://127.0.0.2/", {"password": {"file": "secret.key"}}),
        ("http://127.0.0.2/", {"users": "everyone"}),
        ("http://127.0.0.2/", {"public_only": False}),
        ("http://127.0.0.2/", {"type": "page", "select": {"item": "ul >"}}),
    ],
)
def test_a_source_can_name_no_file_secret_or_header(site, ana, public, url, settings):
    fields = {"form_token": ana.form_token, "add": 1, "source": json.dumps([url, "x", settings])}
    assert ana.post("/sources/own", fields).status == 400 and own(site) == {}


def test_opml_shows_each_feed_with_its_obstacle_and_the_cap_holds(start_site, public):
    site = start_site("own_sources = 2")
    ana = site.visitor("ana")
    urls = ["/feeds/local.xml", "http://localhost/rss", *(public.url(f"/{n}") for n in (1, 1, 2, 3))]
    outlines = "".join(f'<outline text="Blog" alertd:users="bob" xmlUrl="{url}"/>' for url in urls)
    offered = upload(ana, f"<opml><body>{outlines}</body></opml>")
    assert len(offered.texts("#offers .note")) == 3 and not public.requests
    every = [box.attributes["value"] for box in offered.select("[name=source]")]
    assert "room for 2 more" in offered.press("Add the ticked sources", source=every).texts(".note.bad")[0]
    offered.press("Add the ticked sources")
    assert own(site) == {"blog": {"url": public.url("/1")}, "blog-2": {"url": public.url("/2")}}
    assert "room for no more" in upload(ana, "<opml></opml>").text


def test_a_readers_source_is_exported_as_private_and_public_only(site, ana, public, cli):
    look_at(ana, public.serve("/feed", FEED)).press("Add the ticked sources")
    cli("import", "-", input=cli("export").stdout_bytes)
    added = tomllib.loads(site.config.read_text())["sources"]["numbat-notes"]
    assert (added["users"], added["public_only"]) == (["ana"], True)
